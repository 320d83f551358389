// Gaussian fields on the cube that share one set of random phases.
#pragma once

#include <vector>

#include "solvers/cosmology/gravity.hpp"
#include "solvers/cosmology/initial/noise.hpp"
#include "solvers/cosmology/initial/tiling.hpp"
#include "solvers/cosmology/linear/spline.hpp"

namespace weft::cosmology {

// The modes that are drawn: those within a cube or a sphere, short of the Nyquist wavenumber.
struct Domain {
  int side = 0;
  bool is_sphere = false;

  // How many of a row's, from n_x = 0.
  [[nodiscard]] int row_length(int y, int z) const;
  // Zero if there are none.
  [[nodiscard]] double largest_wavenumber() const;
};

// A potential: the stencil, applied to it, gives a field whose modes are amplitude(k) × noise.
struct RandomField {
  CubeField* field = nullptr;
  Spline amplitude;
  Stencil response = plain_response();
  bool is_smoothed = false;  // If so, the modes also get the window of a cell.
};

// Collective. Draws up to three fields, and fills their ghosts.
void draw_fields(const std::vector<RandomField>& fields, const Noise& noise, const Domain& domain,
                 Universe& universe, Gravity& gravity);

}  // namespace weft::cosmology
