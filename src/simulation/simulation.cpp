#include "simulation/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "exchange/candidates.hpp"
#include "simulation/report/summary.hpp"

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

EngineOptions with_tuning(EngineOptions engine, const LoopOptions& loop, const LoopState& start) {
  engine.tuning = loop.tuning;
  engine.tuning.inherited = start.choices;
  return engine;
}

// Where a number of automatic steps will end is not known, so the loop checks as it goes too.
void check_data_times(std::span<const DataSpan> spans, const LoopOptions& loop,
                      const Clock& start) {
  check_data_time(spans, "starts at", start.time);
  double end = loop.end;
  if (loop.steps != LoopOptions().steps) {
    const auto steps = static_cast<double>(loop.steps - start.step);
    end = std::min(end, start.time + steps * loop.rule.step.value_or(0));
  }
  if (start.time < end && end < unlimited) check_data_time(spans, "ends at", end);
}

}  // namespace

Simulation::Simulation(LoadedCase& loaded, LoopOptions wishes, const CheckpointReader* checkpoint,
                       const Communicator& ranks, EngineOptions engine_options)
    : options(std::move(wishes)),
      restarted(checkpoint != nullptr),
      start(starting_state(loaded, checkpoint, options.start)),
      file_prefix(loaded.kind.file_prefix ? loaded.kind.file_prefix(loaded.input) : ""),
      data_spans(loaded.data.spans),
      engine(ranks, with_tuning(std::move(engine_options), options, start)) {
  const auto timed = engine.timers.scope("setup");
  check_candidates(engine);
  check_data_times(data_spans, options, start.clock);
  input::Case& input = loaded.input;
  solver = loaded.kind.make(input, engine);

  // Mistakes in these show at once, whereas the state has to wait for its kernels.
  stepping =
      (options.is_steady ? steady_steps : loaded.kind.stepping)({input, options, *solver, engine});
  outputs = solver->own_outputs;
  for (const OutputKind& kind : all_outputs())
    outputs.push_back(kind.make({input, engine, solver->domain(), stepping->pace()}));
  input.scope().check_definitions();
  check_data_axes(input, loaded.data.bodies);
  for (const DataBody& body : loaded.data.bodies)
    body.report(solver->domain().bounds(), input.scope().dimension(), engine.log);

  const CaseState earlier =
      std::exchange(start.problem, {case_json(input.resolved()), data_checksums(input, ranks)});
  if (checkpoint != nullptr) {
    changes = changes_between(earlier, start.problem, input, loaded.kind.output_keys);
    const Restart restart{*checkpoint, start.clock.time, changes};
    solver->restore(restart);
    for (const auto& output : outputs) output->restore(restart);
    for (const CaseChange& change : changes)
      engine.log("Changed since the checkpoint: " + change.describe());
    start.changes = with_changes(start.changes, changes, start.clock);
  } else {
    solver->set_initial_state();
  }
  stepping->begin(start.clock);
  for (const auto& output : outputs) output->prepare();
  errors = std::make_unique<ExactErrors>(input["exact"], solver->domain());

  ranks.together([&] { engine.device->finish_compiling(); });
  engine.tuner.reject_unused_pins();
}

std::vector<Schedule> Simulation::schedules() const {
  std::vector<Schedule> all;
  all.reserve(outputs.size() + 1);
  for (const auto& output : outputs) all.push_back(output->schedule);
  all.push_back(options.checkpoint);
  return all;
}

NamePatterns Simulation::file_names() const {
  NamePatterns names;
  for (const auto& output : outputs) {
    if (output->schedule.enabled()) names = names + output->file_names();
  }
  return names;
}

NamePatterns Simulation::unprefixed_names() const {
  NamePatterns names{{"monitors.png"}, {"frequencies.", "@(png|csv)"}};  // From `weft plot`.
  for (const auto& output : std::span(outputs).subspan(solver->own_outputs.size()))
    names = names + output->file_names();
  return names;
}

}  // namespace weft
