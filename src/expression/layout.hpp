// Lays a program's values out as statements, so that its time to compile grows with its length.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace weft::expression {

struct Definition {
  int number = 0;  // Its variable is `v` and this. They ascend.
  std::string code;
  std::vector<int> operands;
  int cost = 1;  // To the compiler, beside an addition. One of none is repeated where it is needed.
  std::string function;  // That its code calls, if that is large when inlined.
};

// After these lines, the variables of `results` are in scope. They may use `site`.
std::vector<std::string> lay_out(std::span<const Definition> definitions,
                                 std::span<const int> results);

}  // namespace weft::expression
