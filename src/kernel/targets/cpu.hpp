// The primitives that kernel/target.hpp lists, as far as a CPU has them. The host's own code sees
// kernels through these too.
#pragma once

#include "kernel/targets/c_library.hpp"
#include "kernel/targets/scheduler.hpp"

#define WEFT_FUNCTION inline
#define WEFT_APART __attribute__((noinline, flatten))
#ifdef __clang__
#define WEFT_UNROLL _Pragma("unroll")
#define WEFT_ROLLED _Pragma("unroll 1")
#define WEFT_INDEPENDENT
#else
#define WEFT_UNROLL _Pragma("GCC unroll 32")
#define WEFT_ROLLED _Pragma("GCC unroll 1")
#define WEFT_INDEPENDENT _Pragma("GCC ivdep")
#endif
#define WEFT_LIBRARY(name) __builtin_##name
#define WEFT_BESSEL(name) c_library::name
#define WEFT_INSTRUCTION(name) __builtin_##name

namespace weft::kernel::target {

constexpr int sub_group_width = 0;
using Mask = unsigned long long;
using Site = CallSite;

// Stands for a GPU's registers of position. Each compiled group kernel has its own.
inline thread_local Scheduler* scheduler = nullptr;

WEFT_FUNCTION unsigned group(int axis) { return scheduler->group[axis]; }
WEFT_FUNCTION unsigned groups(int axis) { return scheduler->groups[axis]; }
WEFT_FUNCTION unsigned local(int axis) { return scheduler->local[axis]; }
WEFT_FUNCTION unsigned group_size(int axis) { return scheduler->group_size[axis]; }
WEFT_FUNCTION void* local_memory() { return scheduler->local_memory; }
WEFT_FUNCTION void** posts() { return scheduler->posts; }

WEFT_FUNCTION void barrier(Site site = {}) { scheduler->barrier(site); }
WEFT_FUNCTION void fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
WEFT_FUNCTION constexpr void check_index(int /*index*/, int /*size*/) {}

template <class T>
WEFT_FUNCTION T atomic_add(T* to, T value) {
  if constexpr (requires { value % value; }) {
    return __atomic_fetch_add(to, value, __ATOMIC_RELAXED);
  } else {
    T old;
    __atomic_load(to, &old, __ATOMIC_RELAXED);
    for (;;) {
      T sum = old + value;
      if (__atomic_compare_exchange(to, &old, &sum, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        return old;
      }
    }
  }
}
template <class T>
WEFT_FUNCTION T atomic_compare_exchange(T* to, T expected, T desired) {
  return __sync_val_compare_and_swap(to, expected, desired);
}

// Kernels that use these can be declared here, but not compiled.
#define WEFT_ONLY_ON_GPUS \
  [[gnu::error("the cpu device has no sub-groups, tiles, matrix units or bulk copies")]]
WEFT_ONLY_ON_GPUS unsigned shuffle(Mask lanes, unsigned word, int lane);
WEFT_ONLY_ON_GPUS Mask ballot(Mask lanes, bool condition);
WEFT_ONLY_ON_GPUS void lane_barrier(Mask lanes);
WEFT_ONLY_ON_GPUS void mma_m8n8k4(double a, double b, double* c);
WEFT_ONLY_ON_GPUS void mfma_16x16x4(double a, double b, double* c);
WEFT_ONLY_ON_GPUS void mfma_16x16x4(float a, float b, float* c);
WEFT_ONLY_ON_GPUS void initialise_copies(void* counter);
WEFT_ONLY_ON_GPUS void expect_copies(void* counter, int bytes);
WEFT_ONLY_ON_GPUS void start_copy(void* counter, void* to, const void* from, int bytes);
WEFT_ONLY_ON_GPUS void wait_for_copies(void* counter, int parity);
#undef WEFT_ONLY_ON_GPUS
#define WEFT_WITHOUT_SUB_GROUPS

}  // namespace weft::kernel::target
