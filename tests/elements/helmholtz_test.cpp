#include "elements/solvers/helmholtz.hpp"

#include <gtest/gtest.h>

#include "elements/meshes.hpp"
#include "elements/operators/operators.hpp"
#include "mesh/box.hpp"

namespace weft {
namespace {

// u = 1 + x² + x y under a diffusivity of 2 + x, on a box that is sheared and bent. It is given on
// xmin, has a Robin condition on xmax, and a flux on the rest.
class HelmholtzOnRanks : public testing::TestWithParam<Preconditioner> {
 protected:
  using Scalar = expression::Scalar;

  static Mesh bent(Mesh box) {
    for (Point& point : box.points) point[0] += 0.3 * point[1] * point[1];
    return box;
  }

  HelmholtzTerm term(const Scalar& value) {
    Field& local = fields.emplace_back(space.local_field());
    Field& integral = fields.emplace_back(space.field());
    Field& mean = fields.emplace_back(space.field());
    evaluator.prepare_local({value})(local, 0);
    evaluator.prepare_integration(1)(integral, local);
    algebra.weigh(mean, *operators::inverse_mass(space), integral);
    return {.local = &local, .mean = &mean, .integral = &integral};
  }

  double error_with(const Scalar& capacity, const Scalar& absorption) {
    constexpr double rate = 7;
    const Scalar flux = (2 + x) * ((2 * x + y) * expression::normal(0) + x * expression::normal(1));
    const BoundaryLoad load(space, evaluator, {{}, {flux + 5 * exact}, {flux}, {flux}});
    const BoundaryLoad loss(space, evaluator, {{}, {5}, {}, {}});
    HelmholtzSolver solver(space, algebra,
                           {.capacity = capacity == 0 ? HelmholtzTerm{} : term(capacity),
                            .diffusivity = term(2 + x),
                            .absorption = term(absorption),
                            .is_fixed = {true, false, false, false},
                            .load = &load,
                            .loss = &loss},
                           {.preconditioner = GetParam(), .tolerance = 1e-11});
    Field u = space.field();
    Field b = space.field();
    const Field start = space.field();
    evaluator.prepare_assignment({(rate * capacity + absorption) * exact - (4 + 4 * x + y)})(b, 0);
    algebra.weigh(b, *operators::mass(space), b);
    GivenValues(space, evaluator, {{exact}, {}, {}, {}}).assign(u, 0);
    solver.update(0, rate, true);
    EXPECT_FALSE(solver.solve(u, b, {.previous = &start}).has_failed);

    evaluator.prepare_assignment({exact})(b, 0);
    algebra.combine(u, {1.0 * u, -1.0 * b});
    return algebra.largest_magnitude(u);
  }

  Engine engine{Communicator::world(), {.device = "cpu", .tuning = {.measure = false}}};
  Algebra algebra{engine};
  Mesh mesh = bent(make_box({.dimension = 2, .elements = {3, 3, 1}}, 6, engine.ranks));
  Space space{engine, mesh};
  ElementEvaluator evaluator{space, algebra};
  std::deque<Field> fields;
  Scalar x = expression::position(0);
  Scalar y = expression::position(1);
  Scalar exact = 1 + x * x + x * y;
};
INSTANTIATE_TEST_SUITE_P(Elements, HelmholtzOnRanks,
                         testing::Values(Preconditioner::automatic, Preconditioner::multigrid,
                                         Preconditioner::jacobi));

TEST_P(HelmholtzOnRanks, TakesEveryTermAtOnce) { EXPECT_LT(error_with(1 + 100 * y, x * x), 1e-7); }
TEST_P(HelmholtzOnRanks, NeedsNoCapacity) { EXPECT_LT(error_with(0, x * x), 1e-7); }

}  // namespace
}  // namespace weft
