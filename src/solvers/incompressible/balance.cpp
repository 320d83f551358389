#include "solvers/incompressible/balance.hpp"

#include "elements/one_sided.hpp"
#include "mesh/geometry.hpp"

namespace weft::incompressible {
namespace {

// The shares of an area whose flow the nodes may get wrong. A sliding, curved wall lets a little
// through, and a profile that jumps within an element is integrated only roughly.
constexpr double doubt_if_smooth = 2e-3;
constexpr double doubt_if_rough = 0.05;

}  // namespace

Balance::Balance(const Setting& setting, const Chamber& chamber)
    : space_(setting.space),
      anchor_(chamber.anchor),
      sum_flows_(space_.device(), {"solvers/incompressible/balance.kernel.hpp", "SumFlows"}) {
  const std::vector<Condition>& conditions = setting.problem.conditions;
  std::vector<BoundaryPoint> points = boundary_points(space_);
  std::erase_if(points, [&](const BoundaryPoint& point) { return chamber.ones[point.node] == 0; });
  const auto is_wall = setting.problem.boundaries_of({BoundaryType::wall});
  std::vector<std::int64_t> ranks;
  for (const bool wall : is_wall)
    ranks.push_back(wall ? std::ssize(is_wall) + 1
                         : (conditions[ranks.size()].type == BoundaryType::velocity
                                ? std::ssize(ranks) + 1
                                : 0));
  const auto winners = strongest_boundary(space_, ranks);

  for (int boundary = 0; boundary < std::ssize(conditions); ++boundary) {
    const Condition& condition = conditions[boundary];
    if (condition.type != BoundaryType::velocity) continue;
    // Where another boundary overrules a node, its flow is lost. That of the others tells how much.
    std::array<double, 2> own_and_lost{};
    for (const BoundaryPoint& point : points) {
      if (point.boundary == boundary)
        own_and_lost[winners[point.node] == boundary + 1 ? 0 : 1] += point.area;
    }
    space_.engine().ranks.reduce(own_and_lost, Combine::sum);
    const bool is_rough = std::ranges::any_of(condition.velocity.components, switches_in_space);
    const double doubt = (is_rough ? doubt_if_rough : doubt_if_smooth) +
                         own_and_lost[1] / std::max(own_and_lost[0], own_and_lost[1]);

    std::vector<int> nodes;
    std::vector<double> areas;
    for (const BoundaryPoint& point : points) {
      if (point.boundary != boundary) continue;
      nodes.push_back(point.node);
      for (int c = 0; c < space_.dimension(); ++c) areas.push_back(point.area * point.normal[c]);
      areas.push_back(point.area * doubt);
    }
    parts_.push_back({&condition, {space_.device(), nodes}, {space_.device(), areas}});
  }
}

void Balance::check(const Field& u, double time) const {
  std::vector<double> sums;
  for (const auto& [condition, nodes, areas] : parts_) {
    const auto own = sum_flows_.reduce<3>(
        nodes.size(),
        {u.data(), u.layout().stride(), space_.dimension(), nodes.data(), areas.data()});
    sums.insert(sums.end(), own.begin(), own.end());
  }
  space_.engine().ranks.reduce(sums, Combine::sum);
  std::array<double, 3> totals{};
  for (std::size_t i = 0; i < sums.size(); ++i) totals[i % 3] += sums[i];
  const auto [out, in, doubt] = totals;
  if (!(std::abs(out - in) > doubt)) return;

  const auto excess = [&, sign = out - in](const Part& part) {
    const auto first = 3 * (&part - parts_.data());
    return sign * (sums[first] - sums[first + 1]);
  };
  const Condition& culprit = *std::ranges::max_element(parts_, {}, excess)->condition;
  const std::vector<Point> positions = space_.node_positions();
  const std::string near = space_.engine().ranks.first_of(
      anchor_.empty() ? "" : geometry::describe(positions[anchor_[0]], space_.dimension()));
  throw InputError(
      culprit.velocity.place,
      fmt::format(
          "at time {:.4g} the given velocities bring in {:.4g} and take out {:.4g} in unit time, "
          "the excess mostly through '{}', but the fluid is incompressible, and has no way from {} to an outflow",
          time, in, out, culprit.name, near),
      "make them balance, or give one boundary type = \"outflow\"");
}

}  // namespace weft::incompressible
