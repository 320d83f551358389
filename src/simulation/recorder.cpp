#include "simulation/recorder.hpp"

#include <fmt/core.h>

#include <cmath>

#include "formats/files/files.hpp"
#include "simulation/timing.hpp"

namespace weft {
namespace {

constexpr const char* finite_monitor_fix =
    "if the fields have not grown, look in it for a division by zero, or a root or logarithm of a "
    "negative number";

}  // namespace

Recorder::Recorder(Simulation& simulation, OutputFolder& folder)
    : simulation_(simulation),
      folder_(folder),
      monitors_{simulation.settings.monitors},
      probes_{simulation.settings.probes},
      fields_{simulation.settings.fields},
      frames_{simulation.settings.frames},
      checkpoint_{simulation.settings.checkpoint},
      frame_count_(simulation.start.frames),
      frame_range_(simulation.frames.range.is_fixed ? simulation.frames.range
                                                    : simulation.start.frame_range),
      monitor_values_(simulation.monitors->names().size(), std::nan("")) {
  const auto timed = simulation.engine.timers.scope(writing_timer);
  const Clock& start = simulation.start.clock;
  const std::string prefix = simulation.solver->file_prefix();
  if (simulation.restarted) {
    folder.resume(prefix, frame_count_);
    last_checkpoint_ = start.step;
  } else {
    folder.start_afresh(prefix, start.step > 0);
    frame_count_ = folder.frames();
  }
  const auto open = [&](std::optional<MonitorFile>& file, const std::filesystem::path& path,
                        const Output& output, const std::vector<std::string>& names) {
    if (output.schedule.enabled()) ledger_.claim(path);
    ledger_.on_root([&] {
      if (ledger_.holds(path)) file.emplace(path, names, start.step);
    });
  };
  open(monitor_file_, folder.monitors_path(), monitors_, simulation.monitors->names());
  open(probe_file_, folder.probes_path(), probes_, simulation.probes.names);
  if (!simulation.restarted) return;
  simulation.solver->trim_fields(ledger_, start.time);
  monitor_values_ = simulation.monitors->evaluate(start.time);
}

bool Recorder::Output::is_due(const Moment& moment) const {
  return schedule.due(moment.before, moment.now, written_at < 0 ? 0 : moment.seconds - written_at);
}

bool Recorder::checkpoint_is_due(const Moment& moment) const {
  if (!has_hdf5() || last_checkpoint_ == moment.now.step) return false;
  return moment.stopping || (moment.finished && checkpoint_.schedule.enabled()) ||
         checkpoint_put_off_ || checkpoint_.is_due(moment);
}

// A checkpoint follows the outputs that its step is due, so that a restart misses none. The closing
// fields follow the checkpoint, because a batch system that has asked to stop does not wait long.
void Recorder::record(const Moment& moment, bool sound) {
  for (Output* output : {&monitors_, &probes_, &fields_, &frames_, &checkpoint_}) {
    if (output->written_at < 0) output->written_at = moment.seconds;
  }
  const bool is_first = moment.now.step == simulation_.start.clock.step;
  const bool at_start = moment.now.step == 0 || (is_first && !simulation_.restarted);
  if (!is_first || !simulation_.restarted) {
    const auto timed = simulation_.engine.timers.scope(writing_timer);
    simulation_.solver->write_own_files(ledger_, moment.is_last());
  }
  if (at_start || moment.is_last() || monitors_.is_due(moment)) sample_monitors(moment);
  if (at_start || moment.is_last() || probes_.is_due(moment)) sample_probes(moment);

  const bool fields_due = (at_start && fields_.schedule.repeats()) || fields_.is_due(moment);
  if (fields_due) write_fields(moment);
  // None at the last step for its own sake: a movie's frames are evenly spaced, across restarts
  // too.
  if ((at_start && frames_.schedule.enabled() && frame_count_ == 0) || frames_.is_due(moment))
    draw_frame(moment);
  if (checkpoint_is_due(moment)) {
    checkpoint_put_off_ = !sound && !moment.is_last();
    if (!checkpoint_put_off_) write_checkpoint(moment);
  }
  if (moment.is_last() && fields_.schedule.enabled() && !fields_due) write_fields(moment);
  if (moment.finished && moment.now.step > 0) require_finite_monitors();
}

// A ratio may be 0 / 0 for as long as the fields rest, but a run's last values are its results.
void Recorder::require_finite_monitors() const {
  for (const auto& [name, value] : last_monitors()) {
    if (std::isfinite(value)) continue;
    throw Divergence(fmt::format("the monitor '{}' is not finite at the end of the run\n  fix: {}",
                                 name, finite_monitor_fix));
  }
}

void Recorder::sample_monitors(const Moment& moment) {
  Timers& timers = simulation_.engine.timers;
  const std::vector<double> before = monitor_values_;
  {
    const auto timed = timers.scope("monitors");
    monitor_values_ = simulation_.monitors->evaluate(moment.now.time);
  }
  if (monitors_.schedule.enabled()) {
    const auto timed = timers.scope(writing_timer);
    ledger_.on_root([&] {
      if (monitor_file_) monitor_file_->append(moment.now.step, moment.now.time, monitor_values_);
    });
    monitors_.written_at = moment.seconds;
  }
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (!std::isfinite(before[i]) || std::isfinite(monitor_values_[i])) continue;
    throw Divergence(fmt::format("the monitor '{}' was {:.3g}, and is no longer finite\n  fix: {}",
                                 simulation_.monitors->names()[i], before[i], finite_monitor_fix));
  }
}

