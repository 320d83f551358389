// Reads Gmsh's .msh files, of version 2.2 or 4.1. Each rank reads a run of the elements and a run
// of the nodes, and asks the others for the nodes that it lacks.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/errors.hpp"
#include "formats/meshes/gmsh_faces.hpp"
#include "formats/meshes/mesh_file.hpp"
#include "mesh/boundaries.hpp"
#include "mesh/entities.hpp"
#include "mesh/geometry.hpp"
#include "mesh/lattice.hpp"

namespace weft {
namespace {

using Vertices = std::array<std::int64_t, 8>;

Vertices vertices_of(const GmshElement& element) {
  Vertices vertices{};
  for (int corner = 0; corner < 1 << element.type.dimension; ++corner) {
    vertices[corner] = element.nodes[gmsh_corner[corner]];
  }
  return vertices;
}

// The same for an element however it is listed.
Corners identity_of(const GmshElement& element) {
  Vertices vertices = vertices_of(element);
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

// This rank's run of the listed elements, less those that were listed before, each with its lowest
// physical group.
std::vector<GmshElement> read_own_elements(const GmshFile& file, std::set<Membership>& memberships,
                                           const Communicator& ranks) {
  struct Listing {
    int reader = 0;
    int group = 0;
  };
  Tally<Listing> first([](const Listing& a, const Listing& b) {
    return Listing{std::min(a.reader, b.reader), std::min(a.group, b.group)};
  });
  std::vector<GmshElement> run;
  std::vector<std::pair<int, int>> groups;  // Of each listing, after its place in the run.
  ranks.together([&] {
    file.for_own_elements(file.dimension(), ranks, [&](const GmshElement& element) {
      const int place = first.add(identity_of(element), {ranks.rank(), element.group});
      if (place == std::ssize(run)) run.push_back(element);
      groups.emplace_back(place, element.group);
    });
  });
  first.combine(ranks);
  for (const auto& [place, group] : groups)
    memberships.insert({run[place].entity, first.values[place].group, group});
  std::vector<GmshElement> own;
  for (std::size_t i = 0; i < run.size(); ++i) {
    run[i].group = first.values[i].group;
    if (first.values[i].reader == ranks.rank()) own.push_back(std::move(run[i]));
  }
  return own;
}

void mark_zones(Mesh& mesh, const GmshFile& file, const std::vector<GmshElement>& elements,
                const std::set<Membership>& own, const Communicator& ranks) {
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
  for (auto element = mesh.elements.begin(); const GmshElement& listed : elements)
    element++->zone = zone_of.at({listed.entity, listed.group});
}

constexpr double unread = geometry::infinity;

// The ranks that need a node meet the one that has read it.
GmshNodes fetch_nodes(const std::vector<GmshElement>& elements, const GmshFile& file,
                      const Communicator& ranks) {
  struct Record {
    std::int64_t tag = 0;
    Point point{unread};
    int entity_dimension = 0;
    int entity = 0;
  };
  Tally<Record> records(
      [](const Record& a, const Record& b) { return b.point[0] == unread ? a : b; });
  for (const GmshElement& element : elements) {
    for (const std::int64_t tag : element.nodes) records.add({tag}, {tag});
  }
  const std::size_t needed = records.values.size();
  ranks.together([&] {
    file.for_own_nodes(ranks, [&](const GmshNode& node) {
      records.add({node.tag}, {node.tag, node.point, node.entity.first, node.entity.second});
    });
  });
  records.combine(ranks);

  GmshNodes nodes(needed);
  for (const auto& [tag, point, dimension, entity] : std::span(records.values).first(needed))
    nodes[tag] = {tag, point, {dimension, entity}};
  return nodes;
}

void require_nodes(const std::vector<GmshElement>& elements, const GmshNodes& nodes) {
  for (const GmshElement& element : elements) {
    for (const std::int64_t tag : element.nodes) {
      if (tag >= 0 && nodes.at(tag).point[0] != unread) continue;
      element.place.fail_as_damaged(fmt::format("an element has node {}, which is missing", tag));
    }
  }
}

void require_plane(const GmshNodes& nodes, const GmshFile& file, const Communicator& ranks) {
  geometry::Bounds bounds;
  for (const auto& [tag, node] : nodes) bounds.include_point(node.point);
  bounds.include_all_ranks(ranks);
  if (bounds.extent()[2] <= 1e-8 * geometry::length(bounds.extent())) return;
  throw InputError(
      {.file = file.name()},
      fmt::format("the mesh has only quadrilaterals, but they run from z = {:g} to z = {:g}",
                  bounds.min[2], bounds.max[2]),
      "draw a 2D mesh in a plane of constant z; for a 3D one, run 'gmsh -3' and put the domain in "
      "a Physical Volume");
}

// Takes the nodes of one type of element to the Gauss-Lobatto nodes.
class Resampler {
 public:
  Resampler(const GmshType& type, int order)
      : type_(type),
        places_(gmsh_node_places(type)),
        to_lobatto_(
            interpolation_matrix(equispaced(type.order + 1), gauss_lobatto(order + 1).nodes)) {}

  [[nodiscard]] std::vector<Point> points(const GmshElement& element,
                                          const GmshNodes& nodes) const {
    std::vector<Point> lattice(lattice_size(type_.order + 1, type_.dimension));
    for (std::size_t i = 0; i < places_.size(); ++i) {
      lattice[places_[i]] = nodes.at(element.nodes[i]).point;
    }
    if (!type_.complete) fill_from_edges(lattice, type_.order + 1, type_.dimension);
    return resample(to_lobatto_, type_.dimension, lattice);
  }

 private:
  GmshType type_;
  std::vector<int> places_;
  Matrix to_lobatto_;
};

void add_elements(Mesh& mesh, std::int64_t first_id, const std::vector<GmshElement>& elements,
                  const GmshNodes& nodes) {
  mesh.elements.reserve(elements.size());
  mesh.points.reserve(elements.size() * mesh.nodes_per_element());
  std::map<std::pair<int, bool>, Resampler> resamplers;
  for (const GmshElement& element : elements) {
    const GmshType& type = element.type;
    const auto resampler = resamplers.try_emplace({type.order, type.complete}, type, mesh.order);
    const std::vector<Point> points = resampler.first->second.points(element, nodes);
    mesh.points.insert(mesh.points.end(), points.begin(), points.end());
    mesh.elements.push_back({first_id + std::ssize(mesh.elements), vertices_of(element)});
  }
}

}  // namespace

FileMesh read_gmsh(const std::filesystem::path& path, int order, const Communicator& ranks,
                   const AdmitMesh& admit) {
  std::optional<GmshFile> file;
  ranks.together([&] { file.emplace(path); });
  std::set<Membership> memberships;
  const std::vector<GmshElement> elements = read_own_elements(*file, memberships, ranks);
  Mesh mesh{file->dimension(), order, ranks.sum(std::ssize(elements))};
  if (admit) admit(mesh.dimension, mesh.total_elements);

  const GmshNodes nodes = fetch_nodes(elements, *file, ranks);
  ranks.together([&] { require_nodes(elements, nodes); });
  if (mesh.dimension == 2) require_plane(nodes, *file, ranks);

  const std::int64_t first_id = ranks.sum_before(std::ssize(elements));
  ranks.together([&] { add_elements(mesh, first_id, elements, nodes); });
  mark_zones(mesh, *file, elements, memberships, ranks);
  mark_gmsh_faces(mesh, *file, nodes, ranks);
  return {std::move(mesh)};
}

}  // namespace weft
