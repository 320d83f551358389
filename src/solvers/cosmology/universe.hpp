// The state of a cosmological run: its epoch, its particles and its metric.
//
// ds² = a² [-exp(2ψ) dτ² - 2 B·dx dτ + (exp(-2φ) δ + h) dx dx], with χ = φ - ψ.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "grids/cube/fourier.hpp"
#include "particles/particles.hpp"
#include "solvers/cosmology/background.hpp"
#include "solvers/cosmology/linear/theory.hpp"
#include "solvers/cosmology/settings.hpp"

namespace weft::cosmology {

using grids::CubeField;
using grids::CubeModes;

// Where a cycle stands. Positions and the metric belong to `time`, and momenta to half of
// `last_step` before it.
struct Epoch {
  std::int64_t cycle = 0;
  double time = 0;  // Conformal.
  double a = 0;
  double last_step = 0;  // Zero in cycle 0.
  double step = 0;
  double next_a = 0;
  // Of the last cycle. In the first, outputs up to this one are skipped; zero skips none.
  double last_a = 0;

  [[nodiscard]] double redshift() const { return 1 / a - 1; }
  [[nodiscard]] bool is_past(double z) const { return 1 / a < 1 + z; }
  // An output is due in the first cycle past its redshift.
  [[nodiscard]] bool is_due(double z) const { return 1 / last_a >= 1 + z && 1 / a < 1 + z; }
  [[nodiscard]] bool is_due_next(double z) const { return 1 / a >= 1 + z && 1 / next_a < 1 + z; }
};

// Fills in `step` and `next_a`.
Epoch with_step(Epoch epoch, const Settings& settings, const Background& background);
Epoch next_epoch(const Epoch& epoch, const Settings& settings, const Background& background);

struct SpeciesPlan {
  std::string name;             // As it ends file names: cdm, b, ncdm0, ncdm1, ...
  std::optional<int> neutrino;  // Its number among Model::neutrinos.
  double omega = 0;             // Of its particles' rest mass.
  std::int64_t total = 0;       // Particles on all ranks. Only a neutrino may have none.
  double mass_factor = 1;       // With a curved patch, they weigh that much more than `omega`.
};

struct Species : SpeciesPlan {
  Particles particles;    // Their momentum is the canonical one, per mass.
  Switches acts_from;     // When they become sources of gravity.
  bool responds = false;  // Until then it follows linear theory; else it is smooth.

  [[nodiscard]] double mass() const { return mass_factor * omega / static_cast<double>(total); }
  [[nodiscard]] bool is_linear(double Switches::* source, double a) const {
    return responds && a < acts_from.*source;
  }
};

// An empty choice of species takes all.
inline bool is_among(int species, const std::vector<int>& only) {
  return only.empty() || std::ranges::count(only, species) > 0;
}

// Whether these follow linear theory; else they are smooth.
struct Clustering {
  bool radiation = false;
  bool fluid = false;
};

// Between cycles the particles are settled, and the metric's ghosts are filled.
struct Universe {
  // Collective. The engine must outlive it.
  Universe(Engine& engine, Settings wishes);

  Settings settings;
  Background background;
  LinearTheory theory;
  grids::Cube cube;
  grids::Fourier fourier;

  Epoch epoch;
  std::vector<Species> species;  // cdm, then baryons if sampled, then each massive neutrino.
  Clustering clustering;
  CubeField phi;
  CubeField chi;
  std::array<CubeField, 3> shift;   // a² B.
  bool is_shift_stale = false;      // Newton's gravity has gone on without it.
  std::vector<CubeField> velocity;  // Empty unless the case writes it.
};

}  // namespace weft::cosmology
