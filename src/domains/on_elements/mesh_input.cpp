#include "domains/on_elements/mesh_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "domains/memory_limit.hpp"
#include "domains/on_elements/boundary_parts.hpp"
#include "domains/on_elements/inner_groups.hpp"
#include "domains/on_elements/mesh_map.hpp"
#include "domains/on_elements/partition_cache.hpp"
#include "formats/nek/rea.hpp"
#include "mesh/boundaries.hpp"
#include "mesh/partition.hpp"
#include "mesh/solids.hpp"
#include "mesh/splitting.hpp"

namespace weft {
namespace {

// The flow is solved on the fluid alone, and all ranks wait for it. So each gets its share of the
// fluid, and its share of the solids.
CachedPartition partition_with_solids(const Mesh& mesh, const Communicator& ranks) {
  CachedPartition whole{.part_of = std::vector<int>(mesh.elements.size())};
  for (const bool is_solid : {false, true}) {
    Mesh part = part_of(mesh, is_solid, ranks);
    number_elements(part, ranks);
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
              "A mesh from Gmsh, Neko or Nek5000, or as Abaqus, Exodus II or CGNS, in place of a "
              "box"},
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
              "Cartesian if left out, unless a .rea file says otherwise; or x along an axis of "
              "revolution, and y the radius",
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
             {"mesh.extrude", Type::table_or_false,
              "Makes a 2D mesh 3D, with the sides zmin and zmax"},
             {"mesh.extrude.length", Type::real, "How far it reaches along z, from 0",
              input::no_default, input::above(0), "m"},
             {"mesh.extrude.elements", Type::integer, "Its number of elements along z",
              input::no_default, input::at_least(1)},
             {"mesh.extrude.edges",
              Type::expression,
              "Where the evenly spaced element edge at z moves to",
              input::no_default,
              {},
              "m"},
             {"mesh.refine", Type::integer,
              "How many times each element is halved along each axis; none if left out",
              input::no_default, input::between(0, 20)},
             {"mesh.map",
              Type::expression,
              "Where each node moves to, as a vector of its position",
              input::no_default,
              {},
              "m"}};
}

CaseMesh build_mesh(input::Case& input, const BytesPerNode& bytes_per_node,
                    const Communicator& ranks, ThreadPool& pool) {
  FileMesh laid_out = lay_out_mesh(input, bytes_per_node, ranks, pool);
  CaseMesh mesh{std::exchange<Mesh>(laid_out, {}), laid_out.notes};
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
  const input::Value coordinates = input["mesh.coordinates"];
  if (const input::Value file = input["mesh.file"];
      coordinates ? coordinates.string() == "axisymmetric"
                  : file && nek::is_axisymmetric_rea(file.path())) {
    mesh.axes = revolve(mesh, (coordinates ? coordinates : file).place(), ranks);
    input.scope().set_axisymmetric();
  }
  std::ranges::copy(cut_out_parts(mesh, input["boundary"], mesh.axes, ranks),
                    std::back_inserter(mesh.notes));
  require_inner_groups_decided(mesh, mesh.wetted, input["boundary"], ranks);
  mesh.faces = count_faces(mesh, ranks);
  input.scope().set_boundaries(mesh.face_group_names());
  return mesh;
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
  std::ranges::copy(mesh.notes, std::back_inserter(lines));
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
