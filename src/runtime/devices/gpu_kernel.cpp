// Launches each kind of kernel on a GPU: the host's side of kernel/gpu_entry.hpp.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "runtime/devices/gpu.hpp"
#include "runtime/groups.hpp"
#include "runtime/kernel_text.hpp"

namespace weft {
namespace {

using kernel::GpuKind;

// Beyond these, a group takes several turns. HIP counts a launch's work-items in 32 bits.
constexpr Index most_groups = Index{1} << 21;
constexpr Index most_reducing_groups = 4096;
constexpr Index groups_in_scratch_per_multiprocessor = 4;
// So that combining the work-items' results is a small part of a reduction.
constexpr Index fewest_reduced_items = 4;

Index covering(Index items, Index size) { return (items + size - 1) / size; }

std::array<unsigned, 3> narrowed(Extent size) {
  return {static_cast<unsigned>(size.x), static_cast<unsigned>(size.y),
          static_cast<unsigned>(size.z)};
}

}  // namespace

class GpuDevice::GpuKernel final : public CompiledKernel {
 public:
  GpuKernel(const KernelRequest& request, GpuDevice& gpu)
      : request_(request),
        gpu_(gpu),
        job_(gpu.compiler_.start(gpu_kernel_text(request, gpu.properties()))) {}

  void wait() override {
    if (loaded_ != nullptr) return;
    naming_failures(request_.source, [&] {
      LoadedKernel& loaded = gpu_.load(job_->wait(), request_);
      const std::size_t needed = loaded.description.local_bytes;
      if (needed > gpu_.features().local_bytes) {
        throw KernelError(fmt::format("it needs {} bytes of local memory, but the device has {}",
                                      needed, gpu_.features().local_bytes));
      }
      if (loaded.description.group_size > loaded.module->largest_group()) {
        throw KernelError(fmt::format("it needs groups of {}, but the device allows it {}",
                                      loaded.description.group_size,
                                      loaded.module->largest_group()));
      }
      loaded_ = &loaded;
    });
  }

  void launch(const void* arguments, Index begin, Index end, std::span<double> results) override {
    wait();
    const kernel::GpuDescription& description = loaded_->description;
    if (description.kind == GpuKind::groups) {
      launch_groups(arguments, {end}, {});
      return;
    }
    // An empty reduction still gives its neutral element.
    if (end <= begin && description.kind != GpuKind::reduction) return;
    const void* scratch = run(arguments, {.begin = begin, .end = {{end, 1, 1}}},
                              {groups_for(end - begin)}, {description.group_size});
    const std::size_t count = std::min<std::size_t>(results.size(), description.results);
    try {
      gpu_.download(results.data(), scratch, count * sizeof(double));
    } catch (const KernelError&) {
      // The emulator has stopped at a fault, perhaps with some groups counted.
      gpu_.zero(gpu_.counter(), sizeof(unsigned));
      throw;
    }
  }

  void reduce_on_device(const void* arguments, Index count, double* results) override {
    wait();
    run(arguments, {.end = {{count, 1, 1}}, .results = results}, {groups_for(count)},
        {loaded_->description.group_size});
  }

  void launch_groups(const void* arguments, Extent range, Extent asked) override {
    wait();
    if (loaded_->description.kind != GpuKind::groups) {
      launch(arguments, 0, range.count(), {});
      return;
    }
    Features features = gpu_.features();
    features.largest_group = std::min(features.largest_group, loaded_->module->largest_group());
    const Extent size =
        group_size_for(request_.source, loaded_->description.group_size, asked, range, features);
    const Extent groups = groups_covering(range, size);
    if (std::max({groups.x, groups.y, groups.z}) > std::numeric_limits<int>::max()) {
      throw KernelError(request_.source.type + ": its range has too many groups");
    }
    if (groups.count() > 0) run(arguments, {.end = {{range.x, range.y, range.z}}}, groups, size);
  }

 private:
  // For a reduction this depends on the count alone, and so does the order of its sums.
  [[nodiscard]] Index groups_for(Index items) const {
    const kernel::GpuDescription& description = loaded_->description;
    if (description.kind == GpuKind::reduction) {
      return std::clamp<Index>(covering(items, description.group_size * fewest_reduced_items), 1,
                               most_reducing_groups);
    }
    if (description.kind == GpuKind::for_each) {
      return std::min(covering(items, description.group_size), most_groups);
    }
    if (description.scratch_bytes == 0) return std::min(items, most_groups);
    return std::min(items,
                    groups_in_scratch_per_multiprocessor * gpu_.properties().multiprocessors);
  }

  // Gives the launch's scratch memory.
  void* run(const void* arguments, kernel::GpuFrame frame, Extent groups, Extent group_size) {
    constexpr Index alignment = 256;
    const kernel::GpuDescription& description = loaded_->description;
    const std::size_t bytes = request_.argument_bytes;
    const bool fits = kernel::fits_in_parameter(bytes);
    const Index set_aside = fits ? 0 : covering(bytes, alignment) * alignment;
    if (description.kind == GpuKind::reduction) frame.arrivals = gpu_.counter();
    auto* scratch = static_cast<std::byte*>(
        gpu_.scratch(set_aside + groups.count() * description.scratch_bytes));
    frame.arguments = scratch;
    frame.scratch = scratch + set_aside;
    if (frame.results == nullptr) frame.results = static_cast<double*>(frame.scratch);

    alignas(kernel::GpuFrame) std::array<std::byte, kernel::largest_parameter> parameter;
    std::size_t parameter_bytes = sizeof frame;
    std::memcpy(parameter.data(), &frame, sizeof frame);
    if (fits) {
      std::memcpy(parameter.data() + sizeof frame, arguments, bytes);
      parameter_bytes += covering(bytes, alignof(kernel::GpuFrame)) * alignof(kernel::GpuFrame);
    } else {
      gpu_.upload(scratch, arguments, bytes);
    }
    gpu_.count_launch();
    naming_failures(request_.source, [&] {
      loaded_->module->launch({narrowed(groups), narrowed(group_size),
                               static_cast<std::size_t>(description.local_bytes)},
                              parameter.data(), parameter_bytes);
    });
    return frame.scratch;
  }

  KernelRequest request_;
  GpuDevice& gpu_;
  std::shared_ptr<CompileQueue<std::filesystem::path>::Job> job_;
  LoadedKernel* loaded_ = nullptr;
};

std::shared_ptr<CompiledKernel> GpuDevice::start_compiling(const KernelRequest& request) {
  return std::make_shared<GpuKernel>(request, *this);
}

auto GpuDevice::load(const std::filesystem::path& binary, const KernelRequest& request)
    -> LoadedKernel& {
  if (const auto known = loaded_.find(binary); known != loaded_.end()) return known->second;
  LoadedKernel kernel;
  try {
    kernel.module = driver_->load(binary);
  } catch (const KernelError&) {
    // The cache's entry may have been damaged since it was checked.
    std::error_code ignored;
    std::filesystem::remove(binary, ignored);
    kernel.module = driver_->load(driver_->compile(gpu_kernel_text(request, properties())));
  }
  kernel.module->read_global("weft_description", &kernel.description, sizeof kernel.description);
  return loaded_[binary] = std::move(kernel);
}

}  // namespace weft
