#include "coarse/coarse_solver.hpp"

#include <fmt/core.h>

#include <limits>

#include "base/errors.hpp"
#include "coarse/methods.hpp"

namespace weft {
namespace {

// About the factor of a cube of 17³ nodes or a square of 200². Not far beyond, factoring takes half
// a second, and in 3D a solve takes longer than multigrid's.
constexpr std::int64_t small_factor = 1'600'000;

}  // namespace

std::unique_ptr<CoarseSolver> make_coarse_solver(const CoarseProblem& problem,
                                                 const Communicator& ranks) {
  const MatrixRows rows = assemble_rows(problem, ranks);
  const bool may_cycle = has_algebraic_multigrid();
  const std::int64_t limit = may_cycle ? small_factor : std::numeric_limits<int>::max();
  if (auto solver = make_cholesky(problem, rows, limit, ranks)) return solver;
  if (may_cycle) return make_algebraic_multigrid(problem, rows, ranks);
  throw SharedError(
      fmt::format("the coarse problem, of {} nodes, is too large to factor\n"
                  "  fix: install hypre (libhypre-dev) and build weft again",
                  problem.total));
}

}  // namespace weft
