// The host's own cores and memory as a device.
#pragma once

#include "runtime/device.hpp"
#include "runtime/devices/compile_queue.hpp"
#include "runtime/devices/fibers.hpp"
#include "runtime/devices/host_compiler.hpp"

namespace weft {

class CpuDevice : public Device {
 public:
  using Compiler = CompileQueue<std::shared_ptr<const kernel::CpuEntry>>;

  CpuDevice(int threads, Timers& timers);

  [[nodiscard]] std::string name() const override { return "cpu"; }
  [[nodiscard]] std::string model() const override { return processor_.model; }
  [[nodiscard]] int pack_bytes() const override { return processor_.pack_bytes; }
  [[nodiscard]] Features features() const override { return {}; }

  void* allocate(std::size_t bytes) override;
  void release(void* memory, std::size_t bytes) noexcept override;
  void upload(void* to, const void* from, std::size_t bytes) override;
  void download(void* to, const void* from, std::size_t bytes) override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void zero(void* memory, std::size_t bytes) override;
  std::function<void()> start_download(void* to, const void* from, std::size_t bytes) override;
  void synchronize() override {}

  void finish_compiling() override { compiler_.finish(); }

 private:
  std::shared_ptr<CompiledKernel> start_compiling(const KernelRequest& request) override;

  Processor processor_ = this_processor();
  std::size_t allocations_ = 0;
  std::vector<std::unique_ptr<Fibers>>
      fibers_;  // For each part of a launch, once it has run a group.
  Compiler compiler_;
};

}  // namespace weft
