// The vendors' run-time compilers, NVRTC and hiprtc. They need no GPU.
#pragma once

#include <functional>
#include <string>

#include "runtime/devices/gpu_driver.hpp"

namespace weft {

struct GpuBinary {
  std::string code;
  std::string log;
};

struct GpuCompiler {
  std::string name;      // With its version.
  std::string settings;  // All else that a binary depends on, besides its text.
  // Any thread may call it. A text that does not compile is a KernelError.
  std::function<GpuBinary(const std::string& text)> compile;
};

// These throw Unavailable if no version is installed that knows the architecture. A driver loads
// nothing from a later major version of CUDA than its own.
GpuCompiler open_nvrtc(const std::string& architecture, int latest_major = 13);
GpuCompiler open_hiprtc(const std::string& architecture);

// What follows from an architecture's name alone, such as sm_90 or gfx90a.
GpuProperties properties_of(const std::string& architecture);

}  // namespace weft
