#include "expression/point_source.hpp"

#include <fmt/format.h>

namespace weft::expression {
namespace {

// In spacings: how far rounding may put a point outside the face that it is meant to be on.
constexpr double rounding = 1e-6;

void require_within(const Term& term, int axis, const GridAxis& line, const Scalar& source) {
  if (!source.constant()) return;
  const double index = (source.label().value - line.min) / line.spacing;
  const double cells = line.periodic ? line.points : line.points - 1;
  if (index >= -rounding && index <= cells + rounding) return;
  term.refuse(
      fmt::format("the point is outside the grid: its {} is {}", "xyz"[axis], source.label().value),
      fmt::format("give one from {:g} to {:g}", line.min, line.min + cells * line.spacing));
}

}  // namespace

Expression spacing_vector(const Term& term, std::span<const GridAxis> grid) {
  if (term.known_dimension() != std::ssize(grid)) {
    term.refuse("'spacing' exists only on a grid, and this case has elements",
                "add the length that you mean under [define]");
  }
  return generate(1, term.dimension, [&](int axis) { return grid[axis].spacing; });
}

Expression point_source(const Term& term, std::span<const GridAxis> grid) {
  const int dimension = term.known_dimension();
  if (dimension != std::ssize(grid)) {
    term.refuse("'delta' exists only on a grid, and this case has elements",
                "write a narrow bump instead, such as exp(-(x^2 + y^2) / w^2) / (pi * w^2)");
  }
  if (term.operands.size() != 1 || term.operands[0].shape == Shape::tensor ||
      std::ssize(term.operands[0].components) != dimension) {
    term.refuse("'delta' takes one point",
                fmt::format("write delta([{}])", fmt::join(std::vector(dimension, 0.5), ", ")));
  }
  const Variables used = term.operands[0].depends_on();
  if (used.position || used.normal || used.fields) {
    term.refuse("the point varies in space",
                "give where the source is, as in delta([0.5]) and not delta([x - 0.5])");
  }
  Scalar product = 1;
  for (int axis = 0; axis < dimension; ++axis) {
    const Scalar& source = term.operands[0].components[axis];
    require_within(term, axis, grid[axis], source);
    product = product * delta(axis, source);
  }
  return scalar_expression(product);
}

}  // namespace weft::expression
