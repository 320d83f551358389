// Reads [data]: values on a lattice in a file, as functions of position for expressions.
#pragma once

#include "input/case.hpp"
#include "ranks/communicator.hpp"

namespace weft {

input::Keys data_keys();

// Collective. Checks each file and adds its name to the case's scope. Needs no dimension, so that
// a mesh may use data too.
void add_data(input::Case& input, const Communicator& ranks);

// Once the scope has its dimension: refuses data along an axis that the case lacks.
void check_data_axes(const input::Case& input);

}  // namespace weft
