// A Runge-Kutta method as the stages that the kernels take.
#pragma once

#include <vector>

#include "solvers/compressible/arguments.kernel.hpp"
#include "systems/runge_kutta.hpp"

namespace weft::compressible {

// For a step of 1.
struct TimedStage {
  kernel::gas::Stage stage;
  double time;
};

// It must need only one register beside the state.
inline std::vector<TimedStage> stages_of(const RungeKutta& method) {
  using enum kernel::gas::Stage::Form;
  std::vector<TimedStage> stages;
  for (const auto& [time, advance, weight, keep] : method.stages) {
    stages.push_back(
        {method.form == RungeKutta::Form::low_storage
             ? kernel::gas::Stage{low_storage, keep, advance, weight}
             : kernel::gas::Stage{stages.empty() ? convex_first : convex, 1 - weight, advance},
         time});
  }
  return stages;
}

}  // namespace weft::compressible
