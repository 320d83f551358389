// Compiles kernels for this processor with the host's C++ compiler, and loads them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernel/cpu_entry.hpp"
#include "runtime/device.hpp"

namespace weft {

struct Processor {
  std::string model;
  std::string architecture;  // Processors that have the same can share their kernels.
  int pack_bytes = 16;
};

Processor this_processor();

// The path in the cache of the library compiled from `text`, for the processor that `target` names.
// A mistake in the text is a KernelError, and a compiler that is missing or broken an InputError.
std::filesystem::path build_library(const std::string& text, std::vector<std::string> flags,
                                    const std::string& target);
// It stays loaded while the pointer lives. Null if it cannot be loaded.
std::shared_ptr<void> open_library(const std::filesystem::path& library);

// `text` defines weft::kernel::Launched. The code stays loaded while the pointer lives. A kernel
// that is in the cache needs no compiler.
std::shared_ptr<const kernel::CpuEntry> load_cpu_kernel(const std::string& text,
                                                        const Processor& processor);

}  // namespace weft
