// The particles that cross a light cone in one cycle, each periodic image in exactly one cycle.
//
// Whether an image is inside the cone between two cycles is decided once, from the later cycle's
// state. So a shell is found before the particles move, with those at its inner edge in doubt, and
// is finished after they have moved. Nothing is remembered from one cycle to the next.
#pragma once

#include <vector>

#include "formats/files/ledger.hpp"
#include "solvers/cosmology/cones/cone.hpp"
#include "solvers/cosmology/cones/crossings.kernel.hpp"
#include "solvers/cosmology/formats/gadget.hpp"

namespace weft::cosmology {

// This rank's part.
struct ParticleShell {
  struct Doubt {
    std::size_t index;
    kernel::Array<float, 3> place;  // Where it is expected between the cycles.
  };

  int species = 0;
  std::vector<GadgetParticle> particles;
  std::vector<Doubt> doubts;
};

class ParticleShells {
 public:
  // The universe must outlive it.
  explicit ParticleShells(Universe& universe);

  [[nodiscard]] static bool is_due(const Cone& cone);
  // Over all ranks, if the box holds so many tracers, evenly spread.
  [[nodiscard]] static double bytes_for(const Cone& cone, double tracers);
  [[nodiscard]] ParticleShell find(const Cone& cone, int species);
  // Collective, after the move from `cone` to `next`. Drops the images that have not yet crossed.
  void settle_doubts(ParticleShell& shell, const Cone& cone, const Cone& next);
  // Collective. Gives the files' names: none for an empty shell, as in gevolution.
  std::vector<std::filesystem::path> write(const ParticleShell& shell, const Cone& cone,
                                           Ledger& ledger) const;

 private:
  [[nodiscard]] ParticleShell search(const Cone& cone, int species, const kernel::Passage& passage);

  Universe& universe_;
  Kernel<kernel::CrossingArguments<void>> find_crossings_;
};

}  // namespace weft::cosmology
