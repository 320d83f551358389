#include "expression/unit_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "expression/lowering.hpp"

namespace weft::expression {
namespace {

using Kind = Syntax::Kind;

constexpr const char* give_units =
    "look for a missing factor, and give every dimensional number its unit, as in 0.5 m; only 0 "
    "needs none";

bool among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

Powers powers_named(const std::string& unit) {
  if (unit.empty() || unit == "1") return {};
  const std::string quantity = "1 " + unit;
  return powers_of(parse(quantity, {}).unit->unit);
}

Powers times_length(const Powers& unit, double power) {
  return product(unit, powers_of(*unit_named("m")), power);
}

bool is_celsius_number(const Syntax& syntax) { return syntax.unit && syntax.unit->unit.zero != 0; }

struct Quantity {
  std::string text;
  std::string unit;
  Place place;
};

void add_quantities(const Formula& formula, std::vector<Quantity>& found) {
  for_each_term(formula, [&](const Syntax& term, const Place& place) {
    if (term.unit) found.push_back({std::string(term.text), std::string(term.unit->text), place});
  });
}

}  // namespace

void UnitCheck::run() {
  if (!uses_units()) return;
  // Fields take their units from these, so that a mistake in a monitor is blamed on the monitor.
  for (const UnitRule& rule : scope_.unit_rules_) {
    if (!rule.unit.empty()) apply(rule);
  }
  for (const UnitRule& rule : scope_.unit_rules_) {
    if (rule.unit.empty()) of(rule.formula);
  }
  for (const Scope::Definition& definition : scope_.definitions_) of_name(definition.name);
}

bool UnitCheck::uses_units() const {
  std::vector<Quantity> expected;  // Where a key asks for a unit.
  std::vector<Quantity> all;
  for (const Scope::Definition& definition : scope_.definitions_) {
    // A body's distance is a length, but only a unit that the user wrote is a sign of units.
    if (definition.data && !definition.formula.place.key.ends_with(".unit")) continue;
    add_quantities(definition.formula, definition.data ? expected : all);
  }
  for (const UnitRule& rule : scope_.unit_rules_) {
    const bool asks = rule.may_omit_unit && !powers_named(rule.unit).empty();
    add_quantities(rule.formula, asks ? expected : all);
  }
  if (!expected.empty()) return true;

  // With no other sign of units, "2 g" is more likely a product that lacks its operator.
  const auto may_be_product = [&](const Quantity& quantity) {
    return is_own_name(quantity.unit.substr(0, quantity.unit.find_first_of("^*/")));
  };
  if (!all.empty() && std::ranges::all_of(all, may_be_product)) {
    const auto& [text, unit, place] = all.front();
    throw InputError(place,
                     fmt::format("\"{}\" may be a unit or a product with a name of yours", text),
                     fmt::format("put * before {} to multiply; for the unit, rename yours", unit));
  }
  return !all.empty();
}

bool UnitCheck::is_own_name(std::string_view name) const {
  return scope_.fields_.contains(std::string(name)) || scope_.find(std::string(name)) != nullptr;
}

void UnitCheck::apply(const UnitRule& rule) {
  Powers wanted = powers_named(rule.unit);
  if (!rule.field.empty()) wanted = product(wanted, of_name(rule.field).unit);
  if (rule.like) wanted = product(wanted, of(*rule.like).unit);

  const Powers found = of(rule.formula).unit;
  const bool is_fixed = rule.may_omit_unit || scope_.field_units_.contains(rule.field);
  if (is_fixed && algebra_.reduced(found).empty()) return;
  if (algebra_.equate(found, wanted)) return;
  const Formula& formula = rule.formula;
  throw InputError(formula.place,
                   fmt::format("{} is {}, but {} is {}", rule.subject, algebra_.describe(wanted),
                               formula.items.empty() ? '"' + formula.text + '"' : "the array",
                               algebra_.describe(found)),
                   give_units);
}

UnitCheck::Measured UnitCheck::of(const Formula& formula) {
  if (formula.items.empty()) return of(parse(formula.text, formula.place), formula.place);
  std::vector<Measured> items;
  items.reserve(formula.items.size());
  for (const Formula& item : formula.items) items.push_back(of(item));
  return {"[...]", common("[...]", items, formula.place)};
}

UnitCheck::Measured UnitCheck::of(const Syntax& syntax, const Place& place) {
  if (syntax.kind == Kind::number) return of_number(syntax, place);
  if (syntax.kind == Kind::name) {
    Measured measured = of_name(std::string(syntax.word));
    measured.text = syntax.text;
    return measured;
  }
  std::vector<Measured> operands;
  for (const Syntax& operand : syntax.operands) {
    if (operand.kind != Kind::quoted) operands.push_back(of(operand, place));
  }
  if (syntax.kind == Kind::call) return {syntax.text, of_call(syntax, operands, place)};
  if (syntax.kind != Kind::operation) return {syntax.text, common(syntax.text, operands, place)};

  const auto celsius = std::ranges::count_if(operands, &Measured::is_celsius);
  const bool scales =
      among(syntax.word, {"*", "/", "^"}) || (syntax.word == "-" && operands.size() == 1);
  if ((scales && std::ranges::any_of(syntax.operands, is_celsius_number)) ||
      (syntax.word == "+" && celsius == 2)) {
    throw InputError(place,
                     fmt::format("a temperature in degrees is {} in \"{}\", but 0 degC is 273.15 K",
                                 scales ? "scaled" : "added to another", syntax.text),
                     "write a difference of temperatures in K");
  }
  return {syntax.text, of_operation(syntax, operands, place), syntax.word == "+" && celsius == 1};
}

UnitCheck::Measured UnitCheck::of_number(const Syntax& number, const Place& place) {
  if (!number.unit) return {number.text, number.number == 0 ? algebra_.unknown("[0]") : Powers{}};
  for (const std::string_view symbol : number.unit->doubtful) {
    if (!is_own_name(symbol)) continue;
    throw InputError(
        place, fmt::format("in \"{}\", {} may be the unit or your own name", number.text, symbol),
        fmt::format("for the unit, join it by a space, as in 2 m {0}^-1; for your own, close the "
                    "quantity first, as in (2 m) / {0}",
                    symbol));
  }
  return {number.text, powers_of(number.unit->unit), is_celsius_number(number)};
}

UnitCheck::Measured UnitCheck::of_name(const std::string& name) {
  if (const auto known = names_.find(name); known != names_.end()) return known->second;
  Measured measured;
  if (const Scope::Definition* definition = scope_.find(name)) {
    measured = of(definition->formula);
  } else if (const auto unit = scope_.field_units_.find(name); unit != scope_.field_units_.end()) {
    measured.unit = powers_named(unit->second);
  } else if (name == "traction" && !is_own_name(name)) {
    measured = of_name("p");
  } else if (among(name, {"x", "y", "z", "t"}) ||
             (among(name, {"spacing", "wall_spacing"}) && !is_own_name(name))) {
    measured.unit = powers_named(name == "t" ? "s" : "m");
  } else if (!among(name, {"pi", "normal"})) {
    measured.unit = algebra_.unknown("[" + name + "]");
  }
  return names_[name] = measured;
}

Powers UnitCheck::of_operation(const Syntax& term, Operands operands, const Place& place) {
  if (among(term.word, {"and", "or", "not"})) return {};
  if (term.word == "^") return of_power(term, operands, place);
  if (among(term.word, {"*", "/"})) {
    return product(operands[0].unit, operands[1].unit, term.word == "*" ? 1 : -1);
  }
  const Powers unit = common(term.text, operands, place);
  return among(term.word, {"+", "-"}) ? unit : Powers{};
}

Powers UnitCheck::of_power(const Syntax& term, Operands operands, const Place& place) {
  require(operands[1], {}, term.text, place);
  const Formula exponent{.text = std::string(operands[1].text), .place = place};
  if (const auto power = Lowering(scope_).lower(exponent).components.front().constant()) {
    return product({}, operands[0].unit, *power);
  }
  require(operands[0], {}, term.text, place);
  return {};
}

Powers UnitCheck::of_call(const Syntax& term, Operands operands, const Place& place) {
  const std::string_view name = term.word;
  const int dimension = scope_.extent();
  if (name == "force") return times_length(of_name("p").unit, dimension - 1);
  if (name == "torque") return times_length(of_name("p").unit, dimension);
  if (operands.empty() || name == "sign") return {};

  const Powers& first = operands.front().unit;
  const Measured& last = operands.back();
  if (among(name, {"at", "delta"})) {
    if (!algebra_.reduced(last.unit).empty()) require(last, times_length({}, 1), term.text, place);
    return name == "at" ? first : times_length({}, -dimension);
  }
  if (name == "turbulence" && operands.size() >= 3) {
    require(operands[1], first, term.text, place);
    require(operands[2], {}, term.text, place);
    if (operands.size() > 3) require(last, first, term.text, place);
    return {};
  }
  if (name == "limited_div" && operands.size() == 3) {
    require(operands[0], product(operands[1].unit, last.unit), term.text, place);
    return times_length(first, -1);
  }
  if (name == "integral") {
    const Syntax& part = term.operands.back();
    const bool is_area =
        part.kind == Kind::quoted && std::ranges::count(scope_.boundaries_, part.word) > 0;
    return times_length(first, dimension - (is_area ? 1 : 0));
  }
  if (name == "sqrt") return product({}, first, 0.5);
  if (name == "laplacian") return times_length(first, -2);
  if (among(name, {"q_criterion", "lambda2"})) return times_length(product(first, first), -2);
  if (among(name, {"grad", "div", "curl", "vorticity", "ddx", "ddy", "ddz"}))
    return times_length(first, -1);
  if (among(name, {"advect", "limited_advect"})) return times_length(product(first, last.unit), -1);
  if (among(name, {"dot", "cross", "outer"})) return product(first, last.unit);
  if (name == "if") return common(term.text, operands.subspan(1), place);
  if (among(name, {"abs", "min", "max", "norm", "transpose", "trace", "mean", "maximum", "minimum",
                   "eigenvalues", "mod", "atan2"})) {
    const Powers unit = common(term.text, operands, place);
    return name == "atan2" ? Powers{} : unit;
  }
  for (const Measured& operand : operands) require(operand, {}, term.text, place);
  return {};
}

Powers UnitCheck::common(std::string_view term, Operands operands, const Place& place) {
  if (operands.empty()) return {};
  const Measured& first = operands.front();
  for (const Measured& other : operands) {
    if (algebra_.equate(first.unit, other.unit)) continue;
    throw InputError(
        place,
        fmt::format(R"("{}" is {}, but "{}" is {}, in "{}")", first.text,
                    algebra_.describe(first.unit), other.text, algebra_.describe(other.unit), term),
        give_units);
  }
  return first.unit;
}

void UnitCheck::require(const Measured& part, const Powers& unit, std::string_view term,
                        const Place& place) {
  if (algebra_.equate(part.unit, unit)) return;
  throw InputError(place,
                   fmt::format(R"("{}" is {}, but must be {}, in "{}")", part.text,
                               algebra_.describe(part.unit), algebra_.describe(unit), term),
                   unit.empty() ? "divide it by a quantity of its own unit" : give_units);
}

}  // namespace weft::expression
