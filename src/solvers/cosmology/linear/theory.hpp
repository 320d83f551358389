// What linear theory says of a run's universe, for its wavenumbers and its span of time.
#pragma once

#include <functional>
#include <vector>

#include "solvers/cosmology/linear/boltzmann.hpp"
#include "solvers/cosmology/settings.hpp"

namespace weft::cosmology {

// Before this, photons drag the baryons, so that no particles can follow linear theory.
constexpr double decoupled_redshift = 700;

// One mode at one time, per unit of primordial curvature, in the gauge of the run: Poisson's, or
// for Newton's gravity the N-body gauge. Densities are times a³, over today's critical one.
struct LinearState {
  struct Dust {
    double count = 0;  // The contrast in the number of particles per coordinate volume.
    double divergence = 0;
  };
  struct Part {
    double energy = 0;
    double rest_mass = 0;  // Per coordinate volume.
    double divergence = 0;
    // Its share of χ. For Newton's gravity, of what the force's potential lacks beside Poisson's.
    double slip = 0;
  };

  double phi = 0;  // For Newton's gravity, the potential of the whole force.
  Dust cdm;
  Dust baryons;
  double cold_count = 0;  // Of both.
  double frame_flow = 0;  // The divergence of the N-body gauge's coordinates, which is 3ζ'.
  std::vector<Part> parts;
  // Contrasts of all matter, with the massive neutrinos. Newton's energy is the rest mass, and the
  // last is the energy in the matter's own frame.
  double energy = 0;
  double rest_mass = 0;
  double comoving = 0;
};

// It is worked out when it is first asked for, alike on each rank.
class LinearTheory {
 public:
  // Between these scale factors.
  LinearTheory(const Settings& settings, double first, double last);

  // In boxes. They reach beyond the grid's at both ends.
  [[nodiscard]] const std::vector<double>& wavenumbers() const { return wavenumbers_; }
  [[nodiscard]] const std::vector<double>& scale_factors() const { return scale_factors_; }
  // For each wavenumber. The second argument is the wavenumber.
  using Reading = std::function<double(const LinearState&, double)>;
  [[nodiscard]] std::vector<double> at(double a, const Reading& reading) const;

 private:
  void solve() const;

  Background background_;
  bool relativistic_;
  std::vector<double> wavenumbers_;
  std::vector<double> scale_factors_;
  mutable std::vector<std::vector<LinearState>> states_;  // By wavenumber, and then by time.
};

}  // namespace weft::cosmology
