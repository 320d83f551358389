// Copies a field of the cube to an array of a grid's block.
#pragma once

#include "grids/cube/cube.kernel.hpp"

namespace weft::kernel {

template <class Real>
struct MirrorArguments {
  const Real* field;
  Index staggering;  // The stride of the axis along which it is staggered, or zero.
  double* array;     // At the block's first point.
  Index row_stride;
  Index plane_stride;
  Rod rod;
};

// For each cell. A staggered value is averaged onto the vertex.
template <class Real, int N, int Across>
struct MirrorField : MirrorArguments<Real> {
  WEFT_FUNCTION void operator()(Index cell) const {
    const Index x = cell % N, row = cell / N, rows = Lattice<N, Across>::span(this->rod, 1).count;
    const Real* value = this->field + Lattice<N, Across>::row(row, this->rod) + x;
    this->array[x + row % rows * this->row_stride + row / rows * this->plane_stride] =
        (double{value[0]} + value[-this->staggering]) / 2;
  }
};

}  // namespace weft::kernel
