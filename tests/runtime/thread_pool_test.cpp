#include "runtime/thread_pool.hpp"

#include <gmock/gmock.h>
#include <pthread.h>

#include <array>
#include <csignal>
#include <semaphore>
#include <stdexcept>

namespace weft {
namespace {

using testing::Each;

// More threads than cores, so that parts change hands, and pauses in which helpers fall asleep.
TEST(ThreadPool, RunsEachPartOnceAndTheFirstAtHome) {
  ThreadPool pool(7);
  const std::thread::id home = std::this_thread::get_id();
  for (int round = 0; round < 20'000; ++round) {
    std::vector<int> runs(1 + round % 7);
    pool.share_out(static_cast<int>(runs.size()), [&](int part) {
      EXPECT_TRUE(part > 0 || std::this_thread::get_id() == home);
      if (round % 1000 == part) std::this_thread::sleep_for(std::chrono::milliseconds(2));
      ++runs[part];
    });
    ASSERT_THAT(runs, Each(1)) << round;
  }
}

TEST(ThreadPool, PassesOnAFailureAndRunsWorkWithinWork) {
  ThreadPool pool(3);
  const auto fail = [](int part) {
    if (part == 2) throw std::range_error("the last part");
  };
  EXPECT_THROW(pool.share_out(3, fail), std::range_error);
  std::array<int, 9> runs{};
  pool.share_out(
      3, [&](int outer) { pool.share_out(3, [&](int inner) { ++runs[3 * outer + inner]; }); });
  EXPECT_THAT(runs, Each(1));
}

std::binary_semaphore helper_is_held(0);
std::binary_semaphore helper_may_go(0);

TEST(ThreadPool, DoesNotWaitForAHelperThatCannotRun) {
  ThreadPool pool(2);
  pthread_t helper = pthread_self();
  while (pthread_equal(helper, pthread_self()) != 0) {
    pool.share_out(2, [&](int part) {
      if (part == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      if (part == 1) helper = pthread_self();
    });
  }
  // It sleeps by then, and so holds no lock.
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  const auto earlier = std::signal(SIGUSR2, [](int) {
    helper_is_held.release();
    helper_may_go.acquire();
  });
  pthread_kill(helper, SIGUSR2);
  helper_is_held.acquire();

  std::array<int, 2> runs{};
  for (int round = 0; round < 100; ++round) pool.share_out(2, [&](int part) { ++runs[part]; });
  EXPECT_THAT(runs, Each(100));
  helper_may_go.release();
  std::signal(SIGUSR2, earlier);
}

}  // namespace
}  // namespace weft
