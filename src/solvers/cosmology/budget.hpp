// What a run will take, known before it starts: its memory, and its cycles.
#pragma once

#include <span>

#include "simulation/stepping/step_control.hpp"
#include "solvers/cosmology/universe.hpp"

namespace weft::cosmology {

// At its peak, on the rank with the largest rod, while the particles are spread evenly.
double bytes_per_rank(const Settings& settings, std::span<const SpeciesPlan> species, int ranks);
// Collective. Throws an InputError if that is more than there is.
void require_memory(const Settings& settings, std::span<const SpeciesPlan> species,
                    const input::Case& input, const Engine& engine);

// Over all ranks, for the light cones' largest shells of particles and of pixels.
double bytes_for_cones(const Universe& universe, const Timetable& timetable);
// Collective. Throws an InputError unless the host has room for them too.
void require_memory_for_cones(double cone_bytes, double other_bytes_per_rank,
                              const input::Case& input, const Engine& engine);

// From the universe's epoch to the first cycle past the last output or, with none, past today.
Timetable plan_cycles(const Universe& universe, const input::Case& input);

}  // namespace weft::cosmology
