// Sums the flow through some nodes of a boundary.
#pragma once

#include "kernel/functions.hpp"

namespace weft::kernel {

// What goes out, what comes in, and the speed times each node's doubtful area.
struct SumFlows {
  const double* velocity;
  Index stride;
  int dimension;
  const int* nodes;
  const double* areas;  // For each node, a vector along the normal, and then the doubtful area.

  WEFT_FUNCTION Sums<3> operator()(Index i) const {
    const double* area = areas + i * (dimension + 1);
    double flow = 0;
    double square = 0;
    for (int c = 0; c < dimension; ++c) {
      const double speed = velocity[nodes[i] + c * stride];
      flow += area[c] * speed;
      square += speed * speed;
    }
    return {{{flow > 0 ? flow : 0, flow < 0 ? -flow : 0, area[dimension] * sqrt(square)}}};
  }
};

}  // namespace weft::kernel
