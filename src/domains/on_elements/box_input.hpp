// Reads a box, and the layers of an extrusion, from a case's [mesh] table.
#pragma once

#include <vector>

#include "input/case.hpp"
#include "mesh/box.hpp"

namespace weft {

// Its corners and its numbers of elements.
Box read_extent(const input::Value& table);

// Gives a box the z axis of `extrusion`. Only a 2D one can take it.
void add_depth(Box& box, const input::Value& extrusion);

// Once its numbers of elements are final, and the case's scope knows its dimension.
void read_edges(Box& box, int axis, const input::Value& key);

// Where its elements meet along an axis, ends included.
std::vector<double> edges_along(const Box& box, int axis);

}  // namespace weft
