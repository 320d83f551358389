// A real GPU's driver, as far as CUDA and HIP are alike.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/devices/gpu_compiler.hpp"
#include "runtime/devices/vendor_calls.hpp"

namespace weft {

// One GPU, and the ways in which its vendor differs.
struct VendorGpu {
  VendorCalls calls;
  std::function<std::string(int status)> error_text;
  // Lets a function be launched with that much dynamic shared memory, and gives the status.
  std::function<int(void* function, int bytes)> allow_local_bytes;
  // Has the calling thread's calls go to this GPU, and gives the status.
  std::function<int()> make_current;
  int device = 0;
  std::shared_ptr<void> context;
  GpuProperties properties;
  GpuCompiler compiler;

  // Each thread has its own current GPU, and a program may move a run between threads, or use
  // another GPU itself. If this fails, so does the call.
  [[nodiscard]] const VendorCalls& current() const {
    make_current();
    return calls;
  }

  // Throws an Error that names the action and the vendor's reason, unless the status is zero.
  template <class Error = std::runtime_error>
  void check(int status, std::string_view action) const {
    if (status != 0) throw Error("cannot " + std::string(action) + ": " + error_text(status));
  }

  // Starts the vendor's library and sets `device`. These two throw Unavailable.
  void choose_device(int local_rank);
  [[nodiscard]] int attribute(int which) const;
};

// Completes the properties with the model and its memory. Throws Unavailable.
std::unique_ptr<GpuDriver> make_vendor_driver(VendorGpu gpu);

// What open_cuda and open_hip do once they have found the vendor's library. They throw Unavailable.
std::unique_ptr<GpuDriver> make_cuda_driver(const SharedLibrary& library, int local_rank);
std::unique_ptr<GpuDriver> make_hip_driver(const SharedLibrary& library, int local_rank);

}  // namespace weft
