#include "solvers/equations/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace weft::equations {
namespace {

constexpr const char* saved_state = "accuracy";
constexpr const char* saved_histories = "field_histories";

// Where no grid adds an error, by the scheme's order.
constexpr std::array tolerance_without_grid{1e-3, 1e-5, 1e-6, 1e-6};
// Of the grid's own error, which the error in time may match.
constexpr double share_of_grid_error = 0.5;
constexpr double most_excused = 0.1;  // Of a step's change, however rough that is.
// No step that keeps a shock from ringing is so long that its error there matters.
constexpr double leeway_at_shocks = 8;
// Batches end on multiples of this, as monitors do by default.
constexpr std::int64_t longest_batch = 10;
// The rise in step / stable step that uses up the stable step's margin.
constexpr double most_strain = 0.15;
constexpr double most_unchecked_steps = 2000;
// A pulse may be briefer than a step, so those this near to its mark get a closer look.
constexpr double steps_near_event = 8;
constexpr double fewest_cleared = 16;    // Steps, by one look for moving pulses.
constexpr double briefest_pulse = 1e-9;  // Of the largest step. A pole is briefer than any.
constexpr int most_failures = 16;        // Then no step will do, and the solver names the fault.

Steps first_of(Steps steps, std::int64_t count) {
  steps.count = count;
  return steps;
}

Steps halves_of(Steps step) {
  step.size /= 2;
  step.since_origin *= 2;
  return first_of(step, 2);
}

double end_of(const Steps& steps) { return std::min(steps.time(steps.count), steps.latest); }

template <class Numbers>
void save_numbers(CheckpointWriter& checkpoint, const char* name, std::span<const Numbers> items) {
  std::vector<double> values(items.size_bytes() / sizeof(double));
  std::memcpy(values.data(), items.data(), items.size_bytes());
  checkpoint.write_reals(name, values);
}

template <class Numbers>
void restore_numbers(const CheckpointReader& checkpoint, const char* name,
                     std::span<Numbers> items) {
  const std::vector<double> values = checkpoint.read_reals(name);
  if (values.size() * sizeof(double) == items.size_bytes())
    std::memcpy(std::as_writable_bytes(items).data(), values.data(), items.size_bytes());
}

}  // namespace

Accuracy::Accuracy(const input::Value& time, const GridSystem& system, const Formulas& formulas,
                   grids::Store& store, Stepper& stepper, StableStep& stable_step,
                   expression::Evaluator& evaluator, const expression::Events& events, Take take,
                   HasRates has_rates)
    : stepper_(stepper),
      stable_step_(stable_step),
      events_(events),
      take_(std::move(take)),
      has_rates_(std::move(has_rates)),
      timers_(store.engine().timers),
      order_(system.scheme.order),
      end_(time["end"].real_or(unlimited)),
      usual_tolerance_(stable_step.has_derivatives() ? usual_tolerance(order_)
                                                     : tolerance_without_grid[order_ - 1]),
      jumps_with_fields_(formulas.jumps_with_fields),
      has_moving_jumps_(formulas.has_moving_jumps ||
                        (jumps_with_fields_ && stable_step.has_derivatives())),
      captures_shocks_(formulas.captures_shocks),
      restricts_fields_(formulas.restricts_fields),
      forcings_(formulas.timed, end_),
      control_(time, {.order = order_, .tolerance = usual_tolerance_, .is_one_step = true}),
      pulses_(formulas.timed, control_.tolerance(), evaluator),
      measures_(system, store, stepper, stable_step.has_derivatives() || has_moving_jumps_,
                captures_shocks_) {}

void Accuracy::start_anew(double time) {
  limits_ = stable_step_.limits(time);
  hold(limits_);
  distrust();
}

void Accuracy::distrust() { state_.steady_steps = state_.unchecked = state_.tried = 0; }

void Accuracy::hold(const Stability& limits) {
  state_.largest_step = limits.largest_step;
  state_.stable_step = limits.stable_step;
  state_.courant_rate = limits.courant_rate;
  state_.grid_rate = limits.grid_rate;
}

