// Set-up shares its loops between threads, and gives the same bits on any number of them.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "elements/operators/element_data.hpp"
#include "elements/operators/operators.hpp"
#include "elements/sampling/sites.hpp"
#include "elements/space/tensor_grid.hpp"
#include "mesh/box.hpp"
#include "mesh/quality.hpp"

namespace weft {
namespace {

std::vector<std::vector<double>> set_up(const Mesh& mesh, int threads) {
  Engine engine(Communicator::self(), {.device = "cpu", .threads = threads});
  Space space(engine, mesh);
  const MeshQuality quality = measure_quality(mesh, engine.ranks, engine.device->pool());
  const Patch patch = Patch::domain(space);
  std::vector<double> indices;
  for (const auto& index : find_tensor_grid(space, 1000).value_or(TensorGrid()).indices)
    indices.insert(indices.end(), index.begin(), index.end());
  return {{quality.volume, quality.smallest_spacing, quality.largest_aspect_ratio},
          space.mass(),
          operators::stiffness_diagonal(space),
          geometry_data<double>(space, Geometry::metric, Stored::if_curved)->values.to_host(),
          patch.support().weights.to_host(),
          patch.support().positions.to_host(),
          indices};
}

TEST(SetUp, GivesTheSameBitsOnAnyThreads) {
  Mesh mesh = make_box({.elements = {7, 5, 9}}, 5, Communicator::self());
  EXPECT_FALSE(set_up(mesh, 1).back().empty());
  EXPECT_TRUE(set_up(mesh, 1) == set_up(mesh, 3));
  for (Point& point : mesh.points) point[0] += 0.1 * std::max(0.0, std::sin(5 * point[1]));
  EXPECT_TRUE(set_up(mesh, 1) == set_up(mesh, 3));
}

TEST(SetUp, ResultsAreTakenOnceAndInOrder) {
  ThreadPool pool(3);
  for (const int count : {0, 1, 2, 101}) {
    std::vector<std::int64_t> expected(count);
    std::iota(expected.begin(), expected.end(), 0);
    std::vector<std::int64_t> taken;
    make_and_take(
        pool, count, 3000, [](std::int64_t i) { return -i; },
        [&](std::int64_t /*i*/, std::int64_t made) { taken.push_back(-made); });
    EXPECT_EQ(taken, expected);
  }
}

}  // namespace
}  // namespace weft
