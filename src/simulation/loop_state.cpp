#include "simulation/loop_state.hpp"

#include <fmt/core.h>

#include <sstream>
#include <string_view>

#include "base/errors.hpp"

namespace weft {
namespace {

// One line of NAME=VALUE for each entry.
template <class Value>
std::string as_lines(const std::map<std::string, Value>& entries) {
  std::string text;
  for (const auto& [name, value] : entries) text += fmt::format("{}={}\n", name, value);
  return text;
}

std::map<std::string, std::string> from_lines(const std::string& text) {
  std::map<std::string, std::string> entries;
  std::istringstream lines(text);
  for (std::string name; std::getline(lines, name, '=');) std::getline(lines, entries[name]);
  return entries;
}

}  // namespace

void save_loop_state(const LoopState& state, CheckpointWriter& checkpoint) {
  checkpoint.write_text("loop.solver", state.solver);
  checkpoint.write_text("loop.case", state.problem.json);
  if (!state.problem.checksums.empty())
    checkpoint.write_text("loop.data", as_lines(state.problem.checksums));
  if (!state.changes.empty()) checkpoint.write_text("loop.changes", state.changes);
  checkpoint.write_integer("loop.step", state.clock.step);
  checkpoint.write_real("loop.time", state.clock.time);
  checkpoint.write_real("loop.step_size", state.clock.size);
  checkpoint.write_real("loop.largest_step_size", state.clock.largest_size);
  checkpoint.write_real("loop.origin", state.clock.origin);
  checkpoint.write_integer("loop.steps_since_origin", state.clock.since_origin);
  checkpoint.write_text("loop.iterations", as_lines(state.iterations));
  checkpoint.write_text("loop.tuning", as_lines(state.choices));
}

LoopState read_loop_state(const CheckpointReader& checkpoint) {
  LoopState state{.solver = checkpoint.read_text("loop.solver"),
                  .problem = {checkpoint.read_text("loop.case")},
                  .clock = {.step = checkpoint.read_integer("loop.step"),
                            .time = checkpoint.read_real("loop.time"),
                            .size = checkpoint.read_real("loop.step_size"),
                            .largest_size = checkpoint.read_real("loop.largest_step_size"),
                            .origin = checkpoint.read_real("loop.origin"),
                            .since_origin = checkpoint.read_integer("loop.steps_since_origin")},
                  .choices = from_lines(checkpoint.read_text("loop.tuning"))};
  if (checkpoint.has("loop.data"))
    state.problem.checksums = from_lines(checkpoint.read_text("loop.data"));
  if (checkpoint.has("loop.changes")) state.changes = checkpoint.read_text("loop.changes");
  for (const auto& [name, total] : from_lines(checkpoint.read_text("loop.iterations"))) {
    state.iterations[name] = std::stoll(total);
  }
  return state;
}

std::unique_ptr<CheckpointReader> open_newest_checkpoint(const OutputFolder& folder,
                                                         const Communicator& ranks,
                                                         const Log& log) {
  const std::vector<std::int64_t> steps = folder.checkpoint_steps();
  for (const std::int64_t step : steps) {
    try {
      auto checkpoint = std::make_unique<CheckpointReader>(folder.checkpoint_path(step), ranks);
      checkpoint->verify();
      return checkpoint;
    } catch (const InputError& error) {
      if (step == steps.back()) throw;
      const std::string_view message = error.what();
      log(fmt::format("Passing over {}", message.substr(0, message.find('\n'))));
    }
  }
  return nullptr;
}

}  // namespace weft
