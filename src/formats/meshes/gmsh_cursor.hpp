// Reads the numbers and words of a Gmsh file, in text or in binary of either byte order.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/errors.hpp"

namespace weft {

struct GmshEncoding {
  bool binary = false;
  std::endian order = std::endian::little;
  int tag_bytes = 4;  // The width of counts and of nodes' and elements' tags.
};

// A position in a file, cheap to copy. Whatever is not as expected is an InputError at that place.
class GmshCursor {
 public:
  GmshCursor() = default;
  GmshCursor(std::string_view file_name, std::string_view bytes)
      : file_name_(file_name), bytes_(bytes) {}

  GmshEncoding encoding;

  int integer();
  std::int64_t tag();
  // Of items that follow, so it cannot exceed what is left of the file.
  std::int64_t count();
  double real();
  // In binary, these touch none of the bytes that they pass.
  void skip_tags(std::int64_t count);
  void skip_reals(std::int64_t count);

  // These read text even in a binary file.
  std::int64_t text_count();
  std::string_view word();
  std::string_view rest_of_line();
  bool at_end();
  bool skip_if(std::string_view text);
  void skip_to(std::string_view text);

  [[nodiscard]] Place place() const;
  [[noreturn]] void fail(const std::string& problem, const std::string& fix) const;
  [[noreturn]] void fail_as_damaged(const std::string& problem) const;

 private:
  template <class T>
  T parse(const char* expected);
  template <class T>
  T unpack();
  void skip(std::int64_t count, std::size_t bytes_each);
  [[nodiscard]] std::int64_t plausible(std::int64_t count) const;

  std::string_view file_name_;
  std::string_view bytes_;
  std::size_t position_ = 0;
};

}  // namespace weft
