#include "runtime/devices/opencl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "base/kept_signals.hpp"
#include "base/text.hpp"
#include "runtime/devices/opencl_driver.hpp"

namespace weft {
namespace {

// Empty if the driver does not know the question.
template <class T>
std::vector<T> answers(OpenClCalls::Ask ask, void* object, unsigned question) {
  std::size_t bytes = 0;
  if (ask(object, question, 0, nullptr, &bytes) != 0) return {};
  std::vector<T> values(bytes / sizeof(T));
  ask(object, question, values.size() * sizeof(T), values.data(), nullptr);
  return values;
}

std::string answer_in_words(OpenClCalls::Ask ask, void* object, unsigned question) {
  std::vector<char> letters = answers<char>(ask, object, question);
  letters.push_back('\0');
  return std::string(trimmed(letters.data()));
}

struct OpenClCandidate {
  using Calls = OpenClCalls;
  const Calls* calls;
  void* platform;
  void* device;

  template <class T = Calls::Flags>
  [[nodiscard]] T number(unsigned question, T otherwise = 0) const {
    const std::vector<T> values = answers<T>(calls->ask_device, device, question);
    return values.empty() ? otherwise : values.front();
  }
  [[nodiscard]] bool has(unsigned question, Calls::Flags flags) const {
    return (number(question) & flags) == flags;
  }
  [[nodiscard]] std::string text(unsigned question) const {
    return answer_in_words(calls->ask_device, device, question);
  }

  [[nodiscard]] bool is_cpu() const { return has(Calls::device_type, Calls::cpu_type); }

  // Empty if it can run kernels.
  [[nodiscard]] std::string lack() const {
    constexpr std::size_t group_of_a_reduction = 256;
    std::vector<const char*> missing;
    if (number(Calls::double_precision) == 0) missing.push_back("double precision");
    if (text(Calls::intermediate_languages).find("SPIR-V") == std::string::npos)
      missing.push_back("SPIR-V");
    if (!has(Calls::virtual_memory, Calls::shares_buffers))
      missing.push_back("shared virtual memory");
    // OpenCL 2 has them, and does not know the question.
    if (number<unsigned>(Calls::generic_pointers, 1) == 0) missing.push_back("generic pointers");
    if (number<unsigned>(Calls::address_bits) != 64) missing.push_back("addresses of 64 bits");
    if (number(Calls::largest_group) < group_of_a_reduction)
      missing.push_back("groups of 256 work-items");
    if (missing.empty()) return "";
    return fmt::format("{} lacks {}", text(Calls::device_name), fmt::join(missing, ", "));
  }

  [[nodiscard]] auto merit() const {
    return std::tuple{has(Calls::device_type, Calls::gpu_type),
                      number<unsigned>(Calls::shares_host_memory) == 0,
                      number<unsigned>(Calls::compute_units)};
  }

  // Sub-groups and tiles branch independently, which takes the driver's non-uniform operations.
  // Without those, each work-item is a sub-group by itself. Of Intel's widths, 32 would leave each
  // lane half the registers.
  [[nodiscard]] int sub_group_width() const {
    const std::string all = text(Calls::extensions);
    const std::vector<std::string_view> known = words_of(all);
    for (const char* needed : {"cl_khr_subgroup_shuffle", "cl_khr_subgroup_ballot",
                               "cl_khr_subgroup_non_uniform_vote"}) {
      if (std::ranges::count(known, needed) == 0) return 1;
    }
    const auto widths = answers<std::size_t>(calls->ask_device, device, Calls::sub_group_widths);
    for (const int width : {16, 32, 8}) {
      if (std::ranges::count(widths, width) > 0) return width;
    }
    return 1;
  }

  // The tiles of one card have one address, but each has a name of its own.
  [[nodiscard]] std::string place() const {
    if (is_cpu()) return "the CPU";
    auto bytes = answers<unsigned char>(calls->ask_device, device, Calls::unique_name);
    if (bytes.empty())
      bytes = answers<unsigned char>(calls->ask_device, device, Calls::pci_address);
    return fmt::format("{:02x}", fmt::join(bytes, ""));
  }

