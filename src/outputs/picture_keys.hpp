// The keys that say what a picture shows, under output.picture and output.frames.
#pragma once

#include <optional>
#include <string>

#include "outputs/output.hpp"

namespace weft {

input::Keys picture_keys(const std::string& table);

struct PictureChoices {
  std::optional<NamedField> shown;
  ValueRange range;
  View view;
};

// Collective. What `table` leaves out is taken from output.picture.
PictureChoices read_picture(const Subject& subject, const input::Value& table);

}  // namespace weft
