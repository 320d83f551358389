// Estimates how large a step a system of equations can take, from its linearisation.
#pragma once

#include <vector>

#include "expression/evaluator.hpp"
#include "input/case.hpp"
#include "simulation/stepping/step_control.hpp"
#include "solvers/equations/grid_system.hpp"

namespace weft::equations {

struct Stability : StepLimits {
  double grid_rate = 0;  // The part of 1 / stable_step that is due to derivatives.
};

// The constructor and `limits` are collective. The time loop logs the estimate, and any warning
// about it.
class StableStep {
 public:
  // Asks the evaluator for one reduction, unless the case fixes its step or the coefficients are
  // constants. The evaluator must outlive this.
  StableStep(const input::Case& input, const GridSystem& system, expression::Evaluator& evaluator);

  // For the present fields, or under a fixed step for the initial ones.
  Stability limits(double time);
  [[nodiscard]] bool has_derivatives() const { return has_derivatives_; }
  // Apart from any jumps.
  [[nodiscard]] bool is_linear() const { return is_linear_; }

 private:
  [[nodiscard]] std::vector<double> maxima_at(double time) const;
  [[nodiscard]] double length_of_run(double step) const;

  RungeKutta scheme_;
  double end_;
  bool has_derivatives_ = false;
  bool has_undamped_waves_ = false;
  bool is_linear_ = true;
  bool changes_ = false;
  std::vector<expression::Scalar> rates_;
  expression::Probe probe_;      // Gives the rates that are not constants.
  std::vector<double> settled_;  // Their maxima, once those are known for the whole run.
};

}  // namespace weft::equations
