#include "domains/on_elements/field_transfer.hpp"

#include <fmt/format.h>

#include "domains/on_elements/checkpoint_fields.hpp"
#include "elements/operators/operators.hpp"
#include "mesh/inner_walls.hpp"
#include "mesh/lattice.hpp"
#include "mesh/locate.hpp"
#include "mesh/partition.hpp"

namespace weft {
namespace {

using namespace geometry;

// Two meshes of one curved boundary differ by far less than this share of an element's size.
constexpr double reach = 0.1;

double value_at(std::span<const double> values, const Matrix& basis, int dimension) {
  const int side = basis.columns;
  double sum = 0;
  for (int line = 0; line * side < std::ssize(values); ++line) {
    double along = 0;
    for (int i = 0; i < side; ++i) along += basis(0, i) * values[line * side + i];
    sum += along * basis(1, line % side) * (dimension == 3 ? basis(2, line / side) : 1);
  }
  return sum;
}

}  // namespace

// A run of the file's elements may be scattered all over, and its rank would be asked for every
// point. So they are partitioned first.
StoredPlaces look_up_stored(const StoredFlow& source, std::span<const Point> points,
                            const Communicator& ranks) {
  const Blocks blocks{source.elements, ranks.size()};
  Mesh stored{source.dimension, source.order, source.elements};
  for (auto id = blocks.first(ranks.rank()); id < blocks.first(ranks.rank() + 1); ++id)
    stored.elements.push_back({id});
  stored.points = source.points(element_ids(stored));
  if (ranks.size() > 1) partition(stored, ranks);
  return {element_ids(stored), look_up(Locator(stored, reach), points, Tie::any_element, ranks)};
}

FieldTransfer::FieldTransfer(std::unique_ptr<StoredFlow> source, const Space& space,
                             const Place& place)
    : source_(std::move(source)), space_(space), place_(place), ids_(element_ids(space.mesh())) {
  if (has_same_elements()) return;
  if (!source_->has_geometry) {
    throw InputError(
        place,
        fmt::format("it has {} elements in {}D and no coordinates, but the mesh has {} in {}D",
                    source_->elements, source_->dimension, space.mesh().total_elements,
                    space.dimension()),
        "use its mesh; or, for a field file, name one with coordinates in "
        "initial.coordinates_from");
  }
  if (source_->dimension > space.dimension())
    throw InputError(place, "it holds a 3D flow, but the mesh is 2D", "name a 2D flow");
  locate_points(place);
}

bool FieldTransfer::has_same_elements() const {
  const Mesh& mesh = space_.mesh();
  const std::int64_t whole =
      mesh.total_elements + space_.engine().ranks.sum(std::ssize(mesh.left_out));
  if (source_->elements != whole || source_->dimension < mesh.dimension) return false;
  if (!source_->has_geometry) return true;

  const std::vector<Point> points = source_->points(ids_);
  const std::size_t size = lattice_size(source_->order + 1, source_->dimension);
  const double rounding = 1e-6 * bounds_of(mesh.points).magnitude();  // Of single precision.
  bool differs = false;
  for (std::size_t element = 0; element < ids_.size(); ++element) {
    for (int corner = 0; corner < 1 << mesh.dimension; ++corner) {
      Point gap = points[element * size + node_at_corner(corner, source_->order)] -
                  mesh.points_of(element)[node_at_corner(corner, mesh.order)];
      if (mesh.dimension == 2) gap[2] = 0;
      differs |= !(length(gap) <= rounding);
    }
  }
  return !space_.engine().ranks.any(differs);
}

void FieldTransfer::locate_points(const Place& place) {
  const Communicator& ranks = space_.engine().ranks;
  std::vector<Point> points = points_beside_walls(space_.mesh());
  for (Point& point : points) point[2] = source_->dimension == 2 ? 0 : point[2];
  auto [ids, lookup] = look_up_stored(*source_, points, ranks);
  ids_ = std::move(ids);
  lookup_ = std::move(lookup);

  const std::int64_t covered = ranks.sum(std::ssize(lookup_->found));
  const std::int64_t total = ranks.sum(std::ssize(space_.mesh().points));
  if (covered == 0)
    throw InputError(place, "its mesh and this one do not overlap",
                     "check their units and origins");
  if (covered == total) return;
  space_.engine().log(
      fmt::format("warning: {} of the {} points lie outside the mesh of {}, and start at zero",
                  total - covered, total, place.key));
}

std::vector<double> FieldTransfer::by_element(std::span<const double> stored, int component,
                                              int components) const {
  const int side = source_->order + 1;
  const Matrix matrix = interpolation_matrix(gauss_lobatto(side).nodes, space_.maps().rule().nodes);
  const std::size_t size = lattice_size(side, source_->dimension);
  std::vector<double> values;
  for (std::size_t element = 0; element < ids_.size(); ++element) {
    const auto own = stored.subspan((element * components + component) * size,
                                    lattice_size(side, space_.dimension()));
    std::ranges::copy(resample(matrix, space_.dimension(), own), std::back_inserter(values));
  }
  return values;
}

std::vector<double> FieldTransfer::by_position(std::span<const double> stored, int component,
                                               int components) const {
  const std::vector<double> nodes = gauss_lobatto(source_->order + 1).nodes;
  const std::size_t size = lattice_size(source_->order + 1, source_->dimension);
  std::vector<double> answers;
  const Lookup& lookup = lookup_.value();
  answers.reserve(lookup.spots.size());
  for (const auto& [element, reference] : lookup.spots) {
    answers.push_back(value_at(stored.subspan((element * components + component) * size, size),
                               interpolation_matrix(nodes, reference), source_->dimension));
  }
  std::vector<double> values(space_.mesh().points.size());
  for (auto point = lookup.found.begin(); const double value : lookup.route.reply(answers)) {
    values[*point++] = value;
  }
  return values;
}

// Nek's fields agree where elements meet, but for a few nodes at the edges of boundaries. That is
// all that shows whether a file without coordinates belongs to this mesh.
void FieldTransfer::require_continuity(const std::string& name, std::span<const double> values,
                                       std::span<const double> joined) const {
  const Communicator& ranks = space_.engine().ranks;
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  const double rounding = 1e-5 * ranks.max(largest);
  std::int64_t jumps = 0;
  for (std::size_t i = 0; i < values.size(); ++i)
    jumps += std::abs(values[i] - joined[i]) > rounding ? 1 : 0;
  if (100 * ranks.sum(jumps) <= ranks.sum(std::ssize(values))) return;
  throw InputError(
      place_,
      fmt::format("its {} jumps between elements, so they are not in the order of this mesh", name),
      "set mesh.file to the mesh of the run that wrote it, which after Neko's load balancing is "
      "NAME_lb.nmsh or NAME_lb_RANKS.nmsh; or start from a field file with coordinates");
}

void FieldTransfer::fill(Field& field, const std::string& name) const {
  const std::vector<double> stored = source_->read(name, ids_);
  const std::size_t per_component =
      ids_.size() * lattice_size(source_->order + 1, source_->dimension);
  const int components = space_.engine().ranks.max(
      static_cast<int>(stored.size() / std::max<std::size_t>(per_component, 1)));
  const int wanted = field.layout().components;
  const std::size_t size = space_.mesh().nodes_per_element();
  const std::vector<double> shares =
      space_.is_continuous() ? operators::shared_equally(space_) : std::vector<double>();

  std::vector<double> all(wanted * space_.mesh().points.size());
  // Nek5000's pressure need not be continuous.
  const bool checks_order = !source_->has_geometry && !source_->has_names && name != "p";
  std::vector<double> as_stored;
  std::vector<double> joined;
  for (int c = 0; c < std::min(components, wanted); ++c) {
    std::vector<double> values =
        lookup_ ? by_position(stored, c, components) : by_element(stored, c, components);
    if (checks_order) as_stored.insert(as_stored.end(), values.begin(), values.end());
    if (space_.is_continuous()) {  // The points of a node, on whichever ranks, must agree.
      const std::vector<double> sums = space_.assemble([&](int element) {
        const auto own = std::span(values).subspan(element * size, size);
        return std::vector(own.begin(), own.end());
      });
      const std::vector<bool> is_turned = space_.has_turned_copies();
      std::ranges::transform(
          space_.node_of_point(), values, values.begin(), [&](int node, double own) {
            return wanted > 1 && is_turned[node] ? own : sums[node] * shares[node];
          });
    }
    if (checks_order) joined.insert(joined.end(), values.begin(), values.end());
    for (std::size_t i = 0; i < values.size(); ++i) {
      all[(i / size * wanted + c) * size + i % size] = values[i];
    }
  }
  if (checks_order) require_continuity(name, as_stored, joined);
  space_.from_points(field, all);
}

}  // namespace weft