  [[nodiscard]] OpenClGpu described() const {
    // A driver for a CPU offers far more of each than kernels are written for.
    constexpr Calls::Flags largest_group = Features{}.largest_group;
    constexpr Calls::Flags most_local_bytes = 128 << 10;
    const Features features{
        .sub_group_width = sub_group_width(),
        .largest_group = static_cast<int>(std::min(number(Calls::largest_group), largest_group)),
        .local_bytes = std::min(number(Calls::local_bytes), most_local_bytes)};
    const SpirvTarget target{
        .sub_group_width = features.sub_group_width,
        .local_bytes = features.local_bytes,
        .has_float_atomics = has(Calls::float_atomics, Calls::global_and_local_addition) &&
                             has(Calls::double_atomics, Calls::global_and_local_addition)};
    const std::string driver = answer_in_words(calls->ask_platform, platform, Calls::platform_name);
    return {.calls = *calls,
            .device = device,
            .properties = {.name = "opencl",
                           .model = text(Calls::device_name) + (is_cpu() ? ", on the CPU" : ""),
                           .architecture = driver + " " + text(Calls::driver_version),
                           .target_file = "kernel/targets/opencl.hpp",
                           .features = features,
                           .multiprocessors = number<int>(Calls::compute_units),
                           .memory_bytes = number(Calls::memory_bytes),
                           .place = place()},
            .largest_allocation = number(Calls::largest_allocation),
            .reaches_all_memory = has(Calls::virtual_memory, Calls::shares_all_memory),
            .compiler = SpirvCompiler(target)};
  }
};

// Calls list(room, handles, count) twice, as OpenCL wants.
std::vector<void*> listed(auto list) {
  unsigned count = 0;
  if (list(0, nullptr, &count) != 0) return {};
  std::vector<void*> handles(count);
  list(count, handles.data(), nullptr);
  return handles;
}

std::unique_ptr<GpuDriver> open_best(std::vector<OpenClCandidate> all, int local_rank) {
  std::vector<std::string> lacks;
  std::erase_if(all, [&](const OpenClCandidate& candidate) {
    const std::string lack = candidate.lack();
    if (!lack.empty() && std::ranges::count(lacks, lack) == 0) lacks.push_back(lack);
    return !lack.empty();
  });
  if (all.empty()) throw Unavailable(fmt::to_string(fmt::join(lacks, "; ")));

  const OpenClCandidate best = std::ranges::max(all, {}, &OpenClCandidate::merit);
  std::erase_if(all, [&](const OpenClCandidate& other) {
    return other.platform != best.platform ||
           other.text(OpenClCalls::device_name) != best.text(OpenClCalls::device_name);
  });
  return make_opencl_driver(all[local_rank % all.size()].described());
}

}  // namespace

OpenedDriver open_opencl(const OpenClCalls& calls, int local_rank, OpenClDevices among) {
  const KeptSignals signals;  // From the LLVM in a driver.
  const std::vector<void*> platforms = listed(calls.platforms);
  if (platforms.empty()) {
    return {.absence =
                "OpenCL's loader finds no platform: no driver is registered in "
                "/etc/OpenCL/vendors, or in the folder that OCL_ICD_VENDORS names"};
  }
  const auto type = among == OpenClDevices::gpus ? OpenClCalls::gpu_type : OpenClCalls::any_type;
  std::vector<OpenClCandidate> all;
  for (void* platform : platforms) {
    for (void* device :
         listed([&](auto... room) { return calls.devices(platform, type, room...); }))
      all.push_back({&calls, platform, device});
  }
  if (all.empty()) return {.absence = "OpenCL's drivers find no GPU"};
  try {
    return {.driver = open_best(std::move(all), local_rank)};
  } catch (const Unavailable& reason) {
    return {.absence = reason.what(), .is_installed = true};
  }
}

OpenedDriver open_opencl(int local_rank, OpenClDevices among) {
  const SharedLibrary library({"libOpenCL.so.1"});
  if (!library) return {.absence = "OpenCL's loader, libOpenCL.so.1, was not found"};
  if (!library.has("clCreateProgramWithIL"))
    return {.absence =
                library.file().string() + " is older than OpenCL 2.1, so it takes no SPIR-V"};
  return open_opencl(OpenClCalls{library}, local_rank, among);
}

}  // namespace weft
