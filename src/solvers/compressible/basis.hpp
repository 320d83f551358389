// The small tables of the reference element that the kernels of a compressible flow read.
#pragma once

#include "elements/space/space.hpp"
#include "solvers/compressible/problem.hpp"

namespace weft::compressible {

kernel::gas::Basis basis_view(const Space& space, Flux volume, DeviceTables& tables);

}  // namespace weft::compressible
