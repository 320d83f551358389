// What the host gives the kernels of a Fourier transform. Complex numbers are pairs of Reals here.
#pragma once

#include "grids/cube/cube.kernel.hpp"

namespace weft::kernel {

enum class Way : bool { forward, backward };

// Along z, a CPU's team takes this many packs of columns: memory is faster in runs than in lines.
constexpr int packs_in_run = 8;

template <class Real>
struct RowArguments {
  Real* field;
  Real* modes;
  const Real* roots;  // exp(-2πi k / N), for each k below N.
  Index rows;
};

// `modes` is one or more matrices of N rows, end to end. Each column is transformed in place.
template <class Real>
struct ColumnArguments {
  Real* modes;
  const Real* roots;
  Index columns;
};

// Between planes, ordered by z and y, and messages, ordered by the rank that holds y, then z and y.
// The first `longer` ranks hold one more y than the `least` that the others do.
template <class Real>
struct RegroupArguments {
  Real* planes;
  Real* messages;
  int plane_count;
  int least;
  int longer;
  Way way;
};

template <class Real>
struct TidyArguments {
  Real* planes;
  Way way;
};

template <class Real>
WEFT_FUNCTION Complex<Real>* as_complex(Real* pairs) {
  return reinterpret_cast<Complex<Real>*>(pairs);
}

}  // namespace weft::kernel
