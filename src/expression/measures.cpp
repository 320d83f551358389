#include "expression/measures.hpp"

#include <fmt/format.h>

#include <cmath>

#include "expression/builtins.hpp"

namespace weft::expression {
namespace {

Expression measured(const Term& term, const Expression& argument, Measure measure) {
  if (argument.depends_on().normal && measure.boundary.empty()) {
    term.refuse("'normal' exists only on a boundary", "name one, as in mean(e, 'wall')");
  }
  measure.place = term.place;
  return each(argument, [&](const Scalar& component) {
    return Scalar({.operation = Operation::measure, .measure = measure}, {component});
  });
}

Point point_of(const Term& term, const Expression& vector) {
  Point point{};
  for (int axis = 0; axis < term.known_dimension(); ++axis) {
    point[axis] = vector.components[axis].constant().value_or(NAN);
    if (!std::isfinite(point[axis])) {
      term.refuse("the point is not a constant", "give its coordinates as finite numbers");
    }
  }
  return point;
}

// (x - centre) × traction
Expression moment_of(Term term, const Expression& traction) {
  const Point centre = term.operands.empty() ? Point{} : point_of(term, term.operands.front());
  const Expression arm =
      generate(1, term.dimension, [&](int a) { return position(a) - centre[a]; });
  term.word = "cross";
  term.operands = {arm, traction};
  return apply_builtin(term);
}

Reduction reduction_named(std::string_view name) {
  if (name == "integral") return Reduction::integral;
  if (name == "mean") return Reduction::mean;
  return name == "maximum" ? Reduction::maximum : Reduction::minimum;
}

}  // namespace

std::vector<std::string> measure_names() {
  return {"mean", "integral", "maximum", "minimum", "at", "force", "torque"};
}

Expression apply_measure(const Term& term, const std::optional<std::string>& boundary,
                         const std::optional<Expression>& traction) {
  const std::vector<Expression>& operands = term.operands;
  if (term.word == "force") {
    if (!boundary || !operands.empty()) {
      term.refuse("'force' takes the name of a boundary, in quotes", "write force('wall')");
    }
    if (!traction) term.refuse("this solver has no 'force'", "write integral(e, 'wall')");
    return measured(term, *traction, {.reduction = Reduction::integral, .boundary = *boundary});
  }
  if (term.word == "torque") {
    if (!boundary || operands.size() > 1 ||
        (!operands.empty() && operands[0].shape != Shape::vector)) {
      term.refuse("'torque' takes a centre, unless that is the origin, and then a boundary",
                  "write torque('wall') or torque([x, y], 'wall')");
    }
    if (!traction) term.refuse("this solver has no 'torque'", "write integral(e, 'wall')");
    return measured(term, moment_of(term, *traction),
                    {.reduction = Reduction::integral, .boundary = *boundary});
  }
  if (term.word == "at") {
    if (boundary || operands.size() != 2 || operands[1].shape != Shape::vector) {
      term.refuse("'at' takes an expression and a point", "write at(e, [x, y])");
    }
    return measured(term, operands[0], {.point = point_of(term, operands[1])});
  }

  if (operands.size() != 1) {
    term.refuse(fmt::format("'{}' takes an expression, and perhaps a boundary", term.word),
                fmt::format("write {0}(e) or {0}(e, 'wall')", term.word));
  }
  const Reduction reduction = reduction_named(term.word);
  const bool is_extremum = reduction == Reduction::maximum || reduction == Reduction::minimum;
  if (is_extremum && operands[0].shape != Shape::scalar) {
    term.refuse_shapes("give it a scalar, such as u.x or norm(u)");
  }
  return measured(term, operands[0], {.reduction = reduction, .boundary = boundary.value_or("")});
}

}  // namespace weft::expression
