#include "runtime/devices/gpu_compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <vector>

#include "runtime/devices/rtc_calls.hpp"

namespace weft {
namespace {

std::string first_error(const std::string& log) {
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("error") != std::string::npos) return line;
  }
  return "the compiler gives no reason";
}

GpuBinary run(const RtcCalls& calls, const std::string& text,
              const std::vector<std::string>& options) {
  void* program = nullptr;
  if (calls.create(&program, text.c_str(), "kernel", 0, nullptr, nullptr) != 0) {
    throw KernelError("the compiler could not start");
  }
  const std::shared_ptr<void> owner(nullptr, [&](void*) { calls.destroy(&program); });
  const auto fetch = [&](auto get_size, auto get) {
    std::size_t size = 0;
    get_size(program, &size);
    std::string bytes(size, '\0');
    if (size > 0) get(program, bytes.data());
    return bytes;
  };

  std::vector<const char*> words(options.size());
  std::ranges::transform(options, words.begin(), &std::string::c_str);
  const int status = calls.compile(program, static_cast<int>(words.size()), words.data());
  std::string log = fetch(calls.log_size, calls.log);
  std::erase(log, '\0');
  if (status != 0)
    throw KernelError(fmt::format("it does not compile: {}\n{}", first_error(log), log));
  return {fetch(calls.code_size, calls.code), log};
}

bool knows(const SharedLibrary& nvrtc, const std::string& architecture) {
  const NvrtcCalls calls{nvrtc};
  int count = 0;
  calls.architecture_count(&count);
  std::vector<int> numbers(count);
  calls.architectures(numbers.data());
  return std::ranges::any_of(
      numbers, [&](int number) { return fmt::format("sm_{}", number) == architecture; });
}

std::string version_of(const RtcCalls& calls) {
  int major = 0;
  int minor = 0;
  calls.version(&major, &minor);
  return fmt::format("{}.{}", major, minor);
}

GpuCompiler nvrtc_from(const SharedLibrary& library, const std::string& architecture) {
  const RtcCalls calls{library, "nvrtc", "CUBIN"};
  const std::string version = version_of(calls);
  // NVRTC will ask for this by name, and find it outside the system's path only if it is loaded.
  const SharedLibrary builtins({"libnvrtc-builtins.so." + version}, {library.file().parent_path()});
  const std::vector<std::string> options{"--gpu-architecture=" + architecture, "--std=c++20",
                                         "--device-as-default-execution-space",
                                         "--ptxas-options=-v"};
  return {.name = "NVRTC " + version,
          .settings = fmt::to_string(fmt::join(options, " ")),
          .compile = [=](const std::string& text) { return run(calls, text, options); }};
}

}  // namespace

GpuCompiler open_nvrtc(const std::string& architecture, int latest_major) {
  constexpr int first_with_cpp20 = 12;
  const auto folders = toolkit_folders({"CUDA_HOME", "CUDA_PATH"}, "/usr/local/cuda");
  std::string unfit;
  for (int major = latest_major; major >= first_with_cpp20; --major) {
    const SharedLibrary library({fmt::format("libnvrtc.so.{}", major)}, folders);
    if (!library) continue;
    if (knows(library, architecture)) return nvrtc_from(library, architecture);
    unfit = version_of({library, "nvrtc", "CUBIN"});
  }
  if (!unfit.empty()) {
    throw Unavailable(fmt::format(
        "NVRTC {} does not compile for {}: put one that does on the library path or under "
        "CUDA_HOME (before sm_75, that is CUDA 12's)",
        unfit, architecture));
  }
  throw Unavailable(fmt::format(
      "no NVRTC for {} was found: it needs CUDA {} or later, but no later than the driver's, on "
      "the library path or under CUDA_HOME",
      architecture, first_with_cpp20));
}

GpuCompiler open_hiprtc(const std::string& architecture) {
  std::vector<std::string> names{"libhiprtc.so.7", "libhiprtc.so.6"};
  // ROCm 5 crashes on later architectures. At first its hiprtc was part of the runtime.
  if (!architecture.starts_with("gfx94") && !architecture.starts_with("gfx95")) {
    names.insert(names.end(), {"libhiprtc.so.5", "libamdhip64.so.5"});
  }
  const SharedLibrary library(names, toolkit_folders({"ROCM_PATH"}, "/opt/rocm"));
  if (!library) {
    throw Unavailable(fmt::format(
        "no hiprtc for {} was found on the library path or under ROCM_PATH", architecture));
  }
  const RtcCalls calls{library, "hiprtc", "Code"};
  // The hardware's atomic additions are unsafe only in memory shared with the host, which no kernel
  // sees. Without them, each is a loop of compare-and-swap.
  std::vector<std::string> options{"--gpu-architecture=" + architecture, "-std=c++20", "-O3",
                                   "-munsafe-fp-atomics"};
  // Reading HIP's header takes ten times as long as a small kernel, but only later releases can
  // leave it out.
  options.emplace_back("--hiprtc-no-builtin-header");
  try {
    run(calls, "__attribute__((global)) void probe() {}", options);
  } catch (const KernelError&) {
    options.pop_back();
  }
  // hiprtc's own version number does not follow its releases, but its file's name does.
  return {.name = "hiprtc in " + library.file().filename().string(),
          .settings = fmt::to_string(fmt::join(options, " ")),
          .compile = [=](const std::string& text) { return run(calls, text, options); }};
}

GpuProperties properties_of(const std::string& architecture) {
  constexpr std::size_t kibibyte = 1024;
  if (architecture.starts_with("gfx")) {
    return {.name = "hip",
            .architecture = architecture,
            .target_file = "kernel/targets/hip.hpp",
            .features = {.sub_group_width = architecture.starts_with("gfx9") ? 64 : 32,
                         .local_bytes = 64 * kibibyte,
                         .matrix_cores = architecture == "gfx90a" || architecture == "gfx942" ||
                                         architecture == "gfx950"}};
  }
  const bool ampere = architecture == "sm_80";
  // Blackwell's B200 has Hopper's units for doubles. Its other models have hardly any.
  const bool hopper = architecture == "sm_90" || architecture == "sm_100";
  std::size_t local_kibibytes = 48;
  if (ampere) local_kibibytes = 163;
  if (hopper) local_kibibytes = 227;
  return {.name = "cuda",
          .architecture = architecture,
          .target_file = "kernel/targets/cuda.hpp",
          .features = {.sub_group_width = 32,
                       .local_bytes = local_kibibytes * kibibyte,
                       .tensor_cores = ampere || hopper,
                       .bulk_copies = hopper}};
}

}  // namespace weft
