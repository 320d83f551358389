// Einstein's equations in the weak field, or Newton's: from the particles to the metric.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "solvers/cosmology/operators.hpp"
#include "solvers/cosmology/velocity.hpp"

namespace weft::cosmology {

// All members that are not const are collective.
class Gravity {
 public:
  // The universe must outlive it.
  explicit Gravity(Universe& universe);

  // Once the universe's linear species are known, if it has any.
  void prepare_response() { work_.prepare_response(); }
  // Before cycle 0, where nothing else gives them: φ from the density, and B and χ from φ.
  void guess_phi();
  void start_shift();
  void start_chi();
  // The metric at the universe's epoch, from the particles and the last cycle's metric.
  void solve();
  // The universe's velocity field, if it has one. `solve` ends with this.
  void follow_velocity();
  // Newton's particles feel neither χ nor B, so `solve` leaves them out unless the settings'
  // outputs or this call ask for them.
  void keep_vector() { needs_vector_ = true; }

  // Over the box, in the last `solve`.
  [[nodiscard]] double mean_phi() const { return mean_phi_; }
  [[nodiscard]] double mean_energy() const { return mean_energy_; }

  // A quantity's components at this epoch, with their ghosts filled, as gevolution's snapshots have
  // them. They are the cycle's own work space, so they hold until the next call of any member.
  // `only` restricts `energy` or `density` to some of the species. Those two hold linear neutrinos.
  Fields field(Quantity quantity, const std::vector<int>& only = {});
  // Work space for the modes of up to three components, which holds as long, and through a deposit.
  Modes spare_modes() { return work_.vector_modes(); }
  // Likewise, for initial conditions that solve equations of their own.
  Operators& operators() { return work_; }
  // Lends the modes of h, which add up to it, and so spares twelve transforms.
  void with_tensor_modes(const std::function<void(const Modes&)>& use);

 private:
  void solve_phi();
  void solve_chi();
  void evolve_shift();
  void solve_shift();
  [[nodiscard]] double coupling() const { return background_.four_pi_g() / epoch_.a; }

  Universe& universe_;
  const Epoch& epoch_ = universe_.epoch;
  const Background& background_ = universe_.background;
  const Method& method_ = universe_.settings.method;
  Fields phi_{&universe_.phi};
  Fields chi_{&universe_.chi};
  Fields shift_ = grids::each_of(universe_.shift);

  bool needs_vector_;
  Matter matter_{universe_};
  Operators work_;
  std::optional<Velocity> velocity_;
  double mean_phi_ = 0;
  double mean_energy_ = 0;
};

}  // namespace weft::cosmology
