// Chooses the processor that the kernel language is compiled for: the CPU, unless a GPU's file from
// targets/ came first. Kernels use what is built on these primitives; only entries use them
// directly.
//
// A GPU's file gives the macros
//   WEFT_ENTRY(Entry, name) { ... }                 defines weft_kernel for a GpuEntry, outside any
//                                                   namespace; `name` may be pointed into
//   WEFT_DEVICE_VARIABLE Type name = value;         a variable that the host can read
//   WEFT_FUNCTION, WEFT_UNROLL, WEFT_ROLLED, WEFT_INDEPENDENT
//   WEFT_APART                                      after a lambda's parameters: it is not inlined
//   WEFT_LIBRARY(sin), WEFT_INSTRUCTION(sqrt)       the name of a function of doubles
//   WEFT_BESSEL(j0)                                 the same for j0, j1, y0 and y1
// and in weft::kernel::target
//   sub_group_width
//   group(axis), groups(axis), local(axis), group_size(axis)   unsigned, for the axes 0 to 2
//   barrier(site)                                   for the whole group, which must all reach it
//   fence()                                         orders this work-item's accesses for the device
//   atomic_add(pointer, value)                      for int, unsigned, unsigned long long, float
//                                                   and double; gives the old value
//   atomic_compare_exchange(pointer, expected, desired)   for unsigned and unsigned long long
//   shuffle(lanes, word, lane), ballot(lanes, condition), lane_barrier(lanes)
//                                                   for the lanes in a Mask, which must all call it
//   local_memory()                                  the launch's, aligned to 128 bytes
//   scratch<Bytes>()                                more of it, aligned to 16 bytes
//   check_index(index, size)                        does nothing, except on the emulator
// and the instructions beneath matrix_units.hpp and bulk_copy.hpp.
#pragma once

#ifndef WEFT_FUNCTION
#include "kernel/targets/cpu.hpp"
#endif
