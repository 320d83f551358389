// Solves stiffness + shift × mass on an extruded mesh's plane, for many shifts at once: by static
// condensation of the cells, and for each shift a sparse factor of the skeleton that is left.
#pragma once

#include "coarse/elimination.hpp"
#include "elements/solvers/extruded/extruded.kernel.hpp"
#include "elements/solvers/extruded/skeleton.hpp"
#include "runtime/kernel.hpp"

namespace weft {

class PlaneSolver {
 public:
  // The shifts come in packs of `width`. A pack that equals the one before shares its factor.
  PlaneSolver(const Space& space, const Extrusion& extrusion, const std::vector<bool>& is_held,
              std::vector<double> shifts, int width);

  // What `factor` will take.
  [[nodiscard]] double bytes() const;
  void factor(const Extrusion& extrusion, const std::vector<int>& anchors);

  // The rest is for after that. A row is a column that is not held.
  [[nodiscard]] const std::vector<int>& column_of_row() const { return column_of_row_; }
  [[nodiscard]] Index pack_stride() const { return arguments_.pack_stride; }
  void solve(Buffer<double>& values) const;

 private:
  [[nodiscard]] int packs() const { return static_cast<int>(shifts_.size()) / width_; }
  [[nodiscard]] std::vector<int> packs_with_factors() const;
  std::vector<int> arrange();
  void factor_skeleton(const CondensedCells& condensed, const std::vector<int>& anchors);

  const Space& space_;
  std::vector<double> shifts_;
  int width_;
  Skeleton skeleton_;
  std::optional<Elimination> elimination_;

  std::vector<int> column_of_row_;
  DeviceTables tables_;
  Buffer<double> cell_modes_;
  Buffer<double> factors_;
  kernel::PlaneArguments arguments_{};
  Kernel<kernel::PlaneArguments> kernel_;
};

}  // namespace weft
