#include "solvers/cosmology/operators.hpp"

#include <cmath>
#include <numbers>

namespace weft::cosmology {
namespace {

using grids::each_of;

constexpr const char* mesh_file = "solvers/cosmology/mesh.kernel.hpp";
constexpr const char* modes_file = "solvers/cosmology/modes.kernel.hpp";

template <class Field>
std::vector<Field> several(const grids::Cube& cube, int count) {
  std::vector<Field> fields;
  fields.reserve(count);
  for (int i = 0; i < count; ++i) fields.emplace_back(cube);
  return fields;
}

Reals backward_differences(const grids::Cube& cube) {
  std::vector<double> factors;
  for (int index = 0; index < cube.side(); ++index) {
    const double half = std::numbers::pi * index / cube.side();
    const double wavenumber = 2 * cube.side() * std::sin(half);
    factors.insert(factors.end(), {wavenumber * std::sin(half), wavenumber * std::cos(half)});
  }
  Reals table(cube.device(), cube.precision(), std::ssize(factors));
  table.upload(factors);
  return table;
}

}  // namespace

Operators::Operators(Universe& universe, bool needs_tensor)
    : universe_(universe),
      vector_(several<CubeField>(cube_, 3)),
      tensor_(several<CubeField>(cube_, 6)),
      modes_(several<CubeModes>(cube_, 4)),
      differences_(backward_differences(cube_)),
      gains_(cube_.device(), cube_.precision(), kernel::gains_for(cube_.side())),
      phi_source_(cube_.kernel<kernel::PhiSourceArguments<void>>(mesh_file, "PhiSource")),
      stress_divergence_(cube_.kernel<StressArguments>(mesh_file, "StressDivergence")),
      add_field_(cube_.kernel<FieldArguments>(mesh_file, "AddField")),
      sum_field_(cube_.kernel<FieldArguments>(mesh_file, "SumField")),
      poisson_(cube_.kernel<ModeArguments>(modes_file, "Poisson")),
      split_vector_(cube_.kernel<ModeArguments>(modes_file, "SplitVector")) {
  if (needs_tensor) prepare_tensor();
}

void Operators::prepare_tensor() {
  effective_stress_ = cube_.kernel<StressArguments>(mesh_file, "EffectiveStress");
  transverse_traceless_ = cube_.kernel<ModeArguments>(modes_file, "TransverseTraceless");
}

void Operators::prepare_response() {
  assisted_poisson_ = cube_.kernel<ModeArguments>(
      modes_file, universe_.settings.method.relativistic ? "AssistedPoisson" : "BoostedPoisson");
  respond_ = cube_.kernel<ModeArguments>(modes_file, "Respond");
}

const void* Operators::uploaded(const Gains& gains) {
  gains.empty() ? gains_.zero() : gains_.upload(gains);
  return gains_.data();
}

template <class Arguments>
void Operators::on_mesh(const Kernel<Arguments>& kernel, Arguments arguments) {
  const auto timed = timers_.scope("mesh");
  arguments.rod = cube_.rod();
  kernel.launch(cube_.rows(), arguments);
}

// Also normalises the pair of transforms around it.
void Operators::in_modes(const Kernel<ModeArguments>& kernel, const Modes& modes,
                         ModeArguments arguments) {
  const auto timed = timers_.scope("modes");
  arguments.modes = addresses_of<6>(modes);
  arguments.differences = differences_.data();
  arguments.rod = cube_.mode_rod();
  arguments.factor /= static_cast<double>(cube_.cells());
  arguments.chi_factor /= static_cast<double>(cube_.cells());
  kernel.launch(cube_.mode_rows(), arguments);
}

void Operators::forward(const Fields& fields, const Modes& modes) {
  const auto timed = timers_.scope("transforms");
  universe_.fourier.forward(fields, modes);
}

void Operators::backward(const Modes& modes, const Fields& fields) {
  const auto timed = timers_.scope("transforms");
  universe_.fourier.backward(modes, fields);
}

double Operators::mean(const CubeField& field) {
  const auto timed = timers_.scope("mesh");
  return cube_.ranks().sum(
             sum_field_.reduce(cube_.rows(), {.from = field.data(), .rod = cube_.rod()})[0]) /
         static_cast<double>(cube_.cells());
}

void Operators::add(const Fields& to, const Fields& from, double factor) {
  for (std::size_t i = 0; i < to.size(); ++i)
    on_mesh(add_field_, {to[i]->data(), from[i]->data(), factor});
}

void Operators::phi_source(kernel::PhiSourceArguments<void> terms) {
  terms.energy = scalar()[0]->data();
  terms.phi = universe_.phi.data();
  terms.chi = universe_.chi.data();
  on_mesh(phi_source_, terms);
}

void Operators::poisson(const Fields& solution, double factor, double screening, const Gains& share,
                        bool keeps_mean) {
  const Modes modes{modes_.data()};
  forward(scalar(), modes);
  if (share.empty()) {
    in_modes(poisson_, modes, {.factor = factor, .screening = screening});
  } else {
    in_modes(assisted_poisson_, modes,
             {.factor = factor, .screening = screening, .gains = uploaded(share)});
  }
  if (!keeps_mean && cube_.ranks().is_root())
    cube_.device().zero(modes[0]->data(), 2 * bytes_of(cube_.precision()));
  backward(modes, solution);
  cube_.fill_ghosts(solution);
}

void Operators::add_slip(const Fields& chi, const Gains& gains) {
  if (gains.empty()) return;
  add_response(chi, {.chi_factor = 1, .gains = uploaded(gains)});
  cube_.fill_ghosts(chi);
}

void Operators::add_density(const Fields& density, const LinearDensity& linear) {
  if (linear.mean == 0) return;
  add_response(density, {.factor = 1, .gains = uploaded(linear.gains), .mean = linear.mean});
}

void Operators::add_response(const Fields& to, const ModeArguments& arguments) {
  const Fields spare{tensor_.data()};
  forward({&universe_.phi}, scalar_modes());
  in_modes(respond_, scalar_modes(), arguments);
  backward(scalar_modes(), spare);
  add(to, spare, 1);
}

Operators::StressArguments Operators::stress_arguments(double coupling) {
  return {addresses_of<6>(tensor()), universe_.phi.data(), coupling, addresses_of<3>(vector())};
}

void Operators::stress_divergence(double coupling) {
  cube_.fill_ghosts(tensor());
  on_mesh(stress_divergence_, stress_arguments(coupling));
}

void Operators::transverse_traceless(double coupling,
                                     const std::function<void(const Modes&)>& use) {
  prepare_tensor();
  std::vector<CubeModes> more = several<CubeModes>(cube_, 2);
  Modes modes = each_of(modes_);
  modes.insert(modes.end(), {more.data(), &more[1]});
  on_mesh(effective_stress_, stress_arguments(coupling));
  forward(tensor(), modes);
  in_modes(transverse_traceless_, modes, {.factor = 1});
  use(modes);
}

void Operators::split(const Fields& source, double transverse, double longitudinal) {
  forward(source, vector_modes());
  in_modes(split_vector_, each_of(modes_), {.factor = transverse, .chi_factor = longitudinal});
}

}  // namespace weft::cosmology
