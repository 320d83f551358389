// Where linear theory takes a case's initial spectrum.
#pragma once

#include <vector>

#include "solvers/cosmology/universe.hpp"

namespace weft::cosmology {

// For each of the theory's wavenumbers, the amplitude per unit of noise that its states are to be
// multiplied by. It reads the case's table, if there is one, and throws an InputError if it cannot.
std::vector<double> linear_amplitudes(const input::Value& table, const Universe& universe);

// Of all matter today, in a case without a table.
double sigma8_of(Settings settings);

}  // namespace weft::cosmology
