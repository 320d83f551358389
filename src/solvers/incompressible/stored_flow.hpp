// A flow and its past in a checkpoint.
#pragma once

#include "solvers/incompressible/flow.hpp"

namespace weft::incompressible {

// Both are collective.
void save_flow(CheckpointWriter& checkpoint, const Context& context, const Flow& flow);
void restore_flow(const CheckpointReader& checkpoint, const Context& context, Flow& flow,
                  double time);

}  // namespace weft::incompressible
