#include "ranks/communicator.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

#include "base/errors.hpp"
#include "ranks/processors.hpp"

namespace weft {
namespace {

using testing::StrEq;
using testing::ThrowsMessage;

TEST(CommunicatorOnRanks, Reduces) {
  const Communicator ranks = Communicator::world();
  const int size = ranks.size();
  constexpr std::int64_t large = (std::int64_t{1} << 56) + 1;
  EXPECT_EQ(ranks.sum(large), size * large);
  EXPECT_EQ(ranks.sum_before(large), ranks.rank() * large);
  EXPECT_EQ(ranks.sum(0.5), 0.5 * size);
  EXPECT_EQ(ranks.min(-1.5 - ranks.rank()), -0.5 - size);
  EXPECT_EQ(ranks.max(-1.5 - ranks.rank()), -1.5);
  EXPECT_EQ(ranks.max(ranks.rank() - 0.5), size - 1.5);
  EXPECT_EQ(ranks.min(ranks.is_root() ? -HUGE_VAL : 0.0), -HUGE_VAL);
  EXPECT_TRUE(ranks.any(ranks.rank() == size - 1));
  EXPECT_FALSE(ranks.any(false));
}

TEST(CommunicatorOnRanks, NotANumberWinsFromAnyRank) {
  const Communicator ranks = Communicator::world();
  for (int from = 0; from < ranks.size(); ++from) {
    for (const double nan : {std::nan(""), -std::nan("")}) {
      EXPECT_TRUE(std::isnan(ranks.min(ranks.rank() == from ? nan : -HUGE_VAL)));
      EXPECT_TRUE(std::isnan(ranks.max(ranks.rank() == from ? nan : HUGE_VAL)));
    }
  }
}

TEST(CommunicatorOnRanks, GathersAndBroadcasts) {
  const Communicator ranks = Communicator::world();
  std::vector<int> expected;
  for (int rank = 0; rank < ranks.size(); ++rank) expected.insert(expected.end(), rank, rank);
  EXPECT_EQ(ranks.gather_to_all<int>(std::vector<int>(ranks.rank(), ranks.rank())), expected);

  std::string text(ranks.rank() + 1, 'a');
  ranks.broadcast(text, ranks.size() - 1);
  EXPECT_EQ(text, std::string(ranks.size(), 'a'));
}

TEST(CommunicatorOnRanks, AllThrowTheLowestRanksError) {
  const Communicator ranks = Communicator::world();
  const int first = ranks.size() / 2;
  const auto failing_with = [&](auto error) {
    return [&, error] {
      ranks.together([&] {
        if (ranks.rank() == first) throw decltype(error)(error);
        if (ranks.rank() > first) throw InputError("later");
      });
    };
  };
  EXPECT_THAT(failing_with(InputError("a")), ThrowsMessage<InputError>(StrEq("a")));
  EXPECT_THAT(failing_with(Divergence("b")), ThrowsMessage<Divergence>(StrEq("b")));
  EXPECT_THAT(failing_with(std::logic_error("c")), ThrowsMessage<SharedError>(StrEq("c")));
  ranks.together([] {});
}

TEST(CommunicatorOnRanks, SharesOutTheCores) {
  const Communicator ranks = Communicator::world();
  const int nodes = std::getenv("MPIR_CVAR_NOLOCAL") != nullptr ? ranks.size() : 1;
  EXPECT_EQ(ranks.ranks_on_this_node(), ranks.size() / nodes);
  EXPECT_EQ(ranks.rank_on_this_node(), ranks.rank() / nodes);
  const int cores = ranks.own_cores();
  EXPECT_GE(cores, 1);
  EXPECT_LE(ranks.sum(cores), std::max<long>(ranks.size(), nodes * sysconf(_SC_NPROCESSORS_CONF)));
}

TEST(Processors, TheTightestControlGroupSetsTheQuota) {
  const auto root = std::filesystem::temp_directory_path() / ("weft-" + std::to_string(getpid()));
  const auto write = [&](const char* name, const char* text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  EXPECT_EQ(processor_quota(root), HUGE_VAL);

  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  EXPECT_EQ(processor_quota(root), HUGE_VAL);
  write("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  EXPECT_EQ(processor_quota(root), 2.5);

  write("proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/hidden\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(processor_quota(root), 3);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace weft
