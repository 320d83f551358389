// Hands kernels to the GPU vendors' compilers, which need no GPU.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "runtime/devices/gpu_compiler.hpp"

namespace weft {

struct Usage {
  int registers = 0;      // Of one work-item, as are the next two.
  int spilled_bytes = 0;  // Values for which there were no registers.
  int stack_bytes = 0;    // Spills, and arrays that are indexed at run time.
  int local_bytes = 0;    // What the group shares besides the kernel's Local.
};

// From the report of NVIDIA's assembler, or from the notes in AMD's code object.
Usage usage_in(const GpuBinary& binary, const GpuCompiler& compiler);

enum class Spills : std::uint8_t { allowed, forbidden };

// Fails the test for each kernel that does not compile for `architecture`: sm_80, sm_90, gfx90a or
// gfx942. Where spills are forbidden, a kernel must also fit in that GPU's local memory.
// Device::requests gives the kernels. They compile side by side, and only once for each cache.
void expect_compiles_for_gpus(std::span<const KernelRequest> kernels,
                              const std::string& architecture, Spills spills = Spills::allowed);

// Marks the test as skipped for want of a toolkit, "cuda" or "hip", or as failed if
// WEFT_REQUIRE_GPU_TOOLKITS names it. expect_compiles_for_gpus does so itself.
void skip_without_toolkit(const std::string& toolkit, const std::string& reason);

}  // namespace weft
