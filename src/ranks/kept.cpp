#include "ranks/kept.hpp"

#include <map>

namespace weft {
namespace {

using Slots = std::map<std::pair<int, std::string>, std::shared_ptr<void>>;

// Never destroyed: a rank that exits alone must not wait for the others.
Slots& slots() {
  static auto* const all = new Slots;
  return *all;
}

}  // namespace

std::shared_ptr<void>& kept_slot(const Communicator& ranks, const std::string& name) {
  return slots()[{ranks.handle(), name}];
}

void release_kept() { slots().clear(); }

void release_kept(const Communicator& ranks) {
  std::erase_if(slots(), [&](const auto& slot) { return slot.first.first == ranks.handle(); });
}

}  // namespace weft
