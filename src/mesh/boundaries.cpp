#include "mesh/boundaries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "mesh/entities.hpp"
#include "mesh/first_fault.hpp"
#include "mesh/geometry.hpp"
#include "mesh/inner_walls.hpp"
#include "mesh/touching.hpp"

namespace weft {
namespace {

constexpr const char* fix_for_blocks =
    "give them the same nodes there (in Gmsh, with Coherence or BooleanFragments); or, if a wall "
    "lies between them, put the faces of both sides in a named group";

// For each face of each element, the values of all the elements that have it, folded.
template <class Value, class Fold>
std::vector<int> fold_over_faces(const Mesh& mesh, Value value_of, Fold fold,
                                 const Communicator& ranks) {
  Tally<int> folded(fold);
  std::vector<int> faces;
  for (const MeshElement& element : mesh.elements) {
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      faces.push_back(folded.add(standard_view(face_corners(element, face, mesh.dimension)),
                                 value_of(element, face)));
    }
  }
  folded.combine(ranks);
  for (int& face : faces) face = folded.values[face];
  return faces;
}

std::vector<int> count_sharers(const Mesh& mesh, const Communicator& ranks) {
  return fold_over_faces(mesh, [](const MeshElement&, int) { return 1; }, std::plus(), ranks);
}

// Leaves out the elements that are not finite, which are refused later.
std::vector<LooseFace> find_loose_faces(const Mesh& mesh, const std::vector<int>& sharers) {
  std::vector<LooseFace> faces;
  auto count = sharers.begin();
  for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      if (*count++ == 1 && !mesh.elements[e].periodic[face] &&
          geometry::are_finite(mesh.points_of(e)))
        faces.push_back({e, face});
    }
  }
  return faces;
}

void mark_by_sharers(Mesh& mesh, const std::vector<int>& sharers, const Place& place,
                     const Communicator& ranks) {
  const int unnamed = find_or_add(mesh.boundary_names, unnamed_boundary);
  FirstFault fault;
  for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
    MeshElement& element = mesh.elements[e];
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      const int count = sharers[2 * e * mesh.dimension + face];
      if (element.periodic[face]) {
        element.boundaries[face] = no_boundary;
      } else if (count > 1) {
        element.beyond[face] = Beyond::neighbour;
      } else if (element.boundaries[face] == no_boundary) {
        element.boundaries[face] = unnamed;
      }
      if (count <= 2) continue;
      fault.note(element.id, [&] {
        return fmt::format("a face of {} belongs to {} elements",
                           geometry::describe_element(mesh, e), count);
      });
    }
  }
  fault.throw_if_any(place, "remove the repeated or overlapping elements", ranks);
}

}  // namespace

int find_or_add(std::vector<std::string>& names, const std::string& name) {
  const auto index = std::ranges::find(names, name) - names.begin();
  if (index == std::ssize(names)) names.push_back(name);
  return static_cast<int>(index);
}

void settle_boundaries(Mesh& mesh, const Place& place, const Communicator& ranks) {
  std::vector<int> sharers = count_sharers(mesh, ranks);
  const std::vector<LooseFace> were_loose = find_loose_faces(mesh, sharers);
  const std::vector<LooseFace> twins = faces_with_twins(mesh, were_loose, ranks);
  if (ranks.any(!twins.empty())) {
    merge_corners(mesh, twins, ranks);
    sharers = count_sharers(mesh, ranks);
  }

  mark_by_sharers(mesh, sharers, place, ranks);
  mark_both_sides(mesh, ranks);
  drop_unused_boundaries(mesh, ranks);

  std::int64_t joined_sides = 0;
  FirstFault fault;
  for (const LooseFace& side : were_loose) {
    const MeshElement& element = mesh.elements[side.element];
    if (element.boundaries[side.face] != no_boundary) continue;
    ++joined_sides;
    if (std::ranges::binary_search(twins, side)) continue;
    fault.note(element.id, [&] {
      return fmt::format("{} touches another block with a face that is curved differently",
                         geometry::describe_element(mesh, side.element));
    });
  }
  fault.throw_if_any(place, fix_for_blocks, ranks);
  mesh.joined_faces = ranks.sum(joined_sides) / 2;
}

