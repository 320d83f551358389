// Finds out which kernels some work would ask of a GPU, without compiling or running any.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "runtime/devices/gpu_compiler.hpp"
#include "runtime/engine.hpp"

namespace weft {

class IdleGpu final : public Device {
 public:
  explicit IdleGpu(const std::string& architecture)
      : features_(properties_of(architecture).features) {}

  [[nodiscard]] std::string name() const override { return "idle"; }
  [[nodiscard]] std::string model() const override { return "idle"; }
  [[nodiscard]] int pack_bytes() const override { return sizeof(float); }
  [[nodiscard]] Features features() const override { return features_; }

  void* allocate(std::size_t bytes) override { return std::calloc(bytes, 1); }
  void release(void* memory, std::size_t /*bytes*/) noexcept override { std::free(memory); }
  void upload(void* to, const void* from, std::size_t bytes) override { copy(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override { copy(to, from, bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes > 0) std::memmove(to, from, bytes);
  }
  void zero(void* memory, std::size_t bytes) override {
    std::fill_n(static_cast<char*>(memory), bytes, 0);
  }
  std::function<void()> start_download(void* to, const void* from, std::size_t bytes) override {
    return [=, this] { copy(to, from, bytes); };
  }
  void synchronize() override {}
  void finish_compiling() override {}

 private:
  struct IdleKernel final : CompiledKernel {
    void launch(const void*, Index, Index, std::span<double>) override {}
    void reduce_on_device(const void*, Index, double*) override {}
    void launch_groups(const void*, Extent, Extent) override {}
    void wait() override {}
  };

  std::shared_ptr<CompiledKernel> start_compiling(const KernelRequest& /*request*/) override {
    return std::make_shared<IdleKernel>();
  }

  Features features_;
};

// With Survey::check these are all the variants, and otherwise the defaults.
inline std::vector<KernelRequest> kernels_asked_for(const std::string& architecture, Survey survey,
                                                    const std::function<void(Engine&)>& work) {
  Engine engine(Communicator::self(),
                {.device = "cpu", .tuning = {.measure = false, .survey = survey}});
  // The tuner still refers to the first device.
  const auto first = std::exchange(engine.device, std::make_unique<IdleGpu>(architecture));
  work(engine);
  return engine.device->requests();
}

}  // namespace weft
