// Turns a solver's own estimate of its step into the steps to take, and tells the user of it.
#pragma once

#include <string>
#include <vector>

#include "simulation/step_control.hpp"

namespace weft {

// For an automatic step.
double estimated_step(const StepRule& rule, const StepLimits& limits);

// For the log: the estimated step and any warnings, also of a fixed step that seems too large.
std::vector<std::string> describe_step(const StepRule& rule, const StepLimits& limits);
// The likely cause of a divergence and its fix, each on a new line.
std::string diagnose_step(const StepRule& rule, const StepLimits& limits);

}  // namespace weft
