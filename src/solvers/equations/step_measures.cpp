#include "solvers/equations/step_measures.hpp"

#include <algorithm>
#include <cmath>

#include "expression/rewrite.hpp"
#include "expression/thresholds.hpp"
#include "solvers/equations/events.hpp"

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

Scalar squared_roughness(const Scalar& value, const grids::Grid& grid) {
  Scalar sum;
  for (int axis = 0; axis < grid.dimension; ++axis) {
    const Scalar upwinding = upwind_derivative(axis, value, 1) - derivative(axis, value);
    sum = sum + square(share_of_upwinding * grid.axes[axis].spacing * upwinding);
  }
  return sum;
}

Scalar local_terms(const Scalar& rate, const System& system) {
  return rewrite(expanded(rate, system), [](const Scalar& node, std::vector<Scalar> arguments) {
    if (node.is_derivative() || grids::is_face_marker(node)) return Scalar(0);
    return with_arguments(node, std::move(arguments));
  });
}

}  // namespace

// A kernel for each field serves all of that shape, in any case.
StepMeasures::StepMeasures(const System& system, grids::Store& store, const Stepper& stepper,
                           bool is_rough)
    : evaluator_(store, all_copies(stepper), {}) {
  const auto mean_of = [&](const std::vector<Scalar>& scalars) {
    return evaluator_.prepare_reduction(scalars, expression::Reduction::mean, "");
  };
  std::vector<Scalar> overlooked;
  for (const NamedField& named : system.fields) {
    Scalar size, change, gap, roughness, strayed;  // NOLINT(readability-isolate-declaration)
    for (const auto& [field, rate, conditions] : system.advanced) {
      if (field.field() != named.name) continue;
      size = size + square(field);
      change = change + square(field - kept(field));
      gap = gap + square(field - displaced(field));
      if (is_rough) roughness = roughness + squared_roughness(field - kept(field), system.grid);
      strayed = strayed + square(expression::overlooked(local_terms(rate, system), kept));
    }
    if (size == 0) continue;
    fields_.push_back({mean_of({size, change}), mean_of({size, change, gap, roughness})});
    overlooked.push_back(strayed);
  }
  if (std::ranges::count(overlooked, Scalar(0)) < std::ssize(overlooked))
    overlooked_ = mean_of(overlooked);
}

std::vector<StepMeasure> StepMeasures::measure(double time, bool with_gaps) const {
  const std::vector<double> strayed =
      overlooked_ ? overlooked_(time, {}) : std::vector(fields(), 0.0);
  std::vector<StepMeasure> measures;
  for (const Field& field : fields_) {
    std::vector<double> means = (with_gaps ? field.gaps : field.changes)(time, {});
    means.resize(4);
    measures.push_back({std::sqrt(means[0]), std::sqrt(means[1]),
                        std::sqrt(strayed[measures.size()]), std::sqrt(means[2]),
                        std::sqrt(means[3])});
  }
  return measures;
}

}  // namespace weft::equations
