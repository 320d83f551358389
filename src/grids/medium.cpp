#include "grids/medium.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "expression/host_function.hpp"
#include "expression/rewrite.hpp"
#include "grids/differences.hpp"

namespace weft::grids {
namespace {

using expression::any_node;
using expression::Operation;
using expression::Stencil;

constexpr int samples = 4096;
constexpr double least_conductivity = 1e-150;  // Its reciprocal can still be squared.

bool varies_along(int axis, const Scalar& scalar) {
  return any_node(scalar, [&](const Scalar& node) {
    if (node.operation() == Operation::position) return node.axis() == axis;
    return node.is_field() || node.is_data() || node.operation() == Operation::noise;
  });
}

bool may_be_rough(const Scalar& scalar) {
  return any_node(scalar, [](const Scalar& node) {
    const expression::Variables& variables = node.depends_on();
    return node.is_data() || node.operation() == Operation::noise ||
           (jumps(node) && variables.position && !variables.fields);
  });
}

struct Range {
  double least = std::numeric_limits<double>::infinity();
  double greatest = -least;
};

// From samples, many of them on the faces. It is not known of what may change, or is in a file.
std::optional<Range> range_of(const Scalar& scalar, const Grid& grid) {
  if (scalar.depends_on().time || any_node(scalar, &Scalar::is_input)) return std::nullopt;
  const expression::HostFunction evaluate({&scalar, 1});
  Range range;
  for (int sample = 0; sample < samples; ++sample) {
    expression::Point point{};
    for (int a = 0; a < grid.dimension; ++a) {
      const int last = grid.axes[a].points - 1;
      const double share = std::clamp(1.2 * scattered(sample, a) - 0.1, 0.0, 1.0);
      point[a] = grid.axes[a].position(static_cast<int>(std::round(share * last)));
    }
    evaluate(point, 0, point);
    range = {std::min(range.least, point[0]), std::max(range.greatest, point[0])};
  }
  return range;
}

class Splitter {
 public:
  Splitter(int axis, const Grid& grid) : axis_(axis), grid_(grid) {}

  void take(const Scalar& part, bool divides) {
    const std::vector<Scalar>& operands = part.arguments();
    const Operation operation = part.operation();
    if (!varies_along(axis_, part)) {
      include(result_.uniform, part, divides);
    } else if (operation == Operation::negate) {
      result_.uniform = -result_.uniform;
      take(operands[0], divides);
    } else if ((operation == Operation::multiply && operands[0] != operands[1]) ||
               operation == Operation::divide) {
      take(operands[0], divides);
      take(operands[1], divides != (operation == Operation::divide));
    } else {
      take_whole(part, divides);
    }
  }

  Conductivity finish() {
    if (medium_ == 1) return result_;
    Scalar resistivity =
        1 / combine(Operation::max, {combine(Operation::abs, {medium_}), least_conductivity});
    if (!is_formula(resistivity) && grid_.accuracy > 2) resistivity = sharpened(resistivity);
    result_.resistance = difference(axis_, Stencil::cell_mean, {resistivity});
    return result_;
  }

 private:
  static void include(Scalar& product, const Scalar& part, bool divides) {
    product = divides ? product / part : product * part;
  }

  void take_whole(const Scalar& part, bool divides) {
    const std::optional<Range> range = range_of(part, grid_);
    const bool is_rough = may_be_rough(part);
    // A smooth factor must stay clear of zero, which rounding may hide.
    const double margin = is_rough || divides ? 0 : 1e-14;
    if (range && range->least >= margin * range->greatest && range->greatest > 0) {
      include(medium_, part, divides);
    } else if (range && range->greatest <= margin * range->least && range->least < 0) {
      include(medium_, part, divides);
      result_.uniform = -result_.uniform;
    } else if (is_rough) {
      include(medium_, part, divides);
      result_.factor = result_.factor * choose(combine(Operation::less, {part, 0}), -1, 1);
    } else {
      include(result_.factor, part, divides);
    }
  }

  // Where it is smooth, so that the mean of two points is that over their cell to fourth order.
  [[nodiscard]] Scalar sharpened(const Scalar& resistivity) const {
    const double spacing = grid_.axes[axis_].spacing;
    const Scalar excess = spacing * spacing / 12 * second_difference(axis_, resistivity);
    const Scalar is_smooth =
        combine(Operation::less, {combine(Operation::abs, {excess}), 0.01 * resistivity});
    return choose(is_smooth, resistivity - excess, resistivity);
  }

  int axis_;
  const Grid& grid_;
  Conductivity result_;
  Scalar medium_ = 1;
};

}  // namespace

Conductivity conductivity_along(int axis, const Scalar& coefficient, const Grid& grid) {
  Splitter splitter(axis, grid);
  splitter.take(coefficient, false);
  return splitter.finish();
}

bool is_formula(const Scalar& scalar) {
  return !any_node(scalar, [](const Scalar& node) {
    return node.is_input() || node.operation() == Operation::noise;
  });
}

}  // namespace weft::grids
