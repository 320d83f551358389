// Finds an OpenCL device that can run weft's kernels, or says what each one lacks.
#pragma once

#include <cstdint>
#include <memory>

#include "runtime/devices/gpu_driver.hpp"
#include "runtime/devices/opencl_calls.hpp"

namespace weft {

enum class OpenClDevices : std::uint8_t { gpus, all };

// A GPU with memory of its own is preferred, and then any GPU. A node's ranks take the devices of
// that model in turn.
OpenedDriver open_opencl(int local_rank, OpenClDevices among = OpenClDevices::all);
// The same, once the loader has been found.
OpenedDriver open_opencl(const OpenClCalls& calls, int local_rank, OpenClDevices among);

}  // namespace weft
