#include "solvers/cosmology/linear/growth.hpp"

#include <array>
#include <cmath>

namespace weft::cosmology {

double early_radiation(const Background& background) {
  constexpr double early = 1e-12;
  const Model& model = background.model();
  return model.omega_photons + model.omega_massless + early * background.matter(early);
}

// Solves δ'' + ℋ δ' = 4πG Ω δ / a, from Mészáros's growing mode, by Runge-Kutta steps in ln a.
Growth growth_until(double end, const Background& background) {
  constexpr int steps = 200;
  const double omega = background.model().omega_cdm + background.model().omega_baryons;
  const double start = 1e-5 * end;
  const double step = std::log(end / start) / steps;
  using State = std::array<double, 2>;  // δ and a δ'.
  State state{start + 2. / 3 * early_radiation(background) / omega,
              start * start * background.hubble(start)};
  for (int i = 0; i < steps; ++i) {
    State change{};
    State next = state;
    for (const auto& [ahead, weight] : {State{0, 1}, {0.5, 2}, {0.5, 2}, {1, 1}}) {
      const double a = start * std::exp((i + ahead) * step);
      const double span = step / background.hubble(a);
      change = {span * (state[1] + ahead * change[1]) / a,
                span * background.four_pi_g() * omega * (state[0] + ahead * change[0])};
      for (const int j : {0, 1}) next[j] += weight / 6 * change[j];
    }
    state = next;
  }
  return {state[0], state[1] / (end * background.hubble(end) * state[0])};
}

}  // namespace weft::cosmology
