// The primitives that kernel/target.hpp lists, for NVIDIA's GPUs. NVRTC compiles this with the
// device as its default execution space.
#pragma once

#define WEFT_FUNCTION __forceinline__
#define WEFT_APART __attribute__((noinline))
#define WEFT_UNROLL _Pragma("unroll")
#define WEFT_ROLLED _Pragma("unroll 1")
#define WEFT_INDEPENDENT
#define WEFT_LIBRARY(name) ::name
#define WEFT_BESSEL WEFT_LIBRARY
#define WEFT_INSTRUCTION(name) ::name
#define WEFT_DEVICE_VARIABLE extern "C" __device__
// Without __grid_constant__, each work-item would copy a parameter whose address is taken.
// Left to choose the resident groups, the assembler would spill registers to fit more.
#define WEFT_ENTRY(Entry, name)                                                              \
  extern "C" __global__ void __launch_bounds__(Entry::largest_group, Entry::resident_groups) \
      weft_kernel(const __grid_constant__ Entry::Parameter name)

// NVRTC lacks these of the other compilers' built-in functions, and their vector types.
#define __builtin_memcpy memcpy
#define __builtin_isnan isnan
#define __builtin_huge_val() __longlong_as_double(0x7ff0000000000000LL)
#define __builtin_nan(tag) __longlong_as_double(0x7ff8000000000000LL)
#define __builtin_inf __builtin_huge_val
#define __builtin_prefetch(address, ...) static_cast<void>(address)
#pragma nv_diag_suppress 1097

namespace weft::kernel::target {

constexpr int sub_group_width = 32;
using Mask = unsigned;
struct Site {};

WEFT_FUNCTION unsigned along(int axis, uint3 values) {
  return axis == 0 ? values.x : (axis == 1 ? values.y : values.z);
}
WEFT_FUNCTION unsigned group(int axis) { return along(axis, blockIdx); }
WEFT_FUNCTION unsigned groups(int axis) { return along(axis, gridDim); }
WEFT_FUNCTION unsigned local(int axis) { return along(axis, threadIdx); }
WEFT_FUNCTION unsigned group_size(int axis) { return along(axis, blockDim); }

WEFT_FUNCTION void barrier(Site /*site*/ = {}) { __syncthreads(); }
WEFT_FUNCTION void fence() { __threadfence(); }
WEFT_FUNCTION constexpr void check_index(int /*index*/, int /*size*/) {}

template <class T>
WEFT_FUNCTION T atomic_add(T* to, T value) {
  return atomicAdd(to, value);
}
template <class T>
WEFT_FUNCTION T atomic_compare_exchange(T* to, T expected, T desired) {
  return atomicCAS(to, expected, desired);
}

WEFT_FUNCTION unsigned shuffle(Mask lanes, unsigned word, int lane) {
  return __shfl_sync(lanes, word, lane);
}
WEFT_FUNCTION Mask ballot(Mask lanes, bool condition) {
  return __ballot_sync(lanes, condition) & lanes;
}
WEFT_FUNCTION void lane_barrier(Mask lanes) { __syncwarp(lanes); }

WEFT_FUNCTION void* local_memory() {
  extern __shared__ __align__(128) unsigned char weft_local_memory[];
  return weft_local_memory;
}
template <int Bytes>
WEFT_FUNCTION void* scratch() {
  __shared__ __align__(16) unsigned char bytes[Bytes];
  return bytes;
}

WEFT_FUNCTION void mma_m8n8k4(double a, double b, double* c) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(c[0]), "+d"(c[1])
               : "d"(a), "d"(b));
}
// AMD's alone: a kernel that calls it does not link.
template <class Real>
void mfma_16x16x4(Real a, Real b, Real* c);

WEFT_FUNCTION unsigned local_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}
// The copy engine sees ordinary stores to local memory only after this.
WEFT_FUNCTION void fence_for_copies() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}
WEFT_FUNCTION void initialise_copies(void* counter) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(local_address(counter)) : "memory");
  fence_for_copies();
}
WEFT_FUNCTION void expect_copies(void* counter, int bytes) {
  fence_for_copies();
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
               :
               : "r"(local_address(counter)), "r"(bytes)
               : "memory");
}
WEFT_FUNCTION void start_copy(void* counter, void* to, const void* from, int bytes) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
      :
      : "r"(local_address(to)), "l"(__cvta_generic_to_global(from)), "r"(bytes),
        "r"(local_address(counter))
      : "memory");
}
WEFT_FUNCTION void wait_for_copies(void* counter, int parity) {
  for (unsigned done = 0; done == 0;) {
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; "
        "selp.u32 %0, 1, 0, p; }"
        : "=r"(done)
        : "r"(local_address(counter)), "r"(parity)
        : "memory");
  }
}

WEFT_FUNCTION void start_store(double* to, const double* from, int bytes, bool adds) {
  if (adds) {
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f64 [%0], [%1], %2;"
                 :
                 : "l"(__cvta_generic_to_global(to)), "r"(local_address(from)), "r"(bytes)
                 : "memory");
  } else {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
                 :
                 : "l"(__cvta_generic_to_global(to)), "r"(local_address(from)), "r"(bytes)
                 : "memory");
  }
}
WEFT_FUNCTION void wait_for_stores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
}

}  // namespace weft::kernel::target
