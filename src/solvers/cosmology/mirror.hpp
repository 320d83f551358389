// The universe's fields on an ordinary grid, where the outputs that all solvers have find them. A
// case that has none of those pays nothing for it.
#pragma once

#include "domains/on_grids/on_grid.hpp"
#include "solvers/cosmology/gravity.hpp"
#include "solvers/cosmology/mirror.kernel.hpp"

namespace weft::cosmology {

class Mirror {
 public:
  // Adds phi, chi, B and T00 to the scope. The others must outlive it.
  Mirror(Universe& universe, Gravity& gravity, expression::Scope& scope);

  [[nodiscard]] Discretisation& domain() { return domain_; }

 private:
  void prepare();
  void refresh();

  Universe& universe_;
  Gravity& gravity_;
  OnGrid domain_;
  Kernel<kernel::MirrorArguments<void>> copy_;
  std::int64_t shown_cycle_ = -1;
};

}  // namespace weft::cosmology
