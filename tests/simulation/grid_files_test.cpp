#include "domains/on_grids/checkpoint_arrays.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "domains/on_grids/on_grid.hpp"
#include "formats/paraview/vtk.hpp"
#include "formats/paraview/xdmf.hpp"
#include "in_scratch_folder.hpp"
#include "ode_solver.hpp"
#include "simulation/case/case_file.hpp"
#include "simulation/folder/output_folder.hpp"

namespace weft {
namespace {

using expression::field;
using grids::Array;
using grids::Block;
using grids::Box;
using grids::Grid;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// On the unit cube, periodic along x.
Grid grid_of(std::vector<int> points) {
  Grid grid{.dimension = static_cast<int>(points.size())};
  for (int axis = 0; axis < grid.dimension; ++axis) {
    grid.axes[axis] = {0, 1.0 / (points[axis] - (axis > 0 ? 1 : 0)), points[axis], axis == 0};
  }
  return grid;
}

std::vector<double> pattern(const Block& block, const Box& box, double offset) {
  const auto at = [&](int axis, int i) {
    return block.grid().axes[axis].position(block.first()[axis] + i);
  };
  std::vector<double> values;
  for (int k = box.low[2]; k < box.high[2]; ++k) {
    for (int j = box.low[1]; j < box.high[1]; ++j) {
      for (int i = box.low[0]; i < box.high[0]; ++i) {
        values.push_back(
            offset + std::sin(2 * std::numbers::pi * at(0, i) + 1) * (1 + std::pow(at(1, j), 3)) +
            at(2, k));
      }
    }
  }
  return values;
}

class GridFilesOnRanks : public test::InScratchFolder {
 protected:
  void SetUp() override {
    if (!has_hdf5()) GTEST_SKIP() << "this build has no HDF5";
  }

  [[nodiscard]] Block block_of(const Grid& grid, int cut_axis) const {
    grids::Triple parts{1, 1, 1};
    parts[cut_axis] = std::min(ranks.size(), most_parts(grid, cut_axis));
    return {grid, decompose(grid, parts), ranks.rank()};
  }
  [[nodiscard]] double error(const Block& block, const Array& array, double offset) const {
    std::vector<double> values(block.box().count());
    block.download(array, block.box(), values);
    double largest = 0;
    for (auto value = values.begin(); const double exact : pattern(block, block.box(), offset)) {
      largest = std::max(largest, std::abs(*value++ - exact));
    }
    return ranks.max(largest);
  }
  void save(const Block& block) {
    Array array(*engine.device, block.length());
    block.upload(array, block.box(), pattern(block, block.box(), 7));
    CheckpointWriter writer("saved.h5", ranks);
    save_grid_identity(writer, block.grid());
    save_array(writer, array_name(field("u", 1)), block, array);
    writer.commit();
  }
  double error_from(const std::string& file, const expression::Scalar& wanted, const Grid& grid,
                    double offset) {
    write("case.toml", fmt::format("solver = 'ode'\ninitial.from = '{}'", file));
    SolverKind kind = test::ode_solver();
    kind.keys = [] { return input::Keys{{"initial.from", input::Type::path, "A file"}}; };
    const LoadedCase loaded = load_case({"case.toml"}, {&kind, 1}, ranks);
    const Block block = block_of(grid, 0);
    Array array(*engine.device, block.length());
    read_initial_array(loaded.input["initial.from"], wanted, block, array, ranks);
    return error(block, array, offset);
  }

