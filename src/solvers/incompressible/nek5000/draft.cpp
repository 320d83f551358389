#include "solvers/incompressible/nek5000/draft.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weft::incompressible::nek5000 {

void Draft::give(const std::vector<std::string>& keys, const std::vector<UserValue>& parts,
                 const std::string& what, bool skips_zero) {
  if (std::ranges::any_of(keys, [&](const std::string& key) { return is_wished(key); })) return;
  std::vector<input::Node> numbers;
  for (const auto& [number, where] : parts) {
    if (!number) {
      needs.push_back(
          {keys, fmt::format("{} comes from {}", what, where), parts.size() > 1 ? "[...]" : "..."});
      return;
    }
    numbers.push_back(value_of(*number));
  }
  if (skips_zero && std::ranges::all_of(numbers, [](const auto& node) { return node.real == 0; }))
    return;
  set(keys.front(), numbers.size() > 1 ? list_of(numbers) : numbers.front(), body);
}

std::vector<UserValue> Draft::components(std::vector<UserValue> parts,
                                         const UserValue& of_swirl) const {
  parts.resize(dimension);
  if (swirl) parts.push_back(of_swirl);
  return parts;
}

}  // namespace weft::incompressible::nek5000
