#include "solvers/equations/stable_step.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "expression/rewrite.hpp"
#include "simulation/case/case_file.hpp"
#include "simulation/in_scratch_folder.hpp"
#include "solvers/equations/equations.hpp"
#include "solvers/equations/stable_step/initial_maxima.hpp"

namespace weft::equations {
namespace {

using expression::Scalar;
using testing::HasSubstr;
using Settings = std::vector<std::string>;

// Where RK4's region of stability ends, along each axis.
constexpr double real_reach = 2.785;
constexpr double imaginary_reach = 2.828;
constexpr double spacing = 0.01;

// The state stays the initial one, so that no kernel is needed.
class InitialState : public expression::Evaluator {
 public:
  explicit InitialState(const GridSystem& system) : system_(system) {}

  expression::Probe prepare_reduction(const std::vector<Scalar>& scalars, expression::Reduction,
                                      const std::string&) override {
    ++reductions;
    return [scalars, this](double time, std::span<const double>) {
      std::vector<Scalar> then = scalars;
      for (Scalar& scalar : then) {
        scalar = rewrite(scalar, [&](const Scalar& node, std::vector<Scalar> arguments) {
          return node == expression::current_time() ? time
                                                    : with_arguments(node, std::move(arguments));
        });
      }
      return initial_maxima(then, system_);
    };
  }
  expression::Probe prepare_points(const std::vector<Scalar>&, std::span<const expression::Point>,
                                   const Place&) override {
    throw std::logic_error("the estimate needs no points");
  }

  int reductions = 0;

 private:
  const GridSystem& system_;
};

class EstimatedStep : public test::InScratchFolder {
 protected:
  // On a periodic unit box.
  Stability limits(int dimension, const std::string& equations, const Settings& settings = {}) {
    const auto list = [&](std::array<const char*, 3> items) {
      std::string text = items[0];
      for (int axis = 1; axis < dimension; ++axis) text += fmt::format(", {}", items[axis]);
      return "[" + text + "]";
    };
    write("case.toml",
          fmt::format("solver = 'equations'\nequations = [{}]\ntime.end = 10\n"
                      "grid = {{min = {}, max = {}, points = {}, periodic = {}, accuracy = 2}}\n",
                      equations, list({"0", "0", "0"}), list({"1", "1", "1"}),
                      list({"100", "100", "100"}), list({"'x'", "'y'", "'z'"})));
    LoadedCase loaded = load_case({"case.toml", settings}, std::vector{equations_solver()}, ranks);
    const GridSystem system = read_grid_system(loaded.input, 1);
    InitialState state(system);
    StableStep estimate(loaded.input, system, state);
    reductions = state.reductions;
    return estimate.limits(0);
  }

  static void expect_near_limit(const StepLimits& limits, double limit, double factor = 2) {
    EXPECT_LT(limits.largest_step, limit);
    EXPECT_GT(limits.largest_step, limit / factor);
  }

