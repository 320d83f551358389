#include "simulation/stepping/step_control.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "base/errors.hpp"
#include "outputs/schedule.hpp"

namespace weft {
namespace {

using Kind = Schedule::Kind;
using LimitsAt = std::function<StepLimits(double time)>;

StepLimits at_rest(double /*time*/) { return {}; }

// The clock at the start and after each call, where a call takes up to `tile` steps.
std::vector<Clock> march(const StepRule& rule, double end,
                         const std::vector<Schedule>& outputs = {},
                         const LimitsAt& limits_at = at_rest, std::int64_t tile = 1) {
  std::vector<Clock> clocks(1);
  while (clocks.back().time < end) {
    const Clock clock = clocks.back();
    const StepLimits limits = limits_at(clock.time);
    const double wanted = controlled_step(rule, clock, limits, end);
    const double target = next_landing(outputs, clock.time, wanted, end);
    const Steps steps = plan_steps(rule, clock, limits, wanted, target, rule.step.has_value());
    clocks.push_back(after_steps(clock, steps, std::min(tile, steps.count), target));
  }
  return clocks;
}

std::vector<double> times_due(const Schedule& schedule, const std::vector<Clock>& clocks) {
  std::vector<double> times;
  for (std::size_t i = 1; i < clocks.size(); ++i) {
    if (schedule.due(clocks[i - 1], clocks[i], 0)) times.push_back(clocks[i].time);
  }
  return times;
}

TEST(FixedStep, StaysFixedAndFreeOfDriftIfItDividesTheIntervals) {
  const Schedule output{Kind::by_time, 0.3};
  const auto clocks = march({.step = 0.1}, 30'000, {output});
  ASSERT_EQ(clocks.back().step, 300'000);
  EXPECT_EQ(clocks.back().time, 30'000);
  EXPECT_EQ(times_due(output, clocks).size(), 100'000);
  for (std::size_t i = 1; i < clocks.size(); ++i) {
    ASSERT_EQ(clocks[i].size, 0.1);
    ASSERT_NEAR(clocks[i].time, 0.1 * i, 1e-15 * clocks[i].time);
  }
}

TEST(FixedStep, SpreadsARemainderOverTheLastSteps) {
  const auto clocks = march({.step = 0.003}, 0.300003);
  ASSERT_EQ(clocks.back().step, 101);
  EXPECT_EQ(clocks.back().time, 0.300003);
  for (int i = 1; i <= 91; ++i) EXPECT_EQ(clocks[i].size, 0.003);
  for (int i = 92; i <= 101; ++i) EXPECT_EQ(clocks[i].size, clocks.back().size);
  EXPECT_NEAR(clocks.back().size, 0.0027003, 1e-15);

  EXPECT_EQ(march({.step = 5.0}, 2).back().size, 2);
}

TEST(FixedStep, GivesTheSameTimesHoweverStepsAreGrouped) {
  const std::vector<Schedule> outputs{{Kind::by_time, 0.37}};
  const auto single = march({.step = 0.003}, 1, outputs);
  const auto tiled = march({.step = 0.003}, 1, outputs, at_rest, 7);
  EXPECT_LT(tiled.size(), single.size() / 6);
  for (const Clock& clock : tiled) EXPECT_EQ(clock.time, single.at(clock.step).time);
}

TEST(Landing, JoinsTimesThatOnlyASliverSeparates) {
  const Schedule monitors{Kind::by_time, 0.1};
  const Schedule fields{Kind::by_time, 0.20001};
  const auto clocks = march({.step = 0.007}, 0.300003, {monitors, fields});
  EXPECT_EQ(times_due(monitors, clocks), (std::vector{0.1, 0.20001, 0.300003}));
  EXPECT_EQ(times_due(fields, clocks), std::vector{0.20001});
  for (std::size_t i = 1; i < clocks.size(); ++i) EXPECT_GT(clocks[i].size, 0.9 * 0.007);
}

TEST(Cfl, GrowsGraduallyNeverExceedsTheTargetAndSeldomChanges) {
  const auto rate = [](double time) { return 200 + 100 * std::sin(time); };
  const auto clocks = march({.cfl = 0.5}, 10, {}, [&](double t) { return StepLimits{rate(t)}; });
  EXPECT_EQ(clocks.back().time, 10);
  int changes = 0;
  for (std::size_t i = 2; i < clocks.size(); ++i) {
    const double cfl = clocks[i].size * rate(clocks[i - 1].time);
    ASSERT_LE(cfl, 0.5);
    ASSERT_GE(cfl, i > 15 ? 0.4 : 0.05);
    ASSERT_LE(clocks[i].size, 1.2 * clocks[i - 1].size);
    changes += clocks[i].size != clocks[i - 1].size ? 1 : 0;
  }
  EXPECT_LT(changes, std::ssize(clocks) / 40);
}

TEST(Cfl, TakesSmallStepsFromRest) {
  EXPECT_GT(march({.cfl = 0.5}, 100).size(), 1000);

  const auto cautious = march({.cfl = 0.5}, 100, {}, [](double) { return StepLimits{1e-12, 0.5}; });
  EXPECT_DOUBLE_EQ(cautious[1].size, 0.01);
  EXPECT_LE(cautious.back().largest_size, 0.5);
  EXPECT_GE(cautious.back().largest_size, 0.45);

  EXPECT_EQ(march({.cfl = 0.5, .max_step = 0.25}, 100).back().largest_size, 0.25);
}

TEST(Cfl, IsNotHeldBackByCloseOutputTimes) {
  const Schedule output{Kind::by_time, 0.01};
  const auto clocks =
      march({.cfl = 0.5}, 1, {output}, [](double) { return StepLimits{1e-3, 0.1}; });
  EXPECT_EQ(times_due(output, clocks).size(), 100);
  EXPECT_NEAR(clocks.back().size, 0.01, 1e-12);
  EXPECT_LT(clocks.back().step, 150);
}

TEST(Cfl, ACollapsingStepIsDivergence) {
  EXPECT_THROW(march({.cfl = 0.5}, 2, {}, [](double t) { return StepLimits{10 / (1 - t)}; }),
               Divergence);
}

TEST(Schedule, ThinsDefaultMonitorsAndCountsMinutes) {
  const Schedule thinning{Kind::thinning};
  EXPECT_EQ(thinning.next_step(99), 100);
  EXPECT_EQ(thinning.next_step(100), 110);
  EXPECT_EQ(thinning.next_step(100'001), 100'100);
  EXPECT_EQ(thinning.next_time(1), unlimited);

  const Schedule timed{Kind::by_minutes, 2};
  EXPECT_FALSE(timed.due({.step = 1}, {.step = 2}, 119));
  EXPECT_TRUE(timed.due({.step = 1}, {.step = 2}, 120));
}

}  // namespace
}  // namespace weft
