// Makes a mesh's boundary marks agree with how its elements really meet.
#pragma once

#include <set>

#include "base/errors.hpp"
#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft {

inline constexpr const char* unnamed_boundary = "unnamed";

// The index of a name, which is added if it is new.
int find_or_add(std::vector<std::string>& names, const std::string& name);

// Collective. Joins faces that lie on each other. Then a face with no neighbour, boundary or
// periodic mark joins the boundary "unnamed"; a periodic face loses its boundary; a face with a
// neighbour keeps it, as an inner wall; names left without a face are dropped. A face of more than
// two elements is an InputError at `place`, on all ranks.
void settle_boundaries(Mesh& mesh, const Place& place, const Communicator& ranks);

// Collective. Marks the boundaries' faces that lie against other elements as Beyond::unmatched.
void find_touching_blocks(Mesh& mesh, const Communicator& ranks);

// Collective. Where blocks touch with faces that neither match nor have a name, all ranks throw an
// InputError at `place`.
void require_matching_blocks(const Mesh& mesh, const Place& place, const Communicator& ranks);

// Collective. A face without a boundary takes that of its other side.
void mark_both_sides(Mesh& mesh, const Communicator& ranks);

// Collective. For messages, the middle of a boundary's first face with that beyond it, or "".
std::string first_face_with(Beyond beyond, const Mesh& mesh, const std::string& boundary,
                            const Communicator& ranks);

// Each side of an inner wall counts.
struct FaceCount {
  std::int64_t outer = 0;
  std::int64_t inner = 0;
};

// Collective. In the order of boundary_names.
std::vector<FaceCount> count_faces(const Mesh& mesh, const Communicator& ranks);

// Collective. Removes the names that no face on any rank has; later names move down.
void drop_unused_boundaries(Mesh& mesh, const Communicator& ranks);

// Collective. The labels that any rank has found on its faces, in ascending order.
std::vector<std::int64_t> labels_of_all_ranks(const std::set<std::int64_t>& own,
                                              const Communicator& ranks);

}  // namespace weft
