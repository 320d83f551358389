// An OpenCL device as a GpuDriver. Its memory is shared virtual memory, which the host leaves
// alone, so that a kernel's struct can hold pointers.
#pragma once

#include <memory>

#include "runtime/devices/gpu_driver.hpp"
#include "runtime/devices/opencl_calls.hpp"
#include "runtime/devices/spirv_compiler.hpp"

namespace weft {

struct OpenClGpu {
  OpenClCalls calls;
  void* device = nullptr;
  GpuProperties properties;
  std::size_t largest_allocation = 0;
  bool reaches_all_memory = false;  // Or else each kernel must be told what it may reach.
  SpirvCompiler compiler;
};

// Throws Unavailable.
std::unique_ptr<GpuDriver> make_opencl_driver(OpenClGpu gpu);

}  // namespace weft
