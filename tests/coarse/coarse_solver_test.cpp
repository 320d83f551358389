#include "coarse/coarse_solver.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <limits>
#include <set>

#include "coarse/methods.hpp"

namespace weft {
namespace {

// The Laplacian of a grid of nodes, whose links are dealt out to every rank but the second. Unless
// it is singular, its first row of nodes is held at zero. One more node has no entries.
CoarseProblem grid_problem(std::array<std::int64_t, 3> size, bool singular) {
  const Communicator ranks = Communicator::world();
  const std::int64_t nodes = size[0] * size[1] * size[2];
  const std::array<std::int64_t, 3> strides{1, size[0], size[0] * size[1]};
  CoarseProblem problem{.total = nodes + 1, .singular = singular};
  if (ranks.rank() == 1) return problem;

  const auto add = [&](std::int64_t row, std::int64_t column, double value) {
    if (singular || std::min(row, column) >= size[0]) {
      problem.entries.push_back({row, column, value});
    }
  };
  std::set<std::int64_t> numbers{nodes};
  for (std::int64_t node = 0; node < nodes; ++node) {
    const std::int64_t rank = node * ranks.size() / nodes;
    if ((rank == 1 ? 0 : rank) != ranks.rank()) continue;
    for (int axis = 0; axis < 3; ++axis) {
      if (node / strides[axis] % size[axis] == size[axis] - 1) continue;
      const std::int64_t next = node + strides[axis];
      numbers.insert({node, next});
      add(node, node, 1);
      add(next, next, 1);
      add(node, next, -1);
      add(next, node, -1);
    }
  }
  problem.numbers.assign(numbers.rbegin(), numbers.rend());
  return problem;
}

// Vectors here are whole, on every rank.
using Vector = std::vector<double>;

Vector multiply(const CoarseProblem& problem, const Vector& x) {
  Vector product(x.size());
  for (const auto& [row, column, value] : problem.entries) product[row] += value * x[column];
  Communicator::world().reduce(product, Combine::sum);
  return product;
}

Vector solve(CoarseSolver& solver, const CoarseProblem& problem, const Vector& right_side) {
  Vector own(problem.numbers.size());
  for (std::size_t i = 0; i < own.size(); ++i) own[i] = right_side[problem.numbers[i]];
  solver.solve(own);
  Vector whole(right_side.size(), -HUGE_VAL);
  for (std::size_t i = 0; i < own.size(); ++i) whole[problem.numbers[i]] = own[i];
  Communicator::world().reduce(whole, Combine::max);
  for (std::size_t i = 0; i < own.size(); ++i) EXPECT_EQ(own[i], whole[problem.numbers[i]]);
  return whole;
}

double dot(const Vector& a, const Vector& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

Vector wave(std::int64_t size, double frequency) {
  Vector values(size);
  for (std::int64_t i = 0; i < size; ++i) values[i] = std::cos(frequency * static_cast<double>(i));
  return values;
}

enum class CoarseMethod : std::uint8_t { cholesky, multigrid };

std::unique_ptr<CoarseSolver> solver_by(CoarseMethod method, const CoarseProblem& problem) {
  const Communicator ranks = Communicator::world();
  const MatrixRows rows = assemble_rows(problem, ranks);
  if (method == CoarseMethod::multigrid) return make_algebraic_multigrid(problem, rows, ranks);
  return make_cholesky(problem, rows, std::numeric_limits<int>::max(), ranks);
}

void expect_solves(CoarseMethod method, bool singular, double tolerance) {
  SCOPED_TRACE(singular ? "singular" : "definite");
  const CoarseProblem problem = grid_problem({13, 11, 9}, singular);
  const auto solver = solver_by(method, problem);

  const Vector exact = wave(problem.total, 0.003);
  Vector right_side = multiply(problem, exact);
  for (double& value : right_side) value += singular ? 5 : 0;
  right_side.back() = 7;
  Vector error = solve(*solver, problem, right_side);
  EXPECT_EQ(error.back(), 0);
  for (std::size_t i = 0; i < error.size(); ++i) error[i] -= exact[i];
  const double energy = dot(exact, multiply(problem, exact));
  EXPECT_LT(dot(error, multiply(problem, error)), tolerance * energy);

  const Vector a = wave(problem.total, 0.01);
  const Vector b = wave(problem.total, 0.012);
  const double forward = dot(a, solve(*solver, problem, b));
  EXPECT_NEAR(dot(b, solve(*solver, problem, a)), forward, 1e-8 * std::abs(forward));
  EXPECT_EQ(dot(a, solve(*solver, problem, b)), forward);
}

TEST(CoarseOnRanks, CholeskyIsExactAndSymmetric) {
  for (const bool singular : {false, true}) expect_solves(CoarseMethod::cholesky, singular, 1e-14);
}

TEST(CoarseOnRanks, MultigridCutsTheErrorTenfoldAndIsSymmetric) {
  if (!has_algebraic_multigrid()) GTEST_SKIP() << "built without hypre";
  for (const bool singular : {false, true}) expect_solves(CoarseMethod::multigrid, singular, 1e-2);
}

TEST(CoarseOnRanks, ProblemsWithNothingToSolveGiveZero) {
  const CoarseProblem periodic{1, {0}, {{0, 0, 1}, {0, 0, -1}}, true};
  const CoarseProblem all_held{2, {0, 1}, {}, false};
  for (const CoarseMethod method : {CoarseMethod::cholesky, CoarseMethod::multigrid}) {
    if (method == CoarseMethod::multigrid && !has_algebraic_multigrid()) continue;
    EXPECT_EQ(solve(*solver_by(method, periodic), periodic, {3}), Vector{0});
    EXPECT_EQ(solve(*solver_by(method, all_held), all_held, {3, 4}), Vector(2));
    solver_by(method, {})->solve({});
  }
}

TEST(Coarse, EachPieceOfASingularProblemIsPinned) {
  CoarseProblem problem{.total = 4, .numbers = {0, 1, 2, 3}, .singular = true};
  for (const int i : {0, 1, 2, 3}) {
    problem.entries.insert(problem.entries.end(), {{i, i, 2}, {i, i ^ 1, -2}});
  }
  Vector values{1, -1, 6, -6};
  make_coarse_solver(problem, Communicator::self())->solve(values);
  EXPECT_NEAR(values[0] - values[1], 0.5, 1e-15);
  EXPECT_NEAR(values[2] - values[3], 3, 1e-15);
}

TEST(Coarse, TheSizeOfTheFactorChoosesTheMethod) {
  if (!has_algebraic_multigrid()) GTEST_SKIP() << "built without hypre";
  const auto chosen = [](std::array<std::int64_t, 3> size) {
    return make_coarse_solver(grid_problem(size, true), Communicator::world())->name();
  };
  EXPECT_EQ(chosen({17, 17, 17}), "cholesky");
  EXPECT_EQ(chosen({180, 180, 1}), "cholesky");
  EXPECT_EQ(chosen({32, 32, 32}), "boomeramg");
}

}  // namespace
}  // namespace weft
