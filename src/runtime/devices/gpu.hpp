// A GPU as a device, whichever driver runs it.
#pragma once

#include <array>
#include <filesystem>
#include <map>

#include "kernel/gpu_launch.hpp"
#include "runtime/devices/compile_queue.hpp"
#include "runtime/devices/gpu_clock.hpp"
#include "runtime/devices/gpu_driver.hpp"

namespace weft {

class GpuDevice final : public Device {
 public:
  GpuDevice(std::unique_ptr<GpuDriver> driver, Timers& timers, int threads = 1);
  ~GpuDevice() override;

  [[nodiscard]] std::string name() const override { return properties().name; }
  [[nodiscard]] std::string model() const override { return properties().model; }
  // Too narrow for two numbers of any kind: a work-item has one lane.
  [[nodiscard]] int pack_bytes() const override { return sizeof(float); }
  [[nodiscard]] Features features() const override { return properties().features; }
  [[nodiscard]] const GpuProperties& properties() const { return driver_->properties(); }

  // With so many ranks on it, each may count on an equal part of its memory.
  void share_among(int ranks) { sharers_ = ranks; }
  [[nodiscard]] std::size_t own_bytes() const { return properties().memory_bytes / sharers_; }

  void* allocate(std::size_t bytes) override;
  // Queued work may still use the memory, so the driver gets it back once that is done.
  void release(void* memory, std::size_t bytes) noexcept override;
  void upload(void* to, const void* from, std::size_t bytes) override;
  void download(void* to, const void* from, std::size_t bytes) override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void zero(void* memory, std::size_t bytes) override;
  std::function<void()> start_download(void* to, const void* from, std::size_t bytes) override;
  void synchronize() override;
  // The first call runs it, and the second makes the graph, unless the first involved the host.
  std::function<void()> repeatable(std::function<void()> work) override;
  [[nodiscard]] Counts counts() const override { return counts_; }
  TouchedBytes touched_by(const std::function<void()>& work) override;
  // For a vendor's library, which must keep its work in order with the kernels.
  [[nodiscard]] GpuDriver& driver() const { return *driver_; }
  // Counts as one of the host's waits.
  void wait_for(GpuEvent& event) {
    ++counts_.waits;
    event.wait();
  }

  void finish_compiling() override { compiler_.finish(); }

 private:
  class Download;
  class GpuKernel;
  class Replay;

  struct LoadedKernel {
    std::unique_ptr<GpuModule> module;
    kernel::GpuDescription description{};
  };
  // One part of a ring of pinned memory. It is filled again once the stream has reached `vacated`.
  struct Segment {
    std::byte* memory = nullptr;
    std::unique_ptr<GpuEvent> vacated;
  };
  static constexpr std::size_t segment_bytes = std::size_t{1} << 20;

  std::shared_ptr<CompiledKernel> start_compiling(const KernelRequest& request) override;
  LoadedKernel& load(const std::filesystem::path& binary, const KernelRequest& request);
  // Room for one launch to work in. The next call may take it away.
  void* scratch(std::size_t bytes);
  // A zero for one launch to count with, which it must leave as it found it.
  unsigned* counter();
  std::byte* pin(std::size_t bytes);
  // Pinned room for one copy on the main stream, of at most a segment.
  std::byte* stage(std::size_t bytes);
  void free_released() noexcept;
  void count_launch();
  void wait_for_main_stream();

  std::unique_ptr<GpuDriver> driver_;
  GpuClock clock_;
  Counts counts_;
  int sharers_ = 1;
  std::size_t bytes_in_use_ = 0;
  std::vector<void*> released_;
  void* scratch_ = nullptr;
  std::size_t scratch_bytes_ = 0;
  void* counter_ = nullptr;
  std::vector<void*> pinned_;
  std::array<Segment, 4> ring_;
  std::size_t segment_ = 0;
  std::size_t filled_ = 0;
  std::multimap<std::size_t, std::byte*> idle_landings_;  // For side downloads, by their size.
  // By their binaries. They stay loaded, as queued launches may outlive a kernel's handle.
  std::map<std::filesystem::path, LoadedKernel> loaded_;
  CompileQueue<std::filesystem::path> compiler_;
};

}  // namespace weft
