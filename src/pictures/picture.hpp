// Draws a scalar on a mesh or a slice as a PNG with axes and a colour bar.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "base/errors.hpp"
#include "mesh/mesh.hpp"
#include "pictures/slice.hpp"
#include "pictures/value_range.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// In a build without Cairo, whatever would write a picture writes nothing.
bool has_pictures();
// An InputError in such a build.
void require_pictures(const Place& place);

// Each picture has this chunk of text right after its header, by which weft knows its own.
inline constexpr std::string_view picture_signature{"\0\0\0\x0dtEXtSoftware\0weft\xe6\x94\x4f\x61",
                                                    25};
inline constexpr std::size_t png_header_size = 33;
bool is_own_picture(const std::filesystem::path& file);

// In pixels, without the margins.
inline constexpr int widest_picture = 1420;
inline constexpr int tallest_picture = 880;

// Where a picture goes, and what it says.
struct Shot {
  std::filesystem::path path;
  double time = 0;
  ValueRange* range = nullptr;  // Of the series that it belongs to, if any. The root's is widened.
  View view;
};

// Collective. `values` has one entry for each of Mesh::points.
void write_picture(const Shot& shot, const Mesh& mesh, std::span<const double> values,
                   const std::string& name, const Communicator& ranks);
// Collective. Only the root's slice counts. `dimension` is that of what it was taken from.
void write_picture(const Shot& shot, const Slice& slice, int dimension, const std::string& name,
                   const Communicator& ranks);

}  // namespace weft
