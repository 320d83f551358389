// The bottom of a multigrid cycle: the Laplacian on a mesh's corners, solved outright or nearly so.
#pragma once

#include "coarse/coarse_solver.hpp"
#include "coarse/substructures.hpp"
#include "elements/solvers/multigrid.kernel.hpp"
#include "elements/space/space.hpp"

namespace weft {

// All members but is_on_host are collective.
class CoarseLevel {
 public:
  // `corners` has order 1. The integrals use the geometry and the quadrature of `finer`, on the
  // same elements.
  CoarseLevel(Space& corners, const Space& finer, const std::vector<int>& fixed);

  // Uses up the residual. The device does what `meanwhile` launches while the host works.
  void solve(const std::function<void()>& meanwhile);
  [[nodiscard]] bool is_on_host() const { return on_device_ == nullptr; }

  Vector<float> residual;
  Vector<float> solution;

 private:
  struct Element;

  void prepare_host(const std::vector<Element>& elements);
  [[nodiscard]] std::function<void()> plan_for_device(const std::vector<Element>& elements);
  void choose(const std::vector<Element>& elements, const std::function<void()>& prepare_device);
  void solve_on_host(const std::function<void()>& meanwhile);
  void solve_on_device(const std::function<void()>& meanwhile);
  [[nodiscard]] std::vector<double> fetch_residual(const std::function<void()>& meanwhile);

  Space& space_;
  bool is_singular_;
  std::unique_ptr<CoarseSolver> on_host_;
  std::unique_ptr<SubstructureSolver<float>> on_device_;
  // Where a node has copies, on other ranks or on turned sides, each rank solves the whole problem
  // by global numbers.
  Buffer<float> whole_residual_;
  Buffer<float> whole_solution_;
  Buffer<int> numbers_;
  Kernel<kernel::PickValues> pick_;
};

}  // namespace weft
