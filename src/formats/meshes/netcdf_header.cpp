#include "formats/meshes/netcdf_header.hpp"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "formats/files/binary_file.hpp"

namespace weft {
namespace {

class NetcdfHeader {
 public:
  explicit NetcdfHeader(const std::filesystem::path& path)
      : file_(path), version_(file_.read<std::uint8_t>(3)) {
    if (version_ != 1 && version_ != 2 && version_ != 5) fail();
    number(width());  // Of records, which are results and no part of the mesh.
    for_list([&] { lengths_.push_back(number(width())); });
    pass_attributes();
    for_list([&] { pass_variable(); });
  }

 private:
  [[noreturn]] void fail() const {
    file_.fail(fmt::format("the netCDF header makes no sense at byte {}", place_));
  }
  [[nodiscard]] int width() const { return version_ == 5 ? 8 : 4; }

  std::uint64_t number(int bytes) {
    const char* const first = &file_.text(std::exchange(place_, place_ + bytes), bytes).front();
    return bytes == 4 ? load_number<std::uint32_t>(first, std::endian::big)
                      : load_number<std::uint64_t>(first, std::endian::big);
  }
  std::int64_t count() {
    const std::uint64_t items = number(width());
    if (std::cmp_greater(items, file_.size() - place_)) fail();
    return static_cast<std::int64_t>(items);
  }
  void skip(std::int64_t bytes) { place_ += (bytes + 3) / 4 * 4; }
  int bytes_of_type() {
    constexpr std::array sizes{1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const std::uint64_t type = number(4);
    if (type < 1 || type > sizes.size()) fail();
    return sizes[type - 1];
  }

  template <class Take>
  void for_list(const Take& take) {
    constexpr std::int64_t longest_name = 256;
    number(4);  // What it lists.
    for (std::int64_t left = count(); left > 0; --left) {
      const std::int64_t length = count();
      if (length == 0 || length > longest_name) fail();
      skip(length);
      take();
    }
  }

  void pass_attributes() {
    for_list([&] {
      const int bytes = bytes_of_type();
      skip(bytes * count());
    });
  }

  void pass_variable() {
    double values = 1;
    for (std::int64_t left = count(); left > 0; --left) {
      const std::uint64_t dimension = number(width());
      if (dimension >= lengths_.size()) fail();
      values *= static_cast<double>(lengths_[dimension]);
    }
    pass_attributes();
    const double bytes = values * bytes_of_type();
    const auto announced = static_cast<double>(number(width()));
    const auto start = static_cast<double>(number(version_ == 1 ? 4 : 8));
    if (values == 0) return;  // It is in the records.
    // Four bytes cannot tell the size of the largest.
    if (bytes < 4e9 && (announced < bytes || announced > bytes + 3)) fail();
    file_.require(start + bytes);
  }

  BinaryFile file_;
  int version_;
  std::int64_t place_ = 4;
  std::vector<std::uint64_t> lengths_;
};

}  // namespace

void check_netcdf_header(const std::filesystem::path& path) { NetcdfHeader{path}; }

}  // namespace weft
