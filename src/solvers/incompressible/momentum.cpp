#include "solvers/incompressible/momentum.hpp"

#include <algorithm>
#include <cmath>

#include "domains/on_elements/checkpoint_fields.hpp"
#include "domains/on_elements/faults.hpp"
#include "elements/operators/operators.hpp"

namespace weft::incompressible {
namespace {

ByBoundary gradients_on_outflows(const Problem& problem, int dimension) {
  ByBoundary gradients;
  for (const bool is_open : problem.open_boundaries())
    gradients.emplace_back(is_open ? dimension : 0);
  return gradients;
}

}  // namespace

void MomentumEquation::predict(Flow& flow, const Step& step) {
  convection_.predict(predicted_, flow.velocity, flow.velocity.values[0], step, stokes_.scratch());
}

void MomentumEquation::guess(Flow& flow, const Step& step) {
  flow.velocity.begin_step();
  coupling_.begin_step(flow.age);
  Field& u = flow.velocity.values[0];
  if (stokes_.viscous().needs_guess() || !problem_.scalars.empty() ||
      problem_.force.gain.depends_on().fields)
    algebra_.combine(u, weighted(step.extrapolation, flow.velocity.known()));
  conditions_.impose(u, step.next_time);
  conditions_.check_balance(step.next_time);
  std::swap(earlier_pressure_, last_pressure_);
  last_pressure_.copy_from(flow.pressure);
  // The first steps' pressures hold the jolt of the start.
  if (!coupling_.was_on() || flow.age < 4) return;
  const double ahead = step.size / flow.steps[0];
  algebra_.combine(flow.pressure, {(1 + ahead) * last_pressure_, -ahead * earlier_pressure_});
}

// Coefficients of an extrapolated velocity would be unstable, so a first solve takes those of the
// last one, and a second those of its result.
Solves MomentumEquation::solve(Flow& flow, const Step& step) {
  Solves solves;
  if (problem_.is_nonlinear) {
    flow.velocity.values[0].copy_from(flow.velocity.known()[0]);
    conditions_.impose(flow.velocity.values[0], step.next_time);
    first_load_.copy_from(predicted_);
    solves = solve_linear(flow, step, first_load_);
  }
  solves += solve_linear(flow, step, predicted_);
  solves.has_new_method = coupling_.has_just_changed();
  return solves;
}

// `load` comes in as the prediction.
Solves MomentumEquation::solve_linear(Flow& flow, const Step& step, Field& load) {
  coupling_.update(stokes_.update(step.next_time, step.difference.rate));
  if (force_.evaluate(mean_force_, step.next_time))
    algebra_.combine(load, {1.0 * load, 1.0 * mean_force_});
  if (flow_rate_) flow_rate_->add_force(load);
  const Load whole{load, force_.local(), &mean_force_};

  Field& u = flow.velocity.values[0];
  Field& p = flow.pressure;
  const Field& previous = flow.velocity.known()[0];
  set_outflow_pressure(flow, step);
  // The rounding of an atmospheric pressure would hide the differences that drive a slow flow.
  const double level =
      conditions_.give_pressure() ? algebra_.dot(*operators::mass(space_), p) / space_.volume() : 0;
  if (level != 0) algebra_.add_constant(p, -level);
  Solves solves;
  if (coupling_.is_on()) {
    solves.velocity = stokes_.solve_velocity(u, p, whole, previous);
  } else {
    solves = split(flow, step, whole);
  }
  if (coupling_.is_on() || coupling_.is_called_for(u, p, whole, flow.age))
    solves += coupling_.iterate(u, p, whole, previous);
  if (level != 0) algebra_.add_constant(p, level);

  if (!std::isfinite(solves.pressure.residual + solves.velocity.residual)) diverge("u", previous);
  require_converged(solves.velocity, "u");
  require_converged(solves.pressure, "p");
  if (flow_rate_) flow_rate_->correct(u, p, step);
  return solves;
}

Solves MomentumEquation::split(Flow& flow, const Step& step, const Load& load) {
  Field& u = flow.velocity.values[0];
  const std::span<const Field> known = flow.velocity.known();
  // Third order here would be unstable in corners where ν step / h² is large.
  const auto ages = std::span(step.ages).first(std::min<std::size_t>(step.ages.size(), 2));
  const Convergence pressure =
      stokes_.solve_pressure(flow.pressure, u, weighted(extrapolation_weights(ages), known), load);
  if (!std::isfinite(pressure.residual))
    diverge("p", stokes_.viscous().needs_guess() ? u : known[0]);
  return {pressure, stokes_.solve_velocity(u, flow.pressure, load, known[0])};
}

// Dong's term takes the last velocity, as it must not overshoot.
void MomentumEquation::set_outflow_pressure(Flow& flow, const Step& step) {
  if (!fixes_pressure()) return;
  constrain_pressure(flow.pressure);
  std::vector<Field>& velocities = flow.velocity.values;
  Field& seen = velocities[problem_.is_nonlinear ? 0 : 1];
  if (&seen != velocities.data()) std::swap(velocities[0], seen);
  conditions_.add_outflow_pressure(flow.pressure, step.next_time);
  if (&seen != velocities.data()) std::swap(velocities[0], seen);
}

void MomentumEquation::end_step(Flow& flow, bool is_accepted) {
  flow.velocity.end_step(is_accepted);
  if (flow_rate_) flow_rate_->end_step(is_accepted);
  if (is_accepted) {
    coupling_.end_step();
    return;
  }
  flow.pressure.copy_from(last_pressure_);
  std::swap(earlier_pressure_, last_pressure_);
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
    Field& u = stokes_.scratch();
    u.zero();
    conditions_.impose(u, time + step);
    if (flow_rate_) flow_rate_->add_mean_flow(u, time + step);
    return courant_rate_(u);
  };
  // The initial velocity need not meet the boundary conditions.
  if (flow.steps.empty())
    limits.courant_rate = std::max(limits.courant_rate, imposed_rate_after(0));
  if (conditions_.depend_on_time() || (flow_rate_ && problem_.flow_rate->target.depends_on().time))
    limits.imposed_rate_after = imposed_rate_after;
}

