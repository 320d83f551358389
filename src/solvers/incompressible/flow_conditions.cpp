#include "solvers/incompressible/flow_conditions.hpp"

#include <algorithm>

#include "simulation/on_elements/initial.hpp"

namespace weft::incompressible {
namespace {

using enum BoundaryType;

ConstrainedNodes constrained_nodes(const Space& space, const Problem& problem) {
  ConstrainedNodes nodes = fixed_nodes(space, problem.boundaries_of({wall, velocity}));
  add_sliding_nodes(nodes, space, problem.boundaries_of({symmetry}),
                    problem.boundaries_of({normal_outflow}));
  return nodes;
}

ByBoundary velocities_on(BoundaryType type, const Problem& problem) {
  ByBoundary values;
  for (const Condition& condition : problem.conditions) {
    values.push_back(condition.type == type ? condition.velocity.components
                                            : ElementEvaluator::Scalars());
  }
  return values;
}

ByBoundary pressures(const Problem& problem) {
  ByBoundary values;
  for (const Condition& condition : problem.conditions) {
    values.push_back(condition.pressure.components);
  }
  return values;
}

std::vector<double> inverse_areas(const Space& space, const std::vector<bool>& included) {
  std::vector<double> areas(space.nodes());
  for (const BoundaryPoint& point : boundary_points(space)) {
    if (included[point.boundary]) areas[point.node] += point.area;
  }
  space.merge(areas, Merge::sum);
  for (double& area : areas) area = area > 0 ? 1 / area : 0;
  return areas;
}

}  // namespace

FlowConditions::FlowConditions(const Setting& setting)
    : setting_(setting),
      nodes_(constrained_nodes(setting.space, setting.problem)),
      constraints_(setting.space.device(), nodes_, setting.space.dimension()),
      flux_(setting.space, setting.problem.boundaries_of({velocity})),
      given_(setting.space, setting.evaluator, velocities_on(velocity, setting.problem),
             setting.problem.boundaries_of({wall})),
      tangential_(setting.space, setting.evaluator, velocities_on(normal_outflow, setting.problem),
                  setting.problem.boundaries_of({wall, velocity})),
      pressure_load_(setting.space, setting.evaluator, pressures(setting.problem)) {
  const Space& space = setting.space;
  if (!tangential_.empty()) held_ = space.field(space.dimension());
  if (pressure_load_.empty()) return;
  inverse_area_ = {space.device(), space.layout(),
                   inverse_areas(space, setting.problem.open_boundaries())};
}

void FlowConditions::impose(Field& u, double time) {
  if (tangential_.empty()) {
    constraints_.apply(u);
  } else {
    tangential_.assign(held_, time);
    setting_.algebra.combine(u, {1.0 * u, -1.0 * held_});
    constraints_.apply(u);
    setting_.algebra.combine(u, {1.0 * u, 1.0 * held_});
  }
  given_.assign(u, time);
}

// The normal may differ between a node's faces, so it gets their mean, weighted by area.
void FlowConditions::add_outflow_pressure(Field& pressure, double time, Field& scratch) const {
  if (pressure_load_.empty()) return;
  pressure_load_.assign(scratch, time);
  setting_.algebra.weigh(scratch, inverse_area_, scratch);
  setting_.algebra.combine(pressure, {1.0 * pressure, 1.0 * scratch});
}

void FlowConditions::check(double time) const {
  const auto& [space, algebra, evaluator, problem] = setting_;
  const auto finite = [this](const Field& field, Given Condition::* given) {
    return [this, &field, given](int boundary) {
      require_finite(setting_.space, setting_.algebra, field,
                     (setting_.problem.conditions[boundary].*given).place);
    };
  };
  Field p = space.field();
  pressure_load_.assign(p, time, finite(p, &Condition::pressure));
  Field u = space.field(space.dimension());
  tangential_.assign(u, time, finite(u, &Condition::velocity));
  given_.assign(u, time, finite(u, &Condition::velocity));
  if (!given_.empty() && std::ranges::count(problem.open_boundaries(), true) == 0) check_balance(u);
}

void FlowConditions::check_balance(const Field& u) const {
  const auto& [space, algebra, evaluator, problem] = setting_;
  Field flux = space.field();
  add_flux(flux, 1, u);
  std::vector<double> fluxes = flux.to_host();
  fluxes.resize(space.layout().owned);
  std::array<double, 2> out_and_in{};
  for (const double part : fluxes) out_and_in[part < 0 ? 1 : 0] += std::abs(part);
  space.engine().ranks.reduce(out_and_in, Combine::sum);
  const auto [out, in] = out_and_in;
  // A coarse mesh integrates a profile roughly, and lets a little through a sliding, curved wall.
  const double leak = 1e-3 * algebra.largest_magnitude(u) * flux_.area();
  if (std::abs(out - in) <= 0.05 * (out + in) + leak) return;
  throw InputError(
      std::ranges::find(problem.conditions, velocity, &Condition::type)->velocity.place,
      fmt::format("the given velocities bring in {:.4g} and take out {:.4g} in unit time, "
                  "but the fluid is incompressible",
                  in, out),
      "make them balance, or give one boundary type = \"outflow\"");
}

}  // namespace weft::incompressible
