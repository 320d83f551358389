#include <gtest/gtest.h>

#include <algorithm>

#include "exchange/gather_scatter.hpp"
#include "exchange/route.hpp"
#include "runtime/engine.hpp"
#include "support/devices.hpp"
#include "support/gpu_compilers.hpp"

namespace weft {
namespace {

TEST(Blocks, CoverEveryItemEvenly) {
  for (const std::int64_t total : {0, 2, 7, 12}) {
    const Blocks blocks{total, 4};
    EXPECT_EQ(blocks.first(4), total);
    for (int rank = 0; rank < 4; ++rank) {
      EXPECT_LE(blocks.first(rank + 1) - blocks.first(rank), (total + 3) / 4);
      for (auto item = blocks.first(rank); item < blocks.first(rank + 1); ++item) {
        EXPECT_EQ(blocks.rank_of(item), rank);
      }
    }
  }
}

TEST(RouteOnRanks, DeliversInRankOrderAndBringsRepliesBack) {
  const Communicator ranks = Communicator::world();
  const auto count_on = [](int rank) { return rank == 1 ? 0 : 5000 + rank; };
  const auto destination = [&](int i) { return i * i % ranks.size(); };
  std::vector<int> destinations;
  std::vector<int> records;
  for (int i = 0; i < count_on(ranks.rank()); ++i) {
    destinations.push_back(destination(i));
    records.insert(records.end(), {ranks.rank(), i});
  }
  std::vector<int> expected;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    for (int i = 0; i < count_on(rank); ++i) {
      if (destination(i) != ranks.rank()) continue;
      expected.insert(expected.end(), {rank, i});
    }
  }

  const Route way(destinations, ranks);
  EXPECT_EQ(way.send(records, 2), expected);
  EXPECT_EQ(way.reply(expected, 2), records);
  EXPECT_EQ(way.reply(std::vector(expected.size() / 2, ranks.rank())), destinations);
}

// Item k is held by the ranks whose bits are set in k, so every kind of sharing occurs.
class SharedOnRanks : public testing::Test {
 protected:
  static constexpr std::int64_t spacing = 10'000'000'019;

  static bool holds(int rank, int k) { return (k >> rank % 8 & 1) != 0; }
  // Of such different sizes that the order of a sum shows.
  static double value(int rank, int k, int component) {
    return (rank % 2 == 0 ? 1e6 : -1e-3) / (3 + k + 7 * rank) + component;
  }

  SharedOnRanks() {
    std::vector<std::int64_t> numbers;
    for (int k = 999; k >= 0; --k) {
      if (!holds(ranks.rank(), k)) continue;
      items.push_back(k);
      numbers.push_back(k * spacing);
    }
    neighbours = find_neighbours(numbers, ranks);
  }

  // Component by component; with no `fold`, this rank's own values.
  template <class T>
  std::vector<T> values(int components, T (*fold)(T, T) = nullptr) const {
    std::vector<T> result;
    for (int c = 0; c < components; ++c) {
      for (const int k : items) {
        const std::size_t at = result.size();
        for (int rank = 0; rank < ranks.size(); ++rank) {
          if (fold != nullptr ? !holds(rank, k) : rank != ranks.rank()) continue;
          const auto own = static_cast<T>(value(rank, k, c));
          if (result.size() == at) {
            result.push_back(own);
          } else {
            result[at] = fold(result[at], own);
          }
        }
      }
    }
    return result;
  }

