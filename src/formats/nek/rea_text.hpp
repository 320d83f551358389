// Goes through the lines of a .rea file, and reads their numbers as Fortran does.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"

namespace weft::nek {

// A copy keeps its own place in the text.
class ReaLines {
 public:
  ReaLines() = default;
  // `storage` takes the decoded text, and must outlive the lines.
  ReaLines(std::string file, std::string_view bytes, std::string& storage);

  // Blank lines do not count. `wanted` is for the message if there is none.
  std::string_view next(std::string_view wanted);
  void skip(std::int64_t lines, std::string_view wanted);
  // In lower case, and empty at the end.
  [[nodiscard]] std::string peek() const;

  // The first of the next line's, with spaces or commas between them.
  std::vector<double> numbers(std::size_t count, std::string_view wanted);
  // The next line's first number, which counts lines that follow.
  std::int64_t count(std::string_view wanted);
  // From the line that was read last. Blank columns are zero.
  [[nodiscard]] double real_in_columns(std::size_t first, std::size_t width) const;
  [[nodiscard]] std::int64_t whole_in_columns(std::size_t first, std::size_t width,
                                              std::int64_t most) const;
  [[nodiscard]] std::string_view columns(std::size_t first, std::size_t width) const;

  [[nodiscard]] std::int64_t bytes_left() const { return std::ssize(rest_); }
  [[nodiscard]] Place place(std::string key = "") const { return {file_, number_, std::move(key)}; }
  [[noreturn]] void fail(const std::string& problem, const std::string& fix) const;

 private:
  bool advance();

  std::string file_;
  std::string_view rest_;
  std::string_view line_;
  int number_ = 0;
};

// The values that Fortran's list-directed input finds, up to the first word that is no number.
std::vector<double> leading_numbers(std::string_view line);

}  // namespace weft::nek
