// What each arithmetic operation computes, and what the functions among them are called.
#pragma once

#include <array>
#include <string_view>

#include "expression/scalar.hpp"

namespace weft::expression {

// Its name is the same in a case and in kernel/functions.hpp.
struct MathFunction {
  std::string_view name;
  Operation operation;
};

inline constexpr auto math_functions = std::to_array<MathFunction>({
    // clang-format off
    {"sin", Operation::sin},     {"cos", Operation::cos},     {"tan", Operation::tan},
    {"asin", Operation::asin},   {"acos", Operation::acos},   {"atan", Operation::atan},
    {"sinh", Operation::sinh},   {"cosh", Operation::cosh},   {"tanh", Operation::tanh},
    {"exp", Operation::exp},     {"log", Operation::log},     {"sqrt", Operation::sqrt},
    {"abs", Operation::abs},     {"sign", Operation::sign},   {"floor", Operation::floor},
    {"erf", Operation::erf},     {"atan2", Operation::atan2}, {"min", Operation::min},
    {"max", Operation::max},     {"erfc", Operation::erfc},
    {"besselj", Operation::besselj}, {"bessely", Operation::bessely},
    {"besseli", Operation::besseli}, {"besselk", Operation::besselk},
    // clang-format on
});

// For any operation from `negate` on. Operands that it does not take are ignored.
double calculate(Operation operation, double a, double b, double c);

}  // namespace weft::expression
