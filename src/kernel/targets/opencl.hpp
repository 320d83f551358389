// The primitives that kernel/target.hpp lists, for OpenCL. clang compiles this as HIP for SPIR-V,
// since C++ for OpenCL has no concepts. The driver defines WEFT_SUB_GROUP_WIDTH, WEFT_LOCAL_BYTES
// and WEFT_FLOAT_ATOMICS, which is true if the device adds floating-point numbers atomically.
#pragma once

#define WEFT_FUNCTION inline __attribute__((always_inline))
#define WEFT_APART __attribute__((noinline))
#define WEFT_UNROLL _Pragma("unroll")
#define WEFT_ROLLED _Pragma("unroll 1")
#define WEFT_INDEPENDENT
#define WEFT_LIBRARY(name) __spirv_ocl_##name
#define WEFT_BESSEL(name) ::weft::kernel::bessel::name
#define WEFT_INSTRUCTION(name) __builtin_##name
#define WEFT_DEVICE_VARIABLE extern "C" __attribute__((device)) const
// OpenCL gives local memory of a size chosen at launch only as an argument, so this has a fixed
// one. If that is too large, the host refuses the kernel.
#define WEFT_ENTRY(Entry, name)                                                                 \
  WEFT_FUNCTION void* weft::kernel::target::local_memory() {                                    \
    constexpr int bytes = Entry::description.local_bytes;                                       \
    static __attribute__((                                                                      \
        shared, aligned(128))) char memory[bytes > 0 && bytes <= WEFT_LOCAL_BYTES ? bytes : 1]; \
    return memory;                                                                              \
  }                                                                                             \
  static WEFT_FUNCTION void weft_run(const Entry::Parameter&);                                  \
  extern "C" __attribute__((global)) void weft_kernel(                                          \
      const weft::kernel::target::Passed<Entry::Parameter>::Type passed) {                      \
    weft_run(weft::kernel::target::Passed<Entry::Parameter>::value(passed));                    \
  }                                                                                             \
  static WEFT_FUNCTION void weft_run(const Entry::Parameter& name)

#define __builtin_prefetch(address, ...) static_cast<void>(address)

// From here on every function is compiled for the device, marked or not.
#pragma clang force_cuda_host_device begin

// llvm-spirv knows SPIR-V's variables, functions and instructions by these names.
__attribute__((const)) unsigned long __spirv_BuiltInWorkgroupId(int),
    __spirv_BuiltInNumWorkgroups(int), __spirv_BuiltInLocalInvocationId(int),
    __spirv_BuiltInGlobalOffset(int);
__attribute__((const)) double __spirv_ocl_sin(double), __spirv_ocl_cos(double),
    __spirv_ocl_tan(double), __spirv_ocl_asin(double), __spirv_ocl_acos(double),
    __spirv_ocl_atan(double), __spirv_ocl_atan2(double, double), __spirv_ocl_sinh(double),
    __spirv_ocl_cosh(double), __spirv_ocl_tanh(double), __spirv_ocl_exp(double),
    __spirv_ocl_log(double), __spirv_ocl_pow(double, double), __spirv_ocl_erf(double),
    __spirv_ocl_erfc(double);
void __spirv_ControlBarrier(int meeting, int scope, int semantics);
void __spirv_MemoryBarrier(int scope, int semantics);
template <class T>
T __spirv_AtomicIAdd(T* to, int scope, int semantics, T value);
template <class T>
T __spirv_AtomicFAddEXT(T* to, int scope, int semantics, T value);
template <class T>
T __spirv_AtomicCompareExchange(T* to, int scope, int if_equal, int if_not, T desired, T expected);
unsigned __spirv_GroupNonUniformShuffle(int scope, unsigned word, unsigned lane);
using Votes = unsigned __attribute__((ext_vector_type(4)));
Votes __spirv_GroupNonUniformBallot(int scope, bool condition);

#include "kernel/targets/low_bessel.hpp"

