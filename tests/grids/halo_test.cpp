#include "grids/blocks/halo.hpp"

#include <gmock/gmock.h>

#include <functional>

#include "support/devices.hpp"

namespace weft::grids {
namespace {

using testing::ElementsAre;

Grid grid_of(std::vector<int> points, std::string_view periodic, int accuracy) {
  Grid grid{.dimension = static_cast<int>(points.size()), .accuracy = accuracy};
  for (int axis = 0; axis < grid.dimension; ++axis) {
    grid.axes[axis] = {.points = points[axis],
                       .periodic = periodic.find("xyz"[axis]) != std::string_view::npos};
  }
  return grid;
}

Triple parts_of(const Decomposition& lattice) {
  return {lattice.parts(0), lattice.parts(1), lattice.parts(2)};
}

void for_each_point(const Box& box, const std::function<void(Triple)>& visit) {
  for (int k = box.low[2]; k < box.high[2]; ++k) {
    for (int j = box.low[1]; j < box.high[1]; ++j) {
      for (int i = box.low[0]; i < box.high[0]; ++i) visit({i, j, k});
    }
  }
}

// Tells every point of every array from all others, and is zero beyond a boundary.
double label(const Block& block, int array, Triple at) {
  double value = array + 1;
  for (int axis = 0; axis < 3; ++axis) {
    const int points = block.grid().axes[axis].points;
    const int index = block.first()[axis] + at[axis];
    if (!block.grid().axes[axis].periodic && (index < 0 || index >= points)) return 0;
    value = value * 10'000 + (index + 4 * points) % points;
  }
  return value;
}

TEST(Decomposition, CutsTheLastAxesUnlessTheGridIsLong) {
  EXPECT_THAT(parts_of(decompose(grid_of({301, 201, 201}, "", 2), 2)), ElementsAre(1, 1, 2));
  EXPECT_THAT(parts_of(decompose(grid_of({301, 201, 201}, "", 2), 4)), ElementsAre(1, 2, 2));
  EXPECT_THAT(parts_of(decompose(grid_of({2001, 1001}, "", 4), 2)), ElementsAre(1, 2, 1));
  EXPECT_THAT(decompose(grid_of({1001, 21}, "", 4), 3).cuts[0], ElementsAre(0, 336, 672, 1001));
}

TEST(Decomposition, KeepsEdgesWholeAndLeavesSpareRanksEmpty) {
  const Grid grid = grid_of({14}, "", 8);
  const Decomposition lattice = decompose(grid, 7);
  EXPECT_THAT(lattice.cuts[0], ElementsAre(0, 6, 7, 8, 14));
  EXPECT_TRUE(Block(grid, lattice, 3).is_boundary(1));
  EXPECT_FALSE(Block(grid, lattice, 3).is_boundary(0));

  const Block spare(grid, lattice, 4);
  EXPECT_TRUE(spare.box().is_empty());
  EXPECT_TRUE(spare.slabs().empty());
  EXPECT_FALSE(spare.is_boundary(0));
}

TEST(Block, AlignsRowsWithLittlePaddingAndNoStrideOfWholePages) {
  for (const Grid& grid : {grid_of({301, 201, 201}, "", 8), grid_of({512, 512, 512}, "", 2),
                           grid_of({504, 504, 504}, "xyz", 8)}) {
    const Block block(grid, decompose(grid, 1), 0);
    EXPECT_EQ(block.place(0, 3, 5) % kernel::line_points, 0);
    EXPECT_NE(block.stride(1) % 512, 0);
    EXPECT_NE(block.stride(2) % 512, 0);
    EXPECT_LT(block.length(), 1.07 * static_cast<double>(grid.points()));
  }
}

TEST(Block, SlabsAreSmallAndCoverIt) {
  for (const Grid& grid :
       {grid_of({1'000'003}, "", 2), grid_of({1601, 1601}, "", 2), grid_of({61, 67, 71}, "", 2)}) {
    Index covered = 0;
    for (const Box& slab : Block(grid, decompose(grid, 1), 0).slabs()) {
      EXPECT_LE(slab.count(), 1 << 17);
      covered += slab.count();
    }
    EXPECT_EQ(covered, grid.points());
  }
}

class HaloOnRanks : public testing::TestWithParam<std::string> {
 protected:
  // Compares whole arrays, so that a value written anywhere else is caught too.
  void check(const Grid& grid, const Decomposition& lattice, int count, int per_message) {
    const Block block(grid, lattice, engine.ranks.rank());
    std::vector<Triple> widths(count);
    std::vector<Array> arrays;
    std::vector<double*> addresses;
    for (int a = 0; a < count; ++a) {
      for (int axis = 0; axis < 3; ++axis) {
        const int reach = block.has_halos(axis) ? grid.longest_reach() : 0;
        widths[a][axis] = reach - (a * (axis + 1)) % (reach + 1);
      }
      std::vector<double> values;
      for_each_point(block.box(), [&](Triple at) { values.push_back(label(block, a, at)); });
      addresses.push_back(arrays.emplace_back(*engine.device, block.length()).data());
      block.upload(arrays.back(), block.box(), values);
      std::vector<double> back(values.size());
      block.download(arrays.back(), block.box(), back);
      EXPECT_EQ(back, values);
    }

    Halo halo(engine, block, widths, per_message);
    for (int round = 0; round < 2; ++round) {
      halo.start(addresses);
      halo.finish(addresses);
    }
    for (int a = 0; a < count && !block.box().is_empty(); ++a) {
      std::vector<double> expected(block.length());
      for (int axis = 0; axis < 3; ++axis) {
        Box wider = block.box();
        wider.low[axis] -= widths[a][axis];
        wider.high[axis] += widths[a][axis];
        for_each_point(wider, [&](Triple at) {
          expected.at(block.place(at[0], at[1], at[2])) = label(block, a, at);
        });
      }
      EXPECT_TRUE(arrays[a].to_host() == expected) << "array " << a;
    }
  }

  void check_every_cut(const Grid& grid, int count, int per_message = 0) {
    for (int axis = 0; axis < (engine.ranks.size() > 1 ? grid.dimension : 1); ++axis) {
      SCOPED_TRACE(axis);
      Triple parts{1, 1, 1};
      parts[axis] = std::min(engine.ranks.size(), most_parts(grid, axis));
      check(grid, decompose(grid, parts), count, per_message);
    }
    check(grid, decompose(grid, engine.ranks.size()), count, per_message);
  }

  Engine engine{Communicator::world(), {.device = GetParam(), .threads = 2}};
};

TEST_P(HaloOnRanks, FillsFacesAndNothingElse) {
  check_every_cut(grid_of({16, 7, 5}, "xyz", 8), 2);
  check_every_cut(grid_of({13, 14, 6}, "z", 6), 2, 1);
}

TEST_P(HaloOnRanks, MayBeWiderThanABlockOrTheGrid) {
  for (const int points : {1, 2, 7}) check_every_cut(grid_of({points}, "x", 8), 2);
  check_every_cut(grid_of({13}, "", 8), 1);
  check_every_cut(grid_of({2, 3}, "xy", 8), 1);
}

TEST_P(HaloOnRanks, TakesManyArraysAndLongRows) {
  check_every_cut(grid_of({9}, "x", 4), 19, 4);
  check_every_cut(grid_of({1500, 5}, "y", 8), 1);
}

INSTANTIATE_TEST_SUITE_P(Devices, HaloOnRanks, testing::ValuesIn(devices_to_test()),
                         named_after_device);

}  // namespace
}  // namespace weft::grids
