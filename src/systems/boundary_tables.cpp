#include "systems/boundary_tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/spelling.hpp"

namespace weft {

using input::Value;

std::vector<Value> boundary_tables(const Value& table, const std::vector<std::string>& boundaries,
                                   const std::vector<std::string>& types) {
  for (const Value& entry : table.entries()) {
    if (entry.name() == "default" || std::ranges::count(boundaries, entry.name()) > 0) continue;
    const bool is_side = entry.name().ends_with("min") || entry.name().ends_with("max");
    const auto guess = is_side ? std::nullopt : closest_spelling(entry.name(), boundaries);
    entry.refuse(boundaries.empty() ? "the mesh has no boundaries"
                                    : fmt::format("the mesh has no such boundary, only {}",
                                                  fmt::join(boundaries, ", ")),
                 guess ? fmt::format("rename it to '{}'", *guess)
                       : "remove it or rename it; a side that is periodic is not a boundary");
  }
  std::vector<Value> tables;
  for (const std::string& name : boundaries) {
    tables.push_back(table.entry(name) ? table.entry(name) : table.entry("default"));
    if (tables.back()) continue;
    table.refuse(
        fmt::format("the boundary '{}' has no condition", name),
        fmt::format("add [boundary.{}], or [boundary.default] for all the rest, with a type: {}",
                    name, fmt::join(types, ", ")));
  }
  return tables;
}

}  // namespace weft
