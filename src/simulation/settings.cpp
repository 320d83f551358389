#include "simulation/settings.hpp"

#include <fmt/core.h>

#include <string>
#include <utility>

#include "input/settings.hpp"
#include "simulation/frames.hpp"

namespace weft {
namespace {

using input::above;
using input::at_least;
using input::Keys;
using input::no_default;
using input::Type;
using input::Value;

// The most that a kill costs a run. A checkpoint of a node's whole memory takes about a minute.
constexpr double checkpoint_minutes = 15;

Keys time_keys() {
  return {
      {"time.end", Type::real, "Time at which the run ends", no_default, above(0), "s"},
      {"time.steps", Type::integer, "Step at which the run ends, if that comes before `end`",
       no_default, at_least(0)},
      {"time.step", Type::real, "Fixed time step; if left out, the step is automatic", no_default,
       above(0), "s"},
      {"time.cfl", Type::real, "Largest CFL number of an automatic step", no_default, above(0)},
      {"time.max_step", Type::real, "Largest step, if it is not fixed", no_default, above(0), "s"},
      {"time.wall_minutes", Type::real, "Wall time before which the run stops with a checkpoint",
       no_default, above(0)},
  };
}

Keys schedule_keys(const std::string& table, const std::string& help) {
  return {
      {table, Type::table_or_false, help},
      {table + ".every", Type::real, "Interval in time, on whose multiples the run lands",
       no_default, above(0), "s"},
      {table + ".every_steps", Type::integer, "Interval in steps", no_default, at_least(1)},
      {table + ".every_minutes", Type::real, "Interval in wall time", no_default, above(0)},
  };
}

StepRule read_step_rule(const Value& time, bool estimated) {
  const Value step = time["step"];
  const Value cfl = time["cfl"];
  const Value max_step = time["max_step"];
  if (step && cfl) cfl.refuse("cannot go with time.step", "remove one of the two");
  if (step && max_step) max_step.refuse("applies only to an automatic step", "remove it");
  if (step) return {.step = step.real(), .estimated = estimated};
  return {.cfl = cfl.real_or(estimated ? unlimited : 0),
          .max_step = max_step.real_or(unlimited),
          .estimated = estimated};
}

void reject_timing(const input::Case& input) {
  for (const char* key : {"time.end", "time.step", "time.cfl", "time.max_step"}) {
    if (input[key]) input[key].refuse("this solver sets its own steps and end", "remove it");
  }
  for (const Value& output : input["output"].entries()) {
    if (output["every"])
      output["every"].refuse("this solver cannot land on a given time", "use every_steps");
  }
}

Schedule read_schedule(const Value& table, Schedule::Kind by_default) {
  using enum Schedule::Kind;
  if (table.is_false()) return {.kind = never};

  Schedule schedule{.kind = by_default};
  for (const auto& [key, kind] : {std::pair{"every", by_time}, std::pair{"every_steps", by_steps},
                                  std::pair{"every_minutes", by_minutes}}) {
    const Value interval = table[key];
    if (!interval) continue;
    if (schedule.kind != by_default) {
      interval.refuse("is a second interval", "keep one of every, every_steps and every_minutes");
    }
    schedule = {kind,
                kind == by_steps ? static_cast<double>(interval.long_integer()) : interval.real()};
  }
  return schedule;
}

Schedule read_probe_schedule(const input::Case& input) {
  using enum Schedule::Kind;
  const Value table = input["output.probes"];
  if (!input["probes"].is_given()) {
    if (!table.entries().empty()) table.refuse("the case has no probes", "add a table [probes]");
    return {.kind = never};
  }
  const Schedule schedule = read_schedule(table, at_end);
  return schedule.kind == at_end ? Schedule{.kind = by_steps, .interval = 1} : schedule;
}

Schedule read_checkpoint_schedule(const Value& table) {
  using enum Schedule::Kind;
  const Schedule schedule = read_schedule(table, at_end);
  return schedule.kind == at_end ? Schedule{by_minutes, checkpoint_minutes} : schedule;
}

Schedule read_frame_schedule(const Value& table) {
  const Schedule schedule = read_schedule(table, Schedule::Kind::never);
  if (table.is_given() && !table.is_false() && !schedule.enabled())
    table.refuse("has no interval", "add every, every_steps or every_minutes");
  return schedule;
}

TunerOptions read_tuning(const Value& tuning) {
  TunerOptions options{.measure = tuning["measure"].boolean()};
  for (const Value& pin : tuning.entries()) {
    if (pin.name() == "measure") continue;
    const bool is_number = pin.is(input::Kind::integer);
    options.pins[pin.name()] = {is_number ? std::to_string(pin.long_integer()) : pin.string(),
                                pin.place()};
  }
  return options;
}

}  // namespace

Keys loop_keys() {
  return time_keys() +
         Keys{{"monitors.*", Type::expression, "A scalar to record in monitors.csv"},
              {"exact.*",
               Type::expression,
               "A field's exact solution, to measure its error",
               no_default,
               {},
               input::unit_of_field}} +
         Keys{{"output.folder", Type::path, "For the results, unless --output names another"}} +
         schedule_keys("output.monitors", "When to record monitors; by default, enough to plot") +
         schedule_keys("output.probes", "When to record probes; by default, at every step") +
         schedule_keys("output.fields", "When to write fields; by default, at the end") +
         Keys{{"output.fields.extra.*", Type::expression, "An expression to write as a field"}} +
         schedule_keys("output.frames", "When to draw a picture in frames/; by default, never") +
         frame_keys() +
         schedule_keys("output.checkpoint",
                       fmt::format("When to write checkpoints; by default, every {} minutes",
                                   checkpoint_minutes)) +
         Keys{{"tuning.measure", Type::boolean, "Whether to time variants to choose one", "true"},
              {"tuning.*", Type::name, "Pins one of the tuner's choices to a variant"}};
}

Settings read_settings(const input::Case& input, Stepping stepping) {
  const Value time = input["time"];
  const bool is_timetabled = stepping == Stepping::timetabled;
  if (is_timetabled) reject_timing(input);
  if (!is_timetabled && !time["end"] && !time["steps"])
    time.refuse("has no end", "add `end`, `steps` or both");

  // Such a solver takes many steps at once, which samples of nothing should not interrupt.
  const bool has_no_series = stepping == Stepping::estimated && input["monitors"].entries().empty();
  // And such a one has snapshots of its own.
  const bool wants_no_fields = is_timetabled && !input["output.fields"].is_given();
  Settings settings{
      .start = time["start"].real_or(0),
      .end = time["end"].real_or(unlimited),
      .wall_seconds = 60 * time["wall_minutes"].real_or(unlimited),
      .rule = is_timetabled ? StepRule{} : read_step_rule(time, stepping == Stepping::estimated),
      .timetable = is_timetabled ? std::optional(Timetable{}) : std::nullopt,
      .monitors = read_schedule(input["output.monitors"],
                                has_no_series ? Schedule::Kind::at_end : Schedule::Kind::thinning),
      .probes = read_probe_schedule(input),
      .fields = read_schedule(input["output.fields"],
                              wants_no_fields ? Schedule::Kind::never : Schedule::Kind::at_end),
      .frames = read_frame_schedule(input["output.frames"]),
      .checkpoint = read_checkpoint_schedule(input["output.checkpoint"]),
      .tuning = read_tuning(input["tuning"]),
  };
  if (settings.end <= settings.start) {
    time["end"].refuse(fmt::format("the run starts at {}", settings.start), "give a later time");
  }
  if (const Value steps = time["steps"]) settings.steps = steps.long_integer();
  return settings;
}

input::Node with_output_defaults(input::Node resolved, const Settings& settings) {
  using enum Schedule::Kind;
  for (const auto& [name, schedule] : {std::pair{"monitors", settings.monitors},
                                       {"probes", settings.probes},
                                       {"fields", settings.fields},
                                       {"frames", settings.frames},
                                       {"checkpoint", settings.checkpoint}}) {
    const input::Node* output = resolved.find("output");
    const input::Node* given = output != nullptr ? output->find(name) : nullptr;
    const auto set = [&, key = name](const std::string& rest) {
      input::apply_setting(resolved, fmt::format("output.{}{}", key, rest));
    };
    if (given == nullptr || given->children.empty()) set(schedule.enabled() ? "={}" : "=false");
    if (schedule.kind == by_steps) set(fmt::format(".every_steps={:.0f}", schedule.interval));
    if (schedule.kind == by_minutes) set(fmt::format(".every_minutes={}", schedule.interval));
  }
  return resolved;
}

}  // namespace weft
