#include "solvers/compressible/problem.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "expression/chain_rule.hpp"
#include "simulation/stepping/error_control.hpp"
#include "systems/boundary_tables.hpp"

namespace weft::compressible {

using expression::Shape;
using input::Value;

namespace {

using Names = std::vector<std::string>;

// In the order of their enumerations.
Names type_names() { return {"state", "slip", "wall", "outflow"}; }
Names flux_names() {
  return {"weak",           "central",       "kennedy_gruber",
          "shima",          "chandrashekar", "ranocha",
          "lax_friedrichs", "hll",           "hllc"};
}

input::Range fluxes_between(Flux first, Flux last) {
  const Names names = flux_names();
  return input::one_of(
      {names.begin() + static_cast<int>(first), names.begin() + static_cast<int>(last) + 1});
}

template <class Enumeration>
Enumeration chosen(const Value& key, const Names& names) {
  return static_cast<Enumeration>(std::ranges::find(names, key.string()) - names.begin());
}

void refuse_needless_keys(const Value& table, BoundaryType type, bool is_viscous) {
  const std::array<Names, 4> taken{{{"rho", "u", "p"}, {}, {"u", "temperature"}, {"p"}}};
  const Names& own = taken[static_cast<int>(type)];
  for (const Value& entry : table.entries()) {
    if (entry.name() == "type" || std::ranges::count(own, entry.name()) > 0) continue;
    entry.refuse(fmt::format("a boundary of type '{}' does not take it", name_of(type)),
                 own.empty() ? "remove it, or choose another type"
                             : fmt::format("remove it; this type takes {}", fmt::join(own, ", ")));
  }
  if (type == BoundaryType::wall && !is_viscous) {
    table["type"].refuse("a gas without viscosity cannot stick to a wall",
                         "set type = \"slip\", or give gas.viscosity");
  }
}

// With the velocity given as well, sound comes back from the inlet stronger than it arrived.
void refuse_free_pressure(const Value& key, const expression::Scalar& pressure) {
  if (expression::sensitivity(pressure, expression::field("p")).constant() != 1.0) return;
  key.refuse("a pressure that follows the one inside makes the boundary unstable",
             "give the pressure of the gas outside, of which only the waves that enter count; "
             "or where gas leaves, set type = \"outflow\"");
}

Condition read_condition(const Value& table, const input::Case& input) {
  Condition condition{.type = chosen<BoundaryType>(table["type"], type_names())};
  refuse_needless_keys(table, condition.type, input["gas.viscosity"].real() > 0);
  const Value pressure = table[condition.type == BoundaryType::wall ? "temperature" : "p"];
  condition.has_pressure = static_cast<bool>(pressure);
  if (condition.type != BoundaryType::state && condition.type != BoundaryType::wall && !pressure)
    return condition;

  const auto add = [&](const Value& key, Shape shape, double otherwise) {
    Scalars values(shape == Shape::vector ? input.scope().dimension() : 1, otherwise);
    if (key || condition.type == BoundaryType::state) {
      constexpr expression::Allowed allowed{
          .position = true, .time = true, .normal = true, .fields = true};
      values = key.expression(shape, allowed).components;
    }
    condition.given.values.insert(condition.given.values.end(), values.begin(), values.end());
    condition.given.places.resize(condition.given.values.size(), key.place());
  };
  add(table["rho"], Shape::scalar, 1);
  add(table["u"], Shape::vector, 0);
  add(pressure, Shape::scalar, 1);
  if (condition.type == BoundaryType::state)
    refuse_free_pressure(pressure, condition.given.values.back());
  if (table["temperature"]) {
    condition.given.values.back() = input["gas.constant"].real() * condition.given.values.back();
  }
  return condition;
}

Scalars read_source(const Value& table, int dimension) {
  if (table.entries().empty()) return {};
  constexpr expression::Allowed allowed{
      .position = true, .time = true, .fields = true, .derivatives = true};
  Scalars source;
  for (const auto& [name, shape] :
       {std::pair{"rho", Shape::scalar}, {"momentum", Shape::vector}, {"energy", Shape::scalar}}) {
    const Scalars part = table[name] ? table[name].expression(shape, allowed).components
                                     : Scalars(shape == Shape::vector ? dimension : 1);
    source.insert(source.end(), part.begin(), part.end());
  }
  return source;
}

}  // namespace

std::string name_of(BoundaryType type) { return type_names()[static_cast<int>(type)]; }
std::string name_of(Flux flux) { return flux_names()[static_cast<int>(flux)]; }

input::Keys problem_keys() {
  using namespace input;
  const auto formula = [](const char* path, const char* help, const char* unit = unit_of_field) {
    return Key{path, Type::expression, help, no_default, {}, unit};
  };
  return {
      {"gas.gamma", Type::real, "Ratio of specific heats", "1.4", above(1)},
      {"gas.viscosity", Type::real, "Dynamic viscosity", "0", at_least(0), "Pa s"},
      {"gas.prandtl", Type::real, "Prandtl number", "0.72", above(0)},
      {"gas.constant", Type::real, "Specific gas constant, which only a wall's temperature needs",
       "1", above(0), "J/(kg K)"},
      {"flux.volume", Type::choice, "The weak form, or the two-point flux of flux differencing",
       "ranocha", fluxes_between(Flux::weak, Flux::ranocha)},
      {"flux.surface", Type::choice, "The flux between elements", "lax_friedrichs",
       fluxes_between(Flux::central, Flux::hllc)},
      {"flux.shock_capturing", Type::boolean, "Whether rough elements blend in finite volumes",
       "false"},
      {"flux.positivity", Type::boolean,
       "Whether to keep density and pressure positive; if left out, as shock_capturing"},
      formula("source.rho", "Mass added per volume and time; sources may use the fields",
              "kg/(m^3 s)"),
      formula("source.momentum", "Force per volume", "N/m^3"),
      formula("source.energy", "Power per volume, the force's work included", "W/m^3"),
      formula("initial.rho", "Density at time 0"),
      formula("initial.u", "Velocity at time 0; zero if left out"),
      formula("initial.p", "Pressure at time 0"),
      {"initial.from", Type::path,
       "A checkpoint of the same mesh, at any order, for the fields left out"},
      {"boundary.*.type", Type::choice,
       "The condition on a boundary, or with `default` on all the rest", required,
       one_of(type_names())},
      formula("boundary.*.rho", "The density outside a `state`"),
      formula("boundary.*.u", "The velocity outside a `state`, or of a sliding `wall`"),
      formula("boundary.*.p", "The pressure outside a `state`, or where an `outflow` is subsonic"),
      formula("boundary.*.temperature", "Of a `wall`, which is adiabatic without it", "K"),
      tolerance_key(),
      {"time.scheme", Type::choice, "The Runge-Kutta method", "ck45",
       one_of({"ck45", "ssprk3", "ssprk43"})}};
}

Scalars Problem::expressions() const {
  Scalars all = source;
  for (const Condition& condition : conditions)
    all.insert(all.end(), condition.given.values.begin(), condition.given.values.end());
  return all;
}

Problem read_problem(const input::Case& input, const std::vector<std::string>& boundaries) {
  const Value flux = input["flux"];
  Problem problem{
      .gamma = input["gas.gamma"].real(),
      .viscosity = input["gas.viscosity"].real(),
      .prandtl = input["gas.prandtl"].real(),
      .volume = chosen<Flux>(flux["volume"], flux_names()),
      .surface = chosen<Flux>(flux["surface"], flux_names()),
      .captures_shocks = flux["shock_capturing"].boolean(),
      .limits_positivity = flux[flux["positivity"] ? "positivity" : "shock_capturing"].boolean(),
      .scheme = input["time.scheme"].string(),
      .source = read_source(input["source"], input.scope().dimension()),
      .source_place = input["source"].place()};
  // Checked even if no boundary is left for it.
  if (const Value rest = input["boundary"].entry("default")) read_condition(rest, input);
  for (const Value& table : boundary_tables(input["boundary"], boundaries, type_names())) {
    problem.conditions.push_back(read_condition(table, input));
  }
  return problem;
}

}  // namespace weft::compressible
