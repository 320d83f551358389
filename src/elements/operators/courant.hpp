// The rate at which a flow crosses the spaces between nodes.
#pragma once

#include "elements/operators/element_operator.hpp"
#include "linear/algebra.hpp"

namespace weft {

class CourantRate {
 public:
  CourantRate(Space& space, const Algebra& algebra);

  // Collective. The largest sum, over an element's axes, of speed / node spacing.
  double operator()(const Field& velocity);

 private:
  Space& space_;
  const Algebra& algebra_;
  ElementOperator<double> rates_;
  Vector<double> by_line_;
};

}  // namespace weft
