#include "grids/stencils/formula_range.hpp"

#include <algorithm>
#include <cmath>

#include "expression/host_function.hpp"
#include "expression/rewrite.hpp"

namespace weft::grids {

bool is_formula(const Scalar& scalar) {
  return !any_node(scalar, &Scalar::is_input) && !holds(scalar, expression::Operation::noise);
}

bool can_be_sampled(const Scalar& scalar) {
  using enum expression::Operation;
  return is_formula(scalar) && !any_node(scalar, [](const Scalar& node) {
           return node.is(normal, parameter, delta, measure);
         });
}

Extremes range_of(const Scalar& scalar, const Grid& grid) {
  const int samples = scalar.depends_on().position ? 4096 : 1;
  const expression::HostFunction evaluate({&scalar, 1});
  Extremes range;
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

}  // namespace weft::grids
