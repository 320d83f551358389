// The metric on shells around an observer, as HEALPix maps.
#pragma once

#include <vector>

#include "formats/files/ledger.hpp"
#include "solvers/cosmology/cones/cone.hpp"
#include "solvers/cosmology/cones/pixels.kernel.hpp"
#include "solvers/cosmology/gravity.hpp"

namespace weft::cosmology {

struct MappedQuantity {
  struct Component {
    std::string name;
    int staggered = 0;  // A bit for each axis.
  };

  std::string name;
  Quantity quantity;
  std::vector<Component> components;
};

const std::vector<MappedQuantity>& mapped_quantities();

class SkyMaps {
 public:
  // The universe must outlive it.
  explicit SkyMaps(Universe& universe);

  // Over all ranks, for this cycle's largest shell.
  [[nodiscard]] static double bytes_for(const Cone& cone, int side);

  // Collective. Writes this cycle's shells of the quantity's `fields`, and gives the files' names.
  std::vector<std::filesystem::path> write(const Cone& cone, const MappedQuantity& mapped,
                                           const std::vector<CubeField*>& fields, Ledger& ledger);

 private:
  // The values at this rank's block of the pixels in the sphere's first so many rings.
  std::vector<double> sample(kernel::PixelArguments<void> arguments, int rings);

  Universe& universe_;
  Kernel<kernel::PixelArguments<void>> sample_pixels_;
  Buffer<kernel::PixelArc> arcs_;
  Buffer<double> values_;
};

}  // namespace weft::cosmology
