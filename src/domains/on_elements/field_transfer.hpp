// Brings the fields in a file onto a space, from any order and any mesh.
#pragma once

#include <optional>

#include "elements/space/space.hpp"
#include "formats/nek/stored_flow.hpp"
#include "mesh/locate.hpp"

namespace weft {

struct StoredPlaces {
  std::vector<std::int64_t> ids;  // Of the stored elements in which this rank's spots lie.
  Lookup lookup;
};

// Collective. Where each rank's points lie in a stored flow that has its geometry.
StoredPlaces look_up_stored(const StoredFlow& source, std::span<const Point> points,
                            const Communicator& ranks);

// If the elements are the same, each takes its own values. Otherwise each node takes the value at
// its position. A 2D flow fills a 3D mesh, and the one layer in which Neko solves a 2D mesh fills
// that. All members are collective.
class FieldTransfer {
 public:
  // Throws an InputError at `place` if the file does not fit the mesh at all.
  FieldTransfer(std::unique_ptr<StoredFlow> source, const Space& space, const Place& place);

  [[nodiscard]] const StoredFlow& source() const { return *source_; }
  // A vector that lacks a component gets zero for it. Throws an InputError if a file without
  // coordinates turns out to have its elements in another order.
  void fill(Field& field, const std::string& name) const;

 private:
  [[nodiscard]] bool has_same_elements() const;
  void locate_points(const Place& place);
  void require_continuity(const std::string& name, std::span<const double> values,
                          std::span<const double> joined) const;
  [[nodiscard]] std::vector<double> by_element(std::span<const double> stored, int component,
                                               int components) const;
  [[nodiscard]] std::vector<double> by_position(std::span<const double> stored, int component,
                                                int components) const;

  std::unique_ptr<StoredFlow> source_;
  const Space& space_;
  Place place_;
  std::vector<std::int64_t> ids_;  // The file's elements that this rank reads.
  std::optional<Lookup> lookup_;   // For another mesh.
};

}  // namespace weft
