#include "solvers/incompressible/stokes.hpp"

#include <cmath>

#include "elements/operators/operators.hpp"

namespace weft::incompressible {
namespace {

double norm_of_node_faces(const Space& space) {
  const Mesh& mesh = space.mesh();
  const std::vector<Point> positions =
      mesh.is_axisymmetric() ? space.node_positions() : std::vector<Point>();
  double sum = 0;
  for (Index node = 0; node < space.layout().owned; ++node) {
    const double mass = space.mass()[node];
    const double depth = space.dimension() == 3 ? std::cbrt(mass) : 1;
    sum += mass * (positions.empty() ? depth : mesh.girth(positions[node]));
  }
  return std::sqrt(space.engine().ranks.sum(sum));
}

}  // namespace

// (∇v, mobility ∇p) = (∇v, mobility (load + viscous force)) - rate ∮ v u·n
Convergence Stokes::solve_pressure(Field& p, const Field& u, const std::vector<Term>& lagged,
                                   const Load& load) {
  const auto timed = timers_.scope("pressure");
  {
    const auto timed_part = timers_.scope("right-hand side");
    source_.zero();
    if (drag_.is_a_field() || load.local != nullptr) {
      add_divergence(source_, drag_.is_a_field() ? mobility_ : ones_, &load, lagged);
    } else {
      if (is_split()) add_viscous_force({1.0 * load.nodal}, lagged, ViscousForm::rotational);
      divergence_.add(source_, 1, is_split() ? scratch_ : load.nodal);
    }
    conditions_.add_flux(source_, -rate_, u);
  }
  const Later<double> rounding = rounding_of(load);
  // Only an outflow can give the pressure an offset, whose rounding is larger than the load's.
  const Later<double> offset = poisson_.is_singular() ? nullptr : poisson_.rounding_later(p);
  Convergence convergence = poisson_.solve(p, source_, {.rounding = rounding});
  convergence.error =
      (convergence.residual + rounding() + (offset ? offset() : 0)) / residual_per_speed();
  return convergence;
}

// (∇v, ν ∇u) + (v, (rate + drag) u) = (v, load - ∇p)
Convergence Stokes::solve_velocity(Field& u, const Field& p, const Load& load,
                                   const Field& previous) {
  const auto timed = timers_.scope("velocity");
  load_velocity(p, &load.nodal);
  return viscous_.solve(u, scratch_, {.previous = &previous, .takes_load = load.has_boundary_load});
}

void Stokes::load_velocity(const Field& p, const Field* load) {
  load != nullptr ? algebra_.weigh(scratch_, *mass_, *load) : scratch_.zero();
  gradient_.add(scratch_, -1, p);
}

Convergence Stokes::respond_with_pressure(Field& p, const Field& load) {
  source_.zero();
  (drag_.is_a_field() ? varying_divergence(mobility_, false) : divergence_).add(source_, 1, load);
  return poisson_.respond(p, source_, 1e4 * rounding_of({load})());
}

Convergence Stokes::respond_with_velocity(Field& u, const Field& p, const Field* load) {
  load_velocity(p, load);
  return viscous_.respond(u, scratch_);
}

// The terms of the source cancel, in a parallel flow entirely, and leave their rounding.
Later<double> Stokes::rounding_of(const Load& load) const {
  return [this, largest = algebra_.largest_magnitude_later(load.nodal)] {
    return 1e-16 * face_size_ * largest();
  };
}

// As -∇×(ν ∇×u) + 2 (Σⱼ ∂ⱼν ∇uⱼ - ∇ν ∇·u). The first term has no divergence whatever that of u, and
// where ν jumps the second holds only the slopes that both sides share.
void Stokes::add_viscous_force(std::vector<Term> terms, const std::vector<Term>& velocity,
                               ViscousForm form) {
  Field& u = slopes_across_ ? lagged_ : scratch_;
  algebra_.combine(u, velocity);
  vorticity_.zero();
  curl_of_velocity_->add(
      vorticity_, slopes_across_ ? 1 : *context_.problem.viscosity.components[0].constant(), u);
  algebra_.weigh(vorticity_, *inverse_mass_, vorticity_);

  scratch_.zero();
  curl_of_vorticity_->add(scratch_, -1, vorticity_);
  if (slopes_across_) slopes_across_->add(scratch_, 2, u);
  if (form == ViscousForm::as_solved && stress_) {
    inner_change_.zero();
    stress_->add(inner_change_, -1, u);
    algebra_.combine(inner_change_, {1.0 * inner_change_, -1.0 * scratch_});
    algebra_.weigh_and_combine(scratch_, 1, is_inner_, inner_change_, {1.0 * scratch_});
  }
  algebra_.weigh_and_combine(scratch_, 1, *inverse_mass_, scratch_, std::move(terms));
}

void Stokes::add_divergence(Field& result, const Field& weights, const Load* load,
                            const std::vector<Term>& velocity, std::vector<Term> more,
                            ViscousForm form) {
  if (load != nullptr) more.push_back(1.0 * load->nodal);
  if (load != nullptr && load->local != nullptr) {
    more.push_back(-1.0 * *load->mean_of_local);
    varying_divergence(weights, true).add(result, 1, local_view(*load->local));
  }
  velocity.empty() || !is_split() ? algebra_.combine(scratch_, more)
                                  : add_viscous_force(more, velocity, form);
  varying_divergence(weights, false).add(result, 1, scratch_);
}

void Stokes::add_inflow(Field& result, double factor, const Field& u) const {
  divergence_.add(result, factor, u);
  conditions_.add_flux(result, -factor, u);
}

void Stokes::prepare_for_coupling() {
  varying_divergence(ones_, false);
  if (!stress_) return;
  inner_change_ = space_.field(space_.extent());
  std::vector<double> is_inner(space_.nodes(), 1);
  for (const BoundaryPoint& point : boundary_points(space_)) is_inner[point.node] = 0;
  space_.merge(is_inner, Merge::min);
  is_inner_ = {space_.device(), space_.layout(), is_inner};
}

const ElementOperator<double>& Stokes::varying_divergence(const Field& weights,
                                                          bool input_is_local) {
  auto& divergence = varying_divergences_[input_is_local ? 1 : 0];
  if (!divergence) divergence.emplace(operators::varying_divergence(space_, input_is_local));
  divergence->set_coefficient(weights);
  return *divergence;
}

bool Stokes::update(double time, double rate) {
  const auto timed = timers_.scope("viscosity and drag");
  const double earlier_rate = std::exchange(rate_, rate + drag_.number_or(0));
  const bool has_new_viscosity = viscosity_.update(time);
  const bool has_new_drag = drag_.update(time);
  if (has_new_viscosity && slopes_across_) {
    viscosity_slope_.zero();
    gradient_.add(viscosity_slope_, 1, *viscosity_.mean());
    algebra_.weigh(viscosity_slope_, *inverse_mass_, viscosity_slope_);
  }
  if (drag_.is_a_field() && (has_new_drag || rate_ != earlier_rate)) {
    find_mobility_.launch(
        mobility_.size(),
        {.mobility = mobility_.data(), .drag = drag_.local()->data(), .rate = rate_});
  }
  poisson_.update(time, rate_, has_new_drag);
  viscous_.update(time, rate, has_new_viscosity || has_new_drag);
  return has_new_viscosity || has_new_drag;
}

// As for a step so short that neither viscosity nor drag matters.
void Stokes::prepare(double time) {
  viscosity_.check(time);
  drag_.check(time);
  update(time, 1e9 * (1 + drag_.largest()));
}

HelmholtzProblem Stokes::pressure_problem() {
  HelmholtzProblem problem{.is_fixed = context_.problem.open_boundaries()};
  if (!drag_.is_a_field()) return problem;
  mobility_ = space_.local_field();
  find_mobility_ = {space_.device(), {"solvers/incompressible/mobility.kernel.hpp", "Mobility"}};
  problem.diffusivity = {.local = &mobility_};
  problem.diffusivity_at = [this](double rate) {
    std::vector<double> mobility = drag_.on_host();
    for (double& value : mobility) value = rate / (rate + value);
    return mobility;
  };
  return problem;
}

HelmholtzProblem Stokes::velocity_problem() const {
  const Problem& problem = context_.problem;
  return {.components = space_.extent(),
          .capacity = {1},
          .diffusivity = viscosity_.term(),
          .absorption = drag_.term(),
          .is_fixed = problem.boundaries_that(&Condition::is_fixed),
          .sliding = problem.sliding(),
          .load = &conditions_.load(),
          .loss = &conditions_.loss()};
}

Stokes::Stokes(const Context& context, const FlowConditions& conditions, bool has_local_load)
    : context_(context),
      conditions_(conditions),
      mass_(operators::mass(space_)),
      inverse_mass_(operators::inverse_mass(space_)),
      viscosity_(context, context.problem.viscosity, context.problem.has_full_stress),
      drag_(context, context.problem.force.loss),
      face_size_(norm_of_node_faces(space_)),
      divergence_(operators::weak_divergence(space_)),
      gradient_(operators::gradient(space_)),
      poisson_(space_, algebra_, pressure_problem(), context.problem.pressure),
      viscous_(space_, algebra_, velocity_problem(), context.problem.velocity),
      scratch_(space_.field(space_.extent())),
      source_(space_.field()) {
  const int dimension = space_.dimension();
  const bool varies = !context.problem.viscosity.components[0].constant();
  // A curl has no divergence, so with constant coefficients it acts only through the boundaries.
  if (!context.problem.conditions.empty() || varies || drag_.is_a_field()) {
    const int components = operators::curl_components(dimension, dimension);
    curl_of_velocity_.emplace(varies ? operators::varying_curl(space_)
                                     : operators::curl(space_, dimension));
    curl_of_vorticity_.emplace(operators::curl(space_, components));
    vorticity_ = space_.field(components);
  }
  if (varies) {
    curl_of_velocity_->set_coefficient(*viscosity_.local());
    lagged_ = space_.field(space_.extent());
    stress_.emplace(operators::viscosity<double>(space_, true))
        .set_coefficient(*viscosity_.local());
    viscosity_slope_ = space_.field(space_.extent());
    slopes_across_.emplace(operators::slopes_across(space_)).set_coefficient(viscosity_slope_);
  }
  if (has_local_load && !drag_.is_a_field()) {
    ones_ = space_.local_field();
    algebra_.add_constant(ones_, 1);
  }
  if (has_local_load || drag_.is_a_field()) varying_divergence(ones_, false);
  if (has_local_load) varying_divergence(ones_, true);
}

}  // namespace weft::incompressible
