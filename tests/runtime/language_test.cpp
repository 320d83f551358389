// Every primitive of the kernel language, on every device, against plain loops on the host.
#include <gmock/gmock.h>

#include <array>
#include <fstream>
#include <numeric>
#include <set>

#include "opencl_disguise.hpp"
#include "probes.hpp"
#include "runtime/buffer.hpp"
#include "runtime/devices/gpu.hpp"
#include "runtime/kernel.hpp"
#include "support/devices.hpp"
#include "support/gpu_compilers.hpp"

namespace weft {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using testing::UnorderedElementsAreArray;

// The part of a file that lies between each `opening` and the next `closing`.
std::string excerpts(const std::string& path, const std::string& opening,
                     const std::string& closing) {
  std::ifstream lines(WEFT_SOURCE_DIR "/" + path);
  std::string text;
  bool inside = false;
  for (std::string line; std::getline(lines, line);) {
    if (line == closing) inside = false;
    if (inside) text += line + "\n";
    if (line == opening) inside = true;
  }
  return text;
}

KernelSource probe(const std::string& type, int tile_width = 0) {
  return {.file = "kernel/all.hpp",
          .type = type,
          .generated = excerpts("tests/runtime/probes.hpp", "namespace weft::kernel {",
                                "}  // namespace weft::kernel"),
          .tile_width = tile_width};
}

KernelSource example(const std::string& type, int tile_width = 0) {
  return {.file = "kernel/all.hpp",
          .type = type,
          .generated = excerpts("docs/kernels.md", "```cpp", "```"),
          .tile_width = tile_width};
}

template <class T>
std::vector<T> counting(Index size, T first = 0) {
  std::vector<T> values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

using kernel::Affine;
using kernel::affine_of;
using kernel::then;

// The maps of items [begin, end), one after another.
Affine composed(Index begin, Index end) {
  Affine all = kernel::unchanged();
  for (Index i = begin; i < end; ++i) all = then(all, affine_of(i));
  return all;
}

// Also an OpenCL driver that is made to use its own sub-groups and weft's atomic additions.
std::vector<std::string> with_disguised_opencl(std::vector<std::string> names) {
  if (std::ranges::count(names, "opencl") > 0) names.emplace_back("opencl-disguised");
  return names;
}

class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  std::unique_ptr<Device> open() {
    if (!GetParam().starts_with("opencl")) return make_device(GetParam(), 3, timers);
    const auto disguise = is_disguised ? test::with_sub_groups_and_less_else() : test::Disguise{};
    return std::make_unique<GpuDevice>(test::open_disguised(disguise).driver, timers);
  }

  const bool is_disguised = GetParam() == "opencl-disguised";
  Timers timers;
  std::unique_ptr<Device> owner = open();
  Device& device = *owner;
  const int width = device.features().sub_group_width;
};
using Language = OnDevice;
using LanguageOnGpus = OnDevice;
INSTANTIATE_TEST_SUITE_P(Kernels, Language,
                         testing::ValuesIn(with_disguised_opencl(devices_to_test())),
                         named_after_device);
INSTANTIATE_TEST_SUITE_P(Kernels, LanguageOnGpus,
                         testing::ValuesIn(with_disguised_opencl(gpus_to_test())),
                         named_after_device);

TEST_P(Language, RangesAreCoveredOnceAndPaddedToWholeGroups) {
  const Kernel<kernel::Positions> positions(device, probe("Positions"));
  const std::vector<std::pair<Extent, Extent>> launches{
      {{1}, {}},       {{1031}, {}},           {{70}, {33}},      {{13, 7}, {}}, {{13, 7}, {5, 3}},
      {{5, 6, 7}, {}}, {{5, 6, 7}, {3, 4, 2}}, {{1, 1, 300}, {}}, {{0, 4}, {}}};
  for (const auto& [range, size] : launches) {
    Buffer<int> visits(device, range.count());
    Buffer<int> totals(device, 2);
    positions.launch(range, {visits.data(), totals.data()}, size);
    EXPECT_THAT(visits.to_host(), Each(1));
    const Extent used = group_size_for({}, 0, size, range, device.features());
    const Index padded = groups_covering(range, used).count() * used.count();
    EXPECT_THAT(totals.to_host(), ElementsAre(padded - range.count(), 0));
  }
}

TEST_P(Language, GroupsReduceAndScanInOrderWithPaddingNeutral) {
  const Kernel<kernel::GroupScans> scans(device, probe("GroupScans"));
  const std::vector<std::pair<Extent, Extent>> launches{
      {{3}, {1}},      {{20}, {7}},      {{65}, {32}},      {{100}, {33}},
      {{1001}, {200}}, {{1500}, {1024}}, {{23, 11}, {9, 8}}};
  for (const auto& [range, size] : launches) {
    const Extent groups = groups_covering(range, size);
    Buffer<kernel::Array<Affine, 4>> buffer(device, groups.count() * size.count());
    scans.launch(range, {buffer.data()}, size);
    const auto results = buffer.to_host();
    for (Index group = 0; group < groups.count(); ++group) {
      const Index first = group * size.count();
      Affine running = kernel::unchanged();
      for (Index i = 0; i < size.count(); ++i) {
        ASSERT_EQ(results[first + i][0], running) << size.x << " " << i;
        if (group % groups.x * size.x + i % size.x < range.x &&
            group / groups.x * size.y + i / size.x < range.y) {
          running = then(running, affine_of(first + i));
        }
        ASSERT_EQ(results[first + i][1], running) << size.x << " " << i;
        ASSERT_EQ(results[first + i][3], affine_of(first + (i + 3) % size.count()));
      }
      for (Index i = 0; i < size.count(); ++i) ASSERT_EQ(results[first + i][2], running);
    }
  }
}

TEST_P(Language, AtomicsLoseNoUpdate) {
  constexpr int count = 3001;
  Buffer<kernel::Counters> buffer(device, 1);
  Buffer<int> tickets(device, count);
  Buffer<long> exchanged(device, count);
  Kernel<kernel::Atomics>(device, probe("Atomics"))
      .launch(count, {buffer.data(), tickets.data(), exchanged.data()});
  const kernel::Counters counters = buffer.to_host()[0];
  const auto sorted = [](auto values) {
    std::ranges::sort(values);
    return values;
  };
  EXPECT_EQ(sorted(tickets.to_host()), counting<int>(count));
  std::vector<long> held = exchanged.to_host();
  held.push_back(counters.last);
  EXPECT_EQ(sorted(held), counting<long>(count + 1));
  EXPECT_EQ(counters.wide, -(long{count} << 33));
  EXPECT_EQ(counters.halves, count / 2.0F);
  EXPECT_EQ(counters.through_local, count * (count - 1) / 2);
  EXPECT_EQ(counters.least, 1 - count);
  EXPECT_EQ(counters.most, count - 1);
  EXPECT_EQ(counters.winners, 1U);
}

TEST_P(Language, FunctionsAgreeWithTheHost) {
  Buffer<kernel::FunctionValues> buffer(device, 7);
  Kernel<kernel::Functions>(device, probe("Functions")).launch(7, {buffer.data()});
  Index item = 0;
  for (const kernel::FunctionValues& values : buffer.to_host()) {
    const kernel::FunctionValues expected = kernel::functions_at(item++);
    for (int i = 0; i < std::ssize(values.values); ++i)
      EXPECT_NEAR(values[i], expected[i], 1e-14) << i;
  }
}

void expect_lanes(const std::vector<kernel::LaneResults>& results, int group_size, int width) {
  for (Index item = 0; item < std::ssize(results); ++item) {
    const int local = item % group_size;
    const int lane = local % width;
    const int size = std::min(width, group_size - (local - lane));
    const Index first = item - lane;
    const kernel::LaneResults& got = results[item];
    SCOPED_TRACE(fmt::format("item {} in groups of {} at width {}", item, group_size, width));
    ASSERT_THAT(got.place.values, ElementsAre(lane, local / width, size));

    for (int k = 0; k < 2; ++k) {
      const int segment = k == 0 ? width : std::min(width, 4);
      const int start = lane / segment * segment;
      const auto from = [&](int source) {
        const bool exists = source >= start && source < start + segment && source < size;
        return affine_of(first + (exists ? source : lane));
      };
      ASSERT_THAT(got.shuffled[k].values,
                  ElementsAre(from(start + (5 * lane + 3) % segment), from(lane - 3),
                              from(lane + 1), from(lane ^ 6)));
    }
    const int next = lane + 1 < size ? lane + 1 : lane;
    ASSERT_THAT(got.bytes.values, ElementsAre(next, next + 64, next + 128));
    ASSERT_THAT(got.scans.values, ElementsAre(composed(first, item), composed(first, item + 1),
                                              composed(first, first + size)));

    unsigned long long thirds = 0;
    for (int i = 0; i < size; ++i) thirds |= ((first + i) % 3 == 0 ? 1ULL : 0) << i;
    ASSERT_EQ(got.ballot, thirds);
    const bool holds_40 = first <= 40 && 40 < first + size;
    ASSERT_THAT(got.votes.values, ElementsAre(holds_40, !holds_40));
  }
}

TEST_P(LanguageOnGpus, SubGroupsExchangeValuesAlsoWhenTheLastIsShort) {
  const Kernel<kernel::LaneArguments> lanes(device, probe("LaneOperations<false>"));
  for (const int size : {1, 31, 64, 101}) {
    Buffer<kernel::LaneResults> results(device, 2 * size);
    lanes.launch({2 * size}, {results.data()}, {size});
    expect_lanes(results.to_host(), size, width);
  }
}

TEST_P(LanguageOnGpus, TilesExchangeValues) {
  for (const int tile : std::set{1, std::min(width, 8), width}) {
    const Kernel<kernel::LaneArguments> lanes(device, probe("LaneOperations<true>", tile));
    // Tiles span the rows of the second.
    for (const Extent size : {Extent{5 * tile}, Extent{3, tile}}) {
      Buffer<kernel::LaneResults> results(device, 2 * size.count());
      lanes.launch({2 * size.x, size.y}, {results.data()}, size);
      expect_lanes(results.to_host(), size.count(), tile);
    }
  }
}

TEST_P(LanguageOnGpus, TilesBranchLoopAndReturnIndependently) {
  if (is_disguised) GTEST_SKIP() << "PoCL's sub-groups cannot part ways";
  const int tile = std::min(width, 4);
  const int count = 75 * tile;
  const Kernel<kernel::IndependentTiles> tiles(device, probe("IndependentTiles", tile));
  for (const Extent size : {Extent{}, Extent{11 * tile}}) {
    Buffer<Affine> buffer(device, count);
    tiles.launch({count}, {buffer.data()}, size);
    const std::vector<Affine> results = buffer.to_host();
    for (int item = 0; item < count; ++item) {
      const int number = item / tile;
      Affine expected{};
      if (number % 3 == 1) expected = affine_of(number * tile + (item + number % 7) % tile);
      if (number % 3 == 2) expected = composed(number * tile, item + 1);
      ASSERT_EQ(results[item], expected) << item;
    }
  }
}

TEST_P(Language, BadGroupsAndTilesAreRefusedBeforeCompiling) {
  const auto expect_refusal = [&](int tile, Extent size, const std::string& reason) {
    const KernelSource source{.type = "Unknown", .group_size = size, .tile_width = tile};
    EXPECT_THAT([&] { Kernel<kernel::IndependentTiles>(device, source); },
                ThrowsMessage<KernelError>(HasSubstr(width == 0 ? "has no tiles" : reason)));
  };
  expect_refusal(0, {}, "no tile width");
  expect_refusal(12, {}, "not a power of two");
  expect_refusal(128, {}, "exceeds the sub-group's");
  if (width != 1) expect_refusal(8, {6, 3}, "does not divide into tiles");
  expect_refusal(1, {64, 32}, "too large");
  expect_refusal(1, {1, 1, 128}, "too deep");
  EXPECT_TRUE(device.requests().empty());
  EXPECT_EQ(device.supports_tiles(8), width >= 8);
  EXPECT_FALSE(device.supports_tiles(12));
}

TEST_P(LanguageOnGpus, AMissingTileWidthIsNamedEvenIfTheHostDoesNotKnowOfTheTiles) {
  const Kernel<kernel::LaneArguments> lanes(device, probe("LaneOperations<true>"));
  EXPECT_THAT([&] { lanes.wait(); }, ThrowsMessage<KernelError>(HasSubstr("no_tile_width")));
}

TEST(LanguageOnCpu, SubGroupsAreRefusedWithTheReason) {
  Timers timers;
  const auto device = make_device("cpu", 1, timers);
  const Kernel<kernel::LaneArguments> lanes(*device, probe("LaneOperations<false>"));
  EXPECT_THAT([&] { lanes.wait(); }, ThrowsMessage<KernelError>(HasSubstr("has no sub-groups")));
}

template <class Real>
void expect_matrix_product(Device& device, const std::string& type, int size) {
  constexpr int depth = 8;
  std::vector<Real> a(size * depth);
  std::vector<Real> b(depth * size);
  for (int i = 0; i < size * depth; ++i) {
    a[i] = i * i % 101;
    b[i] = i * i * i % 103;
  }
  std::vector<Real> c = counting<Real>(size * size);
  const Buffer<Real> left(device, a);
  const Buffer<Real> right(device, b);
  Buffer<Real> sums(device, c);
  Kernel<kernel::Matrices<Real>>(device, probe(type))
      .launch(device.features().sub_group_width, {left.data(), right.data(), sums.data()});
  for (int i = 0; i < size * size; ++i) {
    for (int k = 0; k < depth; ++k) c[i] += a[i / size * depth + k] * b[k * size + i % size];
  }
  EXPECT_EQ(sums.to_host(), c) << type;
}

TEST_P(LanguageOnGpus, MatrixUnitsMultiply) {
  const Features features = device.features();
  if (features.tensor_cores) {
    expect_matrix_product<double>(device, "OnTensorCores", 8);
  } else if (features.matrix_cores) {
    expect_matrix_product<double>(device, "OnMatrixCores<double>", 16);
    expect_matrix_product<float>(device, "OnMatrixCores<float>", 16);
    expect_matrix_product<double>(device, "OnSmallMatrixCores", 8);
  } else {
    GTEST_SKIP() << device.model() << " has no matrix units";
  }
}

TEST_P(LanguageOnGpus, BulkCopiesArriveRoundAfterRound) {
  if (!device.features().bulk_copies) GTEST_SKIP() << device.model() << " has no bulk copies";
  constexpr int size = kernel::BulkRounds::group_size;
  constexpr int rounds = 5;
  const Buffer<double> from(device, counting<double>(3 * rounds * size));
  Buffer<double> to(device, 3 * size);
  Kernel<kernel::BulkRounds>(device, probe("BulkRounds"))
      .launch(3 * size, {from.data(), to.data(), rounds});
  std::vector<double> expected(3 * size);
  for (int i = 0; i < 3 * rounds * size; ++i) expected[i / (rounds * size) * size + i % size] += i;
  EXPECT_EQ(to.to_host(), expected);
}

TEST_P(LanguageOnGpus, BulkStoresOverwriteOrAdd) {
  if (!device.features().bulk_copies) GTEST_SKIP() << device.model() << " has no bulk copies";
  constexpr int size = kernel::BulkStores::group_size;
  Buffer<double> stored(device, counting<double>(3 * size, 1000));
  Buffer<double> added(device, counting<double>(size));
  Kernel<kernel::BulkStores>(device, probe("BulkStores"))
      .launch(3 * size, {stored.data(), added.data()});
  EXPECT_EQ(stored.to_host(), counting<double>(3 * size));
  const std::vector<double> sums = added.to_host();
  for (int i = 0; i < size; ++i) EXPECT_EQ(sums[i], 4 * i + 3 * size);
}

TEST_P(Language, TheManualsExamplesWork) {
  struct Two {
    const double* first;
    double* second;
  };
  struct Three : Two {
    int* count;
  };
  const Kernel<Two> dot(device, example("Dot"));
  const Kernel<double*> reverse(device, example("ReverseRows"));
  const Kernel<Two> transpose(device, example("Transpose"));
  const Kernel<Three> keep(device, example("KeepPositive"));

  Buffer<double> values(device, counting<double>(700, -690));
  Buffer<double> out(device, 700);
  transpose.launch({35, 20}, {values.data(), out.data()}, {16, 16});
  const std::vector<double> transposed = out.to_host();
  for (int i = 0; i < 700; ++i) ASSERT_EQ(transposed[i % 35 * 20 + i / 35], i - 690);

  reverse.launch(7, values.data());
  EXPECT_EQ(values.to_host()[601], 8);
  EXPECT_EQ(dot.reduce(3, {values.data() + 606, values.data() + 606})[0], 9 + 4 + 1);

  Buffer<int> count(device, 1);
  keep.launch(700, {{values.data(), out.data()}, count.data()});
  std::vector<double> kept = out.to_host();
  kept.resize(count.to_host()[0]);
  EXPECT_THAT(kept, UnorderedElementsAreArray(counting<double>(9, 1)));

  if (!device.supports_tiles(4) || is_disguised) return;
  const Buffer<int> starts(device, {0, 9, 9, 11});
  const Buffer<int> columns(device, counting<int>(11));
  const Buffer<double> x(device, counting<double>(11));
  Buffer<double> y(device, 3);
  Kernel<std::array<const void*, 5>>(device, example("RowsByTiles", 4))
      .launch(3 * 4, {starts.data(), columns.data(), x.data(), x.data(), y.data()});
  EXPECT_THAT(y.to_host(), ElementsAre(204, 0, 181));
}

class LanguageForVendors : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Kernels, LanguageForVendors, testing::Values("sm_80", "sm_90", "gfx90a"),
                         named_after_device);

