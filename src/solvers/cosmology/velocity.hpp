// The velocity field of cold matter and baryons, by the method of Jelic-Cizmek, Lepori, Adamek &
// Durrer (2018): a vertex that no particle reaches keeps its last velocity, grown by linear theory.
#pragma once

#include "solvers/cosmology/matter.hpp"
#include "solvers/cosmology/velocity.kernel.hpp"

namespace weft::cosmology {

// All members are collective.
class Velocity {
 public:
  // The universe has the fields for it, and must outlive it.
  explicit Velocity(Universe& universe);

  // Once in each cycle, from those species' T00. The vector is work space.
  void update(CubeField& energy, const Fields& vector);
  // Leaves the ghosts unfilled.
  void differentiate(CubeField& divergence, const Fields& curl);

 private:
  using Arguments = kernel::VelocityArguments<void>;

  [[nodiscard]] Arguments arguments(CubeField& scalar, const Fields& vector);

  Universe& universe_;
  grids::Cube& cube_ = universe_.cube;
  Fields velocity_ = grids::each_of(universe_.velocity);
  Deposit<kernel::SourceArguments<void>> momentum_;
  Kernel<Arguments> divide_;
  Kernel<Arguments> slopes_;
};

}  // namespace weft::cosmology
