// Reads Gmsh's .msh files, of version 2.2 or 4.1. Each rank reads a run of the elements and a run
// of the nodes, and asks the others for the nodes that it lacks.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/errors.hpp"
#include "formats/meshes/gmsh_faces.hpp"
#include "formats/meshes/mesh_file.hpp"
#include "mesh/entities.hpp"

namespace weft {
namespace {

// The same for an element however it is listed.
Corners identity_of(const GmshElement& element) {
  std::array<std::int64_t, 8> vertices{};
  std::copy_n(element.nodes.begin(), table_of(element.type->shape).corners.size(),
              vertices.begin());
  std::ranges::sort(vertices, std::greater());
  const auto [a, b, c, d, e, f, g, h] = vertices;
  return {a, b, c, static_cast<std::int64_t>(hash({d, e, f, g}) + h)};
}

// Elements of one entity that have the same lowest group are in all the same groups.
struct Membership {
  int entity = 0;
  int lowest = 0;
  int group = 0;

  auto operator<=>(const Membership&) const = default;
};

// For each entity and lowest group, its index among the zones.
std::map<std::pair<int, int>, int> list_zones(Mesh& mesh, const GmshFile& file,
                                              const std::set<Membership>& own,
                                              const Communicator& ranks) {
  const auto all = ranks.gather_to_all<Membership>(std::vector(own.begin(), own.end()));
  std::map<std::pair<int, int>, int> zone_of;
  std::set<int> groups;
  for (const auto& [entity, lowest, group] : std::set(all.begin(), all.end())) {
    if (zone_of.try_emplace({entity, lowest}, std::ssize(mesh.zones)).second)
      mesh.zones.emplace_back();
    if (group == 0) continue;
    mesh.zones.back().push_back(file.group_name(mesh.dimension, group));
    groups.insert(group);
  }
  for (const int group : groups)
    mesh.volume_groups.push_back(file.group_name(mesh.dimension, group));
  return zone_of;
}

// This rank's run of the listed elements, less those that were listed before.
CellMesh read_own_cells(const GmshFile& file, const Communicator& ranks) {
  struct Listing {
    int reader = 0;
    int group = 0;
  };
  Tally<Listing> first([](const Listing& a, const Listing& b) {
    return Listing{std::min(a.reader, b.reader), std::min(a.group, b.group)};
  });
  std::vector<std::pair<const CellType*, int>> run;  // With their entities.
  std::vector<std::int64_t> nodes;
  std::vector<std::pair<int, int>> groups;  // Of each listing, after its place in the run.
  ranks.together([&] {
    file.for_own_elements(file.dimension(), ranks, [&](const GmshElement& element) {
      const int place = first.add(identity_of(element), {ranks.rank(), element.group});
      groups.emplace_back(place, element.group);
      if (place < std::ssize(run)) return;
      run.emplace_back(element.type, element.entity);
      nodes.insert(nodes.end(), element.nodes.begin(), element.nodes.end());
    });
  });
  first.combine(ranks);
  std::set<Membership> memberships;
  for (const auto& [place, group] : groups)
    memberships.insert({run[place].second, first.values[place].group, group});

  CellMesh cells{{file.dimension()}};
  const auto zone_of = list_zones(cells, file, memberships, ranks);
  cells.elements.reserve(run.size());
  std::span<const std::int64_t> rest = nodes;
  for (auto listing = first.values.begin(); const auto& [type, entity] : run) {
    const auto [reader, group] = *listing++;
    if (reader == ranks.rank())
      cells.add(*type, rest.first(type->places.size()), zone_of.at({entity, group}));
    rest = rest.subspan(type->places.size());
  }
  return cells;
}

}  // namespace

FileMesh read_gmsh(const std::filesystem::path& path, int order, const Communicator& ranks,
                   const AdmitMesh& admit) {
  std::optional<GmshFile> file;
  ranks.together([&] { file.emplace(path); });
  CellMesh cells = read_own_cells(*file, ranks);
  cells.refuse_missing = [&](std::int64_t tag) {
    file->for_own_elements(file->dimension(), ranks, [&](const GmshElement& element) {
      if (std::ranges::count(element.nodes, tag) == 0) return;
      element.place.fail_as_damaged(fmt::format("an element has node {}, which is missing", tag));
    });
  };
  std::map<std::string, std::int64_t> tags = mark_gmsh_faces(cells, *file, ranks);

  std::vector<FileNode> nodes;
  ranks.together([&] {
    file->for_own_nodes(ranks,
                        [&](const GmshNode& node) { nodes.push_back({node.tag, node.point}); });
  });
  FileMesh mesh =
      elements_of(std::move(cells), std::move(nodes), order, {.file = file->name()}, ranks, admit);
  mesh.tags = std::move(tags);
  return mesh;
}

}  // namespace weft
