// Standard output and error, with one rank speaking for all and a status line on a terminal.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string_view>

#include "base/log.hpp"

namespace weft {

// In columns; 0 if standard output is not a terminal on which a line can be redrawn.
std::size_t terminal_width();

class Console {
 public:
  Console(std::ostream& out, std::ostream& errors, bool speaks, std::size_t width)
      : out_(out), errors_(errors), speaks_(speaks), width_(width) {}

  // Each adds the newline.
  void print(std::string_view text);
  void print_error(std::string_view text);

  [[nodiscard]] Log log();
  // Shows each line in place of the last. Empty where there is no terminal.
  [[nodiscard]] Log status();

 private:
  void clear_status();

  std::ostream& out_;
  std::ostream& errors_;
  bool speaks_;
  std::size_t width_;
  bool shows_status_ = false;
};

}  // namespace weft
