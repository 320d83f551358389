#include "expression/operations.hpp"

#include <stdexcept>

#include "kernel/functions.hpp"

namespace weft::expression {

double calculate(Operation operation, double a, double b, double c) {
  switch (operation) {
      // clang-format off
    case Operation::negate: return -a;
    case Operation::add: return a + b;
    case Operation::subtract: return a - b;
    case Operation::multiply: return a * b;
    case Operation::divide: return a / b;
    case Operation::power: return kernel::pow(a, b);
    case Operation::less: return a < b ? 1 : 0;
    case Operation::less_equal: return a <= b ? 1 : 0;
    case Operation::equal: return a == b ? 1 : 0;
    case Operation::not_equal: return a != b ? 1 : 0;
    case Operation::select: return a != 0 ? b : c;
    case Operation::sin: return kernel::sin(a);
    case Operation::cos: return kernel::cos(a);
    case Operation::tan: return kernel::tan(a);
    case Operation::asin: return kernel::asin(a);
    case Operation::acos: return kernel::acos(a);
    case Operation::atan: return kernel::atan(a);
    case Operation::atan2: return kernel::atan2(a, b);
    case Operation::sinh: return kernel::sinh(a);
    case Operation::cosh: return kernel::cosh(a);
    case Operation::tanh: return kernel::tanh(a);
    case Operation::exp: return kernel::exp(a);
    case Operation::log: return kernel::log(a);
    case Operation::sqrt: return kernel::sqrt(a);
    case Operation::abs: return kernel::abs(a);
    case Operation::sign: return kernel::sign(a);
    case Operation::floor: return kernel::floor(a);
    case Operation::erf: return kernel::erf(a);
    case Operation::min: return kernel::min(a, b);
    case Operation::max: return kernel::max(a, b);
    case Operation::erfc: return kernel::erfc(a);
    case Operation::besselj: return kernel::besselj(a, b);
    case Operation::bessely: return kernel::bessely(a, b);
    case Operation::besseli: return kernel::besseli(a, b);
    case Operation::besselk: return kernel::besselk(a, b);
    default: throw std::logic_error("not an arithmetic operation");
      // clang-format on
  }
}

}  // namespace weft::expression
