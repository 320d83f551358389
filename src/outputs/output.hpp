// Something that a run writes as it goes. A new one is a file here, and a line in all_outputs.cpp.
#pragma once

#include <memory>
#include <utility>

#include "domains/discretisation.hpp"
#include "input/case.hpp"
#include "outputs/restart.hpp"
#include "outputs/schedule.hpp"
#include "runtime/engine.hpp"

namespace weft {

// The time loop between two steps. The same on all ranks.
struct Moment {
  Clock before;  // At the last moment; at the first, the same as `now`.
  Clock now;
  double seconds = 0;    // Wall time.
  bool resumes = false;  // It is a restart's first, which the earlier run has seen already.
  bool finished = false;
  bool stopping = false;  // Early, for a signal or for want of wall time.

  [[nodiscard]] bool is_start() const {
    return now.step == 0 || (now.step == before.step && !resumes);
  }
  [[nodiscard]] bool is_last() const { return finished || stopping; }
};

using NamedValues = std::vector<std::pair<std::string, double>>;

inline constexpr const char* finite_result_fix =
    "if the fields have not grown, look in it for a division by zero, or a root or logarithm of a "
    "negative number";

// One that a case turns off still exists, to trim its files and carry its part of a checkpoint.
// A constructor finds the case's mistakes, asks for its kernels, and touches no file. All members
// but the const getters are collective.
class Output {
 public:
  explicit Output(Schedule when) : schedule(std::move(when)) {}
  virtual ~Output() = default;

  // Once the state is set, for what would raise the peak of memory if it came before.
  virtual void prepare() {}
  // Of all that it may write from now on, so that a clash shows before the run begins.
  [[nodiscard]] virtual NamePatterns file_names() const = 0;
  // Once, as a run begins: takes back what its files hold of later moments.
  virtual void trim(Ledger& /*ledger*/, const Moment& /*first*/) {}
  // At every moment, for work that is not writing.
  virtual void watch(const Moment& /*moment*/, bool /*is_due*/) {}
  // How many of these steps may pass before it must watch again, apart from its schedule.
  [[nodiscard]] virtual std::int64_t steps_unwatched(const Steps& steps) const {
    return steps.count;
  }
  // When it is due. It claims each file's name in the ledger first.
  virtual void write(Ledger& ledger, const Moment& moment) = 0;

  // What it has written must outlast a loss of power as the checkpoint does.
  virtual void save(CheckpointWriter& /*checkpoint*/) const {}
  virtual void restore(const Restart& /*restart*/) {}
  // For summary.json. A run that finishes with one that is not finite has diverged.
  [[nodiscard]] virtual NamedValues results() const { return {}; }

  Schedule schedule;
};

using Outputs = std::vector<std::shared_ptr<Output>>;

// How a solver steps, as far as the defaults of outputs depend on it.
struct Pace {
  bool takes_batches = false;  // Of many steps, which samples of nothing should not interrupt.
  bool has_timetable = false;  // Such a solver has snapshots of its own.
};

// What outputs are made from. All of it outlives them.
struct Subject {
  input::Case& input;
  Engine& engine;
  Discretisation& domain;
  Pace pace;
};

struct OutputKind {
  input::Keys keys;
  std::function<std::shared_ptr<Output>(const Subject&)> make;
  // Its tables beside [output] that a restart may change freely.
  std::vector<std::string> passing_tables;
};

template <class Kind>
std::shared_ptr<Output> make_output(const Subject& subject) {
  return std::make_shared<Kind>(subject);
}

// Those that every solver has, in the order in which they are written.
std::vector<OutputKind> all_outputs();

}  // namespace weft
