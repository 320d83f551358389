// Compares the copies of the state that a Stepper holds, field by field.
#pragma once

#include "grids/sampling/evaluator.hpp"
#include "solvers/equations/stepper.hpp"

namespace weft::equations {

// Root mean squares over the grid, for one field since the kept state.
struct StepMeasure {
  double size = 0;
  double change = 0;
  // Of the terms without derivatives: how far they strayed on the way, unseen from its two ends.
  double overlooked = 0;
  // The rest are of a single step.
  double gap = 0;        // From the result that it displaced.
  double roughness = 0;  // About the error that the grid's differences make in the change.
  double switched = 0;   // The jump in those terms, where the fields have crossed a threshold.
  // What the rate would change by if the other fields doubled, and so the scale of its rounding.
  double noise = 0;
};

// All members are collective.
class StepMeasures {
 public:
  StepMeasures(const GridSystem& system, grids::Store& store, const Stepper& stepper, bool is_rough,
               bool is_limited);

  [[nodiscard]] std::size_t fields() const { return fields_.size(); }
  [[nodiscard]] std::vector<StepMeasure> measure(double time, double step, bool with_gaps) const;
  // It costs more than the rest.
  void add_noise(std::vector<StepMeasure>& measures, double time) const;

 private:
  struct TypedField {
    expression::Probe changes;
    expression::Probe gaps;  // With the changes.
  };

  grids::GridEvaluator evaluator_;
  std::vector<TypedField> fields_;
  expression::Probe overlooked_;  // These two are empty if they would give only zeros.
  expression::Probe noise_;
};

}  // namespace weft::equations
