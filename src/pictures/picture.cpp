#include "pictures/picture.hpp"

#include <fmt/core.h>

#include <cmath>
#include <fstream>

#include "pictures/mesh_slice.hpp"
#include "pictures/slice_picture.hpp"

namespace weft {

void require_pictures(const Place& place) {
  if (has_pictures()) return;
  throw InputError(place, "this weft was built without pictures",
                   "use a build that is not the portable one; it can also plot this one's runs");
}

bool is_own_picture(const std::filesystem::path& file) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return false;
  std::string start(png_header_size + picture_signature.size(), ' ');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start.ends_with(picture_signature);
}

void write_picture(const Shot& shot, const Mesh& mesh, std::span<const double> values,
                   const std::string& name, const Communicator& ranks) {
  write_picture(shot, sample_slice(mesh, values, shot.view, widest_picture, tallest_picture, ranks),
                mesh.dimension, name, ranks);
}

void write_picture(const Shot& shot, const Slice& slice, int dimension, const std::string& name,
                   const Communicator& ranks) {
  ranks.together([&] {
    if (!ranks.is_root()) return;
    std::string caption = fmt::format("t = {:g}", shot.time);
    if (dimension == 3) {
      const double size = slice.up[1] - slice.up[0];
      const bool is_rounding = std::abs(slice.level) < 1e-12 * size;
      const int digits =
          4 + static_cast<int>(std::ceil(std::log10(std::max(1.0, std::abs(slice.level) / size))));
      caption = fmt::format("slice at {} = {:.{}g},  {}", "xyz"[slice.normal],
                            is_rounding ? 0 : slice.level, digits, caption);
    }
    ValueRange own;
    write_slice(shot.path, slice, name, caption, shot.range != nullptr ? *shot.range : own);
  });
}

}  // namespace weft
