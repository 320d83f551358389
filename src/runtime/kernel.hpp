// The host's typed handle to a kernel.
#pragma once

#include <fmt/core.h>

#include <array>
#include <memory>
#include <string_view>
#include <type_traits>

#include "runtime/device.hpp"
#include "runtime/groups.hpp"

namespace weft {

template <class Real>
inline constexpr std::string_view type_name = std::is_same_v<Real, float> ? "float" : "double";

// `Arguments` is the kernel's own struct or, where the kernel is specialised as a case runs, the
// base that holds all its members. If it has `static constexpr bool uses_tiles = true`, a source
// without a tile width is refused before it is compiled.
template <class Arguments>
class Kernel {
 public:
  Kernel() = default;
  Kernel(Device& device, const KernelSource& source) {
    if constexpr (requires { requires Arguments::uses_tiles; })
      require_tiles(source, device.features());
    compiled_ = device.compile(source, sizeof(Arguments));
  }

  // Waits for the compiler. Throws a KernelError if the kernel does not compile, load or fit.
  void wait() const { compiled_->wait(); }

  // For a group kernel, `count` is the number of work-items.
  void launch(Index count, const Arguments& arguments) const { launch(0, count, arguments); }
  void launch(Index begin, Index end, const Arguments& arguments) const {
    compiled_->launch(&arguments, begin, end, {});
  }
  // For a group kernel. The range is padded to whole groups, whose size is chosen here unless the
  // source, the kernel or the caller gives it.
  void launch(Extent range, const Arguments& arguments, Extent group_size = {}) const {
    compiled_->launch_groups(&arguments, range, group_size);
  }

  // For a kernel that returns Sums<Count> or Maxima<Count>: the result over this rank's items.
  template <int Count = 1>
  [[nodiscard]] std::array<double, Count> reduce(Index count, const Arguments& arguments) const {
    std::array<double, Count> results{};
    compiled_->launch(&arguments, 0, count, results);
    return results;
  }
  void reduce(Index count, const Arguments& arguments, std::span<double> results) const {
    compiled_->launch(&arguments, 0, count, results);
  }
  void reduce_on_device(Index count, const Arguments& arguments, double* results) const {
    compiled_->reduce_on_device(&arguments, count, results);
  }

 private:
  static_assert(std::is_trivially_copyable_v<Arguments>);
  std::shared_ptr<CompiledKernel> compiled_;
};

}  // namespace weft