// The force must not carry the fluid far between nodes, nor a uniform drag stop it.
double MomentumEquation::first_step(double time) {
  const double stopping = 0.1 / stokes_.drag().number_or(0);
  if (!force_.evaluate(mean_force_, time)) return stopping;
  return std::min(stopping, 0.5 / std::sqrt(courant_rate_(mean_force_)));
}

// On a curved mesh, the pressure balances a force only as well as the elements resolve it.
double MomentumEquation::parasitic_speed(const Flow& flow) const {
  if (!problem_.force.gain || flow.steps.empty()) return 0;
  const double rate = 1 / flow.steps[0] + stokes_.drag().largest();
  return 1e-5 * algebra_.largest_magnitude(mean_force_) / rate;
}

void MomentumEquation::prepare(double time) {
  conditions_.check(time);
  force_.check(time, stokes_.scratch());
  stokes_.prepare(time);
  if (flow_rate_) flow_rate_->prepare(time);
}

void MomentumEquation::save(CheckpointWriter& checkpoint) {
  const Projection& history = stokes_.poisson().history();
  for (std::size_t k = 0; k < history.solutions().size(); ++k) {
    save_field(checkpoint, fmt::format("p.change.{}", k), space_, history.solutions()[k]);
    checkpoint.write_reals(fmt::format("p.products.{}", k), history.products()[k]);
  }
  if (coupling_.was_on()) save_field(checkpoint, "p.earlier.1", space_, last_pressure_);
  save_escalation(checkpoint, "p", stokes_.poisson().escalation());
  save_escalation(checkpoint, "u", stokes_.viscous().escalation());
  coupling_.save(checkpoint);
  if (flow_rate_) flow_rate_->save(checkpoint);
}

void MomentumEquation::restore(const CheckpointReader& checkpoint) {
  for (int k = 0; checkpoint.has(fmt::format("p.change.{}", k)); ++k) {
    Field change = space_.field();
    restore_field(checkpoint, fmt::format("p.change.{}", k), space_, change);
    stokes_.poisson().history().restore(std::move(change),
                                        checkpoint.read_reals(fmt::format("p.products.{}", k)));
  }
  if (checkpoint.has("p.earlier.1"))
    restore_field(checkpoint, "p.earlier.1", space_, last_pressure_);
  restore_escalation(checkpoint, "p", stokes_.poisson().escalation());
  restore_escalation(checkpoint, "u", stokes_.viscous().escalation());
  coupling_.restore(checkpoint);
  if (flow_rate_) flow_rate_->restore(checkpoint);
}

MomentumEquation::MomentumEquation(const Context& context, CourantRate& courant_rate,
                                   Characteristics* characteristics)
    : context_(context),
      courant_rate_(courant_rate),
      conditions_(context),
      convection_(context, "u", characteristics,
                  gradients_on_outflows(problem_, space_.dimension())),
      force_(context, problem_.force),
      stokes_(context, conditions_, force_.local() != nullptr),
      coupling_(context, conditions_, stokes_),
      predicted_(space_.field(space_.dimension())),
      mean_force_(problem_.force.gain ? space_.field(space_.dimension()) : Field()),
      first_load_(problem_.is_nonlinear ? space_.field(space_.dimension()) : Field()),
      last_pressure_(space_.field()),
      earlier_pressure_(space_.field()) {
  if (problem_.flow_rate) flow_rate_.emplace(context, *problem_.flow_rate, stokes_, coupling_);
}

}  // namespace weft::incompressible
