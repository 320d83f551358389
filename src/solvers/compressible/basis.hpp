// The small tables of the reference element that the kernels of a compressible flow read.
#pragma once

#include "elements/space/space.hpp"
#include "solvers/compressible/problem.hpp"

namespace weft::compressible {

class BasisTables {
 public:
  BasisTables(const Space& space, Flux volume);
  [[nodiscard]] const kernel::gas::Basis& view() const { return view_; }

 private:
  std::vector<Buffer<double>> tables_;
  kernel::gas::Basis view_{};
};

}  // namespace weft::compressible
