#include "formats/paraview/face_points.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "mesh/geometry.hpp"
#include "mesh/lattice.hpp"

namespace weft {

std::vector<std::string> group_names(const Mesh& mesh) {
  std::vector<std::string> names;
  for (const std::string& name : mesh.face_group_names()) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

std::vector<GroupFace> faces_in(const Mesh& mesh, const std::string& group) {
  std::vector<GroupFace> faces;
  for (const bool is_inner : {false, true}) {
    const std::vector<std::string>& names = is_inner ? mesh.surface_names : mesh.boundary_names;
    const auto index = std::ranges::find(names, group) - names.begin();
    for (std::size_t e = 0; e < mesh.elements.size() && index < std::ssize(names); ++e) {
      for (int side = 0; side < 2 * mesh.dimension; ++side) {
        const SurfaceMark mark = is_inner ? mesh.elements[e].surfaces[side]
                                          : SurfaceMark{mesh.elements[e].boundaries[side]};
        if (mark.surface == index)
          faces.push_back({e, side, mark.sign * geometry::handedness_of_face(side) < 0});
      }
    }
  }
  return faces;
}

std::vector<std::size_t> points_on(const Mesh& mesh, std::span<const GroupFace> faces) {
  const auto nodes = geometry::nodes_of_faces(mesh);
  std::vector<std::size_t> points;
  for (const GroupFace& face : faces) {
    for (const int node : nodes[face.side])
      points.push_back(face.element * mesh.nodes_per_element() + node);
  }
  return points;
}

std::vector<std::size_t> all_face_points(const Mesh& mesh) {
  std::vector<GroupFace> faces;
  for (const std::string& group : group_names(mesh))
    std::ranges::copy(faces_in(mesh, group), std::back_inserter(faces));
  return points_on(mesh, faces);
}

std::vector<double> evenly_on_faces(const Mesh& mesh, std::span<const double> values) {
  const int side = mesh.order + 1;
  const Matrix to_even = interpolation_matrix(gauss_lobatto(side).nodes, equispaced(side));
  std::vector<double> even(values.begin(), values.end());
  for (std::size_t axis = 1, stride = 1; std::cmp_less(axis, mesh.dimension); ++axis) {
    const std::vector<double> from = std::exchange(even, std::vector<double>(even.size()));
    for (std::size_t i = 0; i < even.size(); ++i) {
      const auto row = static_cast<int>(i / stride % side);
      for (int k = 0; k < side; ++k) {
        // A node without weight must not count even if its value is not finite.
        if (to_even(row, k) != 0) even[i] += to_even(row, k) * from[i - row * stride + k * stride];
      }
    }
    stride *= side;
  }
  return even;
}

FacePoints::FacePoints(const Mesh& mesh, std::vector<GroupFace> faces,
                       std::span<const std::int64_t> numbers, const Communicator& ranks)
    : mesh_(mesh),
      faces_(std::move(faces)),
      points_(points_on(mesh, faces_)),
      numbers_(numbers.begin(), numbers.end()) {
  std::ranges::sort(numbers_);
  numbers_.erase(std::ranges::unique(numbers_).begin(), numbers_.end());
  for (const std::int64_t number : numbers) {
    nodes_.push_back(
        static_cast<std::int32_t>(std::ranges::lower_bound(numbers_, number) - numbers_.begin()));
  }
  std::vector<Corners> keys;
  keys.reserve(numbers_.size());
  for (const std::int64_t number : numbers_) keys.push_back({number});
  meeting_.emplace(keys, ranks);
}

std::int32_t FacePoints::node_at(std::size_t face, int point) const {
  if (faces_[face].is_mirrored) point += mesh_.order - 2 * (point % (mesh_.order + 1));
  return nodes_[face * points_per_face() + point];
}

std::vector<double> FacePoints::means(std::span<const double> values) const {
  std::vector<RunningMean> means(numbers_.size());
  for (std::size_t i = 0; i < values.size(); ++i) means[nodes_[i]].add({values[i], 1});
  meeting_.value().combine(means, [](RunningMean sum, const RunningMean& more) {
    sum.add(more);
    return sum;
  });
  std::vector<double> result(means.size());
  std::ranges::transform(means, result.begin(), &RunningMean::value);
  return result;
}

std::vector<std::int64_t> FacePoints::places(const Communicator& ranks) const {
  const auto take_lowest_ranks = [&](std::vector<std::int64_t>& values) {
    meeting_.value().combine(values, [](std::int64_t first, std::int64_t) { return first; });
  };
  std::vector<std::int64_t> owners(numbers_.size(), ranks.rank());
  take_lowest_ranks(owners);
  std::int64_t next = ranks.sum_before(std::ranges::count(owners, ranks.rank()));
  std::vector<std::int64_t> places(owners.size());
  for (std::size_t node = 0; node < owners.size(); ++node) {
    if (owners[node] == ranks.rank()) places[node] = next++;
  }
  take_lowest_ranks(places);
  return places;
}

}  // namespace weft
