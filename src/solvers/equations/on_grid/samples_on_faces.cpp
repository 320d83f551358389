#include "solvers/equations/on_grid/samples_on_faces.hpp"

#include <algorithm>
#include <cmath>

#include "expression/host_function.hpp"
#include "expression/rewrite.hpp"
#include "grids/stencils/medium.hpp"

namespace weft::equations {
namespace {

using expression::Operation;

constexpr std::array samples{1, 2, 3};
// Rounding leaves no more than this of a zero, such as sin(π).
constexpr double negligible = 1e-10;

// On a plane of points, with the markers of one face set, or none.
double size_on(int across, int index, int face, int sample, const Scalar& formula,
               const grids::Grid& grid) {
  const auto coordinate = [&](int axis) {
    const grids::Axis& line = grid.axes[axis];
    if (axis == across) return line.position(index);
    return line.min + grids::scattered(sample, axis) * (line.points - 1) * line.spacing;
  };
  const auto rule = [&](const Scalar& node, std::vector<Scalar> arguments) -> Scalar {
    const Operation operation = node.operation();
    if (operation == Operation::position) return coordinate(node.axis());
    if (is_marker(node)) return node.component() == face ? 1 : 0;
    if (operation != Operation::constant && operation < Operation::negate)
      return 0.5 + grids::scattered(static_cast<int>(node.hash() % 9973) + sample, 3);
    // Arbitrary fields may make a pressure negative.
    if (node.is(Operation::sqrt, Operation::log, Operation::power))
      arguments[0] = abs(arguments[0]);
    return with_arguments(node, std::move(arguments));
  };
  return std::abs(rewrite(formula, rule).label().value);
}

int index_of(int face, int depth, const grids::Grid& grid) {
  return face % 2 == 0 ? depth : grid.axes[face / 2].points - 1 - depth;
}

// What must not vanish.
std::vector<Scalar> divisors_in(const Scalar& formula) {
  std::vector<Scalar> divisors;
  for (const Scalar& node : nodes_of(formula)) {
    if (node.is(Operation::divide)) divisors.push_back(node.arguments().back());
    if (node.is(Operation::power, Operation::log)) divisors.push_back(node.argument());
    if (node.is(Operation::tan)) divisors.push_back(combine(Operation::cos, {node.argument()}));
  }
  std::erase_if(divisors, [](const Scalar& divisor) { return !divisor.depends_on().position; });
  return divisors;
}

bool is_singular_at(int axis, int index, int face, const Scalar& formula, const grids::Grid& grid) {
  const auto is_large = [&](const Scalar& part, int sample) {
    const double beside = size_on(axis, index == 0 ? 1 : index - 1, -1, sample, part, grid);
    const double there = size_on(axis, index, face, sample, part, grid);
    return std::isfinite(beside) && !(negligible * there <= beside);
  };
  const auto is_always_large = [&](const Scalar& part) {
    return std::ranges::all_of(samples, [&](int sample) { return is_large(part, sample); });
  };
  return std::ranges::any_of(divisors_in(formula),
                             [&](const Scalar& divisor) { return is_always_large(1 / divisor); }) &&
         is_always_large(formula);
}

}  // namespace

bool is_singular_on(int face, const Scalar& formula, const grids::Grid& grid) {
  return is_singular_at(face / 2, index_of(face, 0, grid), face, formula, grid);
}

std::optional<int> singular_plane(int axis, const Scalar& formula, const grids::Grid& grid) {
  std::vector<Scalar> divisors = divisors_in(formula);
  std::erase_if(divisors, [&](const Scalar& divisor) {
    return !grids::is_formula(divisor) || any_node(divisor, [&](const Scalar& node) {
      return node.is(Operation::time, Operation::delta) ||
             (node.is(Operation::position) && node.axis() != axis);
    });
  });
  const expression::HostFunction evaluate(divisors);
  const grids::Axis& line = grid.axes[axis];
  std::vector<double> before(divisors.size());
  std::vector<double> values(divisors.size());
  for (int index = 0; index < line.points - (line.periodic ? 0 : 1) && !divisors.empty(); ++index) {
    const double x = line.position(index);
    evaluate({x, x, x}, 0, values);
    const bool drops = !std::ranges::equal(values, before, [](double now, double earlier) {
      return !(std::abs(now) < negligible * std::abs(earlier));
    });
    if (drops && is_singular_at(axis, index, -1, formula, grid)) return index;
    std::swap(before, values);
  }
  return std::nullopt;
}

Scalar with_given_values(int face, const Scalar& formula, std::span<const Component> components) {
  return with_outer_inputs(formula, [&](const Scalar& input) {
    const Component* component = find_component(components, input);
    if (component == nullptr) return input;
    const grids::Condition& condition = component->variable.conditions[face];
    return condition.is_value == 1 ? condition.amount : input;
  });
}

double size_next_to(int face, const Scalar& formula, const grids::Grid& grid,
                    std::span<const Component> components) {
  return size_on(face / 2, index_of(face, 1, grid), -1, samples[0],
                 with_given_values(face, formula, components), grid);
}

bool vanishes_on(int face, const Scalar& formula, const grids::Grid& grid,
                 std::span<const Component> components) {
  const Scalar held = with_given_values(face, formula, components);
  return std::ranges::all_of(samples, [&](int sample) {
    return size_on(face / 2, index_of(face, 0, grid), face, sample, held, grid) <=
           negligible * size_on(face / 2, index_of(face, 1, grid), -1, sample, formula, grid);
  });
}

}  // namespace weft::equations
