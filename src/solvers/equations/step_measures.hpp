// Compares the copies of the state that a Stepper holds, field by field.
#pragma once

#include "grids/evaluator.hpp"
#include "solvers/equations/stepper.hpp"

namespace weft::equations {

// Root mean squares over the grid, for one field since the kept state.
struct StepMeasure {
  double size = 0;
  double change = 0;
  // Of the terms without derivatives: how far they strayed on the way, unseen from its two ends.
  double overlooked = 0;
  // These two are of a single step.
  double gap = 0;        // From the result that it displaced.
  double roughness = 0;  // About the error that the grid's differences make in the change.
};

// All members are collective.
class StepMeasures {
 public:
  StepMeasures(const System& system, grids::Store& store, const Stepper& stepper, bool is_rough);

  [[nodiscard]] std::size_t fields() const { return fields_.size(); }
  [[nodiscard]] std::vector<StepMeasure> measure(double time, bool with_gaps) const;

 private:
  struct Field {
    expression::Probe changes;
    expression::Probe gaps;  // With the changes.
  };

  grids::GridEvaluator evaluator_;
  std::vector<Field> fields_;
  expression::Probe overlooked_;
};

}  // namespace weft::equations
