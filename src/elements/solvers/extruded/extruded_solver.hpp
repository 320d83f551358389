// Solves Poisson's equation outright on a 2D or an extruded mesh. In the eigenmodes of the extruded
// axis, it falls into a plane Helmholtz problem for each.
#pragma once

#include <memory>

#include "elements/space/space.hpp"

namespace weft {

class ExtrudedSolver {
 public:
  // Null unless the mesh is an Extrusion, and u is held on whole columns and whole ends.
  // `is_fixed` tells the boundaries that prescribe a value. Nothing is factored before it is used.
  static std::unique_ptr<ExtrudedSolver> make(const Space& space,
                                              const std::vector<bool>& is_fixed);
  virtual ~ExtrudedSolver() = default;

  // u = A⁻¹ b for a solvable b, but for rounding and a constant in each sealed chamber. It leaves
  // u as it is on columns that are held.
  virtual void invert(Field& u, const Field& b) = 0;
  [[nodiscard]] virtual bool is_zero_where_held(const Field& u) const = 0;

  // Of the factors, all of which a solve reads.
  [[nodiscard]] virtual double bytes() const = 0;
  [[nodiscard]] virtual int levels() const = 0;
};

}  // namespace weft
