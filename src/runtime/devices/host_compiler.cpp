#include "runtime/devices/host_compiler.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "base/descriptor.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "runtime/cache.hpp"
#include "runtime/devices/child_process.hpp"
#include "runtime/shared_cache.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

void compile(const std::string& text, std::vector<std::string> command, const fs::path& library) {
  const std::string fix = "install g++ 12 or later, or set WEFT_CXX to a C++20 compiler";
  const fs::path compiler = find_kernel_compiler();
  if (compiler.empty()) {
    throw InputError({}, "no compiler for the kernels was found, and the cache lacks one of them",
                     fix + "; or run `weft check --fill-cache` on a like processor that has one");
  }

  const fs::path source = library.string() + ".cpp";
  const fs::path log = library.string() + ".log";
  write_to_cache(source, text);
  command.insert(command.begin(), compiler);
  command.insert(command.end(), {source, "-o", library, "-lm", "-lc"});
  if (!run_program(command, log)) {
    // With no room for the library, there may be none for the compiler's message either.
    write_to_cache(library, std::string(1 << 20, ' '));
    if (const std::string mistake = first_mistake(log); !mistake.empty()) {
      throw KernelError(fmt::format("it does not compile: {}\nall of {}'s messages are in {}",
                                    mistake, compiler.string(), log.string()));
    }
    throw InputError({},
                     fmt::format("{} could not compile a kernel; its messages are in {}",
                                 compiler.string(), log.string()),
                     fix);
  }
  fs::remove(source);
  fs::remove(log);
}

// Nodes of one architecture differ in the others, by their firmware and their kernel.
bool is_instruction_set(std::string_view flag) {
  constexpr std::array families{"sse", "ssse", "avx", "amx",   "fma",    "bmi",  "f16c",
                                "xop", "gfni", "abm", "movbe", "popcnt", "vaes", "apx"};
  return std::ranges::any_of(families, [&](const char* name) { return flag.starts_with(name); });
}

// The loader takes a path that it has seen for the same library, and descriptors are used again. So
// each path spells another number, in steps that lead nowhere.
void* open_from_memory(const std::string& bytes) {
  static std::atomic<std::uint64_t> opened = 0;
  const Descriptor file(memfd_create("weft-kernel", MFD_CLOEXEC));
  if (write(file.number(), bytes.data(), bytes.size()) != std::ssize(bytes)) return nullptr;
  std::string path = "/proc/self/fd/";
  for (std::uint64_t bits = ++opened; bits > 0; bits /= 2) path += bits % 2 == 0 ? "//" : "./";
  return dlopen((path + std::to_string(file.number())).c_str(), RTLD_NOW | RTLD_LOCAL);
}

}  // namespace

fs::path find_kernel_compiler() {
  if (const std::string chosen = environment("WEFT_CXX"); !chosen.empty()) {
    return find_program(chosen);
  }
  for (const char* name : {"g++", "clang++", "c++"}) {
    if (fs::path found = find_program(name); !found.empty()) return found;
  }
  return {};
}

Processor this_processor() {
  Processor processor;
  std::string features;
  std::ifstream lines("/proc/cpuinfo");
  for (std::string line; std::getline(lines, line) && !line.empty();) {
    const std::string value = line.substr(std::min(line.find(':') + 2, line.size()));
    if (line.starts_with("model name") || line.starts_with("CPU part")) processor.model = value;
    if (line.starts_with("flags") || line.starts_with("Features")) features = value + " ";
    const std::string_view name = trimmed(std::string_view(line).substr(0, line.find(':')));
    for (const char* part : {"vendor_id", "cpu family", "model", "CPU part", "Features"}) {
      if (name == part) processor.architecture += value + " ";
    }
    for (const std::string_view flag : words_of(value)) {
      if (name == "flags" && is_instruction_set(flag)) processor.architecture.append(flag) += ' ';
    }
  }
  if (features.find(" avx ") != std::string::npos) processor.pack_bytes = 32;
  if (features.find(" avx512f ") != std::string::npos) processor.pack_bytes = 64;
  return processor;
}

// Never -ffast-math: loading such a library would make the whole process flush denormals to zero.
fs::path build_library(const std::string& text, std::vector<std::string> flags,
                       const std::string& target) {
  flags.insert(flags.end(),
               {"-std=c++20", "-fno-math-errno", "-fno-trapping-math", "-fno-exceptions",
                "-fvisibility=hidden", "-fPIC", "-shared", "-nostdlib", "-pipe"});
  fs::path library = cache_entry(
      "kernels",
      fmt::format("{} {} {} {}", target, environment("WEFT_CXX"), fmt::join(flags, " "), text),
      ".so");
  fill_cache_entry(library, [&](const fs::path& draft) { compile(text, flags, draft); });
  return library;
}

std::shared_ptr<void> open_library(const fs::path& library) {
  const auto shared = SharedCache::current();
  const auto held = shared ? shared->find(library) : std::nullopt;
  void* handle = held ? open_from_memory(*held) : nullptr;
  if (handle == nullptr) handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  return handle == nullptr ? nullptr : std::shared_ptr<void>(handle, dlclose);
}

std::shared_ptr<const kernel::CpuEntry> load_cpu_kernel(const std::string& text,
                                                        const Processor& processor) {
  const std::string program = text + R"(
extern "C" [[gnu::visibility("default")]] const weft::kernel::CpuEntry weft_entry =
    weft::kernel::cpu_entry<weft::kernel::Launched>();
)";
  std::vector<std::string> flags{"-O3", "-march=native", "-ffp-contract=fast"};
  if (processor.pack_bytes == 64) flags.emplace_back("-mprefer-vector-width=512");
  const auto build = [&] { return build_library(program, flags, processor.architecture); };
  const fs::path library = build();
  std::shared_ptr<void> handle = open_library(library);
  if (const auto shared = SharedCache::current(); handle == nullptr && shared) {
    shared->pass_over(library);
    handle = open_library(build());
  }
  // It may have been built on a system with a newer C library.
  if (handle == nullptr && fs::remove(library)) handle = open_library(build());
  if (handle == nullptr) {
    throw InputError({}, fmt::format("cannot load a kernel: {}", dlerror()),
                     "set WEFT_CACHE to a folder from which programs may run");
  }
  return {handle, static_cast<const kernel::CpuEntry*>(dlsym(handle.get(), "weft_entry"))};
}

}  // namespace weft
