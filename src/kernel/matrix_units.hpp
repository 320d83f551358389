// The instructions with which a whole sub-group adds the product of two small matrices to a third:
// C += A B. Each lane holds a part of each. Features says which of them a device has.
#pragma once

#include "kernel/language.hpp"

namespace weft::kernel {

// On a target that does not define it, a kernel that calls it does not link.
namespace target {
double mfma_4x4x4(double a, double b, double c);
}

// NVIDIA's tensor cores, for 8 × 4 times 4 × 8. Lane l holds A[l / 4][l % 4], B[l % 4][l / 4], and
// in c[i], C[l / 4][2 (l % 4) + i].
WEFT_FUNCTION void mma_m8n8k4(double a, double b, Array<double, 2>& c) {
  target::mma_m8n8k4(a, b, c.values);
}

// AMD's matrix cores, for 16 × 4 times 4 × 16. Lane l holds A[l % 16][l / 16], B[l / 16][l % 16],
// and in c[i], C[4 i + l / 16][l % 16] for double but C[4 (l / 16) + i][l % 16] for float.
template <class Real>
WEFT_FUNCTION void mfma_16x16x4(Real a, Real b, Array<Real, 4>& c) {
  target::mfma_16x16x4(a, b, c.values);
}

// The same cores, for four separate products of 4 × 4 times 4 × 4. Lane l works on product
// l / 4 % 4, and holds A[l % 4][l / 16], B[l / 16][l % 4] and C[l / 16][l % 4].
WEFT_FUNCTION void mfma_4x4x4(double a, double b, double& c) { c = target::mfma_4x4x4(a, b, c); }

}  // namespace weft::kernel
