// Finds which of many boxes hold a point, in a time that grows with the logarithm of their number.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "mesh/geometry.hpp"

namespace weft {

class BoxTree {
 public:
  // Boxes that are empty or not finite hold nothing.
  explicit BoxTree(std::span<const geometry::Bounds> boxes = {});

  // Makes `found` the indices of those that hold the point, ascending. Returns the number of tests.
  int find(const Point& point, std::vector<std::size_t>& found) const;

 private:
  // Each is followed by those below it.
  struct Node {
    geometry::Bounds bounds;
    std::size_t end = 0;  // Of those.
    std::size_t box = 0;  // If it has none.
  };

  void add(std::span<std::size_t> members, std::span<const geometry::Bounds> boxes);

  std::vector<Node> nodes_;
};

}  // namespace weft
