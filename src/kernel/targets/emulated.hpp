// The primitives that kernel/target.hpp lists, for the emulator, which defines WEFT_EMULATED_WIDTH.
// Work-items take turns on one thread, so plain operations are atomic.
#pragma once

#include "kernel/targets/access_checks.hpp"
#include "kernel/targets/c_library.hpp"

#define WEFT_FUNCTION inline
#define WEFT_APART __attribute__((noinline))
#define WEFT_UNROLL
#define WEFT_ROLLED
#define WEFT_INDEPENDENT
#define WEFT_LIBRARY(name) __builtin_##name
#define WEFT_BESSEL(name) c_library::name
#define WEFT_INSTRUCTION(name) __builtin_##name
#define WEFT_DEVICE_VARIABLE extern "C" __attribute__((visibility("default")))
#define WEFT_ENTRY(Entry, name)                                               \
  static inline void weft_kernel(const Entry::Parameter& name);               \
  [[gnu::flatten]] static void weft_run(const void* parameter) {              \
    weft_kernel(*static_cast<const Entry::Parameter*>(parameter));            \
  }                                                                           \
  WEFT_DEVICE_VARIABLE const weft::kernel::EmulatedEntry weft_emulated_entry{ \
      &weft::kernel::target::machine, &weft_run, (Entry::largest_group),      \
      sizeof(Entry::Parameter)};                                              \
  static inline void weft_kernel(const Entry::Parameter& name)

namespace weft::kernel::target {

constexpr int sub_group_width = WEFT_EMULATED_WIDTH;
using Mask = unsigned long long;
using Site = CallSite;

// These never change for a work-item.
#define WEFT_REGISTER WEFT_UNCHECKED __attribute__((const)) inline
WEFT_REGISTER unsigned group(int axis) { return machine->scheduler->group[axis]; }
WEFT_REGISTER unsigned groups(int axis) { return machine->scheduler->groups[axis]; }
WEFT_REGISTER unsigned local(int axis) { return machine->scheduler->local[axis]; }
WEFT_REGISTER unsigned group_size(int axis) { return machine->scheduler->group_size[axis]; }
WEFT_REGISTER void* local_memory() { return machine->scheduler->local_memory; }

WEFT_UNCHECKED inline void barrier(Site site = {}) { machine->scheduler->barrier(site); }
WEFT_FUNCTION void fence() {}

[[noreturn, gnu::cold]] WEFT_UNCHECKED inline void refuse_index(int index, int size) {
  machine->refuse_index(index, size);
  __builtin_unreachable();
}
WEFT_FUNCTION constexpr void check_index(int index, int size) {
  if (static_cast<unsigned>(index) >= static_cast<unsigned>(size)) refuse_index(index, size);
}

template <class T>
WEFT_FUNCTION T atomic_add(T* to, T value) {
  const T old = *to;
  *to = old + value;
  return old;
}
template <class T>
WEFT_FUNCTION T atomic_compare_exchange(T* to, T expected, T desired) {
  const T old = *to;
  if (old == expected) *to = desired;
  return old;
}

WEFT_UNCHECKED inline unsigned shuffle(Mask lanes, unsigned word, int lane) {
  LaneInstruction instruction{LaneInstruction::shuffle, lanes, word, lane};
  machine->execute(instruction);
  return static_cast<unsigned>(instruction.result);
}
WEFT_UNCHECKED inline Mask ballot(Mask lanes, bool condition) {
  LaneInstruction instruction{LaneInstruction::ballot, lanes, condition};
  machine->execute(instruction);
  return instruction.result;
}
WEFT_UNCHECKED inline void lane_barrier(Mask lanes) {
  LaneInstruction instruction{LaneInstruction::barrier, lanes};
  machine->execute(instruction);
}

// Groups run one after another, so they can all use the same.
template <int Bytes>
WEFT_FUNCTION void* scratch() {
  alignas(16) static unsigned char bytes[Bytes];
  return bytes;
}

WEFT_UNCHECKED inline void multiply(LaneInstruction::Kind kind, double a, double b, void* c) {
  LaneInstruction instruction{.kind = kind, .lanes = ~Mask{0}, .a = a, .b = b, .sums = c};
  machine->execute(instruction);
}
WEFT_FUNCTION void mma_m8n8k4(double a, double b, double* c) {
  multiply(LaneInstruction::mma_double, a, b, c);
}
WEFT_FUNCTION void mfma_16x16x4(double a, double b, double* c) {
  multiply(LaneInstruction::mfma_double, a, b, c);
}
WEFT_FUNCTION void mfma_16x16x4(float a, float b, float* c) {
  multiply(LaneInstruction::mfma_float, a, b, c);
}
WEFT_FUNCTION double mfma_4x4x4(double a, double b, double c) {
  multiply(LaneInstruction::mfma_small, a, b, &c);
  return c;
}

WEFT_UNCHECKED inline void initialise_copies(void* counter) { machine->initialise_copies(counter); }
WEFT_UNCHECKED inline void expect_copies(void* counter, int bytes) {
  machine->expect_copies(counter, bytes);
}
WEFT_UNCHECKED inline void start_copy(void* counter, void* to, const void* from, int bytes) {
  machine->start_copy(counter, to, from, bytes);
}
WEFT_UNCHECKED inline void wait_for_copies(void* counter, int parity) {
  machine->wait_for_copies(counter, parity);
}
WEFT_UNCHECKED inline void fence_for_copies() { machine->fence_for_copies(); }
WEFT_UNCHECKED inline void start_store(double* to, const double* from, int bytes, bool adds) {
  machine->start_store(to, from, bytes, adds);
}
WEFT_UNCHECKED inline void wait_for_stores() { machine->wait_for_stores(); }

}  // namespace weft::kernel::target