StepLimits Accuracy::limits() const {
  StepLimits limits = limits_;
  limits.largest_step = std::min(state_.largest_step, state_.pulse_step);
  limits.stable_step = state_.stable_step;
  limits.courant_rate = state_.courant_rate;
  control_.report(limits);
  return limits;
}

bool Accuracy::is_predictable() const {
  return stable_step_.is_linear() && limits_.are_final && !jumps_with_fields_;
}

double Accuracy::allowed_step() const {
  return std::min(limits().largest_step, limits().accurate_step);
}

Accuracy::Taken Accuracy::advance(const Steps& steps, std::int64_t most) {
  if (steps.follows_switch()) distrust();
  if (state_.tried == 0) {
    if (!follows_pulses(steps)) {
      state_.pulse_step = steps.size / 2;
      distrust();
      return {0};
    }
    const std::int64_t unchecked = unchecked_steps(steps);
    if (unchecked == 0) return check_a_step(steps);
    if (is_predictable()) {
      const Steps batch = first_of(steps, std::min({unchecked, steps.count, most}));
      take_(batch, false);
      pass(batch);
      return {batch.count, false};
    }
    const std::int64_t to_multiple = longest_batch - std::llround(state_.steps) % longest_batch;
    const auto strained = static_cast<std::int64_t>(
        std::clamp<double>(most_strain / 2 / state_.strain, 1, longest_batch));
    const Steps batch = first_of(steps, std::min({unchecked, to_multiple, strained}));
    if (!tries_a_batch(batch, steps.count)) return check_a_step(steps);
    if (state_.tried == 0) return {batch.count};
  }
  const Steps part =
      first_of(steps, std::min<std::int64_t>(steps.count, std::llround(state_.tried)));
  take_(part, false);
  pass(part);
  state_.tried -= static_cast<double>(part.count);
  if (state_.tried == 0) hold(stable_step_.limits(end_of(part)));
  return {part.count};
}

// Before an event, the steps at 8, 4, 2 and 1 from it are checked.
std::int64_t Accuracy::unchecked_steps(const Steps& steps) const {
  const double distance =
      std::max(1.0, std::round((steps.next_event - steps.time(0)) / steps.size));
  const double checked = std::min(steps_near_event, std::exp2(std::floor(std::log2(distance))));
  const std::int64_t most =
      std::min<std::int64_t>(std::llround(std::min(state_.unchecked, distance - checked)),
                             std::min(steps.planned, std::max(steps.count, longest_batch)));
  std::int64_t count = 0;
  while (count < most && is_clear_of_pulses(steps, count) &&
         !control_.is_too_large(forced_error(steps, count).counted))
    ++count;
  return count;
}

// Of one of these steps, as far as functions of time alone show it.
StepError Accuracy::forced_error(const Steps& steps, std::int64_t step) const {
  const double from = std::max(steps.time(step), steps.earliest);
  const double error = forcings_.error(from, end_of(first_of(steps, step + 1)), order_);
  // A step of whole periods, and its halves, would take a wave for a steady push.
  const double phase = steps.size * events_.frequency(steps.time(step) + steps.size / 2);
  return {error, std::max(error, control_.tolerance() * std::pow(phase, order_))};
}

void Accuracy::pass(const Steps& steps) {
  for (std::int64_t step = 0; step < steps.count; ++step) {
    control_.pass(steps.size);
    for (FieldHistory& history : histories_) history.pass(steps.size);
  }
  const auto count = static_cast<double>(steps.count);
  state_.steps += count;
  state_.steady_steps += count;
  state_.unchecked -= count;
}

