// A patch as an elastic body. Its energy is the sum, over the elements, of half the mean square
// gradient of a shift. So a thin layer is stiff, and thick elements take up what it passes on
// (Stein, Tezduyar and Benney 2003).
#pragma once

#include "mesh/reference_element.hpp"
#include "mesh/repair/patch.hpp"

namespace weft {

// Both shifts and unknowns have a value for each copy of a node. The unknowns are the shifts along
// the free directions, scaled so that they are about as large as the strains that they cause.
class ElasticPatch {
 public:
  using Vector = std::vector<Point>;

  // Collective, as are the last two members.
  ElasticPatch(const MeshPatch& patch, Yield yield, const Communicator& ranks);

  [[nodiscard]] bool is_on_border(std::size_t copy) const {
    return freedom_.is_on_border[copy] != 0;
  }
  [[nodiscard]] const NodeCopies& copies() const { return copies_; }
  [[nodiscard]] Vector shifts_for(const Vector& unknowns) const;
  // The energy's derivative, each element's apart.
  [[nodiscard]] Vector stresses(const Vector& shifts) const;
  // From such a derivative to that by the unknowns.
  [[nodiscard]] Vector gradient(Vector stresses) const;
  [[nodiscard]] double product(const Vector& a, const Vector& b) const;

 private:
  void add_element(std::span<const Point> points);

  int dimension_;
  ReferenceElement reference_;
  NodeCopies copies_;
  Freedom freedom_;
  std::vector<geometry::Matrix3> metrics_;
  std::vector<int> sharers_;
  std::vector<double> scales_;
};

inline void add_scaled(ElasticPatch::Vector& sum, double scale, const ElasticPatch::Vector& term) {
  using namespace geometry;
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] = sum[i] + scale * term[i];
}

}  // namespace weft
