#include "simulation/run.hpp"

#include <fmt/core.h>

#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "formats/files/files.hpp"
#include "runtime/shared_cache.hpp"
#include "simulation/report/report.hpp"
#include "simulation/stop_signals.hpp"

namespace weft {
namespace {

std::filesystem::path output_path(const CaseFile& file, const LoadedCase& loaded,
                                  const RunOptions& options) {
  std::filesystem::path path = options.output;
  if (path.empty() && loaded.input["output.folder"]) path = loaded.input["output.folder"].path();
  if (path.empty() && loaded.kind.output_folder) path = loaded.kind.output_folder(loaded.input);
  return path.empty() ? file.path.stem().concat(".out") : path;
}

// A case needs much the same kernels each time that it runs.
std::shared_ptr<SharedCache> share_cache(const CaseFile& file, const Communicator& ranks) {
  std::error_code ignored;
  return SharedCache::open(ranks, std::filesystem::absolute(file.path, ignored).lexically_normal());
}

}  // namespace

int default_threads(const Communicator& ranks) { return threads_for_cores(ranks.own_cores()); }

CaseRun::CaseRun(const CaseFile& file, std::span<const SolverKind> solvers,
                 const RunOptions& options, const Communicator& ranks)
    : log_(collecting_warnings(options.engine.log, warnings_)),
      loaded_(load_case(file, solvers, ranks, log_)),
      settings_(file.settings) {
  const Log& log = log_;
  if (options.writes_files) {
    folder_ =
        std::make_unique<OutputFolder>(output_path(file, loaded_, options), file.path, ranks, log);
  }
  std::unique_ptr<CheckpointReader> checkpoint = examine_folder(options, ranks);
  const bool restarts = options.earlier == EarlierRun::restart;
  const auto earlier_settings = restarts ? folder_->earlier_settings() : std::nullopt;
  if (earlier_settings) keep_settings(*earlier_settings, file, solvers, ranks, log);
  if (folder_) folder_->expect(lasting_settings(settings_));

  LoopOptions loop = read_loop_options(loaded_.input);
  loop.rule.share = options.step_share;
  EngineOptions engine = options.engine;
  engine.log = log_;
  cache_ = share_cache(file, ranks);
  simulation_ =
      std::make_unique<Simulation>(loaded_, std::move(loop), checkpoint.get(), ranks, engine);
  cache_->remember();
  checkpoint.reset();
  if (!earlier_settings) require_explained(simulation_->changes);
  if (folder_) {
    folder_->require_free_names(simulation_->file_names(), {file.path, loaded_.input},
                                simulation_->restarted);
  }
  log_start(file);
  if (restarts && !simulation_->restarted)
    log("There is no checkpoint yet, so the run starts from the beginning");
  if (ranks.any(options.is_asked_to_stop()) && options.earlier == EarlierRun::overwrite &&
      folder_ && folder_->holds_a_run()) {
    log(fmt::format("The earlier run in {} is left as it was", folder_->path().string()));
    folder_.reset();
  }

  setup_seconds_ = wall_.seconds();
  setup_counts_ = simulation_->engine.device->counts();
  if (folder_) recorder_ = std::make_unique<Recorder>(*simulation_, *folder_);
  loop_ = std::make_unique<TimeLoop>(*simulation_, recorder_.get(), wall_, options.status);
  loop_->stop_when(options.is_asked_to_stop, "by a signal");
}

// Returns the checkpoint to restart from, if that is asked for and there is one.
std::unique_ptr<CheckpointReader> CaseRun::examine_folder(const RunOptions& options,
                                                          const Communicator& ranks) const {
  if (!folder_) return nullptr;
  if (options.earlier == EarlierRun::refuse) folder_->require_no_earlier_run();
  if (options.earlier != EarlierRun::restart) return nullptr;
  if (!has_hdf5()) {
    throw InputError({.key = "--restart"}, "this weft was built without checkpoints",
                     "use a build with MPI and HDF5, or start afresh with --overwrite");
  }
  auto checkpoint = open_newest_checkpoint(*folder_, ranks, options.engine.log);
  if (!checkpoint) folder_->require_nothing_to_lose();
  return checkpoint;
}

void CaseRun::keep_settings(const std::vector<std::string>& earlier, CaseFile file,
                            std::span<const SolverKind> solvers, const Communicator& ranks,
                            const Log& log) {
  const std::vector<std::string> kept = settings_to_keep(earlier, settings_, loaded_.input);
  if (kept.empty()) return;
  for (const std::string& setting : kept) log("Keeping the earlier --set " + setting);
  settings_.insert(settings_.begin(), kept.begin(), kept.end());
  file.settings = settings_;
  loaded_ = load_case(file, solvers, ranks);
}

void CaseRun::log_start(const CaseFile& file) const {
  const Log& log = simulation_->engine.log;
  log_description(file, *simulation_);
  if (!has_hdf5() && simulation_->options.checkpoint.enabled()) {
    log("This weft was built without checkpoints: it writes none, and cannot restart the run");
  }
  if (!simulation_->restarted) return;
  if (!folder_->ended_in_order()) {
    log("The earlier run left no summary, so it was killed or failed; its steps since this "
        "checkpoint are taken again");
  }
  const Clock& start = simulation_->start.clock;
  log(fmt::format("Restarting from step {}, time {:.10g}", start.step, start.time));
}

void CaseRun::run_until(std::int64_t step) {
  if (loop_->ending()) return;
  try {
    loop_->run_until(step);
    if (const auto& ending = loop_->ending()) conclude(*ending);
  } catch (const SharedError& error) {
    const auto last = recorder_ ? recorder_->last_checkpoint() : std::nullopt;
    if (!last) throw;
    throw SharedError(fmt::format("{}\n  --restart continues from the checkpoint of step {}",
                                  error.what(), *last));
  }
}

void CaseRun::conclude(const Ending& ending) {
  cache_->remember();
  if (recorder_) {
    const Device& device = *simulation_->engine.device;
    const Counts counts = device.counts() - setup_counts_;
    summary_ = summarise(*simulation_, *recorder_, ending, setup_seconds_, warnings_);
    if (device.features().is_gpu()) summary_.device_counts = named(counts);
    Ledger& ledger = folder_->ledger();
    const std::filesystem::path path = ledger.claim(folder_->summary_path());
    ledger.on_root([&] {
      const input::Node resolved =
          with_output_defaults(loaded_.input.resolved(), simulation_->schedules());
      write_atomically(path, [&](std::ostream& out) { out << summary_json(summary_, resolved); });
    });
    folder_->release();
  }
  if (ending.status == Status::diverged) throw Divergence(ending.message);
  if (recorder_) {
    log_ending(simulation_->engine, ending, summary_, *folder_, wall_.seconds());
  } else {
    simulation_->engine.log(ending.message);
  }
}

Summary run_case(const CaseFile& file, std::span<const SolverKind> solvers, RunOptions options,
                 const Communicator& ranks) {
  const StopSignals signals;
  options.is_asked_to_stop = [&] { return signals.received(); };
  CaseRun run(file, solvers, options, ranks);
  run.run_until(std::numeric_limits<std::int64_t>::max());
  return run.summary();
}

void check_case(const CaseFile& file, std::span<const SolverKind> solvers,
                const CheckOptions& options, const Communicator& ranks) {
  const Log& log = options.engine.log;
  LoadedCase loaded = load_case(file, solvers, ranks, log);
  LoopOptions loop = read_loop_options(loaded.input);
  if (options.fills_cache && loop.tuning.measure) loop.tuning.survey = Survey::check;
  loop.tuning.measure = false;
  const auto cache = share_cache(file, ranks);
  const Simulation simulation(loaded, std::move(loop), nullptr, ranks, options.engine);
  log_description(file, simulation);
  if (options.shows_kernels) {
    const std::vector<std::string> kernels = simulation.solver->describe().kernels;
    if (kernels.empty()) log("This solver's time step is not generated from the case");
    for (const std::string& kernel : kernels) log("\n" + kernel);
  }
  if (options.fills_cache) {
    Device& device = *simulation.engine.device;
    for (const auto& ask : simulation.engine.later_kernels) ask();
    ranks.together([&] { device.finish_compiling(); });
    log(fmt::format("{} holds this case's kernels, for {}, on {}", cache_folder().string(),
                    device.model(),
                    ranks.size() == 1 ? "one rank (for more, check under mpirun)"
                                      : fmt::format("{} ranks", ranks.size())));
  }
  cache->remember();
  log("No mistakes found");
}

}  // namespace weft
