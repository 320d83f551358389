// What the host gives the kernels of a Fourier transform. Complex numbers are pairs of Reals here.
#pragma once

#include "grids/cube/cube.kernel.hpp"

namespace weft::kernel {

enum class Way : bool { forward, backward };

// Across planes, a CPU's team takes this many packs of columns: memory is faster in runs than in
// lines.
constexpr int packs_in_run = 8;

template <class Real>
struct RowArguments {
  Real* field;
  Real* modes;
  const Real* roots;  // exp(-2πi k / N), for each k below N.
  Index rows;
  Rod rod;
};

// `modes` is one or more matrices of N rows, end to end. Each column is transformed in place.
template <class Real>
struct ColumnArguments {
  Real* modes;
  const Real* roots;
  Index columns;
};

// Between rows of modes and the messages that they are sent in, in the order of their ranks.
template <class Real>
struct RegroupArguments {
  Real* rows;
  Real* messages;
  Rod rod;
  int columns;  // The x of this rank's modes.
  int ranks;    // That take part.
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
