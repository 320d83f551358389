// Opens an AMD GPU.
#include <unistd.h>

#include "runtime/devices/vendor_driver.hpp"

namespace weft {
namespace {

// Only hipDeviceProp_t tells it, as in "gfx90a:sramecc+:xnack-", at a place that differs between
// versions. In all of them it is the only text after the model's name.
std::string architecture_of(const VendorGpu& gpu, const HipCalls& hip) {
  constexpr std::size_t model_bytes = 256;
  std::string properties(HipCalls::properties_bytes, '\0');
  gpu.check<Unavailable>(hip.properties(properties.data(), gpu.device), "ask about the GPU");
  const std::size_t first = properties.find("gfx", model_bytes);
  if (first == std::string::npos) throw Unavailable("the GPU's architecture is not known");
  return properties.substr(first,
                           properties.find_first_not_of("0123456789abcdefgx", first) - first);
}

}  // namespace

std::unique_ptr<GpuDriver> make_hip_driver(const SharedLibrary& library, int local_rank) {
  const HipCalls hip{library};
  VendorGpu gpu{.calls = {library, Vendor::amd},
                .error_text = hip.error_text,
                .allow_local_bytes = [](void* /*function*/, int /*bytes*/) { return 0; }};
  gpu.choose_device(local_rank);
  gpu.make_current = [use = hip.use_device, device = gpu.device] { return use(device); };
  gpu.check<Unavailable>(gpu.make_current(), "use the GPU");

  gpu.properties = properties_of(architecture_of(gpu, hip));
  gpu.properties.multiprocessors = gpu.attribute(HipCalls::multiprocessors);
  gpu.properties.features.largest_group = gpu.attribute(HipCalls::largest_group);
  gpu.properties.features.local_bytes = gpu.attribute(HipCalls::most_local_bytes);
  gpu.compiler = open_hiprtc(gpu.properties.architecture);
  return make_vendor_driver(std::move(gpu));
}

OpenedDriver open_hip(int local_rank) {
  // Asking the kernel first spares a machine with no such GPU the loading of large libraries.
  if (access("/dev/kfd", F_OK) != 0) return {.absence = "AMD's driver, /dev/kfd, was not found"};
  const SharedLibrary library({"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"},
                              toolkit_folders({"ROCM_PATH"}, "/opt/rocm"));
  if (!library)
    return {.absence = "libamdhip64 was not found on the library path or under ROCM_PATH"};
  try {
    return {.driver = make_hip_driver(library, local_rank)};
  } catch (const Unavailable& reason) {
    return {.absence = reason.what(), .is_installed = true};
  }
}

}  // namespace weft
