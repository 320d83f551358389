#include "coarse/substructures.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <atomic>
#include <bit>
#include <limits>
#include <map>
#include <numeric>

namespace weft {
namespace {

// Cuts the cliques in two along whichever axis leaves the fewest unknowns on both sides.
class Bisection {
 public:
  Bisection(int unknowns, const std::vector<std::vector<int>>& cliques,
            std::span<const Substructures::Centre> centres, int cuts)
      : parts(cliques.size()), cliques_(cliques), centres_(centres), marks_(unknowns) {
    std::vector<int> all(cliques.size());
    std::iota(all.begin(), all.end(), 0);
    cut(all, cuts);
  }

  std::vector<unsigned> parts;  // By clique: a bit for each cut, with the last one lowest.

 private:
  void cut(std::span<int> members, int cuts) {
    if (cuts == 0 || members.size() < 2) return;
    std::size_t middle = members.size() / 2;
    std::vector<int> best(members.begin(), members.end());
    double least = std::numeric_limits<double>::infinity();
    const double tie = 1e-6 * extent_of(members);
    for (int axis = 0; axis < 3; ++axis) {
      std::ranges::stable_sort(members, {}, [&](int clique) { return centres_[clique][axis]; });
      const std::size_t place = between_layers(members, axis, tie);
      if (place == 0) continue;
      const double cost =
          shared_at(members, place) / static_cast<double>(std::min(place, members.size() - place));
      if (cost >= least) continue;
      least = cost;
      middle = place;
      best.assign(members.begin(), members.end());
    }
    std::ranges::copy(best, members.begin());
    for (const int clique : members.subspan(middle)) parts[clique] |= 1U << (cuts - 1);
    cut(members.first(middle), cuts - 1);
    cut(members.subspan(middle), cuts - 1);
  }

  [[nodiscard]] double extent_of(std::span<const int> members) const {
    double extent = 0;
    for (const int clique : members) {
      for (int axis = 0; axis < 3; ++axis)
        extent = std::max(extent, std::abs(centres_[clique][axis] - centres_[members[0]][axis]));
    }
    return extent;
  }

  // The gap nearest to the middle, or zero. A cut within a layer would be ragged.
  [[nodiscard]] std::size_t between_layers(std::span<const int> sorted, int axis,
                                           double tie) const {
    const std::size_t half = sorted.size() / 2;
    for (std::size_t away = 0; away < half; ++away) {
      for (const std::size_t place : {half + away, half - away}) {
        if (centres_[sorted[place]][axis] - centres_[sorted[place - 1]][axis] > tie) return place;
      }
    }
    return 0;
  }

  double shared_at(std::span<const int> members, std::size_t place) {
    const int mark = ++last_mark_;
    double shared = 0;
    for (std::size_t i = 0; i < members.size(); ++i) {
      for (const int unknown : cliques_[members[i]]) {
        if (unknown < 0) continue;
        if (i >= place && marks_[unknown] == mark) ++shared;
        marks_[unknown] = i < place ? mark : 0;
      }
    }
    return shared;
  }

