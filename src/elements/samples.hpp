// Sets of places at which expressions are evaluated.
#pragma once

#include <optional>

#include "elements/boundary.hpp"
#include "elements/space.hpp"

namespace weft {

// The arrays of kernel::SampleArguments.
struct Samples {
  Index count = 0;
  Buffer<int> nodes;
  Buffer<int> slots;
  Buffer<double> positions;
  Buffer<double> normals;
  Buffer<double> weights;
};

// Some whole batches, on which derivatives can be taken, and the samples among their points that
// a reduction uses.
class Region {
 public:
  // Weighted by volume.
  static Region domain(const Space& space);
  // A boundary or a surface, weighted by area.
  static Region boundary(const Space& space, const std::string& name);
  // Holds these of this rank's elements, and has no weights.
  static Region around(const Space& space, const std::vector<int>& elements);

  // Every point of its batches, in the order of their slots.
  [[nodiscard]] const Samples& support() const { return support_; }
  [[nodiscard]] const Samples& samples() const { return selection_ ? *selection_ : support_; }
  [[nodiscard]] const BatchSchedule& schedule() const { return schedule_; }
  // Each batch's place in the support.
  [[nodiscard]] const Buffer<int>& places() const { return places_; }
  [[nodiscard]] Index slot_of(Index point) const;
  // The sum of the weights over all ranks.
  [[nodiscard]] double size() const { return size_; }

 private:
  struct Selected {
    Index point;
    double weight;
    Point normal;
  };

  Region(const Space& space, const std::vector<int>& batches);
  static Region of(const Space& space, const std::vector<Selected>& selected);

  const Space* space_;
  std::vector<int> place_of_batch_;
  Buffer<int> places_;
  BatchSchedule schedule_;
  Samples support_;
  std::optional<Samples> selection_;
  double size_ = 0;
};

// The given nodes, each at its one position.
Samples node_samples(const Space& space, const std::vector<int>& nodes,
                     const std::vector<Point>& positions);

}  // namespace weft
