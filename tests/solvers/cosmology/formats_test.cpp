#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "formats/hdf5/checkpoint.hpp"
#include "formats/scratch.hpp"
#include "solvers/cosmology/formats/gadget.hpp"
#include "solvers/cosmology/formats/lattice_hdf5.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

// All of its numbers are exact in single precision, and its ID needs 64 bits.
Particle particle(std::int64_t i) {
  const auto x = static_cast<double>(i);
  return {{x, x + 0.25, x + 0.5}, {-x, 2 * x, 0.125}, (std::int64_t{1} << 40) + i};
}

std::vector<Particle> particles(std::int64_t begin, std::int64_t end) {
  std::vector<Particle> range;
  for (; begin < end; ++begin) range.push_back(particle(begin));
  return range;
}

MATCHER(is_the_same_particle, "") {
  const auto& [a, b] = arg;
  return a.position == b.position && a.momentum == b.momentum && a.id == b.id;
}

auto are_particles(std::int64_t begin, std::int64_t end) {
  return testing::Pointwise(is_the_same_particle(), particles(begin, end));
}

class CosmologyFormatsOnRanks : public ScratchTest {
 protected:
  // The last of several ranks holds nothing.
  [[nodiscard]] std::pair<int, int> share_of(int total) const {
    const Blocks shares{total, std::max(ranks.size() - 1, 1)};
    const auto first = [&](int rank) {
      return static_cast<int>(shares.first(std::min(rank, shares.ranks)));
    };
    return {first(ranks.rank()), first(ranks.rank() + 1)};
  }

  fs::path write_gadget(const std::string& name, int total, int files = 1) {
    const auto [begin, end] = share_of(total);
    std::vector<GadgetParticle> mine;
    for (const auto& [position, momentum, id] : particles(begin, end)) {
      mine.push_back({.id = id});
      std::ranges::copy(position, mine.back().position.begin());
      std::ranges::copy(momentum, mine.back().velocity.begin());
    }
    GadgetWriter writer(folder / name, {2, 0.5, 1, 1000, 0.3, 0.7, 0.67}, end - begin, ranks,
                        files);
    writer.add(std::span(mine).first(mine.size() / 3));
    writer.add(std::span(mine).subspan(mine.size() / 3));
    EXPECT_FALSE(fs::exists(GadgetWriter::paths_for(folder / name, 1, files).front()));
    writer.commit();
    return folder / name;
  }
};

using GadgetOnRanks = CosmologyFormatsOnRanks;

TEST_F(GadgetOnRanks, ComesBackFromAnyNumberOfFiles) {
  for (const auto& [total, files] : {std::pair(101, 1), {101, 4}, {2, 3}, {0, 1}}) {
    const fs::path path = write_gadget(std::to_string(total + files), total, files);
    EXPECT_EQ(fs::exists(path), files == 1);
    const GadgetReader reader(path);
    EXPECT_EQ(reader.count(), total);
    EXPECT_EQ(reader.header().mass, 2);
    EXPECT_EQ(reader.header().boxsize, 1000);
    EXPECT_EQ(reader.header().h, 0.67);
    EXPECT_TRUE(reader.has_velocities());
    EXPECT_THAT(reader.read(0, total), are_particles(0, total));
    EXPECT_THAT(reader.read(total / 5, total / 2), are_particles(total / 5, total / 2));
  }
  EXPECT_EQ(fs::file_size(folder / "102"), 256 + 8 * 4 + 101 * 32);
  EXPECT_EQ(GadgetReader(folder / "105.0").count(), 101);
}

