// Tells how well a step follows the functions of time that drive a system. The host knows that
// exactly, whereas in the fields it hides in the grid's own error if a source is a point.
#pragma once

#include <vector>

#include "expression/host_function.hpp"

namespace weft::equations {

class Forcings {
 public:
  // Takes the largest parts of these that depend on time alone. The end may be infinite.
  Forcings(std::span<const expression::Scalar> formulas, double end);

  // The first term of any one's Taylor series that a scheme of this order misses, over its range.
  [[nodiscard]] double error(double from, double to, int order) const;

 private:
  struct Forcing {
    expression::HostFunction function;
    double range = 0;

    [[nodiscard]] double at(double time) const;
  };

  std::vector<Forcing> forcings_;
};

}  // namespace weft::equations