TEST_P(LanguageForVendors, Compiles) {
  constexpr std::size_t pointer = sizeof(void*);
  std::vector<KernelRequest> kernels{
      {probe("Positions"), 2 * pointer},         {probe("GroupScans"), pointer},
      {probe("Atomics"), 3 * pointer},           {probe("Functions"), pointer},
      {probe("LaneOperations<false>"), pointer}, {probe("LaneOperations<true>", 8), pointer},
      {probe("IndependentTiles", 4), pointer}};
  const auto multiply = [&](const std::string& type) {
    kernels.push_back({probe(type), 3 * pointer});
  };
  if (GetParam() == "gfx90a") {
    multiply("OnMatrixCores<double>");
    multiply("OnMatrixCores<float>");
    multiply("OnSmallMatrixCores");
  } else {
    multiply("OnTensorCores");
  }
  if (GetParam() == "sm_90") {
    kernels.insert(kernels.end(), {{probe("BulkRounds"), 3 * pointer},
                                   {probe("BulkStores"), 2 * pointer},
                                   {example("Dot"), 2 * pointer},
                                   {example("ReverseRows"), pointer},
                                   {example("Transpose"), 2 * pointer},
                                   {example("KeepPositive"), 3 * pointer},
                                   {example("RowsByTiles", 4), 5 * pointer}});
  }
  expect_compiles_for_gpus(kernels, GetParam());
}

TEST(LaterGpus, KeepTheirForebearsInstructions) {
  EXPECT_TRUE(properties_of("gfx950").features.matrix_cores);
  EXPECT_FALSE(properties_of("sm_120").features.tensor_cores);
  const Features blackwell = properties_of("sm_100").features;
  EXPECT_TRUE(blackwell.tensor_cores && blackwell.bulk_copies);
  const std::vector<KernelRequest> kernels{{probe("OnTensorCores"), 3 * sizeof(void*)},
                                           {probe("BulkRounds"), 3 * sizeof(void*)},
                                           {probe("BulkStores"), 2 * sizeof(void*)}};
  expect_compiles_for_gpus(kernels, "sm_100");
}

}  // namespace
}  // namespace weft
