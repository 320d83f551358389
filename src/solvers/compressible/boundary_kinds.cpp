#include "solvers/compressible/boundary_kinds.hpp"

#include "expression/chain_rule.hpp"

namespace weft::compressible {
namespace {

using expression::Shape;
using input::Value;
namespace gas = kernel::gas;

// Density, velocity and pressure. Unless all are needed, those left out are 1, 0 and 1.
GivenState read_given(const Value& table, const Value& pressure, const input::Case& input,
                      bool needs_all) {
  constexpr expression::Allowed allowed{
      .position = true, .time = true, .normal = true, .fields = true};
  GivenState given;
  const auto add = [&](const Value& key, Shape shape, double otherwise) {
    Scalars values(shape == Shape::vector ? input.scope().dimension() : 1, otherwise);
    if (key || needs_all) values = key.expression(shape, allowed).components;
    given.values.insert(given.values.end(), values.begin(), values.end());
    given.places.resize(given.values.size(), key.place());
  };
  add(table["rho"], Shape::scalar, 1);
  add(table["u"], Shape::vector, 0);
  add(pressure, Shape::scalar, 1);
  return given;
}

// With the velocity given as well, sound comes back from the inlet stronger than it arrived.
void refuse_free_pressure(const Value& key, const expression::Scalar& pressure) {
  if (expression::sensitivity(pressure, expression::field("p")).constant() != 1.0) return;
  key.refuse("a pressure that follows the one inside makes the boundary unstable",
             "give the pressure of the gas outside, of which only the waves that enter count; "
             "or where gas leaves, set type = \"outflow\"");
}

Condition read_state(const Value& table, const input::Case& input) {
  const GivenState given = read_given(table, table["p"], input, true);
  refuse_free_pressure(table["p"], given.values.back());
  return Condition::by<gas::OuterState>("OuterState", given);
}

Condition read_slip(const Value& /*table*/, const input::Case& /*input*/) {
  return Condition::by<gas::Slip>("Slip");
}

Condition read_wall(const Value& table, const input::Case& input) {
  if (input["gas.viscosity"].real() == 0) {
    table["type"].refuse("a gas without viscosity cannot stick to a wall",
                         "set type = \"slip\", or give gas.viscosity");
  }
  GivenState given = read_given(table, table["temperature"], input, false);
  if (!table["temperature"]) return Condition::by<gas::Wall<false>>("Wall<false>", given);
  given.values.back() = input["gas.constant"].real() * given.values.back();
  return Condition::by<gas::Wall<true>>("Wall<true>", given);
}

Condition read_outflow(const Value& table, const input::Case& input) {
  if (!table["p"]) return Condition::by<gas::Outflow<false>>("Outflow<false>");
  return Condition::by<gas::Outflow<true>>("Outflow<true>",
                                           read_given(table, table["p"], input, false));
}

}  // namespace

std::vector<BoundaryKind> boundary_kinds() {
  const auto key = [](const std::string& name, const char* help,
                      const char* unit = input::unit_of_field) {
    return input::Key{
        "boundary.*." + name, input::Type::expression, help, input::no_default, {}, unit};
  };
  const input::Key rho = key("rho", "The density outside a `state`");
  const input::Key u = key("u", "The velocity outside a `state`, or of a sliding `wall`");
  const input::Key p =
      key("p", "The pressure outside a `state`, or where an `outflow` is subsonic");
  const input::Key temperature =
      key("temperature", "Of a `wall`, which is adiabatic without it", "K");
  return {
      {"state", {rho, u, p}, read_state},
      {"slip", {}, read_slip},
      {"wall", {u, temperature}, read_wall},
      {"outflow", {p}, read_outflow},
  };
}

Condition read_condition(const Value& table, const input::Case& input) {
  const std::vector<BoundaryKind> kinds = boundary_kinds();
  const BoundaryKind& kind = kinds[BoundaryTypes(kinds).row_of(table)];
  Condition condition = kind.read(table, input);
  condition.type = kind.name;
  return condition;
}

}  // namespace weft::compressible
