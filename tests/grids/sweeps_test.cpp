// The closures, the order in which tiles may run, and the sweeps that formulas become.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "expression/host_function.hpp"
#include "expression/limited_flux.hpp"
#include "grids/sampling/evaluator.hpp"
#include "grids/stencils/differences.hpp"
#include "grids/stencils/face_fluxes.hpp"
#include "grids/stencils/point_weights.hpp"
#include "grids/stencils/summation_by_parts.hpp"
#include "support/devices.hpp"
#include "support/gpu_compilers.hpp"
#include "support/idle_gpu.hpp"

namespace weft::grids {
namespace {

using expression::derivative;
using expression::field;
using expression::Operation;
using expression::second_derivative;

Grid line_of(int points, int accuracy, bool has_first_differences) {
  Grid grid{.accuracy = accuracy};
  grid.axes[0] = {.spacing = 0.1, .points = points, .has_first_differences = has_first_differences};
  return grid;
}

// With each family of stencils, on short axes and on long ones.
void for_each_line(const std::function<void(const Grid&)>& check) {
  for (const int accuracy : {2, 4, 6, 8}) {
    for (const bool has_first_differences : {false, true}) {
      for (const int points : {6, 7, 8, 11, 12, 60}) {
        SCOPED_TRACE(fmt::format("{} points at accuracy {}", points, accuracy));
        if (points >= accuracy) check(line_of(points, accuracy, has_first_differences));
      }
    }
  }
}

TEST(Closures, AreExactForPolynomialsOfTheirOrder) {
  for_each_line([](const Grid& grid) {
    const int order = std::min(grid.accuracy, 4);
    for (const auto& [kind, derivative, purpose, degree] :
         {std::tuple{kernel::of_first, 1, Purpose::measuring, order},
          {kernel::of_second, 2, Purpose::measuring, order + 1},
          {kernel::of_face, 1, Purpose::stepping, std::min(grid.radius(0), 3) + 1},
          {kernel::of_first, 1, Purpose::stepping, std::min(grid.radius(0), 3)}}) {
      const Rows rows = closures_of(grid, 0, purpose)[kind];
      for (int row = 0; row < std::ssize(rows); ++row) {
        for (int power = 0; power <= degree; ++power) {
          double sum = 0;
          for (int j = 0; j < std::ssize(rows[row]); ++j)
            sum += rows[row][j] * std::pow(j - row, power);
          EXPECT_NEAR(sum, power == derivative ? derivative : 0, 1e-11) << row;
        }
      }
    }
  });
}

// By Cauchy and Schwarz, a negative link then takes less than the cells that it spans give.
TEST(Closures, KeepDiffusionStableInAnyMedium) {
  for_each_line([](const Grid& grid) {
    const SummationByParts parts(grid.radius(0), grid.axes[0].points);
    const int n = static_cast<int>(parts.weights.size());
    for (int cell = 0; cell + 1 < n; ++cell) {
      Precise margin = parts.links[cell][cell + 1];
      for (int i = 0; i <= cell; ++i) {
        for (int j = cell + 1; j < n; ++j) margin += (j - i) * std::min(parts.links[i][j], 0.0L);
      }
      EXPECT_GT(margin, 0.2);
      EXPECT_GT(parts.weights[cell], 0.3);
    }
  });
}

// Of a formula in x and t.
double integral_over(const Grid& grid, std::span<const double> lengths, const Scalar& formula,
                     double time) {
  const expression::HostFunction evaluate({&formula, 1});
  const Axis& line = grid.axes[0];
  double sum = 0;
  for (int i = 0; i < line.points; ++i) {
    const auto row = static_cast<std::size_t>(std::min(i, line.points - 1 - i));
    double value = 0;
    evaluate({line.position(i)}, time, {&value, 1});
    sum += value * line.spacing * (row < lengths.size() ? lengths[row] : 1);
  }
  return sum;
}

TEST(PointSources, HaveTheMomentsOfTheirDerivativeWhereverTheyAre) {
  for_each_line([](const Grid& grid) {
    const std::vector<double> lengths = edge_weights(grid, 0);
    const double length = 0.1 * (grid.axes[0].points - 1);
    for (const double place : {0.0, 0.03, 0.2, 0.47 * length, length - 0.13, length}) {
      const Scalar distance = expression::position(0) - place;
      for (const Scalar& source : {Scalar(place), expression::current_time()}) {
        for (int order = 0; order <= 2; ++order) {
          Scalar term = with_spread_sources(expression::delta(0, source, order), grid, {true});
          for (int power = 0; power <= order + 1; ++power, term = term * distance) {
            EXPECT_NEAR(integral_over(grid, lengths, term, place),
                        power == order ? (std::array{1, -1, 2})[order] : 0, 1e-8)
                << place << " " << order;
          }
        }
      }
    }
  });
}

// Follows, for every point, how many passes it has been through.
class Auditor final : public Worker {
 public:
  Auditor(const Block& block, std::span<const PassOutline> passes)
      : block_(block), passes_(passes), done_(block.box().count()) {}

