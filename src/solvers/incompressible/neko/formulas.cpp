// Neko's expressions and point zones, as expressions of weft's.
#include <fmt/format.h>

#include <cctype>
#include <cmath>
#include <span>

#include "base/text.hpp"
#include "solvers/incompressible/neko/draft.hpp"

namespace weft::incompressible::neko {
namespace {

// What is repeated within what is repeated would otherwise grow without bound.
std::string unless_too_long(std::string formula, const Entry& source) {
  if (formula.size() > 100'000) source.refuse("it is too involved", "simplify it");
  return formula;
}

// The grammars agree. Neko has four more functions, Fortran's exponents, `dt` and the constants.
class ExpressionTranslation {
 public:
  ExpressionTranslation(const Draft& draft, const Entry& source) : draft_(draft), source_(source) {}

  std::string whole() {
    if (text_.size() > 1000) source_.refuse("it is longer than Neko allows", "shorten it");
    const std::string formula = up_to_separator();
    if (formula.empty() || !rest_.empty()) refuse_form();
    return formula;
  }

 private:
  [[noreturn]] void refuse_form() const {
    source_.refuse(fmt::format("'{}' is not an expression of Neko's", text_),
                   "mend its brackets, and use only numbers, names and + - * / ^");
  }

  bool take(std::string_view wanted) {
    rest_ = trimmed(rest_);
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(wanted.size());
    return true;
  }

  std::string_view take_first(std::size_t length) {
    const std::string_view first = rest_.substr(0, length);
    rest_.remove_prefix(first.size());
    return first;
  }

  std::string up_to_separator() {
    std::string formula;
    bool follows_value = false;
    while (!(rest_ = trimmed(rest_)).empty() && rest_[0] != ',' && rest_[0] != ')') {
      const bool is_operator = rest_.find_first_of("+-*/^") == 0;
      if (!is_operator) {
        if (follows_value) refuse_form();
        formula += value();
      } else if (take("**") || take("^")) {
        formula += '^';
      } else {
        const std::string_view sign = take_first(1);
        formula += follows_value ? fmt::format(" {} ", sign) : std::string(sign == "+" ? "" : sign);
      }
      follows_value = !is_operator;
    }
    return unless_too_long(formula, source_);
  }

  std::string value() {
    if (take("(")) return fmt::format("({})", fmt::join(arguments(), ", "));
    if (rest_.find_first_of("0123456789.") == 0) return number();
    std::size_t length = 0;
    while (length < rest_.size() &&
           (std::isalnum(rest_[length] & 0xFF) != 0 || rest_[length] == '_'))
      ++length;
    if (length == 0) refuse_form();
    const std::string name(take_first(length));
    return take("(") ? call(name, arguments()) : variable(name);
  }

  std::string number() {
    std::size_t end = rest_.find_first_not_of("0123456789.");
    if (end < rest_.size() && rest_.find_first_of("eEdD") == end) {
      const bool has_sign = rest_.find_first_of("+-", end) == end + 1;
      end = rest_.find_first_not_of("0123456789", end + (has_sign ? 2 : 1));
    }
    const std::optional<double> value = number_in(take_first(end));
    if (!value) refuse_form();
    return fmt::to_string(*value);
  }

  std::vector<std::string> arguments() {
    std::vector list{up_to_separator()};
    while (take(",")) list.push_back(up_to_separator());
    if (!take(")")) refuse_form();
    return list;
  }

  [[nodiscard]] static std::string call(const std::string& name,
                                        const std::vector<std::string>& arguments) {
    const std::string& first = arguments[0];
    if (arguments.size() == 1) {
      if (name == "log10") return fmt::format("(log({}) / log(10))", first);
      if (name == "step") return fmt::format("({} >= 0)", first);
    }
    if (name == "mod" && arguments.size() == 2) {  // Fortran's has the sign of its first argument.
      return fmt::format("({0} - sign({0}) * abs({1}) * floor(abs(({0}) / ({1}))))", first,
                         arguments[1]);
    }
    return fmt::format("{}({})", name, fmt::join(arguments, ", "));
  }

  [[nodiscard]] std::string variable(const std::string& name) const {
    if (name == "x" || name == "y" || name == "z" || name == "t" || name == "pi") return name;
    if (name == "dt") {
      const Entry time = draft_.body["time"] | draft_.body;
      if (time["variable_timestep"].flag_or(false) || draft_.is_wished("time.step") ||
          draft_.is_wished("time.cfl"))
        source_.refuse_feature("`dt` with a step other than `timestep`", "write a number for it");
      return fmt::to_string(time["timestep"].number());
    }
    const std::optional<double> value = source_.constant(name);
    if (!value)
      source_.refuse(fmt::format("unknown name '{}'", name), "give it a number in case.constants");
    return std::signbit(*value) ? fmt::format("({})", *value) : fmt::to_string(*value);
  }

  const Draft& draft_;
  Entry source_;
  std::string text_ = source_.text();
  std::string_view rest_ = text_;
};

std::string inside(const Entry& zone, int dimension) {
  const std::string shape = zone["geometry"].text();
  if (shape == "box") {
    std::vector<std::string> limits;
    for (const char axis : std::string_view("xyz").substr(0, dimension)) {
      const Triple bounds = zone[fmt::format("{}_bounds", axis)].triple();
      limits.push_back(fmt::format("{} <= {} <= {}", bounds[0], axis, bounds[1]));
    }
    zone.pass_over({"z_bounds"});
    return fmt::format("{}", fmt::join(limits, " and "));
  }
  const auto offset = [&](const Triple& point) {
    Formulas parts{"x", "y", "z"};
    for (int axis = 0; axis < 3; ++axis) add_term(parts[axis], -point[axis]);
    return fmt::format("[{}]", fmt::join(std::span(parts).first(dimension), ", "));
  };
  if (shape == "sphere" && dimension == 3)
    return fmt::format("norm({}) <= {}", offset(zone["center"].triple()), zone["radius"].number());
  if (shape != "cylinder") {
    zone["geometry"].refuse_feature(fmt::format("the point zone '{}' in {}D", shape, dimension),
                                    "use a box or a cylinder, or in 3D a sphere");
  }
  const Triple start = zone["start"].triple();
  const Triple end = zone["end"].triple();
  const Triple along{end[0] - start[0], end[1] - start[1], end[2] - start[2]};
  if (dimension == 2) {
    if (along[0] != 0 || along[1] != 0)
      zone["end"].refuse("the mesh is 2D", "lay the cylinder along z");
    return fmt::format("norm({}) <= {}", offset(start), zone["radius"].number());
  }
  const double length = std::hypot(along[0], along[1], along[2]);
  return fmt::format("0 <= dot({0}, [{1}]) <= {2} and norm(cross({0}, [{1}])) <= {3}",
                     offset(start), fmt::join(along, ", "), length * length,
                     zone["radius"].number() * length);
}

Entry zone_named(const Draft& draft, const Entry& name) {
  for (const Entry& zone : draft.body["point_zones"].items()) {
    if (zone.has_name(name.text())) return zone;
  }
  name.refuse(fmt::format("there is no point zone '{}'", name.text()),
              "add it to case.point_zones");
}

std::string condition_of(const Draft& draft, const Entry& zone, int depth);

std::string combination(const Draft& draft, const Entry& zone, int depth) {
  if (depth > 20) zone.refuse("it is a subset of itself", "remove that subset");
  const std::map<std::string, std::string> operators{{"OR", "or"}, {"AND", "and"}, {"XOR", "!="}};
  const std::string name = zone["operator"].text_or("OR");
  if (!operators.contains(name))
    zone["operator"].refuse(fmt::format("\"{}\" is not among the choices", name),
                            "use OR, AND or XOR");
  std::string formula;
  for (const Entry& subset : zone["subsets"].items()) {
    const std::string own = condition_of(
        draft, subset["geometry"] ? subset : zone_named(draft, subset["name"]), depth + 1);
    formula = unless_too_long(
        formula.empty() ? own : fmt::format("({} {} {})", formula, operators.at(name), own), zone);
  }
  if (formula.empty()) zone["subsets"].refuse("there are none", "list the zones to combine");
  return formula;
}

// In brackets.
std::string condition_of(const Draft& draft, const Entry& zone, int depth) {
  zone.pass_over({"name"});
  if (const Entry whole = zone["full_elements"]; whole.flag_or(false)) {
    whole.refuse_feature("zones that take in whole elements",
                         "remove it, and move the zone's bounds to the faces of those elements");
  }
  const std::string formula = zone["geometry"].text() == "combine"
                                  ? combination(draft, zone, depth)
                                  : "(" + inside(zone, draft.dimension) + ")";
  return zone["invert"].flag_or(false) ? "(not " + formula + ")" : formula;
}

}  // namespace

std::string translated_formula(const Draft& draft, const Entry& source) {
  return ExpressionTranslation(draft, source).whole();
}

Formulas translated_vector(const Draft& draft, const Entry& source) {
  const std::vector<Entry> items = source.items();
  if (items.size() != 3)
    source.refuse("it is not three expressions", "give one each for x, y and z");
  Formulas formulas;
  for (int axis = 0; axis < 3; ++axis) {
    const std::string formula = translated_formula(draft, items[axis]);
    if (number_in(formula) != 0.0) formulas[axis] = formula;
  }
  return formulas;
}

std::string zone_formula(const Draft& draft, const Entry& name) {
  return condition_of(draft, zone_named(draft, name), 0);
}

}  // namespace weft::incompressible::neko
