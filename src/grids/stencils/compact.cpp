#include "grids/stencils/compact.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "expression/chain_rule.hpp"
#include "expression/rewrite.hpp"
#include "grids/stencils/closures.hpp"
#include "grids/stencils/differences.hpp"
#include "grids/stencils/differences.kernel.hpp"
#include "grids/stencils/strata.hpp"

namespace weft::grids {
namespace {

using expression::Stencil;

// With which a ripple and its adjoint give the shortest wave what the second difference does.
double ripple_strength(const Grid& grid, int axis) {
  const int radius = grid.radius(axis);
  double symbol = 0;
  for (int j = 1; j <= radius; j += 2) symbol += 4 * kernel::weights::central(radius, j, 2);
  return symbol / std::pow(16, kernel::weights::ripple_radius(radius)) /
         std::pow(grid.axes[axis].spacing, 2);
}

// What all the fluxes of a formula have to pass through.
struct Media {
  std::vector<Medium> abrupt;
  std::optional<Strata> strata;
};

}  // namespace

// The argument of one derivative.
class Compactor::Flux {
 public:
  Flux(const Compactor& compactor, const Scalar& derivative, const Givens& givens)
      : compactor_(compactor),
        grid_(compactor.grid_),
        givens_(givens),
        node_(derivative),
        axis_(derivative.axis()),
        flux_(givens.inside(derivative.argument())) {
    if (!is_central(node_) && !has_stencil(node_, Stencil::second)) return;
    if (givens.stays_central(node_)) {
      node_ = central_difference(axis_, node_.argument());
      return;
    }
    is_divergence_ = is_central(node_);
    for (const Scalar& input : outer_inputs(flux_)) {
      if (!is_slope(input)) continue;
      if (can_be_exchanged(input)) {
        exchanged_.push_back({input, conductivity_of(input)});
      } else {
        rippled_.push_back(input);
      }
    }
  }

  [[nodiscard]] int axis() const { return axis_; }

  // What it takes central differences of, along any axis.
  [[nodiscard]] std::vector<Scalar> slopes() const {
    return is_divergence_ ? central_differences_in(flux_) : std::vector<Scalar>();
  }

  [[nodiscard]] Scalar coefficient_of(const Scalar& slope) const {
    return dependence(flux_, slope);
  }

  [[nodiscard]] bool is_linear_in(const Scalar& slope) const {
    return !switches_on(slope) && !coefficient_of(slope).depends_on().derivatives;
  }

  [[nodiscard]] Conductivity conductivity_of(const Scalar& slope) const {
    return conductivity_along(axis_, compact(coefficient_of(slope)), grid_);
  }

  [[nodiscard]] const std::vector<Medium>& exchanged() const { return exchanged_; }

  [[nodiscard]] Scalar derivative(const Media& media) const {
    Scalar rest = without_zeros(with_outer_inputs(
        flux_, [&](const Scalar& input) { return is_exchanged(input) ? 0 : input; }));
    const bool is_plain = exchanged_.size() == 1 && rest == 0;
    Scalar sum = is_divergence_ ? take_into(media, rest) : 0;
    rest = compact(rest);
    sum = sum + difference_of(rest);
    for (const Scalar& slope : rippled_) {
      const bool is_layered = media.strata && slope.argument() == media.strata->field();
      sum = sum + ripple_of(slope, is_layered ? 1 - media.strata->is_abrupt() : 1);
    }
    for (const auto& [slope, medium] : exchanged_) {
      const Scalar f = compact(slope.argument());
      if (is_plain && medium.factor == 1 && medium.resistance == 1 &&
          !(grid_.is_bounded(axis_) && givens_.needs_symmetry(node_, slope.argument()))) {
        return medium.uniform * second_difference(axis_, f);
      }
      sum = sum + medium.uniform *
                      difference(axis_, Stencil::diffusion, {f, medium.factor, medium.resistance});
    }
    for (int face = 2 * axis_; face < 2 * axis_ + 2 && grid_.is_bounded(axis_); ++face) {
      if (const Scalar through = on(face); through != rest)
        sum = choose(on_face(face), sum + compactor_.gain_on(face) * (through - rest), sum);
    }
    return sum;
  }

  [[nodiscard]] Scalar on(int face) const {
    return with_outer_inputs(givens_.on(face, node_.argument()), [&](const Scalar& input) {
      if (!is_slope(input)) return compact(input);
      return givens_.slope(face, input.argument(), [&](const Scalar& f) {
        return is_exchanged(input) ? difference(axis_, Stencil::at_face, {compact(f)})
                                   : compact(central_difference(axis_, f));
      });
    });
  }

