// Stands in for the sources that draw, in a build without Cairo.
#include "pictures/chart.hpp"
#include "pictures/log_map.hpp"
#include "pictures/mesh_picture.hpp"
#include "pictures/picture.hpp"
#include "pictures/slice_picture.hpp"

namespace weft {

bool has_pictures() { return false; }

void write_chart(const std::filesystem::path& /*path*/, const Chart& /*chart*/) {}
void write_log_map(const std::filesystem::path& /*path*/, const LogMap& /*map*/) {}
void write_mesh_picture(const std::filesystem::path& /*path*/, const Mesh& /*mesh*/,
                        const WorstElements& /*flaws*/, const std::string& /*title*/,
                        const Communicator& /*ranks*/) {}
void write_slice(const std::filesystem::path& /*path*/, const Slice& /*slice*/,
                 const std::string& /*title*/, const std::string& /*caption*/,
                 ValueRange& /*range*/) {}

}  // namespace weft
