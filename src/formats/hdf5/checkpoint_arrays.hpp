// Moves the arrays of a checkpoint, whose checksums do not depend on the ranks.
#pragma once

#include <xxhash.h>

#include "exchange/route.hpp"
#include "formats/grid_values.hpp"
#include "formats/hdf5/hdf5_datasets.hpp"
#include "grids/blocks/block.hpp"

namespace weft::hdf5 {

// Writes boxes from `source` or, if that is empty, reads them. Returns the sum of their points'
// checksums, which is the same however the array is cut into boxes.
inline std::uint64_t transfer_boxes(hid_t dataset, std::span<const grids::Box> boxes,
                                    const BoxValues& source, const BoxValues& sink) {
  const Lengths lengths = lengths_of(dataset);
  if (lengths.size() != 3) throw Failure();
  std::uint64_t sum = 0;
  std::vector<double> values;
  for (const grids::Box& box : boxes) {
    values.resize(box.count());
    const Part part = part_of(box, 3);
    if (source) {
      source(box, values);
      transfer_part(H5Dwrite, dataset, H5T_NATIVE_DOUBLE, part, values.data());
    } else {
      transfer_part(H5Dread, dataset, H5T_NATIVE_DOUBLE, part, values.data());
    }
    for (Index row = 0; row < box.count() / box.size(0); ++row) {
      const hsize_t z = box.low[2] + row / box.size(1);
      const hsize_t first = (z * lengths[1] + box.low[1] + row % box.size(1)) * lengths[2];
      for (int i = 0; i < box.size(0); ++i) {
        sum += XXH3_64bits_withSeed(&values[row * box.size(0) + i], sizeof(double),
                                    first + box.low[0] + i);
      }
    }
    if (sink) sink(box, values);
  }
  return sum;
}

// One rank's boxes, when all read an array between them.
inline std::vector<grids::Box> share_of(const Lengths& lengths, const Communicator& ranks) {
  grids::Grid grid{.dimension = 3};
  for (int axis = 0; axis < 3; ++axis) grid.axes[axis].points = static_cast<int>(lengths[2 - axis]);
  const std::vector<grids::Box> all = grids::Block(grid, decompose(grid, 1), 0).slabs();
  const Blocks blocks{std::ssize(all), ranks.size()};
  return {all.begin() + blocks.first(ranks.rank()), all.begin() + blocks.first(ranks.rank() + 1)};
}

}  // namespace weft::hdf5
