// How readily the fluid at a point answers to a gradient of pressure.
#pragma once

#include "kernel/functions.hpp"

namespace weft::kernel {

// rate / (rate + drag + viscosity × stiffness), by slot. Any of the three may be null: the
// viscosity's `scale` then stands alone.
struct Mobility {
  double* mobility;
  const double* drag;
  const double* viscosity;
  const double* stiffness;
  double scale;
  double rate;

  WEFT_FUNCTION void operator()(Index i) const {
    double sum = rate + (drag != nullptr ? drag[i] : 0);
    if (stiffness != nullptr) sum += (viscosity != nullptr ? viscosity[i] : scale) * stiffness[i];
    mobility[i] = rate / sum;
  }
};

}  // namespace weft::kernel
