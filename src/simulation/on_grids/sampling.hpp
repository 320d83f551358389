// Passes the fields of a solver on a grid to and from the host, point by point.
#pragma once

#include <memory>

#include "formats/grid_values.hpp"
#include "grids/blocks/block.hpp"
#include "grids/sampling/readout.hpp"
#include "simulation/sampling.hpp"

namespace weft {

using MakeSampler =
    std::function<std::unique_ptr<grids::Readout>(const std::vector<expression::Scalar>&)>;

Sampling grid_sampling(const grids::Block& block, const MakeSampler& make_sampler,
                       const Communicator& ranks);

// Collective. Updates the sampler, which gives the fields' components in order. The result refers
// to it.
GridSnapshot take_snapshot(const grids::Block& block, const std::vector<NamedField>& fields,
                           grids::Readout& sampler, double time);

// Between the block's indices and the grid's.
grids::Box in_block(const grids::Block& block, const grids::Box& box);
std::vector<grids::Box> slabs_in_grid(const grids::Block& block);

}  // namespace weft
