#include "solvers/equations/stable_step/rates.hpp"

#include <algorithm>
#include <functional>
#include <numbers>
#include <numeric>

namespace weft::equations {
namespace {

using expression::Operation;
using Group = std::vector<int>;
using Affects = std::function<bool(int row, int column)>;

// Unlike the general product, this knows that a zero stands for an absent term.
Scalar times(const Scalar& a, const Scalar& b) { return a == 0 || b == 0 ? 0 : a * b; }
Scalar root_of(const Scalar& a, int degree = 2) {
  return combine(Operation::power, {a, 1.0 / degree});
}

// For each member that can be reached from `start`, the one before it on a shortest way; else -1.
std::vector<int> ways_from(int start, const Group& members, const Affects& affects) {
  std::vector<int> before(members.back() + 1, -1);
  before[start] = start;
  std::vector<int> queue{start};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const int other : members) {
      if (before[other] >= 0 || !affects(queue[next], other)) continue;
      before[other] = queue[next];
      queue.push_back(other);
    }
  }
  return before;
}

// The strongly connected components. A matrix's eigenvalues are those of their blocks.
std::vector<Group> groups_among(const Group& members, const Affects& affects) {
  std::vector<std::vector<int>> ways(members.back() + 1);
  for (const int member : members) ways[member] = ways_from(member, members, affects);
  std::vector<Group> groups;
  for (const int member : members) {
    const auto own = std::ranges::find_if(groups, [&](const Group& group) {
      return ways[member][group.front()] >= 0 && ways[group.front()][member] >= 0;
    });
    (own == groups.end() ? groups.emplace_back() : *own).push_back(member);
  }
  return groups;
}

// How one variable's rate depends on another. Sizes are at the shortest waves.
struct Coupling {
  bool has_derivatives = false;
  std::array<Scalar, 3> first;   // The coefficient of the first derivative along each axis,
  std::array<Scalar, 3> second;  // and of the second.
  Scalar local;                  // Without derivatives, of this variable or in the coefficient.
  Scalar transport;              // The size of the first derivatives,
  Scalar odd;                    // of the other odd ones,
  Scalar even;                   // and of the even ones, from order 0.
  Scalar signed_even;
  Scalar damping;  // What is left of that for long waves, on the scale of the shortest.

  [[nodiscard]] Scalar rest() const { return odd + even; }
  [[nodiscard]] Scalar size() const { return transport + rest(); }
};

class Bounds {
 public:
  Bounds(const std::vector<LinearTerms>& rows, const GridSystem& system)
      : grid_(system.grid),
        scheme_(system.scheme),
        has_weak_ends_(system.has_weak_ends),
        matrix_(rows.size(), std::vector<Coupling>(rows.size())) {
    for (int row = 0; row < std::ssize(rows); ++row) {
      for (LinearTerm term : rows[row]) {
        const auto is_partner = [&](const LinearTerm& back) {
          return back.variable == row && is_medium(back.coefficient);
        };
        if (term.variable != row && std::ranges::any_of(rows[term.variable], is_partner)) {
          term.coefficient = with_neighbours(term, grid_);
        }
        add(matrix_[row][term.variable], term.differences, term.coefficient);
      }
    }
  }

  [[nodiscard]] Rates rates() const {
    Group all(matrix_.size());
    std::iota(all.begin(), all.end(), 0);
    Rates rates;
    for (const Group& group : groups_among(all, by(&Coupling::size))) include(group, rates);
    return rates;
  }

