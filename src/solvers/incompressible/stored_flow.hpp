// A flow and its past in a checkpoint.
#pragma once

#include "solvers/incompressible/flow.hpp"

namespace weft::incompressible {

// Both are collective.
void save_flow(CheckpointWriter& checkpoint, const Setting& setting, const Flow& flow);
void restore_flow(const CheckpointReader& checkpoint, const Setting& setting, Flow& flow,
                  double time);

}  // namespace weft::incompressible
