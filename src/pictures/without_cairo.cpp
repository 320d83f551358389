// Stands in for the sources that draw, in a build without Cairo.
#include "pictures/chart.hpp"
#include "pictures/log_map.hpp"
#include "pictures/picture.hpp"
#include "pictures/slice_picture.hpp"

namespace weft {

bool has_pictures() { return false; }

void write_chart(const std::filesystem::path& /*path*/, const Chart& /*chart*/) {}
void write_log_map(const std::filesystem::path& /*path*/, const LogMap& /*map*/) {}
void write_slice(const std::filesystem::path& /*path*/, const Slice& /*slice*/,
                 const std::string& /*title*/, const std::string& /*caption*/,
                 ValueRange& /*range*/) {}

}  // namespace weft
