#include "domains/on_elements/mesh_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/axes.hpp"
#include "domains/memory_limit.hpp"
#include "domains/on_elements/boundary_parts.hpp"
#include "domains/on_elements/inner_groups.hpp"
#include "domains/on_elements/mesh_map.hpp"
#include "domains/on_elements/partition_cache.hpp"
#include "expression/host_function.hpp"
#include "formats/meshes/mesh_file.hpp"
#include "mesh/boundaries.hpp"
#include "mesh/box.hpp"
#include "mesh/partition.hpp"
#include "mesh/periodic.hpp"
#include "mesh/quality.hpp"
#include "mesh/solids.hpp"

namespace weft {
namespace {

using expression::HostFunction;
using expression::Shape;
using input::Kind;
using input::Value;

// Counts in doubles, which no product of a user's numbers overflows.
void require_room(const Value& key, double elements, int dimension, int order,
                  const BytesPerNode& bytes_per_node, const Communicator& ranks) {
  const double nodes = std::pow(order + 1, dimension);
  const double bytes = nodes * std::max<double>(bytes_per_node(dimension, order), sizeof(Point));
  const double per_rank = std::ceil(elements / ranks.size());
  const double room = host_memory_per_rank(ranks);
  if (per_rank * bytes > room) {
    key.refuse(fmt::format("{:.0f} elements of order {} need about {} of memory, but there is {}",
                           elements, order, describe_bytes(per_rank * bytes * ranks.size()),
                           describe_bytes(room * ranks.size())),
               "use fewer elements or a lower mesh.order, or run on more machines");
  }
  constexpr double most_nodes = std::numeric_limits<std::int32_t>::max();
  if (per_rank * nodes > most_nodes) {
    key.refuse(fmt::format("{:.0f} elements of order {} put more than 2^31 nodes on a rank",
                           elements, order),
               fmt::format("run on at least {:.0f} ranks, or use fewer elements",
                           std::ceil(elements / std::floor(most_nodes / nodes))));
  }
}

Box read_extent(const Value& table) {
  for (const char* key : {"min", "max", "elements"}) {
    if (table[key]) continue;
    table[key].refuse(
        "missing key",
        "give [mesh] a file, or a box: min = [0, 0], max = [1, 1], elements = [4, 4]");
  }
  const std::vector<double> min = table["min"].reals();
  const std::vector<double> max = table["max"].reals();
  const std::vector<int> elements = table["elements"].integers();
  if (min.size() != 2 && min.size() != 3) {
    table["min"].refuse(fmt::format("a corner has 2 or 3 coordinates, not {}", min.size()),
                        "write [x, y] for a 2D case or [x, y, z] for a 3D one");
  }
  for (const auto& [key, size] : {std::pair("max", max.size()), {"elements", elements.size()}}) {
    if (size == min.size()) continue;
    table[key].refuse(fmt::format("its length is {}, but that of mesh.min is {}", size, min.size()),
                      "give min, max and elements one entry for each axis");
  }

  Box box{.dimension = static_cast<int>(min.size())};
  for (int axis = 0; axis < box.dimension; ++axis) {
    if (max[axis] <= min[axis]) {
      table["max"].refuse(fmt::format("along {}, the box runs from {:g} to {:g}", axis_names[axis],
                                      min[axis], max[axis]),
                          "make each entry of max greater than that of min");
    }
    box.min[axis] = min[axis];
    box.max[axis] = max[axis];
    box.elements[axis] = elements[axis];
  }
  return box;
}

bool uses_other_axis(const expression::Scalar& scalar, int axis) {
  if (scalar.operation() == expression::Operation::position) return scalar.axis() != axis;
  return scalar.depends_on().position &&
         std::ranges::any_of(scalar.arguments(),
                             [&](const auto& argument) { return uses_other_axis(argument, axis); });
}

std::function<double(double)> read_edges(const Value& key, const Box& box, int axis) {
  const char name = axis_names[axis];
  if (axis >= box.dimension) key.refuse("a 2D box has no z axis", "remove it");
  const auto formula = key.expression(Shape::scalar, {.position = true});
  if (uses_other_axis(formula.components[0], axis)) {
    key.refuse(fmt::format("the edges along {0} may depend only on {0}", name),
               "use mesh.map to bend the mesh");
  }
  auto move = [axis, function = HostFunction(formula.components)](double coordinate) {
    Point point{};
    point[axis] = coordinate;
    function(point, 0, std::span(&coordinate, 1));
    return coordinate;
  };

  const auto count = static_cast<double>(box.elements[axis]);
  double previous = -std::numeric_limits<double>::infinity();
  for (std::int64_t i = 0; i <= box.elements[axis]; ++i) {
    const double even = std::lerp(box.min[axis], box.max[axis], static_cast<double>(i) / count);
    const double edge = move(even);
    if (!std::isfinite(edge) || edge <= previous) {
      key.refuse(fmt::format("the edge at {} = {:g} moves to {:g}, {}", name, even, edge,
                             std::isfinite(edge)
                                 ? fmt::format("which is not beyond the last, at {:g}", previous)
                                 : "which is not finite"),
                 fmt::format("use an expression that increases with {} from min to max", name));
    }
    previous = edge;
  }
  return move;
}

int read_periodic_axis(const Value& item, int dimension) {
  const std::string& name = item.string();
  const std::size_t axis = axis_names.substr(0, dimension).find(name);
  if (name.size() == 1 && axis != std::string_view::npos) return static_cast<int>(axis);
  item.refuse(fmt::format("'{}' is not an axis of a {}D mesh", name, dimension),
              R"(list axes, as in ["x", "y"], or pairs of boundaries, as in [["xmin", "xmax"]])");
}

Mesh mesh_from_box(input::Case& input, const BytesPerNode& bytes_per_node,
                   const Communicator& ranks, ThreadPool& pool) {
  const Value table = input["mesh"];
  const int order = table["order"].integer();
  Box box = read_extent(table);
  input.scope().set_mesh(box.dimension);
  double elements = 1;
  for (const std::int64_t count : box.elements) elements *= static_cast<double>(count);
  require_room(table["elements"], elements, box.dimension, order, bytes_per_node, ranks);

  for (int axis = 0; axis < 3; ++axis) {
    const Value edges = table["edges"].entry(axis_names.substr(axis, 1));
    if (edges) box.edges[axis] = read_edges(edges, box, axis);
  }
  for (const Value& item : table["periodic"].items()) {
    if (item.is(Kind::string)) box.periodic[read_periodic_axis(item, box.dimension)] = true;
  }
  Mesh mesh = lay_out_box(box, order, ranks);
  validate_elements(mesh, table["max"].place(), ranks,
                    "choose units and an origin in which the box's size is a moderate number",
                    pool);
  return mesh;
}

Mesh mesh_from_file(input::Case& input, const BytesPerNode& bytes_per_node,
                    const Communicator& ranks, ThreadPool& pool) {
  const Value table = input["mesh"];
  for (const char* key : {"min", "max", "elements", "edges.x", "edges.y", "edges.z"}) {
    if (!table[key]) continue;
    table[key].refuse("this describes a box, but the mesh comes from a file",
                      "remove it, or remove mesh.file");
  }
  const Value key = table["file"];
  const std::filesystem::path path = key.path();
  ranks.together([&] {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(path, ignored)) return;
    key.refuse(fmt::format("there is no file '{}'", path.string()),
               "check its name; a path in a case is relative to the case file");
  });

