#include "solvers/equations/stable_step/initial_maxima.hpp"

#include <algorithm>

#include "expression/host_function.hpp"
#include "expression/rewrite.hpp"

namespace weft::equations {
namespace {

using expression::Point;
using expression::Scalar;

constexpr int samples_in_space = 1024;

Point sample_point(const grids::Grid& grid, int sample) {
  Point point{};
  for (int a = 0; a < grid.dimension; ++a) {
    // Conditions may replace the equations at a boundary's own points.
    const int edge = grid.is_bounded(a) ? 1 : 0;
    const grids::Axis& axis = grid.axes[a];
    point[a] = axis.position(
        edge + static_cast<int>(grids::scattered(sample, a) * (axis.points - 2 * edge)));
  }
  return point;
}

}  // namespace

std::vector<double> initial_maxima(std::span<const Scalar> scalars, const GridSystem& system) {
  bool is_known = true;
  const auto at_start = [&](const Scalar& node, std::vector<Scalar> arguments) -> Scalar {
    if (node.is_derivative()) return 0;
    if (!node.is_field()) return with_arguments(node, std::move(arguments));
    const auto variable = std::ranges::find(system.advanced, node, &grids::Variable::field);
    const std::optional<Scalar>& initial = system.initial[variable - system.advanced.begin()];
    is_known = is_known && initial && !initial->depends_on().derivatives;
    return initial.value_or(0);
  };
  std::vector<Scalar> formulas;
  for (const Scalar& scalar : scalars) formulas.push_back(rewrite(scalar, at_start));
  std::vector<double> maxima(scalars.size());
  // Each rank should read only its own part of a data file.
  const auto reads_data = [](const Scalar& formula) { return any_node(formula, &Scalar::is_data); };
  if (!is_known || std::ranges::any_of(formulas, reads_data)) return maxima;

  const expression::HostFunction evaluate(formulas);
  std::vector<double> values(maxima.size());
  for (int sample = 0; sample < samples_in_space; ++sample) {
    evaluate(sample_point(system.grid, sample), 0, values);
    for (std::size_t i = 0; i < values.size(); ++i) maxima[i] = std::max(maxima[i], values[i]);
  }
  return maxima;
}

}  // namespace weft::equations
