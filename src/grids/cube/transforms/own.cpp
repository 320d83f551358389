// Transforms by weft's own kernels.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "grids/cube/transforms/arguments.kernel.hpp"
#include "grids/cube/transforms/transforms.hpp"

namespace weft::grids {
namespace {

using RowArguments = kernel::RowArguments<void>;
using ColumnArguments = kernel::ColumnArguments<void>;

Reals roots_of_unity(const Cube& cube) {
  std::vector<double> parts;
  for (int k = 0; k < cube.side(); ++k) {
    const long double angle = -2 * std::numbers::pi_v<long double> * k / cube.side();
    parts.push_back(static_cast<double>(std::cos(angle)));
    parts.push_back(static_cast<double>(std::sin(angle)));
  }
  Reals roots(cube.device(), cube.precision(), std::ssize(parts));
  roots.upload(parts);
  return roots;
}

// A CPU's pack, or as many as fit twice into the local memory that most GPUs have.
int lines_at_once(const Cube& cube) {
  const Index real = bytes_of(cube.precision());
  const Device& device = cube.device();
  if (!device.features().is_gpu()) {
    return std::bit_floor<unsigned>(std::clamp<Index>(device.pack_bytes() / real, 2, cube.side()));
  }
  const Index local_bytes = std::min<Index>(device.features().local_bytes, 64 << 10);
  return std::bit_floor<unsigned>(std::clamp<Index>(local_bytes / (4 * real * cube.side()), 1, 16));
}

class OwnTransforms final : public Transforms {
 public:
  explicit OwnTransforms(const Cube& cube)
      : cube_(cube),
        on_gpu_(cube.device().features().is_gpu()),
        lines_(lines_at_once(cube)),
        roots_(roots_of_unity(cube)),
        forward_(kernels_for("forward")),
        backward_(kernels_for("backward")) {}

  void forward_planes(const void* field, void* planes) override {
    rows(forward_, const_cast<void*>(field), planes);
    if (on_gpu_ && cube_.has_slabs()) columns(forward_, planes, planes_, 1);
  }
  void backward_planes(void* planes, void* field) override {
    if (on_gpu_ && cube_.has_slabs()) columns(backward_, planes, planes_, 1);
    rows(backward_, field, planes);
  }
  void forward_columns(void* modes) override { columns(forward_, modes, 1, planes_); }
  void backward_columns(void* modes) override { columns(backward_, modes, 1, planes_); }

 private:
  struct Kernels {
    Kernel<RowArguments> rows;
    Kernel<ColumnArguments> columns;
  };

  [[nodiscard]] bool takes_whole_planes() const { return !on_gpu_ && cube_.has_slabs(); }

  [[nodiscard]] Kernels kernels_for(std::string_view way) const {
    const std::string file = on_gpu_ ? "grids/cube/transforms/on_gpu.kernel.hpp"
                                     : "grids/cube/transforms/on_cpu.kernel.hpp";
    const std::string further = fmt::format("Way::{}, {}", way, lines_);
    return {takes_whole_planes()
                ? cube_.kernel_for_any_rod<RowArguments>(file, "CpuPlanes", further)
                : cube_.kernel<RowArguments>(file, on_gpu_ ? "GpuRows" : "CpuRows", further),
            cube_.kernel_for_any_rod<ColumnArguments>(file, on_gpu_ ? "GpuColumns" : "CpuColumns",
                                                      further)};
  }

  void rows(const Kernels& kernels, void* field, void* planes) const {
    const Index per_team = Index{2} * lines_;
    kernels.rows.launch(takes_whole_planes() ? planes_ : (cube_.rows() + per_team - 1) / per_team,
                        {field, planes, roots_.data(), cube_.rows(), cube_.rod()});
  }
  // Each matrix is so many rows of modes wide.
  void columns(const Kernels& kernels, void* modes, Index matrices, Index rows_wide) const {
    const Index count = rows_wide * cube_.rods().mode_pitch();
    const Index per_team = Index{lines_} * (on_gpu_ ? 1 : kernel::packs_in_run);
    kernels.columns.launch(matrices * ((count + per_team - 1) / per_team),
                           {modes, roots_.data(), count});
  }

  const Cube& cube_;
  bool on_gpu_;
  int planes_ = cube_.rod().z.count;
  int lines_;
  Reals roots_;
  Kernels forward_;
  Kernels backward_;
};

}  // namespace

TransformEngine own_engine() {
  return {"kernels", [](const Cube& cube) { return std::make_unique<OwnTransforms>(cube); }};
}

}  // namespace weft::grids