void Recorder::sample_probes(const Moment& moment) {
  if (!probes_.schedule.enabled()) return;
  Timers& timers = simulation_.engine.timers;
  std::vector<double> values;
  {
    const auto timed = timers.scope("probes");
    values = simulation_.probes.evaluate(moment.now.time);
  }
  const auto timed = timers.scope(writing_timer);
  ledger_.on_root([&] {
    if (probe_file_) probe_file_->append(moment.now.step, moment.now.time, values);
  });
  probes_.written_at = moment.seconds;
}

void Recorder::write_fields(const Moment& moment) {
  Timers& timers = simulation_.engine.timers;
  const auto writing = timers.scope(writing_timer);
  const auto timed = timers.scope("fields");
  simulation_.solver->write_fields(ledger_, moment.now.time);
  fields_.written_at = moment.seconds;
}

void Recorder::draw_frame(const Moment& moment) {
  Timers& timers = simulation_.engine.timers;
  const auto writing = timers.scope(writing_timer);
  const auto timed = timers.scope("frames");
  const std::filesystem::path path = ledger_.claim(folder_.frame_path(frame_count_++));
  simulation_.frames.paint({path, moment.now.time, &frame_range_});
  frames_.written_at = moment.seconds;
}

void Recorder::write_checkpoint(const Moment& moment) {
  Timers& timers = simulation_.engine.timers;
  const auto writing = timers.scope(writing_timer);
  const auto timed = timers.scope("checkpoints");
  const std::int64_t step = moment.now.step;

  // After a loss of power, the series must reach as far as the checkpoint does.
  ledger_.on_root([&] {
    for (const auto& series : {folder_.monitors_path(), folder_.probes_path()})
      flush_to_disk(series);
  });
  const std::filesystem::path path = ledger_.claim(folder_.checkpoint_path(step));
  CheckpointWriter writer(path, simulation_.engine.ranks);
  save_loop_state(loop_state(moment.now), writer);
  simulation_.solver->save(writer);
  writer.commit();
  ledger_.on_root([&] { ledger_.note_checkpoint(); });

  folder_.keep_only_checkpoints({step, last_checkpoint_.value_or(step)});
  last_checkpoint_ = step;
  checkpoint_.written_at = moment.seconds;
}

LoopState Recorder::loop_state(const Clock& clock) const {
  LoopState state = simulation_.start;
  state.clock = clock;
  state.frames = frame_count_;
  state.frame_range = frame_range_;
  state.choices = simulation_.engine.tuner.choices();
  for (const Iterations& solve : simulation_.solver->iterations()) {
    state.iterations[solve.name] += solve.total;
  }
  return state;
}

NamedValues Recorder::last_monitors() const {
  NamedValues values;
  for (std::size_t i = 0; i < monitor_values_.size(); ++i) {
    values.emplace_back(simulation_.monitors->names()[i], monitor_values_[i]);
  }
  return values;
}

}  // namespace weft
