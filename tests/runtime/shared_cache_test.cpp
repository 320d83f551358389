#include "runtime/shared_cache.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <atomic>
#include <future>

#include "runtime/cache.hpp"
#include "support/environment.hpp"

namespace weft {
namespace {

// Each rank has a cache of its own.
class SharedCacheOnRanks : public testing::Test {
 protected:
  void want(const std::string& key) {
    const std::filesystem::path entry = cache_entry("kernels", key, ".txt");
    const std::string content = key + std::string(" \n\0", 3);
    fill_cache_entry(entry, [&](const std::filesystem::path& draft) {
      ++made;
      write_to_cache(draft, content);
    });
    EXPECT_EQ(read_cache_entry(entry), content);
  }

  Communicator ranks = Communicator::world();
  test::EmptyCache cache;
  std::atomic<int> made = 0;
};

TEST_F(SharedCacheOnRanks, ANodeMakesAnEntryOnceWhoeverWantsItAndWhen) {
  const int nodes = ranks.sum(ranks.rank_on_this_node() == 0 ? 1 : 0);
  const auto shared = SharedCache::open(ranks, "case");
  std::vector<std::future<void>> wishes(12);
  for (int i = ranks.rank(); auto& wish : wishes)
    wish = std::async([&, key = std::to_string(i++ % 12)] { want(key); });
  // The others are meanwhile inside MPI.
  if (ranks.rank() + 1 == ranks.size()) want("the last rank's alone");
  ranks.barrier();
  for (auto& wish : wishes) wish.get();
  EXPECT_EQ(ranks.sum(made.load()), 12 * nodes + 1);
}

TEST_F(SharedCacheOnRanks, AnEntryThatOneRankCannotMakeIsMadeByTheNext) {
  const auto shared = SharedCache::open(ranks, "case");
  const auto fail = [](const std::filesystem::path&) { throw KernelError("no compiler"); };
  if (ranks.is_root()) {
    EXPECT_THROW(fill_cache_entry(cache_entry("kernels", "key", ".txt"), fail), KernelError);
  }
  ranks.barrier();
  want("key");
  EXPECT_GE(ranks.sum(made.load()), 1);
}

TEST_F(SharedCacheOnRanks, TheRootReadsForAllWhatAnyOfThemNeededBefore) {
  const std::string own = fmt::format("for rank {}", ranks.rank());
  for (int rank = 0; ranks.is_root() && rank < ranks.size(); ++rank)
    want(fmt::format("for rank {}", rank));
  {
    const auto first = SharedCache::open(ranks, "case");
    want(own);
    first->remember();
  }
  if (!ranks.is_root()) std::filesystem::remove_all(cache.folder);
  made = 0;
  const auto second = SharedCache::open(ranks, "case");
  want(own);
  second->remember();
  EXPECT_EQ(made, 0);
  EXPECT_EQ(std::filesystem::exists(cache.folder), ranks.is_root());

  // As when it will not load.
  second->pass_over(cache_entry("kernels", own, ".txt"));
  want(own);
  EXPECT_TRUE(std::filesystem::exists(cache_entry("kernels", own, ".txt")));
}

}  // namespace
}  // namespace weft