  const int order = table["order"].integer();
  const auto admit = [&](int dimension, std::int64_t elements) {
    require_room(key, static_cast<double>(elements), dimension, order, bytes_per_node, ranks);
  };
  Mesh mesh = read_mesh(path, order, ranks, admit, keeps_solid_elements(input));
  input.scope().set_mesh(mesh.dimension);
  const Place place{.file = path.string()};
  validate_elements(mesh, place, ranks, {}, pool);
  settle_boundaries(mesh, place, ranks);
  require_matching_blocks(mesh, place, ranks);
  for (const Value& item : table["periodic"].items()) {
    if (item.is(Kind::string))
      join_along_axis(mesh, read_periodic_axis(item, mesh.dimension), item.place(), ranks);
  }
  return mesh;
}

void join_pairs(Mesh& mesh, const Value& periodic, const Communicator& ranks) {
  for (const Value& item : periodic.items()) {
    if (item.is(Kind::string)) continue;
    const std::vector<Value> pair = item.is(Kind::list) ? item.items() : std::vector<Value>();
    if (pair.size() != 2 || !pair[0].is(Kind::string) || !pair[1].is(Kind::string)) {
      item.refuse("expected an axis or a pair of boundary names",
                  R"(write it in quotes, as in ["x"], [["left", "right"]] or [["1", "2"]])");
    }
    join_periodic(mesh, pair[0].string(), pair[1].string(), item.place(), ranks);
  }
}

// The flow is solved on the fluid alone, and all ranks wait for it. So each gets its share of the
// fluid, and its share of the solids.
CachedPartition partition_with_solids(const Mesh& mesh, const Communicator& ranks) {
  CachedPartition whole{.part_of = std::vector<int>(mesh.elements.size())};
  for (const bool is_solid : {false, true}) {
    Mesh part = part_of(mesh, is_solid, ranks);
    for (std::int64_t id = ranks.sum_before(std::ssize(part.elements));
         MeshElement & element : part.elements)
      element.id = id++;
    const CachedPartition own = find_partition(part, ranks.size(), ranks);
    auto next = own.part_of.begin();
    for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
      if ((mesh.elements[e].solid != no_solid) == is_solid) whole.part_of[e] = *next++;
    }
    whole.description += (is_solid ? "; solids' " : "fluid's ") + own.description;
  }
  return whole;
}

}  // namespace

