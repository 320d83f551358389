// Evaluates expressions on a grid: as monitors, at points, and for output.
#pragma once

#include <memory>

#include "expression/evaluator.hpp"
#include "grids/sweeps/runner.hpp"
#include "grids/sampling/readout.hpp"

namespace weft::grids {

// All members are collective. What they prepare refers to the evaluator, which must outlive it.
class GridEvaluator final : public expression::Evaluator {
 public:
  using Scalars = std::vector<Scalar>;
  using Point = expression::Point;

  GridEvaluator(Store& store, std::vector<Resident> residents, std::vector<Variable> defined,
                std::vector<Medium> media = {});

  // Sums are trapezoidal.
  expression::Probe prepare_reduction(const Scalars& scalars, expression::Reduction reduction,
                                      const std::string& boundary) override;
  expression::Probe prepare_point(const Scalars& scalars, const Point& point,
                                  const Place& place) override {
    return prepare_points(scalars, {&point, 1}, place);
  }
  expression::Probe prepare_points(const Scalars& scalars, std::span<const Point> points,
                                   const Place& place) override;
  std::unique_ptr<Readout> prepare_output(const Scalars& scalars);

 private:
  class Measurement;
  class Output;

  Store& store_;
  Runner runner_{store_};
  std::vector<Resident> residents_;
  std::vector<Variable> defined_;
  std::vector<Medium> media_;
};

}  // namespace weft::grids
