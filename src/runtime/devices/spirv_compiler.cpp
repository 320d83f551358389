#include "runtime/devices/spirv_compiler.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "runtime/cache.hpp"
#include "runtime/device.hpp"
#include "runtime/devices/child_process.hpp"
#include "runtime/devices/shared_library.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr int oldest_llvm = 15;
constexpr int newest_llvm = 30;

struct LlvmTool {
  fs::path path;
  int version = 0;  // If its name tells.
};

// The one that `variable` names, or else the first that there is of these versions. Zero stands for
// the name without a number.
LlvmTool find_llvm_tool(const std::string& name, const char* variable,
                        const std::vector<int>& versions) {
  if (const std::string chosen = environment(variable); !chosen.empty()) {
    fs::path path = find_program(chosen);
    if (path.empty())
      throw Unavailable(fmt::format("{} names {}, which was not found", variable, chosen));
    const std::size_t number = chosen.find_last_not_of("0123456789") + 1;
    return {std::move(path), static_cast<int>(std::strtol(&chosen[number], nullptr, 10))};
  }
  for (const int version : versions) {
    fs::path path = find_program(version > 0 ? fmt::format("{}-{}", name, version) : name);
    if (!path.empty()) return {std::move(path), version};
  }
  return {};
}

std::vector<int> versions_up_to(int newest) {
  std::vector<int> versions;
  for (int version = newest; version >= oldest_llvm; --version) versions.push_back(version);
  versions.push_back(0);
  return versions;
}

void run_step(std::vector<std::string> command, const fs::path& from, const fs::path& to,
              const fs::path& log) {
  const std::string program = command.front();
  command.insert(command.end(), {from, "-o", to});
  if (run_program(std::move(command), log)) return;
  // With no room for its output, there may be none for its message either.
  write_to_cache(to, std::string(1 << 20, ' '));
  fs::remove(to);
  std::string mistake = first_mistake(log);
  if (mistake.empty()) {
    std::getline(std::ifstream(log), mistake);
    mistake += " (clang must be 15 or later, and no later than llvm-spirv)";
  }
  throw KernelError(fmt::format("it does not compile: {}\nall of {}'s messages are in {}", mistake,
                                program, log.string()));
}

}  // namespace

SpirvCompiler::SpirvCompiler(const SpirvTarget& target) : sub_group_width_(target.sub_group_width) {
  // llvm-spirv reads what an older clang wrote, but not a newer one.
  const LlvmTool translator =
      find_llvm_tool("llvm-spirv", "WEFT_LLVM_SPIRV", versions_up_to(newest_llvm));
  const LlvmTool clang =
      find_llvm_tool("clang", "WEFT_CLANG",
                     versions_up_to(translator.path.empty() ? newest_llvm : translator.version));
  std::vector<const char*> missing;
  if (clang.path.empty()) missing.push_back("clang");
  if (translator.path.empty()) missing.push_back("llvm-spirv");
  if (!missing.empty()) {
    throw Unavailable(fmt::format("the PATH has no {} for its kernels (tested: 15 and 19)",
                                  fmt::join(missing, " and no ")));
  }
  clang_ = {clang.path,           "-x",        "hip",        "--offload=spirv64",
            "--cuda-device-only", "-nogpuinc", "-nogpulib",  "--no-gpu-bundle-output",
            "-emit-llvm",         "-c",        "-std=c++20", "-w"};
  // Or each module has a variable, and PoCL compiles a second kernel to initialise it.
  clang_.insert(clang_.end(), {"-Xclang", "--offload-new-driver"});
  // The driver optimises. clang would make integers of odd widths, and loops that SPIR-V forbids.
  clang_.insert(clang_.end(), {"-O2", "-Xclang", "-disable-llvm-passes"});
  clang_.insert(clang_.end(), {fmt::format("-DWEFT_SUB_GROUP_WIDTH={}", target.sub_group_width),
                               fmt::format("-DWEFT_LOCAL_BYTES={}", target.local_bytes),
                               fmt::format("-DWEFT_FLOAT_ATOMICS={}", target.has_float_atomics)});
  translator_ = {translator.path, "--spirv-max-version=1.3", "--spirv-fp-contract=fast"};
  if (target.has_float_atomics)
    translator_.emplace_back("--spirv-ext=+SPV_EXT_shader_atomic_float_add");
}

std::string SpirvCompiler::settings() const {
  return fmt::format("{} {}", fmt::join(clang_, " "), fmt::join(translator_, " "));
}

Spirv SpirvCompiler::compile(const std::string& text, const fs::path& stem) const {
  const auto file = [&](const char* extension) { return fs::path(stem) += extension; };
  write_to_cache(file(".hip"), text);
  run_step(clang_, file(".hip"), file(".bc"), file(".log"));
  run_step(translator_, file(".bc"), file(".spv"), file(".log"));
  std::ostringstream bytes;
  bytes << std::ifstream(file(".spv"), std::ios::binary).rdbuf();
  for (const char* extension : {".hip", ".bc", ".spv", ".log"}) fs::remove(file(extension));

  Spirv spirv(bytes.view());
  spirv.hide_all_but_the_kernel();
  spirv.declare_cpp();
  spirv.name_local_memory();
  if (sub_group_width_ > 1) spirv.require_sub_groups_of(sub_group_width_);
  return spirv;
}

}  // namespace weft
