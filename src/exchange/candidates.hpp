// Reads the user's wishes for transports, and says which of them can run here.
#pragma once

#include <string>
#include <vector>

#include "exchange/transports/kinds.hpp"

namespace weft {

struct Candidates {
  std::vector<const TransportKind*> kinds;  // In the registry's order.
  std::vector<const TransportKind*> named;  // Those that the user asked for.
  bool is_pinned = false;                   // To one transport, though perhaps not to its mode.
};

// Takes the value of --transport: nothing, a name, a list of names, or a list of +name and -name.
// Anything else is an InputError.
Candidates read_candidates(const std::string& wishes);

// Of the engine's wishes, those that are safe, named, or pinned by the case.
Candidates candidates_of(Engine& engine);

// Collective. Why this kind cannot run with the engine's ranks and device, or nothing.
std::string obstacle_to(const TransportKind& kind, Engine& engine);

// Collective. Logs why any transport that the user named is left out. If none is left, that is an
// InputError.
void check_candidates(Engine& engine);

}  // namespace weft
