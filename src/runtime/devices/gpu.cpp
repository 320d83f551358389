#include "runtime/devices/gpu.hpp"

#include "runtime/kernel_text.hpp"

namespace weft {

namespace fs = std::filesystem;

GpuDevice::GpuDevice(std::unique_ptr<GpuDriver> driver, Timers& timers)
    : memory_(std::move(driver)),
      compiler_([this](const std::string& text) { return memory_.driver().compile(text); },
                timers) {}

void GpuDevice::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) memory_.driver().copy(to, from, bytes, Direction::within_device, Stream::main);
}

void GpuDevice::zero(void* memory, std::size_t bytes) {
  if (bytes > 0) memory_.driver().zero(memory, bytes);
}

std::shared_ptr<CompiledKernel> GpuDevice::start_compiling(const KernelRequest& request) {
  const auto job = compiler_.start(gpu_kernel_text(request, properties()));
  return make_gpu_kernel(request, memory_, [this, job, request]() -> LoadedKernel& {
    return load(job->wait(), request);
  });
}

LoadedKernel& GpuDevice::load(const fs::path& binary, const KernelRequest& request) {
  if (const auto known = loaded_.find(binary); known != loaded_.end()) return known->second;
  GpuDriver& driver = memory_.driver();
  LoadedKernel kernel;
  try {
    kernel.module = driver.load(binary);
  } catch (const KernelError&) {
    // The cache's entry may have been damaged since it was checked.
    std::error_code ignored;
    fs::remove(binary, ignored);
    kernel.module = driver.load(driver.compile(gpu_kernel_text(request, properties())));
  }
  kernel.module->read_global("weft_description", &kernel.description, sizeof kernel.description);
  return loaded_[binary] = std::move(kernel);
}

}  // namespace weft
