// Runs a case from its file to its summary, or only checks it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>

#include "base/log.hpp"
#include "runtime/engine.hpp"
#include "simulation/case/case_file.hpp"
#include "simulation/report/summary.hpp"
#include "simulation/time_loop.hpp"

namespace weft {

class SharedCache;

// What to do with an earlier run in the output folder.
enum class EarlierRun : std::uint8_t { refuse, overwrite, restart };

struct RunOptions {
  std::filesystem::path output;  // Empty for the case's name plus .out, in the current folder.
  EarlierRun earlier = EarlierRun::refuse;
  EngineOptions engine;  // Its tuning comes from the case.
  Log status;            // Shows a line in place of the last; empty where there is no terminal.
  bool writes_files = true;
  double step_share = 1;  // As StepRule::share.
  // On this rank. A run that is asked before it has begun to write leaves an earlier one alone.
  std::function<bool()> is_asked_to_stop = [] { return false; };
};

// Collective. $OMP_NUM_THREADS, else the cores that this rank has to itself.
int default_threads(const Communicator& ranks);

// A case under way. The constructor and `run_until` are collective.
class CaseRun {
 public:
  // Bad input is an InputError, thrown before anything is written.
  CaseRun(const CaseFile& file, std::span<const SolverKind> solvers, const RunOptions& options,
          const Communicator& ranks);

  // If the run ends on the way, this writes its summary, and then throws Divergence if it diverged.
  void run_until(std::int64_t step);

  [[nodiscard]] const input::Case& input() const { return loaded_.input; }
  [[nodiscard]] Simulation& simulation() { return *simulation_; }
  [[nodiscard]] TimeLoop& loop() { return *loop_; }
  // Of a run that writes files, once it has ended.
  [[nodiscard]] const Summary& summary() const { return summary_; }

 private:
  void keep_settings(const std::vector<std::string>& earlier, CaseFile file,
                     std::span<const SolverKind> solvers, const Communicator& ranks,
                     const Log& log);
  std::unique_ptr<CheckpointReader> examine_folder(const RunOptions& options,
                                                   const Communicator& ranks) const;
  void log_start(const CaseFile& file) const;
  void conclude(const Ending& ending);

  Stopwatch wall_;
  std::vector<std::string> warnings_;
  Log log_;  // It keeps those.
  LoadedCase loaded_;
  std::vector<std::string> settings_;     // Those of --set, after any that a restart has kept.
  std::unique_ptr<OutputFolder> folder_;  // Null if it writes no files, as is the recorder.
  std::shared_ptr<SharedCache> cache_;
  std::unique_ptr<Simulation> simulation_;
  std::unique_ptr<Recorder> recorder_;
  std::unique_ptr<TimeLoop> loop_;
  double setup_seconds_ = 0;
  Counts setup_counts_;
  Summary summary_;
};

// Collective. To its end, or until a signal asks it to stop.
Summary run_case(const CaseFile& file, std::span<const SolverKind> solvers, RunOptions options,
                 const Communicator& ranks);

struct CheckOptions {
  EngineOptions engine;
  bool shows_kernels = false;
  bool converges = false;
  bool fills_cache = false;  // With every variant that a run may choose.
};

// Collective. Does all that a run does before it steps, but times nothing and writes no results.
void check_case(const CaseFile& file, std::span<const SolverKind> solvers,
                const CheckOptions& options, const Communicator& ranks);

}  // namespace weft
