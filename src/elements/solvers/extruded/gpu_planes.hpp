// What PlaneSolver does, for a GPU: all cells work at once, and the skeleton is solved by
// substructures. A pack has one mode.
#pragma once

#include "coarse/substructures.hpp"
#include "elements/solvers/extruded/gpu_planes.kernel.hpp"
#include "elements/solvers/extruded/skeleton.hpp"

namespace weft {

class GpuPlanes {
 public:
  GpuPlanes(const Space& space, const Extrusion& extrusion, const std::vector<bool>& is_held,
            std::vector<double> shifts, int width);

  [[nodiscard]] double bytes() const;
  void factor(const Extrusion& extrusion, const std::vector<int>& anchors);

  [[nodiscard]] const std::vector<int>& column_of_row() const { return column_of_row_; }
  [[nodiscard]] Index pack_stride() const { return arguments_.stride; }
  void solve(Buffer<double>& values) const;

 private:
  void arrange();

  const Space& space_;
  std::vector<double> shifts_;
  std::vector<int> factor_of_mode_;
  Skeleton skeleton_;
  std::optional<Substructures> structure_;

  std::vector<int> column_of_row_;
  std::optional<SubstructureSolver<double>> solver_;
  DeviceTables tables_;
  kernel::CellArguments arguments_{};
  int modes_in_team_;
  Kernel<kernel::CellArguments> solve_cells_;
  Kernel<kernel::CellArguments> load_skeleton_;
};

}  // namespace weft
