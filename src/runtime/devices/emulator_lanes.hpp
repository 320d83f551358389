// What the instructions that span a sub-group's lanes compute.
#pragma once

#include <bit>

#include "kernel/targets/machine.hpp"

namespace weft::lanes {

using kernel::LaneInstruction;

// Each layout says which lane holds A[i][k], B[k][j] and C[i][j], and which of its sums the last
// is.

// The PTX manual's mma.m8n8k4 for .f64, as CUTLASS's traits give it.
struct MmaDouble {
  using Real = double;
  static constexpr int size = 8;
  static int a(int i, int k) { return 4 * i + k; }
  static int b(int k, int j) { return 4 * j + k; }
  static int c(int i, int j) { return 4 * i + j / 2; }
  static int sum(int /*i*/, int j) { return j % 2; }
};

// V_MFMA_F64_16X16X4 and V_MFMA_F32_16X16X4 of CDNA 2 and 3, as AMD's matrix instruction calculator
// gives them.
struct MfmaDouble {
  using Real = double;
  static constexpr int size = 16;
  static int a(int i, int k) { return 16 * k + i; }
  static int b(int k, int j) { return 16 * k + j; }
  static int c(int i, int j) { return 16 * (i % 4) + j; }
  static int sum(int i, int /*j*/) { return i / 4; }
};

struct MfmaFloat : MfmaDouble {
  using Real = float;
  static int c(int i, int j) { return 16 * (i / 4) + j; }
  static int sum(int i, int /*j*/) { return i % 4; }
};

// One of the four blocks of V_MFMA_F64_4X4X4, from the same calculator. Each further block is four
// lanes on.
struct MfmaSmall {
  using Real = double;
  static constexpr int size = 4;
  static int a(int i, int k) { return 16 * k + i; }
  static int b(int k, int j) { return 16 * k + j; }
  static int c(int i, int j) { return 16 * i + j; }
  static int sum(int /*i*/, int /*j*/) { return 0; }
};

template <class Layout>
void multiply_add(LaneInstruction* const* lane) {
  using Real = typename Layout::Real;
  for (int i = 0; i < Layout::size; ++i) {
    for (int j = 0; j < Layout::size; ++j) {
      Real& sum = static_cast<Real*>(lane[Layout::c(i, j)]->sums)[Layout::sum(i, j)];
      for (int k = 0; k < 4; ++k) {
        sum += static_cast<Real>(lane[Layout::a(i, k)]->a * lane[Layout::b(k, j)]->b);
      }
    }
  }
}

void for_each_in(unsigned long long mask, auto work) {
  for (; mask != 0; mask &= mask - 1) work(std::countr_zero(mask));
}

// For the lanes in `mask`, which all have an instruction of this kind.
inline void carry_out(LaneInstruction::Kind kind, unsigned long long mask,
                      LaneInstruction* const* lane) {
  unsigned long long votes = 0;
  switch (kind) {
    case LaneInstruction::barrier:
      return;
    case LaneInstruction::shuffle:
      // What a lane that takes no part sends is undefined.
      return for_each_in(mask, [&](int own) {
        const unsigned source = lane[own]->source;
        lane[own]->result = source < 64 && (mask >> source & 1U) != 0 ? lane[source]->word : ~0U;
      });
    case LaneInstruction::ballot:
      for_each_in(mask, [&](int own) { votes |= (lane[own]->word != 0 ? 1ULL : 0) << own; });
      return for_each_in(mask, [&](int own) { lane[own]->result = votes; });
    case LaneInstruction::mma_double:
      return multiply_add<MmaDouble>(lane);
    case LaneInstruction::mfma_double:
      return multiply_add<MfmaDouble>(lane);
    case LaneInstruction::mfma_float:
      return multiply_add<MfmaFloat>(lane);
    case LaneInstruction::mfma_small:
      for (int block = 0; block < 4; ++block) multiply_add<MfmaSmall>(lane + 4 * block);
  }
}

}  // namespace weft::lanes
