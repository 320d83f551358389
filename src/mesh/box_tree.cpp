#include "mesh/box_tree.hpp"

#include <algorithm>
#include <cmath>

namespace weft {

BoxTree::BoxTree(std::span<const geometry::Bounds> boxes) {
  std::vector<std::size_t> members;
  for (std::size_t box = 0; box < boxes.size(); ++box) {
    if (std::isfinite(geometry::length(boxes[box].centre()))) members.push_back(box);
  }
  nodes_.reserve(2 * members.size());
  if (!members.empty()) add(members, boxes);
}

// Halves them along the axis on which the fewest boxes reach across a cut, which for stretched
// boxes need not be the longest.
void BoxTree::add(std::span<std::size_t> members, std::span<const geometry::Bounds> boxes) {
  const std::size_t node = nodes_.size();
  geometry::Bounds all;
  Point widths{};
  for (const std::size_t box : members) {
    all.include(boxes[box]);
    for (int axis = 0; axis < 3; ++axis) widths[axis] += boxes[box].extent()[axis];
  }
  nodes_.push_back({.bounds = all, .box = members.front()});
  if (members.size() > 1) {
    const int axis = std::ranges::min({0, 1, 2}, {}, [&](int along) {
      return all.extent()[along] > 0 ? widths[along] / all.extent()[along] : geometry::infinity;
    });
    const std::span<std::size_t> low = members.first(members.size() / 2);
    std::ranges::nth_element(members, low.end(), {}, [&](std::size_t box) {
      return boxes[box].min[axis] + boxes[box].max[axis];
    });
    add(low, boxes);
    add(members.subspan(low.size()), boxes);
  }
  nodes_[node].end = nodes_.size();
}

int BoxTree::find(const Point& point, std::vector<std::size_t>& found) const {
  found.clear();
  int tests = 0;
  for (std::size_t next = 0; next < nodes_.size(); ++tests) {
    const Node& node = nodes_[next];
    if (!node.bounds.contains(point)) {
      next = node.end;
    } else if (++next == node.end) {
      found.push_back(node.box);
    }
  }
  std::ranges::sort(found);
  return tests;
}

}  // namespace weft
