#include "solvers/equations/step_measures.hpp"

#include <algorithm>
#include <cmath>

#include "expression/rewrite.hpp"
#include "expression/thresholds.hpp"
#include "solvers/equations/events.hpp"
#include "solvers/equations/on_grid/components.hpp"
#include "solvers/equations/stable_step/terms.hpp"

namespace weft::equations {
namespace {

using expression::Scalar;

// At each accuracy, a central difference errs by about this share of what upwinding adds to it.
constexpr double share_of_upwinding = 0.4;

Scalar kept(const Scalar& field) {
  return expression::field("kept " + field.field(), field.component());
}

Scalar displaced(const Scalar& field) {
  return expression::field("displaced " + field.field(), field.component());
}

std::vector<grids::Resident> all_copies(const Stepper& stepper) {
  std::vector<grids::Resident> copies = stepper.state();
  for (const grids::Resident& variable : stepper.state()) {
    copies.push_back({kept(variable.field), Stepper::kept(variable), variable.halo});
    copies.push_back({displaced(variable.field), stepper.displaced(variable), variable.halo});
  }
  return copies;
}

Scalar square(const Scalar& value) { return value * value; }

// Limited differences are of second order at best near a jump.
Scalar squared_roughness(const Scalar& value, const grids::Grid& grid, bool is_limited) {
  Scalar sum;
  for (int axis = 0; axis < grid.dimension; ++axis) {
    const double spacing = grid.axes[axis].spacing;
    const Scalar upwinding =
        is_limited ? spacing / 2 * second_derivative(axis, value)
                   : (upwind_derivative(axis, value, 1) - upwind_derivative(axis, value, -1)) / 2;
    sum = sum + square(share_of_upwinding * spacing * upwinding);
  }
  return sum;
}

// Zero next to a condition that changes in time. The stages are of low order there, but that error
// does not add up from step to step.
Scalar away_from_timed_conditions(const GridSystem& system) {
  Scalar weight = 1;
  for (int face = 0; face < grids::faces; ++face) {
    if (!has_timed_conditions(system, face)) continue;
    const int axis = face / 2;
    const int layer = std::min(system.grid.radius(axis) + 3, system.grid.axes[axis].points / 4);
    weight = weight * (1 - lies_near(face, layer, system.grid));
  }
  return weight;
}

Scalar pull_of_others(const LinearTerms& terms, const std::string& name, const GridSystem& system) {
  Scalar sum;
  for (const auto& [variable, differences, coefficient] : terms) {
    const Scalar& other = system.advanced[variable].field;
    if (other.field() == name) continue;
    sum = sum + square(differences.largest_symbol(system.grid) * coefficient * other);
  }
  return if_finite(sum, 0);
}

Scalar local_terms(const Scalar& rate) {
  return with_outer_inputs(rate, [](const Scalar& input) {
    return input.is_derivative() || grids::is_face_marker(input) ? 0 : input;
  });
}

std::optional<Scalar> as_kept(const Scalar& node) {
  return node.is_field() ? std::optional(kept(node)) : std::nullopt;
}

// Where Euler's method takes an ordinary differential equation in a step of parameter(0).
Scalar predicted(const Scalar& field, const GridSystem& system) {
  const auto variable = std::ranges::find(system.advanced, field, &grids::Variable::field);
  const Scalar& rate = system.rates[variable - system.advanced.begin()];
  if (rate != local_terms(rate)) return field;
  return kept(field) + expression::parameter(0) * substitute(rate, as_kept);
}

// How far a rate has jumped with the fields since the kept state, by the step's end or in a stage.
Scalar squared_jump(const Scalar& rate, const GridSystem& system) {
  if (!expression::jumps_with_fields({&rate, 1})) return 0;
  const auto switched_as = [&](const Replacement& replace) {
    return rewrite(rate, [&](const Scalar& node, std::vector<Scalar> arguments) {
      return jumps(node) ? substitute(node, replace) : with_arguments(node, std::move(arguments));
    });
  };
  const Scalar before = switched_as(as_kept);
  const Scalar in_stage = switched_as([&](const Scalar& node) {
    return node.is_field() ? std::optional(predicted(node, system)) : std::nullopt;
  });
  return if_finite(max(square(rate - before), square(in_stage - before)), 0);
}

}  // namespace

// Fields of one shape mostly share their kernels, from case to case too.
StepMeasures::StepMeasures(const GridSystem& system, grids::Store& store, const Stepper& stepper,
                           bool is_rough, bool is_limited)
    : evaluator_(store, all_copies(stepper), {}) {
  const auto mean_of = [&](const std::vector<Scalar>& scalars) {
    if (std::ranges::count(scalars, Scalar(0)) == std::ssize(scalars)) return expression::Probe();
    return evaluator_.prepare_reduction(scalars, expression::Reduction::mean, "");
  };
  const std::vector<LinearTerms> rows = linearise(system);
  std::vector<Scalar> overlooked;
  std::vector<Scalar> noise;
  for (const NamedField& named : system.fields) {
    Scalar size, change, gap, roughness, switched, strayed,
        pull;  // NOLINT(readability-isolate-declaration)
    for (std::size_t i = 0; i < system.advanced.size(); ++i) {
      const Scalar& field = system.advanced[i].field;
      if (field.field() != named.name) continue;
      size = size + square(field);
      change = change + square(field - kept(field));
      gap = gap + square(field - displaced(field));
      if (is_rough)
        roughness = roughness + squared_roughness(field - kept(field), system.grid, is_limited);
      const Scalar local = local_terms(system.rates[i]);
      strayed = strayed + square(expression::overlooked(local, kept));
      switched = switched + squared_jump(local, system);
      pull = pull + pull_of_others(rows[i], named.name, system);
    }
    if (size == 0) continue;
    gap = gap * away_from_timed_conditions(system);
    fields_.push_back({mean_of({size, change}), mean_of({size, change, gap, roughness, switched})});
    overlooked.push_back(strayed);
    noise.push_back(pull);
  }
  overlooked_ = mean_of(overlooked);
  noise_ = mean_of(noise);
}

void StepMeasures::add_noise(std::vector<StepMeasure>& measures, double time) const {
  if (!noise_) return;
  for (std::size_t f = 0; const double mean : noise_(time, {}))
    measures[f++].noise = std::sqrt(mean);
}

std::vector<StepMeasure> StepMeasures::measure(double time, double step, bool with_gaps) const {
  const std::vector<double> strayed =
      overlooked_ ? overlooked_(time, {}) : std::vector(fields(), 0.0);
  std::vector<StepMeasure> measures;
  for (const TypedField& field : fields_) {
    std::vector<double> means = (with_gaps ? field.gaps : field.changes)(time, {&step, 1});
    means.resize(5);
    measures.push_back({std::sqrt(means[0]), std::sqrt(means[1]),
                        std::sqrt(strayed[measures.size()]), std::sqrt(means[2]),
                        std::sqrt(means[3]), std::sqrt(means[4])});
  }
  return measures;
}

}  // namespace weft::equations
