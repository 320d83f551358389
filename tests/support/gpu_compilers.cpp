#include "support/gpu_compilers.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "kernel/gpu_launch.hpp"
#include "runtime/cache.hpp"
#include "runtime/devices/compile_queue.hpp"
#include "runtime/devices/shared_library.hpp"
#include "runtime/kernel_text.hpp"
#include "support/elf.hpp"

namespace weft {
namespace {

// The largest of the numbers that `unit` follows in the report of NVIDIA's assembler.
int reported(const std::string& log, std::string_view unit) {
  long largest = 0;
  for (auto at = log.find(unit); at != std::string::npos; at = log.find(unit, at + 1)) {
    const std::size_t first = log.find_last_not_of("0123456789", at - 1) + 1;
    largest = std::max(largest, std::strtol(&log[first], nullptr, 10));
  }
  return static_cast<int>(largest);
}

// The unsigned number that follows `key` in MessagePack: one byte, or a tag and 1, 2 or 4 more.
int noted(const std::string& code, std::string_view key) {
  const std::size_t found = code.find(key);
  if (found == std::string::npos) return 0;
  const auto byte = [&](int i) {
    return static_cast<unsigned char>(code.at(found + key.size() + i));
  };
  constexpr int first_tag = 0xcc;
  if (byte(0) < first_tag) return byte(0);
  int value = 0;
  for (int i = 1; i <= 1 << (byte(0) - first_tag); ++i) value = value * 256 + byte(i);
  return value;
}

// Its local memory includes the kernel's Local.
Usage usage_of(const std::string& text, const GpuCompiler& compiler) {
  const auto entry =
      cache_entry("usage", fmt::format("{} {} {}", compiler.name, compiler.settings, text), ".txt");
  fill_cache_entry(entry, [&](const std::filesystem::path& draft) {
    const GpuBinary binary = compiler.compile(text);
    const std::string_view bytes = exported_by(binary.code.data(), "weft_description");
    kernel::GpuDescription description{};
    if (bytes.size() != sizeof description ||
        exported_by(binary.code.data(), "weft_kernel").empty()) {
      throw KernelError("its binary lacks the entry or the description");
    }
    std::memcpy(&description, bytes.data(), sizeof description);
    const Usage used = usage_in(binary, compiler);
    std::ofstream(draft) << fmt::format("{} {} {}\n", used.registers, used.spilled_bytes,
                                        used.local_bytes + description.local_bytes);
  });
  Usage usage;
  std::ifstream(entry) >> usage.registers >> usage.spilled_bytes >> usage.local_bytes;
  return usage;
}

// $WEFT_NEWEST_CUDA lets an older NVRTC be tried on a machine that has a newer one too.
int newest_cuda() {
  const char* major = std::getenv("WEFT_NEWEST_CUDA");
  return major != nullptr ? std::stoi(major) : 13;
}

}  // namespace

Usage usage_in(const GpuBinary& binary, const GpuCompiler& compiler) {
  const auto& [code, log] = binary;
  if (compiler.name.starts_with("NVRTC")) {
    return {.registers = reported(log, " registers"),
            .spilled_bytes = reported(log, " bytes spill stores"),
            .stack_bytes = reported(log, " bytes stack frame"),
            .local_bytes = reported(log, " bytes smem")};
  }
  const int stack_bytes = noted(code, ".private_segment_fixed_size");
  // The count includes those that only move to the accumulation registers, and so need no stack.
  return {.registers = noted(code, ".vgpr_count"),
          .spilled_bytes = std::min(4 * noted(code, ".vgpr_spill_count"), stack_bytes),
          .stack_bytes = stack_bytes,
          .local_bytes = noted(code, ".group_segment_fixed_size")};
}

void expect_compiles_for_gpus(std::span<const KernelRequest> kernels,
                              const std::string& architecture, Spills spills) {
  EXPECT_FALSE(kernels.empty());
  const GpuProperties gpu = properties_of(architecture);
  GpuCompiler compiler;
  try {
    compiler =
        gpu.name == "cuda" ? open_nvrtc(architecture, newest_cuda()) : open_hiprtc(architecture);
  } catch (const Unavailable& reason) {
    skip_without_toolkit(gpu.name, reason.what());
    return;
  }

  Timers timers;
  CompileQueue<Usage> queue([&](const std::string& text) { return usage_of(text, compiler); },
                            timers);
  for (const KernelRequest& request : kernels) queue.start(gpu_kernel_text(request, gpu));
  for (const KernelRequest& request : kernels) {
    SCOPED_TRACE(fmt::format("{} for {}", request.source.type, architecture));
    try {
      const Usage usage = queue.start(gpu_kernel_text(request, gpu))->wait();
      if (spills == Spills::allowed) continue;
      EXPECT_EQ(usage.spilled_bytes, 0) << "it spills, with " << usage.registers << " registers";
      EXPECT_LE(static_cast<std::size_t>(usage.local_bytes), gpu.features.local_bytes);
    } catch (const KernelError& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

void skip_without_toolkit(const std::string& toolkit, const std::string& reason) {
  const char* required = std::getenv("WEFT_REQUIRE_GPU_TOOLKITS");
  if (required != nullptr && std::string_view(required).find(toolkit) != std::string::npos) {
    FAIL() << "WEFT_REQUIRE_GPU_TOOLKITS names " << toolkit << ", but " << reason;
  }
  GTEST_SKIP() << reason;
}

}  // namespace weft
