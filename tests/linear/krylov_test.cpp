#include "linear/krylov.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "linear/projection.hpp"
#include "support/devices.hpp"
#include "support/gpu_compilers.hpp"

namespace weft {
namespace {

// Each rank has its own copy of -x[i-1] + diagonal x[i] - x[i+1], in every component.
class KrylovOnRanks : public testing::TestWithParam<std::string> {
 protected:
  template <class Real>
  [[nodiscard]] AddProduct<Real> product() {
    return [this](Vector<Real>& result, double factor, const Vector<Real>& x) {
      std::vector<Real> sums = result.to_host();
      const std::vector<Real> values = x.to_host();
      for (Index i = 0; i < layout.size(); ++i) {
        if (i % layout.stride() == layout.nodes) continue;
        sums[i] += factor * (diagonal * values[i] - (i > 0 ? values[i - 1] : 0) - values[i + 1]);
      }
      result.upload(sums);
    };
  }

  [[nodiscard]] Vector<double> wave(double frequency, double size = 1) const {
    std::vector<double> values(layout.size());
    for (Index i = 0; i < layout.size(); ++i) {
      if (i % layout.stride() == layout.nodes) continue;
      values[i] = size * std::cos(frequency * static_cast<double>(i * i) + engine.ranks.rank());
    }
    return {*engine.device, layout, values};
  }

  // The error that is left, relative to the solution.
  double solve_for(KrylovSolver& solver, const Vector<double>& exact) {
    Vector<double> x(*engine.device, layout);
    Vector<double> b(*engine.device, layout);
    product<double>()(b, 1, exact);
    convergence = solver.solve(x, b, 1e-13 * algebra.norm(b));
    algebra.combine(x, {1.0 * x, -1.0 * exact});
    return algebra.norm(x) / algebra.norm(exact);
  }

  Engine engine{Communicator::world(), {.device = GetParam()}};
  Algebra algebra{engine};
  Layout layout{.nodes = 101, .owned = 101, .components = 2};
  double diagonal = 2.02;
  Convergence convergence;
  // It differs at every call, as only a flexible method allows.
  Precondition<double> wavering = [this, calls = 0](Vector<double>& z, const Vector<double>& r,
                                                    double) mutable {
    algebra.combine(z, {(1 + ++calls % 3) * r});
  };
};
INSTANTIATE_TEST_SUITE_P(Linear, KrylovOnRanks, testing::ValuesIn(devices_to_test()),
                         named_after_device);

TEST_P(KrylovOnRanks, CombinesAndMultipliesAnyNumberOfVectors) {
  std::deque<Vector<double>> vectors;
  std::vector<Term> terms;
  std::vector<const Vector<double>*> addresses;
  for (int count = 1; count <= 17; ++count) {
    addresses.push_back(&vectors.emplace_back(wave(1, count)));
    terms.push_back(2.0 * vectors.back());
    Vector<double> sum(*engine.device, layout);
    algebra.combine(sum, terms);
    const double unit = algebra.dot(vectors[0], vectors[0]);
    EXPECT_NEAR(algebra.dots(sum, addresses).back() / unit, count * count * (count + 1), 1e-10);
  }
}

TEST_P(KrylovOnRanks, EveryMethodReachesDoublePrecisionInAnyUnits) {
  const Vector<float> inverse(*engine.device, {layout.nodes},
                              std::vector(layout.nodes, 1 / diagonal));
  const auto copy = [](auto& z, const auto& r, double) { z.copy_from(r); };
  std::vector<std::unique_ptr<KrylovSolver>> solvers;
  using enum KrylovMethod;
  for (const KrylovMethod method : {cg, pipelined_cg, gmres, bicgstab}) {
    const bool is_flexible = method == cg || method == gmres;
    solvers.push_back(make_krylov<double>(
        method, algebra, {layout, product<double>(), is_flexible ? wavering : copy}));
    solvers.push_back(
        make_refinement(method, algebra, product<double>(), {layout, product<float>(), copy}));
  }
  solvers.push_back(
      make_diagonal_cg(algebra, layout, product<double>(), product<float>(), inverse));
  for (const auto& solver : solvers) {
    for (const double unit : {1.0, 1e-60, 1e60}) {
      EXPECT_LT(solve_for(*solver, wave(0.3, unit)), 1e-10);
      EXPECT_LT(convergence.iterations, 500);
    }
    solve_for(*solver, wave(0.3, std::nan("")));
    EXPECT_TRUE(std::isnan(convergence.residual));
    EXPECT_EQ(convergence.iterations, 0);
  }
}

TEST_P(KrylovOnRanks, ProjectionFindsWhatTheLastSolutionsSpan) {
  Projection projection(algebra, 3, product<double>());
  Vector<double> x(*engine.device, layout);
  Vector<double> b(*engine.device, layout);
  for (const double frequency : {0.1, 0.2, 0.3, 0.3, 0.4}) projection.remember(wave(frequency), b);
  const auto left_over = [&](double first, double second) {
    const std::array waves{wave(first), wave(second)};
    algebra.combine(x, {2.0 * waves[0], -3.0 * waves[1]});
    b.zero();
    product<double>()(b, 1, x);
    const double before = algebra.norm(b);
    projection.guess(x, b);
    return algebra.norm(b) / before;
  };
  EXPECT_LT(left_over(0.3, 0.4), 1e-11);
  EXPECT_GT(left_over(0.2, 0.4), 0.1);
}

TEST(Krylov, CompilesForGpus) {
  Engine engine(Communicator::self(), {.device = "cpu"});
  Algebra algebra(engine);
  const Layout layout{.nodes = 1, .owned = 1};
  const Vector<float> inverse(*engine.device, layout);
  make_diagonal_cg(algebra, layout, {}, {}, inverse);
  make_refinement(KrylovMethod::cg, algebra, {}, {layout});
  for (const char* architecture : {"sm_90", "gfx90a"}) {
    expect_compiles_for_gpus(engine.device->requests(), architecture, Spills::forbidden);
  }
}

}  // namespace
}  // namespace weft
