// Keeps an automatic step within its tolerance, at little cost where the grid's stability does so.
//
// A *checked* step is compared with two half steps, and taken again if they differ too much. The
// longer the step has kept its size, and the smaller its error, the more unchecked steps follow.
// Where the fields could spring a surprise, those go in *batches*, each of which is taken back
// unless the pace of change and the stable step have stayed about the same.
//
// None of this depends on where outputs or restarts fall. If one falls within a batch, the whole
// batch is tried first.
#pragma once

#include <functional>

#include "solvers/equations/events.hpp"
#include "solvers/equations/forcings.hpp"
#include "solvers/equations/stable_step.hpp"
#include "solvers/equations/stable_step/pulses.hpp"
#include "solvers/equations/step_errors.hpp"

namespace weft::equations {

// All members that are not const are collective, as is `save`.
class Accuracy {
 public:
  // As Stepper::advance.
  using Take = std::function<void(const Steps& steps, bool keeps)>;
  // Whether the present state has finite rates at this time.
  using HasRates = std::function<bool(double time)>;
  struct Taken {
    std::int64_t count = 0;
    bool is_finite = true;  // If not, it may be either.
  };

  // `time` is the case's table. All must outlive this.
  Accuracy(const input::Value& time, const GridSystem& system, const Formulas& formulas,
           grids::Store& store, Stepper& stepper, StableStep& stable_step,
           expression::Evaluator& evaluator, const expression::Events& events, Take take,
           HasRates has_rates);

  // Whenever the state has been set.
  void start_anew(double time);
  [[nodiscard]] StepLimits limits() const;
  // It takes no more than `most` steps, unless they make up one batch.
  Taken advance(const Steps& steps, std::int64_t most);

  void report(Checks& checks) const;
  void save(CheckpointWriter& checkpoint) const;
  void restore(const CheckpointReader& checkpoint);

 private:
  struct State {
    double steps = 0;
    double steady_steps = 0;  // Since the step last had to change.
    double unchecked = 0;     // That may come before the next checked step.
    double tried = 0;         // What is left of a batch that has been found calm.
    double strain = 0;        // How much step / stable step changed in each of the last steps.
    double failures = 0;      // Steps in a row whose results, or their rates, were not finite.
    double foreseen_until = 0;
    // No moving pulse is too brief for a step of this size, up to this time.
    double clear_step = 0;
    double clear_until = 0;
    // The limits in force.
    double pulse_step = unlimited;
    double largest_step = 0;
    double stable_step = 0;
    double courant_rate = 0;
    double grid_rate = 0;
  };
  // What steps have done, since the kept state.
  struct Outcome {
    std::vector<StepMeasure> fields;
    bool is_finite = false;
    bool is_stable = false;
    double strain = 0;
    Stability limits;
  };

  Outcome attempt(const Steps& steps, bool with_gaps);
  Taken check_a_step(const Steps& steps);
  bool tries_a_batch(const Steps& batch, std::int64_t wanted);
  StepError error_of(Outcome outcome, const Steps& step);
  void look_ahead(const Steps& step);
  void plan_next_check(double step_before, double error);
  bool follows_pulses(const Steps& steps);
  void pass(const Steps& steps);
  void hold(const Stability& limits);
  void distrust();
  [[nodiscard]] std::int64_t unchecked_steps(const Steps& steps) const;
  [[nodiscard]] StepError forced_error(const Steps& steps, std::int64_t step) const;
  [[nodiscard]] bool is_clear_of_pulses(const Steps& steps, std::int64_t step) const;
  // Linear, with coefficients that do not change.
  [[nodiscard]] bool is_predictable() const;
  [[nodiscard]] double allowed_step() const;

  Stepper& stepper_;
  StableStep& stable_step_;
  const expression::Events& events_;
  Take take_;
  HasRates has_rates_;
  Timers& timers_;
  int order_;
  double end_;
  double usual_tolerance_;
  bool jumps_with_fields_;
  bool has_moving_jumps_;
  bool captures_shocks_;
  bool restricts_fields_;
  Forcings forcings_;
  ErrorControl control_;
  MovingPulses pulses_;
  StepMeasures measures_;

  Stability limits_;
  State state_;
  std::vector<FieldHistory> histories_ = std::vector<FieldHistory>(measures_.fields());
};

}  // namespace weft::equations
