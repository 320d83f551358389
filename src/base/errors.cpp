#include "base/errors.hpp"

namespace weft {

std::string prefix_for(const Place& place) {
  std::string prefix;
  if (!place.file.empty()) {
    prefix += place.file + (place.line > 0 ? ":" + std::to_string(place.line) : "") + ": ";
  }
  return place.key.empty() ? prefix : prefix + place.key + ": ";
}

InputError::InputError(const Place& place, const std::string& problem, const std::string& fix)
    : std::runtime_error(prefix_for(place) + problem + (fix.empty() ? "" : "\n  fix: " + fix)) {}

}  // namespace weft