Accuracy::Outcome Accuracy::attempt(const Steps& steps, bool with_gaps) {
  take_(steps, true);
  const auto timed = timers_.scope("error in time");
  Outcome outcome{measures_.measure(end_of(steps), steps.size, with_gaps)};
  outcome.is_finite = std::ranges::all_of(outcome.fields, [](const StepMeasure& field) {
    return std::isfinite(field.size + field.change + field.gap);
  });
  // No step, however short, leads on from a state such as a gas of negative pressure.
  if (outcome.is_finite && restricts_fields_) outcome.is_finite = has_rates_(end_of(steps));
  outcome.limits = stable_step_.limits(end_of(steps));
  outcome.is_stable = outcome.is_finite && steps.size <= outcome.limits.stable_step;
  outcome.strain = steps.size * (1 / outcome.limits.stable_step - 1 / state_.stable_step);
  return outcome;
}

// Leaves it taken only if it is calm, and has no more steps than are wanted now.
bool Accuracy::tries_a_batch(const Steps& batch, std::int64_t wanted) {
  const Outcome outcome = attempt(batch, false);
  const auto count = static_cast<double>(batch.count);
  bool is_calm = outcome.is_stable && outcome.strain <= most_strain;
  for (std::size_t f = 0; f < histories_.size(); ++f)
    is_calm &= histories_[f].is_calm(outcome.fields[f], count * batch.size, jumps_with_fields_);
  if (!is_calm) {
    stepper_.take_back();
    control_.count_rejections(count);
    distrust();
    return false;
  }
  state_.strain = std::abs(outcome.strain) / count;
  for (std::size_t f = 0; f < histories_.size(); ++f)
    histories_[f].accept(outcome.fields[f], count * batch.size);
  if (batch.count > wanted) {
    stepper_.take_back();
    state_.tried = count;
  } else {
    pass(batch);
    hold(outcome.limits);
  }
  return true;
}

Accuracy::Taken Accuracy::check_a_step(const Steps& steps) {
  const Steps step = first_of(steps, 1);
  if (step.time(0) >= state_.foreseen_until) {
    for (FieldHistory& history : histories_) history.foresee(0);
  }
  take_(halves_of(step), true);
  stepper_.take_back();
  const Outcome outcome = attempt(step, true);
  state_.failures = outcome.is_finite ? 0 : state_.failures + 1;

  const StepError error = outcome.is_stable ? error_of(outcome, step) : StepError{1, unlimited};
  const double step_before = allowed_step();
  if (!control_.allows(step.size, error.counted) && state_.failures < most_failures) {
    stepper_.take_back();
    distrust();
    if (outcome.is_stable && step.time(0) >= state_.foreseen_until) look_ahead(step);
    return {0};
  }
  pass(step);
  control_.record(0, error.whole);
  for (std::size_t f = 0; f < histories_.size(); ++f)
    histories_[f].accept(outcome.fields[f], step.size);
  state_.strain = std::abs(outcome.strain);
  hold(outcome.limits);
  state_.pulse_step *= 2;
  plan_next_check(step_before, error.counted);
  return {1, outcome.is_finite};
}

// An error need not be small beside the grid's own, which grows with the share that derivatives
// have in a step, and is all there wherever a jump moves from point to point.
StepError Accuracy::error_of(Outcome outcome, const Steps& step) {
  const double grid_share = has_moving_jumps_ ? 1 : step.size * state_.grid_rate;
  const auto leeway = [&](const StepMeasure& field) {
    const double excused =
        std::min(grid_share * share_of_grid_error * field.roughness, most_excused * field.change);
    return (captures_shocks_ ? leeway_at_shocks : 1) * excused / usual_tolerance_;
  };
  const auto is_suspect = [&](const StepMeasure& field) {
    return control_.matters(field.gap / (field.change + leeway(field)));
  };
  if (std::ranges::any_of(outcome.fields, is_suspect))
    measures_.add_noise(outcome.fields, end_of(step));
  StepError worst;
  for (std::size_t f = 0; f < histories_.size(); ++f) {
    const StepError error = histories_[f].error_of(outcome.fields[f], step.size,
                                                   leeway(outcome.fields[f]), control_, order_);
    if (error.counted >= worst.counted) worst = error;
  }
  const StepError forced = forced_error(step, 0);
  return {std::max(worst.whole, forced.whole), std::max(worst.counted, forced.counted)};
}

