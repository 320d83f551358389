// Builds arithmetic on scalars. It folds constants and drops what changes nothing, but never
// reorders a sum or hides a value that is not a number, as 0 * sqrt(-1) = 0 would.
#include <algorithm>
#include <cmath>

#include "expression/operations.hpp"
#include "expression/scalar.hpp"

namespace weft::expression {
namespace {

// Beyond this, repeated squaring loses more accuracy than it is worth.
constexpr double largest_expanded_power = 16;

bool is(const Scalar& scalar, double value) { return scalar.constant() == value; }

// A field that is not finite is caught elsewhere, as divergence.
bool is_finite_variable(const Scalar& scalar) {
  return scalar.arguments().empty() || (scalar.is_derivative() && scalar.argument().is_field());
}

Scalar whole_power(const Scalar& base, int exponent) {
  if (exponent < 0) return 1 / whole_power(base, -exponent);
  if (exponent == 0) return 1;
  const Scalar root = whole_power(base, exponent / 2);
  return exponent % 2 == 0 ? root * root : root * root * base;
}

std::optional<Scalar> simpler_power(const Scalar& base, std::optional<double> exponent) {
  if (!exponent) return std::nullopt;
  if (*exponent == 0.5) return combine(Operation::sqrt, {base});
  if (*exponent == std::round(*exponent) && std::abs(*exponent) <= largest_expanded_power) {
    return whole_power(base, static_cast<int>(*exponent));
  }
  return std::nullopt;
}

std::optional<Scalar> simpler_product(const Scalar& factor, const Scalar& other) {
  if (is(factor, 1)) return other;
  if (is(factor, -1)) return -other;
  if (is(factor, 0) && is_finite_variable(other)) return 0;
  return std::nullopt;
}

std::optional<Scalar> simpler(Operation operation, const std::vector<Scalar>& arguments) {
  const Scalar& a = arguments.front();
  const Scalar& b = arguments.back();
  switch (operation) {
    case Operation::negate:
      if (a.operation() == Operation::negate) return a.argument();
      break;
    case Operation::add:
      if (is(a, 0)) return b;
      if (is(b, 0)) return a;
      break;
    case Operation::subtract:
      if (is(b, 0)) return a;
      if (is(a, 0)) return -b;
      break;
    case Operation::multiply:
      return a.constant() ? simpler_product(a, b) : simpler_product(b, a);
    case Operation::divide:
      if (is(b, 1)) return a;
      break;
    case Operation::power:
      return simpler_power(a, b.constant());
    case Operation::select:
      if (a.constant()) return arguments[is(a, 0) ? 2 : 1];
      if (arguments[1] == arguments[2]) return arguments[1];
      break;
    default:
      break;
  }
  return std::nullopt;
}

}  // namespace

Scalar combine(Operation operation, std::vector<Scalar> arguments) {
  if (std::ranges::all_of(arguments, [](const Scalar& a) { return a.constant().has_value(); })) {
    std::array<double, 3> values{};
    for (std::size_t i = 0; i < arguments.size(); ++i) values[i] = arguments[i].label().value;
    return calculate(operation, values[0], values[1], values[2]);
  }
  if (const auto result = simpler(operation, arguments)) return *result;

  // One order for a + b and b + a, so that they are found to be the same.
  const bool commutes = operation == Operation::add || operation == Operation::multiply;
  if (commutes && arguments[1].hash() < arguments[0].hash()) std::swap(arguments[0], arguments[1]);
  return Scalar(Label{.operation = operation}, std::move(arguments));
}

Scalar operator-(const Scalar& a) { return combine(Operation::negate, {a}); }
Scalar operator+(const Scalar& a, const Scalar& b) { return combine(Operation::add, {a, b}); }
Scalar operator-(const Scalar& a, const Scalar& b) { return combine(Operation::subtract, {a, b}); }
Scalar operator*(const Scalar& a, const Scalar& b) { return combine(Operation::multiply, {a, b}); }
Scalar operator/(const Scalar& a, const Scalar& b) { return combine(Operation::divide, {a, b}); }
Scalar is_equal(const Scalar& a, const Scalar& b) { return combine(Operation::equal, {a, b}); }

Scalar choose(const Scalar& condition, const Scalar& yes, const Scalar& no) {
  return combine(Operation::select, {condition, yes, no});
}

}  // namespace weft::expression
