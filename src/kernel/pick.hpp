// Fills a pack from the lanes of two others, which a CPU does far faster than it gathers.
#pragma once

#include "kernel/pack.hpp"

namespace weft::kernel {

// Each of `picks`, which are whole numbers of a lane's size, counts through both packs, and round.
template <class T, class Picks>
WEFT_FUNCTION T picked(T first, T second, Picks picks) {
#ifdef __clang__
  constexpr int width = sizeof first / sizeof first[0];
  const T both[2]{first, second};
  for (int i = 0; i < width; ++i) first[i] = both[picks[i] & width ? 1 : 0][picks[i] & (width - 1)];
  return first;
#else
  return __builtin_shuffle(first, second, picks);
#endif
}

}  // namespace weft::kernel
