// The primitives that kernel/target.hpp lists, for AMD's GPUs. They use only clang's built-in
// functions, so that they compile with or without HIP's headers.
#pragma once

#define WEFT_FUNCTION inline __attribute__((always_inline))
#define WEFT_APART __attribute__((noinline))
#define WEFT_UNROLL _Pragma("unroll")
#define WEFT_ROLLED _Pragma("unroll 1")
#define WEFT_INDEPENDENT
#define WEFT_LIBRARY(name) __ocml_##name##_f64
#define WEFT_BESSEL WEFT_LIBRARY
#define WEFT_INSTRUCTION(name) __builtin_##name
#define WEFT_DEVICE_VARIABLE extern "C" __attribute__((device, used))
#define WEFT_ENTRY(Entry, name)                                                                 \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, Entry::largest_group))) void \
  weft_kernel(const Entry::Parameter name)

extern "C" {
__attribute__((device)) double __ocml_sin_f64(double), __ocml_cos_f64(double),
    __ocml_tan_f64(double), __ocml_asin_f64(double), __ocml_acos_f64(double),
    __ocml_atan_f64(double), __ocml_atan2_f64(double, double), __ocml_sinh_f64(double),
    __ocml_cosh_f64(double), __ocml_tanh_f64(double), __ocml_exp_f64(double),
    __ocml_log_f64(double), __ocml_pow_f64(double, double), __ocml_erf_f64(double),
    __ocml_erfc_f64(double), __ocml_j0_f64(double), __ocml_j1_f64(double), __ocml_y0_f64(double),
    __ocml_y1_f64(double);
}

// From here on every function is compiled for the device, marked or not, as under NVRTC.
#pragma clang force_cuda_host_device begin

namespace weft::kernel::target {

#ifdef __GFX9__
constexpr int sub_group_width = 64;
#else
constexpr int sub_group_width = 32;
#endif
using Mask = unsigned long long;
struct Site {};

WEFT_FUNCTION unsigned group(int axis) {
  if (axis == 0) return __builtin_amdgcn_workgroup_id_x();
  return axis == 1 ? __builtin_amdgcn_workgroup_id_y() : __builtin_amdgcn_workgroup_id_z();
}
WEFT_FUNCTION unsigned local(int axis) {
  if (axis == 0) return __builtin_amdgcn_workitem_id_x();
  return axis == 1 ? __builtin_amdgcn_workitem_id_y() : __builtin_amdgcn_workitem_id_z();
}
WEFT_FUNCTION unsigned group_size(int axis) {
  if (axis == 0) return __builtin_amdgcn_workgroup_size_x();
  return axis == 1 ? __builtin_amdgcn_workgroup_size_y() : __builtin_amdgcn_workgroup_size_z();
}
WEFT_FUNCTION unsigned groups(int axis) {
  if (axis == 0) return __builtin_amdgcn_grid_size_x() / group_size(0);
  return (axis == 1 ? __builtin_amdgcn_grid_size_y() : __builtin_amdgcn_grid_size_z()) /
         group_size(axis);
}

WEFT_FUNCTION void barrier(Site /*site*/ = {}) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
WEFT_FUNCTION void fence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
WEFT_FUNCTION constexpr void check_index(int /*index*/, int /*size*/) {}

template <class T>
WEFT_FUNCTION T atomic_add(T* to, T value) {
  return __hip_atomic_fetch_add(to, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
template <class T>
WEFT_FUNCTION T atomic_compare_exchange(T* to, T expected, T desired) {
  __hip_atomic_compare_exchange_strong(to, &expected, desired, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                       __HIP_MEMORY_SCOPE_AGENT);
  return expected;
}

// Lanes that took the same branches run in lockstep, so none has to wait for another.
WEFT_FUNCTION unsigned shuffle(Mask /*lanes*/, unsigned word, int lane) {
  return __builtin_amdgcn_ds_bpermute(4 * lane, static_cast<int>(word));
}
WEFT_FUNCTION Mask ballot(Mask lanes, bool condition) {
#if __has_builtin(__builtin_amdgcn_ballot_w64) && defined(__GFX9__)
  return __builtin_amdgcn_ballot_w64(condition) & lanes;
#else
  constexpr int not_equal = 33;
  return __builtin_amdgcn_uicmp(condition, 0, not_equal) & lanes;
#endif
}
WEFT_FUNCTION void lane_barrier(Mask /*lanes*/) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

extern __attribute__((shared, aligned(128))) unsigned char weft_local_memory[];
WEFT_FUNCTION void* local_memory() { return weft_local_memory; }
template <int Bytes>
WEFT_FUNCTION void* scratch() {
  static __attribute__((shared, aligned(16))) unsigned char bytes[Bytes];
  return bytes;
}

template <class Real>
WEFT_FUNCTION void mfma_16x16x4(Real a, Real b, Real* c) {
  using Four = Real __attribute__((ext_vector_type(4)));
  Four sums{c[0], c[1], c[2], c[3]};
  if constexpr (sizeof(Real) == 8) {
    sums = __builtin_amdgcn_mfma_f64_16x16x4f64(a, b, sums, 0, 0, 0);
  } else {
    sums = __builtin_amdgcn_mfma_f32_16x16x4f32(a, b, sums, 0, 0, 0);
  }
  for (int i = 0; i < 4; ++i) c[i] = sums[i];
}
WEFT_FUNCTION double mfma_4x4x4(double a, double b, double c) {
  return __builtin_amdgcn_mfma_f64_4x4x4f64(a, b, c, 0, 0, 0);
}

// NVIDIA's alone: a kernel that calls one does not link.
void mma_m8n8k4(double a, double b, double* c);
void initialise_copies(void* counter);
void expect_copies(void* counter, int bytes);
void start_copy(void* counter, void* to, const void* from, int bytes);
void wait_for_copies(void* counter, int parity);

}  // namespace weft::kernel::target