// Tries the step at the time of the next event, to learn how fast the fields will change there.
void Accuracy::look_ahead(const Steps& step) {
  const double time = step.time(0);
  const double horizon = std::isfinite(end_) ? end_ : time + 1000 * state_.largest_step;
  const double event = events_.next_event(time + step.size / 2, horizon);
  state_.foreseen_until = std::min(event, horizon);
  if (std::isinf(event)) return;
  const Outcome outcome = attempt({.size = step.size, .count = 1, .origin = event}, false);
  stepper_.take_back();
  for (std::size_t f = 0; f < histories_.size() && outcome.is_stable; ++f)
    histories_[f].foresee(outcome.fields[f].change / step.size);
}

void Accuracy::plan_next_check(double step_before, double error) {
  const bool is_steady = std::abs(std::log(allowed_step() / step_before)) < 0.25;
  // Only a step that the grid keeps short says anything about the many that follow.
  if (!is_steady || state_.largest_step * state_.grid_rate < 0.4) return distrust();
  const double margin = std::pow(control_.tolerance() / error, 1.0 / order_);
  const double longest =
      std::min((is_predictable() ? 32 : 8) * std::pow(margin, 3), most_unchecked_steps);
  state_.unchecked =
      std::floor(std::min(longest, state_.steady_steps * std::clamp(margin / 4, 0.5, 16.0)));
}

bool Accuracy::is_clear_of_pulses(const Steps& steps, std::int64_t step) const {
  return !pulses_.may_exist() ||
         (steps.size <= state_.clear_step && steps.time(step + 1) <= state_.clear_until);
}

// Whether the next step is short enough for them. A look costs several steps, so it is for many
// if that will do. It goes a little beyond them, since a pulse's flank comes before its peak.
bool Accuracy::follows_pulses(const Steps& steps) {
  if (is_clear_of_pulses(steps, 0) || steps.size < briefest_pulse * state_.largest_step)
    return true;
  const auto timed = timers_.scope("error in time");
  const double half = steps.size / 2;
  const double from = std::max(steps.time(0), steps.earliest);
  // Of a wave, a look sees only the last quarter period.
  const double reach = std::min(std::max(fewest_cleared, state_.unchecked + 1) * steps.size,
                                1 / events_.frequency(from + half));
  const double to = pulses_.next_turn(from + half, from + half + reach) - half;
  const double longer = 1.25 * steps.size;
  if (to - half >= steps.time(1) && !pulses_.outrun(longer, from, to)) {
    state_.clear_step = longer;
    state_.clear_until = to - half;
    return true;
  }
  return !pulses_.outrun(steps.size, from,
                         std::min({steps.time(1) + half, steps.next_event, steps.latest}));
}

// More than roughness excuses is the sign of a step that was not stable.
void Accuracy::report(Checks& checks) const {
  control_.report(checks);
  if (captures_shocks_ || jumps_with_fields_) return;
  checks.allowed_time_error = std::max(checks.allowed_time_error, 1.2 * most_excused);
  checks.own_step_keys = "time.max_step";
}

void Accuracy::save(CheckpointWriter& checkpoint) const {
  control_.save(checkpoint);
  save_numbers(checkpoint, saved_state, std::span(&state_, 1));
  save_numbers<FieldHistory>(checkpoint, saved_histories, histories_);
}

void Accuracy::restore(const CheckpointReader& checkpoint) {
  if (!checkpoint.has(saved_state)) return;
  control_.restore(checkpoint);
  restore_numbers(checkpoint, saved_state, std::span(&state_, 1));
  restore_numbers<FieldHistory>(checkpoint, saved_histories, histories_);
  // These follow time.end, which may have moved.
  if (limits_.are_final) hold(limits_);
}

}  // namespace weft::equations
