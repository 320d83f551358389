// The host's loops on a pool's threads. What they compute does not depend on the number of those.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "runtime/thread_pool.hpp"

namespace weft {

// For a caller that has no device. Any thread may use it at any time.
inline ThreadPool& this_thread_alone() {
  static ThreadPool alone(1);
  return alone;
}

// Calls work(i) for each i below `count`, in no order. Each call handles about so many `points`.
template <class Work>
void for_each_index(ThreadPool& pool, std::int64_t count, std::int64_t points, const Work& work) {
  constexpr std::int64_t worth_a_thread = 2048;
  const auto parts = static_cast<int>(std::clamp<std::int64_t>(
      std::min(count, count * points / worth_a_thread), 1, pool.threads()));
  pool.share_out(parts, [&](int part) {
    for (std::int64_t i = count * part / parts; i < count * (part + 1) / parts; ++i) work(i);
  });
}

// Calls take(i, make(i)) likewise, but `take` on this thread and in order, as a sum needs. Few
// results are held at a time.
template <class Make, class Take>
void make_and_take(ThreadPool& pool, std::int64_t count, std::int64_t points, const Make& make,
                   const Take& take) {
  constexpr std::int64_t points_in_a_turn = 16384;
  std::vector<decltype(make(0))> made(
      std::min(count, pool.threads() * (1 + points_in_a_turn / (1 + points))));
  for (std::int64_t first = 0; first < count; first += std::ssize(made)) {
    const std::int64_t size = std::min(std::ssize(made), count - first);
    for_each_index(pool, size, points, [&](std::int64_t i) { made[i] = make(first + i); });
    for (std::int64_t i = 0; i < size; ++i) take(first + i, made[i]);
  }
}

}  // namespace weft
