// Reads a mesh's text line by line, without a copy of the file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"
#include "formats/files/files.hpp"

namespace weft {

// A position in a text, cheap to copy. Whatever is not as expected is an InputError at that line.
class TextLines {
 public:
  TextLines(std::string_view file_name, std::string_view text)
      : file_name_(file_name), rest_(text) {}

  // Moves to the next line that is not blank, if there is one.
  bool advance();
  // Without the spaces at its ends.
  [[nodiscard]] std::string_view line() const { return line_; }
  [[nodiscard]] std::int64_t bytes_left() const { return std::ssize(rest_); }
  [[nodiscard]] Place place() const { return {std::string(file_name_), number_}; }

  [[nodiscard]] std::int64_t integer(std::string_view field) const;
  [[nodiscard]] double real(std::string_view field) const;
  [[nodiscard]] std::string name(std::string_view field) const;

  [[noreturn]] void fail(
      const std::string& problem,
      const std::string& fix = "the file is cut short or damaged: copy or save it again") const;

 private:
  [[noreturn]] void fail_to_find(std::string_view expected, std::string_view field) const;

  std::string_view file_name_;
  std::string_view rest_;
  std::string_view line_;
  int number_ = 0;
};

class MappedText {
 public:
  explicit MappedText(const std::filesystem::path& path);

  // Before the first line.
  [[nodiscard]] TextLines lines() const { return {name_, text_.empty() ? file_.bytes() : text_}; }

 private:
  std::string name_;
  MappedFile file_;
  std::string text_;  // Only if the bytes cannot be read as they are.
};

}  // namespace weft
