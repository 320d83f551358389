// The language that kernels are written in. It uses no standard header: those are slow to compile,
// and a GPU's run-time compiler has none.
//
// A kernel is a struct whose members are its arguments, with one of these call operators:
//   void operator()(Index item) const;       for each item, in any order and all at once
//   Sums<N> operator()(Index item) const;    the same, and the results are added; also Maxima<N>
//   void operator()(Team team, Local& local) const;
//                                            for each team, which works in phases and shares a
//                                            Local: a type in the kernel, left uninitialised
//   void operator()(WorkItem item) const;    for each work-item of a range, in groups, which may
//                                            share a Local too: see group.hpp
#pragma once

#include "kernel/target.hpp"

namespace weft {

using Index = long;

}  // namespace weft

namespace weft::kernel {

// Zero on a CPU.
constexpr int sub_group_width = target::sub_group_width;

template <class T, int Size>
struct Array {
  T values[Size];

  WEFT_FUNCTION constexpr T& operator[](int i) {
    target::check_index(i, Size);
    return values[i];
  }
  WEFT_FUNCTION constexpr const T& operator[](int i) const {
    target::check_index(i, Size);
    return values[i];
  }
};

template <int Count>
struct Sums : Array<double, Count> {
  static constexpr int count = Count;
  static WEFT_FUNCTION double neutral() { return 0; }
  static WEFT_FUNCTION double combine(double a, double b) { return a + b; }
};

// A value that is not a number wins, so that it cannot go unseen.
template <int Count>
struct Maxima : Array<double, Count> {
  static constexpr int count = Count;
  static WEFT_FUNCTION double neutral() { return -__builtin_huge_val(); }
  static WEFT_FUNCTION double combine(double a, double b) { return ((b > a) | (b != b)) ? b : a; }
};

// The workers on one item: one thread of a CPU, or a work-group of a GPU.
struct Team {
  Index item;

  // Calls work(i) for each i below Count, in any order, and returns when all are done.
  template <int Count, class Work>
  WEFT_FUNCTION void phase(Work work, [[maybe_unused]] target::Site site = {}) const {
    if constexpr (sub_group_width == 0) {
      WEFT_ROLLED
      for (int i = 0; i < Count; ++i) work(i);
    } else if constexpr (Count > 0) {
      const auto stride = static_cast<int>(target::group_size(0));
      WEFT_ROLLED
      for (auto i = static_cast<int>(target::local(0)); i < Count; i += stride) work(i);
      target::barrier(site);
    }
  }
};

template <class Kernel>
concept InTeams = requires(Kernel kernel, typename Kernel::Local& local) { kernel(Team{}, local); };

}  // namespace weft::kernel
