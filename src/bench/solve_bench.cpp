#include "bench/solve_bench.hpp"

#include "elements/operators/operators.hpp"
#include "elements/solvers/helmholtz.hpp"

namespace weft {
namespace {

std::optional<double> touched_over_needed(Space& space) {
  const auto helmholtz = operators::helmholtz<double>(space);
  const auto slots = space.seam_slots<double>(1);
  const Field input = operators::noise(space);
  Field output = space.field();
  TouchedBytes touched = space.device().touched_by([&] { helmholtz.add(output, 1, input); });
  if (touched.empty()) return std::nullopt;
  return static_cast<double>(touched[input.data()] + touched[output.data()] +
                             touched[slots->data()]) /
         (2.0 * sizeof(double) * static_cast<double>(space.nodes()));
}

}  // namespace

// What a deep solve takes beyond a shallow one leaves out their beginning and end.
SolveFigures measure_solve(Engine& engine, const Mesh& mesh) {
  Space space(engine, mesh);
  const Algebra algebra(engine);
  std::vector<bool> is_fixed(mesh.boundary_names.size());
  if (!is_fixed.empty()) is_fixed[0] = true;
  HelmholtzSolver solver(space, algebra, {.is_fixed = is_fixed},
                         {.method = KrylovMethod::gmres,
                          .preconditioner = Preconditioner::multigrid,
                          .tolerance = 1e-5});
  const Field noise = operators::noise(space);
  Field b = space.field();
  Field p = space.field();
  const auto solve = [&](double least_fall) {
    algebra.weigh(b, *operators::mass(space), noise);
    const double enough = least_fall * algebra.norm(b);
    const Counts before = engine.device->counts();
    const Stopwatch stopwatch;
    const int iterations = solver.respond(p, b, enough).iterations;
    engine.device->synchronize();
    return SolveFigures{iterations, stopwatch.seconds(), engine.device->counts() - before};
  };
  solve(0);  // Makes its vectors and its graph.
  const SolveFigures shallow = solve(0.5);
  const SolveFigures deep = solve(0);
  return {deep.iterations - shallow.iterations, deep.seconds - shallow.seconds,
          deep.counts - shallow.counts, touched_over_needed(space)};
}

}  // namespace weft
