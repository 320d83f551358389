#include "simulation/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "exchange/candidates.hpp"
#include "simulation/data_input.hpp"
#include "simulation/on_elements/statistics.hpp"
#include "simulation/summary.hpp"

namespace weft {
namespace {

LoopState starting_state(const LoadedCase& loaded, const CheckpointReader* checkpoint,
                         double time) {
  if (checkpoint == nullptr)
    return {.solver = loaded.kind.name, .clock = {.time = time, .origin = time}};
  LoopState state = read_loop_state(*checkpoint);
  if (state.solver != loaded.kind.name) {
    loaded.input["solver"].refuse(
        fmt::format("the checkpoint was written by the solver '{}'", state.solver),
        "name this case's own folder with --output, or leave out --restart");
  }
  return state;
}

EngineOptions with_tuning(EngineOptions options, const Settings& settings, const LoopState& start) {
  options.tuning = settings.tuning;
  options.tuning.inherited = start.choices;
  return options;
}

void note_changes(const std::vector<CaseChange>& changes, LoopState& start, const Log& log) {
  for (const CaseChange& change : changes) {
    log("Changed since the checkpoint: " + change.describe());
    if (change.key.starts_with("output.frames.show")) start.frame_range = {};
  }
  start.changes = with_changes(start.changes, changes, start.clock);
}

std::vector<expression::Monitor> read_monitors(input::Case& input) {
  for (const input::Value& monitor : input["monitors"].entries()) {
    input.scope().add_monitor(monitor.name(), monitor.formula());
  }
  return input.scope().compile_monitors();
}

std::vector<NamedField> read_extra_fields(const input::Case& input, const Solver& solver) {
  constexpr expression::Allowed allowed{
      .position = true, .time = true, .fields = true, .derivatives = true};
  const std::vector<NamedField> fields = solver.fields();
  std::vector<NamedField> extra;
  for (const input::Value& entry : input["output.fields.extra"].entries()) {
    if (std::ranges::find(fields, entry.name(), &NamedField::name) != fields.end()) {
      entry.refuse("is the name of a field, which is written anyway", "choose another name");
    }
    if (entry.name().size() == 1 &&
        std::string_view("xyzt").find(entry.name()) != std::string_view::npos) {
      entry.refuse("is the name of a coordinate", "choose another name");
    }
    if (entry.name().empty() || std::ranges::any_of(entry.name(), [](char c) {
          return static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t';
        })) {
      entry.refuse("cannot name an array in XML", "choose a name of printable characters");
    }
    extra.push_back({entry.name(), input.scope().compile(entry.formula(), allowed)});
  }
  return extra;
}

}  // namespace

Simulation::Simulation(LoadedCase& loaded, Settings wishes, const CheckpointReader* checkpoint,
                       const Communicator& ranks, EngineOptions options)
    : settings(std::move(wishes)),
      restarted(checkpoint != nullptr),
      start(starting_state(loaded, checkpoint, settings.start)),
      engine(ranks, with_tuning(std::move(options), settings, start)) {
  const auto timed = engine.timers.scope("setup");
  check_candidates(engine);
  input::Case& input = loaded.input;
  solver = loaded.kind.make(input, engine);

  // Mistakes in these show at once, whereas the state has to wait for its kernels.
  const std::vector<expression::Monitor> formulas = read_monitors(input);
  const std::vector<NamedField> extra = read_extra_fields(input, *solver);
  input.scope().check_definitions();
  check_data_axes(input);

  const CaseState earlier =
      std::exchange(start.problem, {case_json(input.resolved()), data_checksums(input, ranks)});
  if (checkpoint != nullptr) {
    solver->restore(*checkpoint, start.clock.time);
    changes = changes_between(earlier, start.problem, input, loaded.kind);
    refuse_to_mix_statistics(input, *checkpoint, changes, start.clock.time);
    note_changes(changes, start, engine.log);
    if (std::ranges::any_of(changes, &CaseChange::is_lasting))
      solver->forget_steps(start.clock.time);
  } else {
    solver->set_initial_state();
  }
  if (settings.timetable) {
    const Timetable& timetable = settings.timetable.emplace(solver->timetable());
    start.clock.step = timetable.first_step;
    start.clock.time = timetable.times.front();
    settings.steps = std::min(settings.steps, timetable.last_step());
  }
  monitors = std::make_unique<expression::Monitors>(formulas, solver->evaluator());
  probes = prepare_probes(input, *solver, ranks);
  frames = prepare_frames(input, *solver);
  errors = std::make_unique<ExactErrors>(input["exact"], *solver);
  if (settings.fields.enabled()) solver->prepare_fields(extra);

  ranks.together([&] { engine.device->finish_compiling(); });
  engine.tuner.reject_unused_pins();
}

}  // namespace weft
