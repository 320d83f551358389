#include "support/gpu_compilers.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "kernel/gpu_launch.hpp"
#include "runtime/cache.hpp"
#include "runtime/devices/compile_queue.hpp"
#include "runtime/devices/gpu_compiler.hpp"
#include "runtime/devices/shared_library.hpp"
#include "runtime/kernel_text.hpp"
#include "support/elf.hpp"

namespace weft {
namespace {

struct Usage {
  int registers = 0;
  int spilled_bytes = 0;
  std::size_t local_bytes = 0;
};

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
    std::ofstream(draft) << fmt::format("{} {} {}\n", binary.registers, binary.spilled_bytes,
                                        binary.local_bytes + description.local_bytes);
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
      EXPECT_LE(usage.local_bytes, gpu.features.local_bytes);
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
