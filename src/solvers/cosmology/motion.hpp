// Moves the particles through one cycle, by leapfrog in the cycle's metric.
#pragma once

#include "solvers/cosmology/motion.kernel.hpp"
#include "solvers/cosmology/universe.hpp"

namespace weft::cosmology {

class Motion {
 public:
  // The universe must outlive it.
  explicit Motion(Universe& universe);

  // Collective. Leaves the particles settled, and the epoch as it is.
  void advance();

 private:
  using Arguments = kernel::MotionArguments<void>;

  [[nodiscard]] int sub_steps(Species& species) const;
  void kick_and_drift(Species& species, double a, double kick_step, double drift_step);

  Universe& universe_;
  Kernel<Arguments> move_;
  Kernel<Arguments> move_neutrinos_;
  Kernel<Arguments> largest_momentum_;
};

}  // namespace weft::cosmology
