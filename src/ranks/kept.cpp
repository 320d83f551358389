#include "ranks/kept.hpp"

#include <exception>
#include <map>
#include <utility>
#include <vector>

namespace weft {
namespace {

using Slots = std::map<std::pair<int, std::string>, std::shared_ptr<void>>;

// Never destroyed: a rank that exits alone must not wait for the others.
Slots& slots() {
  static auto* const all = new Slots;
  return *all;
}

std::vector<std::function<void()>>& put_off() {
  static auto* const all = new std::vector<std::function<void()>>;
  return *all;
}

}  // namespace

std::shared_ptr<void>& kept_slot(const Communicator& ranks, const std::string& name) {
  return slots()[{ranks.handle(), name}];
}

void when_in_step(std::function<void()> work) {
  if (std::uncaught_exceptions() == 0) return work();
  put_off().push_back(std::move(work));
}

void release_kept() {
  for (const auto& work : std::exchange(put_off(), {})) {
    if (!MpiSession::has_ended()) work();
  }
  slots().clear();
}

void release_kept(const Communicator& ranks) {
  std::erase_if(slots(), [&](const auto& slot) { return slot.first.first == ranks.handle(); });
}

}  // namespace weft
