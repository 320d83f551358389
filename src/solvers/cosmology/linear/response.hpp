// The species that have no particles to speak for them: radiation, dark energy and fast neutrinos.
//
// Each of their modes is φ's, times the ratio that linear theory gives for that wavenumber and
// time. So they have no noise and no state, and neutrinos also fall into wells that are not linear.
#pragma once

#include <vector>

#include "solvers/cosmology/universe.hpp"

namespace weft::cosmology {

// A factor for each wavenumber, at the places that kernel::gains_per_wave_number says.
// There are none where all would be zero.
using Gains = std::vector<double>;

// What they add to the source of φ, over ∇²φ. In Newton's gravity it holds their χ, since particles
// feel only φ; and it is over the particles' own source, since the two may cancel.
Gains share_in_phi(const Universe& universe);
// Their χ over φ, in general relativity.
Gains slip_over_phi(const Universe& universe);

// The density of linear neutrinos is `mean` - gains × ∇²φ.
struct LinearDensity {
  double mean = 0;
  Gains gains;
};

// Of all of them, or of those among some species.
LinearDensity linear_density(const Universe& universe, Quantity quantity,
                             const std::vector<int>& only);

}  // namespace weft::cosmology
