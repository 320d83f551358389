#include "simulation/recorder.hpp"

#include <fmt/core.h>

#include <cmath>

#include "simulation/report/timing.hpp"

namespace weft {
namespace {

using Closing = Schedule::Closing;

bool is_due(const Schedule& schedule, const Moment& moment, std::optional<double> written_at) {
  return (schedule.at_start && moment.is_start()) ||
         (schedule.closing == Closing::before_checkpoint && moment.is_last()) ||
         schedule.due(moment.before, moment.now,
                      moment.seconds - written_at.value_or(moment.seconds));
}

}  // namespace

Recorder::Recorder(Simulation& simulation, OutputFolder& folder)
    : simulation_(simulation), folder_(folder) {
  const auto timed = simulation.engine.timers.scope(writing_timer);
  const Moment first = simulation.first_moment();
  if (first.resumes) {
    folder.resume(simulation.file_prefix);
    last_checkpoint_ = first.now.step;
  } else {
    folder.start_afresh({simulation.file_prefix, simulation.unprefixed_names()},
                        first.now.step > 0);
  }
  for (const auto& output : simulation.outputs) {
    output->trim(ledger_, first);
    entries_.push_back({*output});
  }
}

bool Recorder::checkpoint_is_due(const Moment& moment) const {
  if (!has_hdf5() || last_checkpoint_ == moment.now.step) return false;
  const Schedule& schedule = simulation_.options.checkpoint;
  return moment.stopping || (moment.finished && schedule.enabled()) || checkpoint_put_off_ ||
         is_due(schedule, moment, checkpoint_written_at_);
}

std::int64_t Recorder::steps_unwatched(const Steps& steps) const {
  std::int64_t count = steps.count;
  for (const Entry& entry : entries_) count = std::min(count, entry.output.steps_unwatched(steps));
  return count;
}

// A checkpoint follows the outputs that its step is due, so that a restart misses none.
void Recorder::record(const Moment& moment, bool sound) {
  for (Entry& entry : entries_) {
    if (!entry.written_at) entry.written_at = moment.seconds;
    entry.is_due = is_due(entry.output.schedule, moment, entry.written_at);
    entry.output.watch(moment, entry.is_due);
    if (entry.is_due) write(entry, moment);
  }
  if (!checkpoint_written_at_) checkpoint_written_at_ = moment.seconds;
  if (checkpoint_is_due(moment)) {
    checkpoint_put_off_ = !sound && !moment.is_last();
    if (!checkpoint_put_off_) write_checkpoint(moment);
  }
  if (!moment.is_last()) return;
  for (Entry& entry : entries_) {
    if (!entry.is_due && entry.output.schedule.closing == Closing::after_checkpoint)
      write(entry, moment);
  }
  if (moment.finished && moment.now.step > 0) require_finite_results();
}

void Recorder::write(Entry& entry, const Moment& moment) {
  const auto timed = simulation_.engine.timers.scope(writing_timer);
  entry.output.write(ledger_, moment);
  entry.written_at = moment.seconds;
}

void Recorder::write_checkpoint(const Moment& moment) {
  Timers& timers = simulation_.engine.timers;
  const auto writing = timers.scope(writing_timer);
  const auto timed = timers.scope("checkpoints");
  const std::int64_t step = moment.now.step;

  CheckpointWriter writer(ledger_.claim(folder_.checkpoint_path(step)), simulation_.engine.ranks);
  save_loop_state(loop_state(moment.now), writer);
  simulation_.solver->save(writer);
  for (const Entry& entry : entries_) entry.output.save(writer);
  writer.commit();
  ledger_.on_root([&] { ledger_.note_checkpoint(); });

  folder_.keep_only_checkpoints({step, last_checkpoint_.value_or(step)});
  last_checkpoint_ = step;
  checkpoint_written_at_ = moment.seconds;
}

// A ratio may be 0 / 0 for as long as the fields rest, but a run's last values are its results.
void Recorder::require_finite_results() const {
  for (const auto& [name, value] : results()) {
    if (std::isfinite(value)) continue;
    throw Divergence(fmt::format("the monitor '{}' is not finite at the end of the run\n  fix: {}",
                                 name, finite_result_fix));
  }
}

LoopState Recorder::loop_state(const Clock& clock) const {
  LoopState state = simulation_.start;
  state.clock = clock;
  state.choices = simulation_.engine.tuner.choices();
  for (const Iterations& solve : simulation_.solver->iterations)
    state.iterations[solve.name] += solve.total;
  return state;
}

NamedValues Recorder::results() const {
  NamedValues values;
  for (const Entry& entry : entries_)
    std::ranges::copy(entry.output.results(), std::back_inserter(values));
  return values;
}

}  // namespace weft
