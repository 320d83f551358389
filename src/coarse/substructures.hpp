// The inverse of a positive matrix that is a sum of dense ones over cliques of unknowns, as a few
// products that suit a GPU. The cliques are bisected again and again. Each part eliminates the
// unknowns that only it has, and then several parts join, level by level (Przemieniecki 1963).
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "coarse/substructures.kernel.hpp"
#include "runtime/buffer.hpp"
#include "runtime/kernel.hpp"

namespace weft {

class Substructures {
 public:
  using Centre = std::array<double, 3>;
  // Larger parts and steps mean fewer launches, and more entries.
  struct Shape {
    int cliques_in_part;  // At most, on the lowest level.
    int cuts_per_level;
  };
  struct Front {
    std::vector<int> rows;  // Unknowns. The first `width` are its own.
    int width = 0;
    std::vector<int> cliques;  // Or, above the lowest level, the fronts below.
    std::int64_t first_entry = 0;
  };

  // A clique may repeat an unknown, and has -1 for a value that is held at zero.
  Substructures(int unknowns, std::vector<std::vector<int>> cliques,
                std::span<const Centre> centres, Shape shape);

  [[nodiscard]] const std::vector<std::vector<Front>>& levels() const { return levels_; }
  [[nodiscard]] std::int64_t entries() const { return entries_; }
  [[nodiscard]] double flops_to_factor() const;

  // With a front's own columns of what is left of the matrix as [S; B], this gives the rows of
  // [S⁻¹; -B S⁻¹], front by front. `matrix_of` is called from the pool's threads.
  template <class Real>
  [[nodiscard]] std::vector<Real> factor(
      const std::function<std::vector<double>(int clique)>& matrix_of, ThreadPool& pool) const;

 private:
  std::vector<std::vector<int>> cliques_;
  std::vector<std::vector<Front>> levels_;
  std::int64_t entries_ = 0;
};

// Solves several systems of the same structure at once, in two launches for each level but one.
template <class Real>
class SubstructureSolver {
 public:
  // Systems may share a factor, and those are numbered from zero.
  SubstructureSolver(Device& device, const Substructures& structure,
                     const std::vector<int>& factor_of_system);

  void set_factor(int number, std::span<const Real> entries) {
    factors_.upload(entries, number * std::ssize(entries));
  }
  // Each system's values lie `stride` after those of the last. b is used up, and an unknown of no
  // clique is left as it is.
  void solve(Real* x, Real* b, Index stride = 0) const;

 private:
  struct Level {
    kernel::SubstructureArguments<Real> arguments;
    int teams_to_eliminate;
    int teams_to_substitute;
  };

  int systems_;
  Buffer<Real> factors_;
  DeviceTables tables_;
  std::vector<Level> levels_;
  Kernel<kernel::SubstructureArguments<Real>> eliminate_;
  Kernel<kernel::SubstructureArguments<Real>> substitute_;
};

}  // namespace weft
