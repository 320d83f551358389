// Writes a run's monitors, probes, fields, frames and checkpoints when they are due.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "simulation/folder/output_folder.hpp"
#include "simulation/monitor_file.hpp"
#include "simulation/simulation.hpp"
#include "simulation/summary.hpp"

namespace weft {

// The time loop between two steps. The same on all ranks.
struct Moment {
  Clock before;  // At the last moment; at the first, the same as `now`.
  Clock now;
  double seconds = 0;  // Wall time.
  bool finished = false;
  bool stopping = false;  // Early, for a signal or for want of wall time.

  [[nodiscard]] bool is_last() const { return finished || stopping; }
};

// The constructor and `record` are collective.
class Recorder {
 public:
  // Makes the folder ready: cleared of any earlier run, or trimmed back to the restart.
  Recorder(Simulation& simulation, OutputFolder& folder);

  [[nodiscard]] bool checkpoint_is_due(const Moment& moment) const;
  // A checkpoint of a state that is not `sound` is put off, unless it is the run's last.
  void record(const Moment& moment, bool sound);

  // What a checkpoint would hold at this clock.
  [[nodiscard]] LoopState loop_state(const Clock& clock) const;
  [[nodiscard]] NamedValues last_monitors() const;
  [[nodiscard]] std::optional<std::int64_t> last_checkpoint() const { return last_checkpoint_; }

 private:
  struct Output {
    Schedule schedule;
    double written_at = -1;  // In wall time; before it is written, the time of the first moment.

    [[nodiscard]] bool is_due(const Moment& moment) const;
  };

  void sample_monitors(const Moment& moment);
  void require_finite_monitors() const;
  void sample_probes(const Moment& moment);
  void write_fields(const Moment& moment);
  void draw_frame(const Moment& moment);
  void write_checkpoint(const Moment& moment);

  Simulation& simulation_;
  OutputFolder& folder_;
  Ledger& ledger_ = folder_.ledger();
  Output monitors_;
  Output probes_;
  Output fields_;
  Output frames_;
  Output checkpoint_;
  std::int64_t frame_count_;
  ValueRange frame_range_;
  std::optional<MonitorFile> monitor_file_;  // On the root.
  std::optional<MonitorFile> probe_file_;    // Likewise.
  std::vector<double> monitor_values_;
  std::optional<std::int64_t> last_checkpoint_;
  bool checkpoint_put_off_ = false;
};

}  // namespace weft
