#include "elements/space/seams.hpp"

namespace weft {

// A node with k shares has k - 1 slots. Its shares and then its slots' sums stand in one queue, and
// each slot takes the next two.
Seams::Seams(Device& device, const Mesh& mesh, std::span<const int> node_of_point, Index nodes,
             std::span<const int> left_out) {
  std::vector<int> shares(nodes);
  for (const int node : node_of_point) ++shares[node];

  std::vector<int> first_slot(nodes);
  const auto meeting = [&](Index node, int place_in_queue) {
    const int slot = place_in_queue / 2;
    if (slot == shares[node] - 1) return kernel::to_its_node;
    return 2 * (first_slot[node] + slot) + (slot < shares[node] - 2 ? 1 : 0);
  };
  std::vector<int> next_meetings{kernel::to_nowhere};
  for (Index node = 0; node < nodes; ++node) {
    first_slot[node] = static_cast<int>(next_meetings.size());
    for (int slot = 0; slot < shares[node] - 1; ++slot)
      next_meetings.push_back(meeting(node, shares[node] + slot));
  }

  std::vector<int> seen(nodes);
  for (const int node : left_out) seen[node] = -1;
  const int size = mesh.nodes_per_element();
  std::vector<int> surface;
  for (int point = 0; point < size; ++point) {
    if (kernel::place_on_line(mesh.dimension, mesh.order + 1, point, 0, 0) >= 0)
      surface.push_back(point);
  }
  std::vector<int> first_meetings;
  first_meetings.reserve(mesh.elements.size() * surface.size());
  for (std::size_t first = 0; first < node_of_point.size(); first += size) {
    for (const int point : surface) {
      const int node = node_of_point[first + point];
      first_meetings.push_back(seen[node] < 0 ? kernel::to_nowhere : meeting(node, seen[node]++));
    }
  }
  first_meetings_ = {device, first_meetings};
  next_meetings_ = {device, next_meetings};
}

}  // namespace weft
