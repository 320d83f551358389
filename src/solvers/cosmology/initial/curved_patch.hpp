// Puts a curved patch into a universe that starts from a seed.
#pragma once

#include "solvers/cosmology/gravity.hpp"
#include "solvers/cosmology/initial/curved_patch.kernel.hpp"

namespace weft::cosmology {

// All members are collective, and take and leave the particles settled.
class CurvedPatch {
 public:
  // The universe is at its first epoch. The arguments must outlive it.
  CurvedPatch(const Patch& patch, Universe& universe, Gravity& gravity);

  // Gives evenly spread particles, at rest, the density that curved space has from the big bang on.
  void fill(Particles& particles);
  // These two add the patch's growing mode, to each species and to φ.
  void set_in_motion(Particles& particles);
  void add_potential();

 private:
  // Adds a function of the distance from the centre, and leaves the ghosts unfilled.
  void add_profile(CubeField& field, const std::function<double(double)>& profile) const;
  void move(Particles& particles, kernel::PatchStage stage);

  const Patch& patch_;
  Universe& universe_;
  Operators& work_;
  Collapse collapse_;
  Kernel<kernel::PatchArguments<void>> shape_;
};

}  // namespace weft::cosmology