namespace weft::kernel::target {

constexpr int sub_group_width = WEFT_SUB_GROUP_WIDTH;
using Mask = unsigned;
struct Site {};

constexpr int in_device = 1, in_group = 2, in_sub_group = 3;
// The second is acquire and release, for local and global memory.
constexpr int relaxed = 0, ordered = 0x8 | 0x100 | 0x200;

// Every driver takes a parameter of 1024 bytes. A larger one comes in a buffer.
template <class Parameter, bool = sizeof(Parameter) <= 1024>
struct Passed {
  using Type = Parameter;
  static WEFT_FUNCTION const Parameter& value(const Parameter& passed) { return passed; }
};
template <class Parameter>
struct Passed<Parameter, false> {
  using Type = const Parameter* __restrict__;
  static WEFT_FUNCTION const Parameter& value(const Parameter* passed) { return *passed; }
};

// Drivers differ in how they cut a group of several dimensions into sub-groups. So each group is
// launched as one row, and its shape comes as the range's offset, which has no other use.
WEFT_FUNCTION unsigned group_size(int axis) { return __spirv_BuiltInGlobalOffset(axis); }
WEFT_FUNCTION unsigned local(int axis) {
  unsigned number = __spirv_BuiltInLocalInvocationId(0);
  if (axis > 0) number /= group_size(0);
  return axis > 1 ? number / group_size(1) : number % group_size(axis);
}
WEFT_FUNCTION unsigned group(int axis) { return __spirv_BuiltInWorkgroupId(axis); }
WEFT_FUNCTION unsigned groups(int axis) { return __spirv_BuiltInNumWorkgroups(axis); }

WEFT_FUNCTION void barrier(Site /*site*/ = {}) {
  __spirv_ControlBarrier(in_group, in_group, ordered);
}
WEFT_FUNCTION void fence() { __spirv_MemoryBarrier(in_device, ordered); }
WEFT_FUNCTION constexpr void check_index(int /*index*/, int /*size*/) {}

template <class T>
WEFT_FUNCTION T atomic_compare_exchange(T* to, T expected, T desired) {
  return __spirv_AtomicCompareExchange(to, in_device, relaxed, relaxed, desired, expected);
}

template <class Bits, class Real>
WEFT_FUNCTION Real add_by_swapping(Real* to, Real value) {
  auto* bits = reinterpret_cast<Bits*>(to);
  for (Bits old = *static_cast<volatile Bits*>(bits);;) {
    const Real sum = __builtin_bit_cast(Real, old) + value;
    const Bits found = atomic_compare_exchange(bits, old, __builtin_bit_cast(Bits, sum));
    if (found == old) return __builtin_bit_cast(Real, old);
    old = found;
  }
}

template <class T>
WEFT_FUNCTION T atomic_add(T* to, T value) {
  if constexpr (requires { value % value; }) {
    return __spirv_AtomicIAdd(to, in_device, relaxed, value);
  } else if constexpr (WEFT_FLOAT_ATOMICS) {
    return __spirv_AtomicFAddEXT(to, in_device, relaxed, value);
  } else if constexpr (sizeof(T) == 4) {
    return add_by_swapping<unsigned>(to, value);
  } else {
    return add_by_swapping<unsigned long long>(to, value);
  }
}

// Lanes that took the same branches run in lockstep, so none has to wait for another.
WEFT_FUNCTION unsigned shuffle(Mask /*lanes*/, unsigned word, int lane) {
  if constexpr (sub_group_width == 1) return word;
  return __spirv_GroupNonUniformShuffle(in_sub_group, word, lane);
}
WEFT_FUNCTION Mask ballot(Mask lanes, bool condition) {
  if constexpr (sub_group_width == 1) return condition;
  return __spirv_GroupNonUniformBallot(in_sub_group, condition).x & lanes;
}
WEFT_FUNCTION void lane_barrier(Mask /*lanes*/) {
  if constexpr (sub_group_width > 1) __spirv_MemoryBarrier(in_sub_group, ordered);
}

WEFT_FUNCTION void* local_memory();
template <int Bytes>
WEFT_FUNCTION void* scratch() {
  static __attribute__((shared, aligned(16))) unsigned char bytes[Bytes];
  return bytes;
}

// NVIDIA's and AMD's alone: a kernel that calls one does not link.
void mma_m8n8k4(double a, double b, double* c);
template <class Real>
void mfma_16x16x4(Real a, Real b, Real* c);
void initialise_copies(void* counter);
void expect_copies(void* counter, int bytes);
void start_copy(void* counter, void* to, const void* from, int bytes);
void wait_for_copies(void* counter, int parity);

}  // namespace weft::kernel::target
