// The formula gives the amplitude of the matter's growing mode. That mode is then followed in the
// run's own background, in which radiation and dark energy are smooth, so that the run arrives at
// the formula's spectrum. Massive neutrinos count as radiation at equality, and do not cluster
// before the run starts but on the largest scales.
#include <cmath>
#include <numbers>

#include "solvers/cosmology/initial/transfers.hpp"
#include "solvers/cosmology/linear/growth.hpp"

namespace weft::cosmology {
namespace {

using std::pow;

double square(double x) { return x * x; }

// Eisenstein & Hu's transfer function, with the numbers of their equations. Lengths are in Mpc.
class Formula {
 public:
  explicit Formula(const Background& background) {
    const Model& model = background.model();
    const double h2 = square(model.h);
    const double matter = (model.omega_cdm + model.omega_baryons) * h2;
    const double baryons = model.omega_baryons * h2;
    baryon_share_ = baryons / matter;

    // The paper has three massless neutrinos, so other numbers of them shift equality here.
    const bool has_photons = model.omega_photons > 0;
    const double photons = has_photons ? model.omega_photons : omega_of_photons(2.7255, model.h);
    const double theta4 = photons / omega_of_photons(2.7, model.h);
    const double radiation = has_photons ? early_radiation(background) / (1.6813 * photons) : 1;
    const double z_equality = 2.5e4 * matter / (theta4 * radiation);  // (2)
    k_equality_ = 7.46e-2 * matter / std::sqrt(theta4 * radiation);   // (3)
    if (baryons == 0) return;

    const double z_drag = 1291 * pow(matter, 0.251) / (1 + 0.659 * pow(matter, 0.828)) *
                          (1 + 0.313 * pow(matter, -0.419) * (1 + 0.607 * pow(matter, 0.674)) *
                                   pow(baryons, 0.238 * pow(matter, 0.223)));  // (4)
    const double drag = 31.5e3 * baryons / (theta4 * z_drag);                  // (5)
    const double equality = 31.5e3 * baryons / (theta4 * z_equality);
    horizon_ = 2 / (3 * k_equality_) * std::sqrt(6 / equality) *
               std::log((std::sqrt(1 + drag) + std::sqrt(drag + equality)) /
                        (1 + std::sqrt(equality)));  // (6)
    k_silk_ =
        1.6 * pow(baryons, 0.52) * pow(matter, 0.73) * (1 + pow(10.4 * matter, -0.95));  // (7)

    const double a1 = pow(46.9 * matter, 0.670) * (1 + pow(32.1 * matter, -0.532));
    const double a2 = pow(12.0 * matter, 0.424) * (1 + pow(45.0 * matter, -0.582));
    alpha_cdm_ = pow(a1, -baryon_share_) * pow(a2, -pow(baryon_share_, 3));  // (11)
    const double b1 = 0.944 / (1 + pow(458 * matter, -0.708));
    const double b2 = pow(0.395 * matter, -0.0266);
    beta_cdm_ = 1 / (1 + b1 * (pow(1 - baryon_share_, b2) - 1));  // (12)

    const double y = (1 + z_equality) / (1 + z_drag);
    const double root = std::sqrt(1 + y);
    const double growth =
        y * (-6 * root + (2 + 3 * y) * std::log((root + 1) / (root - 1)));           // (15)
    alpha_baryons_ = 2.07 * k_equality_ * horizon_ * pow(1 + drag, -0.75) * growth;  // (14)
    beta_node_ = 8.41 * pow(matter, 0.435);                                          // (23)
    beta_baryons_ = 0.5 + baryon_share_ +
                    (3 - 2 * baryon_share_) * std::sqrt(square(17.2 * matter) + 1);  // (24)
  }

