// The universe's fields on an ordinary grid, where monitors, probes and ParaView output find them.
// A case that has none of those pays nothing for it.
#pragma once

#include <memory>
#include <vector>

#include "grids/sampling/evaluator.hpp"
#include "simulation/solver.hpp"
#include "solvers/cosmology/gravity.hpp"
#include "solvers/cosmology/mirror.kernel.hpp"

namespace weft::cosmology {

class Mirror final : public expression::Evaluator {
 public:
  using Scalars = std::vector<expression::Scalar>;

  // Adds phi, chi, B and T00 to the scope. The others must outlive it.
  Mirror(Universe& universe, Gravity& gravity, expression::Scope& scope);

  [[nodiscard]] const std::vector<NamedField>& fields() const { return fields_; }
  [[nodiscard]] const grids::Block& block() const { return store_.block(); }

  expression::Probe prepare_reduction(const Scalars& scalars, expression::Reduction reduction,
                                      const std::string& boundary) override;
  expression::Probe prepare_point(const Scalars& scalars, const expression::Point& point,
                                  const Place& place) override {
    return prepare_points(scalars, {&point, 1}, place);
  }
  expression::Probe prepare_points(const Scalars& scalars,
                                   std::span<const expression::Point> points,
                                   const Place& place) override;
  std::unique_ptr<grids::Readout> prepare_output(const Scalars& scalars);

 private:
  class RefreshingSampler;

  void refresh();
  void prepare();
  expression::Probe refreshing(expression::Probe probe);

  Universe& universe_;
  Gravity& gravity_;
  grids::Store store_;
  std::vector<NamedField> fields_;
  std::vector<grids::Resident> residents_;
  grids::GridEvaluator evaluator_;
  Kernel<kernel::MirrorArguments<void>> copy_;
  std::int64_t shown_cycle_ = -1;
};

}  // namespace weft::cosmology
