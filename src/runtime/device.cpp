#include "runtime/device.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/spelling.hpp"
#include "runtime/buffer.hpp"
#include "runtime/devices/cpu.hpp"
#include "runtime/devices/emulator.hpp"
#include "runtime/devices/gpu.hpp"
#include "runtime/devices/opencl.hpp"
#include "runtime/groups.hpp"
#include "runtime/kernel.hpp"

namespace weft {
namespace {

OpenedDriver open_gpu(const std::string& name, int local_rank) {
  if (name == "cuda") return open_cuda(local_rank);
  if (name == "hip") return open_hip(local_rank);
  if (name == "opencl") return open_opencl(local_rank);
  if (name == "emulated") return {.driver = open_emulator(EmulatedGpu::sm_90)};
  if (name == "emulated-64") return {.driver = open_emulator(EmulatedGpu::gfx90a)};
  throw InputError({.key = "--device"}, "there is no device '" + name + "'",
                   suggest_name(name, device_names()));
}

// A driver that starts says little of its compiler, nor of whether the GPU is free to be used.
void prove(Device& gpu) {
  struct Arguments {
    double* value;
  };
  const Kernel<Arguments> twice(gpu, {.type = "Twice", .generated = R"(
    struct Twice {
      double* value;
      WEFT_FUNCTION void operator()(Index i) const { value[i] *= 2; }
    };)"});
  Buffer<double> value(gpu, std::vector{21.0});
  twice.launch(1, {value.data()});
  if (value.to_host().front() != 42) throw KernelError("a trial kernel gave a wrong result");
}

// Null if there is none that works.
std::unique_ptr<Device> default_gpu(int threads, Timers& timers, int local_rank, const Log& log) {
  for (const std::string vendor : {"cuda", "hip", "opencl"}) {
    OpenedDriver opened = vendor == "opencl" ? open_opencl(local_rank, OpenClDevices::gpus)
                                             : open_gpu(vendor, local_rank);
    try {
      if (opened.driver) {
        auto gpu = std::make_unique<GpuDevice>(std::move(opened.driver), timers, threads);
        prove(*gpu);
        return gpu;
      }
    } catch (const InputError&) {
      throw;  // Of the cache, which the CPU needs as much.
    } catch (const std::exception& failure) {
      const std::string_view reason = failure.what();
      opened = {.absence = std::string(reason.substr(0, reason.find('\n'))), .is_installed = true};
    }
    if (opened.is_installed) log(fmt::format("Not using {}: {}", vendor, opened.absence));
  }
  return nullptr;
}

}  // namespace

std::shared_ptr<CompiledKernel> Device::compile(const KernelSource& source,
                                                std::size_t argument_bytes) {
  check_groups(source, features());
  const KernelRequest request{source, argument_bytes};
  if (std::ranges::find(requests_, request) == requests_.end()) requests_.push_back(request);
  return start_compiling(request);
}

std::vector<std::string> device_names() {
  return {"cpu", "cuda", "hip", "opencl", "emulated", "emulated-64"};
}

DeviceReport look_for_device(const std::string& name) {
  if (name == "cpu") return {true, this_processor().model};
  const OpenedDriver gpu = open_gpu(name, 0);
  if (!gpu.driver) return {false, gpu.absence};
  const GpuProperties& properties = gpu.driver->properties();
  return {true, fmt::format("{} ({}, {:.0f} GiB)", properties.model, properties.architecture,
                            static_cast<double>(properties.memory_bytes) / (1 << 30))};
}

std::unique_ptr<Device> make_device(const std::string& name, int threads, Timers& timers,
                                    int local_rank, const Log& log) {
  if (name.empty()) {
    if (auto gpu = default_gpu(threads, timers, local_rank, log)) return gpu;
  }
  if (name.empty() || name == "cpu") return std::make_unique<CpuDevice>(threads, timers);
  OpenedDriver gpu = open_gpu(name, local_rank);
  if (!gpu.driver) {
    throw InputError(
        {.key = "--device"}, fmt::format("{} cannot be used: {}", name, gpu.absence),
        "install what is missing, or choose a device that `weft info` lists as present");
  }
  return std::make_unique<GpuDevice>(std::move(gpu.driver), timers, threads);
}

}  // namespace weft
