// Factors and solves the banded systems along lines of nodes. Lines come in batches, one in each
// lane, and a batch has a slot for each node of its longest. All end in the last slot.
#pragma once

#include "kernel/pack.hpp"

namespace weft::kernel {

// Of diffusivity × stiffness + rate × mass + absorption, by node.
struct LineTerms {
  double diffusivity = 1;
  double rate = 0;
  const double* varying = nullptr;  // Multiplies the diffusivity. Any of these may be null.
  const double* mass = nullptr;
  const double* absorption = nullptr;

  [[nodiscard]] WEFT_FUNCTION double diffusivity_at(Index node) const {
    return varying != nullptr ? diffusivity * varying[node] : diffusivity;
  }
  [[nodiscard]] WEFT_FUNCTION double sink_at(Index node) const {
    return (mass != nullptr ? rate * mass[node] : 0) +
           (absorption != nullptr ? absorption[node] : 0);
  }
};

// The factors are L D Lᵀ.
struct LineTables {
  const int* first_segments;  // By batch.
  const int* nodes;  // By slot and lane, as is the next. The spare one where there is none.
  float* inverse_pivots;
  float* multipliers;  // By segment, entry of L and lane.
};

struct FactorLinesArguments : LineTables {
  const float* conductances;  // By segment, node and lane.
  const float* across;        // By node. Zero where it is held, and for the spare.
  const double* slopes;
  LineTerms terms;
};

template <int Order, int Lanes>
struct FactorLines : FactorLinesArguments {
  static constexpr int side = Order + 1;
  using Block = Array<Array<double, side>, side>;
  struct Local {};
  static constexpr int team_size = Lanes;

  WEFT_FUNCTION void operator()(Team team, Local& /*local*/) const {
    team.phase<Lanes>([&](int lane) { factor(team.item, lane); });
  }

  WEFT_FUNCTION void factor(Index batch, int lane) const {
    Index slot = (Index{first_segments[batch]} * Order + batch) * Lanes + lane;
    double carried = own_diagonal(nodes[slot]);
    for (Index segment = first_segments[batch]; segment < first_segments[batch + 1]; ++segment) {
      Block block = stiffness(conductances + segment * side * Lanes + lane, slot);
      block[0][0] += carried;
      float* entry = multipliers + segment * (Order * side / 2) * Lanes + lane;
      WEFT_ROLLED
      for (int j = 0; j < Order; ++j, slot += Lanes) {
        const double inverse = invert(slot, block[j][j]);
        for (int i = j + 1; i < side; ++i, entry += Lanes) {
          const double multiplier = is_free(slot + (i - j) * Lanes) ? block[i][j] * inverse : 0;
          *entry = static_cast<float>(multiplier);
          for (int k = j + 1; k < side; ++k) block[i][k] -= multiplier * block[j][k];
        }
      }
      carried = block[Order][Order];
    }
    invert(slot, carried);
  }

  // With the rest of the diagonal for all nodes but the first.
  WEFT_FUNCTION Block stiffness(const float* weights, Index slot) const {
    Block block{};
    WEFT_ROLLED
    for (int q = 0; q < side; ++q) {
      const int node = nodes[slot + q * Lanes];
      // A node that another line has lies next to one of this segment's own.
      const int nearest =
          across[node] > 0 ? node : nodes[slot + (q < Order ? q + 1 : q - 1) * Lanes];
      const double weight = weights[q * Lanes] * terms.diffusivity_at(nearest);
      for (int i = 0; i < side; ++i) {
        const double flux = weight * slopes[q * side + i];
        for (int j = 0; j < side; ++j) block[i][j] += flux * slopes[q * side + j];
      }
      if (q > 0) block[q][q] += own_diagonal(node);
    }
    return block;
  }

  [[nodiscard]] WEFT_FUNCTION double own_diagonal(int node) const {
    return terms.diffusivity_at(node) * across[node] + terms.sink_at(node);
  }
  [[nodiscard]] WEFT_FUNCTION bool is_free(Index slot) const { return across[nodes[slot]] > 0; }
  WEFT_FUNCTION double invert(Index slot, double pivot) const {
    const double inverse = is_free(slot) ? 1 / pivot : 0;
    inverse_pivots[slot] = static_cast<float>(inverse);
    return inverse;
  }
};

// d = keep d + gain z and x += d, where z is the lines' solution. A GPU does it in the same launch.
template <class Real>
struct LineStep {
  Real* x;
  Real* d;  // Null for no step.
  Real keep;
  Real gain;
  bool is_first;  // Then x starts from zero.
  int nodes;      // Those beyond are spare.

