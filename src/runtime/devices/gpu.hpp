// A GPU as a device, whichever driver runs it.
#pragma once

#include <filesystem>
#include <map>

#include "runtime/device.hpp"
#include "runtime/devices/compile_queue.hpp"
#include "runtime/devices/gpu_kernel.hpp"
#include "runtime/devices/gpu_memory.hpp"

namespace weft {

class GpuDevice final : public Device {
 public:
  GpuDevice(std::unique_ptr<GpuDriver> driver, Timers& timers);
  ~GpuDevice() override { memory_.drain(); }

  [[nodiscard]] std::string name() const override { return properties().name; }
  [[nodiscard]] std::string model() const override { return properties().model; }
  // Too narrow for two numbers of any kind: a work-item has one lane.
  [[nodiscard]] int pack_bytes() const override { return sizeof(float); }
  [[nodiscard]] Features features() const override { return properties().features; }
  [[nodiscard]] const GpuProperties& properties() const { return memory_.driver().properties(); }

  void* allocate(std::size_t bytes) override { return memory_.allocate(bytes); }
  void release(void* memory, std::size_t bytes) noexcept override {
    memory_.release(memory, bytes);
  }
  void upload(void* to, const void* from, std::size_t bytes) override {
    memory_.upload(to, from, bytes);
  }
  void download(void* to, const void* from, std::size_t bytes) override {
    memory_.download(to, from, bytes);
  }
  void copy(void* to, const void* from, std::size_t bytes) override;
  void zero(void* memory, std::size_t bytes) override;
  std::function<void()> start_download(void* to, const void* from, std::size_t bytes) override {
    return memory_.start_download(to, from, bytes);
  }
  void synchronize() override { memory_.synchronize(); }
  // For a vendor's library, which must keep its work in order with the kernels.
  [[nodiscard]] GpuDriver& driver() const { return memory_.driver(); }

  void finish_compiling() override { compiler_.finish(); }

 private:
  std::shared_ptr<CompiledKernel> start_compiling(const KernelRequest& request) override;
  LoadedKernel& load(const std::filesystem::path& binary, const KernelRequest& request);

  GpuMemory memory_;
  // By their binaries. They stay loaded, as queued launches may outlive a kernel's handle.
  std::map<std::filesystem::path, LoadedKernel> loaded_;
  CompileQueue<std::filesystem::path> compiler_;
};

}  // namespace weft
