// What the host and a kernel compiled for a GPU tell each other.
#pragma once

#include "kernel/language.hpp"

namespace weft::kernel {

enum class GpuKind : int { for_each, reduction, teams, groups };

// The binary holds one, under the name weft_description.
struct GpuDescription {
  GpuKind kind;
  int group_size;  // Zero for a group kernel that declares none.
  int results;
  int local_bytes;      // Of dynamic local memory.
  Index scratch_bytes;  // Of device memory, for each group.
};

// The entry's parameter is one of these and then the kernel's arguments, if they fit.
struct alignas(16) GpuFrame {
  Index begin;
  Array<Index, 3> end;
  const void* arguments;  // In device memory, if they do not fit.
  void* scratch;
  double* results;     // Of a reduction.
  unsigned* arrivals;  // Counts a reduction's finished groups; zero between launches.
};

// Both vendors allow a parameter 4 KiB, of which AMD takes 256 bytes for itself.
inline constexpr unsigned long largest_parameter = 4096 - 256;

WEFT_FUNCTION constexpr bool fits_in_parameter(unsigned long argument_bytes) {
  return sizeof(GpuFrame) + argument_bytes <= largest_parameter;
}

}  // namespace weft::kernel
