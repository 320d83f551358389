// One pass over a block: it computes some arrays, imposes their conditions, and fills their halos.
#pragma once

#include <functional>
#include <memory>

#include "grids/blocks/halo.hpp"
#include "grids/sweeps/source.hpp"
#include "grids/sweeps/sweep.kernel.hpp"

namespace weft::grids {

// How a sweep's kernel is built. None of it changes the answer.
struct Style {
  bool streams = false;  // On a CPU: results bypass the caches.
  int column = 1;        // On a GPU: the points that a work-item takes.

  auto operator<=>(const Style&) const = default;
};

class Sweep;

// A sweep with its arrays, times and parameters.
struct Pass {
  Sweep* sweep = nullptr;
  kernel::SweepArguments arguments{};
  std::vector<double*> outputs;
};

class Sweep {
 public:
  // Collective. Only one that will run often repays being specialised to the grid's size.
  Sweep(Store& store, const Assignments& assignments, Purpose purpose, bool is_specialised = false);

  // `rename` gives the array to use in place of each that the assignments name.
  Pass bind(double time, double time_of_conditions, std::span<const double> parameters,
            const std::function<int(int)>& rename = std::identity{});

  // Starts compiling.
  void prepare(Style style);
  // For the compiler. Call it before `run`.
  void wait(Style style);
  // The box is one that a Tiling allows. On the cpu it runs on the calling thread, and threads may
  // run different boxes at once.
  void run(const Pass& pass, const Box& box, Style style, const kernel::ArraysAhead& ahead) const;

  // Null if it has none to fill.
  [[nodiscard]] Halo* halo() const { return halo_.get(); }
  [[nodiscard]] const Triple& halo_widths() const { return halo_widths_; }
  [[nodiscard]] const Source& source() const { return source_; }

 private:
  Store& store_;
  kernel::SweepArguments arguments_;
  Source source_;
  int outputs_;
  bool is_gpu_;
  int column_;  // On a CPU.
  std::vector<char> wrapped_;
  std::map<Style, Kernel<kernel::CpuSweepArguments>> cpu_kernels_;
  std::map<Style, Kernel<kernel::SweepArguments>> gpu_kernels_;
  Kernel<kernel::SweepArguments> gpu_conditions_;
  std::unique_ptr<Halo> halo_;
  Triple halo_widths_{};
};

// Fills in a kernel's edges, parameters and arrays.
void bind_arguments(kernel::GridArguments& arguments, Store& store, const Source& source,
                    double time, std::span<const double> parameters,
                    const std::function<int(int)>& rename = std::identity{});

}  // namespace weft::grids