  WEFT_FUNCTION void take(int node, Real z) const {
    if (sub_group_width == 0 || d == nullptr || node >= nodes) return;
    d[node] = keep * d[node] + gain * z;
    x[node] = (is_first ? 0 : x[node]) + d[node];
  }
};

template <class Real>
struct SolveLinesArguments : LineTables {
  Real* result;
  const Real* residual;
  float* halfway;  // By component, slot and lane.
  Index slots;
  Index stride;  // Of the components.
  int components;
  Real unit;  // Keeps the values within the range of single precision.
  bool eliminates;
  bool substitutes;
  LineStep<Real> step;
};

template <class Real, int Order, int Lanes, int Width>
struct SolveLines : SolveLinesArguments<Real> {
  using Floats = Simd<float, Width>;
  using T = typename Floats::Pack;
  struct Local {};
  static constexpr int team_size = Lanes;
  static constexpr int entries = Order * (Order + 1) / 2;

  WEFT_FUNCTION void operator()(Team team, Local& /*local*/) const {
    team.phase<Lanes / Width>([&](int pack) {
      for (int c = 0; c < this->components; ++c) {
        if (this->eliminates) eliminate(team.item, pack * Width, c);
        if (this->substitutes) substitute(team.item, pack * Width, c);
      }
    });
  }

  // This ends with the solution at the last node.
  WEFT_FUNCTION void eliminate(Index batch, int lane, int c) const {
    const Index first = this->first_segments[batch];
    const Index end = this->first_segments[batch + 1];
    Index slot = (first * Order + batch) * Lanes + lane;
    const float* entry = this->multipliers + first * entries * Lanes + lane;
    float* half = this->halfway + c * this->slots;
    Array<T, Order + 1> x;
    x[Order] = read(this->residual, c, slot);
    for (Index segment = first; segment < end; ++segment) {
      x[0] = x[Order];
      WEFT_UNROLL
      for (int i = 1; i <= Order; ++i) x[i] = read(this->residual, c, slot + i * Lanes);
      WEFT_UNROLL
      for (int j = 0; j < Order; ++j, slot += Lanes) {
        Floats::store(half + slot, x[j] * Floats::load(this->inverse_pivots + slot));
        WEFT_UNROLL
        for (int i = j + 1; i <= Order; ++i, entry += Lanes) x[i] -= Floats::load(entry) * x[j];
      }
    }
    write(c, slot, x[Order] * Floats::load(this->inverse_pivots + slot));
  }

  WEFT_FUNCTION void substitute(Index batch, int lane, int c) const {
    const Index first = this->first_segments[batch];
    const Index end = this->first_segments[batch + 1];
    Index slot = (end * Order + batch) * Lanes + lane;
    const float* entry = this->multipliers + end * entries * Lanes + lane;
    const float* half = this->halfway + c * this->slots;
    Array<T, Order + 1> x;
    x[0] = read(this->result, c, slot);
    for (Index segment = first; segment < end; ++segment) {
      x[Order] = x[0];
      WEFT_UNROLL
      for (int j = Order - 1; j >= 0; --j) {
        x[j] = Floats::load(half + (slot -= Lanes));
        WEFT_UNROLL
        for (int i = Order; i > j; --i) x[j] -= Floats::load(entry -= Lanes) * x[i];
        write(c, slot, x[j]);
      }
    }
  }

  WEFT_FUNCTION T read(const Real* field, int c, Index slot) const {
    const Real* values = field + c * this->stride;
    if constexpr (Width == 1) {
      return static_cast<float>(values[this->nodes[slot]] / this->unit);
    } else {
      T pack{};
      const Real scale = 1 / this->unit;
      WEFT_UNROLL
      for (int i = 0; i < Width; ++i)
        pack[i] = static_cast<float>(scale * values[this->nodes[slot + i]]);
      return pack;
    }
  }

  WEFT_FUNCTION void write(int c, Index slot, T values) const {
    Array<float, Width> lanes;
    Floats::store(lanes.values, values);
    Real* field = this->result + c * this->stride;
    WEFT_UNROLL
    for (int i = 0; i < Width; ++i) field[this->nodes[slot + i]] = this->unit * lanes[i];
    this->step.take(this->nodes[slot], this->unit * lanes[0]);
  }
};

// About the condition numbers that the diagonal and that the lines leave of a step in time.
struct CompareConditions {
  const float* inverse;  // These two are InvertDiagonal's.
  const float* weights;
  const float* across;  // If this is null, the lines count as perfect.
  LineTerms terms;

  WEFT_FUNCTION Maxima<2> operator()(Index i) const {
    const double ratio = static_cast<double>(weights[i]) / inverse[i];
    if (across == nullptr) return {{{ratio * ratio, 1}}};
    const double sideways = terms.diffusivity_at(i) * across[i] * ratio * weights[i];
    return {{{across[i] > 0 ? ratio * ratio : 1, 1 + sideways}}};
  }
};

}  // namespace weft::kernel
