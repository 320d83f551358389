// The explicit Runge-Kutta methods, in the forms that need the fewest copies of the state.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

namespace weft {

// For a step of 1 from U₀. Each stage takes the rate R at the last one's result U.
struct RungeKutta {
  enum class Form : std::uint8_t {
    convex,       // U = U₀ + weight (U + advance R - U₀)
    classical,    // U = U₀ + advance R, and at the end U₀ + Σ weight R
    low_storage,  // K = keep K + advance R;  U += weight K
  };
  struct Stage {
    double time;  // Of the rate.
    double advance;
    double weight;
    double keep = 0;
  };
  // The most that step × rate may be.
  struct Reach {
    double real;  // Where the region of stability ends.
    double imaginary;
    double undamped;  // If it lacks the imaginary axis: there a wave grows by 0.1% in a step.
  };

  std::string_view name;
  int order;
  Form form;
  std::span<const Stage> stages;
  Reach reach;
};

namespace runge_kutta {

using Stage = RungeKutta::Stage;
using enum RungeKutta::Form;

inline constexpr std::array euler{Stage{0, 1, 1}};
inline constexpr std::array heun{Stage{0, 1, 1}, Stage{1, 1, 0.5}};
// Shu and Osher (1988)
inline constexpr std::array ssprk3{Stage{0, 1, 1}, Stage{1, 1, 0.25}, Stage{0.5, 1, 2. / 3}};
// Kraaijevanger (1991): a stage more allows twice the step.
inline constexpr std::array ssprk43{Stage{0, 0.5, 1}, Stage{0.5, 0.5, 1}, Stage{1, 0.5, 1. / 3},
                                    Stage{0.5, 0.5, 1}};
inline constexpr std::array rk4{Stage{0, 0.5, 1. / 6}, Stage{0.5, 0.5, 1. / 3},
                                Stage{0.5, 1, 1. / 3}, Stage{1, 0, 1. / 6}};
// Carpenter and Kennedy (1994)
inline constexpr std::array ck45{
    Stage{0, 1, 1432997174477. / 9575080441755},
    Stage{1432997174477. / 9575080441755, 1, 5161836677717. / 13612068292357,
          -567301805773. / 1357537059087},
    Stage{2526269341429. / 6820363962896, 1, 1720146321549. / 2090206949498,
          -2404267990393. / 2016746695238},
    Stage{2006345519317. / 3224310063776, 1, 3134564353537. / 4481467310338,
          -3550918686646. / 2091501179385},
    Stage{2802321613138. / 2924317926251, 1, 2277821191437. / 14882151754819,
          -1275806237668. / 842570457699}};

inline constexpr std::array methods{
    RungeKutta{"euler", 1, convex, euler, {2, std::numeric_limits<double>::infinity(), 0.05}},
    RungeKutta{"rk2", 2, convex, heun, {2, 1.7, 0.3}},
    RungeKutta{"ssprk3", 3, convex, ssprk3, {2.512, 1.732, 1.732}},
    RungeKutta{"ssprk43", 3, convex, ssprk43, {5.149, 2.156, 2.156}},
    RungeKutta{"rk4", 4, classical, rk4, {2.785, 2.828, 2.828}},
    RungeKutta{"ck45", 4, low_storage, ck45, {4.656, 3.340, 3.340}}};

// There must be one.
constexpr RungeKutta named(std::string_view name) {
  return *std::ranges::find(methods, name, &RungeKutta::name);
}

}  // namespace runge_kutta
}  // namespace weft
