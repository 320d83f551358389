// The growing mode of cold matter and baryons, where all else is smooth.
#pragma once

#include "solvers/cosmology/background.hpp"

namespace weft::cosmology {

// Of the photons and all neutrinos, while those are relativistic.
double early_radiation(const Background& background);

struct Growth {
  double factor = 0;  // It tends to a where matter dominates.
  double rate = 0;    // d ln factor / d ln a.
};

// At this scale factor.
Growth growth_until(double end, const Background& background);

}  // namespace weft::cosmology
