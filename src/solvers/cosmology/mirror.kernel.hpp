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
};

// For each cell. A staggered value is averaged onto the vertex.
template <class Real, int N>
struct MirrorField : MirrorArguments<Real> {
  WEFT_FUNCTION void operator()(Index cell) const {
    const Index x = cell % N, row = cell / N;
    const Real* value = this->field + Lattice<N>::row(row) + x;
    this->array[x + row % N * this->row_stride + row / N * this->plane_stride] =
        (double{value[0]} + value[-this->staggering]) / 2;
  }
};

}  // namespace weft::kernel