  const std::vector<std::vector<int>>& cliques_;
  std::span<const Substructures::Centre> centres_;
  std::vector<int> marks_;
  int last_mark_ = 0;
};

void for_each_in_turn(ThreadPool& pool, Index count, const std::function<void(Index)>& work) {
  std::atomic<Index> next = 0;
  pool.share_out(static_cast<int>(std::clamp<Index>(count, 1, pool.threads())), [&](int /*part*/) {
    for (Index i = next++; i < count; i = next++) work(i);
  });
}

// Makes `entries` the transpose of [S⁻¹; -B S⁻¹], and gives what is left for the other rows.
template <class Real>
Eigen::MatrixXd eliminate_own(const Eigen::MatrixXd& sum, Index width, Real* entries,
                              ThreadPool& pool) {
  const Index height = sum.rows();
  const Index below = height - width;
  if (width == 0) return sum;
  const Eigen::LLT<Eigen::MatrixXd> own(sum.topLeftCorner(width, width));
  Eigen::MatrixXd rows(width, height);
  rows.leftCols(width).setIdentity();
  rows.rightCols(below) = -sum.topRightCorner(width, below);
  constexpr Index block = 256;
  for_each_in_turn(pool, (height + block - 1) / block, [&](Index i) {
    Eigen::MatrixXd some = rows.middleCols(i * block, std::min(block, height - i * block));
    own.solveInPlace(some);
    rows.middleCols(i * block, some.cols()) = some;
  });
  std::transform(rows.data(), rows.data() + rows.size(), entries,
                 [](double entry) { return static_cast<Real>(entry); });
  Eigen::MatrixXd update = sum.bottomRightCorner(below, below);
  update.noalias() += sum.topRightCorner(width, below).transpose() * rows.rightCols(below);
  return update;
}

}  // namespace

// An unknown belongs to the lowest front that has all its cliques.
Substructures::Substructures(int unknowns, std::vector<std::vector<int>> cliques,
                             std::span<const Centre> centres, Shape shape)
    : cliques_(std::move(cliques)) {
  const int step = shape.cuts_per_level;
  int cuts = 0;
  while (std::ssize(cliques_) > std::int64_t{shape.cliques_in_part} << cuts) cuts += step;
  const std::vector<unsigned> parts = Bisection(unknowns, cliques_, centres, cuts).parts;

  std::vector<int> last_part(unknowns, -1);
  std::vector<int> level_of(unknowns);
  for (std::size_t clique = 0; clique < cliques_.size(); ++clique) {
    for (const int unknown : cliques_[clique]) {
      if (unknown < 0) continue;
      const int earlier = std::exchange(last_part[unknown], static_cast<int>(parts[clique]));
      const auto differing =
          static_cast<int>(earlier < 0 ? 0 : std::bit_width(earlier ^ parts[clique]));
      level_of[unknown] = std::max(level_of[unknown], (differing + step - 1) / step);
    }
  }

  for (int level = 0; level * step <= cuts; ++level) {
    std::vector<Front> fronts(std::size_t{1} << (cuts - level * step));
    const auto join = [&](Front& front, int clique, std::span<const int> rows) {
      front.cliques.push_back(clique);
      std::ranges::remove_copy(rows, std::back_inserter(front.rows), -1);
    };
    if (level == 0) {
      for (int i = 0; i < std::ssize(cliques_); ++i) join(fronts[parts[i]], i, cliques_[i]);
    } else {
      for (int i = 0; const Front& lower : levels_.back()) {
        join(fronts[i >> step], i, std::span(lower.rows).subspan(lower.width));
        ++i;
      }
    }
    for (Front& front : fronts) {
      std::ranges::sort(front.rows, {}, [&](int row) { return std::pair(level_of[row], row); });
      front.rows.erase(std::ranges::unique(front.rows).begin(), front.rows.end());
      front.width = static_cast<int>(
          std::ranges::count(front.rows, level, [&](int row) { return level_of[row]; }));
      front.first_entry = std::exchange(entries_, entries_ + front.width * std::ssize(front.rows));
    }
    levels_.push_back(std::move(fronts));
  }
}

double Substructures::flops_to_factor() const {
  double flops = 0;
  for (const std::vector<Front>& fronts : levels_) {
    for (const Front& front : fronts) {
      const double width = front.width;
      const auto height = static_cast<double>(front.rows.size());
      flops += width *
               (width * width / 3 + 2 * width * height + 2 * (height - width) * (height - width));
    }
  }
  return flops;
}

template <class Real>
std::vector<Real> Substructures::factor(
    const std::function<std::vector<double>(int clique)>& matrix_of, ThreadPool& pool) const {
  std::vector<Real> entries(entries_);
  std::vector<Eigen::MatrixXd> updates;
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    std::vector<Eigen::MatrixXd> lower_updates = std::exchange(updates, {});
    updates.resize(levels_[level].size());
    for_each_in_turn(pool, std::ssize(updates), [&](Index number) {
      const Front& front = levels_[level][number];
      std::map<int, int> place_of;
      for (int place = 0; const int row : front.rows) place_of[row] = place++;
      Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(std::ssize(front.rows), std::ssize(front.rows));
      const auto add = [&](std::span<const int> rows, const double* entry) {
        std::vector<int> places;
        for (const int row : rows) places.push_back(row < 0 ? -1 : place_of.at(row));
        for (const int column : places) {
          for (const int row : places) {
            if (row >= 0 && column >= 0) sum(row, column) += *entry;
            ++entry;
          }
        }
      };
      for (const int clique : front.cliques) {
        if (level == 0) {
          add(cliques_[clique], matrix_of(clique).data());
          continue;
        }
        const Front& lower = levels_[level - 1][clique];
        add(std::span(lower.rows).subspan(lower.width),
            std::exchange(lower_updates[clique], {}).data());
      }
      updates[number] = eliminate_own(sum, front.width, entries.data() + front.first_entry, pool);
    });
  }
  return entries;
}

