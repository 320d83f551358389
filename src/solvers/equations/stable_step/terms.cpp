#include "solvers/equations/stable_step/terms.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "expression/chain_rule.hpp"
#include "expression/limited_flux.hpp"
#include "expression/rewrite.hpp"
#include "grids/stencils/closures.hpp"
#include "grids/stencils/differences.hpp"

namespace weft::equations {
namespace {

using expression::Operation;
using expression::Stencil;

Scalar with_central_differences(const Scalar& formula) {
  return rewrite(formula, [](const Scalar& node, std::vector<Scalar> arguments) {
    if (node.is_derivative() && arguments.size() > 1) {
      return grids::central_difference(node.axis(), arguments.front());
    }
    return with_arguments(node, std::move(arguments));
  });
}

void add(LinearTerms& sum, const LinearTerm& term) {
  for (LinearTerm& like : sum) {
    if (like.variable != term.variable || like.differences != term.differences) continue;
    like.coefficient = like.coefficient + term.coefficient;
    return;
  }
  sum.push_back(term);
}

// Of a node with respect to one of its arguments.
Scalar partial(const Scalar& node, std::size_t argument) {
  std::vector<Scalar> slopes(node.arguments().size());
  slopes[argument] = 1;
  Scalar slope = chain_rule(node, slopes);
  const bool is_root = node.is(Operation::sqrt, Operation::power);
  // The norm of a vector at rest has no slope, but what it multiplies still counts.
  return is_root ? choose(is_equal(node.argument(), 0), 0, slope) : slope;
}

class Lineariser {
 public:
  explicit Lineariser(const GridSystem& system) : system_(system) {}

  const LinearTerms& of(const Scalar& node) {
    if (const auto known = known_.find(&node.label()); known != known_.end()) return known->second;
    return known_[&node.label()] = node.depends_on().fields ? terms_of(node) : LinearTerms{};
  }

 private:
  LinearTerms terms_of(const Scalar& node) {
    if (node.is_field()) {
      const auto variable = std::ranges::find(system_.advanced, node, &grids::Variable::field);
      return {{static_cast<int>(variable - system_.advanced.begin()), {}, 1}};
    }
    if (node.is_derivative()) return of_derivative(node);
    LinearTerms sum;
    for (std::size_t i = 0; i < node.arguments().size(); ++i) {
      const LinearTerms& terms = of(node.arguments()[i]);
      const Scalar factor = terms.empty() ? 0 : partial(node, i);
      if (factor == 0) continue;
      for (LinearTerm term : terms) {
        if (is_medium(factor)) term.coefficient = with_neighbours(term, system_.grid);
        term.coefficient = factor * term.coefficient;
        add(sum, term);
      }
    }
    return sum;
  }

  LinearTerms of_derivative(const Scalar& node) {
    LinearTerms sum;
    const int axis = node.axis();
    const auto add_differences = [&](const Scalar& f, grids::Triple Differences::* stencil,
                                     const Scalar& factor) {
      for (LinearTerm term : of(f)) {
        ++(term.differences.*stencil)[axis];
        if (term.differences.first[axis] == 2) {  // They are made compact.
          term.differences.first[axis] = 0;
          ++term.differences.second[axis];
        }
        term.coefficient = factor * term.coefficient;
        add(sum, term);
      }
    };
    const Stencil stencil = node.label().stencil;
    const Scalar& f = node.argument();
    const Scalar& last = node.arguments().back();
    if (stencil == Stencil::second) {
      add_differences(f.argument(), &Differences::second, 1);
    } else if (stencil == Stencil::at_face) {
      add_differences(f, &Differences::at_face, last);
    } else {
      add_differences(f, &Differences::first, 1);
      if (is_limited_flux(node)) {
        add_differences(quantity_of(node), &Differences::limited, sign(last) * abs(speed_of(node)));
      } else if (!grids::is_central(node)) {
        add_differences(f,
                        stencil == Stencil::upwind ? &Differences::upwind : &Differences::limited,
                        sign(last));
      }
    }
    return sum;
  }

  const GridSystem& system_;
  std::map<const expression::Label*, LinearTerms> known_;  // By node.
};

}  // namespace

bool Differences::are(int order, int axis) const {
  return !dissipate() && this->order() == order && first[axis] + 2 * second[axis] == order;
}

int Differences::order() const {
  int sum = 0;
  for (int axis = 0; axis < 3; ++axis)
    sum += first[axis] + 2 * (second[axis] + upwind[axis] + limited[axis]);
  return sum;
}

double Differences::largest_symbol(const grids::Grid& grid) const {
  constexpr int waves = 256;
  // Limited differences are counted as more dissipative than they are, which keeps the step small
  // enough not to make new extrema: a CFL number of about 0.6.
  constexpr double limiting = 3;
  double product = 1;
  for (int axis = 0; axis < grid.dimension; ++axis) {
    const int radius = grid.radius(axis);
    const std::vector<double> odd = grids::difference_weights(1, 2 * radius + 1, radius);
    const std::vector<double> even = grids::difference_weights(2, 2 * radius + 1, radius);
    const double spacing = grid.axes[axis].spacing;
    double largest = 0;
    for (int wave = 1; wave <= waves; ++wave) {
      const double angle = std::numbers::pi * wave / waves;
      double slope = 0;
      double curvature = 0;
      for (int i = -radius; i <= radius; ++i) {
        slope += odd[i + radius] * std::sin(i * angle) / spacing;
        curvature -= even[i + radius] * std::cos(i * angle) / (spacing * spacing);
      }
      // Upwinding adds the highest difference, so as to cancel the outermost weight.
      const double damping =
          std::abs(odd.back()) * std::pow(2 * std::sin(angle / 2), 2 * radius) / spacing;
      largest = std::max(largest, std::pow(slope, first[axis]) * std::pow(curvature, second[axis]) *
                                      std::pow(damping, upwind[axis]));
    }
    product *= largest * std::pow(limiting / spacing, limited[axis]);
  }
  return product;
}

std::vector<LinearTerms> linearise(const GridSystem& system) {
  Lineariser lineariser(system);
  std::vector<LinearTerms> rows;
  for (const Scalar& rate : system.rates) {
    LinearTerms& row = rows.emplace_back(lineariser.of(rate));
    std::erase_if(row, [](const LinearTerm& term) { return term.coefficient == 0; });
    for (LinearTerm& term : row) term.coefficient = with_central_differences(term.coefficient);
  }
  return rows;
}

bool is_medium(const Scalar& coefficient) {
  return coefficient.depends_on().position && !coefficient.depends_on().fields;
}

Scalar with_neighbours(const LinearTerm& term, const grids::Grid& grid) {
  const Scalar& own = term.coefficient;
  Scalar result = own;
  for (int axis = 0; axis < grid.dimension && is_medium(own) && !own.depends_on().derivatives;
       ++axis) {
    if (term.differences.first[axis] + term.differences.second[axis] == 0) continue;
    const Scalar size = abs(own);
    const Scalar curvature = grids::second_difference(axis, size);
    const double spacing = grid.axes[axis].spacing;
    result = result + sign(own) * max(spacing * spacing / 2 * curvature, 0);
  }
  return result;
}

}  // namespace weft::equations
