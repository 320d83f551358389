// The weights of backward differences and of extrapolation, for steps of any sizes.
#pragma once

#include <span>
#include <vector>

namespace weft {

// How long before the new time each earlier value was taken, newest first.
inline std::vector<double> ages_after(double step, std::span<const double> earlier_steps) {
  std::vector<double> ages{step};
  for (const double earlier : earlier_steps) ages.push_back(ages.back() + earlier);
  return ages;
}

// f(new time) ≈ Σ weights[j] f[j]
inline std::vector<double> extrapolation_weights(std::span<const double> ages) {
  std::vector<double> weights(ages.size(), 1);
  for (std::size_t j = 0; j < ages.size(); ++j) {
    for (std::size_t k = 0; k < ages.size(); ++k) {
      if (k != j) weights[j] *= ages[k] / (ages[k] - ages[j]);
    }
  }
  return weights;
}

// df/dt(new time) ≈ rate f(new time) - Σ earlier[j] f[j]
struct BackwardDifference {
  explicit BackwardDifference(std::span<const double> ages) : earlier(extrapolation_weights(ages)) {
    for (std::size_t j = 0; j < ages.size(); ++j) {
      rate += 1 / ages[j];
      earlier[j] /= ages[j];
    }
  }

  double rate = 0;
  std::vector<double> earlier;
};

}  // namespace weft
