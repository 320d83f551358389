// What the one time loop needs of any solver.
//
// The loop builds a solver, sets or restores its state, prepares the outputs, and only then makes
// the output folder and steps. It owns the step number, the time, the step size, the schedules and
// the iteration totals, and keeps them in checkpoints under names that begin with "loop.".
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "expression/evaluator.hpp"
#include "expression/events.hpp"
#include "expression/expression.hpp"
#include "formats/files/ledger.hpp"
#include "formats/files/name_pattern.hpp"
#include "formats/hdf5/checkpoint.hpp"
#include "input/case.hpp"
#include "runtime/engine.hpp"
#include "simulation/checks.hpp"
#include "simulation/sampling.hpp"
#include "simulation/step_control.hpp"

namespace weft {

// Of one kind of linear solve.
struct Iterations {
  std::string name;
  std::int64_t total = 0;  // Since this object was built: the loop adds those of earlier runs.
  std::int64_t last = 0;   // In the last step.
  std::int64_t hard = 0;   // Steps in which the usual method was too slow.
};

// Every member that is not const is collective, as is `save`. Each throws on all ranks or on none,
// and gives all ranks the same answer.
class Solver {
 public:
  virtual ~Solver() = default;

  [[nodiscard]] virtual std::vector<NamedField> fields() const = 0;
  // Takes monitors and errors from the present state.
  virtual expression::Evaluator& evaluator() = 0;
  virtual Sampling sampling() = 0;
  // What pictures show unless the user chooses.
  [[nodiscard]] virtual NamedField pictured() const { return fields().front(); }
  // Over all ranks, as summary.json reports it.
  [[nodiscard]] virtual std::int64_t points() const = 0;
  // Lines for `weft check` and the log: size, memory, and each boundary with its condition.
  [[nodiscard]] virtual std::vector<std::string> describe() const = 0;

  // For `weft check --kernels`, if the solver writes its time step from the case.
  [[nodiscard]] virtual std::vector<std::string> generated_kernels() const { return {}; }
  // For `weft check --fill-cache`: asks for the kernels that only a restart or a later step needs.
  virtual void ask_for_later_kernels() {}

  // Exactly one of these two is called, once. The first sets the state at the start from [initial],
  // where a value that is not finite is an InputError. The second takes the checkpoint's time, and
  // throws an InputError if the checkpoint does not fit the case, or holds more than it would keep.
  virtual void set_initial_state() = 0;
  virtual void restore(const CheckpointReader& checkpoint, double time) = 0;
  // All that the next steps depend on, earlier step sizes included, so that a restart is exact.
  virtual void save(CheckpointWriter& checkpoint) const = 0;
  // After a restart with a changed case, to which the earlier steps are no guide.
  virtual void forget_steps(double /*time*/) {}
  // The fields that a program may replace between steps.
  [[nodiscard]] virtual std::vector<std::string> assignable_fields() const { return {}; }
  // One of those, with finite values. Others that it cannot take are an InputError, and change
  // nothing.
  virtual void assign(const NamedField& /*field*/, const OwnValues& /*values*/, double /*time*/) {}

  // Called before each `advance` under an automatic step, and now and then otherwise. It must not
  // change the state.
  virtual StepLimits step_limits(double time) = 0;
  // Of the expressions that drive it, for the steps to land on.
  [[nodiscard]] virtual expression::Events events() const { return {}; }
  // Under Stepping::timetabled, this is called in place of that, once the state is set or restored.
  [[nodiscard]] virtual Timetable timetable() const { return {}; }
  // Where the run stands, for the progress line, if the time says little: "z 3.2".
  [[nodiscard]] virtual std::string landmark() const { return {}; }
  // Returns how many of these steps it took. A solver that does not tile in time takes one, of
  // steps.size, from steps.time(0) to steps.time(1), or none if its error was too large: the state
  // is then as it was, and the limits ask for a smaller one. Once a field or a residual is no
  // longer finite it throws a Divergence that names the field and the place, such as "u is not
  // finite near (0.2, 1.5)"; the loop adds the step, and a fix unless it has one.
  virtual std::int64_t advance(const Steps& steps) = 0;
  // The same names in the same order at every call, also before the first step.
  [[nodiscard]] virtual std::vector<Iterations> iterations() const { return {}; }

  // What it knows of its own errors, at the end of a run that has not diverged.
  virtual Checks checks(double /*time*/) { return {}; }

  // Called once, before any `write_fields`, and not at all if the case writes no fields.
  // `extra` may depend on position, time, fields and derivatives.
  virtual void prepare_fields(const std::vector<NamedField>& extra) = 0;
  // Adds the fields and the extra ones to the series fields.pvd or fields.xdmf in the ledger's
  // folder, in place of any snapshot at this time, and draws fields.png.
  virtual void write_fields(Ledger& ledger, double time) = 0;
  // Files that the solver times by itself. Called before the first step unless the run is a
  // restart, and after every step; a checkpoint follows it. `is_last` also holds when a run stops
  // early.
  virtual void write_own_files(Ledger& /*ledger*/, bool /*is_last*/) {}
  // Of all that those two may write from now on, so that a clash shows before the run begins.
  [[nodiscard]] virtual NamePatterns file_names() const = 0;
  // If the case puts one before those names, so that several runs can share a folder.
  [[nodiscard]] virtual std::string file_prefix() const { return ""; }
  // Drops the snapshots later than `time`. A restart calls it, whether or not it writes fields.
  virtual void trim_fields(Ledger& ledger, double time) = 0;
};

// Another program's case, in weft's keys.
struct Translation {
  input::Node tree;
  std::vector<std::string> warnings;
  std::vector<std::string> needs;  // What the user has yet to give, each as "--set KEY=...: why".
};

// A value of the key `solver`.
struct SolverKind {
  std::string name;
  // Its own tables, [initial], [boundary] and time.scheme. The loop declares `solver`, [define],
  // the rest of [time], [monitors], [exact], [output] and [tuning].
  std::function<input::Keys()> keys;
  // Collective. The case's scope holds the definitions; this adds the dimension, fields,
  // boundaries and traction. The case and the engine outlive the solver. All kernels should be
  // asked for, and all of the tuner's choices made, by the time the state has been set or restored.
  std::function<std::unique_ptr<Solver>(input::Case& input, Engine& engine)> make;
  Stepping stepping = Stepping::controlled;
  // If this solver runs gevolution's .ini files: gives one's tree, with the settings applied.
  std::function<input::Node(const std::filesystem::path&, std::span<const std::string> settings)>
      import_ini;
  // Likewise for Neko's .case files. Collective.
  std::function<Translation(const std::filesystem::path&, std::span<const std::string> settings,
                            const Communicator&)>
      import_neko;
  // If its cases can name their output folder: that, or an empty path.
  std::function<std::filesystem::path(const input::Case&)> output_folder;
  // For `weft check --converge`: the values of --set that make a case finer in space.
  std::function<std::vector<std::string>(const input::Case&)> finer_in_space;
  // Likewise in time, for a solver with a timetable.
  std::function<std::vector<std::string>(const input::Case&)> finer_in_time;
  // The beginnings of those of its own keys that only choose outputs.
  std::vector<std::string> output_keys;
};

}  // namespace weft
