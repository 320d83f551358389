// When a massive neutrino's particles take over from linear theory as sources of gravity.
//
// Their shot noise is white, and the matter's power grows, so early on the noise would seed more
// structure than the universe holds. Until it is harmless, the particles only trace the flow.
#pragma once

#include <string>
#include <vector>

#include "solvers/cosmology/universe.hpp"

namespace weft::cosmology {

// Sets that for each species, whose particles are counted. Refuses a key of the table
// [cosmology] if neither particles nor linear theory can serve.
void plan_handovers(Universe& universe, const input::Value& table);

// For the log: what is linear, and until when.
std::vector<std::string> describe_linear_species(const Universe& universe);

}  // namespace weft::cosmology