  Engine engine{ranks, {.device = "emulated"}};
};

TEST_F(GridFilesOnRanks, CheckpointsDoNotDependOnTheCutAndShowDamage) {
  const Grid grid = grid_of({301, 160, 7});  // Several slabs, and too few layers for three ranks.
  save(block_of(grid, 2));
  const Block block = block_of(grid, 0);
  Array array(*engine.device, block.length());
  {
    const CheckpointReader reader("saved.h5", ranks);
    reader.verify();
    check_grid_identity(reader, grid, {});
    restore_array(reader, array_name(field("u", 1)), block, array);
    EXPECT_EQ(error(block, array, 7), 0);
    EXPECT_THAT([&] { check_grid_identity(reader, grid_of({301, 160, 8}), {}); },
                ThrowsMessage<InputError>(HasSubstr("another grid: 301 points from 0")));
  }
  on_root([] { std::fstream("saved.h5").seekp(1'000'000) << "damage"; });
  const CheckpointReader reader("saved.h5", ranks);
  EXPECT_THAT([&] { reader.verify(); }, ThrowsMessage<InputError>(HasSubstr("damaged")));
  EXPECT_THROW(restore_array(reader, array_name(field("u", 1)), block, array), InputError);
}

TEST_F(GridFilesOnRanks, AnotherGridIsInterpolatedByCubics) {
  std::vector<double> errors;
  for (const int points : {16, 32}) {
    save(block_of(grid_of({points, 7, 4}), 1));
    errors.push_back(error_from("saved.h5", field("u", 1), grid_of({101, 45, 31}), 7));
  }
  EXPECT_LT(errors[1], 1e-4);
  EXPECT_NEAR(std::log2(errors[0] / errors[1]), 4, 0.1);
  EXPECT_LT(error_from("saved.h5", field("u", 1), grid_of({8, 4, 4}), 7), 1e-14);

  Grid taller = grid_of({8, 4, 4});
  taller.axes[1].spacing *= 2;
  for (const Grid& other : {taller, grid_of({32, 7})}) {
    EXPECT_THAT([&] { error_from("saved.h5", field("u", 1), other, 7); },
                ThrowsMessage<InputError>(HasSubstr("does not cover this grid")));
  }
  EXPECT_THAT([&] { error_from("saved.h5", field("v"), grid_of({8, 4, 4}), 7); },
              ThrowsMessage<InputError>(HasSubstr("no field 'v'")));
  write("text.h5", "not HDF5");
  EXPECT_THROW(error_from("text.h5", field("u"), taller, 0), InputError);
}

TEST_F(GridFilesOnRanks, SnapshotsFormASeriesThatCanBeReadTrimmedAndRemoved) {
  for (const Grid& grid : {grid_of({5000}), grid_of({24, 2}), grid_of({6, 9, 8})}) {
    OutputFolder folder("out", "case.toml", ranks);
    folder.start_afresh();
    Ledger& ledger = folder.ledger();
    EXPECT_FALSE(exists("out/fields") || exists("out/fields.xdmf"));

    const Block block = block_of(grid, grid.dimension - 1);
    const int count = grid.dimension * grid.dimension;
    expression::Expression tensor{expression::Shape::tensor};
    for (int c = 0; c < count; ++c) tensor.components.push_back(field("u", c));
    const NamedFields fields{{"u", tensor}, {"a/b", {.components = {field("a/b")}}}};
    OnGrid domain(engine, block);
    std::vector<grids::Resident> residents;
    for (const auto& component : components_of(fields))
      residents.push_back({component, domain.store().add(), grids::Triple{}});
    domain.hold(residents);
    const auto write_snapshot = domain.prepare_series(fields);
    for (const double time : {0., 10., 10.}) {
      for (double offset = time; const auto& resident : residents)
        block.upload(domain.store()[resident.array], block.box(),
                     pattern(block, block.box(), offset++));
      write_snapshot(ledger, time);
    }
    EXPECT_THAT(XdmfSeries(ledger, "fields.xdmf").times(), ElementsAre(0, 10));
    const int last = count - 1;
    EXPECT_EQ(error_from("out/fields/000001.h5", field("u", last), grid, 10 + last), 0);
    EXPECT_EQ(error_from("out/fields/000000.h5", field("a/b"), grid, count), 0);
    EXPECT_THROW(error_from("out/fields/000000.h5", field("a/b", 1), grid, 0), InputError);

    domain.trim_series(ledger, 5);
    EXPECT_THAT(XdmfSeries(ledger, "fields.xdmf").times(), ElementsAre(0));
    EXPECT_FALSE(exists("out/fields/000001.h5"));
  }
}

class GridFiles : public test::InScratchFolder {};

TEST_F(GridFiles, ImageDataHoldsEachPointsComponentsTogether) {
  const auto counting = [](double first) {
    return [first](const Box& box, std::span<double> values) {
      for (double next = first + 2 * box.low[1]; double& value : values) value = next++;
    };
  };
  Ledger ledger(".", ranks);
  VtkSeries(ledger, "fields.pvd")
      .write({grid_of({2, 2}),
              0.5,
              {{{0, 0, 0}, {2, 1, 1}}, {{0, 1, 0}, {2, 2, 1}}},
              {{"u", {counting(1), counting(5)}}}});
  EXPECT_THAT(read("fields.pvd"), HasSubstr(R"(timestep="0.5" file="fields/000000.vti")"));
  const std::string image = read("fields/000000.vti");
  EXPECT_THAT(image, HasSubstr(R"(WholeExtent="0 1 0 1 0 0" Origin="0 0 0" Spacing="0.5 1 1")"));
  const std::array<double, 12> values{1, 5, 0, 2, 6, 0, 3, 7, 0, 4, 8, 0};
  EXPECT_THAT(image,
              HasSubstr(std::string(reinterpret_cast<const char*>(values.data()), sizeof values)));
}

}  // namespace
}  // namespace weft
