// Compiles kernels to SPIR-V, with clang and then llvm-spirv. It needs no device.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "runtime/devices/spirv.hpp"

namespace weft {

struct SpirvTarget {
  int sub_group_width = 1;
  std::size_t local_bytes = 0;
  bool has_float_atomics = false;
};

class SpirvCompiler {
 public:
  // Throws Unavailable if either program is missing.
  explicit SpirvCompiler(const SpirvTarget& target);

  // All that a module depends on, besides its text.
  [[nodiscard]] std::string settings() const;
  // Any thread may call it. It works in files whose names begin with `stem`. A text that does not
  // compile is a KernelError.
  [[nodiscard]] Spirv compile(const std::string& text, const std::filesystem::path& stem) const;

 private:
  int sub_group_width_;
  std::vector<std::string> clang_;  // Each is a program and its options.
  std::vector<std::string> translator_;
};

}  // namespace weft
