// A random table of numbers, in one of the forms in which people save them.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <string>
#include <vector>

#include "support/properties.hpp"

namespace weft::test {

struct SavedTable {
  using Words = std::vector<std::string>;

  std::string text = *rc::gen::elementOf(Words{"", "\uFEFF"});
  std::vector<double> values;

  // Its first column is positive and ascends.
  explicit SavedTable(const Words& separators) {
    const std::string separator = *rc::gen::elementOf(separators);
    const std::string ending = *rc::gen::elementOf(Words{"\n", "\r\n", "\r", "  \n", "\u00A0\n"});
    const std::string minus = *rc::gen::elementOf(Words{"-", "\u2212"});
    const std::string exponent = *rc::gen::elementOf(Words{"e", "E", "D", "d"});
    const std::string point = separator == ";" ? *rc::gen::elementOf(Words{".", ","}) : ".";
    const int columns = *between(2, 5);
    for (int row = 1, rows = *between(3, 8); row <= rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        const double drawn =
            column == 0 ? row / 3.0 : *between(-999, 999) / 7.0 * std::pow(10, *between(-30, 30));
        values.push_back(drawn);
        for (const char letter : fmt::format("{:.17e}", drawn)) {
          text +=
              letter == '-'
                  ? minus
                  : (letter == 'e' ? exponent : (letter == '.' ? point : std::string(1, letter)));
        }
        text += column + 1 < columns ? separator : ending;
      }
    }
  }
};

}  // namespace weft::test
