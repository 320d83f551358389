// How often photons scatter off free electrons, as the plasma turns into atoms.
#pragma once

#include <optional>

#include "solvers/cosmology/background.hpp"
#include "solvers/cosmology/linear/spline.hpp"

namespace weft::cosmology {

class Opacity {
 public:
  explicit Opacity(const Background& background);

  // Per unit of conformal time. It is zero unless there are both photons and baryons.
  double operator()(double a) const;

 private:
  double per_electron_ = 0;          // Today, with one free for each nucleus of hydrogen.
  std::optional<Spline> electrons_;  // The logarithm of that number, against that of a.
  double first_ = 0;
  double last_ = 0;
};

}  // namespace weft::cosmology