  void sweep(int pass, const Box& box, const kernel::ShareAhead& /*ahead*/) override {
    const Triple reach = pass > 0 ? larger(passes_[pass - 1].reach, passes_[pass].reach) : Triple{};
    for_each(box, [&](const Triple& point) {
      faults += done_at(point) == pass ? 0 : 1;
      for (int axis = 0; axis < block_.grid().dimension; ++axis) {
        for (int by = -reach[axis]; by <= reach[axis]; ++by) {
          Triple other = point;
          other[axis] += by;
          if (other[axis] >= 0 && other[axis] < block_.size(axis)) {
            faults += done_at(other) >= pass ? 0 : 1;
          } else if (!block_.is_boundary(2 * axis + (by > 0 ? 1 : 0)) &&
                     std::abs(by) <= passes_[pass].reach[axis]) {
            faults += has_halos_for(pass) ? 0 : 1;
          }
        }
      }
    });
    for_each(box, [&](const Triple& point) { ++done_at(point); });
    for (int axis = 0; axis < block_.grid().dimension; ++axis) {
      for (const int cut : {box.low[axis], box.high[axis]}) faults += may_cut(axis, cut) ? 0 : 1;
    }
  }

  void start_halos(int pass) override {
    faults += in_flight_ < 0 ? 0 : 1;
    in_flight_ = pass;
    expect_sent_points_at(pass);
  }
  void finish_halos(int pass) override {
    faults += std::exchange(in_flight_, -1) == pass ? 0 : 1;
    expect_sent_points_at(pass);
    exchanged_ = pass;
  }

  [[nodiscard]] bool is_complete() const {
    return std::ranges::count(done_, std::ssize(passes_)) == std::ssize(done_);
  }

  int faults = 0;

 private:
  static void for_each(const Box& box, auto visit) {
    for (Index item = 0; item < box.count(); ++item)
      kernel::at_point_of(box, item, [&](int i, int j, int k) { visit({i, j, k}); });
  }
  int& done_at(const Triple& p) {
    return done_[p[0] + block_.size(0) * (p[1] + block_.size(1) * p[2])];
  }

  [[nodiscard]] bool has_halos_for(int pass) const {
    while (--pass >= 0 && passes_[pass].halo == Triple{}) continue;
    return exchanged_ == pass;
  }

  [[nodiscard]] bool may_cut(int axis, int cut) const {
    const Grid& grid = block_.grid();
    const int size = block_.size(axis);
    if (cut == 0 || cut == size) return true;
    const int multiple =
        axis == 0 ? kernel::line_points : (axis + 1 == grid.dimension ? grid.column() : 1);
    return cut % multiple == 0 && (!block_.is_boundary(2 * axis) || cut >= grid.edge_width()) &&
           (!block_.is_boundary(2 * axis + 1) || cut <= size - grid.edge_width());
  }

  void expect_sent_points_at(int pass) {
    for_each(block_.box(), [&](const Triple& point) {
      for (int face = 0; face < faces; ++face) {
        const int depth =
            face % 2 == 0 ? point[face / 2] : block_.size(face / 2) - 1 - point[face / 2];
        if (depth < passes_[pass].halo[face / 2] && !block_.is_boundary(face))
          faults += done_at(point) == pass + 1 ? 0 : 1;
      }
    });
  }

