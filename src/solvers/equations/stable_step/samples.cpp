#include "solvers/equations/stable_step/samples.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "expression/host_function.hpp"
#include "expression/rewrite.hpp"

namespace weft::equations {
namespace {

using expression::Operation;
using expression::Point;
using expression::Scalar;

constexpr int samples_in_time = 8192;
constexpr int samples_in_space = 1024;

// Multiples of the roots of different primes fill the unit cube evenly.
double scattered(int sample, int prime) { return std::fmod(sample * std::sqrt(prime), 1.0); }

Point sample_point(const grids::Grid& grid, int sample) {
  constexpr std::array primes{2, 3, 5};
  Point point{};
  for (int a = 0; a < grid.dimension; ++a) {
    // Conditions may replace the equations at a boundary's own points.
    const int edge = grid.is_bounded(a) ? 1 : 0;
    const grids::Axis& axis = grid.axes[a];
    point[a] = axis.position(
        edge + static_cast<int>(scattered(sample, primes[a]) * (axis.points - 2 * edge)));
  }
  return point;
}

void find_forcings(const Scalar& node, std::set<const expression::Label*>& seen,
                   std::vector<Scalar>& found) {
  using enum Operation;
  const expression::Variables& variables = node.depends_on();
  if (!variables.time || !seen.insert(&node.label()).second) return;
  // Samples would miss a point source, but not the function of time that multiplies it.
  const bool has_factors =
      (node.operation() >= negate && node.operation() <= divide) || node.operation() == select;
  if (variables.fields || variables.derivatives || (variables.position && has_factors)) {
    for (const Scalar& argument : node.arguments()) find_forcings(argument, seen, found);
  } else if (std::ranges::find(found, node) == found.end()) {
    found.push_back(node);
  }
}

}  // namespace

std::vector<Scalar> forcings_of(const System& system, std::span<const Scalar> rates) {
  std::set<const expression::Label*> seen;
  std::vector<Scalar> found;
  for (const Scalar& rate : rates) find_forcings(rate, seen, found);
  for (const auto* variables : {&system.advanced, &system.defined}) {
    for (const grids::Variable& variable : *variables) {
      for (const grids::Condition& condition : variable.conditions)
        find_forcings(condition.amount, seen, found);
    }
  }
  return found;
}

double highest_frequency(std::span<const Scalar> forcings, const grids::Grid& grid, double until) {
  struct Extremes {
    double least = unlimited;
    double greatest = -unlimited;
    double slope = 0;
  };
  const std::size_t count = forcings.size();
  const expression::HostFunction evaluate(forcings);
  const double instant = 1e-8 * until;
  std::vector<Extremes> extremes(count);
  std::vector<double> values(3 * count);
  for (int sample = 0; sample < samples_in_time && count > 0; ++sample) {
    const double time = until * (sample + scattered(sample + 1, 7)) / samples_in_time;
    for (int i = 0; i < 3; ++i) {
      evaluate(sample_point(grid, sample), time + i * instant,
               std::span(values).subspan(i * count, count));
    }
    for (std::size_t f = 0; f < count; ++f) {
      const double value = values[count + f];
      // A jump shows on one side only.
      const double change =
          std::min(std::abs(value - values[f]), std::abs(values[2 * count + f] - value));
      if (!std::isfinite(change)) continue;
      Extremes& own = extremes[f];
      own = {std::min(own.least, value), std::max(own.greatest, value),
             std::max(own.slope, change / instant)};
    }
  }
  double highest = 0;
  for (const auto& [least, greatest, slope] : extremes) {
    const double swing = (greatest - least) / 2;
    if (!(swing > 0)) continue;
    // What only jumps has no frequency, but the steps must still find when it does.
    const double rounding = 1e-6 * std::max(-least, greatest);
    highest = std::max(highest, slope > 0 ? slope / (swing + rounding) : 100 / until);
  }
  return highest;
}

std::vector<double> initial_maxima(std::span<const Scalar> scalars, const System& system) {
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
