// Has each output write when it is due, and writes the checkpoints.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "simulation/folder/output_folder.hpp"
#include "simulation/simulation.hpp"

namespace weft {

// The constructor and `record` are collective.
class Recorder {
 public:
  // Makes the folder ready: cleared of any earlier run, or trimmed back to the restart.
  Recorder(Simulation& simulation, OutputFolder& folder);

  [[nodiscard]] bool checkpoint_is_due(const Moment& moment) const;
  [[nodiscard]] std::int64_t steps_unwatched(const Steps& steps) const;
  // A checkpoint of a state that is not `sound` is put off, unless it is the run's last.
  void record(const Moment& moment, bool sound);

  // What a checkpoint would hold at this clock.
  [[nodiscard]] LoopState loop_state(const Clock& clock) const;
  [[nodiscard]] NamedValues results() const;
  [[nodiscard]] std::optional<std::int64_t> last_checkpoint() const { return last_checkpoint_; }

 private:
  struct Entry {
    Output& output;
    std::optional<double> written_at;  // In wall time; until then, that of the first moment.
    bool is_due = false;
  };

  void write(Entry& entry, const Moment& moment);
  void write_checkpoint(const Moment& moment);
  void require_finite_results() const;

  Simulation& simulation_;
  OutputFolder& folder_;
  Ledger& ledger_ = folder_.ledger();
  std::vector<Entry> entries_;
  std::optional<std::int64_t> last_checkpoint_;
  std::optional<double> checkpoint_written_at_;
  bool checkpoint_put_off_ = false;
};

}  // namespace weft
