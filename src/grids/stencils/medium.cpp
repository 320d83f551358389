#include "grids/stencils/medium.hpp"

#include <algorithm>
#include <ranges>

#include "expression/rewrite.hpp"
#include "grids/stencils/differences.hpp"

namespace weft::grids {
namespace {

using expression::Operation;
using expression::Stencil;

constexpr double abrupt_ratio = 2;             // Between neighbours.
constexpr double least_conductivity = 1e-150;  // Its reciprocal can still be squared.
constexpr std::size_t most_layers = 16;        // Each takes arrays of its own.

bool varies_along(int axis, const Scalar& scalar) {
  return any_node(scalar, [&](const Scalar& node) {
    if (node.is(Operation::position)) return node.axis() == axis;
    return node.is(Operation::field, Operation::data, Operation::noise);
  });
}

bool may_be_rough(const Scalar& scalar) {
  return any_node(scalar, [](const Scalar& node) {
    return node.is(Operation::data, Operation::noise) ||
           (jumps(node) && node.depends_on().position && !node.depends_on().fields);
  });
}

// Whether it changes twofold from some point to the next.
bool is_steep(int axis, const Scalar& part, const Grid& grid) {
  const Scalar position = expression::position(axis);
  const double spacing = grid.axes[axis].spacing;
  const Scalar step = choose(lies_near(2 * axis, 2, grid), spacing, -spacing);
  const auto [least, greatest] = range_of(replaced(part, position, position + step) / part, grid);
  return greatest > abrupt_ratio || least < 1 / abrupt_ratio;
}

using Part = Conductivity::Part;

void add_factors(int axis, const Part& part, std::vector<Part>& factors) {
  using enum Operation;
  const std::vector<Scalar>& operands = part.value.arguments();
  const bool is_product =
      part.value.is(negate, divide) || (part.value.is(multiply) && operands[0] != operands[1]);
  if (!is_product || !varies_along(axis, part.value)) return factors.push_back(part);
  add_factors(axis, {operands[0], part.divides}, factors);
  const Scalar second = part.value.is(negate) ? -1 : operands[1];
  add_factors(axis, {second, part.divides != part.value.is(divide)}, factors);
}

// Between the points it has no value, nor therefore has whatever holds it.
const Scalar& one_at_points() {
  static const Scalar one = expression::tabulated("one", 1, [](const auto&) { return 1.0; });
  return one;
}

// The outermost one that a kernel can evaluate between the points.
std::optional<Scalar> condition_in(int axis, const Scalar& values) {
  using enum Operation;
  const std::vector<Scalar> nodes = nodes_of(with_outer_inputs(
      values, [](const Scalar& input) { return input.is_derivative() ? one_at_points() : input; }));
  for (const Scalar& node : nodes | std::views::reverse) {
    if (node.operation() < less || node.operation() > select) continue;
    const Scalar& condition = node.operation() == select ? node.argument() : node;
    if (is_formula(condition) && varies_along(axis, condition)) return condition;
  }
  return std::nullopt;
}

// With a choice among its values for each sign or floor.
Scalar with_steps_as_conditions(const Scalar& values, const Grid& grid) {
  using enum Operation;
  return rewrite(values, [&](const Scalar& node, std::vector<Scalar> arguments) {
    if (node.is_derivative()) return node;
    if (!node.is(sign, floor) || !can_be_sampled(node))
      return with_arguments(node, std::move(arguments));
    if (node.is(sign)) return choose(is_less(node.argument(), 0), -1, 1);
    const auto [least, greatest] = range_of(node, grid);
    Scalar choice = node;
    for (int rise = 0; rise <= greatest - least && greatest - least < most_layers; ++rise)
      choice = choose(is_equal(node, least + rise), least + rise, choice);
    return choice;
  });
}

// A part of the grid in which a medium has one formula.
struct Layer {
  Scalar is_within;
  Scalar values;
};

std::vector<Layer> layers_of(int axis, const Scalar& values, const Grid& grid) {
  if (is_formula(values) || holds(values, one_at_points())) return {{1, values}};
  std::vector<Layer> layers{{1, with_steps_as_conditions(values, grid)}};
  for (std::size_t i = 0; i < layers.size() && layers.size() < most_layers;) {
    const auto [is_within, formula] = layers[i];
    const auto condition = is_formula(formula) ? std::nullopt : condition_in(axis, formula);
    if (!condition) {
      ++i;
      continue;
    }
    layers[i] = {choose(*condition, is_within, 0), replaced(formula, *condition, 1)};
    layers.push_back({choose(*condition, 0, is_within), replaced(formula, *condition, 0)});
  }
  return layers;
}

// Each layer counts for its share of the cell, with the fields and the data on its own side.
Scalar mean_of_layers(int axis, std::span<const Layer> layers) {
  const auto mean = [&](const Scalar& f) { return difference(axis, Stencil::cell_mean, {f}); };
  if (layers.size() == 1) return mean(layers[0].values);
  Scalar formulas;
  Scalar sum;
  for (const auto& [is_within, values] : layers) {
    if (is_formula(values)) {
      formulas = formulas + choose(is_within, values, 0);
    } else {
      const Scalar share = mean(is_within);
      sum =
          sum + choose(share, share * difference(axis, Stencil::own_mean, {is_within, values}), 0);
    }
  }
  return formulas == 0 ? sum : sum + mean(formulas);
}

// Stored values are sharpened where they are smooth, so that the mean of two points is that over
// their cell to fourth order.
Scalar mean_over_cells(int axis, const Scalar& values, const Grid& grid) {
  Scalar mean = mean_of_layers(axis, layers_of(axis, values, grid));
  if (is_formula(values) || grid.accuracy == 2) return mean;
  const double spacing = grid.axes[axis].spacing;
  const Scalar excess = spacing * spacing / 12 * second_difference(axis, values);
  const Scalar is_smooth = is_less(abs(excess), 0.01 * abs(values));
  return mean - difference(axis, Stencil::cell_mean, {choose(is_smooth, excess, 0)});
}

}  // namespace

std::vector<Part> factors_of(int axis, const Scalar& product) {
  std::vector<Part> factors;
  add_factors(axis, {product}, factors);
  return factors;
}

void include(Scalar& product, const Scalar& part, bool divides) {
  product = divides ? product / part : product * part;
}

Scalar at_points(const Scalar& scalar) { return one_at_points() * scalar; }

Conductivity::Terms terms_with(const Part& part, const Scalar& sum) {
  using enum Operation;
  using Terms = Conductivity::Terms;
  return fold<Terms>(sum, [&](const Scalar& node, const std::vector<Terms>& operands) -> Terms {
    if (part.divides ? node.is(divide) && holds(node.arguments()[1], part.value)
                     : node == part.value)
      return {node, 0};
    if (!node.is(negate, add, subtract, multiply, divide)) return {0, node};
    const auto& [a, not_a] = operands.front();
    const auto& [b, not_b] = operands.back();
    const Scalar& second = node.arguments().back();
    Terms terms;
    switch (node.operation()) {
        // clang-format off
      case negate: terms = {-a, -not_a}; break;
      case add: terms = {a + b, not_a + not_b}; break;
      case subtract: terms = {a - b, not_a - not_b}; break;
      case multiply: terms = {a * second + not_a * b, not_a * not_b}; break;
      default: terms = {a / second, not_a / second};
        // clang-format on
    }
    const Scalar within = without_zeros(terms.within);
    return {within, within == 0 ? node : without_zeros(terms.outside)};
  });
}

Conductivity::Terms Conductivity::split(const Scalar& flux) const {
  if (abrupt.empty()) return {0, flux};
  Terms terms{flux, 0};
  for (const Part& part : abrupt) {
    const auto [within, outside] = terms_with(part, terms.within);
    terms = {within, terms.outside + outside};
  }
  return terms.within == 0 ? Terms{0, flux} : terms;
}

std::vector<Drift> drifts_of(int axis, const Scalar& terms, const Conductivity& medium,
                             const Grid& grid) {
  using enum Operation;
  if (terms == 0) return {};
  if (terms.is(add, subtract)) {
    const std::vector<Scalar>& parts = terms.arguments();
    std::vector<Drift> drifts = drifts_of(axis, parts[0], medium, grid);
    std::ranges::copy(drifts_of(axis, terms.is(add) ? parts[1] : -parts[1], medium, grid),
                      std::back_inserter(drifts));
    return drifts;
  }
  Scalar sampled = medium.resistivity;
  Drift drift;
  for (const auto& [part, divides] : factors_of(axis, terms)) {
    const bool is_given = !part.depends_on().fields && !part.depends_on().derivatives;
    const bool is_sampled = (is_given && may_be_rough(part)) ||
                            std::ranges::count(medium.abrupt, part, &Part::value) > 0;
    include(!varies_along(axis, part) ? drift.uniform : (is_sampled ? sampled : drift.factor), part,
            divides);
  }
  drift.slope = mean_over_cells(axis, sampled, grid);
  return {drift};
}

Conductivity conductivity_along(int axis, const Scalar& coefficient, const Grid& grid) {
  Conductivity result;
  Scalar medium = 1;
  for (const auto& [part, divides] : factors_of(axis, coefficient)) {
    if (!varies_along(axis, part)) {
      include(result.uniform, part, divides);
      continue;
    }
    const bool is_known = !part.depends_on().time && !any_node(part, &Scalar::is_input);
    const auto [least, greatest] = is_known ? range_of(part, grid) : Extremes{};
    const bool is_rough = may_be_rough(part);
    // A smooth factor must stay clear of zero, which rounding may hide.
    const double margin = is_rough || divides ? 0 : 1e-14;
    const bool is_positive = least >= margin * greatest && greatest > 0;
    const bool is_negative = greatest <= margin * least && least < 0;
    const bool is_harmonic = is_positive || is_negative || is_rough;
    include(is_harmonic ? medium : result.factor, part, divides);
    if (!is_harmonic) continue;
    if (is_negative) result.uniform = -result.uniform;
    if (!is_positive && !is_negative)
      result.factor = result.factor * choose(is_less(part, 0), -1, 1);
    if (is_rough || is_steep(axis, part, grid)) result.abrupt.push_back({part, divides});
  }
  if (medium == 1) return result;
  result.resistivity = 1 / max(abs(medium), least_conductivity);
  result.resistance = mean_over_cells(axis, result.resistivity, grid);
  return result;
}

// At accuracy 2 there is no order to lose by taking a slight change for one.
Scalar is_near_a_jump(int axis, const Conductivity& medium, const Grid& grid) {
  if (medium.resistance == 1) return 0;
  const Scalar shrinkage = shrinkage_of(axis, medium);
  const Scalar contrast = larger(difference(axis, Stencil::contrast, {medium.resistance}),
                                 larger(shrinkage, 1 / shrinkage));
  return is_less(grid.accuracy == 2 ? 1.05 : 1.5, contrast);
}

Scalar conductance_of(int axis, const Conductivity& medium) {
  return medium.resistance == 1 ? 1 : difference(axis, Stencil::conductance, {medium.resistance});
}

Scalar shrinkage_of(int axis, const Conductivity& medium) {
  return conductance_of(axis, medium) * medium.resistivity;
}

}  // namespace weft::grids
