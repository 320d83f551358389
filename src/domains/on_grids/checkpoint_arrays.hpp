// A grid and its arrays in a checkpoint, and a start from those of another run.
#pragma once

#include <string>
#include <vector>

#include "expression/scalar.hpp"
#include "formats/hdf5/checkpoint.hpp"
#include "grids/blocks/block.hpp"
#include "input/value.hpp"

namespace weft {

// All of these are collective, and pass values through the host a slab at a time. A checkpoint
// holds an array in the grid's own order, so it depends on neither the ranks nor the device.
// `field` is one component of a field, such as Variable::field.
std::string array_name(const expression::Scalar& field);
void save_grid_identity(CheckpointWriter& checkpoint, const grids::Grid& grid);
void save_array(CheckpointWriter& checkpoint, const std::string& name, const grids::Block& block,
                const grids::Array& array);

// Throws an InputError at `place` unless the checkpoint is of the same points.
void check_grid_identity(const CheckpointReader& checkpoint, const grids::Grid& grid,
                         const Place& place);
// The first field that it has and these components lack, or nothing.
std::string field_besides(const CheckpointReader& checkpoint,
                          const std::vector<expression::Scalar>& components);
// Leaves the halos as they are.
void restore_array(const CheckpointReader& checkpoint, const std::string& name,
                   const grids::Block& block, grids::Array& array);

// For `initial.from`, which names a checkpoint or a snapshot. Its grid must cover this one, and is
// interpolated if its points are others. A file that does not fit is an InputError at `from`.
void read_initial_array(const input::Value& from, const expression::Scalar& field,
                        const grids::Block& block, grids::Array& array, const Communicator& ranks);

// Between the block's indices and the grid's.
grids::Box in_block(const grids::Block& block, const grids::Box& box);
std::vector<grids::Box> slabs_in_grid(const grids::Block& block);

}  // namespace weft
