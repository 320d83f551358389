// Random patterns of sharing and routing give what one rank would work out alone.
#include "support/properties.hpp"

#include <algorithm>
#include <numeric>

#include "exchange/gather_scatter.hpp"
#include "exchange/route.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

using test::between;
using test::expect_property;

// Every rank draws the lists of all, and all pass or fail together, so that they shrink in step.
std::vector<std::vector<int>> lists_for(const Communicator& ranks, int most, bool distinct) {
  std::vector<std::vector<int>> lists(ranks.size());
  for (std::vector<int>& list : lists) {
    list = distinct ? *rc::gen::unique<std::vector<int>>(between(0, most))
                    : *rc::gen::container<std::vector<int>>(between(0, most));
  }
  return lists;
}

TEST(AnyRouteOnRanks, DeliversInOrderAndBringsRepliesBack) {
  const Communicator ranks = Communicator::world();
  expect_property(200, [&] {
    const auto destinations = lists_for(ranks, ranks.size() - 1, false);
    std::vector<int> expected;
    for (int rank = 0; rank < ranks.size(); ++rank) {
      for (int i = 0; i < std::ssize(destinations[rank]); ++i) {
        if (destinations[rank][i] == ranks.rank()) expected.push_back(1000 * rank + i);
      }
    }
    std::vector<int> records(destinations[ranks.rank()].size());
    std::iota(records.begin(), records.end(), 1000 * ranks.rank());
    const Route way(destinations[ranks.rank()], ranks);
    const bool arrived = way.send(records) == expected;
    const bool returned = way.reply(expected) == records;
    RC_ASSERT(!ranks.any(!arrived || !returned));
  });
}

TEST(AnySharingOnRanks, SumsEveryCopyInRankOrder) {
  const Communicator ranks = Communicator::world();
  Engine engine(ranks, {.device = "cpu", .transport = transport_names().front()});
  const auto value = [](int rank, int item) {
    return (rank % 2 == 0 ? 1e6 : 1e-3) / (3 + item + rank);
  };
  expect_property(100, [&] {
    const auto held = lists_for(ranks, 250, true);
    std::vector<std::int64_t> numbers;
    std::vector<double> own;
    std::vector<double> expected;
    for (const int item : held[ranks.rank()]) {
      numbers.push_back(item * 10'000'000'019);
      own.push_back(value(ranks.rank(), item));
      double& sum = expected.emplace_back(0);
      for (int rank = 0; rank < ranks.size(); ++rank)
        sum += std::ranges::count(held[rank], item) > 0 ? value(rank, item) : 0;
    }
    const std::vector<Neighbour> neighbours = find_neighbours(numbers, ranks);
    GatherScatter<double> exchange(engine, neighbours);
    Buffer<double> buffer(*engine.device, own);
    exchange.start(buffer.data());
    exchange.finish(buffer.data());
    merge_shared(own, neighbours, Merge::sum, ranks);
    RC_ASSERT(!ranks.any(buffer.to_host() != expected || own != expected));
  });
}

}  // namespace
}  // namespace weft
