// The state of a flow, with as much of its past as the time scheme needs.
#pragma once

#include <algorithm>

#include "elements/evaluator.hpp"
#include "solvers/incompressible/bdf_ext.hpp"
#include "solvers/incompressible/problem.hpp"

namespace weft::incompressible {

// What the parts of a step are built from. All of it outlives them.
struct Setting {
  Space& space;
  const Algebra& algebra;
  ElementEvaluator& evaluator;
  const Problem& problem;
};

// Entry 0 is the newest.
struct History {
  History(const Space& space, int components, int time_order) {
    for (int j = 0; j < time_order; ++j) {
      values.push_back(space.field(components));
      tendencies.push_back(space.field(components));
    }
  }

  // Takes `next` as the newest, and leaves the oldest in its place.
  void push(Field& next) {
    std::swap(values.back(), next);
    std::ranges::rotate(values, values.end() - 1);
    std::ranges::rotate(tendencies, tendencies.end() - 1);
  }

  std::vector<Field> values;
  std::vector<Field> tendencies;  // The explicit terms. Entry 0 is filled in as a step begins.
};

struct Flow {
  Flow(const Space& space, const Problem& problem)
      : velocity(space, space.dimension(), problem.time_order), pressure(space.field()) {
    for (std::size_t i = 0; i < problem.scalars.size(); ++i) {
      scalars.emplace_back(space, 1, problem.time_order);
    }
  }

  History velocity;
  Field pressure;  // Over density.
  std::vector<History> scalars;
  std::vector<double> steps;  // Between the values that are known so far.
};

// One step, and its weights.
struct Step {
  Step(const std::vector<double>& earlier_steps, double from, double size, double to)
      : time(from), next_time(to), ages(ages_after(size, earlier_steps)) {}

  double time;
  double next_time;
  std::vector<double> ages;
  std::vector<double> extrapolation = extrapolation_weights(ages);
  BackwardDifference difference{ages};
};

inline std::vector<Term> weighted(const std::vector<double>& weights,
                                  const std::vector<Field>& fields, std::vector<Term> terms = {}) {
  for (std::size_t j = 0; j < weights.size(); ++j) terms.push_back(weights[j] * fields[j]);
  return terms;
}

}  // namespace weft::incompressible
