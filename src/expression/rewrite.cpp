#include "expression/rewrite.hpp"

#include <algorithm>

#include "expression/schedule.hpp"

namespace weft::expression {

std::vector<Scalar> nodes_of(std::span<const Scalar> scalars) {
  std::vector<Scalar> nodes;
  for (const Schedule::Step& step : schedule(scalars).steps) nodes.push_back(step.scalar);
  return nodes;
}

bool any_node(const Scalar& scalar, const std::function<bool(const Scalar&)>& holds) {
  return std::ranges::any_of(nodes_of(scalar), holds);
}

Scalar if_finite(const Scalar& scalar, const Scalar& otherwise) {
  const Scalar is_finite = combine(Operation::less, {combine(Operation::abs, {scalar}), 1e300});
  return combine(Operation::select, {is_finite, scalar, otherwise});
}

Scalar with_arguments(const Scalar& node, std::vector<Scalar> arguments) {
  if (arguments.empty()) return node;
  if (node.operation() < Operation::negate) return Scalar(node.label(), std::move(arguments));
  return combine(node.operation(), std::move(arguments));
}

Scalar rewrite(const Scalar& scalar, const Rule& rule) {
  const Schedule plan = schedule({&scalar, 1});
  std::vector<Scalar> results;
  for (const auto& [node, operands] : plan.steps) {
    std::vector<Scalar> arguments;
    arguments.reserve(operands.size());
    for (const int operand : operands) arguments.push_back(results[operand]);
    results.push_back(rule(node, std::move(arguments)));
  }
  return results[plan.results.front()];
}

}  // namespace weft::expression