 private:
  static bool has(std::span<const Scalar> scalars, const Scalar& one) {
    return std::ranges::find(scalars, one) != scalars.end();
  }

  [[nodiscard]] Scalar compact(const Scalar& formula) const {
    return compactor_.compact(formula, givens_);
  }

  [[nodiscard]] bool is_slope(const Scalar& input) const {
    return is_central(input) && input.axis() == axis_;
  }

  [[nodiscard]] bool switches_on(const Scalar& slope) const {
    return any_node(
        flux_, [&](const Scalar& node) { return jumps(node) && has(outer_inputs(node), slope); });
  }

  // A slope that only drives a drift here need not follow the tensor of its own equation.
  [[nodiscard]] bool needs_central_form(const Scalar& slope) const {
    const bool only_drives =
        std::ranges::count(givens_.media, slope, &Medium::slope) > 0 &&
        std::ranges::all_of(slopes(), [&](const Scalar& one) { return is_slope(one); });
    return has(compactor_.mixed_, slope.argument()) && !only_drives;
  }

  [[nodiscard]] bool is_exchanged(const Scalar& slope) const {
    return std::ranges::count(exchanged_, slope, &Medium::slope) > 0;
  }

  [[nodiscard]] bool can_be_exchanged(const Scalar& slope) const {
    return has_stencil(node_, Stencil::second) ||
           (!needs_central_form(slope) && !switches_on(slope) &&
            std::ranges::none_of(outer_inputs(coefficient_of(slope)),
                                 [&](const Scalar& input) { return is_slope(input); }));
  }

  // The derivative of the terms that abrupt media carry, which it takes out of `rest`. A wave's
  // flux stays central, to sum by parts with its other half.
  [[nodiscard]] Scalar take_into(const Media& media, Scalar& rest) const {
    if (media.abrupt.empty()) return 0;
    Scalar waves;
    for (const Scalar& partner : givens_.partners(axis_)) {
      const auto [within, outside] = terms_with({partner}, rest);
      if (within.depends_on().derivatives) continue;
      waves = waves + within;
      rest = outside;
    }
    auto [sum, central] = media.strata ? media.strata->take(axis_, rest) : Strata::Taken{};
    for (const auto& [diffused, medium] : media.abrupt) {
      if (diffused.axis() != axis_ || (!rippled_.empty() && !media.strata)) continue;
      const auto [within, outside] = medium.split(rest);
      for (const auto& [uniform, factor, slope] : drifts_of(axis_, compact(within), medium, grid_))
        sum = sum + uniform * difference(axis_, Stencil::drift, {slope, factor, medium.resistance});
      rest = outside;
    }
    rest = rest + central + waves;
    return sum;
  }

  [[nodiscard]] Scalar difference_of(const Scalar& rest) const {
    if (!rest.depends_on().fields && !rest.depends_on().position) return 0;
    if (is_central(node_)) return central_difference(axis_, rest);
    std::vector<Scalar> arguments{rest};
    for (std::size_t i = 1; i < node_.arguments().size(); ++i) {
      const Scalar& argument = node_.arguments()[i];
      arguments.push_back(compact(i < differenced(node_) ? givens_.inside(argument) : argument));
    }
    return Scalar(node_.label(), std::move(arguments));
  }

  // A norm has no slope where its vector is zero.
  [[nodiscard]] Scalar ripple_of(const Scalar& slope, const Scalar& share) const {
    if (share == 0) return 0;
    Scalar coefficient = compact(coefficient_of(slope));
    if (coefficient.depends_on().derivatives) coefficient = if_finite(coefficient, 0);
    const Scalar ripple = difference(axis_, Stencil::ripple, {compact(slope.argument())});
    return -ripple_strength(grid_, axis_) *
           difference(axis_, Stencil::ripple_adjoint, {share * coefficient * ripple});
  }

  const Compactor& compactor_;
  const Grid& grid_;
  const Givens& givens_;
  Scalar node_;
  int axis_;
  Scalar flux_;
  bool is_divergence_ = false;
  std::vector<Medium> exchanged_;  // The slopes in it, by how they are taken.
  std::vector<Scalar> rippled_;
};

// The derivatives of one formula, whose fluxes may balance each other.
class Compactor::Sum {
 public:
  Sum(const Compactor& compactor, const Scalar& formula, const Givens& givens)
      : grid_(compactor.grid_), givens_(givens), formula_(formula) {
    for (const Scalar& input : outer_inputs(formula)) {
      if (!input.is_derivative()) continue;
      nodes_.push_back(input);
      const Flux& flux = fluxes_.emplace_back(compactor, input, givens);
      std::ranges::copy(flux.exchanged(), std::back_inserter(media_.abrupt));
    }
    if (const auto f = field_under_tensor()) find_strata(*f);
    std::erase_if(media_.abrupt, [](const Medium& one) { return one.conductivity.abrupt.empty(); });
  }

