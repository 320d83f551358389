// Decides what must be stored before formulas with derivatives can be computed in one sweep.
//
// A derivative's argument is recomputed at each neighbour while that is cheap. One that holds
// another derivative, or is costly, is stored by an earlier sweep, as is a defined field with
// conditions.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "grids/blocks/store.hpp"
#include "grids/stencils/medium.hpp"

namespace weft::grids {

// array = value, and then the conditions; all in terms of arrays.
struct Assignment {
  int array = 0;
  Scalar value;
  std::array<Condition, faces> conditions;
  Triple halo{};  // How far its readers reach along each axis.
};

using Assignments = std::vector<Assignment>;

// A variable that has an array of its own.
struct Resident {
  Scalar field;
  int array = 0;
  // How much of its halos is kept filled. If that is not settled yet, Planner::reach will tell.
  std::optional<Triple> halo;
};

// The stencil's points on each side.
int reach_of(const Scalar& derivative, const Grid& grid, int axis);

class Planner {
 public:
  // For stepping, costly functions of position alone are stored once, as `constants`. A resident
  // may be defined too, point by point, in terms of the residents' arrays.
  Planner(Store& store, std::span<const Resident> residents, std::span<const Variable> defined,
          Purpose purpose, std::span<const Medium> media = {});

  // For stepping, it must already be compact, with its sources spread.
  Scalar lower(const Scalar& formula);
  // One of another planner's `constants`.
  Scalar lower_constant(const Scalar& constant) { return in_arrays(constant); }
  // Where a value and a gradient meet, only the value is left.
  std::array<Condition, faces> lower(const std::array<Condition, faces>& conditions);

  // These hold for what has been lowered so far.
  [[nodiscard]] Triple reach(int array) const;
  // The sweeps that must come first, in order.
  [[nodiscard]] std::vector<Assignments> preparations() const;
  // Their values are not lowered.
  [[nodiscard]] Assignments constants() const;

 private:
  struct Intermediate {
    Assignment assignment;
    int sweep = 0;
    bool is_plain = false;  // Without conditions, so that it serves wherever its value is wanted.
  };

  [[nodiscard]] Scalar in_own_arrays(const Scalar& formula) const;
  Scalar expand(const Scalar& formula);
  Scalar hoist(const Scalar& formula, bool is_differentiated);
  Scalar in_arrays(const Scalar& formula);
  Scalar lower_derivative(const Scalar& derivative, std::vector<Scalar> arguments);
  Scalar fit_for_neighbours(const Scalar& argument, int axis, int reach);
  Scalar cheapened(const Scalar& argument);
  Scalar store(const Scalar& value);
  void add_to_sweeps(const Assignment& assignment);
  [[nodiscard]] bool can_reach(int array, int axis, int reach) const;

  Store& store_;
  std::span<const Resident> residents_;
  std::span<const Variable> defined_;
  Purpose purpose_;
  std::span<const Medium> media_;
  std::map<const Variable*, Scalar> expanded_;
  std::vector<Intermediate> intermediates_;
  int scratch_arrays_ = 0;
  Assignments constants_;
  std::map<int, Triple> reach_;
};

}  // namespace weft::grids
