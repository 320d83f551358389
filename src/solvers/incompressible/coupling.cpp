#include "solvers/incompressible/coupling.hpp"

#include <cmath>

#include "elements/operators/operators.hpp"
#include "elements/space/chambers.hpp"

namespace weft::incompressible {
namespace {

// The flow creeps if a step's viscous layers on the walls fill this share of the domain.
constexpr double creeping_share = 0.2;
// Likewise for outflows that are free of stress. The splitting fixes their pressure as well, which
// leaves a divergence in the layer, and costs a flow that pressure drives about half of its share.
constexpr double share_at_free_outflows = 0.005;
// Below this ν step / spacing², the coupled solution is the split one.
constexpr double least_diffusion_number = 0.3;
// Shares of the velocity. The lag of the viscous term loses mass. The rest of a defect is an error
// in space, at sharp corners, which the coupled solution has too, if less of it.
constexpr double allowed_lag = 5e-4;
constexpr double allowed_defect = 1e-2;
// The jolt of an impulsive start leaves a lag that soon fades by itself.
constexpr double allowed_jolt = 0.05;
constexpr double most_unchecked_steps = 48;
constexpr int most_rounds = 8;
constexpr double near_enough = 1000;  // Times a target, which foresees rounding only roughly.

double area_over_volume(const Space& space, const std::vector<bool>& counts) {
  double area = 0;
  for (const BoundaryPoint& point : boundary_points(space))
    area += counts[point.boundary] ? point.area : 0;
  return space.engine().ranks.sum(area) / space.volume();
}

}  // namespace

void Coupling::begin_step(std::int64_t age) {
  if (age == 0) state_ = {};
}

void Coupling::turn_on() {
  if (!is_on() && !was_on()) state_.stint *= 4;
  state_.coupled_steps = state_.stint / 4;
  state_.unchecked_steps = 0;
}

void Coupling::end_step() {
  const double way = is_on() ? 1 : -1;
  state_.steps_in_a_row = way + (way * state_.steps_in_a_row > 0 ? state_.steps_in_a_row : 0);
  if (is_on()) state_.coupled_steps -= 1;
}

bool Coupling::has_just_changed() const {
  return (is_on() ? 1 : -1) * state_.steps_in_a_row < known_values + 1;
}

void Coupling::update(bool has_changed) {
  const Coefficient& viscosity = stokes_.viscosity();
  const double mean = viscosity.is_a_field()
                          ? algebra_.dot(*mass_, *viscosity.mean()) / space_.volume()
                          : viscosity.number_or(0);
  const double layer = std::sqrt(mean / stokes_.rate());
  if (layer * wall_density_ > creeping_share) turn_on();
  if (layer * free_outflow_density_ > share_at_free_outflows &&
      layer * layer * largest_stiffness_ > least_diffusion_number)
    turn_on();
  lubrication_.update(stokes_.rate(), has_changed);

  if (has_changed) contrast_.forget();
  if (!viscosity.is_a_field() || context_.problem.eddy_viscosity) return;
  if (viscosity.largest() * largest_stiffness_ > stokes_.rate() &&
      contrast_.lag_rate() > stokes_.rate())
    turn_on();
}

bool Coupling::is_called_for(const Field& u, const Field& p, const Load& load, std::int64_t age) {
  const double rate = stokes_.rate();
  if (!stokes_.is_split() || (state_.unchecked_steps-- > 0 && rate > 0.7 * state_.checked_rate))
    return false;
  state_.checked_rate = rate;
  state_.unchecked_steps = most_unchecked_steps;
  if (stokes_.viscosity().largest() * largest_stiffness_ < least_diffusion_number * rate)
    return false;

  const auto timed = space_.engine().timers.scope("check of mass");
  // A fluid that a force holds at rest moves only by rounding errors.
  const double speed = std::max(mean_speed(u), 1e-4 * mean_speed(load.nodal) / rate);
  const auto defect_with = [&](Response response) {
    weigh_by(response);
    find_residual(residual_, u, p, &load);
    return speed > 0 ? speed_of(residual_) / rate / speed : 0;
  };
  const double jolt = allowed_jolt * std::exp2(-0.5 * static_cast<double>(age));
  const double defect = defect_with(Response::viscous);
  const double lag = defect > allowed_lag / 8 + jolt ? defect_with(Response::inviscid) : defect;
  if (!(defect > allowed_defect + jolt || lag > allowed_lag + jolt)) {
    const double calm_steps = age < 4 ? 2.0 * static_cast<double>(age) : 8 * allowed_lag / lag - 8;
    state_.unchecked_steps = std::min(std::floor(calm_steps), most_unchecked_steps);
    return false;
  }
  turn_on();
  return true;
}

// Krylov's method on the pressure's Schur complement.
Solves Coupling::iterate(Field& u, Field& p, const Load& load, const Field& previous) {
  const auto timed = space_.engine().timers.scope("coupled solve");
  ask_for_kernels();
  weigh_by(Response::viscous);
  Solves solves;
  double first = 0;
  double target = 0;
  for (int round = 0; round <= most_rounds; ++round) {
    find_residual(residual_, u, p, &load);
    const double last = std::exchange(solves.pressure.residual, algebra_.norm(residual_));
    const double norm = solves.pressure.residual;
    if (round == 0) first = norm;
    target = target_for(first, u, p, load, previous);
    // An early round may gain little, if it has only corrected the error of a velocity's solve.
    const bool has_stalled = round > 0 && norm > last / 2 && norm < near_enough * target;
    if (!(norm > target) || has_stalled || round == most_rounds) break;

    change_.zero();
    responses_ = {};
    const Convergence convergence =
        escalation_.solve(krylov_.get(), change_, residual_, std::max(target / 2, 1e-5 * norm));
    stokes_.poisson().constrain(change_);
    algebra_.combine(p, {1.0 * p, 1.0 * change_});
    solves.pressure.iterations += convergence.iterations;
    solves.pressure.was_hard |= convergence.was_hard;
    solves.velocity += responses_;
    solves.velocity += stokes_.solve_velocity(u, p, load, previous);
  }
  solves.pressure.has_failed = solves.pressure.residual > near_enough * target;
  solves.pressure.error =
      std::max(solves.pressure.residual, rounding_of(p, load)) / stokes_.residual_per_speed();
  return solves;
}

// It resolves the step's change too, as far as the velocity's solves and rounding allow.
double Coupling::target_for(double first, const Field& u, const Field& p, const Load& load,
                            const Field& previous) {
  const double unit = stokes_.residual_per_speed() / std::sqrt(space_.total_nodes());
  algebra_.combine(response_, {1.0 * u, -1.0 * previous});
  const double size = unit * algebra_.norm(u);
  const double change = unit * algebra_.norm(response_);
  const Problem& problem = context_.problem;
  return std::max({std::min(0.1 * problem.pressure.tolerance * size, 1e-4 * first),
                   0.1 * problem.velocity.tolerance * change, 1e-13 * size, least_norm,
                   rounding_of(p, load)});
}

double Coupling::rounding_of(const Field& p, const Load& load) const {
  return 10 * algebra_.largest_magnitude(weights_) *
         (stokes_.rounding_of(load)() + stokes_.poisson().rounding_of(p));
}

// rate ((∇v, u + τ R) - ∮ v u·n), which has the units of the splitting's pressure equation.
void Coupling::find_residual(Field& result, const Field& u, const Field& p, const Load* load) {
  result.zero();
  stokes_.add_inflow(result, stokes_.rate(), u);
  stokes_.add_divergence(result, weights_, load, {1.0 * u}, {-stokes_.rate() * u},
                         is_on() ? ViscousForm::as_solved : ViscousForm::rotational);
  if (stokes_.drag().is_a_field())
    stokes_.add_divergence(result, weighted_drag_, nullptr, {}, {-1.0 * u});
  stabilisation_->add(result, -1, p);
  stokes_.poisson().make_solvable(result);
}

// The preconditioner of Cahouet and Chabard (1988). A long passage needs one that knows the walls.
std::unique_ptr<KrylovSolver> Coupling::make_method(bool knows_walls) {
  const auto add_product = [this](Field& result, double factor, const Field& p) {
    responses_ += stokes_.respond_with_velocity(response_, p, nullptr);
    find_residual(scratch_, response_, p, nullptr);
    algebra_.combine(result, {1.0 * result, -factor * scratch_});
  };
  const auto precondition = [this, knows_walls](Field& p, const Field& residual, double) {
    knows_walls ? lubrication_.precondition(p, residual) : stokes_.poisson().estimate(p, residual);
    const Coefficient& viscosity = stokes_.viscosity();
    algebra_.weigh(scratch_, inverse_mass_, residual);
    if (viscosity.is_a_field()) algebra_.weigh(scratch_, contrast_.least(), scratch_);
    algebra_.combine(p, {1.0 * p, viscosity.number_or(2) / stokes_.rate() * scratch_});
    stokes_.poisson().constrain(p);
  };
  auto method = make_krylov<double>(KrylovMethod::gmres, algebra_,
                                    {space_.layout(), add_product, precondition});
  method->limit = 240;
  return method;
}

// Reynolds' equation: each point conducts as fast as a unit force would move the fluid there.
HostTerms Coupling::lubrication(double rate) const {
  const std::vector<double> viscosity = stokes_.viscosity().on_host();
  const Field* drag = stokes_.drag().integral();
  std::vector<double> absorption =
      drag != nullptr ? drag->to_host() : std::vector(space_.nodes(), 0.0);
  for (Index node = 0; node < space_.nodes(); ++node)
    absorption[node] += rate * space_.mass()[node];

  LowOrder viscous(space_, {.fixed = stokes_.viscous().constrained().fixed}, 1,
                   [&](double) { return HostTerms{viscosity, absorption}; });
  Field speed = space_.field();
  viscous.precondition(speed, *mass_);
  const std::vector<double> speeds = speed.to_host();
  std::vector<double> conductivity = space_.local_values(stiffness_);
  for (std::size_t point = 0; const int node : space_.node_of_point()) {
    const double of_node =
        absorption[node] / space_.mass()[node] + viscosity[point] * conductivity[point];
    conductivity[point++] = rate * std::max(speeds[node], 1 / of_node);
  }
  return {conductivity};
}

double Coupling::speed_of(const Field& residual) {
  stokes_.poisson().estimate(change_, residual);
  return std::sqrt(std::abs(algebra_.dot(change_, residual)) / space_.volume());
}

double Coupling::mean_speed(const Field& u) {
  algebra_.weigh(stokes_.scratch(), *mass_, u);
  return std::sqrt(algebra_.dot(stokes_.scratch(), u) / space_.volume());
}

double Coupling::unbalanced_speed(const Field& u) {
  if (residual_.size() == 0) residual_ = space_.field();
  if (change_.size() == 0) change_ = space_.field();
  residual_.zero();
  stokes_.add_inflow(residual_, 1, u);
  stokes_.poisson().make_solvable(residual_);
  return speed_of(residual_);
}

void Coupling::ask_for_kernels() {
  if (krylov_ || !stokes_.is_split()) return;
  prepare_residual();
  scratch_ = space_.field();
  response_ = space_.field(space_.extent());
  std::vector<double> inverses = operators::axis_factors(space_);
  std::ranges::transform(inverses, space_.mass(), inverses.begin(),
                         [](double factor, double mass) { return 1 / (factor * mass); });
  inverse_mass_ = {space_.device(), space_.layout(), inverses};
  stokes_.prepare_for_coupling();
  krylov_ = make_method(false);
}

// Most flows only ever check it, and need not pay for the rest.
void Coupling::prepare_residual() {
  if (stabilisation_) return;
  stiffness_ = space_.local_field_of(space_.at_points(operators::stiffness_over_mass(space_)));
  weights_ = space_.local_field();
  if (stokes_.drag().is_a_field()) weighted_drag_ = space_.local_field();
  for (Field* field : {&residual_, &change_}) *field = space_.field();

  find_weights_ = {space_.device(), {"solvers/incompressible/mobility.kernel.hpp", "Mobility"}};
  stabilisation_.emplace(operators::untuned_varying_helmholtz(space_)).set_coefficient(weights_);
}

void Coupling::weigh_by(Response response) {
  prepare_residual();
  const Field* drag = stokes_.drag().local();
  const Field* viscosity = stokes_.viscosity().is_a_field() ? &contrast_.largest() : nullptr;
  find_weights_.launch(weights_.size(),
                       {.mobility = weights_.data(),
                        .drag = drag != nullptr ? drag->data() : nullptr,
                        .viscosity = viscosity != nullptr ? viscosity->data() : nullptr,
                        .stiffness = response == Response::viscous ? stiffness_.data() : nullptr,
                        .scale = stokes_.viscosity().number_or(0),
                        .rate = stokes_.rate()});
  if (drag != nullptr) algebra_.weigh(weighted_drag_, weights_, *drag);
}

Coupling::Coupling(const Context& context, Stokes& stokes)
    : context_(context),
      stokes_(stokes),
      mass_(operators::mass(space_)),
      wall_density_(
          area_over_volume(space_, context.problem.boundaries_that(&Condition::is_sticky))),
      free_outflow_density_(
          context.problem.has_full_stress
              ? area_over_volume(space_, context.problem.boundaries_that(&Condition::is_free))
              : 0),
      contrast_(space_, stokes.viscosity()),
      lubrication_(space_, anchored_nodes(space_, context.problem.open_boundaries()), 1,
                   [this](double rate) { return lubrication(rate); }),
      escalation_(patience_before_low_order(space_, 24, 48), [this] { return make_method(true); }) {
  if (!stokes.is_split()) return;
  space_.engine().later_kernels.emplace_back([this] { ask_for_kernels(); });
  for (const double value : operators::stiffness_over_mass(space_))
    largest_stiffness_ = std::max(largest_stiffness_, value);
  largest_stiffness_ = space_.engine().ranks.max(largest_stiffness_);
}

}  // namespace weft::incompressible
