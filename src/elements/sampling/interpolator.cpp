#include "elements/sampling/interpolator.hpp"

#include "mesh/geometry.hpp"

namespace weft {
namespace {

std::vector<Location> locate_all(const Space& space, std::span<const Point> points,
                                 const Place& place) {
  std::vector<Location> locations;
  for (const auto& location : locate(space.mesh(), points, space.engine().ranks)) {
    if (!location) {
      throw InputError(place,
                       fmt::format("the point {} is outside the mesh",
                                   geometry::describe(points[locations.size()], space.dimension())),
                       "choose a point in the domain, whose extent `weft mesh info` prints");
    }
    locations.push_back(*location);
  }
  return locations;
}

bool is_here(const Space& space, const Location& location) {
  return location.rank == space.engine().ranks.rank();
}

Patch region_around(const Space& space, const std::vector<Location>& locations) {
  std::vector<int> elements;
  for (const Location& location : locations) {
    if (is_here(space, location)) elements.push_back(static_cast<int>(location.element));
  }
  return Patch::around(space, elements);
}

}  // namespace

Interpolator::Interpolator(SamplingContext& context, const std::vector<expression::Scalar>& scalars,
                           std::span<const Point> points, const Place& place)
    : space_(context.space),
      components_(static_cast<int>(scalars.size())),
      locations_(locate_all(space_, points, place)),
      region_(region_around(space_, locations_)),
      sampler_(context, scalars, Sampler::Result::stored, region_.support(), &region_),
      kernel_(space_.device(),
              {.file = "elements/sampling/sites.kernel.hpp", .type = "InterpolateSamples"}),
      at_nodes_(space_.device(), components_ * region_.support().count) {
  const Mesh& mesh = space_.mesh();
  std::vector<int> first_slots;
  std::vector<double> bases;
  for (const Location& location : locations_) {
    if (!is_here(space_, location)) continue;
    const Index first_point = static_cast<Index>(location.element) * mesh.nodes_per_element();
    first_slots.push_back(static_cast<int>(region_.slot_of(first_point)));
    const Matrix basis = interpolation_matrix(space_.maps().rule().nodes, location.reference);
    for (int axis = 0; axis < 3; ++axis) {
      for (int i = 0; i <= mesh.order; ++i) {
        bases.push_back(axis < mesh.dimension ? basis(axis, i) : 1);
      }
    }
  }
  first_slots_ = Buffer<int>(space_.device(), first_slots);
  bases_ = Buffer<double>(space_.device(), bases);
  at_points_ = Buffer<double>(space_.device(), components_ * first_slots_.size());
}

std::vector<double> Interpolator::evaluate(Sampler::Moment moment) {
  const Sites& nodes = region_.support();
  const int width = space_.mesh().order + 1;
  sampler_.store(moment, at_nodes_.data(), nodes.count, nodes.slots);
  kernel_.launch(at_points_.size(), {.values = at_nodes_.data(),
                                     .stride = nodes.count,
                                     .components = components_,
                                     .lanes = space_.lanes(),
                                     .width = width,
                                     .depth = space_.dimension() == 3 ? width : 1,
                                     .first_slots = first_slots_.data(),
                                     .bases = bases_.data(),
                                     .output = at_points_.data()});

  const std::vector<double> own = at_points_.to_host();
  std::vector<double> values;
  values.reserve(components_ * locations_.size());
  for (std::size_t next = 0; const Location& location : locations_) {
    for (int c = 0; c < components_; ++c) {
      values.push_back(is_here(space_, location) ? own[next++] : 0);
    }
  }
  space_.engine().ranks.reduce(values, Combine::sum);
  return values;
}

}  // namespace weft