input::Keys mesh_keys() {
  using input::Type;
  return region_keys() +
         input::Keys{
             {"mesh.order", Type::integer, "Polynomial degree", "7", input::between(1, 15)},
             {"mesh.file", Type::path,
              "A mesh from Gmsh (.msh), Neko (.nmsh) or Nek5000 (.re2), in place of a box"},
             {"mesh.min",
              Type::reals,
              "The box's lowest corner; two coordinates make a 2D case",
              input::no_default,
              {},
              "m"},
             {"mesh.max", Type::reals, "The box's highest corner", input::no_default, {}, "m"},
             {"mesh.elements", Type::integers, "The box's number of elements along each axis",
              input::no_default, input::at_least(1)},
             {"mesh.periodic", Type::list, "Axes, or pairs of boundary names, to join"},
             {"mesh.coordinates", Type::choice,
              "Cartesian if left out; or x along an axis of revolution, and y the radius",
              input::no_default, input::one_of({"cartesian", "axisymmetric"})},
             {"mesh.surfaces", Type::strings,
              "Groups of inner faces that are no walls, but only surfaces for monitors"},
             {"mesh.edges.x",
              Type::expression,
              "Where the box's evenly spaced element edge at x moves to",
              input::no_default,
              {},
              "m"},
             {"mesh.edges.y",
              Type::expression,
              "Where the box's evenly spaced element edge at y moves to",
              input::no_default,
              {},
              "m"},
             {"mesh.edges.z",
              Type::expression,
              "Where the box's evenly spaced element edge at z moves to",
              input::no_default,
              {},
              "m"},
             {"mesh.map",
              Type::expression,
              "Where each node moves to, as a vector of its position",
              input::no_default,
              {},
              "m"}};
}

Mesh lay_out_mesh(input::Case& input, const BytesPerNode& bytes_per_node, const Communicator& ranks,
                  ThreadPool& pool) {
  Mesh mesh =
      (input["mesh.file"] ? mesh_from_file : mesh_from_box)(input, bytes_per_node, ranks, pool);
  join_pairs(mesh, input["mesh.periodic"], ranks);
  read_surfaces(mesh, input["mesh.surfaces"], ranks);
  return mesh;
}

