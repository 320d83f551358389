// The two ways to move a patch's nodes. Each is collective, and gives a shift for each copy.
#pragma once

#include "mesh/repair/elastic_patch.hpp"
#include "mesh/repair/health.hpp"

namespace weft {

// Makes the bulges vary as little as they can, so that thin layers follow a wall as one.
std::vector<Point> spread_bulges(const MeshPatch& patch, const ElasticPatch& body,
                                 const Communicator& ranks);

// Raises the elements' health towards `goal` with the least change. `weight` is that of what the
// health lacks, beside the energy of the shifts.
std::vector<Point> cure(const MeshPatch& patch, const ElasticPatch& body, const HealthCheck& check,
                        double goal, double weight);

}  // namespace weft
