// Judges what steps did to one field, in the light of what the steps before them did.
#pragma once

#include "simulation/stepping/error_control.hpp"
#include "solvers/equations/step_measures.hpp"

namespace weft::equations {

// Over the change that a step makes.
struct StepError {
  double whole = 0;
  double counted = 0;  // Less what no shorter step would usefully remove.
};

// It holds only numbers, which a checkpoint keeps.
class FieldHistory {
 public:
  // Of a step that was compared with two half steps. The `leeway` counts as so much more change.
  // The step may yet be taken back.
  StepError error_of(const StepMeasure& step, double size, double leeway,
                     const ErrorControl& control, int order);
  // Whether unchecked steps kept to the pace of those before. `evenly` also rules out a slight
  // rise or fall, as from a source that switches with a field.
  [[nodiscard]] bool is_calm(const StepMeasure& steps, double duration, bool evenly) const;
  void accept(const StepMeasure& steps, double duration);
  // Lets the memory of the pace fade.
  void pass(double duration);
  // The pace of change at the next event, or zero.
  void foresee(double pace) { foreseen_pace_ = pace; }

 private:
  double with_slack(double error, double gap, double size, bool is_ragged,
                    const ErrorControl& control, int order);
  [[nodiscard]] double reference(const StepMeasure& steps, double duration) const;

  double last_pace_ = 0;
  double fastest_pace_ = 0;  // Of the last ten batches or so.
  double recent_pace_ = 0;   // It bridges the turning of an oscillation.
  double foreseen_pace_ = 0;
  double size_ = 0;
  double least_size_ = unlimited;
  double swing_ = 0;
  double ragged_size_ = 0;  // Of the last step that shortening may not have helped.
  double slack_ = 0;  // The share of the swing by which a step may err where shortening it fails.
};

}  // namespace weft::equations
