// Opens an NVIDIA GPU.
#include <fmt/core.h>

#include "runtime/devices/vendor_driver.hpp"

namespace weft {

std::unique_ptr<GpuDriver> make_cuda_driver(const SharedLibrary& library, int local_rank) {
  const CudaCalls cuda{library};
  VendorGpu gpu{.calls = {library, Vendor::nvidia}};
  gpu.error_text = [cuda](int status) {
    const char* text = nullptr;
    return cuda.error_text(status, &text) == 0 ? text : fmt::format("CUDA error {}", status);
  };
  gpu.allow_local_bytes = [cuda](void* function, int bytes) {
    return cuda.set_function_attribute(function, CudaCalls::allowed_local_bytes, bytes);
  };
  gpu.choose_device(local_rank);

  gpu.properties = properties_of(fmt::format("sm_{}{}", gpu.attribute(CudaCalls::capability_major),
                                             gpu.attribute(CudaCalls::capability_minor)));
  gpu.properties.multiprocessors = gpu.attribute(CudaCalls::multiprocessors);
  gpu.properties.features.largest_group = gpu.attribute(CudaCalls::largest_group);
  gpu.properties.features.local_bytes = gpu.attribute(CudaCalls::most_local_bytes);

  int version = 0;  // 12040 for 12.4.
  gpu.check<Unavailable>(cuda.version(&version), "ask for the driver's version");
  gpu.compiler = open_nvrtc(gpu.properties.architecture, version / 1000);

  // The primary context is the one that other libraries in the process use too.
  void* context = nullptr;
  gpu.check<Unavailable>(cuda.retain_context(&context, gpu.device), "open the GPU");
  gpu.context = {context, [cuda, device = gpu.device](void*) { cuda.release_context(device); }};
  gpu.make_current = [use = cuda.use_context, context] { return use(context); };
  gpu.check<Unavailable>(gpu.make_current(), "use the GPU");
  return make_vendor_driver(std::move(gpu));
}

OpenedDriver open_cuda(int local_rank) {
  const SharedLibrary library({"libcuda.so.1"});
  if (!library) return {.absence = "NVIDIA's driver, libcuda.so.1, was not found"};
  try {
    return {.driver = make_cuda_driver(library, local_rank)};
  } catch (const Unavailable& reason) {
    return {.absence = reason.what(), .is_installed = true};
  }
}

}  // namespace weft
