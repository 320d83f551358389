// For names and words that mean the same in capitals.
#pragma once

#include <string>
#include <string_view>

namespace weft {

inline std::string lower_case(std::string_view text) {
  std::string small(text);
  for (char& letter : small) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return small;
}

}  // namespace weft