CaseMesh build_mesh(input::Case& input, const BytesPerNode& bytes_per_node,
                    const Communicator& ranks, ThreadPool& pool) {
  CaseMesh mesh{lay_out_mesh(input, bytes_per_node, ranks, pool)};
  const bool has_solids = mark_solids(mesh, input, ranks);
  if (has_solids) mesh.wetted = wetted_surfaces(mesh, ranks);
  CachedPartition partition;
  if (ranks.size() > 1)
    partition =
        has_solids ? partition_with_solids(mesh, ranks) : find_partition(mesh, ranks.size(), ranks);
  move_elements(mesh, partition.part_of, ranks);
  mesh.partition = partition.description;
  mesh.regions = find_regions(mesh, input, ranks);

  apply_map(mesh, input["mesh"], ranks, pool);
  if (const Value key = input["mesh.coordinates"]; key && key.string() == "axisymmetric") {
    mesh.axes = revolve(mesh, key, ranks);
    input.scope().set_axisymmetric();
  }
  mesh.warnings = cut_out_parts(mesh, input["boundary"], mesh.axes, ranks);
  require_inner_groups_decided(mesh, mesh.wetted, input["boundary"], ranks);
  mesh.faces = count_faces(mesh, ranks);
  input.scope().set_boundaries(mesh.face_group_names());
  return mesh;
}

void require_room(const Value& key, const Mesh& mesh, const BytesPerNode& bytes_per_node,
                  const Communicator& ranks) {
  require_room(key, static_cast<double>(mesh.total_elements), mesh.dimension, mesh.order,
               bytes_per_node, ranks);
}

std::vector<std::string> describe_mesh(const CaseMesh& mesh, const BytesPerNode& bytes_per_node,
                                       const std::vector<std::string>& conditions, int ranks) {
  const std::int64_t points = mesh.total_elements * mesh.nodes_per_element();
  std::vector lines{
      fmt::format("{}D, {} elements of order {}, {} points", mesh.dimension, mesh.total_elements,
                  mesh.order, points),
      fmt::format("memory: up to about {:.0f} MB over all ranks",
                  std::ceil(1e-6 * (points * bytes_per_node(mesh.dimension, mesh.order) +
                                    ranks * program_bytes)))};
  if (!mesh.partition.empty()) lines.insert(lines.begin() + 1, mesh.partition);
  if (mesh.is_axisymmetric())
    lines.emplace_back("axisymmetric: x runs along the axis, and y is the radius");
  for (const Screw& screw : mesh.turning.screws) {
    if (screw.angle == 0) continue;
    lines.push_back(fmt::format("periodic sides are turned by {:.6g}° about ({:.3g})",
                                std::abs(screw.angle) * 180 / std::numbers::pi,
                                fmt::join(mesh.turning.axis, ", ")));
  }
  if (mesh.solid_elements > 0) {
    lines.push_back(
        fmt::format("warning: the file's {} solid elements are left out; to keep them, "
                    "add [region.solid] with solid = true",
                    mesh.solid_elements));
  }
  for (const Region& region : mesh.regions) {
    if (mesh.regions.size() == 1 && region.elements == mesh.total_elements) break;
    lines.push_back(
        fmt::format("region {}: {} elements{}", region.name, region.elements,
                    region.is_solid ? ", solid" : (mesh.has_solids() ? "" : " of fluid")));
  }
  std::ranges::copy(mesh.warnings, std::back_inserter(lines));
  if (mesh.joined_faces > 0) {
    lines.push_back(fmt::format("blocks that share no nodes in the file are joined at {} faces",
                                mesh.joined_faces));
  }
  for (std::size_t i = 0; i < std::min(conditions.size(), mesh.faces.size()); ++i) {
    const auto [outer, inner] = mesh.faces[i];
    lines.push_back(fmt::format("boundary {}: {}", mesh.boundary_names[i], conditions[i]));
    if (inner > 0)
      lines.back() +=
          fmt::format(", with {} of its {} faces inside the mesh", inner, outer + inner);
  }
  for (const std::string& name : mesh.surface_names) {
    lines.push_back(fmt::format("surface {}: {}", name,
                                std::ranges::count(mesh.wetted, name) > 0
                                    ? "between fluid and solid"
                                    : "the flow passes through it"));
  }
  return lines;
}

}  // namespace weft
