// The tables that join discontinuous elements at their faces, and the order of work around them.
#pragma once

#include "elements/discontinuous/ghosts.hpp"
#include "elements/discontinuous/metrics.hpp"

namespace weft {

// Values on the faces' far sides are *ghosts*, which follow a rank's own in the same array: first
// those from other ranks, then those that boundary conditions give. Collective to construct.
class Faces {
 public:
  // The first part needs no ghost from another rank, so it can run while those travel.
  struct Part {
    Index first_face_node = 0;  // Counting by batch and node.
    Index end_face_node = 0;
    Buffer<int> packs;
  };
  // Its points are in the order of boundary_points.
  struct Boundary {
    Buffer<kernel::BoundaryPlaces> places;
    Buffer<double> normals;  // J ∇r, outwards, one axis after another.
  };
  // Of an array with a value for each of some things, and for their ghosts.
  struct Storage {
    Index own = 0;
    Index stride = 0;
    std::vector<Neighbour> sent;
  };

  Faces(const Space& space, const ConservativeMetrics& metrics);

  [[nodiscard]] const kernel::FaceTables& tables() const { return tables_; }
  [[nodiscard]] const Part& interior() const { return interior_; }
  [[nodiscard]] const Part& border() const { return border_; }
  [[nodiscard]] const std::vector<Boundary>& boundaries() const { return boundaries_; }

  [[nodiscard]] const Storage& by_slot() const { return by_slot_; }
  [[nodiscard]] const Storage& by_face_slot() const { return by_face_slot_; }
  [[nodiscard]] const Storage& by_element() const { return by_element_; }
  [[nodiscard]] Index flux_stride() const { return flux_stride_; }

  [[nodiscard]] Field field(int components) const;  // With room for ghosts.
  [[nodiscard]] GhostExchange exchange(const Storage& storage, int components) const;

 private:
  class Builder;

  const Space& space_;
  Part interior_;
  Part border_;
  std::vector<Boundary> boundaries_;
  Storage by_slot_;
  Storage by_face_slot_;
  Storage by_element_;
  Index flux_stride_ = 0;
  DeviceTables kept_;
  kernel::FaceTables tables_{};
};

}  // namespace weft