 private:
  void add(Coupling& coupling, const Differences& differences, const Scalar& coefficient) const {
    const double symbol = differences.largest_symbol(grid_);
    const Scalar size = symbol * abs(coefficient);
    const int order = differences.order();
    coupling.has_derivatives |= !differences.is_none();
    for (int axis = 0; axis < 3; ++axis) {
      if (differences.are(1, axis)) coupling.first[axis] = coupling.first[axis] + coefficient;
      if (differences.are(2, axis)) coupling.second[axis] = coupling.second[axis] + coefficient;
    }
    Scalar& sum = order == 1 ? coupling.transport : (order % 2 == 1 ? coupling.odd : coupling.even);
    sum = sum + size;
    if (order % 2 == 1) return;
    coupling.signed_even = coupling.signed_even + (order % 4 == 0 ? symbol : -symbol) * coefficient;

    // A wave of number k grows as k² under Euler's method, and as k⁴ under RK2.
    const int highest = scheme_.order == 1 ? 2 : 4;
    if (differences.is_none() && !coefficient.depends_on().derivatives) {
      coupling.local = coefficient;
      coupling.damping = coupling.damping + 2 * max(-coefficient, 0);
    } else if (differences.dissipate()) {
      const int accuracy =
          differences.limited == grids::Triple{} ? grid_.accuracy : std::min(grid_.accuracy, 4);
      if (accuracy <= highest) coupling.damping = coupling.damping + size;
    } else if (order > 0 && order <= highest) {
      coupling.damping = coupling.damping + size / grid_.dimension;
    }
  }

  [[nodiscard]] Affects by(const std::function<Scalar(const Coupling&)>& part) const {
    return [this, part](int row, int column) { return part(matrix_[row][column]) != 0; };
  }

  [[nodiscard]] Scalar mean_speed(const Group& group, int axis) const {
    Scalar sum;
    for (const int i : group) sum = sum + matrix_[i][i].first[axis];
    return times(1.0 / static_cast<double>(group.size()), sum);
  }

  // Half the sum of the squared speeds about their mean, from a trace. For speeds u - c, u, ..., u,
  // u + c that is c² exactly.
  [[nodiscard]] Scalar spread(const Group& group, int a, int b) const {
    if (group.size() == 1) return 0;
    Scalar trace = times(-static_cast<double>(group.size()),
                         times(mean_speed(group, a), mean_speed(group, b)));
    for (const int i : group) {
      for (const int j : group)
        trace = trace + times(matrix_[i][j].first[a], matrix_[j][i].first[b]);
    }
    return abs(times(0.5, trace));
  }

  // The highest frequency that the first derivatives give by themselves.
  [[nodiscard]] Scalar transport_in(const Group& members) const {
    std::array<double, 3> symbol{};
    std::array<double, 3> of_waves{};
    for (int axis = 0; axis < grid_.dimension; ++axis) {
      Differences along;
      along.first[axis] = 1;
      symbol[axis] = along.largest_symbol(grid_);
      // A weak end binds a mode that is so much faster at accuracy 2, and a little less above.
      of_waves[axis] = symbol[axis] * (has_weak_ends_[axis] ? std::numbers::sqrt2 : 1);
    }
    Scalar highest;
    for (const Group& group : groups_among(members, by(&Coupling::transport))) {
      Scalar drift;
      Scalar square;
      for (int a = 0; a < grid_.dimension; ++a) {
        drift = drift + times(symbol[a], abs(mean_speed(group, a)));
        for (int b = a; b < grid_.dimension; ++b) {
          square =
              square + times((a == b ? 1 : 2) * of_waves[a] * of_waves[b], spread(group, a, b));
        }
      }
      highest = larger(highest, drift + root_of(square));
    }
    return highest;
  }

  [[nodiscard]] Scalar speed_in(const Group& members, int axis) const {
    Scalar fastest;
    for (const Group& group : groups_among(members, by([&](auto& c) { return c.first[axis]; }))) {
      fastest = larger(fastest, abs(mean_speed(group, axis)) + root_of(spread(group, axis, axis)));
    }
    Scalar square;  // Of waves that are written with a second derivative.
    for (const int i : members) {
      for (const int j : members) {
        if (i != j)
          square = larger(square, abs(times(matrix_[i][j].second[axis], matrix_[j][i].local)));
      }
    }
    return fastest + root_of(square);
  }