  Communicator ranks = Communicator::world();
  std::vector<int> items;
  std::vector<Neighbour> neighbours;
};

constexpr auto add = [](auto a, auto b) { return a + b; };
constexpr auto least = [](auto a, auto b) { return std::min(a, b); };
constexpr auto greatest = [](auto a, auto b) { return std::max(a, b); };

TEST_F(SharedOnRanks, NeighboursListTheCommonItemsInStep) {
  ASSERT_EQ(std::ssize(neighbours), ranks.size() - 1);
  for (int i = 0; i < std::ssize(neighbours); ++i) {
    EXPECT_EQ(neighbours[i].rank, i < ranks.rank() ? i : i + 1);
    std::vector<std::int32_t> expected;
    for (auto item = static_cast<std::int32_t>(items.size()) - 1; item >= 0; --item) {
      if (holds(neighbours[i].rank, items[item])) expected.push_back(item);
    }
    EXPECT_EQ(neighbours[i].items, expected);
  }
}

TEST_F(SharedOnRanks, TheHostMergesInRankOrder) {
  const auto merged = [&](auto own, Merge how, int components = 1) {
    merge_shared(own, neighbours, how, ranks, components);
    return own;
  };
  EXPECT_EQ(merged(values<double>(1), Merge::sum), values<double>(1, add));
  EXPECT_EQ(merged(values<double>(1), Merge::min), values<double>(1, least));

  const auto interleaved = [&](const std::vector<std::int64_t>& planes) {
    std::vector<std::int64_t> mixed(planes.size());
    for (std::size_t i = 0; i < mixed.size(); ++i) mixed[i] = planes[i % 2 * items.size() + i / 2];
    return mixed;
  };
  EXPECT_EQ(merged(interleaved(values<std::int64_t>(2)), Merge::max, 2),
            interleaved(values<std::int64_t>(2, greatest)));
}

class DeviceOnRanks : public SharedOnRanks, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Exchange, DeviceOnRanks, testing::ValuesIn(devices_to_test()),
                         named_after_device);

TEST_P(DeviceOnRanks, OverlappingPlansGiveTheSameBitsEverywhere) {
  Engine engine(ranks, {.device = GetParam()});
  GatherScatter<double> sum(engine, neighbours, 3);
  GatherScatter<float> single(engine, neighbours);
  const Index stride = std::ssize(items);
  for (int round = 0; round < 3; ++round) {
    Buffer<double> vectors(*engine.device, values<double>(3));
    Buffer<float> scalars(*engine.device, values<float>(1));
    const bool sum_first = (ranks.rank() + round) % 2 == 0;
    if (sum_first) sum.start(vectors.data(), stride);
    single.start(scalars.data());
    if (!sum_first) sum.start(vectors.data(), stride);
    single.finish(scalars.data());
    sum.finish(vectors.data(), stride);
    EXPECT_EQ(vectors.to_host(), values<double>(3, add));
    EXPECT_EQ(scalars.to_host(), values<float>(1, add));
  }
}

TEST(GatherScatter, CompilesForGpus) {
  const std::string file = "exchange/gather_scatter.kernel.hpp";
  const std::array<KernelRequest, 3> kernels{
      {{{file, "PackShared<double, 3>"}, sizeof(kernel::SlotArguments<double>)},
       {{file, "AddPairs<double, 3>"}, sizeof(kernel::SlotArguments<double>)},
       {{file, "CombineShared<float>"}, sizeof(kernel::CombineShared<float>)}}};
  for (const char* architecture : {"sm_90", "gfx90a"}) {
    expect_compiles_for_gpus(kernels, architecture, Spills::forbidden);
  }
}

TEST(GatherScatterOnRanks, ARankWithNothingToShareKeepsInStep) {
  const Communicator ranks = Communicator::world();
  const bool shares = ranks.rank() != 1;
  Engine engine(ranks, {.device = "cpu", .transport = transport_names().front()});
  GatherScatter<double> sum(engine, find_neighbours(std::vector<std::int64_t>(shares), ranks));
  Buffer<double> values(*engine.device, std::vector{1.0 + ranks.rank()});
  sum.start(values.data());
  sum.finish(values.data());
  const int of_all = ranks.sum(shares ? 1 + ranks.rank() : 0);
  EXPECT_EQ(values.to_host()[0], shares ? of_all : 2);
  EXPECT_EQ(engine.transports_used.contains("mpi"), ranks.size() > 2);

  engine.pinned_transport = "pigeon";
  EXPECT_THROW(GatherScatter<double>(engine, {}), InputError);
}

}  // namespace
}  // namespace weft
