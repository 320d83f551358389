// Finds where blocks of a mesh touch without sharing their vertices.
#pragma once

#include <span>
#include <vector>

#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// A face that no other element has, and that is not periodic.
struct LooseFace {
  std::size_t element = 0;
  int face = 0;

  auto operator<=>(const LooseFace&) const = default;
};

// Collective. Those whose middle is another's too.
std::vector<LooseFace> faces_with_twins(const Mesh& mesh, std::span<const LooseFace> faces,
                                        const Communicator& ranks);

// Collective. Makes one vertex of those corners of the faces that lie at one place.
void merge_corners(Mesh& mesh, std::span<const LooseFace> faces, const Communicator& ranks);

// Collective. Marks as Beyond::unmatched those that have another's element just outside them.
void mark_unmatched_faces(Mesh& mesh, std::span<const LooseFace> faces, const Communicator& ranks);

}  // namespace weft
