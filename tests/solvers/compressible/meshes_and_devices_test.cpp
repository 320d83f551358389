// The answer does not depend on how elements are turned, on the ranks, or on a GPU's variant.
#include <gtest/gtest.h>

#include <numbers>

#include "mesh/entities.hpp"
#include "mesh/geometry.hpp"
#include "solvers/compressible/rig.hpp"
#include "support/devices.hpp"
#include "support/gpu_compilers.hpp"
#include "support/idle_gpu.hpp"

namespace weft::compressible {
namespace {

using kernel::Mapping;
using std::numbers::pi;

struct Shape {
  int dimension;
  int order;
  Mapping mapping;
  std::array<std::int64_t, 3> elements{3, 2, 1};
  bool has_walls = true;  // Across x. The rest is periodic.
};

Mesh mesh_of(const Shape& shape, const Communicator& ranks) {
  Mesh mesh = make_box({.dimension = shape.dimension,
                        .elements = shape.elements,
                        .periodic = {!shape.has_walls, true, true}},
                       shape.order, ranks);
  for (Point& point : mesh.points) {
    const auto [x, y, z] = point;
    if (shape.mapping == Mapping::affine) point[1] += 0.3 * x;
    if (shape.mapping != Mapping::curved) continue;
    point[0] += 0.03 * std::sin(2 * pi * (y + z));
    point[1] += 0.03 * std::cos(2 * pi * (x - z));
    if (shape.dimension == 3) point[2] += 0.03 * std::sin(2 * pi * (x + y));
  }
  return mesh;
}

// By a quarter, so that the new axis a is the old b, and the new b is the old a reversed.
void turn(Mesh& mesh, std::size_t index, int a, int b) {
  const auto former = [&](int node, int order) {
    auto i = geometry::indices_of_node(node, order);
    i[a] = order - std::exchange(i[b], i[a]);
    return i[0] + (order + 1) * (i[1] + (order + 1) * i[2]);
  };
  const std::vector<Point> points(mesh.points_of(index).begin(), mesh.points_of(index).end());
  for (int node = 0; node < std::ssize(points); ++node) {
    mesh.points[index * points.size() + node] = points[former(node, mesh.order)];
  }
  MeshElement& element = mesh.elements[index];
  const MeshElement old = element;
  for (int corner = 0; corner < 1 << mesh.dimension; ++corner)
    element.vertices[corner] = old.vertices[former(corner, 1)];
  for (int face = 0; face < 2 * mesh.dimension; ++face) {
    const int was =
        face / 2 == a ? 2 * b + face % 2 : (face / 2 == b ? 2 * a + 1 - face % 2 : face);
    element.boundaries[face] = old.boundaries[was];
    element.periodic[face] = old.periodic[was];
    const Corners before = face_corners(old, was, mesh.dimension);
    for (int corner = 0; const std::int64_t vertex : face_corners(element, face, mesh.dimension)) {
      element.periodic_images[face][corner++] =
          old.periodic_images[was][std::ranges::find(before, vertex) - before.begin()];
    }
  }
}

Mesh turned(Mesh mesh) {
  for (std::size_t index = 0; index < mesh.elements.size(); ++index) {
    std::uint64_t bits = hash({mesh.elements[index].id + 1});
    for (int i = 0; i < 8; ++i, bits /= 6) {
      const int a = static_cast<int>(bits % 3) % mesh.dimension;
      if (bits % 6 < 5) turn(mesh, index, a, (a + 1) % mesh.dimension);
    }
  }
  return mesh;
}

Problem with_everything(const Shape& shape, Flux volume = Flux::ranocha) {
  Problem problem{
      .viscosity = 0.01, .volume = volume, .captures_shocks = true, .limits_positivity = true};
  if (shape.has_walls) {
    problem.conditions = {Condition::by<kernel::gas::Slip>("Slip"),
                          Condition::by<kernel::gas::Outflow<false>>("Outflow<false>")};
  }
  return problem;
}

// It has a jump, and a hole that the limiter fills.
std::array<double, 5> rough_flow(const Point& point) {
  const auto [x, y, z] = point;
  const double wave = std::sin(2 * pi * (y + z) + 3 * x);
  return {1 + 0.2 * wave, 0.3 * wave, 0.2 + x, 0.1 * x,
          x + 0.2 * y < 0.23 ? 2 : (x > 0.9 && wave > 0.8 ? 1e-5 : 1)};
}

// Weighted sums over the whole mesh, which no order of the nodes changes.
std::vector<double> after_some_steps(const std::string& device, const Communicator& ranks,
                                     Mesh mesh, const Problem& problem,
                                     const std::string& variant = "") {
  EngineOptions options{.device = device};
  if (!variant.empty()) options.tuning.pins["volume"] = {variant};
  Engine engine(ranks, options);
  Rig rig(engine, std::move(mesh), problem);
  rig.set(rough_flow);
  for (int step = 0; step < 3; ++step) rig.stepper.advance(0, 0.3 / rig.stepper.courant_rate(0));
  std::vector<double> sums;
  for (const auto& values : rig.stepper.primitive_values()) {
    double sum = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      sum += values[i] * std::cos(geometry::dot(rig.mesh.points[i], {17, 11, 5}));
    }
    sums.push_back(ranks.sum(sum));
  }
  return sums;
}

void expect_same(const std::vector<double>& found, const std::vector<double>& expected) {
  for (std::size_t c = 0; c < expected.size(); ++c) EXPECT_NEAR(found[c], expected[c], 1e-10) << c;
}

void expect_same_when_turned_and_divided(const Shape& shape) {
  const Communicator self = Communicator::self(), world = Communicator::world();
  expect_same(after_some_steps("cpu", world, turned(mesh_of(shape, world)), with_everything(shape)),
              after_some_steps("cpu", self, mesh_of(shape, self), with_everything(shape)));
}

TEST(GasOnRanks, GivesTheSameAnswerWithElementsInAnyOrientation) {
  expect_same_when_turned_and_divided({3, 2, Mapping::curved, {5, 4, 3}});
  expect_same_when_turned_and_divided({3, 2, Mapping::curved, {3, 2, 1}, false});
  expect_same_when_turned_and_divided({3, 2, Mapping::curved, {2, 1, 1}});  // A rank has none.
}

TEST(GasOnRanks, SlowlyGivesTheSameAnswerOnSimplerMappings) {
  expect_same_when_turned_and_divided({2, 3, Mapping::cartesian, {7, 5}});
  expect_same_when_turned_and_divided({2, 6, Mapping::curved, {2, 1}, false});
  expect_same_when_turned_and_divided({3, 1, Mapping::cartesian, {4, 3, 2}});
}

// The subcells are at work wherever density jumps, which does not disturb velocity or pressure.
TEST(GasOnRanks, KeepsAFreeStreamOnCurvedElements) {
  const Shape shape{3, 2, Mapping::curved, {4, 3, 2}, false};
  Engine engine(Communicator::world(), {.device = "cpu"});
  Problem problem = with_everything(shape);
  problem.viscosity = 0;
  Rig rig(engine, turned(mesh_of(shape, engine.ranks)), problem);
  for (const double jump : {0, 1}) {
    rig.set([&](const Point& point) {
      return std::array<double, 5>{point[0] < 0.4 ? 1 + jump : 1, 0.3, -0.2, 0.7, 1.0};
    });
    for (int step = 0; step < 10; ++step) rig.stepper.advance(0, 0.005);
    const PrimitiveValues values = rig.stepper.primitive_values();
    for (int c = jump > 0 ? 1 : 0; c < 5; ++c) {
      double largest = 0;
      for (const double value : values[c])
        largest = kernel::max(largest, std::abs(value - std::array{1.0, 0.3, -0.2, 0.7, 1.0}[c]));
      EXPECT_LT(largest, 1e-13) << c << " with a jump of " << jump;
    }
  }
}

class GasVariants : public testing::TestWithParam<std::string> {
 protected:
  static std::vector<std::string> variants_on(const Device& device, const Shape& shape) {
    if ((shape.order + 1) * (shape.order + 1) > device.features().sub_group_width)
      return {"lines", "local_tiles", "local"};
    return {"lines", "shuffles", "local_tiles", "local"};
  }

