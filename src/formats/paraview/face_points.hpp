// The faces of a boundary or an inner surface, their distinct points, and the values there.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mesh/entities.hpp"

namespace weft {

struct GroupFace {
  std::size_t element;
  int side;
  bool is_mirrored;  // Whether its own axes and the group's normal are left-handed.
};

// Mesh::face_group_names, each once. A boundary and a surface of one name are one *group*.
std::vector<std::string> group_names(const Mesh& mesh);
// This rank's faces of a group, in the order in which expressions are sampled on them.
std::vector<GroupFace> faces_in(const Mesh& mesh, const std::string& group);
// Their *face points*: indices into Mesh::points, face by face.
std::vector<std::size_t> points_on(const Mesh& mesh, std::span<const GroupFace> faces);
// Those of every group, one group after another.
std::vector<std::size_t> all_face_points(const Mesh& mesh);
// From the Gauss-Lobatto nodes of each face to as many equispaced points.
std::vector<double> evenly_on_faces(const Mesh& mesh, std::span<const double> values);

// Exact if the values agree.
struct RunningMean {
  double value = 0;
  double count = 0;

  void add(const RunningMean& more) {
    if (more.count == 0) return;
    const bool replaces = count == 0 || value == more.value;
    count += more.count;
    value = replaces ? more.value : value + (more.value - value) * (more.count / count);
  }
};

// Face points that have the same number are one *node*. A rank's nodes are in the order of those.
class FacePoints {
 public:
  // Collective. Takes a number for each face point, and refers to the mesh.
  FacePoints(const Mesh& mesh, std::vector<GroupFace> faces, std::span<const std::int64_t> numbers,
             const Communicator& ranks);

  [[nodiscard]] const Mesh& mesh() const { return mesh_; }
  [[nodiscard]] const std::vector<GroupFace>& faces() const { return faces_; }
  [[nodiscard]] const std::vector<std::size_t>& points() const { return points_; }
  [[nodiscard]] int points_per_face() const {
    return mesh_.nodes_per_element() / (mesh_.order + 1);
  }
  [[nodiscard]] const std::vector<std::int64_t>& node_numbers() const { return numbers_; }
  [[nodiscard]] std::int32_t node_of(std::size_t face_point) const { return nodes_[face_point]; }
  // As seen from the side to which the normal points.
  [[nodiscard]] std::int32_t node_at(std::size_t face, int point) const;

  // Collective. At each node, the mean of the values at its face points on all ranks.
  [[nodiscard]] std::vector<double> means(std::span<const double> values) const;
  // Collective. For each node, a number from 0 with no gaps over all ranks. A node is counted with
  // the lowest rank that has it, and each rank's come in their order, after those of lower ranks.
  [[nodiscard]] std::vector<std::int64_t> places(const Communicator& ranks) const;

 private:
  const Mesh& mesh_;
  std::vector<GroupFace> faces_;
  std::vector<std::size_t> points_;
  std::vector<std::int64_t> numbers_;
  std::vector<std::int32_t> nodes_;
  std::optional<Rendezvous> meeting_;
};

}  // namespace weft
