// Takes the drag from one component of an acceleration.
#pragma once

#include "kernel/language.hpp"

namespace weft::kernel {

// The drag acts on the velocity that this acceleration and the last pressure would bring about,
// so it is never larger than they are, however stiff.
struct TakeDrag {
  double* acceleration;
  const double* pressure_slope;
  const double* drag;
  double rate;

  WEFT_FUNCTION void operator()(Index i) const {
    acceleration[i] -= drag[i] * (acceleration[i] - pressure_slope[i]) / (rate + drag[i]);
  }
};

}  // namespace weft::kernel
