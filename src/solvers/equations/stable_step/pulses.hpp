// Tells whether steps are too long for a pulse that comes at other times in other places. No step
// can land on all of those, and a step's stages may all miss one.
#pragma once

#include <span>

#include "expression/evaluator.hpp"
#include "expression/events.hpp"

namespace weft::equations {

// The constructor and `outrun` are collective.
class MovingPulses {
 public:
  // The evaluator must outlive this.
  MovingPulses(std::span<const expression::Scalar> formulas, double tolerance,
               expression::Evaluator& evaluator);

  [[nodiscard]] bool may_exist() const { return marks_ > 0; }
  // The first time, up to `to`, at which one may turn back.
  [[nodiscard]] double next_turn(double from, double to) const;
  // Whether any that passes a point of the grid between these times is too brief for this step.
  // There must be no turn between them.
  [[nodiscard]] bool outrun(double step, double from, double to) const;

 private:
  int marks_ = 0;
  expression::Events turns_;
  expression::Probe probe_;
};

}  // namespace weft::equations
