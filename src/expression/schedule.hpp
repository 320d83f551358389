// Lists the distinct subexpressions of some scalars, each after those that it needs.
#pragma once

#include <span>
#include <vector>

#include "expression/scalar.hpp"

namespace weft::expression {

struct Schedule {
  struct Step {
    Scalar scalar;
    std::vector<int> operands;  // The steps that give its arguments.
  };

  std::vector<Step> steps;
  std::vector<int> results;  // The step that gives each scalar.
};

Schedule schedule(std::span<const Scalar> scalars);
// Which steps the results need outside all derivatives.
std::vector<bool> outer_steps(const Schedule& plan);

}  // namespace weft::expression
