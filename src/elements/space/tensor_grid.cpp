#include "elements/space/tensor_grid.hpp"

#include <atomic>

#include "mesh/geometry.hpp"
#include "runtime/loops.hpp"

namespace weft {
namespace {

using namespace geometry;

std::vector<double> distinct(std::vector<double> edges, double rounding) {
  std::ranges::sort(edges);
  const auto repeats =
      std::ranges::unique(edges, [&](double a, double b) { return b - a <= rounding; });
  edges.erase(repeats.begin(), repeats.end());
  return edges;
}

// Of this rank's elements.
std::vector<double> edges_along(int axis, const Mesh& mesh, double rounding) {
  std::vector<double> edges;
  for (std::size_t element = 0; element < mesh.elements.size(); ++element) {
    edges.push_back(mesh.points_of(element).front()[axis]);
    edges.push_back(mesh.points_of(element).back()[axis]);
  }
  return distinct(std::move(edges), rounding);
}

// Each point's index among the coordinates, which include both ends of a periodic axis. None if a
// point has no such coordinate, or an element is not one interval long.
std::optional<std::vector<int>> indices_along(int axis, const std::vector<double>& edges,
                                              const Space& space, double rounding) {
  const Mesh& mesh = space.mesh();
  const int size = mesh.nodes_per_element();
  std::vector<int> indices(mesh.points.size());
  std::atomic<bool> fits = true;
  const auto place = [&](Index element) {
    const auto points = mesh.points_of(element);
    const double middle = (points.front()[axis] + points.back()[axis]) / 2;
    const auto cell = std::ranges::lower_bound(edges, middle) - edges.begin() - 1;
    if (cell < 0 || cell + 1 == std::ssize(edges)) return false;
    std::vector<double> row = space.maps().rule().nodes;
    for (double& r : row) r = std::lerp(edges[cell], edges[cell + 1], (1 + r) / 2);
    for (int* index = &indices[element * size]; const Point& point : points) {
      const auto found = std::ranges::lower_bound(row, point[axis] - rounding);
      if (found == row.end() || *found > point[axis] + rounding) return false;
      *index++ = static_cast<int>(cell * mesh.order + (found - row.begin()));
    }
    return true;
  };
  for_each_index(space.device().pool(), space.elements(), size, [&](Index element) {
    if (fits && !place(element)) fits = false;
  });
  if (!fits) return std::nullopt;
  return indices;
}

// Collective. The least and the greatest, over each node's points.
auto range_by_node(const Space& space, const std::vector<int>& by_point) {
  std::vector<std::int64_t> least(space.nodes(), std::numeric_limits<int>::max());
  std::vector<std::int64_t> greatest(space.nodes());
  for (auto value = by_point.begin(); const int node : space.node_of_point()) {
    least[node] = std::min<std::int64_t>(least[node], *value);
    greatest[node] = std::max<std::int64_t>(greatest[node], *value++);
  }
  space.merge(least, Merge::min);
  space.merge(greatest, Merge::max);
  return std::pair(std::move(least), std::move(greatest));
}

// Collective. False unless each node has one index, or the two ends.
bool add_axis(TensorGrid& grid, int axis, const Space& space, double rounding) {
  const Communicator& ranks = space.engine().ranks;
  TensorGrid::Axis& own = grid.axes[axis];
  const auto indices = indices_along(axis, own.edges, space, rounding);
  if (ranks.any(!indices) || !indices) return false;

  const int last = static_cast<int>(own.edges.size() - 1) * space.mesh().order;
  const auto [least, greatest] = range_by_node(space, *indices);
  bool fits = true;
  for (Index node = 0; node < space.nodes(); ++node) {
    const std::int64_t spread = greatest[node] - least[node];
    own.is_periodic |= spread == last;
    fits &= spread == 0 || spread == last;
    grid.indices[node][axis] = static_cast<int>(least[node]);
  }
  own.is_periodic = ranks.any(own.is_periodic);
  own.nodes = last + (own.is_periodic ? 0 : 1);
  for (const auto& index : grid.indices) fits &= index[axis] < own.nodes;
  return !ranks.any(!fits);
}

}  // namespace

std::optional<TensorGrid> find_tensor_grid(const Space& space, int longest_axis) {
  const Mesh& mesh = space.mesh();
  const Communicator& ranks = space.engine().ranks;
  if (ranks.any(mesh.is_turned() || mesh.is_axisymmetric())) return std::nullopt;
  Bounds bounds = bounds_of(mesh.points);
  bounds.include_all_ranks(ranks);
  const double rounding = 1e-13 * bounds.magnitude();
  const auto is_too_long = [&](const std::vector<double>& edges) {
    return (std::ssize(edges) - 1) * mesh.order > longest_axis;
  };

  TensorGrid grid;
  std::int64_t cells = 1;
  for (int axis = 0; axis < mesh.dimension; ++axis) {
    std::vector<double> edges = edges_along(axis, mesh, rounding);
    if (ranks.any(is_too_long(edges))) return std::nullopt;
    edges = distinct(ranks.gather_to_all<double>(edges), rounding);
    if (is_too_long(edges)) return std::nullopt;
    cells *= std::ssize(edges) - 1;
    grid.axes[axis].edges = std::move(edges);
  }
  if (cells != ranks.sum<std::int64_t>(space.elements())) return std::nullopt;

  grid.indices.resize(space.nodes());
  std::int64_t crossings = 1;
  for (int axis = 0; axis < mesh.dimension; ++axis) {
    if (!add_axis(grid, axis, space, rounding)) return std::nullopt;
    crossings *= grid.axes[axis].nodes;
  }
  // A slit, or a side that is periodic only in part, leaves more nodes than that.
  if (crossings != space.total_nodes()) return std::nullopt;
  return grid;
}

}  // namespace weft