  // A coupling that is not returned acts through a longer cycle, as the mean of its couplings.
  [[nodiscard]] Scalar cycles_in(const Group& group,
                                 const std::function<Scalar(const Coupling&)>& lead,
                                 const std::function<Scalar(const Coupling&)>& part) const {
    std::vector<Scalar> products(group.size() + 1);  // The largest of each length.
    for (const int j : group) {
      const std::vector<int> before = ways_from(j, group, by(part));
      for (const int i : group) {
        if (i == j || before[i] < 0 || before[i] == j) continue;
        Scalar product = lead(matrix_[i][j]);
        int length = 1;
        for (int at = i; at != j; at = before[at], ++length)
          product = times(product, part(matrix_[before[at]][at]));
        products[length] = larger(products[length], product);
      }
    }
    Scalar highest;
    for (int length = 3; length < std::ssize(products); ++length) {
      highest = larger(highest, root_of(products[length], length));
    }
    return highest;
  }

  void include(const Group& group, Rates& rates) const {
    bool has_derivatives = false;
    Scalar decay, oscillation, local, damping;  // NOLINT(readability-isolate-declaration)
    // Two variables that drive each other add a pair of eigenvalues. These sum their squares.
    Scalar real_pairs, imaginary_pairs, local_pairs;  // NOLINT(readability-isolate-declaration)
    for (const int i : group) {
      const Coupling& own = matrix_[i][i];
      decay = larger(decay, own.even);
      oscillation = larger(oscillation, own.odd);
      local = larger(local, abs(own.local));
      damping = damping + own.damping;
      for (const int j : group) {
        const Coupling& there = matrix_[i][j];
        const Coupling& back = matrix_[j][i];
        has_derivatives |= there.has_derivatives;
        if (j <= i) continue;
        const Scalar evens = times(there.even, back.even);
        const Scalar is_real = is_less(0, times(there.signed_even, back.signed_even));
        real_pairs = real_pairs + times(is_real, evens);
        imaginary_pairs =
            imaginary_pairs + times(1 - is_real, evens) + times(there.odd, back.size()) +
            times(there.even, back.transport + back.odd) + times(there.transport, back.rest());
        local_pairs = local_pairs + abs(times(there.local, back.local));
      }
    }
    const auto size_of_local = [](const Coupling& coupling) { return abs(coupling.local); };
    const Scalar transport = transport_in(group);
    decay = decay + root_of(real_pairs);
    oscillation = oscillation + transport + root_of(imaginary_pairs) +
                  cycles_in(group, &Coupling::rest, &Coupling::size);
    local = local + root_of(local_pairs) + cycles_in(group, size_of_local, size_of_local);
    Scalar courant;
    for (int axis = 0; axis < grid_.dimension; ++axis) {
      courant = courant + times(1 / grid_.axes[axis].spacing, speed_in(group, axis));
    }

    rates.decay = larger(rates.decay, decay);
    rates.oscillation = larger(rates.oscillation, oscillation);
    rates.courant = larger(rates.courant, courant);
    Scalar& change = has_derivatives ? rates.reaction : rates.local_change;
    change = larger(change, local);
    if (scheme_.order > 2 || oscillation == 0 || !has_derivatives) return;
    rates.has_undamped_waves |= damping == 0;
    rates.amplification =
        larger(rates.amplification,
               amplification(oscillation, damping / static_cast<double>(group.size())));
  }

  // From the leading terms of the growth in a step, for long waves. It stays finite without
  // damping.
  [[nodiscard]] Scalar amplification(const Scalar& oscillation, const Scalar& damping) const {
    const Scalar ratio = oscillation / (damping + 1e-9 * oscillation + 1e-300);
    return oscillation * (scheme_.order == 1 ? 2 * ratio : root_of(ratio / 2, 3));
  }

  const grids::Grid& grid_;
  RungeKutta scheme_;
  std::array<bool, 3> has_weak_ends_;
  std::vector<std::vector<Coupling>> matrix_;
};

}  // namespace

Rates bound_rates(const std::vector<LinearTerms>& rows, const GridSystem& system) {
  return Bounds(rows, system).rates();
}

}  // namespace weft::equations
