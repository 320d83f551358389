// What a run that continues another is given.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "formats/hdf5/checkpoint.hpp"

namespace weft {

// Whether a dotted key is that table, or one of its entries at any depth.
inline bool lies_within(const std::string& key, std::string_view table) {
  return key.starts_with(table) && (key.size() == table.size() || key[table.size()] == '.');
}

struct CaseChange {
  std::string key;
  std::string before;  // As JSON, or empty if it was not set.
  std::string after;
  bool is_lasting = false;    // It could bear on the solution.
  bool is_explained = false;  // By this run's --set, or by a definition that has changed.

  [[nodiscard]] std::string describe() const {
    const auto shown = [](const std::string& value) { return value.empty() ? "not set" : value; };
    return key + " was " + shown(before) + ", and is now " + shown(after);
  }
};

struct Restart {
  const CheckpointReader& checkpoint;
  double time = 0;
  std::vector<CaseChange> changes;  // Of the case, since the checkpoint.

  [[nodiscard]] bool has_changed(std::string_view table) const {
    return std::ranges::any_of(
        changes, [&](const CaseChange& change) { return lies_within(change.key, table); });
  }
  // If so, the earlier steps are no guide to the next.
  [[nodiscard]] bool changes_problem() const {
    return std::ranges::any_of(changes, &CaseChange::is_lasting);
  }
};

}  // namespace weft
