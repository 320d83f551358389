#include "formats/meshes/gmsh_faces.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <unordered_map>

#include "base/errors.hpp"
#include "mesh/boundaries.hpp"
#include "mesh/entities.hpp"
#include "mesh/geometry.hpp"

namespace weft {
namespace {

using namespace geometry;

using GmshNodes = std::unordered_map<std::int64_t, GmshNode>;

// Those that it has.
std::span<const std::int64_t> vertices_in(const Corners& corners) {
  return {corners.begin(), std::ranges::find(corners, no_vertex)};
}

// A face of this rank's.
struct Face {
  MeshElement* element = nullptr;
  int number = 0;
  Corners corners{};
  int entity = 0;     // The curve or surface that it lies on, if the file lists the face itself.
  int group = 0;      // The lowest of its physical groups.
  int overruled = 0;  // Another of them.
};

// Takes the faces that the file lists to this rank's, and returns all of their physical groups.
std::vector<std::int64_t> label_faces(std::vector<Face>& faces, const GmshFile& file,
                                      const Communicator& ranks) {
  struct Label {
    int entity = 0;
    int group = 0;
    int highest = 0;
  };
  Tally<Label> labels([](const Label& a, const Label& b) {
    return Label{b.entity == 0 ? a.entity : b.entity,
                 a.group == 0 || b.group == 0 ? a.group + b.group : std::min(a.group, b.group),
                 std::max(a.highest, b.highest)};
  });
  for (const Face& face : faces) labels.add(face_key(face.corners), {});
  std::set<std::int64_t> groups;
  ranks.together([&] {
    file.for_own_elements(file.dimension() - 1, ranks, [&](const GmshElement& element) {
      if (element.group != 0) groups.insert(element.group);
      Corners corners = no_corners;
      std::copy_n(element.nodes.begin(), table_of(element.type->shape).corners.size(),
                  corners.begin());
      labels.add(face_key(corners), {element.entity, element.group, element.group});
    });
  });
  labels.combine(ranks);
  for (Face& face : faces) {
    const Label& label = labels[face_key(face.corners)];
    face.entity = label.entity;
    face.group = label.group;
    if (label.highest != label.group) face.overruled = label.highest;
  }
  return labels_of_all_ranks(groups, ranks);
}

std::map<std::string, std::int64_t> name_boundaries(Mesh& mesh, const std::vector<Face>& faces,
                                                    const std::vector<std::int64_t>& groups,
                                                    const GmshFile& file) {
  std::map<std::string, std::int64_t> tags;
  std::map<std::int64_t, int> boundary_of{{0, no_boundary}};
  for (const auto group : groups) {
    const std::string name = file.group_name(mesh.dimension - 1, static_cast<int>(group));
    boundary_of[group] = find_or_add(mesh.boundary_names, name);
    tags.emplace(name, group);
  }
  for (const Face& face : faces) face.element->boundaries[face.number] = boundary_of[face.group];
  return tags;
}

void note_overruled_groups(Mesh& mesh, const std::vector<Face>& faces, const GmshFile& file,
                           const Communicator& ranks) {
  constexpr std::int64_t groups = std::int64_t{1} << 31;
  std::set<std::int64_t> pairs;
  for (const Face& face : faces) {
    if (face.overruled != 0) pairs.insert(face.group * groups + face.overruled);
  }
  const auto name_of_group = [&](std::int64_t group) {
    return file.group_name(mesh.dimension - 1, static_cast<int>(group));
  };
  for (const std::int64_t pair : labels_of_all_ranks(pairs, ranks)) {
    const std::string winner = name_of_group(pair / groups);
    const std::string loser = name_of_group(pair % groups);
    if (winner != loser) mesh.overruled_groups[winner] = loser;
  }
}

// One of the two entities of a link, and the way from it to the other.
struct Side {
  GmshEntity entity;
  bool is_copy = false;
  Matrix3 turn = identity;
  std::optional<Point> shift;
};

Matrix3 turn_of(const GmshLink& link) {
  Matrix3 turn = identity;
  for (int k = 0; k < 9 && !link.transform.empty(); ++k)
    turn[k / 3][k % 3] = link.transform[k / 3 * 4 + k % 3];
  return turn;
}

Side side_of(const GmshLink& link, bool is_copy) {
  if (link.transform.empty()) return {is_copy ? link.copy : link.source, is_copy};
  const Point shift{link.transform[3], link.transform[7], link.transform[11]};
  if (!is_copy) return {link.source, false, turn_of(link), shift};
  const Matrix3 back = transposed(turn_of(link));
  return {link.copy, true, back, -1 * (back * shift)};
}

bool is_rotation(const Matrix3& turn) {
  const auto is_kept = [&](const Point& axis) {
    return length(transposed(turn) * (turn * axis) - axis) < 1e-6;
  };
  return std::ranges::all_of(identity, is_kept) && jacobian(turn) > 0;
}

// A vertex whose image the link does not list.
struct Search {
  std::int64_t vertex = 0;
  Point target{};
  double radius = 0;  // Shrinks to the nearest node so far.
};

void find_images(std::vector<Search> searches, const GmshFile& file,
                 std::map<std::int64_t, std::int64_t>& images) {
  if (searches.empty()) return;
  // Along a unit vector that no mesh lines up with, few targets are near each other.
  const auto depth = [](const Point& p) { return 0.4364 * p[0] + 0.5411 * p[1] + 0.7188 * p[2]; };
  const auto depth_of = [&](const Search& search) { return depth(search.target); };
  std::ranges::sort(searches, {}, depth_of);
  const double reach = std::ranges::max(searches, {}, &Search::radius).radius;
  file.for_each_node([&](const GmshNode& node) {
    auto search = std::ranges::lower_bound(searches, depth(node.point) - reach, {}, depth_of);
    for (; search != searches.end() && depth_of(*search) <= depth(node.point) + reach; ++search) {
      const double gap = length(node.point - search->target);
      if (gap >= search->radius) continue;
      search->radius = gap;
      images[search->vertex] = node.tag;
    }
  });
}

struct Match {
  const Face* face = nullptr;
  const GmshLink* link = nullptr;
  std::optional<Corners> images;
};

void match_side(const GmshLink& link, const Side& side, const std::vector<Face>& faces,
                const GmshFile& file, const GmshNodes& nodes, std::vector<Match>& matches) {
  std::map<std::int64_t, std::int64_t> images;
  link.for_each_pair([&](std::int64_t copy, std::int64_t source) {
    const auto [here, there] = side.is_copy ? std::pair(copy, source) : std::pair(source, copy);
    if (nodes.contains(here)) images[here] = there;
  });
  const auto has_image = [&](std::int64_t vertex) { return images.contains(vertex); };
  const auto is_on_side = [&](std::int64_t vertex) {
    return has_image(vertex) || file.is_part_of(nodes.at(vertex).entity, side.entity);
  };

  const std::size_t first = matches.size();
  std::vector<Search> searches;
  for (const Face& face : faces) {
    const bool is_listed = face.entity != 0;
    if (is_listed ? face.entity != side.entity.tag
                  : !std::ranges::all_of(vertices_in(face.corners), is_on_side)) {
      continue;
    }
    matches.push_back({&face, &link});
    const auto corners = vertices_in(face.corners);
    double size = infinity;
    for (const std::int64_t other : corners.subspan(std::min<std::size_t>(1, corners.size())))
      size = std::min(size, length(nodes.at(corners[0]).point - nodes.at(other).point));
    for (const std::int64_t vertex : corners) {
      if (has_image(vertex) || !side.shift) continue;
      searches.push_back({vertex, side.turn * nodes.at(vertex).point + *side.shift, 1e-2 * size});
    }
  }
  find_images(std::move(searches), file, images);

  for (Match& match : std::span(matches).subspan(first)) {
    const auto corners = vertices_in(match.face->corners);
    if (!std::ranges::all_of(corners, has_image)) continue;
    std::ranges::transform(corners, match.images.emplace(no_corners).begin(),
                           [&](std::int64_t vertex) { return images.at(vertex); });
  }
}

// People also use links just to copy a mesh, to or from the inside of the domain. This leaves the
// matches whose face and image each belong to one element of the whole mesh.
void keep_outer_matches(std::vector<Match>& matches, const std::vector<Face>& faces,
                        const Communicator& ranks) {
  Tally<int> owners(std::plus<>{});
  for (const Match& match : matches) {
    if (match.images) owners.add(face_key(*match.images), 0);
  }
  for (const Face& face : faces) owners.add(face_key(face.corners), 1);
  owners.combine(ranks);
  std::erase_if(matches, [&](const Match& match) {
    return owners[face_key(match.face->corners)] != 1 ||
           (match.images && owners[face_key(*match.images)] != 1);
  });
}

std::vector<Match> find_matches(const std::vector<Face>& faces, const GmshFile& file,
                                const GmshNodes& nodes) {
  std::vector<Match> matches;
  for (const GmshLink& link : file.links()) {
    if (link.copy.dimension != file.dimension() - 1) continue;
    for (const bool is_copy : {true, false}) {
      match_side(link, side_of(link, is_copy), faces, file, nodes, matches);
    }
  }
  return matches;
}

void mark_periodic(const std::vector<Match>& matches, const GmshFile& file) {
  for (const auto& [face, link, images] : matches) {
    const std::string pair =
        fmt::format("the periodic {} {} and {}", file.dimension() == 3 ? "surfaces" : "curves",
                    link->copy.tag, link->source.tag);
    if (!is_rotation(turn_of(*link))) {
      link->pairs.fail(
          pair + " are mirrored or scaled copies of each other",
          "use 'Translate' or 'Rotate' in the .geo file's Periodic statement, or remove it and "
          "give both sides a boundary condition");
    }
    if (!images) {
      link->pairs.fail(pair + " do not have matching nodes",
                       "check the Periodic statement in the .geo file, and mesh again");
    }
    face->element->periodic[face->number] = true;
    face->element->boundaries[face->number] = no_boundary;
    std::ranges::copy(vertices_in(*images), face->element->periodic_images[face->number].begin());
  }
}

GmshNodes fetch_vertices(const std::vector<Face>& faces, const GmshFile& file,
                         const Communicator& ranks) {
  EntityTable tags;
  for (const Face& face : faces) {
    for (const std::int64_t vertex : vertices_in(face.corners)) tags.insert({vertex});
  }
  std::vector<GmshNode> own;
  ranks.together(
      [&] { file.for_own_nodes(ranks, [&](const GmshNode& node) { own.push_back(node); }); });
  GmshNodes nodes(tags.keys().size());
  for (const GmshNode& node : fetch_nodes<GmshNode>(tags.keys(), own, ranks))
    nodes[node.tag] = node;
  return nodes;
}

}  // namespace

std::map<std::string, std::int64_t> mark_gmsh_faces(CellMesh& mesh, const GmshFile& file,
                                                    const Communicator& ranks) {
  std::vector<Face> faces;
  for (std::size_t cell = 0; cell < mesh.elements.size(); ++cell) {
    for (int number = 0; number < mesh.faces(cell); ++number)
      faces.push_back({&mesh.elements[cell], number, mesh.corners(cell, number)});
  }
  auto tags = name_boundaries(mesh, faces, label_faces(faces, file, ranks), file);
  note_overruled_groups(mesh, faces, file, ranks);
  if (file.links().empty()) return tags;

  const GmshNodes nodes = fetch_vertices(faces, file, ranks);
  std::vector<Match> matches;
  ranks.together([&] { matches = find_matches(faces, file, nodes); });
  keep_outer_matches(matches, faces, ranks);
  ranks.together([&] { mark_periodic(matches, file); });
  return tags;
}

}  // namespace weft
