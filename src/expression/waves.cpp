#include "expression/waves.hpp"

#include <numeric>

#include "expression/chain_rule.hpp"
#include "expression/rewrite.hpp"

namespace weft::expression {
namespace {

bool is_uniform(const Scalar& scalar) {
  return scalar.constant() || scalar.depends_on() == Variables{.time = true};
}

// The frequency, or zero while the factor is zero everywhere.
Scalar unless_silenced(const Scalar& frequency, const Scalar& factor) {
  if (frequency.constant() == 0.0) return frequency;
  return frequency * rewrite(factor, [](const Scalar& node, const std::vector<Scalar>& are_on) {
           if (is_uniform(node)) return combine(Operation::not_equal, {node, 0.0});
           return node.operation() == Operation::multiply ? are_on[0] * are_on[1] : 1;
         });
}

Scalar frequency_of(const Scalar& node, const std::vector<Scalar>& inner) {
  using enum Operation;
  const Operation operation = node.operation();
  const std::vector<Scalar>& arguments = node.arguments();
  if (operation == multiply)
    return larger(unless_silenced(inner[0], arguments[1]), unless_silenced(inner[1], arguments[0]));
  if (operation == select && is_uniform(arguments[0]))
    return combine(select, {arguments[0], inner[1], inner[2]});

  const bool oscillates =
      operation == sin || operation == cos || operation == besselj || operation == bessely;
  const Scalar turning = oscillates ? sensitivity(arguments.back(), current_time()) : 0;
  const Scalar own = is_uniform(turning) ? if_finite(combine(abs, {turning}), 0) : 0;
  return std::accumulate(inner.begin(), inner.end(), own, larger);
}

}  // namespace

Scalar highest_frequency(std::span<const Scalar> scalars) {
  Scalar highest;
  for (const Scalar& scalar : scalars) {
    if (scalar.depends_on().time) highest = larger(highest, rewrite(scalar, frequency_of));
  }
  return highest;
}

}  // namespace weft::expression