  double operator()(double k) const {
    if (baryon_share_ == 0) return pressureless(k, 1, 1);
    const double ks = k * horizon_;
    const double outside = 1 / (1 + pow(ks / 5.4, 4));  // (18)
    const double cdm = outside * pressureless(k, 1, beta_cdm_) +
                       (1 - outside) * pressureless(k, alpha_cdm_, beta_cdm_);  // (17)
    const double phase = ks / std::cbrt(1 + pow(beta_node_ / ks, 3));           // (22)
    const double baryons =
        (pressureless(k, 1, 1) / (1 + square(ks / 5.2)) +
         alpha_baryons_ / (1 + pow(beta_baryons_ / ks, 3)) * std::exp(-pow(k / k_silk_, 1.4))) *
        std::sin(phase) / phase;                                 // (21)
    return baryon_share_ * baryons + (1 - baryon_share_) * cdm;  // (16)
  }

 private:
  // (10), (19) and (20).
  [[nodiscard]] double pressureless(double k, double alpha, double beta) const {
    const double q = k / (13.41 * k_equality_);
    const double logarithm = std::log(std::numbers::e + 1.8 * beta * q);
    return logarithm / (logarithm + (14.2 / alpha + 386 / (1 + 69.9 * pow(q, 1.08))) * q * q);
  }

  double baryon_share_ = 0;
  double k_equality_ = 0;
  double horizon_ = 0;  // Of sound, at the drag epoch.
  double k_silk_ = 0;
  double alpha_cdm_ = 0;
  double beta_cdm_ = 0;
  double alpha_baryons_ = 0;
  double beta_baryons_ = 0;
  double beta_node_ = 0;
};

// The neutrinos' contrast is the matter's times the square of this (Ali-Haïmoud & Bird 2013).
double clustering(const Neutrino& neutrino, double k, double a, const Background& background) {
  // The root of the mean of 1 / v², inverted, for Fermi-Dirac momenta.
  const double speed = std::min(1.613 * background.thermal_momentum(neutrino) / a, 1.);
  const double streaming = std::sqrt(background.four_pi_g() * background.matter(a) / a) / speed;
  return streaming / (k + streaming);
}

}  // namespace

Transfers fitted_transfers(const Settings& settings) {
  const Model& model = settings.model;
  const Background background(model);
  const Formula formula(background);
  const double a = 1 / (1 + settings.initial_redshift);
  const double hubble = background.hubble(a);
  const Growth growth = growth_until(a, background);
  const double omega = model.omega_cdm + model.omega_baryons;

  Transfers transfers;
  transfers.neutrinos.resize(model.neutrinos.size());
  // Close enough to resolve the wiggles, and well beyond the grid at both ends.
  constexpr double per_fold = 64;
  for (int i = 0; i < per_fold * std::log(4 * settings.side); ++i) {
    const double k = std::numbers::pi * std::exp(i / per_fold);
    // In the matter's comoving gauge.
    const double contrast = -0.6 * k * k * formula(k * model.h / model.boxsize) * growth.factor /
                            (background.four_pi_g() * omega);
    std::vector<double> shares;
    double source = omega;
    for (const Neutrino& neutrino : model.neutrinos) {
      shares.push_back(clustering(neutrino, k, a, background));
      source += background.density_of(neutrino, a) * square(shares.back());
    }
    const double phi = -background.four_pi_g() * source * contrast / (a * k * k);
    const double flow = -hubble * growth.rate * contrast;
    const double gauge = settings.method.relativistic ? -3 * (hubble * flow / (k * k) + phi) : 0;

    transfers.k.push_back(k);
    transfers.phi.push_back(phi);
    transfers.cdm.count.push_back(contrast + gauge);
    transfers.cdm.divergence.push_back(flow);
    for (std::size_t j = 0; j < shares.size(); ++j) {
      const double own = square(shares[j]) * contrast;
      transfers.neutrinos[j].count.push_back(own + gauge);
      // The scale of free streaming shrinks as 1 / √a.
      transfers.neutrinos[j].divergence.push_back(-hubble * (growth.rate + 1 - shares[j]) * own);
    }
  }
  transfers.baryons = transfers.cdm;
  return transfers;
}

}  // namespace weft::cosmology
