// Numbers in either byte order, and a binary file that reads them from any place within it.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "base/errors.hpp"
#include "formats/files/files.hpp"

namespace weft {

// Whatever weft writes without store_number is in the machine's order, which formats fix as this.
static_assert(std::endian::native == std::endian::little);

template <class T>
T load_number(const char* from, std::endian order) {
  std::array<char, sizeof(T)> bytes{};
  std::copy_n(from, bytes.size(), bytes.begin());
  if (order != std::endian::native) std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

// Gives the place after it.
template <class T>
std::byte* store_number(std::byte* to, T number, std::endian order) {
  auto bytes = std::bit_cast<std::array<std::byte, sizeof(T)>>(number);
  if (order != std::endian::native) std::ranges::reverse(bytes);
  return std::ranges::copy(bytes, to).out;
}

// By which Nek's meshes and fields show their byte order.
inline constexpr float nek_order_mark = 6.54321F;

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
    return load_number<T>(&text(place, sizeof(T)).front(), order_);
  }
  [[nodiscard]] double real(std::int64_t place, int bytes) const {
    return bytes == 4 ? read<float>(place) : read<double>(place);
  }

  // A file shows its byte order by a known number. Tells whether that is there.
  template <class T>
  bool find_byte_order(std::int64_t place, T mark) {
    if (read<T>(place) != mark) order_ = std::endian::big;
    return read<T>(place) == mark;
  }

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
  std::endian order_ = std::endian::little;
};

}  // namespace weft
