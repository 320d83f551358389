#include "exchange/transport.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "exchange/candidates.hpp"
#include "exchange/peers.hpp"
#include "exchange/tuning.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

// A problem is small while no rank of any plan has sent this much, on fewer ranks than this.
constexpr std::size_t least_bytes_worth_tuning = 4 << 10;
constexpr int least_ranks_worth_tuning = 8;
// A contest holds some fifteen copies of a rank's messages.
constexpr std::size_t most_bytes_to_copy = 8 << 20;

// For a plan in which no rank has a message.
class Silence : public Transport {
 public:
  void start(const void* /*outgoing*/) override {}
  void finish(void* /*incoming*/) override {}
};

bool has_tuned_a_plan(const Tuner& tuner) {
  return std::ranges::any_of(
      tuner.choices(), [](const auto& choice) { return choice.first.starts_with("transport_"); });
}

// Ranks that take turns on a core would time the scheduler.
bool repays_tuning(const Engine& engine, std::size_t bytes) {
  if (node_of(engine.ranks).is_oversubscribed) return false;
  return bytes >= least_bytes_worth_tuning || engine.ranks.size() >= least_ranks_worth_tuning ||
         has_tuned_a_plan(engine.tuner);
}

// Looking for an obstacle may start a library, so it is done only for those that may be used.
const TransportKind& choose_kind(Engine& engine, const MessagePlan& plan, Candidates candidates) {
  std::vector<const TransportKind*>& kinds = candidates.kinds;
  const auto can_run = [&](const TransportKind* kind) {
    return obstacle_to(*kind, engine).empty();
  };
  const auto first = std::ranges::find_if(kinds, can_run);
  if (first == kinds.end()) check_candidates(engine);
  const TransportKind& by_default = **first;

  const std::size_t bytes = engine.ranks.max(bytes_one_way(plan));
  const bool case_pins_it = !engine.tuner.pin_of("transport").empty() ||
                            !engine.tuner.pin_of(choice_name_of(plan, engine)).empty();
  if (!case_pins_it && !repays_tuning(engine, bytes)) return by_default;

  std::erase_if(kinds, [&](const TransportKind* kind) {
    if (kind == &by_default || case_pins_it) return false;
    return (kind->keeps_copies && bytes > most_bytes_to_copy) ||
           (kind->memory == Memory::device && !engine.device->features().is_gpu());
  });
  kinds.erase(kinds.begin(), std::ranges::find(kinds, &by_default));
  if (kinds.size() == 1 && !case_pins_it) return by_default;
  // A winner that was remembered may have met an obstacle since.
  const TransportKind& winner = tune_transport(engine, plan, kinds);
  return can_run(&winner) ? winner : by_default;
}

}  // namespace

std::vector<std::string> transport_names() {
  std::vector<std::string> names;
  for (const TransportKind& kind : transport_kinds()) {
    if (names.empty() || names.back() != kind.name) names.emplace_back(kind.name);
  }
  return names;
}

std::unique_ptr<Transport> make_transport(Engine& engine, const MessagePlan& plan) {
  const Candidates candidates = candidates_of(engine);
  if (!engine.ranks.any(!plan.sends.empty())) return std::make_unique<Silence>();

  const auto make = [&](const TransportKind& kind) {
    std::unique_ptr<Transport> transport = make_of_kind(kind, engine, plan);
    engine.transports_used.emplace(kind.name);
    return transport;
  };
  const TransportKind& kind = choose_kind(engine, plan, candidates);
  try {
    return make(kind);
  } catch (const SharedError& error) {
    const std::string problem =
        fmt::format("'{}' cannot carry this case's messages: {}", kind.name, error.what());
    if (candidates.is_pinned) {
      throw InputError({.key = "--transport"}, problem, "leave out --transport, or name another");
    }
    engine.log("The transport " + problem);  // There was room when it was measured.
    return make(transport_kinds().front());
  }
}

}  // namespace weft