void find_touching_blocks(Mesh& mesh, const Communicator& ranks) {
  std::vector<LooseFace> loose;
  for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
    const MeshElement& element = mesh.elements[e];
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      if (element.boundaries[face] != no_boundary && element.beyond[face] == Beyond::nothing &&
          geometry::are_finite(mesh.points_of(e)))
        loose.push_back({e, face});
    }
  }
  mark_unmatched_faces(mesh, loose, ranks);
}

void require_matching_blocks(const Mesh& mesh, const Place& place, const Communicator& ranks) {
  const std::string where = first_face_with(Beyond::unmatched, mesh, unnamed_boundary, ranks);
  if (where.empty()) return;
  throw InputError(
      place, fmt::format("blocks of the mesh touch at {}, but their faces do not match", where),
      fix_for_blocks);
}

void mark_both_sides(Mesh& mesh, const Communicator& ranks) {
  if (!has_inner_walls(mesh, ranks)) return;
  const std::vector<int> marks = fold_over_faces(
      mesh, [](const MeshElement& element, int face) { return element.boundaries[face]; },
      std::ranges::max, ranks);
  auto mark = marks.begin();
  for (MeshElement& element : mesh.elements) {
    for (int face = 0; face < 2 * mesh.dimension; ++face, ++mark) {
      if (element.boundaries[face] == no_boundary && !element.periodic[face])
        element.boundaries[face] = *mark;
    }
  }
}

std::string first_face_with(Beyond beyond, const Mesh& mesh, const std::string& boundary,
                            const Communicator& ranks) {
  const auto index = std::ranges::find(mesh.boundary_names, boundary) - mesh.boundary_names.begin();
  const auto nodes = geometry::nodes_of_faces(mesh);
  FirstFault first;
  for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
    const MeshElement& element = mesh.elements[e];
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      if (element.boundaries[face] != index || element.beyond[face] != beyond) continue;
      first.note(element.id, [&] {
        return geometry::describe(geometry::mean_of(mesh.points_of(e), nodes[face]),
                                  mesh.dimension);
      });
    }
  }
  return first.problem(ranks);
}

std::vector<FaceCount> count_faces(const Mesh& mesh, const Communicator& ranks) {
  std::vector<std::int64_t> outer(mesh.boundary_names.size());
  std::vector<std::int64_t> inner(outer.size());
  for (const MeshElement& element : mesh.elements) {
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      if (element.boundaries[face] == no_boundary) continue;
      ++(element.beyond[face] == Beyond::nothing ? outer : inner)[element.boundaries[face]];
    }
  }
  ranks.reduce(outer, Combine::sum);
  ranks.reduce(inner, Combine::sum);
  std::vector<FaceCount> counts(outer.size());
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = {outer[i], inner[i]};
  return counts;
}

void drop_unused_boundaries(Mesh& mesh, const Communicator& ranks) {
  const std::vector<FaceCount> faces = count_faces(mesh, ranks);
  std::vector<std::string> kept;
  std::vector<int> new_index(faces.size());
  for (std::size_t boundary = 0; boundary < faces.size(); ++boundary) {
    new_index[boundary] = static_cast<int>(kept.size());
    if (faces[boundary].outer + faces[boundary].inner > 0)
      kept.push_back(mesh.boundary_names[boundary]);
  }
  mesh.boundary_names = std::move(kept);
  for (MeshElement& element : mesh.elements) {
    for (int& boundary : element.boundaries) {
      if (boundary != no_boundary) boundary = new_index[boundary];
    }
  }
}

std::vector<std::int64_t> labels_of_all_ranks(const std::set<std::int64_t>& own,
                                              const Communicator& ranks) {
  constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();
  std::vector<std::int64_t> labels;
  for (auto next = own.begin();; next = own.upper_bound(labels.back())) {
    const std::int64_t least = ranks.min(next == own.end() ? none : *next);
    if (least == none) return labels;
    labels.push_back(least);
  }
}

}  // namespace weft
