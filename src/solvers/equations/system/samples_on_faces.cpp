#include "solvers/equations/system/samples_on_faces.hpp"

#include <algorithm>
#include <cmath>

#include "expression/rewrite.hpp"

namespace weft::equations {
namespace {

using expression::Operation;

constexpr std::array samples{1, 2, 3};
// Rounding leaves no more than this of a zero, such as sin(π).
constexpr double negligible = 1e-10;

// At so many points from the face.
double size_near(int face, int depth, int sample, const Scalar& formula, const grids::Grid& grid) {
  const auto coordinate = [&](int axis) {
    const grids::Axis& line = grid.axes[axis];
    if (axis == face / 2) return line.position(face % 2 == 0 ? depth : line.points - 1 - depth);
    return line.min + grids::scattered(sample, axis) * (line.points - 1) * line.spacing;
  };
  const auto rule = [&](const Scalar& node, std::vector<Scalar> arguments) -> Scalar {
    const Operation operation = node.operation();
    if (operation == Operation::position) return coordinate(node.axis());
    if (is_marker(node)) return node.component() == face && depth == 0 ? 1 : 0;
    if (operation != Operation::constant && operation < Operation::negate)
      return 0.5 + grids::scattered(static_cast<int>(node.hash() % 9973) + sample, 3);
    // Arbitrary fields may make a pressure negative.
    if (operation == Operation::sqrt || operation == Operation::log ||
        operation == Operation::power) {
      arguments.front() = combine(Operation::abs, {arguments.front()});
    }
    return with_arguments(node, std::move(arguments));
  };
  return std::abs(rewrite(formula, rule).label().value);
}

}  // namespace

bool is_singular_on(int face, const Scalar& formula, const grids::Grid& grid) {
  return formula.depends_on().position &&
         std::ranges::all_of(
             samples,
             [&](int sample) {
               const double within = size_near(face, 1, sample, formula, grid);
               const double on_face = size_near(face, 0, sample, formula, grid);
               return std::isfinite(within) &&
                      (!std::isfinite(on_face) || (within > 0 && negligible * on_face > within));
             }) &&
         any_node(formula, [&](const Scalar& node) {
           const Operation operation = node.operation();
           return operation == Operation::divide || operation == Operation::power ||
                  operation == Operation::log || operation == Operation::tan;
         });
}

bool vanishes_on(int face, const Scalar& formula, const grids::Grid& grid,
                 std::span<const Component> components) {
  const Scalar held = with_outer_inputs(formula, [&](const Scalar& input) {
    const Component* component = find_component(components, input);
    if (component == nullptr) return input;
    const grids::Condition& condition = component->variable.conditions[face];
    return condition.is_value == 1 ? condition.amount : input;
  });
  return std::ranges::all_of(samples, [&](int sample) {
    return size_near(face, 0, sample, held, grid) <=
           negligible * size_near(face, 1, sample, formula, grid);
  });
}

}  // namespace weft::equations
