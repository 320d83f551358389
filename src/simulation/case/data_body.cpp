#include "simulation/case/data_body.hpp"

#include <fmt/format.h>

#include "formats/meshes/stl.hpp"
#include "mesh/bodies/body.hpp"
#include "simulation/case/data_units.hpp"

namespace weft {
namespace {

using input::Value;

constexpr std::array placing_keys{"scale", "rotation", "offset"};

// One that lacks z has 0 there.
Point vector_in(const Value& key, std::size_t fewest) {
  Point vector{};
  if (!key) return vector;
  const std::vector<double> numbers = key.reals();
  if (numbers.size() < fewest || numbers.size() > 3)
    key.refuse(fmt::format("has {} numbers", numbers.size()), "give one for each of x, y and z");
  std::ranges::copy(numbers, vector.begin());
  return vector;
}

Point scale_of(const Value& data) {
  const Value key = data["scale"];
  DataLabels unit{.positions = {1}};
  convert_to_metres(unit, data["position_unit"]);
  Point scale{};
  if (key.is(input::Kind::list)) {
    scale = vector_in(key, 3);
  } else {
    scale.fill(key.real_or(1));
  }
  for (double& factor : scale) {
    if (std::abs(factor) < 1e-30 || std::abs(factor) > 1e30)
      key.refuse(fmt::format("{} is out of range", factor), "give the factor for the body's size");
    factor *= unit.positions.front();
  }
  return scale;
}

bodies::Body read_body(const Value& data) {
  using namespace geometry;
  for (const Value& key : data.entries()) {
    if (key.name() == "file" || key.name() == "position_unit" ||
        std::ranges::count(placing_keys, key.name()) > 0)
      continue;
    key.refuse("does not apply to an STL file",
               "place the body with `position_unit`, `scale`, `rotation` and `offset`");
  }
  const Point scale = scale_of(data);
  const Point angles = vector_in(data["rotation"], 3);
  const Point offset = vector_in(data["offset"], 2);
  const std::array turns{rotation(identity[0], angles[0]), rotation(identity[1], angles[1]),
                         rotation(identity[2], angles[2])};

  bodies::Shells shells = read_stl(data["file"].path());
  Bounds scaled;
  for (bodies::Facet& facet : shells.facets) {
    for (Point& corner : facet.corners) {
      for (int axis = 0; axis < 3; ++axis) corner[axis] *= scale[axis];
      scaled.include_point(corner);
      for (const Matrix3& turn : turns) corner = turn * corner;
      corner = corner + offset;
    }
  }
  return {std::move(shells), std::max(bodies::rounding_within(scaled), 1e-14 * length(offset))};
}

}  // namespace

input::Keys body_keys() {
  using input::no_default;
  using input::Type;
  return {
      {"data.*.scale", Type::expression,
       "Multiplies an STL file's coordinates: one number, or three"},
      {"data.*.rotation", Type::reals, "Then turns its body about x, y and z in turn, in radians"},
      {"data.*.offset", Type::reals, "Then moves it by this vector", no_default, {}, "m"}};
}

bool is_body(const Value& data) {
  const std::filesystem::path path = data["file"].path();
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  if (is_stl(path)) return true;
  for (const char* key : placing_keys) {
    if (data[key]) data[key].refuse("applies only to an STL file", "remove it");
  }
  return false;
}

DataBody add_body(const Value& data, expression::Scope& scope, const Communicator& ranks) {
  std::shared_ptr<const bodies::Body> body;
  ranks.together([&] { body = std::make_shared<const bodies::Body>(read_body(data)); });
  // The scope learns its dimension later, but before any expression has a position.
  const auto distance = [body, &scope](const Point& point) {
    return scope.dimension() < 3 && body->has_section() ? body->distance_in_section(point)
                                                        : body->distance(point);
  };
  scope.add_data(data.name(), expression::tabulated(data.name(), 3, distance),
                 {"1 m", data.place()});
  return {data, body};
}

void DataBody::report(geometry::Bounds domain, int dimension, const Log& log) const {
  const std::ptrdiff_t cavities = body->cavities();
  log(fmt::format(
      "Body {}: from {} to {}{}", data.name(), geometry::describe(body->bounds().min, 3),
      geometry::describe(body->bounds().max, 3),
      cavities == 0
          ? ""
          : fmt::format(", with {} {}", cavities, cavities == 1 ? "cavity" : "cavities")));
  if (dimension == 2)
    std::tie(domain.min[2], domain.max[2]) = std::pair(-geometry::infinity, geometry::infinity);
  if (domain.overlaps(body->bounds())) return;
  log(
      fmt::format("warning: {}the body lies outside the domain, which reaches from {} to {}; check "
                  "`position_unit` and `offset`",
                  prefix_for(data.place()), geometry::describe(domain.min, dimension),
                  geometry::describe(domain.max, dimension)));
}

void DataBody::check_section(int dimension) const {
  if (dimension == 1)
    data["file"].refuse("a body needs a case in 2D or 3D", "give a formula in x instead");
  if (dimension == 3 || body->has_section()) return;
  data["file"].refuse(
      fmt::format("a 2D case takes the body's section at z = 0, but it has none there: it reaches "
                  "from z = {:.6g} to {:.6g}",
                  body->bounds().min[2], body->bounds().max[2]),
      "move it along z with `offset`, or turn it with `rotation`");
}

}  // namespace weft
