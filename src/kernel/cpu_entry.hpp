// Turns a kernel into what one CPU thread runs: a loop over a range of items, or one work-item.
#pragma once

#include "kernel/group.hpp"

namespace weft::kernel {

template <class Result, class Kernel>
WEFT_FUNCTION void reduce_range(const Kernel& kernel, Index begin, Index end, double* results) {
  // Independent partial results let the compiler vectorise without reordering any sum.
  constexpr int lanes = 8;
  double partial[Result::count][lanes];
  for (auto& row : partial) {
    for (double& value : row) value = Result::neutral();
  }
  const auto add = [&](Index item, int lane) {
    const Result result = kernel(item);
    WEFT_UNROLL
    for (int i = 0; i < Result::count; ++i) {
      partial[i][lane] = Result::combine(partial[i][lane], result[i]);
    }
  };
  for (; begin + lanes <= end; begin += lanes) {
    WEFT_INDEPENDENT
    WEFT_ROLLED  // Unrolled, a maximum would not be vectorised.
        for (int lane = 0; lane < lanes; ++lane) add(begin + lane, lane);
  }
  for (; begin < end; ++begin) add(begin, 0);
  for (int i = 0; i < Result::count; ++i) {
    results[i] = Result::neutral();
    for (const double value : partial[i]) results[i] = Result::combine(results[i], value);
  }
}

template <class Kernel>
[[gnu::flatten]] void run_range(const void* arguments, Index begin, Index end, double* results) {
  Kernel kernel;  // A copy, so that the compiler knows that no store changes an argument.
  __builtin_memcpy(static_cast<void*>(&kernel), arguments, sizeof kernel);
  if constexpr (InTeams<Kernel>) {
    typename Kernel::Local local;
    for (Index item = begin; item < end; ++item) kernel(Team{item}, local);
  } else if constexpr (requires { decltype(kernel(begin))::count; }) {
    reduce_range<decltype(kernel(begin))>(kernel, begin, end, results);
  } else {
    WEFT_INDEPENDENT
    for (Index item = begin; item < end; ++item) kernel(item);
  }
}

// One thread's view of a group kernel's launch.
struct CpuGroupLaunch {
  const void* arguments;
  Array<Index, 3> range;
  Scheduler* scheduler;
};

template <class Kernel>
[[gnu::flatten]] void run_in_group(const void* argument) {
  const auto& launch = *static_cast<const CpuGroupLaunch*>(argument);
  target::scheduler = launch.scheduler;
  run_work_item(*static_cast<const Kernel*>(launch.arguments), launch.range);
}

// What a compiled kernel's library exports.
struct CpuEntry {
  void (*run)(const void* arguments, Index begin, Index end, double* results) = nullptr;
  double (*combine)(double, double) = nullptr;
  int results = 0;
  bool in_teams = false;
  // A group kernel has these instead.
  void (*run_in_group)(const void* launch) = nullptr;
  int group_size = 0;
  Index local_bytes = 0;
};

template <InGroups Kernel>
constexpr CpuEntry cpu_entry() {
  CpuEntry entry{.run_in_group = &run_in_group<Kernel>};
  if constexpr (requires { Kernel::group_size; }) entry.group_size = Kernel::group_size;
  if constexpr (InGroupsWithLocal<Kernel>) entry.local_bytes = sizeof(typename Kernel::Local);
  return entry;
}

template <class Kernel>
constexpr CpuEntry cpu_entry() {
  CpuEntry entry{.run = &run_range<Kernel>, .in_teams = InTeams<Kernel>};
  if constexpr (requires(Kernel kernel) { decltype(kernel(Index{}))::count; }) {
    entry.results = decltype(Kernel{}(Index{}))::count;
    entry.combine = [](double a, double b) { return decltype(Kernel{}(Index{}))::combine(a, b); };
  }
  return entry;
}

}  // namespace weft::kernel
