#include "simulation/run.hpp"

#include <fmt/core.h>

#include <cmath>
#include <fstream>
#include <memory>
#include <string>
#include <utility>

#include "formats/files.hpp"
#include "simulation/estimated_step.hpp"
#include "simulation/progress.hpp"
#include "simulation/time_loop.hpp"
#include "simulation/timing.hpp"

namespace weft {
namespace {

// Unlike getrusage, this does not count the memory of the process that launched us.
std::int64_t peak_memory_bytes() {
  std::ifstream status("/proc/self/status");
  std::int64_t kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kilobytes;
  }
  return 1024 * kilobytes;
}

std::string counted(int count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::filesystem::path output_path(const CaseFile& file, const LoadedCase& loaded,
                                  const RunOptions& options) {
  std::filesystem::path path = options.output;
  if (path.empty() && loaded.input["output.folder"]) path = loaded.input["output.folder"].path();
  if (path.empty() && loaded.kind.output_folder) path = loaded.kind.output_folder(loaded.input);
  return path.empty() ? file.path.stem().concat(".out") : path;
}

void log_description(const CaseFile& file, const Simulation& simulation) {
  const Engine& engine = simulation.engine;
  engine.log(fmt::format("{}: {}, on {} with {} of {}", file.path.string(), simulation.start.solver,
                         engine.device->name(), counted(engine.ranks.size(), "rank"),
                         counted(engine.device->threads(), "thread")));
  for (const std::string& line : simulation.solver->describe()) engine.log("  " + line);
  if (!simulation.settings.rule.estimated) return;
  const StepLimits limits = simulation.solver->step_limits(simulation.start.clock.time);
  for (const std::string& line : describe_step(simulation.settings.rule, limits)) engine.log(line);
}

std::vector<FieldError> final_errors(const Simulation& simulation, const Ending& ending) {
  if (ending.status != Status::diverged) return simulation.errors->measure(ending.clock.time);
  std::vector<FieldError> unknown;
  for (const std::string& field : simulation.errors->names()) {
    unknown.push_back({field, std::nan(""), std::nan("")});
  }
  return unknown;
}

Summary summarise(const Simulation& simulation, const Recorder& recorder, const Ending& ending,
                  double setup_seconds) {
  const Engine& engine = simulation.engine;
  const LoopState state = recorder.loop_state(ending.clock);
  NamedValues iterations;
  for (const auto& [name, total] : state.iterations) {
    const auto steps = static_cast<double>(ending.clock.step);
    iterations.emplace_back(name, steps > 0 ? static_cast<double>(total) / steps : 0);
  }
  return {.status = ending.status,
          .first_step = simulation.start.clock.step,
          .steps = ending.clock.step,
          .time = ending.clock.time,
          .points = simulation.solver->points(),
          .ranks = engine.ranks.size(),
          .threads = engine.device->threads(),
          .device = engine.device->name(),
          .transports = {engine.transports_used.begin(), engine.transports_used.end()},
          .setup_seconds = setup_seconds,
          .stepping_seconds = stepping_seconds(engine.timers),
          .output_seconds = engine.timers.seconds(writing_timer),
          .peak_memory_bytes = engine.ranks.sum(peak_memory_bytes()),
          .monitors = recorder.last_monitors(),
          .errors = final_errors(simulation, ending),
          .iterations = iterations,
          .tuning = state.choices};
}

void log_ending(const Engine& engine, const Ending& ending, const Summary& summary,
                const OutputFolder& folder, double seconds) {
  engine.log(ending.message);
  log_results(summary, engine.log);
  engine.log("");
  for (const std::string& line : timing_table(engine.timers)) engine.log(line);
  engine.log("");
  engine.log(fmt::format("Took {} and {} MB; the results are in {}", format_duration(seconds),
                         summary.peak_memory_bytes / 1'000'000, folder.path().string()));
}

}  // namespace

Summary run_case(const CaseFile& file, std::span<const SolverKind> solvers,
                 const RunOptions& options, const Communicator& ranks) {
  const Stopwatch wall;
  const Log& log = options.engine.log;
  if (options.earlier == EarlierRun::restart && !has_checkpoints()) {
    throw InputError({.key = "--restart"}, "this weft was built without checkpoints",
                     "use a build with MPI and HDF5, or start afresh with --overwrite");
  }
  LoadedCase loaded = load_case(file, solvers, ranks, log);
  Settings settings = read_settings(loaded.input, loaded.kind.stepping);

  const OutputFolder folder(output_path(file, loaded, options), ranks);
  folder.require_writable();
  folder.require_no_namesakes();
  if (options.earlier == EarlierRun::refuse) folder.require_no_earlier_run();
  std::unique_ptr<CheckpointReader> checkpoint;
  if (options.earlier == EarlierRun::restart) {
    checkpoint = open_newest_checkpoint(folder, ranks, log);
  }

  Simulation simulation(loaded, std::move(settings), checkpoint.get(), ranks, options.engine);
  checkpoint.reset();
  const std::vector<std::string> marks = simulation.solver->marks_of_a_run();
  folder.require_writable(marks);
  if (options.earlier == EarlierRun::refuse) folder.require_no_earlier_run(marks);
  log_description(file, simulation);
  if (!has_checkpoints() && simulation.settings.checkpoint.enabled()) {
    log("This weft was built without checkpoints: it writes none, and cannot restart the run");
  }
  if (simulation.restarted) {
    const Clock& start = simulation.start.clock;
    log(fmt::format("Restarting from step {}, time {:.10g}", start.step, start.time));
  }

  const double setup_seconds = wall.seconds();
  const StopSignals signals;
  Recorder recorder(simulation, folder);
  const Ending ending = run_time_loop(simulation, recorder, signals, wall, options.status);

  Summary summary = summarise(simulation, recorder, ending, setup_seconds);
  folder.on_root([&] {
    write_atomically(folder.summary_path(), [&](std::ostream& out) {
      out << summary_json(summary, loaded.input.resolved());
    });
  });
  if (ending.status == Status::diverged) throw Divergence(ending.message);
  log_ending(simulation.engine, ending, summary, folder, wall.seconds());
  return summary;
}

void check_case(const CaseFile& file, std::span<const SolverKind> solvers,
                const EngineOptions& options, const Communicator& ranks, bool shows_kernels) {
  LoadedCase loaded = load_case(file, solvers, ranks, options.log);
  Settings settings = read_settings(loaded.input, loaded.kind.stepping);
  settings.tuning.measure = false;
  const Simulation simulation(loaded, std::move(settings), nullptr, ranks, options);
  log_description(file, simulation);
  if (shows_kernels) {
    const std::vector<std::string> kernels = simulation.solver->generated_kernels();
    if (kernels.empty()) options.log("This solver's time step is not generated from the case");
    for (const std::string& kernel : kernels) options.log("\n" + kernel);
  }
  options.log("No mistakes found");
}

}  // namespace weft
