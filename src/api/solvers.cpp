#include "api/solvers.hpp"

#include "solvers/compressible/compressible.hpp"
#include "solvers/cosmology/cosmology.hpp"
#include "solvers/equations/equations.hpp"
#include "solvers/incompressible/incompressible.hpp"

namespace weft {

std::vector<SolverKind> all_solvers() {
  return {incompressible_solver(), compressible_solver(), equations_solver(), cosmology_solver()};
}

}  // namespace weft
