#include "solvers/incompressible/contrast.hpp"

#include "elements/operators/operators.hpp"

namespace weft::incompressible {
namespace {

constexpr double harmless_contrast = 3;

}  // namespace

const Contrast::Found& Contrast::find() {
  if (found_) return *found_;
  if (stiffness_.empty()) stiffness_ = operators::stiffness_over_mass(space_);
  const std::vector<double> own = viscosity_.on_host();
  const auto& nodes = space_.node_of_point();
  std::vector<double> most(space_.nodes(), 0);
  std::vector<double> least(space_.nodes(), unlimited);
  for (std::size_t point = 0; point < own.size(); ++point) {
    most[nodes[point]] = std::max(most[nodes[point]], own[point]);
    least[nodes[point]] = std::min(least[nodes[point]], own[point]);
  }
  space_.merge(most, Merge::max);
  space_.merge(least, Merge::min);

  std::vector<double> largest = space_.at_points(most);
  const std::size_t points = space_.mesh().nodes_per_element();
  for (std::size_t first = 0; first < own.size(); first += points) {
    const auto element = std::span(largest).subspan(first, points);
    std::ranges::fill(element, std::ranges::max(element));
  }
  double lag_rate = 0;
  for (std::size_t point = 0; point < own.size(); ++point) {
    const double excess = largest[point] - harmless_contrast * own[point];
    lag_rate = std::max(lag_rate, excess * stiffness_[nodes[point]]);
  }
  found_ = {space_.local_field_of(largest), Field(space_.device(), space_.layout(), least),
            space_.engine().ranks.max(lag_rate)};
  return *found_;
}

}  // namespace weft::incompressible
