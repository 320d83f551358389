// Evaluates expressions at many fixed points, at the elements' full order.
#pragma once

#include "elements/sampling/sampler.hpp"
#include "mesh/locate.hpp"

namespace weft {

// All members are collective.
class Interpolator {
 public:
  // A point outside the mesh is an InputError at `place`.
  Interpolator(SamplingContext& context, const std::vector<expression::Scalar>& scalars,
               std::span<const Point> points, const Place& place);

  // Gives every rank all the scalars at the first point, then all at the second, and so on.
  std::vector<double> evaluate(Sampler::Moment moment);

 private:
  const Space& space_;
  int components_;
  std::vector<Location> locations_;
  Patch region_;
  Sampler sampler_;
  Kernel<kernel::InterpolateSamples> kernel_;
  Buffer<double> at_nodes_;
  // For this rank's points.
  Buffer<int> first_slots_;
  Buffer<double> bases_;
  Buffer<double> at_points_;
};

}  // namespace weft