  // Under a survey, making a stepper runs each variant beside the reference.
  static void expect_all_match(const Shape& shape, Flux volume) {
    SCOPED_TRACE(fmt::format("{}D, order {}, {}", shape.dimension, shape.order, name_of(volume)));
    Engine engine(Communicator::self(),
                  {.device = GetParam(), .tuning = {.survey = Survey::check}});
    const Rig rig(engine, mesh_of(shape, engine.ranks), {.volume = volume});
    std::vector<std::string> matched;
    for (const Measurement& measurement : engine.tuner.comparisons().back().measurements) {
      EXPECT_EQ(measurement.why_dropped, "") << measurement.variant;
      matched.push_back(measurement.variant);
    }
    EXPECT_EQ(matched, variants_on(*engine.device, shape));
  }
};
INSTANTIATE_TEST_SUITE_P(Gpus, GasVariants, testing::ValuesIn(gpus_to_test()), named_after_device);

TEST_P(GasVariants, MatchTheReferenceWhereNodesDoNotFillTheTile) {
  if (GetParam() != "emulated-64")
    expect_all_match({3, 2, Mapping::curved, {3, 3, 1}, false}, Flux::ranocha);
  if (GetParam() != "emulated")
    expect_all_match({2, 4, Mapping::curved, {3, 3}, false}, Flux::weak);
}

TEST_P(GasVariants, SlowlyMatchTheReferenceInEveryForm) {
  const bool is_wide = GetParam() == "emulated-64";
  expect_all_match({2, 3, Mapping::cartesian, {5, 3}, false}, is_wide ? Flux::ranocha : Flux::weak);
  expect_all_match({2, is_wide ? 7 : 4, Mapping::curved, {3, 3}, false}, Flux::chandrashekar);
  expect_all_match({2, is_wide ? 2 : 1, Mapping::affine, {7, 5}, false},
                   is_wide ? Flux::kennedy_gruber : Flux::central);
  expect_all_match({3, is_wide ? 3 : 4, Mapping::cartesian, {3, 1, 1}, false}, Flux::shima);
  expect_all_match({3, is_wide ? 4 : 3, Mapping::curved, {3, 1, 1}, false}, Flux::weak);
}

TEST_P(GasVariants, SlowlyGiveTheCpusAnswerWithShocksViscosityAndBoundaries) {
  const Shape shape{3, 2, Mapping::curved};
  const auto on = [&](const std::string& device, const std::string& variant) {
    const Communicator self = Communicator::self();
    return after_some_steps(device, self, turned(mesh_of(shape, self)), with_everything(shape),
                            variant);
  };
  Timers timers;
  for (const std::string& variant : variants_on(*make_device(GetParam(), 1, timers), shape)) {
    SCOPED_TRACE(variant);
    expect_same(on(GetParam(), variant), on("cpu", ""));
  }
}

class GasCompilers : public testing::TestWithParam<std::string> {
 protected:
  static void expect_compiles(const Shape& shape, Flux volume, Survey survey, Spills spills) {
    auto kernels = kernels_asked_for(GetParam(), survey, [&](Engine& engine) {
      const Rig rig(engine, mesh_of(shape, engine.ranks), with_everything(shape, volume));
    });
    std::erase_if(kernels, [&](const KernelRequest& kernel) {
      // The tuner's reference is no default at these orders.
      const bool is_reference = kernel.source.type.starts_with("gas::StageByLines") ||
                                kernel.source.type.starts_with("gas::WeakStage");
      return !kernel.source.type.starts_with("gas::") ||
             (is_reference && spills == Spills::forbidden);
    });
    expect_compiles_for_gpus(kernels, GetParam(), spills);
  }
};
INSTANTIATE_TEST_SUITE_P(Gpus, GasCompilers, testing::Values("sm_80", "gfx90a"),
                         named_after_device);

TEST_P(GasCompilers, TakeEveryKernelAndVariant) {
  expect_compiles({3, 2, Mapping::curved}, Flux::ranocha, Survey::check, Spills::allowed);
}

TEST_P(GasCompilers, SlowlyTakeTheOtherFormsWithoutSpills) {
  expect_compiles({2, 3, Mapping::cartesian}, Flux::weak, Survey::check, Spills::forbidden);
  expect_compiles({2, 4, Mapping::curved}, Flux::ranocha, Survey::check, Spills::forbidden);
  expect_compiles({3, 3, Mapping::curved}, Flux::ranocha, Survey::check, Spills::forbidden);
  expect_compiles({3, 7, Mapping::cartesian}, Flux::ranocha, Survey::none, Spills::allowed);
}

}  // namespace
}  // namespace weft::compressible
