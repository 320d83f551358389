#include "solvers/cosmology/patch.hpp"

#include <cmath>
#include <numbers>

#include "solvers/cosmology/linear/growth.hpp"

namespace weft::cosmology {
namespace {

// A flat universe with the same densities as this one at each scale factor, whose own scale factor
// is then divided by `today`. Lengths in boxes, and so conformal times, stay as they are.
Model flattened(const Model& closed, double today) {
  const double matter = std::pow(today, -3), radiation = std::pow(today, -4);
  const double critical = matter * (closed.omega_cdm + closed.omega_baryons) +
                          radiation * (closed.omega_photons + closed.omega_massless) +
                          Background(closed).omega_lambda();
  Model flat = closed;
  flat.omega_curvature = 0;
  flat.omega_cdm *= matter / critical;
  flat.omega_baryons *= matter / critical;
  flat.omega_photons *= radiation / critical;
  flat.omega_massless *= radiation / critical;
  flat.h *= std::sqrt(critical);
  flat.boxsize *= today * std::sqrt(critical);
  return flat;
}

}  // namespace

double Patch::widest() const { return 2 / (1 + std::sqrt(1 - curvature * radius * radius)); }

double Patch::stretch(double distance) const {
  if (distance >= radius) return 0;
  if (!relativistic) return curvature * (radius * radius - distance * distance) / 4;
  return std::log(widest() / (1 + curvature * std::pow(widest() * distance, 2) / 4));
}

// The excess of 4π ∫ r² dr / √(1 - K r²), term by term.
double Patch::mass_factor() const {
  double factor = 1;
  double term = 4 * std::numbers::pi * std::pow(radius, 3);
  for (int n = 1; n < 30 && relativistic; ++n) {
    term *= curvature * radius * radius * (n - 0.5) / n;
    factor += term / (2 * n + 3);
  }
  return factor;
}

// A sphere of linear contrast δ has shrunk by δ/3 + δ²/21 + 23 δ³/1701.
Collapse Patch::collapse(double a, const Background& flat) const {
  const double weight = flat.four_pi_g() * flat.matter(a);
  const Growth growth = growth_until(a, flat);
  const double delta = 0.9 * curvature * growth.factor / weight;
  const double shrinking = delta * (1. / 3 + delta * (1. / 21 + delta * 23 / 1701));
  const double slope = 1. / 3 + delta * (2. / 21 + delta * 23 / 567);
  return {.shrinking = shrinking,
          .speed = flat.hubble(a) * growth.rate * delta * slope,
          .potential = -2 * weight / (a * curvature) * shrinking / (1 - shrinking)};
}

Patch embed(const Model& closed, double initial_redshift, double radius, bool relativistic) {
  Patch patch{.inside = closed,
              .initial_redshift = initial_redshift,
              .radius = radius,
              .relativistic = relativistic};
  // Here the flat universe's scale factor is 1 where its density is the closed one's of today.
  constexpr int rounds = 12;
  double today = 1;
  double start = 1 / (1 + initial_redshift);
  for (int round = 0; round < rounds; ++round) {
    patch.inside.boxsize *= closed.boxsize / flattened(patch.inside, today).boxsize;
    const Background inside(patch.inside);
    const Background flat(flattened(patch.inside, 1));
    patch.curvature = inside.curvature();
    const auto pace = [&](double a) {
      return relativistic ? std::exp(patch.collapse(a, flat).potential * patch.stretch(0)) : 1;
    };
    today += flat.hubble(today) / pace(today) *
             (inside.age(1, [](double) { return 1.0; }) - flat.age(today, pace));
    start = 1 / (1 + initial_redshift) / (1 - patch.collapse(start, flat).shrinking);
  }
  patch.outside = flattened(patch.inside, today);
  patch.outside.boxsize = closed.boxsize;
  patch.initial_a = start / today;
  return patch;
}

}  // namespace weft::cosmology
