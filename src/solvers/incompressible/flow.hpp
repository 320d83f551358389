// The state of a flow, with as much of its past as the time scheme needs.
#pragma once

#include <algorithm>

#include "elements/sampling/evaluator.hpp"
#include "linear/escalation.hpp"
#include "solvers/incompressible/bdf_ext.hpp"
#include "solvers/incompressible/problem.hpp"

namespace weft::incompressible {

// What the parts of a step are built from. All of it outlives them.
struct Context {
  Space& space;
  const Algebra& algebra;
  ElementEvaluator& evaluator;
  const Problem& problem;
};

// Any scheme keeps as many values as the third order needs, to estimate its error from.
inline constexpr std::size_t known_values = 3;

// Entry 0 is the newest.
struct History {
  History(const Space& space, int components) {
    for (std::size_t j = 0; j <= known_values; ++j) values.push_back(space.field(components));
    for (std::size_t j = 0; j < known_values; ++j) tendencies.push_back(space.field(components));
  }

  // During a step, entry 0 is the value to be found, and `known` follows it.
  void begin_step() { std::ranges::rotate(values, values.end() - 1); }
  [[nodiscard]] std::span<const Field> known() const { return std::span(values).subspan(1); }
  void end_step(bool is_accepted) {
    is_accepted ? std::ranges::rotate(tendencies, tendencies.end() - 1)
                : std::ranges::rotate(values, values.begin() + 1);
  }

  std::vector<Field> values;  // Between steps, the last is spare.
  std::vector<Field>
      tendencies;  // Of convection and the filter. Entry 0 is filled in as a step begins.
};

struct Flow {
  Flow(const Space& space, const Problem& problem)
      : velocity(space, space.dimension()), pressure(space.field()) {
    for (std::size_t i = 0; i < problem.scalars.size(); ++i) scalars.emplace_back(space, 1);
  }

  History velocity;
  Field pressure;  // Over density.
  std::vector<History> scalars;
  std::vector<double> steps;  // Between the values that are known so far.
  std::int64_t age = 0;       // The steps since the scheme began, or began anew.
};

// One step, and its weights.
struct Step {
  Step(const Flow& flow, int order, const Steps& steps)
      : time(std::max(steps.time(0), steps.earliest)),
        next_time(std::min(steps.time(1), steps.latest)),
        size(steps.size),
        ages(ages_after(
            size,
            std::span(flow.steps).first(std::min<std::size_t>(flow.steps.size(), order - 1)))) {}

  double time;  // These two are for expressions.
  double next_time;
  double size;
  std::vector<double> ages;
  std::vector<double> extrapolation = extrapolation_weights(ages);
  BackwardDifference difference{ages};
};

// Those of one step.
struct Solves {
  Solves& operator+=(const Solves& later) {
    pressure += later.pressure;
    velocity += later.velocity;
    has_new_method |= later.has_new_method;
    return *this;
  }

  Convergence pressure;  // Its error is the one that it leaves in the velocity.
  Convergence velocity;
  std::vector<Convergence> scalars;
  bool has_new_method = false;  // Than some of the known values had.
};

// Throws Divergence for a solve that has failed.
inline void require_converged(const Convergence& convergence, const std::string& field) {
  if (!convergence.has_failed) return;
  throw Divergence(fmt::format(
      "the solve for {} has not converged in {} iterations"
      "\n  fix: remove any method, preconditioner or tolerance under [linear]; check that no "
      "coefficient turns negative, and that fluid which comes in can leave",
      field, convergence.iterations));
}

inline void save_escalation(CheckpointWriter& checkpoint, const std::string& name,
                            const Escalation& escalation) {
  if (escalation.solves_left > 0)
    checkpoint.write_integer("escalation." + name, escalation.solves_left);
}

inline void restore_escalation(const CheckpointReader& checkpoint, const std::string& name,
                               Escalation& escalation) {
  const std::string key = "escalation." + name;
  escalation.solves_left = checkpoint.has(key) ? static_cast<int>(checkpoint.read_integer(key)) : 0;
}

inline std::vector<Term> weighted(const std::vector<double>& weights, std::span<const Field> fields,
                                  std::vector<Term> terms = {}) {
  for (std::size_t j = 0; j < weights.size(); ++j) terms.push_back(weights[j] * fields[j]);
  return terms;
}

}  // namespace weft::incompressible
