// Block Jacobi on lines of nodes. It solves exactly for the coupling through a stack of thin
// elements, which is what smoothers and the diagonal are slow on.
#pragma once

#include "elements/solvers/lines/lines.kernel.hpp"
#include "elements/space/boundary.hpp"

namespace weft {

// For vectors of float or of double. All members are collective, and the order is at least 2.
template <class Real>
class LineSolver {
 public:
  LineSolver(Space& space, const std::vector<int>& fixed, int components);

  void factor(const kernel::LineTerms& terms);
  // Zero at fixed nodes. `norm` is about the size of the residual or of the result. A constraint on
  // `sliding` nodes is met exactly at the thin end of a line, and only by projection elsewhere.
  void solve(Vector<Real>& result, const Vector<Real>& residual, double norm = 1,
             const Constraints<Real>* sliding = nullptr);

  // By node: the stiffness's diagonal less the part along its line, or zero where it is fixed.
  [[nodiscard]] const Vector<float>& across() const { return across_; }
  // On a GPU, for one component whose nodes have no copies: solves and takes a smoother's step.
  void step(const kernel::LineStep<Real>& how, Vector<Real>& scratch, const Vector<Real>& residual);

 private:
  [[nodiscard]] kernel::LineTables tables();

  std::shared_ptr<NodeExchange<Real>> exchange_;
  Kernel<kernel::FactorLinesArguments> factor_;
  Kernel<kernel::SolveLinesArguments<Real>> solve_;
  Buffer<double> slopes_;
  Buffer<int> first_segments_;
  Buffer<int> nodes_;
  Buffer<float> conductances_;
  Vector<float> across_;
  Buffer<float> inverse_pivots_;
  Buffer<float> multipliers_;
  Buffer<float> halfway_;
};

}  // namespace weft
