// The two passes of a solve by substructures, each over one level's fronts.
#pragma once

#include "kernel/language.hpp"

namespace weft::kernel {

// A team takes so many sums, and so many of its work-items share each.
inline constexpr int sums_in_team = 16;
inline constexpr int shares_of_sum = 16;

// A row of a front's entries, or else some columns from the top down.
struct FrontStrip {
  Index first_entry;
  int first_row;  // Of the front, in the list of all rows.
  int width;
  int height;
  int first_column;
};

template <class Real>
struct SubstructureArguments {
  Real* x;
  Real* b;
  Index stride;
  const Real* factors;
  const Index* first_of_system;  // Among the factors.
  const int* rows;
  int teams;  // For each system.
  // The unknowns that the level passes on to, and the strips that each has.
  const int* targets;
  const int* first_strips;
  const FrontStrip* row_strips;
  int target_count;
  const FrontStrip* column_strips;
};

// Calls finish(k, sum) with the sum over `share` of work(k, share). Neighbouring work-items differ
// in the share, or else in k.
template <bool SharesAreAdjacent>
WEFT_FUNCTION void sum_in_team(Team team, Array<double, sums_in_team * shares_of_sum>& parts,
                               auto work, auto finish) {
  static_assert(sums_in_team == shares_of_sum);
  team.phase<sums_in_team * shares_of_sum>([&](int i) {
    const int k = SharesAreAdjacent ? i / shares_of_sum : i % sums_in_team;
    const int share = SharesAreAdjacent ? i % shares_of_sum : i / sums_in_team;
    parts[share * sums_in_team + k] = work(k, share);
  });
  team.phase<sums_in_team>([&](int k) {
    double sum = 0;
    for (int share = 0; share < shares_of_sum; ++share) sum += parts[share * sums_in_team + k];
    finish(k, sum);
  });
}

// b -= B S⁻¹ b, from the fronts' own unknowns to those of later levels.
template <class Real>
struct EliminateFronts : SubstructureArguments<Real> {
  using Local = Array<double, sums_in_team * shares_of_sum>;
  static constexpr int team_size = sums_in_team * shares_of_sum;

  WEFT_FUNCTION void operator()(Team team, Local& parts) const {
    const Index system = team.item / this->teams;
    const auto first = static_cast<int>(team.item % this->teams) * sums_in_team;
    const Real* factor = this->factors + this->first_of_system[system];
    Real* values = this->b + system * this->stride;
    const auto work = [&](int k, int share) {
      double sum = 0;
      if (first + k >= this->target_count) return sum;
      for (int s = this->first_strips[first + k]; s < this->first_strips[first + k + 1]; ++s) {
        const FrontStrip strip = this->row_strips[s];
        for (int j = share; j < strip.width; j += shares_of_sum)
          sum += double{factor[strip.first_entry + j]} * values[this->rows[strip.first_row + j]];
      }
      return sum;
    };
    sum_in_team<true>(team, parts, work, [&](int k, double sum) {
      if (first + k < this->target_count)
        values[this->targets[first + k]] += static_cast<Real>(sum);
    });
  }
};

// x = S⁻¹ (b - Bᵀ x), for the fronts' own unknowns.
template <class Real>
struct SubstituteFronts : SubstructureArguments<Real> {
  using Local = Array<double, sums_in_team * shares_of_sum>;
  static constexpr int team_size = sums_in_team * shares_of_sum;

  WEFT_FUNCTION void operator()(Team team, Local& parts) const {
    const Index system = team.item / this->teams;
    const FrontStrip strip = this->column_strips[team.item % this->teams];
    const Real* entries = this->factors + this->first_of_system[system] + strip.first_entry;
    const int* own_rows = this->rows + strip.first_row;
    const Real* loads = this->b + system * this->stride;
    Real* values = this->x + system * this->stride;
    const auto work = [&](int k, int share) {
      const int column = strip.first_column + k;
      double sum = 0;
      for (int i = share; i < strip.height && column < strip.width; i += shares_of_sum) {
        sum += double{entries[Index{i} * strip.width + column]} *
               (i < strip.width ? loads : values)[own_rows[i]];
      }
      return sum;
    };
    sum_in_team<false>(team, parts, work, [&](int k, double sum) {
      if (strip.first_column + k < strip.width)
        values[own_rows[strip.first_column + k]] = static_cast<Real>(sum);
    });
  }
};

}  // namespace weft::kernel