template <class Real>
SubstructureSolver<Real>::SubstructureSolver(Device& device, const Substructures& structure,
                                             const std::vector<int>& factor_of_system)
    : systems_(static_cast<int>(factor_of_system.size())),
      factors_(device, (std::ranges::max(factor_of_system) + 1) * structure.entries()),
      eliminate_(device, {"coarse/substructures.kernel.hpp",
                          fmt::format("EliminateFronts<{}>", type_name<Real>)}),
      substitute_(device, {"coarse/substructures.kernel.hpp",
                           fmt::format("SubstituteFronts<{}>", type_name<Real>)}) {
  std::vector<Index> firsts(systems_);
  for (int i = 0; i < systems_; ++i) firsts[i] = factor_of_system[i] * structure.entries();
  const Index* first_of_system = tables_.keep(device, firsts);

  for (const auto& fronts : structure.levels()) {
    std::vector<int> rows;
    std::map<int, std::vector<kernel::FrontStrip>> strips_of_target;
    std::vector<kernel::FrontStrip> columns;
    for (const Substructures::Front& front : fronts) {
      const auto first_row = static_cast<int>(rows.size());
      const auto height = static_cast<int>(front.rows.size());
      std::ranges::copy(front.rows, std::back_inserter(rows));
      for (int column = 0; column < front.width; column += kernel::sums_in_team)
        columns.push_back({front.first_entry, first_row, front.width, height, column});
      for (int i = front.width; i < height && front.width > 0; ++i) {
        strips_of_target[front.rows[i]].push_back(
            {front.first_entry + Index{i} * front.width, first_row, front.width});
      }
    }
    std::vector<int> targets;
    std::vector<int> first_strips{0};
    std::vector<kernel::FrontStrip> strips;
    for (const auto& [target, own] : strips_of_target) {
      targets.push_back(target);
      std::ranges::copy(own, std::back_inserter(strips));
      first_strips.push_back(static_cast<int>(strips.size()));
    }
    const auto count = static_cast<int>(targets.size());
    levels_.push_back({{.factors = factors_.data(),
                        .first_of_system = first_of_system,
                        .rows = tables_.keep(device, rows),
                        .targets = tables_.keep(device, targets),
                        .first_strips = tables_.keep(device, first_strips),
                        .row_strips = tables_.keep(device, strips),
                        .target_count = count,
                        .column_strips = tables_.keep(device, columns)},
                       (count + kernel::sums_in_team - 1) / kernel::sums_in_team,
                       static_cast<int>(columns.size())});
  }
}

template <class Real>
void SubstructureSolver<Real>::solve(Real* x, Real* b, Index stride) const {
  const auto run = [&](const auto& pass, kernel::SubstructureArguments<Real> arguments, int teams) {
    arguments.x = x;
    arguments.b = b;
    arguments.stride = stride;
    arguments.teams = teams;
    pass.launch(Index{systems_} * teams, arguments);
  };
  for (const Level& level : levels_) run(eliminate_, level.arguments, level.teams_to_eliminate);
  for (auto level = levels_.rbegin(); level != levels_.rend(); ++level)
    run(substitute_, level->arguments, level->teams_to_substitute);
}

template std::vector<float> Substructures::factor(const std::function<std::vector<double>(int)>&,
                                                  ThreadPool&) const;
template std::vector<double> Substructures::factor(const std::function<std::vector<double>(int)>&,
                                                   ThreadPool&) const;
template class SubstructureSolver<float>;
template class SubstructureSolver<double>;

}  // namespace weft
