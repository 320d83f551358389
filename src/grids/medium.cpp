#include "grids/medium.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "expression/host_function.hpp"
#include "expression/rewrite.hpp"
#include "expression/schedule.hpp"
#include "grids/differences.hpp"

namespace weft::grids {
namespace {

using expression::any_node;
using expression::Operation;
using expression::Stencil;

constexpr int samples = 4096;
constexpr double abrupt_ratio = 2;             // Between neighbours.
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
  bool is_steep = false;
};

// From samples, many of them on the faces. It is not known of what may change, or is in a file.
std::optional<Range> range_of(const Scalar& scalar, int axis, const Grid& grid) {
  if (scalar.depends_on().time || any_node(scalar, &Scalar::is_input)) return std::nullopt;
  const expression::HostFunction evaluate({&scalar, 1});
  const auto at = [&](expression::Point point) {
    evaluate(point, 0, point);
    return point[0];
  };
  Range range;
  for (int sample = 0; sample < samples; ++sample) {
    expression::Point point{};
    for (int a = 0; a < grid.dimension; ++a) {
      const int last = grid.axes[a].points - 1;
      const double share = std::clamp(1.2 * scattered(sample, a) - 0.1, 0.0, 1.0);
      point[a] = grid.axes[a].position(static_cast<int>(std::round(share * last)));
    }
    const double value = at(point);
    const Axis& line = grid.axes[axis];
    point[axis] += point[axis] > line.position(line.points / 2 - 1) ? -line.spacing : line.spacing;
    const double ratio = at(point) / value;
    range = {std::min(range.least, value), std::max(range.greatest, value),
             range.is_steep || ratio > abrupt_ratio || ratio < 1 / abrupt_ratio};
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
    result_.resistivity = resistivity;
    if (!is_formula(resistivity) && grid_.accuracy > 2) resistivity = sharpened(resistivity);
    result_.resistance = difference(axis_, Stencil::cell_mean, {resistivity});
    return result_;
  }

 private:
  static void include(Scalar& product, const Scalar& part, bool divides) {
    product = divides ? product / part : product * part;
  }

  void take_whole(const Scalar& part, bool divides) {
    const std::optional<Range> range = range_of(part, axis_, grid_);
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
      return include(result_.factor, part, divides);
    }
    if (is_rough || range->is_steep) result_.abrupt.push_back({part, divides});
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

Conductivity::Terms terms_with(const Conductivity::Part& part, const Scalar& sum) {
  using enum Operation;
  const auto is_part = [&](const Scalar& node) { return node == part.value; };
  std::vector<Conductivity::Terms> steps;
  for (const auto& [node, operands] : expression::schedule({&sum, 1}).steps) {
    const Operation operation = node.operation();
    Conductivity::Terms terms;
    if (part.divides ? operation == divide && any_node(node.arguments()[1], is_part)
                     : is_part(node)) {
      terms.within = node;
    } else if (operation >= negate && operation <= divide) {
      const auto& [a, not_a] = steps[operands.front()];
      const auto& [b, not_b] = steps[operands.back()];
      const Scalar& second = node.arguments().back();
      // clang-format off
      switch (operation) {
        case negate: terms = {-a, -not_a}; break;
        case multiply: terms = {a * second + not_a * b, not_a * not_b}; break;
        case divide: terms = {a / second, not_a / second}; break;
        default: terms = {combine(operation, {a, b}), combine(operation, {not_a, not_b})};
      }
      // clang-format on
      terms = {without_zeros(terms.within), without_zeros(terms.outside)};
    }
    steps.push_back(terms.within == 0 ? Conductivity::Terms{0, node} : terms);
  }
  return steps.back();
}

}  // namespace

Conductivity::Terms Conductivity::split(const Scalar& flux) const {
  if (abrupt.empty()) return {0, flux};
  Terms terms{flux, 0};
  for (const Part& part : abrupt) {
    const auto [within, outside] = terms_with(part, terms.within);
    terms = {within, terms.outside + outside};
  }
  return terms.within == 0 ? Terms{0, flux} : terms;
}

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
