#include "solvers/incompressible/case/problem.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/spelling.hpp"
#include "expression/stiffness.hpp"
#include "expression/tokens.hpp"
#include "solvers/incompressible/case/eddy_viscosity.hpp"
#include "solvers/incompressible/case/initial.hpp"
#include "systems/boundary_tables.hpp"

namespace weft::incompressible {
namespace {

using expression::Scope;
using expression::Shape;
using input::Value;

bool is_on(const Value& key) { return key && key.boolean(); }

template <class Enum>
Enum chosen(const Value& key, const std::vector<std::string>& names) {
  return static_cast<Enum>(std::ranges::find(names, key.string()) - names.begin());
}

// Its entries are the `keys` of any case, and one for each scalar.
void reject_other_names(const Value& table, std::vector<std::string> keys, const Value& scalars) {
  for (const Value& scalar : scalars.entries()) keys.push_back(scalar.name());
  for (const Value& entry : table.entries()) {
    if (std::ranges::count(keys, entry.name()) > 0) continue;
    entry.refuse("unknown key", fmt::format("{}; or, if it is a scalar, add [scalar.{}]",
                                            suggest_name(entry.name(), keys), entry.name()));
  }
}

ScalarCondition read_scalar_condition(const Value& entry, Scope& scope) {
  const Value value = entry["value"];
  const Value gradient = entry["gradient"];
  if (static_cast<bool>(value) == static_cast<bool>(gradient)) {
    entry.refuse(
        "it needs one of `value` and `gradient`",
        fmt::format("for a mixed condition write, say, gradient = \"2 * (1 - {})\"", entry.name()));
  }
  scope.add_unit_rule({(value ? value : gradient).formula(),
                       (value ? "" : "the gradient of ") + entry.name(), entry.name(),
                       value ? "1" : "1/m"});
  return {read_given(value, Shape::scalar, prescribed),
          read_given(gradient, Shape::scalar, on_a_boundary)};
}

ScalarProblem read_scalar(const Value& table, input::Case& input, const Problem& problem,
                          const std::vector<std::string>& boundaries) {
  const std::string& name = table.name();
  ScalarProblem scalar{name,
                       read_given(table["diffusivity"], Shape::scalar, at_the_points),
                       {read_given(table["source"], Shape::scalar, at_the_points)}};
  scalar.is_frozen = is_on(table["frozen"]);
  if (scalar.source.gain)
    input.scope().add_unit_rule({table["source"].formula(), "the source of " + name, name, "1/s"});

  const Value rest = input["boundary.default"].entry(name);
  const ScalarCondition insulated{.gradient = {{0.0}}};
  const ScalarCondition by_default = rest ? read_scalar_condition(rest, input.scope()) : insulated;
  for (auto condition = problem.conditions.begin(); const std::string& boundary : boundaries) {
    const bool is_natural = condition++->scalars == ScalarDefault::insulated;
    const Value own_table = input["boundary"].entry(boundary);
    if (const Value own = own_table.entry(name)) {
      scalar.conditions.push_back(read_scalar_condition(own, input.scope()));
    } else if (is_natural || rest || scalar.is_frozen) {
      scalar.conditions.push_back(is_natural && own_table ? insulated : by_default);
    } else {
      (own_table ? own : rest)
          .refuse(fmt::format("the boundary '{}' has no condition for {}", boundary, name),
                  fmt::format("add {0} = {{ value = ... }} or {0} = {{ gradient = ... }}", name));
    }
  }
  return scalar;
}

void read_conditions(Problem& problem, input::Case& input,
                     const std::vector<std::string>& boundaries) {
  const Value table = input["boundary"];
  const BoundaryTypes types(boundary_kinds());
  for (const Value& entry : table.entries()) {
    reject_other_names(entry, types.key_names(), input["scalar"]);
  }
  // Even if none is left for it.
  if (const Value rest = table.entry("default")) read_condition(rest, input.scope());
  for (const Value& entry : boundary_tables(table, boundaries, types.names())) {
    problem.conditions.push_back(read_condition(entry, input.scope()));
    problem.conditions.back().name = boundaries[problem.conditions.size() - 1];
    problem.is_nonlinear |= problem.conditions.back().is_nonlinear;
  }
  for (const Value& scalar : input["scalar"].entries()) {
    problem.scalars.push_back(read_scalar(scalar, input, problem, boundaries));
  }
}

std::optional<FlowRate> read_flow_rate(const Value& table, int dimension) {
  if (!table || table.is_false()) return std::nullopt;
  const int axis = table["axis"].string()[0] - 'x';
  if (axis >= dimension) table["axis"].refuse("a 2D case has no z axis", "choose \"x\" or \"y\"");
  const bool is_volume = static_cast<bool>(table["volume"]);
  if (is_volume == static_cast<bool>(table["mean_velocity"]))
    table.refuse("it needs one of `mean_velocity` and `volume`", "give one and not the other");
  return FlowRate{
      axis,
      read_given(table[is_volume ? "volume" : "mean_velocity"], Shape::scalar, {.time = true}),
      is_volume};
}

std::optional<Filter> read_filter(const Value& table, int order) {
  if (!table || table.is_false()) return std::nullopt;
  const Filter filter{table["rate"].real(), table["modes"].integer()};
  if (filter.modes >= order) {
    table["modes"].refuse(fmt::format("order {} has only {} modes to damp", order, order - 1),
                          "damp fewer, or raise mesh.order");
  }
  return filter;
}

SolveOptions read_solve_options(const Value& linear, const char* field, bool in_single) {
  const Value own = linear[field];
  SolveOptions options{
      .method = chosen<KrylovMethod>(own["method"], {"cg", "pipelined_cg", "gmres", "bicgstab"}),
      .preconditioner =
          chosen<Preconditioner>(own["preconditioner"], {"multigrid", "jacobi", "none", "auto"}),
      .in_single = in_single,
      .projection = own["projection"] ? own["projection"].integer() : 0,
      .tolerance = own["tolerance"].real_or(linear["tolerance"].real_or(usual_linear_tolerance))};
  if (const Value absolute = own["absolute_tolerance"])
    options.absolute_tolerance = absolute.real();
  return options;
}

void read_viscosity(Problem& problem, input::Case& input) {
  Scope& scope = input.scope();
  problem.viscosity = read_given(input["fluid.viscosity"], Shape::scalar, at_the_points);
  expression::Scalar& viscosity = problem.viscosity.components[0];
  if (const Value les = input["les"]; les && !les.is_false()) {
    problem.eddy_viscosity = {{eddy_viscosity(les, scope)}, les.place()};
    viscosity = viscosity + scope.add_field(eddy_viscosity_name, Shape::scalar).components[0];
    scope.set_unit(eddy_viscosity_name, "m^2/s");
  }
  problem.has_full_stress = !viscosity.constant() || is_on(input["fluid.full_stress"]);
  scope.set_traction(
      scope.compile_internal("p * normal - nu * dot(grad(u) + transpose(grad(u)), normal)",
                             {{"nu", {.components = {viscosity}}}}));
}

// Each comes in whole, as its gain. Its damping of its own field becomes the loss, which is one
// step of Newton's method from the extrapolated fields.
void make_damping_implicit(Problem& problem) {
  using expression::Scalar;
  std::vector<Scalar> rates;
  std::vector<Scalar> unknowns;
  std::vector<Scalar> losses;
  const auto split = [&](Source& source, const std::string& name) {
    source.whole = source.gain;
    std::vector<Scalar>& gain = source.gain.components;
    std::vector<Scalar> own(gain.size());
    for (int c = 0; Scalar & unknown : own) unknown = expression::field(name, c++);
    const Scalar loss = expression::damping(gain, own);
    rates.insert(rates.end(), gain.begin(), gain.end());
    unknowns.insert(unknowns.end(), own.begin(), own.end());
    losses.resize(rates.size(), loss);
    if (loss.constant() == 0.0) return;
    for (std::size_t c = 0; c < gain.size(); ++c) gain[c] = gain[c] + loss * own[c];
    if (!source.loss) source.loss = {{0.0}, source.gain.place};
    source.loss.components[0] = source.loss.components[0] + loss;
  };
  if (!problem.is_frozen) split(problem.force, "u");
  for (ScalarProblem& scalar : problem.scalars) {
    if (!scalar.is_frozen) split(scalar.source, scalar.name);
  }
  problem.stiffness = expression::stiffness(rates, unknowns, losses);
}

void for_each_scalar(auto& problem, const auto& visit) {
  const auto visit_all = [&](auto&... givens) {
    (std::ranges::for_each(givens.components, visit), ...);
  };
  visit_all(problem.viscosity, problem.force.gain, problem.force.loss);
  if (problem.flow_rate) visit_all(problem.flow_rate->target);
  for (auto& condition : problem.conditions)
    visit_all(condition.velocity, condition.pressure, condition.load);
  for (auto& scalar : problem.scalars) {
    visit_all(scalar.diffusivity, scalar.source.gain);
    for (auto& condition : scalar.conditions) visit_all(condition.value, condition.gradient);
  }
}

double end_of_run(const Value& time) {
  const double start = time["start"].real_or(0);
  if (!time["step"] || !time["steps"]) return time["end"].real_or(start);
  return std::min(time["end"].real_or(unlimited),
                  start + time["step"].real() * static_cast<double>(time["steps"].long_integer()));
}

}  // namespace

std::vector<bool> Problem::boundaries_that(bool (Condition::*are)() const) const {
  std::vector<bool> marks;
  marks.reserve(conditions.size());
  for (const Condition& condition : conditions) marks.push_back((condition.*are)());
  return marks;
}

NamedFields declare_fields(input::Case& input) {
  std::vector<std::string> taken{"u",      "p",  "nu_t", "x",   "y",    "z",        "t",       "pi",
                                 "normal", "or", "and",  "not", "from", "velocity", "pressure"};
  std::ranges::copy(BoundaryTypes(boundary_kinds()).key_names(), std::back_inserter(taken));
  Scope& scope = input.scope();
  std::vector<NamedField> fields{{"u", scope.add_field("u", Shape::vector)},
                                 {"p", scope.add_field("p", Shape::scalar)}};
  scope.set_unit("u", "m/s");
  scope.set_unit("p", "m^2/s^2");
  for (const Value& scalar : input["scalar"].entries()) {
    const std::string& name = scalar.name();
    if (!expression::is_name(name) || std::ranges::count(taken, name) > 0) {
      scalar.refuse(fmt::format("'{}' cannot be the name of a scalar", name),
                    "choose another, of letters, digits and _, such as T");
    }
    fields.push_back({name, scope.add_field(name, Shape::scalar)});
  }
  std::vector<std::string> initial_keys{"u", "p"};
  for (const input::Key& key : initial_file_keys()) {
    const std::string rest = key.path.substr(key.path.find('.') + 1);
    initial_keys.push_back(rest.substr(0, rest.find('.')));
  }
  reject_other_names(input["initial"], initial_keys, input["scalar"]);
  return fields;
}

Problem read_problem(input::Case& input, const std::vector<std::string>& boundaries) {
  const bool in_single = input["precision"] && input["precision"].string() == "single";
  const Value linear = input["linear"];
  Problem problem{.flow_rate = read_flow_rate(input["fluid.flow_rate"], input.scope().dimension()),
                  .is_frozen = is_on(input["fluid.frozen"]),
                  .filter = read_filter(input["filter"], input["mesh.order"].integer()),
                  .time_order = input["time.scheme"].string().back() - '0',
                  .end = end_of_run(input["time"]),
                  .follows_characteristics = is_on(input["time.oifs"]),
                  .in_single = in_single,
                  .pressure = read_solve_options(linear, "pressure", in_single),
                  .velocity = read_solve_options(linear, "velocity", in_single),
                  .scalar = read_solve_options(linear, "scalar", in_single)};
  read_viscosity(problem, input);
  problem.force = {read_given(input["fluid.force"], Shape::vector, at_the_points),
                   read_given(input["fluid.drag"], Shape::scalar, at_the_points)};
  problem.is_nonlinear = problem.viscosity.uses_velocity() || problem.force.loss.uses_velocity();
  read_conditions(problem, input, boundaries);
  if (!input["time.step"])
    for_each_scalar(problem, [](auto& scalar) { scalar = expression::without_tails(scalar); });
  for_each_scalar(problem, [&](const auto& scalar) { problem.expressions.push_back(scalar); });
  make_damping_implicit(problem);
  return problem;
}

}  // namespace weft::incompressible
