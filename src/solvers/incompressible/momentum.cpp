// Velocity-correction splitting (Karniadakis, Israeli & Orszag 1991), with one order for both
// fields.
#include "solvers/incompressible/momentum.hpp"

#include <algorithm>
#include <cmath>

#include "elements/operators.hpp"
#include "simulation/on_elements/files.hpp"
#include "simulation/on_elements/initial.hpp"

namespace weft::incompressible {
namespace {

double norm_of_node_faces(const Space& space) {
  double sum = 0;
  for (Index node = 0; node < space.layout().owned; ++node) {
    const double mass = space.mass()[node];
    sum += space.dimension() == 2 ? mass : mass * std::cbrt(mass);
  }
  return std::sqrt(space.engine().ranks.sum(sum));
}

std::optional<Coefficient> coefficient_if(bool is_needed, const Setting& setting,
                                          const Given& given) {
  return is_needed ? std::make_optional<Coefficient>(setting, given) : std::nullopt;
}

}  // namespace

void MomentumEquation::predict(Flow& flow, const Step& step) {
  transport_.predict(predicted_, flow.velocity, flow.velocity.values[0], step, scratch_);
  if (flow_rate_) flow_rate_->add_force(predicted_);
}

std::array<Convergence, 2> MomentumEquation::solve(Flow& flow, const Step& step) {
  update_coefficients(step.next_time);
  if (viscous_.needs_guess())
    algebra_.combine(next_velocity_, weighted(step.extrapolation, flow.velocity.values));
  conditions_.impose(next_velocity_, step.next_time);

  const Convergence pressure = solve_pressure(flow, step);
  if (!std::isfinite(pressure.residual))
    diverge("p", viscous_.needs_guess() ? next_velocity_ : flow.velocity.values[0]);
  const Convergence velocity = solve_velocity(flow, step);
  if (!std::isfinite(velocity.residual)) diverge("u", flow.velocity.values[0]);
  if (flow_rate_) flow_rate_->correct(next_velocity_, flow.pressure, step, scratch_);
  flow.velocity.push(next_velocity_);
  return {pressure, velocity};
}

void MomentumEquation::update_coefficients(double time) {
  if (!viscosity_ && !drag_) return;
  const auto timed = timers_.scope("viscosity and drag");
  if (viscosity_ && viscosity_->update(time) && strain_along_)
    apply(viscosity_slope_, gradient_, viscosity_->field());
  if (drag_ && drag_->update(time)) algebra_.weigh(absorption_, *mass_, drag_->field());
}

// result = predicted - ν ∇×∇×u + (∇u + ∇uᵀ) ∇ν - drag u, for an extrapolated u
void MomentumEquation::add_lagged_terms(Field& result, const Flow& flow, const Step& step) {
  // Third order here would be unstable in corners where ν step / h² is large.
  const auto ages = std::span(step.ages).first(std::min<std::size_t>(step.ages.size(), 2));
  Field& u = strain_along_ ? lagged_ : result;
  algebra_.combine(u, weighted(extrapolation_weights(ages), flow.velocity.values));
  apply(vorticity_, curl_of_velocity_.value(), u);
  apply(result, curl_of_vorticity_.value(), vorticity_);

  const std::optional<double> constant = problem_.viscosity.components[0].constant();
  if (!constant) algebra_.weigh(result, viscosity_->field(), result);
  algebra_.combine(result, {1.0 * predicted_, -constant.value_or(1) * result});
  if (strain_along_) {
    algebra_.weigh(result, *mass_, result);
    strain_along_->add(result, 1, u);
    algebra_.weigh(result, *inverse_mass_, result);
  }
  if (!drag_) return;
  apply(lagged_, gradient_, flow.pressure);
  for (int c = 0; c < space_.dimension(); ++c) {
    take_drag_.launch(space_.nodes(), {result.component(c), lagged_.component(c),
                                       drag_->field().data(), step.difference.rate});
  }
}

// (∇v, ∇p) = (∇v, predicted + the lagged terms) - rate ∮ v u·n
Convergence MomentumEquation::solve_pressure(Flow& flow, const Step& step) {
  const auto timed = timers_.scope("pressure");
  {
    const auto timed_part = timers_.scope("right-hand side");
    if (has_lagged_terms_) add_lagged_terms(scratch_, flow, step);
    if (fixes_pressure()) poisson_.constrain(flow.pressure);
    conditions_.add_outflow_pressure(flow.pressure, step.next_time, source_);
    source_.zero();
    divergence_.add(source_, 1, has_lagged_terms_ ? scratch_ : predicted_);
    conditions_.add_flux(source_, -step.difference.rate, next_velocity_);
  }
  // The terms of the source cancel, in a parallel flow entirely, and leave their rounding.
  const double rounding = 1e-16 * face_size_ * algebra_.largest_magnitude(predicted_);
  return poisson_.solve(flow.pressure, source_, rounding);
}

// (∇v, ν ∇u) + (v, (rate + drag) u) = (v, predicted - ∇p)
Convergence MomentumEquation::solve_velocity(const Flow& flow, const Step& step) {
  const auto timed = timers_.scope("velocity");
  algebra_.weigh(predicted_, *mass_, predicted_);
  gradient_.add(predicted_, -1, flow.pressure);
  return viscous_.solve(next_velocity_, predicted_, step.difference.rate);
}

// At the nodes.
void MomentumEquation::apply(Field& result, const ElementOperator<double>& weak_form,
                             const Field& field) const {
  result.zero();
  weak_form.add(result, 1, field);
  algebra_.weigh(result, *inverse_mass_, result);
}

// A solve spreads the fault everywhere, so the place is where the velocity before it was worst.
void MomentumEquation::diverge(const char* field, const Field& velocity) const {
  const double speed = algebra_.largest_magnitude(velocity);
  const std::string cause = std::isnan(speed) ? "the velocity given on the boundary is not a number"
                                              : fmt::format("u had reached {:.3g}", speed);
  throw Divergence(fmt::format("{} is not finite; {} near {}", field, cause,
                               describe_worst_place(space_, velocity)));
}

void MomentumEquation::limit(StepLimits& limits, const Flow& flow, double time) {
  const auto imposed_rate_after = [this, time](double step) {
    scratch_.zero();
    conditions_.impose(scratch_, time + step);
    if (flow_rate_) flow_rate_->add_mean_flow(scratch_, time + step);
    return courant_rate_(scratch_);
  };
  // The initial velocity need not meet the boundary conditions.
  if (flow.steps.empty())
    limits.courant_rate = std::max(limits.courant_rate, imposed_rate_after(0));
  if (conditions_.depend_on_time()) limits.imposed_rate_after = imposed_rate_after;
  // In one step the force alone must not carry the fluid far between nodes.
  if (transport_.evaluate_source(scratch_, time))
    limits.largest_step = std::min(limits.largest_step, 0.5 / std::sqrt(courant_rate_(scratch_)));
}

void MomentumEquation::prepare(double time) {
  conditions_.check(time);
  if (viscosity_) viscosity_->check(time);
  if (drag_) drag_->check(time);
  if (transport_.evaluate_source(scratch_, time))
    require_finite(space_, algebra_, scratch_, problem_.force.place);
  if (flow_rate_) flow_rate_->prepare(time);
}

void MomentumEquation::save(CheckpointWriter& checkpoint) const {
  const Projection& history = poisson_.history();
  for (std::size_t k = 0; k < history.solutions().size(); ++k) {
    save_field(checkpoint, fmt::format("p.change.{}", k), space_, history.solutions()[k]);
    checkpoint.write_reals(fmt::format("p.products.{}", k), history.products()[k]);
  }
  if (flow_rate_) flow_rate_->save(checkpoint);
}

void MomentumEquation::restore(const CheckpointReader& checkpoint) {
  for (int k = 0; checkpoint.has(fmt::format("p.change.{}", k)); ++k) {
    Field change = space_.field();
    restore_field(checkpoint, fmt::format("p.change.{}", k), space_, change);
    poisson_.history().restore(std::move(change),
                               checkpoint.read_reals(fmt::format("p.products.{}", k)));
  }
  if (flow_rate_) flow_rate_->restore(checkpoint);
}

MomentumEquation::MomentumEquation(const Setting& setting, CourantRate& courant_rate,
                                   Characteristics* characteristics)
    : setting_(setting),
      courant_rate_(courant_rate),
      mass_(operators::mass(space_)),
      inverse_mass_(operators::inverse_mass(space_)),
      conditions_(setting),
      transport_(setting, space_.dimension(), problem_.force, characteristics),
      viscosity_(coefficient_if(problem_.has_full_stress, setting, problem_.viscosity)),
      drag_(coefficient_if(static_cast<bool>(problem_.drag), setting, problem_.drag)),
      absorption_(drag_ ? space_.field() : Field()),
      divergence_(operators::weak_divergence(space_)),
      gradient_(operators::gradient(space_)),
      poisson_(space_, algebra_, problem_.open_boundaries(), problem_.pressure),
      viscous_(space_, algebra_,
               {.components = space_.dimension(),
                .diffusivity = viscosity_ ? 1 : problem_.viscosity.components[0].label().value,
                .varying = viscosity_ ? &viscosity_->field() : nullptr,
                .absorption = drag_ ? &absorption_ : nullptr},
               conditions_.nodes(), problem_.velocity),
      face_size_(norm_of_node_faces(space_)),
      predicted_(space_.field(space_.dimension())),
      next_velocity_(space_.field(space_.dimension())),
      scratch_(space_.field(space_.dimension())),
      source_(space_.field()) {
  // A curl has no divergence, so with a constant viscosity it acts only through the boundaries.
  has_lagged_terms_ =
      !problem_.conditions.empty() || !problem_.viscosity.components[0].constant() || drag_;
  if (has_lagged_terms_) {
    const int components = operators::curl_components(space_.dimension(), space_.dimension());
    curl_of_velocity_.emplace(operators::curl(space_, space_.dimension()));
    curl_of_vorticity_.emplace(operators::curl(space_, components));
    vorticity_ = space_.field(components);
  }
  if (!problem_.viscosity.components[0].constant()) {
    viscosity_slope_ = space_.field(space_.dimension());
    strain_along_.emplace(operators::strain_along(space_)).set_coefficient(viscosity_slope_);
  }
  if (strain_along_ || drag_) lagged_ = space_.field(space_.dimension());
  if (drag_) take_drag_ = {space_.device(), {"solvers/incompressible/drag.kernel.hpp", "TakeDrag"}};
  if (problem_.flow_rate)
    flow_rate_.emplace(setting, *problem_.flow_rate, poisson_, viscous_, divergence_, gradient_);
}

}  // namespace weft::incompressible