TEST_F(GadgetOnRanks, ReadsOtherByteOrdersWidthsAndTypes) {
  std::string file;
  const auto put = [&](auto... values) {
    const auto put_one = [&](auto value) {
      const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
      file.append(bytes.rbegin(), bytes.rend());
    };
    (put_one(values), ...);
  };
  put(256, 1, 1);  // A particle of gas comes first.
  file.resize(4 + 128);
  put(10.0);
  file.resize(4 + 256);
  put(256, 48, 9.0, 9.0, 9.0, 1.0, 2.0, 3.0, 48);
  const GadgetReader positions_only(save("template", file));
  EXPECT_FALSE(positions_only.has_velocities());
  EXPECT_THAT(positions_only.read(0, 1),
              testing::Pointwise(is_the_same_particle(), {Particle{{1, 2, 3}}}));

  put(24, 9.0F, 9.0F, 9.0F, 4.0F, 5.0F, 6.0F, 24, 8, 9, 4'000'000'000U, 8);
  const GadgetReader whole(save("whole", file));
  EXPECT_EQ(whole.header().boxsize, 10);
  EXPECT_THAT(
      whole.read(0, 1),
      testing::Pointwise(is_the_same_particle(), {Particle{{1, 2, 3}, {4, 5, 6}, 4'000'000'000}}));
}

TEST_F(GadgetOnRanks, RefusesDamageByName) {
  const std::string good = contents(write_gadget("good", 10));
  const auto opening = [&](const std::string& bytes) {
    const fs::path path = save("bad", bytes);
    return refusal([&] { const GadgetReader reader(path); });
  };
  const auto with = [&](std::size_t place, const std::string& bytes) {
    return std::string(good).replace(place, bytes.size(), bytes);
  };
  for (const int size : {100, 264, 300, 400, 520, 607}) {
    EXPECT_THAT(opening(good.substr(0, size)), AllOf(HasSubstr("bad"), HasSubstr("cut short")))
        << size;
  }
  EXPECT_THAT(opening(""), HasSubstr("does not begin"));
  EXPECT_THAT(opening(with(0, "text")), HasSubstr("does not begin"));
  EXPECT_THAT(opening(with(8, "\x09")), HasSubstr("record of the positions"));
  EXPECT_THAT(opening(with(604, "\x01")), HasSubstr("record of the IDs"));
  EXPECT_THAT(opening(with(132, std::string(8, '\0'))), HasSubstr("size of the box"));
  const GadgetReader not_finite(save("nan", with(268 + 3 * 12, "\xff\xff\xff\x7f")));
  EXPECT_THAT(refusal([&] { (void)not_finite.read(0, 10); }), HasSubstr("particle 3"));

  const fs::path split = write_gadget("split", 10, 2);
  EXPECT_THAT(refusal([&] { const GadgetReader reader(folder / "split.1"); }),
              HasSubstr("ends in .0"));
  save("split.1", good);
  EXPECT_THAT(refusal([&] { const GadgetReader reader(split); }), HasSubstr("hold 15"));
  save("lonely.0", contents(folder / "split.0"));
  EXPECT_THAT(refusal([&] { const GadgetReader reader(folder / "lonely"); }),
              HasSubstr("lonely.1"));
}

TEST_F(GadgetOnRanks, LeavesNothingIfARankFails) {
  {
    GadgetWriter writer(folder / "short", {}, ranks.rank() == ranks.size() - 1 ? 1 : 0, ranks);
    EXPECT_ANY_THROW(writer.commit());
  }
  ranks.barrier();
  EXPECT_TRUE(fs::is_empty(folder));
  EXPECT_ANY_THROW(GadgetWriter(folder / "missing/file", {}, 0, ranks));
}

class LatticeOnRanks : public CosmologyFormatsOnRanks {
 protected:
  static constexpr int side = 5;

  void SetUp() override {
    CosmologyFormatsOnRanks::SetUp();
    if (!has_hdf5()) GTEST_SKIP() << "built without HDF5";
  }

  // Counts the points from `base`.
  static BoxValues ramp(double base) {
    return [=](const grids::Box& planes, std::span<double> values) {
      std::iota(values.begin(), values.end(), base + planes.low[2] * side * side);
    };
  }

  fs::path write_field(const std::string& name, const std::vector<BoxValues>& components) {
    std::vector<grids::Box> planes;
    for (auto [z, end] = share_of(side); z < end; ++z)
      planes.push_back({{0, 0, z}, {side, side, z + 1}});
    write_lattice_field(folder / name, side, planes, components, 0, ranks);
    return folder / name;
  }
};

TEST_F(LatticeOnRanks, FieldsComeBackInOtherBoxes) {
  const std::array<grids::Box, 1> row{grids::Box{{1, 2, 3}, {4, 3, 4}}};
  for (const int width : {1, 3, 6}) {
    std::vector<BoxValues> sources;
    std::vector<BoxValues> sinks;
    std::vector<double> found;
    std::vector<double> expected;
    for (int c = 0; c < width; ++c) {
      sources.push_back(ramp(1000 * c));
      sinks.emplace_back([&](const grids::Box&, std::span<double> values) {
        found.insert(found.end(), values.begin(), values.end());
      });
      for (const int point : {86, 87, 88}) expected.push_back(1000 * c + point);
    }
    const fs::path path = write_field("field.h5", sources);
    EXPECT_EQ(read_lattice_shape(path, ranks).components, width);
    read_lattice_field(path, side, row, sinks, ranks);
    EXPECT_EQ(found, expected);
  }
}

TEST_F(LatticeOnRanks, ParticlesComeBackInOtherRanges) {
  constexpr int in_a_plane = 9000;
  const auto [first, end] = share_of(side);
  const int before = first * in_a_plane;
  ParticleRod slab{.first_plane = first, .range = [=](std::int64_t from, std::int64_t to) {
                     return particles(before + from, before + to);
                   }};
  for (int z = first; z <= end; ++z) slab.plane_starts.push_back((z - first) * in_a_plane);
  write_lattice_particles(folder / "cdm.h5", slab, 0.25, true, 3.5, ranks);

  const LatticeParticles description = describe_lattice_particles(folder / "cdm.h5", ranks);
  EXPECT_EQ(description.total, side * in_a_plane);
  EXPECT_EQ(description.redshift, 3.5);
  EXPECT_EQ(description.mass, 0.25);
  EXPECT_TRUE(description.relativistic);
  EXPECT_THAT(read_lattice_particles(folder / "cdm.h5", 7, 40'000, ranks),
              are_particles(7, 40'000));
  EXPECT_THAT(refusal([&] { read_lattice_shape(folder / "cdm.h5", ranks); }),
              HasSubstr("no field"));
}

TEST_F(LatticeOnRanks, RefusesWhatDoesNotFit) {
  const std::array<grids::Box, 1> all{grids::Box{{}, {side, side, side}}};
  const auto reading = [&](const fs::path& path, int wanted_side = side) {
    return refusal([&] { read_lattice_field(path, wanted_side, all, {ramp(0)}, ranks); });
  };
  const fs::path good = write_field("good.h5", {ramp(0)});
  EXPECT_THAT(reading(good, 8), HasSubstr("5³ points of 1 values, not 8³"));
  EXPECT_THAT(reading(write_field("B.h5", {ramp(0), ramp(0), ramp(0)})), HasSubstr("3 values"));
  EXPECT_THAT(reading(write_field("nan.h5", {ramp(NAN)})), HasSubstr("not finite"));
  const std::string bytes = contents(good);
  EXPECT_THAT(reading(save("cut.h5", bytes.substr(0, bytes.size() - 8))),
              AllOf(HasSubstr("cut.h5"), HasSubstr("cut short")));
  EXPECT_THAT(reading(folder / "none.h5"), HasSubstr("cannot read"));
  EXPECT_THAT(refusal([&] { describe_lattice_particles(good, ranks); }), HasSubstr("no particles"));
}

}  // namespace
}  // namespace weft
