// Adamek, Daverio, Durrer & Kunz (2016), with the second-order terms of gevolution 1.3.
#include "solvers/cosmology/gravity.hpp"

#include <cmath>

#include "base/errors.hpp"

namespace weft::cosmology {
namespace {

// As in gevolution, these alone give the first B and χ, without the neutrinos' shot noise.
std::vector<int> cold_ones(const std::vector<Species>& species) {
  return species.size() > 1 && !species[1].neutrino ? std::vector{0, 1} : std::vector{0};
}

}  // namespace

Gravity::Gravity(Universe& universe)
    : universe_(universe),
      needs_vector_(method_.relativistic || writes(universe.settings, "chi") ||
                    writes(universe.settings, "B")),
      work_(universe, writes(universe.settings, "hij")) {
  if (!universe.velocity.empty()) velocity_.emplace(universe);
}

void Gravity::solve() {
  const bool has_stepped = epoch_.last_step > 0;
  const bool is_elliptic = method_.elliptic || universe_.is_shift_stale;
  Sources sources;
  (method_.relativistic ? sources.energy : sources.density) = work_.scalar();
  if (needs_vector_) sources.stress = work_.tensor();
  if (needs_vector_ && is_elliptic) sources.momentum = shift_;
  matter_.deposit_sources(sources);
  mean_energy_ = work_.mean(*work_.scalar()[0]) + matter_.smooth_energy();

  if (!method_.relativistic) work_.poisson(phi_, coupling(), 0, share_in_phi(universe_));
  if (method_.relativistic && has_stepped) solve_phi();
  mean_phi_ = work_.mean(universe_.phi);
  if (!std::isfinite(mean_phi_ + mean_energy_)) throw Divergence("phi is not finite");

  universe_.is_shift_stale = !needs_vector_ && has_stepped;
  if (needs_vector_) {
    solve_chi();
    is_elliptic ? solve_shift() : evolve_shift();
  }
  follow_velocity();
}

void Gravity::follow_velocity() {
  if (!velocity_) return;
  const Fields energy{work_.tensor().front()};
  matter_.deposit_all(method_.relativistic ? Sources{.energy = energy} : Sources{.density = energy},
                      cold_ones(universe_.species));
  velocity_->update(*energy.front(), work_.vector());
}

// (∇² + 3K - 3ℋ/Δτ) φ = R: the time derivative is taken implicitly.
void Gravity::solve_phi() {
  const double hubble = background_.hubble(epoch_.a);
  work_.phi_source({.coupling = coupling(),
                    .background = background_.matter(epoch_.a) - matter_.smooth_energy(),
                    .hubble = hubble,
                    .last_step = epoch_.last_step});
  work_.poisson(phi_, 1, 3 * (hubble / epoch_.last_step - background_.curvature()),
                share_in_phi(universe_));
}

// ∇⁴χ = 3/2 div v, where v is the divergence of the traceless stress. The same pass leaves in the
// modes what v adds to a²B over the last step.
void Gravity::solve_chi() {
  work_.stress_divergence(2 * coupling());
  work_.split(work_.vector(), -2 * epoch_.a * epoch_.a * epoch_.last_step, 1.5);
  work_.backward(work_.scalar_modes(), chi_);
  universe_.cube.fill_ghosts(chi_);
  work_.add_slip(chi_, slip_over_phi(universe_));
}

// ∇² (a²B)' = 2a² × the transverse part of v.
void Gravity::evolve_shift() {
  work_.backward(work_.vector_modes(), work_.vector());
  work_.add(shift_, work_.vector(), 1);
  universe_.cube.fill_ghosts(shift_);
}

// ∇² (a²B) = -16πG × the transverse part of T0i, which it takes the place of.
void Gravity::solve_shift() {
  work_.split(shift_, 4 * background_.four_pi_g());
  work_.backward(work_.vector_modes(), shift_);
  universe_.cube.fill_ghosts(shift_);
}

// ∇²h = -2 × the transverse, traceless part of the stress.
void Gravity::with_tensor_modes(const std::function<void(const Modes&)>& use) {
  matter_.deposit_sources({.stress = work_.tensor()});
  work_.transverse_traceless(2 * coupling(), use);
}

// (∇² + 3K - 3ℋ² - 12πG ρ̄ / a) φ = 4πG (ρ - ρ̄) / a, where ρ counts the particles' rest mass.
void Gravity::guess_phi() {
  matter_.deposit_sources({.density = work_.scalar()});
  const double density = work_.mean(*work_.scalar()[0]);
  const double screening =
      3 * (std::pow(background_.hubble(epoch_.a), 2) - background_.curvature()) +
      3 * coupling() * density;
  work_.poisson(phi_, coupling(), method_.relativistic ? screening : 0, share_in_phi(universe_),
                false);
}

void Gravity::start_shift() {
  matter_.deposit_all({.momentum = shift_}, cold_ones(universe_.species));
  solve_shift();
}

void Gravity::start_chi() {
  matter_.deposit_all({.stress = work_.tensor()}, cold_ones(universe_.species));
  solve_chi();
}

Fields Gravity::field(Quantity quantity, const std::vector<int>& only) {
  const auto with_ghosts = [&](const Fields& fields) {
    universe_.cube.fill_ghosts(fields);
    return fields;
  };
  const auto deposited = [&](Fields Sources::* source, const Fields& fields) {
    Sources sources;
    sources.*source = fields;
    matter_.deposit_all(sources, only);
    if (fields.size() == 1) {
      const Quantity kind = source == &Sources::energy ? Quantity::energy : Quantity::density;
      work_.add_density(fields, linear_density(universe_, kind, only));
    }
    return with_ghosts(fields);
  };
  switch (quantity) {
    case Quantity::phi:
      return phi_;
    case Quantity::chi:
      return chi_;
    case Quantity::vector:
      for (CubeField* component : work_.vector()) component->zero();
      work_.add(work_.vector(), shift_, std::pow(epoch_.a, -2));
      return with_ghosts(work_.vector());
    case Quantity::tensor:
      with_tensor_modes([&](const Modes& modes) { work_.backward(modes, work_.tensor()); });
      return with_ghosts(work_.tensor());
    case Quantity::energy:
      return deposited(method_.relativistic ? &Sources::energy : &Sources::density, work_.scalar());
    case Quantity::momentum:
      return deposited(&Sources::momentum, work_.vector());
    case Quantity::stress:
      return deposited(&Sources::stress, work_.tensor());
    case Quantity::density:
      return deposited(&Sources::density, work_.scalar());
    case Quantity::newtonian_phi:
      work_.poisson(deposited(&Sources::density, work_.scalar()), coupling(), 0);
      return work_.scalar();
    case Quantity::velocity:
      return grids::each_of(universe_.velocity);
    case Quantity::divergence:
    case Quantity::vorticity:
      if (velocity_) velocity_->differentiate(*work_.tensor().front(), work_.vector());
      return with_ghosts(quantity == Quantity::vorticity ? work_.vector()
                                                         : Fields{work_.tensor().front()});
  }
  return {};
}

}  // namespace weft::cosmology