  const Block& block_;
  std::span<const PassOutline> passes_;
  std::vector<int> done_;
  int in_flight_ = -1;
  int exchanged_ = -1;
};

// Some order that the stages, or else the dependencies, allow.
std::vector<int> some_order(const TaskGraph& tasks, bool runs_ahead, std::minstd_rand& random) {
  std::vector<int> order;
  std::vector<bool> is_done(tasks.size());
  while (order.size() < tasks.size()) {
    std::vector<int> ready;
    for (int task = 0; task < std::ssize(tasks); ++task) {
      const bool may_run =
          runs_ahead
              ? std::ranges::all_of(tasks[task].needs, [&](int need) { return is_done[need]; })
              : ready.empty() || tasks[task].stage == tasks[ready.front()].stage;
      if (!is_done[task] && may_run) ready.push_back(task);
    }
    order.push_back(random() % 2 == 0 ? ready.at(ready.size() - 1)
                                      : ready.at(random() % ready.size()));
    is_done[order.back()] = true;
  }
  return order;
}

TEST(WorkPlan, RespectsEveryDependencyInAnyOrderThatItAllows) {
  std::minstd_rand random;
  const auto between = [&](int least, int most) {
    return least + static_cast<int>(random() % (most - least + 1));
  };
  for (int trial = 0; trial < 600; ++trial) {
    Grid grid{.dimension = 1 + trial % 3, .accuracy = 2 * between(1, 4)};
    Triple parts{1, 1, 1};
    Traversal traversal{between(1, 6), {}, between(1, 4), between(0, 1) == 1};
    for (int axis = 0; axis < grid.dimension; ++axis) {
      const int most =
          grid.dimension == 3 && axis == 0 ? 24 : std::array{900, 130, 56}[grid.dimension - 1];
      grid.axes[axis] = {.points = between(8, most), .periodic = between(0, 2) == 0};
      parts[axis] = between(0, 2) == 0 ? std::min(between(2, 3), most_parts(grid, axis)) : 1;
      traversal.tile[axis] = between(0, 12);
    }
    const Block block(grid, decompose(grid, parts), between(0, parts[0] * parts[1] * parts[2] - 1));
    std::vector<PassOutline> passes(between(1, 8));
    for (std::size_t k = 0; k < passes.size(); ++k) {
      for (int axis = 0; axis < grid.dimension; ++axis) {
        passes[k].reach[axis] = between(0, 4) == 0 ? 0 : grid.radius(axis);
        if (block.has_halos(axis))
          passes[(k + passes.size() - 1) % passes.size()].halo[axis] = passes[k].reach[axis];
      }
    }

    const WorkPlan plan(block, passes, traversal);
    Auditor auditor(block, passes);
    for (const int task : some_order(plan.tasks(), traversal.runs_ahead, random))
      plan.run_task(task, auditor);
    ASSERT_EQ(auditor.faults, 0) << "trial " << trial;
    ASSERT_TRUE(auditor.is_complete()) << "trial " << trial;
  }
}

Block block_of(int dimension, int accuracy) {
  Grid grid{.dimension = dimension, .accuracy = accuracy};
  for (int axis = 0; axis < dimension; ++axis)
    grid.axes[axis] = {.spacing = 0.1, .points = 20, .periodic = axis == 1};
  return {grid, decompose(grid, 1), 0};
}

TEST(Planner, StoresOnlyWhatItMust) {
  Engine engine(Communicator::self(), {.device = "cpu"});
  Store store(engine, block_of(2, 4));
  const Scalar u = field("u");
  const Scalar x = expression::position(0);
  const std::array residents{Resident{u, store.add()}};
  const auto sweeps_and_constants = [&](const Scalar& formula) {
    Planner planner(store, residents, {}, Purpose::stepping);
    planner.lower(formula);
    return std::pair{planner.preparations().size(), planner.constants().size()};
  };
  using testing::Pair;
  EXPECT_THAT(sweeps_and_constants(derivative(0, u * u / (1 + u)) + x * second_derivative(1, u)),
              Pair(0, 0));
  EXPECT_THAT(sweeps_and_constants(derivative(0, derivative(1, u)) +
                                   derivative(1, combine(Operation::exp, {u}))),
              Pair(1, 0));
  EXPECT_THAT(sweeps_and_constants(derivative(0, derivative(0, derivative(1, u)))), Pair(2, 0));
  EXPECT_THAT(sweeps_and_constants(combine(Operation::sin, {x}) * u + derivative(0, (1 + x) * u)),
              Pair(0, 2));
}

class GpuCompilers : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Grids, GpuCompilers, testing::Values("sm_80", "sm_90", "gfx90a"),
                         named_after_device);

TEST_P(GpuCompilers, TakeEveryKernelOfAGrid) {
  const auto set_up = [](Engine& engine) {
    Store store(engine, block_of(3, 4));
    const Scalar u = field("u");
    const Scalar single = expression::limited_flux(0, u * u, u, u);
    const Scalar coupled = through_faces(single, std::array{law_of(single), Law{1 / u, 2 * u, u}},
                                         0, std::array<Scalar, 4>{u, 1, 2, u});
    const Scalar rate = second_derivative(2, u) + expression::upwind_derivative(0, u, u) + single +
                        coupled + expression::limited_derivative(1, u * u, 1) +
                        derivative(0, combine(Operation::sqrt, {u}));
    const std::vector residents{Resident{u, store.add()}};
    Planner planner(store, residents, {}, Purpose::stepping);
    Assignment assignment{store.add(), planner.lower(rate), {}, {2, 3, 2}};
    assignment.conditions[0] = {0, 1, stored(assignment.array) * stored(assignment.array)};
    assignment.conditions[5] = {1, 0, expression::current_time()};
    Sweep(store, {assignment}, Purpose::stepping, true).prepare({.column = 2});

    GridEvaluator evaluator(store, residents, {});
    evaluator.prepare_reduction({rate}, expression::Reduction::mean, "xmin");
    const Scalar x = expression::position(0);
    evaluator.prepare_output({derivative(0, (2 + x * x) * u * derivative(0, u)),
                              derivative(2, derivative(2, u) + derivative(1, u))});
    evaluator.prepare_point({u}, {}, {});
    evaluator.prepare_output({u * u});
  };
  expect_compiles_for_gpus(kernels_asked_for(GetParam(), Survey::none, set_up), GetParam(),
                           Spills::forbidden);
}

TEST_P(GpuCompilers, TakeAbruptMedia) {
  const auto set_up = [](Engine& engine) {
    Store store(engine, block_of(2, 4));
    const Scalar u = field("u");
    const Scalar k = 1 + 9 * combine(Operation::less, {expression::position(0), 0.5});
    const Scalar along = derivative(0, u) + derivative(1, u);
    const std::vector residents{Resident{u, store.add()}};
    GridEvaluator(store, residents, {},
                  {{derivative(0, u), conductivity_along(0, k, store.grid())}})
        .prepare_output({derivative(0, k * along + k * u) + derivative(1, k * along),
                         k * derivative(0, u), difference(0, expression::Stencil::own_mean, {k, u}),
                         difference(0, expression::Stencil::from_axis, {u, 1})});
  };
  expect_compiles_for_gpus(kernels_asked_for(GetParam(), Survey::none, set_up), GetParam(),
                           Spills::allowed);
}

TEST_P(GpuCompilers, TakeLongExpressionsAndNumbersThatAreNotFinite) {
  const auto set_up = [](Engine& engine) {
    Store store(engine, block_of(3, 4));
    const Scalar u = field("u");
    Scalar series = u;
    for (int k = 2; k < 150; ++k) series = series + combine(Operation::sin, {k * u});
    const std::vector residents{Resident{u, store.add()}};
    GridEvaluator(store, residents, {}).prepare_output({series, u + HUGE_VAL, u + std::nan("")});
  };
  expect_compiles_for_gpus(kernels_asked_for(GetParam(), Survey::none, set_up), GetParam(),
                           Spills::allowed);
}

}  // namespace
}  // namespace weft::grids
