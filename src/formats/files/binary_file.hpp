// Reads numbers from any place in a binary file, in either byte order, and never beyond its end.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "base/errors.hpp"
#include "formats/files/files.hpp"

namespace weft {

static_assert(std::endian::native == std::endian::little);

class BinaryFile {
 public:
  explicit BinaryFile(const std::filesystem::path& path) : name_(path.string()), file_(path) {}

  [[nodiscard]] std::int64_t size() const { return std::ssize(file_.bytes()); }
  [[nodiscard]] std::string_view text(std::int64_t place, std::int64_t length) const {
    require(place + length);
    return file_.bytes().substr(place, length);
  }
  template <class T>
  [[nodiscard]] T read(std::int64_t place) const {
    std::array<char, sizeof(T)> raw{};
    text(place, sizeof(T)).copy(raw.data(), raw.size());
    if (is_swapped_) std::ranges::reverse(raw);
    return std::bit_cast<T>(raw);
  }
  [[nodiscard]] double real(std::int64_t place, int bytes) const {
    return bytes == 4 ? read<float>(place) : read<double>(place);
  }

  // Nek's files show their byte order by a known number. Tells whether that is there.
  bool find_byte_order(std::int64_t place) {
    is_swapped_ = read<float>(place) != order_mark;
    return read<float>(place) == order_mark;
  }
  static constexpr float order_mark = 6.54321F;

  // A count from the file may be so large that no integer holds the size that it implies.
  void require(long double bytes) const {
    if (bytes > size()) fail("the file ends too early");
  }
  [[noreturn]] void fail(
      const std::string& problem,
      const std::string& fix = "the file is cut short or damaged: copy or convert it again") const {
    throw InputError({.file = name_}, problem, fix);
  }

 private:
  std::string name_;
  MappedFile file_;
  bool is_swapped_ = false;
};

}  // namespace weft