  [[nodiscard]] const std::vector<Medium>& media() const { return media_.abrupt; }

  [[nodiscard]] Scalar compact(const Scalar& input) const {
    if (has_stencil(input, Stencil::from_axis) && std::ranges::count(nodes_, input.argument()) > 0)
      return with_arguments(input, {compact(input.argument()), input.arguments().back()});
    const auto node = std::ranges::find(nodes_, input);
    if (node == nodes_.end()) return input;
    return beside_kinks(input, fluxes_[node - nodes_.begin()].derivative(media_));
  }

 private:
  // In k ∂f, a central difference would give one side's conductivity the other side's slope.
  [[nodiscard]] Scalar beside_kinks(const Scalar& slope, const Scalar& central) const {
    const auto found = std::ranges::find(givens_.media, slope, &Medium::slope);
    if (found == givens_.media.end()) return central;
    const Conductivity& medium = found->conductivity;
    const auto is_medium = [&](const Scalar& node) {
      return std::ranges::count(medium.abrupt, node, &Conductivity::Part::value) > 0;
    };
    if (!any_node(dependence(formula_, slope), is_medium)) return central;
    return choose(is_near_a_jump(slope.axis(), medium, grid_),
                  difference(slope.axis(), Stencil::slope_in_medium,
                             {slope.argument(), medium.resistivity, medium.resistance}),
                  central);
  }

  // The one that has all the mixed derivatives, if the fluxes are linear in its slopes.
  [[nodiscard]] std::optional<Scalar> field_under_tensor() const {
    std::optional<Scalar> f;
    for (const Flux& flux : fluxes_) {
      for (const Scalar& slope : flux.slopes()) {
        if (!flux.is_linear_in(slope)) return std::nullopt;
        if (slope.axis() == flux.axis()) continue;
        if (f.value_or(slope.argument()) != slope.argument()) return std::nullopt;
        f = slope.argument();
      }
    }
    return f && !f->depends_on().derivatives ? f : std::nullopt;
  }

  void find_strata(const Scalar& f) {
    std::array<Conductivity, 3> diagonal;
    Strata::Tensor tensor;
    for (const Flux& flux : fluxes_) {
      for (const Scalar& slope : flux.slopes()) {
        if (slope.argument() != f) continue;
        tensor[flux.axis()][slope.axis()] = flux.coefficient_of(slope);
        if (slope.axis() != flux.axis() || !diagonal[flux.axis()].abrupt.empty()) continue;
        diagonal[flux.axis()] = flux.conductivity_of(slope);
        media_.abrupt.push_back({slope, diagonal[flux.axis()]});
      }
    }
    if (!std::ranges::all_of(diagonal, [](const Conductivity& one) { return one.abrupt.empty(); }))
      media_.strata.emplace(grid_, f, tensor, diagonal);
  }

  const Grid& grid_;
  const Givens& givens_;
  Scalar formula_;
  std::vector<Scalar> nodes_;
  std::vector<Flux> fluxes_;  // For each of those.
  Media media_;
};

Compactor::Compactor(const Grid& grid, std::span<const Scalar> formulas) : grid_(grid) {
  for (const Scalar& node : nodes_of(formulas)) {
    if (!is_central(node)) continue;
    for (const Scalar& inner : outer_inputs(node.argument())) {
      if (is_central(inner) && inner.axis() != node.axis()) mixed_.push_back(inner.argument());
    }
  }
  for (int axis = 0; axis < grid.dimension; ++axis) {
    if (grid.is_bounded(axis))
      edge_lengths_[axis] = edge_weights(grid, axis).front() * grid.axes[axis].spacing;
  }
}

Scalar Compactor::compact(const Scalar& formula, const Givens& givens) const {
  if (!formula.depends_on().derivatives) return formula;
  const Sum sum(*this, formula, givens);
  return with_outer_inputs(formula, [&](const Scalar& input) { return sum.compact(input); });
}

std::vector<Medium> Compactor::media_in(const Scalar& formula, const Givens& givens) const {
  return Sum(*this, formula, givens).media();
}

Scalar Compactor::flux_on(int face, const Scalar& derivative, const Givens& givens) const {
  return Flux(*this, derivative, givens).on(face);
}

double Compactor::gain_on(int face) const { return outward(face) / edge_lengths_[face / 2]; }

}  // namespace weft::grids
