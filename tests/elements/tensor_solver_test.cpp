#include "elements/solvers/tensor_solver.hpp"

#include <gtest/gtest.h>

#include "elements/operators/operators.hpp"
#include "elements/solvers/axis_transform.hpp"
#include "mesh/box.hpp"

namespace weft {
namespace {

class TensorSolverOnRanks : public testing::Test {
 protected:
  // Of a solve for noise, against the operator. Infinite if there is no direct solver.
  double residual_on(const Mesh& mesh, const std::vector<std::string>& held = {}) {
    Space space(engine, mesh);
    std::vector<bool> is_fixed;
    is_fixed.reserve(mesh.boundary_names.size());
    for (const std::string& name : mesh.boundary_names)
      is_fixed.push_back(std::ranges::count(held, name) > 0);
    const ConstrainedNodes fixed = fixed_nodes(space, is_fixed);
    const auto solver = TensorSolver::make(space, algebra, fixed, 1, 1000);
    if (!solver) return std::numeric_limits<double>::infinity();
    EXPECT_EQ(solver->is_free(), held.empty());

    const Constraints<double> constraints(space.device(), fixed, 1);
    Field b = operators::noise(space);
    algebra.weigh(b, *operators::mass(space), b);
    constraints.apply(b);
    const double norm = algebra.norm(b);
    Field u = space.field();
    solver->precondition(u, b, {.diffusivity = 0.3, .rate = 2});
    operators::helmholtz<double>(space).add(b, -0.3, u, -2);
    constraints.apply(b);
    return algebra.norm(b) / norm;
  }

  Mesh box(const Box& shape, int order) { return make_box(shape, order, engine.ranks); }

  Engine engine{Communicator::world(),
                {.device = "cpu", .threads = 2, .tuning = {.measure = false}}};
  Algebra algebra{engine};
};

TEST_F(TensorSolverOnRanks, InvertsEqualPeriodicElements) {
  for (const int order : {6, 7}) {
    for (const int count : {8, 11}) {
      const Box shape{.dimension = 2,
                      .min = {-3, 5, 0},
                      .max = {4, 7, 1},
                      .elements = {count, 9, 1},
                      .periodic = {true, true, false}};
      EXPECT_LT(residual_on(box(shape, order)), 1e-11) << count << " of order " << order;
    }
  }
}

TEST_F(TensorSolverOnRanks, InvertsEveryKindOfAxisAtOnce) {
  Box shape{.max = {3, 1, 2}, .elements = {11, 5, 3}, .periodic = {true, false, false}};
  shape.edges[2] = [](double z) { return z * z; };
  EXPECT_LT(residual_on(box(shape, 4), {"ymin", "ymax", "zmax"}), 1e-11);

  shape.elements = {2, 5, 10};
  shape.edges = {};
  shape.periodic = {false, true, true};
  EXPECT_LT(residual_on(box(shape, 4), {"xmin"}), 1e-11);
}

TEST_F(TensorSolverOnRanks, NeedsNoElementOnEveryRank) {
  EXPECT_LT(residual_on(box({.periodic = {false, false, true}}, 4), {"ymin"}), 1e-11);
}

TEST_F(TensorSolverOnRanks, StepsAsideIfOneElementIsBent) {
  Mesh mesh = box({.dimension = 2, .elements = {4, 3, 1}}, 6);
  if (engine.ranks.is_root()) mesh.points[8][0] += 1e-9;
  EXPECT_TRUE(std::isinf(residual_on(mesh)));
}

TEST_F(TensorSolverOnRanks, CostsLessForEachSymmetry) {
  const Mesh mesh = box({}, 1);
  const Space space(engine, mesh);
  TensorGrid::Axis axis{{0, 1, 2, 3, 4, 5, 6, 7, 8}, true, 56};
  EXPECT_LT(transform_cost(space, axis, {}), 28);
  axis.edges = {0, 0.5, 2, 3, 4, 5, 6, 7.5, 8};
  EXPECT_EQ(transform_cost(space, axis, {}), 28);
  axis.edges[1] += 1e-12;
  EXPECT_EQ(transform_cost(space, axis, {}), 56);
}

}  // namespace
}  // namespace weft
