// Advances a system by explicit Runge-Kutta steps, each stage of which is one sweep or a few.
#pragma once

#include <deque>

#include "grids/sweeps/strategy.hpp"
#include "solvers/equations/grid_system.hpp"
#include "systems/clock.hpp"

namespace weft::equations {

// All members that are not const are collective. It allocates nothing until `set_up`.
class Stepper {
 public:
  // One that `may_take_back` steps needs another copy of the state.
  Stepper(grids::Store& store, const GridSystem& system, bool may_take_back);

  // Each advanced variable, with its array.
  [[nodiscard]] const std::vector<grids::Resident>& state() const { return state_; }
  // All that it needs.
  [[nodiscard]] int arrays() const { return static_cast<int>(arrays_.size()); }
  // Those of one step, in order. Stages of one form share theirs.
  [[nodiscard]] const std::vector<grids::Sweep*>& sweeps() const { return sweeps_of_step_; }

  // Allocates the arrays, and computes the coefficients that do not change.
  void set_up();
  // While `look` runs, the state is not finite wherever its rates are not.
  void with_rates_marked(double time, const grids::Strategy& strategy,
                         const std::function<void()>& look);
  // If it `keeps` the state from before the steps, that costs no copying.
  void advance(const Steps& steps, const grids::Strategy& strategy, bool keeps = false);
  // Exchanges the state with the kept one.
  void take_back();
  // For a variable of the state: its kept array, and that which holds what was kept before, if
  // just one step has been taken since.
  [[nodiscard]] static int kept(const grids::Resident& variable);
  [[nodiscard]] int displaced(const grids::Resident& variable) const;

 private:
  // Of every variable.
  void swap_copies(int one, int other);
  grids::Store& store_;
  grids::Runner runner_{store_};
  RungeKutta scheme_;
  std::vector<grids::Resident> state_;
  std::vector<int> arrays_;
  grids::Assignments constants_;
  std::deque<grids::Sweep> sweeps_;
  std::vector<grids::Sweep*> sweeps_of_step_;
};

}  // namespace weft::equations