  int reductions = 0;
};

TEST_F(EstimatedStep, KnowsTheLimitsOfConstantCoefficientsWithoutAKernel) {
  const double square = spacing * spacing;
  const StepLimits heat = limits(3, "'dt(u) = 2 * laplacian(u)'", {"time.scheme=euler"});
  EXPECT_NEAR(heat.stable_step, square / 12, 1e-12);
  expect_near_limit(heat, square / 12, 1.2);
  EXPECT_TRUE(heat.are_final);
  EXPECT_EQ(heat.warning, "");
  EXPECT_EQ(reductions, 0);

  expect_near_limit(limits(1, "'dt(u) = laplacian(u)'", {"grid.accuracy=8"}),
                    real_reach * square * 315 / 2048, 1.2);
  expect_near_limit(limits(1, "'dt(u) = -ddx(laplacian(u))'"),
                    imaginary_reach * square * spacing / 2.598, 1.2);
  const StepLimits wave = limits(2, "'dt(h) = v', 'dt(v) = 9 * laplacian(h)'");
  expect_near_limit(wave, imaginary_reach * spacing / (3 * std::sqrt(8)), 1.2);
  EXPECT_NEAR(wave.courant_rate, 6 / spacing, 1e-9);

  // The CFL limits of upwinding at first, third and fifth order.
  const std::string advection = "'dt(u) = -advect([-1], u)'";
  expect_near_limit(limits(1, advection, {"time.scheme=euler"}), spacing);
  expect_near_limit(limits(1, advection, {"time.scheme=rk2", "grid.accuracy=4"}), 0.87 * spacing);
  expect_near_limit(limits(1, advection, {"time.scheme=ssprk3", "grid.accuracy=6"}),
                    1.43 * spacing);
  expect_near_limit(limits(1, advection, {"grid.accuracy=4"}), 1.745 * spacing);
}

TEST_F(EstimatedStep, FindsTheSpeedsOfAGasInAnyUnits) {
  const std::string gas = "'u = m / rho', 'p = 0.4 * (E - dot(m, u) / 2)', ";
  const std::string central =
      "'dt(rho) = -div(m)', 'dt(m) = -div(outer(m, u)) - grad(p)', 'dt(E) = -div((E + p) * u)'";
  const std::string limited =
      "'s = norm(u) + sqrt(1.4 * p / rho)', 'dt(rho) = -limited_div(m, rho, s)', "
      "'dt(m) = -limited_div(outer(m, u) + p * identity(), m, s)', 'dt(E) = -limited_div((E + p) * "
      "u, E, s)'";
  for (const auto& [density, sound, mach] :
       {std::array{1., 1., 0.}, {1e-20, 3e4, 0.5}, {1e3, 1.5, 8.}}) {
    const double speed = mach * sound;
    const Settings state{
        fmt::format("initial.rho={:e}", density),
        fmt::format("initial.m=[{:e}, {:e}]", 0.6 * speed * density, -0.8 * speed * density),
        fmt::format("initial.E={:e}", density * (sound * sound / 0.56 + speed * speed / 2))};
    const StepLimits found = limits(2, gas + central, state);
    EXPECT_NEAR(found.courant_rate * spacing / (1.4 * speed + 2 * sound), 1, 1e-4);
    expect_near_limit(found, imaginary_reach * spacing / (1.4 * speed + std::sqrt(2) * sound), 1.2);
    EXPECT_FALSE(found.are_final);
    EXPECT_EQ(reductions, 1);

    const StepLimits shocks = limits(2, gas + limited, state);
    EXPECT_NEAR(shocks.courant_rate / found.courant_rate, 1, 1e-9);
    expect_near_limit(shocks, spacing / (2 * (speed + sound)));
  }
}

TEST_F(EstimatedStep, FollowsDefinitionsNestedDerivativesAndLongCycles) {
  const double curvature = 4 / (spacing * spacing);
  expect_near_limit(
      limits(1, "'dt(c) = laplacian(mu)', 'mu = c^3 - c - 1e-4 * laplacian(c)'", {"initial.c=1"}),
      real_reach / (2 * curvature + 1e-4 * curvature * curvature), 1.2);
  const StepLimits layers = limits(1, "'dt(u) = div(if(x < 0.3, 5, 1) * grad(u))'");
  expect_near_limit(layers, real_reach / (5 * curvature), 1.2);
  EXPECT_TRUE(layers.are_final);
  expect_near_limit(limits(1, "'dt(a) = b', 'dt(b) = c', 'dt(c) = laplacian(a)'"),
                    2.6 / std::cbrt(curvature));
}

TEST_F(EstimatedStep, TellsTheGridsShareFromThatOfReactions) {
  EXPECT_EQ(limits(1, "'dt(E) = -E / 5'").largest_step, 0.1);
  const Stability spring = limits(1, "'dt(a) = 1e6 * b', 'dt(b) = -1e-2 * a'");
  expect_near_limit(spring, imaginary_reach / 100, 1.2);
  EXPECT_EQ(spring.grid_rate, 0);
  EXPECT_NEAR(limits(1, "'dt(u) = 1e-4 * laplacian(u) - 1000 * u'").grid_rate, 4 / real_reach,
              1e-9);
}

TEST_F(EstimatedStep, WarnsOfSchemesThatAmplifyWaves) {
  for (const std::string scheme : {"time.scheme=euler", "time.scheme=rk2"}) {
    EXPECT_THAT(limits(1, "'dt(u) = -ddx(u)'", {scheme}).warning, HasSubstr("amplifies waves"));
    EXPECT_THAT(limits(1, "'dt(u) = -u * ddx(u)'", {scheme, "time.step=1e-3"}).warning,
                HasSubstr("amplifies waves"));
  }
  EXPECT_EQ(limits(1, "'dt(u) = -ddx(u)'").warning, "");
  const StepLimits damped =
      limits(1, "'dt(u) = -ddx(u) + 1e-3 * laplacian(u)'", {"time.scheme=euler"});
  EXPECT_EQ(damped.warning, "");
  expect_near_limit(damped, 2e-3);
}

TEST_F(EstimatedStep, JudgesAFixedStepOnTheHost) {
  const StepLimits found =
      limits(1, "'dt(u) = -u * ddx(u)'", {"time.step=1", "initial.u=2 * sin(2 * pi * x)"});
  EXPECT_NEAR(found.stable_step, imaginary_reach * spacing / 2, 1e-5);
  EXPECT_TRUE(found.are_final);
  EXPECT_EQ(reductions, 0);
}

}  // namespace
}  // namespace weft::equations
