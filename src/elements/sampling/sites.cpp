#include "elements/sampling/sites.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "runtime/loops.hpp"

namespace weft {
namespace {

// One axis after another.
Buffer<double> by_axis(const Space& space, Index count, const auto& vector_of) {
  Buffer<double> buffer(space.device(), space.dimension() * count);
  std::vector<double> values(count);
  for (int axis = 0; axis < space.dimension(); ++axis) {
    for_each_index(space.device().pool(), count, 1,
                   [&](Index i) { values[i] = vector_of(i)[axis]; });
    buffer.upload(values, axis * count);
  }
  return buffer;
}

Sites point_samples(const Space& space, const std::vector<Index>& points,
                    const std::vector<int>& slots) {
  std::vector<int> nodes;
  nodes.reserve(points.size());
  for (const Index point : points) nodes.push_back(space.node_of_point()[point]);
  const Index count = std::ssize(points);
  return {
      .count = count,
      .nodes = {space.device(), nodes},
      .slots = {space.device(), slots},
      .positions = by_axis(space, count, [&](Index i) { return space.mesh().points[points[i]]; })};
}

}  // namespace

Patch::Patch(const Space& space, const std::vector<int>& batches)
    : space_(&space),
      batches_(batches),
      place_of_batch_(space.batches()),
      batch_order_(order_batches(space.device(), batches, space.workers(batches.size()))) {
  const Index size = space.mesh().nodes_per_element();
  const int lanes = space.lanes();
  const int last = space.elements() - 1;
  std::vector<Index> points;
  points.reserve(batches.size() * size * lanes);
  for (int place = 0; const int batch : batches) {
    place_of_batch_[batch] = place++;
    for (int node = 0; node < size; ++node) {
      for (int lane = 0; lane < lanes; ++lane) {
        // An idle lane repeats the last element, with no weight.
        points.push_back(std::min(batch * lanes + lane, last) * size + node);
      }
    }
  }
  std::vector<int> slots(points.size());
  std::iota(slots.begin(), slots.end(), 0);
  places_ = Buffer<int>(space.device(), place_of_batch_);
  support_ = point_samples(space, points, slots);
}

Index Patch::slot_of(Index point) const {
  const Index size = space_->mesh().nodes_per_element();
  const Index element = point / size;
  const int lanes = space_->lanes();
  return (place_of_batch_[element / lanes] * size + point % size) * lanes + element % lanes;
}

std::vector<Index> Patch::points_of(const Sites& sites) const {
  const Index size = space_->mesh().nodes_per_element();
  const int lanes = space_->lanes();
  std::vector<Index> points;
  points.reserve(sites.count);
  for (const int slot : sites.slots.to_host()) {
    const int element = batches_[slot / lanes / size] * lanes + slot % lanes;
    points.push_back(std::min(element, space_->elements() - 1) * size + slot / lanes % size);
  }
  return points;
}

Patch Patch::domain(const Space& space) {
  std::vector<int> batches(space.batches());
  std::iota(batches.begin(), batches.end(), 0);
  Patch patch(space, batches);

  std::vector<double> weights(patch.support_.count);
  const int size = space.mesh().nodes_per_element();
  for_each_index(space.device().pool(), space.elements(), size, [&](Index element) {
    Index slot = patch.slot_of(element * size);
    for (const double volume : space.maps().volumes(element)) {
      weights[slot] = volume;
      slot += space.lanes();
    }
  });
  patch.support_.weights = Buffer<double>(space.device(), weights);
  patch.size_ = space.volume();
  return patch;
}

Patch Patch::boundary(const Space& space, const std::string& name) {
  const Mesh& mesh = space.mesh();
  const auto index_in = [&](const std::vector<std::string>& names) {
    return static_cast<int>(std::ranges::find(names, name) - names.begin());
  };
  std::vector<BoundaryPoint> selected = boundary_points(space);
  std::erase_if(selected, [boundary = index_in(mesh.boundary_names)](const BoundaryPoint& one) {
    return one.boundary != boundary;
  });
  std::ranges::copy(surface_points(space, index_in(mesh.surface_names)),
                    std::back_inserter(selected));
  std::vector<int> elements(selected.size());
  std::ranges::transform(selected, elements.begin(), [&](const BoundaryPoint& one) {
    return static_cast<int>(one.point / space.mesh().nodes_per_element());
  });
  Patch patch = around(space, elements);

  std::vector<Index> points;
  std::vector<int> slots;
  std::vector<double> weights;
  for (const BoundaryPoint& one : selected) {
    points.push_back(one.point);
    slots.push_back(static_cast<int>(patch.slot_of(one.point)));
    weights.push_back(one.area);
  }
  Sites& sites = patch.selection_.emplace(point_samples(space, points, slots));
  sites.weights = Buffer<double>(space.device(), weights);
  sites.normals = by_axis(space, sites.count, [&](Index i) { return selected[i].normal; });
  patch.size_ = space.engine().ranks.sum(std::reduce(weights.begin(), weights.end()));
  return patch;
}

Patch Patch::around(const Space& space, const std::vector<int>& elements) {
  std::set<int> batches;
  for (const int element : elements) batches.insert(element / space.lanes());
  return {space, {batches.begin(), batches.end()}};
}

std::vector<Point> vectors_on_host(const Buffer<double>& by_axis, int dimension) {
  std::vector<Point> vectors(by_axis.size() / dimension);
  if (vectors.empty()) return vectors;
  for (std::size_t i = 0; const double value : by_axis.to_host()) {
    vectors[i % vectors.size()][i / vectors.size()] = value;
    ++i;
  }
  return vectors;
}

Sites node_sites(const Space& space, const std::vector<int>& nodes) {
  const std::vector<Point> positions = space.node_positions();
  const Index count = std::ssize(nodes);
  return {.count = count,
          .nodes = {space.device(), nodes},
          .positions = by_axis(space, count, [&](Index i) { return positions[nodes[i]]; })};
}

}  // namespace weft
