#include <sys/resource.h>

#include <cmath>
#include <csignal>
#include <cstring>
#include <numeric>

#include "formats/hdf5/checkpoint.hpp"
#include "formats/paraview/vtk.hpp"
#include "formats/paraview/vtk_xml.hpp"
#include "mesh/box.hpp"
#include "scratch.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class CheckpointOnRanks : public ScratchTest {
 protected:
  static constexpr std::int64_t rows = 11;

  void SetUp() override {
    ScratchTest::SetUp();
    if (!has_hdf5()) GTEST_SKIP() << "built without checkpoints";
  }

  static std::vector<double> rows_for(const std::vector<std::int64_t>& ids) {
    std::vector<double> values;
    for (const std::int64_t id : ids) values.insert(values.end(), {1. * id, id + 0.5, -1. / 3});
    return values;
  }
  // Scattered and descending, with none on a third rank.
  static std::vector<std::int64_t> ids_on(const Communicator& group) {
    std::vector<std::int64_t> ids;
    for (std::int64_t id = rows - 1; id >= 0; --id) {
      if (id % std::min(group.size(), 2) == group.rank()) ids.push_back(id);
    }
    return ids;
  }
  static void write(const fs::path& path, const Communicator& group) {
    CheckpointWriter writer(path, group);
    writer.write_integer("step", 5'000'000'000);
    writer.write_real("time", 0.1);
    writer.write_text("time/scheme", "bdf3");
    writer.write_text("nothing", "");
    writer.write_reals(".", std::vector{1.0, 2.0});
    writer.write_table("u.x", ids_on(group), 3, rows_for(ids_on(group)));
    writer.write_table("no rows", {}, 4, {});
    writer.commit();
  }
  static void expect_whole(const fs::path& path, const Communicator& group) {
    const CheckpointReader reader(path, group);
    reader.verify();
    EXPECT_EQ(reader.read_integer("step"), 5'000'000'000);
    EXPECT_EQ(reader.read_real("time"), 0.1);
    EXPECT_EQ(reader.read_text("time/scheme"), "bdf3");
    EXPECT_EQ(reader.read_text("nothing"), "");
    EXPECT_THAT(reader.read_reals("."), ElementsAre(1, 2));
    EXPECT_EQ(reader.table_shape("u.x"), (TableShape{rows, 3}));
    EXPECT_EQ(reader.table_shape("no rows"), (TableShape{0, 4}));
    for (const auto& ids : {ids_on(group), {7, 0, 7}}) {
      EXPECT_EQ(reader.read_table("u.x", ids), rows_for(ids));
    }
  }
};

TEST_F(CheckpointOnRanks, ReadsBackOnAnyNumberOfRanks) {
  write(folder / "many.h5", ranks);
  expect_whole(folder / "many.h5", Communicator::self());
  if (ranks.is_root()) write(folder / "one.h5", Communicator::self());
  ranks.barrier();
  expect_whole(folder / "one.h5", ranks);

  const CheckpointReader reader(folder / "one.h5", ranks);
  EXPECT_TRUE(reader.has("u.x"));
  EXPECT_FALSE(reader.has("u/y"));
  EXPECT_THAT(refusal([&] { return reader.read_real("p"); }), HasSubstr("has no 'p'"));
  EXPECT_THAT(refusal([&] { return reader.read_real("step"); }), HasSubstr("another type"));
  EXPECT_THAT(refusal([&] { return reader.read_real("."); }), HasSubstr("another shape"));
  const std::vector<std::int64_t> beyond{ranks.is_root() ? rows : 0};
  EXPECT_THAT(refusal([&] { return reader.read_table("u.x", beyond); }), HasSubstr("only 11 rows"));
}

TEST_F(CheckpointOnRanks, SlowlyHoldsABlockOfOverTwoGibibytes) {
  const std::int64_t count = (std::int64_t{1} << 28) + 1001;
  {
    std::vector<double> values(count);
    std::iota(values.begin(), values.end(), 0);
    CheckpointWriter writer(folder / "large.h5", ranks);
    writer.write_reals("values", values);
    writer.commit();
  }
  EXPECT_EQ(CheckpointReader(folder / "large.h5", ranks).read_reals("values").back(), count - 1);
}

TEST_F(CheckpointOnRanks, AnUnfinishedOneLeavesTheLastUntouched) {
  write(folder / "a.h5", ranks);
  {
    CheckpointWriter writer(folder / "a.h5", ranks);
    writer.write_integer("step", 6);
    EXPECT_THROW(writer.write_table("twice", std::vector<std::int64_t>{0, 0}, 0, {}), SharedError);
  }
  expect_whole(folder / "a.h5", ranks);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
  EXPECT_THROW(CheckpointWriter(folder / "absent" / "a.h5", ranks), SharedError);
}

TEST_F(CheckpointOnRanks, ANewerFormatIsRefused) {
  CheckpointWriter writer(folder / "new.h5", ranks);
  writer.write_integer("format_version", 2);
  writer.commit();
  EXPECT_THAT(refusal([&] { CheckpointReader(folder / "new.h5", ranks); }),
              HasSubstr("new.h5: the checkpoint has format version 2"));
}

TEST_F(CheckpointOnRanks, DamageIsFoundQuietly) {
  write(folder / "whole.h5", ranks);
  const std::string whole = contents(folder / "whole.h5");
  const auto error = [&](const std::string& bytes) {
    return refusal([&] { expect_whole(save("bad.h5", bytes), ranks); });
  };
  const auto flipped = [bytes = whole](std::size_t at) {
    return bytes.substr(0, at) + static_cast<char>(bytes[at] ^ 4) + bytes.substr(at + 1);
  };
  testing::internal::CaptureStderr();
  for (const std::size_t size : {std::size_t{0}, whole.size() / 2, whole.size() - 1}) {
    EXPECT_THAT(error(whole.substr(0, size)), HasSubstr("bad.h5: the checkpoint is cut short"));
  }
  const double value = 9.5;
  const std::size_t in_table = whole.find(reinterpret_cast<const char*>(&value), 0, sizeof value);
  EXPECT_THAT(error(flipped(in_table)), HasSubstr("damaged"));
  // Any other byte is either checked or unused.
  for (std::size_t at = 0; at < whole.size(); at += 211) error(flipped(at));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

using OutputOnRanks = ScratchTest;

double cubic(const Point& p) { return p[0] * p[0] * p[1] - p[2] * p[0]; }

std::vector<double> sampled(const Mesh& mesh) {
  std::vector<double> values;
  values.reserve(mesh.points.size());
  for (const Point& point : mesh.points) values.push_back(cubic(point));
  return values;
}

template <class T>
std::vector<T> vtk_array(const std::string& file, const std::string& name) {
  const std::size_t offset = file.find("offset=\"", file.find("Name=\"" + name + '"')) + 8;
  const char* data = &file[file.find("\n_") + 2 + std::stoul(file.substr(offset, 12))];
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, data, sizeof bytes);
  std::vector<T> values(bytes / sizeof(T));
  std::memcpy(values.data(), data + sizeof bytes, bytes);
  return values;
}

TEST_F(OutputOnRanks, CellsHaveEquispacedNodesInVtksOrder) {
  const Mesh mesh = make_box({.max = {3, 3, 3}}, 3, ranks);
  const std::vector<double> values = sampled(mesh);
  const std::vector<PointArray> arrays{{"a<b", {values}}, {"u", {values, values}}};
  write_vtk(folder / "cube.vtu", {mesh, ranks}, arrays);

  const std::string piece = contents(folder / "cube.vtu");
  EXPECT_THAT(piece, HasSubstr("version=\"1.0\""));
  const auto points = vtk_array<Point>(piece, "Points");
  std::string order;
  for (const std::int32_t node : vtk_array<std::int32_t>(piece, "connectivity")) {
    for (const double x : points[node]) {
      EXPECT_NEAR(x, std::round(x), 1e-13);
      order += std::to_string(std::lround(x));
    }
    order += ' ';
    EXPECT_NEAR(vtk_array<double>(piece, "a&#60;b")[node], cubic(points[node]), 1e-12);
    EXPECT_EQ(vtk_array<Point>(piece, "u")[node][2], 0);
  }
  EXPECT_EQ(order,
            "000 300 330 030 003 303 333 033 100 200 310 320 130 230 010 020 103 203 313 323 133 "
            "233 013 023 001 002 301 302 031 032 331 332 011 021 012 022 311 321 312 322 101 201 "
            "102 202 131 231 132 232 110 210 120 220 113 213 123 223 111 211 121 221 112 212 122 "
            "222 ");
}

TEST_F(OutputOnRanks, IndicesTakeSixtyFourBitsOnceTheyNeedThem) {
  vtk::Document file("UnstructuredGrid");
  const vtk::Share share = vtk::Share::of(2, ranks);
  for (const auto& [name, first] : {std::pair{"few", 0LL}, {"many", 1LL << 31}}) {
    file.add_indices(name, first + share.total, share,
                     [&, from = first](std::int64_t i) { return from + share.first + i; });
  }
  file.write(folder / "indices.vtu", ranks);
  const std::string text = contents(folder / "indices.vtu");
  EXPECT_THAT(text, HasSubstr(R"(type="Int64" Name="many")"));
  EXPECT_EQ(vtk_array<std::int32_t>(text, "few").back(), share.total - 1);
  EXPECT_EQ(vtk_array<std::int64_t>(text, "many").back(), (1LL << 31) + share.total - 1);
}

TEST_F(OutputOnRanks, ARankThatCannotWriteStopsAllAndTheEarlierFileStays) {
  const Mesh mesh = make_box({.elements = {2, 2, 2}}, 3, ranks);
  const fs::path file = save("cube.vtu", "earlier");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{100, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  if (ranks.rank() + 1 == ranks.size()) setrlimit(RLIMIT_FSIZE, &small);
  std::string message;
  try {
    write_vtk(file, {mesh, ranks}, {});
  } catch (const SharedError& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_EQ(std::signal(SIGXFSZ, handler), SIG_IGN);
  EXPECT_THAT(message, HasSubstr("cube.vtu: File too large"));
  EXPECT_EQ(contents(file), "earlier");
  EXPECT_FALSE(fs::exists(draft_of(file)));
}

TEST_F(OutputOnRanks, ASeriesIsTrimmedOnRestartAndListsNoTimeTwice) {
  const Mesh mesh = make_box({.dimension = 2, .elements = {2, 1}}, 2, ranks);
  const fs::path list = folder / "fields.pvd";
  Ledger ledger(folder, ranks);
  VtkSeries first(ledger, "fields.pvd");
  for (const double time : {0.0, 0.1 + 0.2, 0.5, 0.5, 0.7}) first.write(time, {mesh, ranks}, {});

  VtkSeries second(ledger, "fields.pvd");
  EXPECT_THAT(second.times(), ElementsAre(0, 0.1 + 0.2, 0.5, 0.7));
  second.trim_after(0.1 + 0.2);
  EXPECT_TRUE(fs::exists(folder / "fields/000001.vtu"));
  EXPECT_FALSE(fs::exists(folder / "fields/000003.vtu"));
  second.write(0.4, {mesh, ranks}, {});
  EXPECT_THAT(VtkSeries(ledger, "fields.pvd").times(), ElementsAre(0, 0.1 + 0.2, 0.4));
  EXPECT_THAT(contents(list), HasSubstr(R"(timestep="0.4" file="fields/000002.vtu")"));
}

TEST_F(OutputOnRanks, PointsAreSharedButNotBetweenPeriodicSides) {
  const Mesh mesh = make_box({.elements = {3, 2, 1}, .periodic = {true, false, true}}, 4, ranks);
  const SharedPoints shared(mesh, ranks);
  const auto last = static_cast<std::int32_t>(shared.count()) - 1;
  EXPECT_EQ(ranks.max(last < 0 ? 0 : shared.number_of(last) + 1), 13 * 9 * 5);

  const auto of_elements = [&](const auto& value_of) {
    return shared.means([&](std::size_t e) {
      return std::vector<double>(mesh.nodes_per_element(), value_of(mesh.elements[e].id));
    });
  };
  const std::vector<double> ids = of_elements([](std::int64_t id) { return 1.0 * id; });
  const std::vector<double> tenths = of_elements([](std::int64_t /*id*/) { return 0.1; });
  for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
    EXPECT_EQ(tenths[shared.at(e, 24)], 0.1);
    if (mesh.elements[e].id != 0) continue;
    EXPECT_EQ(ids[shared.at(e, 0)], 0);
    EXPECT_DOUBLE_EQ(ids[shared.at(e, 24)], (0 + 1 + 3 + 4) / 4.0);
  }
}

}  // namespace
}  // namespace weft
