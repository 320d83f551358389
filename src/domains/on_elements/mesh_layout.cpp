#include "domains/on_elements/mesh_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/axes.hpp"
#include "domains/memory_limit.hpp"
#include "domains/on_elements/box_input.hpp"
#include "domains/on_elements/inner_groups.hpp"
#include "formats/meshes/settling.hpp"
#include "input/paths.hpp"
#include "mesh/boundaries.hpp"
#include "mesh/extrude.hpp"
#include "mesh/periodic.hpp"
#include "mesh/quality.hpp"
#include "mesh/splitting.hpp"

namespace weft {
namespace {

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

int read_periodic_axis(const Value& item, int dimension) {
  const std::string& name = item.string();
  const std::size_t axis = axis_names.substr(0, dimension).find(name);
  if (name.size() == 1 && axis != std::string_view::npos) return static_cast<int>(axis);
  item.refuse(fmt::format("'{}' is not an axis of a {}D mesh", name, dimension),
              R"(list axes, as in ["x", "y"], or pairs of boundaries, as in [["xmin", "xmax"]])");
}

int refinements(const Value& table) { return table["refine"] ? table["refine"].integer() : 0; }

bool is_extruded(const Value& table) { return table["extrude"] && !table["extrude"].is_false(); }

// Axes come before pairs.
void join_sides(Mesh& mesh, std::vector<Value> items, const Communicator& ranks) {
  std::ranges::stable_partition(items, [](const Value& item) { return item.is(Kind::string); });
  for (const Value& item : items) {
    if (item.is(Kind::string)) {
      join_along_axis(mesh, read_periodic_axis(item, mesh.dimension), item.place(), ranks);
      continue;
    }
    const std::vector<Value> pair = item.is(Kind::list) ? item.items() : std::vector<Value>();
    if (pair.size() != 2 || !pair[0].is(Kind::string) || !pair[1].is(Kind::string)) {
      item.refuse("expected an axis or a pair of boundary names",
                  R"(write it in quotes, as in ["x"], [["left", "right"]] or [["1", "2"]])");
    }
    join_periodic(mesh, pair[0].string(), pair[1].string(), item.place(), ranks);
  }
}

Mesh mesh_from_box(input::Case& input, const BytesPerNode& bytes_per_node,
                   const Communicator& ranks, ThreadPool& pool) {
  const Value table = input["mesh"];
  const int order = table["order"].integer();
  Box box = read_extent(table);
  const bool has_own_depth = !is_extruded(table);
  if (!has_own_depth) add_depth(box, table["extrude"]);
  input.scope().set_mesh(box.dimension);
  double elements = 1;
  for (int axis = 0; axis < box.dimension; ++axis)
    elements *= static_cast<double>(box.elements[axis] <<= refinements(table));
  require_room(table[refinements(table) > 0 ? "refine" : "elements"], elements, box.dimension,
               order, bytes_per_node, ranks);

  if (!has_own_depth && table["edges.z"])
    table["edges.z"].refuse("a 2D box has no z axis", "move it to mesh.extrude.edges");
  read_edges(box, 0, table["edges.x"]);
  read_edges(box, 1, table["edges.y"]);
  read_edges(box, 2, table[has_own_depth ? "edges.z" : "extrude.edges"]);
  std::vector<Value> pairs;
  for (const Value& item : table["periodic"].items()) {
    if (item.is(Kind::string)) {
      box.periodic[read_periodic_axis(item, box.dimension)] = true;
    } else {
      pairs.push_back(item);
    }
  }
  Mesh mesh = lay_out_box(box, order, ranks);
  validate_elements(mesh, table["max"].place(), ranks,
                    "choose units and an origin in which the box's size is a moderate number",
                    pool);
  join_sides(mesh, pairs, ranks);
  return mesh;
}

std::filesystem::path find_file(const Value& table, const Communicator& ranks) {
  for (const char* key : {"min", "max", "elements", "edges.x", "edges.y", "edges.z"}) {
    if (!table[key]) continue;
    table[key].refuse("this describes a box, but the mesh comes from a file",
                      "remove it, or remove mesh.file");
  }
  std::filesystem::path path = table["file"].path();
  ranks.together([&] { input::require_file(path, table["file"].place()); });
  return path;
}

// Or else each name in the case would only be called unknown.
void require_groups(const Mesh& mesh, const input::Case& input, const Place& place) {
  if (mesh.boundary_names != std::vector<std::string>{unnamed_boundary}) return;
  const auto is_axis = [](const Value& item) { return item.is(Kind::string); };
  const auto needs_no_group = [&](const Value& table) {
    return table.name() == unnamed_boundary || table.name() == "default" || table["where"] ||
           table.name() == "axis" || table.name().ends_with("_wall") ||
           (is_extruded(input["mesh"]) && table.name().starts_with("zm"));
  };
  const std::vector<Value> periodic = input["mesh.periodic"].items();
  if (std::ranges::all_of(input["boundary"].entries(), needs_no_group) &&
      (is_extruded(input["mesh"]) || std::ranges::all_of(periodic, is_axis)))
    return;
  throw InputError(place,
                   "the mesh was saved without groups of faces, so it has none of the boundaries "
                   "that the case names",
                   fmt::format("name them in the mesher (in Gmsh, with Physical {}, and without "
                               "-save_all in format 2.2), or pick each by position, with `where`",
                               mesh.dimension == 2 ? "Curve" : "Surface"));
}

bool joins_ends_of_extrusion(const Value& item) {
  const auto is = [](const Value& value, std::string_view start) {
    return value.is(Kind::string) && value.string().starts_with(start);
  };
  return item.is(Kind::list)
             ? std::ranges::any_of(item.items(),
                                   [&](const Value& side) { return is(side, "zmin"); })
             : is(item, "z");
}

FileMesh mesh_from_file(input::Case& input, const BytesPerNode& bytes_per_node,
                        const Communicator& ranks, ThreadPool& pool) {
  const Value table = input["mesh"];
  const std::filesystem::path path = find_file(table, ranks);
  const int order = table["order"].integer();
  const int halvings = refinements(table);
  Box depth;
  const auto admit = [&](int dimension, std::int64_t elements) {
    depth = {.dimension = dimension};
    if (is_extruded(table)) add_depth(depth, table["extrude"]);
    require_room(table[halvings > 0 ? "refine" : "file"],
                 std::ldexp(static_cast<double>(elements) * static_cast<double>(depth.elements[2]),
                            halvings * depth.dimension),
                 depth.dimension, order, bytes_per_node, ranks);
  };
  // Refinement should approach the file's curves, and not what the order holds of them.
  const auto order_after = [&](int done) {
    return std::max(order, std::min(order << (halvings - done), 12));
  };
  FileMesh mesh = read_mesh(path, order_after(0), ranks, admit, keeps_solid_elements(input));
  input.scope().set_mesh(depth.dimension);

  const Place place{.file = path.string()};
  std::vector<Value> sides;
  std::vector<Value> ends;
  for (const Value& item : table["periodic"].items())
    (is_extruded(table) && joins_ends_of_extrusion(item) ? ends : sides).push_back(item);
  const auto join = [&] {
    require_groups(mesh, input, place);
    join_sides(mesh, sides, ranks);
  };
  if (!settle(mesh, place, ranks, join, pool)) validate_elements(mesh, place, ranks, {}, pool);
  require_matching_blocks(mesh, place, ranks);

  for (int done = 1; done <= halvings; ++done) refine(mesh, order_after(done), ranks);
  if (halvings > 0) validate_elements(mesh, table["refine"].place(), ranks, {}, pool);
  if (is_extruded(table)) {
    depth.elements[2] <<= halvings;
    read_edges(depth, 2, table["extrude.edges"]);
    extrude(mesh, edges_along(depth, 2), ranks);
    join_sides(mesh, ends, ranks);
  }
  return mesh;
}

}  // namespace

FileMesh lay_out_mesh(input::Case& input, const BytesPerNode& bytes_per_node,
                      const Communicator& ranks, ThreadPool& pool) {
  FileMesh mesh = input["mesh.file"] ? mesh_from_file(input, bytes_per_node, ranks, pool)
                                     : FileMesh{mesh_from_box(input, bytes_per_node, ranks, pool)};
  read_surfaces(mesh, input["mesh.surfaces"], ranks);
  return mesh;
}

void require_room(const Value& key, const Mesh& mesh, const BytesPerNode& bytes_per_node,
                  const Communicator& ranks) {
  require_room(key, static_cast<double>(mesh.total_elements), mesh.dimension, mesh.order,
               bytes_per_node, ranks);
}

}  // namespace weft
