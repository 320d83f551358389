#include "systems/runge_kutta.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <complex>

namespace weft {
namespace {

using Complex = std::complex<double>;

Complex after_step(const RungeKutta& method, Complex start, double time, double step, auto rate) {
  Complex u = start;
  Complex kept = 0;
  for (const auto& [offset, advance, weight, keep] : method.stages) {
    const Complex change = step * rate(u, time + offset * step);
    if (method.form == RungeKutta::Form::convex) {
      u = start + weight * (u + advance * change - start);
    } else if (method.form == RungeKutta::Form::classical) {
      kept += weight * change;
      u = start + advance * change;
    } else {
      kept = keep * kept + advance * change;
      u += weight * kept;
    }
  }
  return method.form == RungeKutta::Form::classical ? start + kept : u;
}

TEST(RungeKutta, EachMethodHasItsOrder) {
  for (const RungeKutta& method : runge_kutta::methods) {
    const auto error_with = [&](int steps) {
      Complex u = 1;
      for (int i = 0; i < steps; ++i) {
        u = after_step(method, u, 1.0 * i / steps, 1.0 / steps,
                       [](Complex v, double t) { return -std::exp(t) * v * v; });
      }
      return std::abs(u - std::exp(-1));
    };
    EXPECT_NEAR(std::log2(error_with(100) / error_with(200)), method.order, 0.1) << method.name;
  }
}

TEST(RungeKutta, EachIsStableUpToItsReachAndNoFurther) {
  for (const RungeKutta& method : runge_kutta::methods) {
    const auto growth = [&](Complex z) {
      return std::abs(after_step(method, 1, 0, 1, [&](Complex u, double) { return z * u; }));
    };
    EXPECT_LE(growth(-method.reach.real), 1) << method.name;
    EXPECT_GT(growth(-1.001 * method.reach.real), 1) << method.name;
    EXPECT_LE(growth({0, method.reach.undamped}), method.order > 2 ? 1 : 1.0013) << method.name;
    EXPECT_GT(growth({0, 1.001 * method.reach.undamped}), 1) << method.name;
  }
}

}  // namespace
}  // namespace weft
