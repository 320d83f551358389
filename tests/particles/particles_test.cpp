#include "particles/particles.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <tuple>

#include "base/errors.hpp"

namespace weft {
namespace {

// On three ranks the rods are thinner than their ghosts.
constexpr int side = 4;

// A device, and the ranks along y.
class CubeOnRanks : public testing::TestWithParam<std::tuple<std::string, int>> {
 protected:
  // Of the rod and its ghosts, as a kernel would see them.
  double ghost(const grids::CubeField& field, int x, int y, int z) {
    double value = 0;
    const Index place = x + y * kernel::cube_pitch(side) + z * cube.rods().plane();
    engine.device->download(&value, static_cast<const double*>(field.data()) + place, sizeof value);
    return value;
  }

  Engine engine{Communicator::world(), {.device = std::get<0>(GetParam()), .threads = 2}};
  grids::Cube cube{engine, side, Precision::full, std::get<1>(GetParam())};
};
INSTANTIATE_TEST_SUITE_P(
    Each, CubeOnRanks, testing::Combine(testing::Values("cpu", "emulated"), testing::Values(1, 3)),
    [](const auto& test) {
      return std::get<0>(test.param) + (std::get<1>(test.param) == 1 ? "_slabs" : "_rods");
    });

double label(int x, int y, int z) {
  return (x + side) % side + 10 * ((y + side) % side) + 100 * ((z + side) % side);
}

TEST_P(CubeOnRanks, GhostsAreFilledAndFolded) {
  grids::CubeField field(cube);
  const kernel::Rod rod = cube.rod();
  const auto each_place = [&](int margin, const auto& visit) {
    for (int z = -margin; z < rod.z.count + margin; ++z) {
      for (int y = -margin; y < rod.y.count + margin; ++y) {
        for (int x = -margin; x < side + margin; ++x)
          visit(x, y, z, label(x, rod.y.first + y, rod.z.first + z));
      }
    }
  };
  std::vector<double> values;
  each_place(0, [&](int, int, int, double value) { values.push_back(value); });
  field.upload(cube.box(), values);

  cube.fill_ghosts({&field});
  each_place(2,
             [&](int x, int y, int z, double value) { EXPECT_EQ(ghost(field, x, y, z), value); });

  cube.fold_ghosts({&field});
  each_place(0, [&](int x, int y, int z, double value) {
    const int copies = (x == 0 ? 2 : 1) * (y == 0 ? 2 : 1) * (z == 0 ? 2 : 1);
    EXPECT_EQ(ghost(field, x, y, z), copies * value);
  });
}

int cell_of(const Particle& particle) {
  int cell = 0;
  for (const int axis : {2, 1, 0})
    cell = side * cell + kernel::cell_along<side>(particle.position[axis]);
  return cell;
}

TEST_P(CubeOnRanks, ParticlesSettleInOrderOfCellAndId) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  std::normal_distribution<double> spread(0.4, 0.15);
  std::vector<Particle> all{{{-1e-20, 1, std::nextafter(1.0, 0.0)}, {}, -5}, {{0.25, -3.5, 0.75}}};
  for (std::int64_t i = 1; i < 9000; ++i) {
    all.push_back({{spread(random), spread(random), spread(random)},
                   {spread(random), 2, 3},
                   (i * 7919 % 9001) << 40});
  }
  Particles particles(cube);
  if (engine.ranks.rank() == engine.ranks.size() - 1) particles.add(all);
  particles.settle();

  for (Particle& particle : all) {
    for (double& x : particle.position) x = kernel::wrapped(x);
  }
  std::ranges::sort(all, {}, [&](const Particle& p) {
    const int cell = cell_of(p);
    return std::tuple(cube.rods().rank_of(cell / side % side, cell / side / side), cell, p.id);
  });
  const std::vector<Particle> own = particles.download(0, particles.count());
  EXPECT_TRUE(std::ranges::equal(
      engine.ranks.gather_to_all<Particle>(own), all, [](const Particle& a, const Particle& b) {
        return a.id == b.id && a.position == b.position && a.momentum == b.momentum;
      }));
  for (int plane = cube.rod().z.first; const int start : particles.plane_starts().to_host()) {
    const int first_cell = side * side * plane++;
    EXPECT_EQ(start, std::ranges::lower_bound(own, first_cell, {}, cell_of) - own.begin());
  }
}

// Around each length at which a cell takes another pass. The second time they are in order already.
TEST_P(CubeOnRanks, CrowdedCellsKeepEveryParticleAndGoById) {
  std::minstd_rand random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  std::vector<Particle> all;
  for (int cell = 0; const int count : {1, 31, 32, 33, 63, 64, 65, 96, 128, 129, 257, 1000, 5003}) {
    cell += 4;
    const std::array<int, 3> at{cell % 3, cell / side % side, cell / side / side};
    for (int i = 0; i < count; ++i) {
      all.push_back({{(at[0] + 0.5) / side, (at[1] + 0.5) / side, (at[2] + 0.5) / side},
                     {static_cast<double>(all.size())},
                     static_cast<std::int64_t>(random() % 4000) - 2000});  // Some occur twice.
    }
  }
  Particles particles(cube);
  if (engine.ranks.is_root()) particles.add(all);
  for (int round = 0; round < 2; ++round) {
    particles.settle();
    const std::vector<Particle> own = particles.download(0, particles.count());
    EXPECT_TRUE(std::ranges::is_sorted(
        own, {}, [](const Particle& p) { return std::pair(cell_of(p), p.id); }));
    std::vector<Particle> found = engine.ranks.gather_to_all<Particle>(own);
    std::ranges::sort(found, {}, &Particle::momentum);
    EXPECT_TRUE(std::ranges::equal(found, all, {}, &Particle::momentum, &Particle::momentum));
  }
}

TEST_P(CubeOnRanks, ALostParticleEndsTheRunOnAllRanks) {
  Particles particles(cube);
  if (engine.ranks.is_root()) particles.add(std::array{Particle{{0.5, std::nan(""), 0.5}}});
  EXPECT_THROW(particles.settle(), Divergence);
}

}  // namespace
}  // namespace weft
