// Turns a kernel of any kind into what one work-item of a GPU runs.
#pragma once

#include "kernel/gpu_launch.hpp"
#include "kernel/group.hpp"

namespace weft::kernel {

inline constexpr int usual_group = 256;

// Calls work(item) for this work-item's share of [begin, end).
template <class Work>
WEFT_FUNCTION void for_own_items(Index begin, Index end, Work work) {
  const Index stride = Index{target::groups(0)} * usual_group;
  const Index first = begin + Index{target::group(0)} * usual_group + target::local(0);
  WEFT_ROLLED
  for (Index item = first; item < end; item += stride) work(item);
}

// Each group reduces its share, and the last to finish combines the groups' results. Whichever that
// is, the order is the same, so the result repeats to the bit.
template <class Result>
class GpuReduction {
 public:
  template <class Kernel>
  WEFT_FUNCTION void run(const Kernel& kernel, const GpuFrame& frame) {
    auto* partial = static_cast<double*>(frame.scratch);
    Result own = neutral();
    for_own_items(frame.begin, frame.end[0], [&](Index item) { add(own, kernel(item)); });
    const bool is_alone = target::groups(0) == 1;
    combine_over_group(own, is_alone ? frame.results : partial + Index{target::group(0)} * count);
    if (is_alone || !arrives_last(frame.arrivals)) return;

    own = neutral();
    const volatile double* written = partial;  // Past any cache that other groups do not see.
    WEFT_ROLLED
    for (Index group = target::local(0); group < target::groups(0); group += usual_group) {
      add(own, written + group * count);
    }
    combine_over_group(own, frame.results);
  }

 private:
  static constexpr int count = Result::count;
  static constexpr int side = 16;
  static_assert(side * side == usual_group);

  static WEFT_FUNCTION Result neutral() {
    Result result;
    WEFT_UNROLL
    for (int i = 0; i < count; ++i) result[i] = Result::neutral();
    return result;
  }

  template <class Values>
  static WEFT_FUNCTION void add(Result& total, const Values& values) {
    WEFT_UNROLL
    for (int i = 0; i < count; ++i) total[i] = Result::combine(total[i], values[i]);
  }

  static WEFT_FUNCTION double fold(const double* values, int stride) {
    double total = values[0];
    WEFT_UNROLL
    for (int k = 1; k < side; ++k) total = Result::combine(total, values[k * stride]);
    return total;
  }

  // The work-items form a square: first its columns are combined, then those.
  WEFT_FUNCTION void combine_over_group(const Result& own, double* results) {
    const unsigned self = target::local(0);
    WEFT_UNROLL
    for (int i = 0; i < count; ++i) {
      square_[self] = own[i];
      target::barrier();
      if (self < side) columns_[self] = fold(square_ + self, side);
      target::barrier();
      if (self == 0) results[i] = fold(columns_, 1);
    }
  }

  WEFT_FUNCTION bool arrives_last(unsigned* arrivals) {
    if (target::local(0) == 0) {
      target::fence();
      is_last_ = target::atomic_add(arrivals, 1U) == target::groups(0) - 1;
      if (is_last_) *arrivals = 0;
      target::fence();
    }
    target::barrier();
    return is_last_;
  }

  // In local memory.
  double square_[usual_group];
  double columns_[side];
  bool is_last_;
};

template <class Kernel>
concept Reduces = requires(Kernel kernel) { decltype(kernel(Index{}))::count; };

// Whole sub-groups, enough for the kernel's `team_size`: the most items in one of its phases.
template <class Kernel>
WEFT_FUNCTION constexpr int group_size_of_team() {
  int wanted = usual_group / 2;
  if constexpr (requires { Kernel::team_size; }) wanted = Kernel::team_size;
  if (wanted >= usual_group) return usual_group;
  return (wanted + sub_group_width - 1) / sub_group_width * sub_group_width;
}

template <class Kernel>
WEFT_FUNCTION constexpr GpuDescription describe(unsigned long most_local_bytes) {
  if constexpr (InTeams<Kernel>) {
    // A Local that is too large for local memory goes to the device's own.
    constexpr Index bytes = sizeof(typename Kernel::Local);
    const bool fits = sizeof(typename Kernel::Local) <= most_local_bytes;
    return {GpuKind::teams, group_size_of_team<Kernel>(), 0, fits ? static_cast<int>(bytes) : 0,
            fits ? 0 : bytes};
  } else if constexpr (InGroups<Kernel>) {
    GpuDescription description{GpuKind::groups, 0, 0, 0, 0};
    if constexpr (requires { Kernel::group_size; }) description.group_size = Kernel::group_size;
    if constexpr (InGroupsWithLocal<Kernel>)
      description.local_bytes = sizeof(typename Kernel::Local);
    return description;
  } else if constexpr (Reduces<Kernel>) {
    using Result = decltype(Kernel{}(Index{}));
    return {GpuKind::reduction, usual_group, Result::count, sizeof(GpuReduction<Result>),
            Result::count * sizeof(double)};
  } else {
    return {GpuKind::for_each, usual_group, 0, 0, 0};
  }
}

template <class Kernel, bool Fits = fits_in_parameter(sizeof(Kernel))>
struct GpuParameter {
  static_assert(alignof(Kernel) <= alignof(GpuFrame), "the host aligns arguments to 16 bytes");
  GpuFrame frame;
  Kernel arguments;

  [[nodiscard]] WEFT_FUNCTION const Kernel& kernel() const { return arguments; }
};

template <class Kernel>
struct GpuParameter<Kernel, false> {
  GpuFrame frame;

  [[nodiscard]] WEFT_FUNCTION const Kernel& kernel() const {
    return *static_cast<const Kernel*>(frame.arguments);
  }
};

// GroupSize is the one that the kernel's source gives, or zero.
template <class Kernel, int GroupSize, unsigned long MostLocalBytes>
struct GpuEntry {
  using Parameter = GpuParameter<Kernel>;
  static constexpr GpuDescription description = describe<Kernel>(MostLocalBytes);
  // The compiler spends as many registers as groups of this size allow.
  static constexpr int largest_group = description.group_size > 0
                                           ? description.group_size
                                           : (GroupSize > 0 ? GroupSize : 1024);

  // A kernel that declares `resident_items` spends fewer, so that NVIDIA's multiprocessors can each
  // hold that many work-items.
  static constexpr int resident_groups = [] {
    if constexpr (requires { Kernel::resident_items; }) {
      constexpr int padded = (largest_group + sub_group_width - 1) & -sub_group_width;
      if (Kernel::resident_items > padded) return Kernel::resident_items / padded;
    }
    return 1;
  }();

  static WEFT_FUNCTION void run(const Parameter& parameter) {
    const Kernel& kernel = parameter.kernel();
    const GpuFrame& frame = parameter.frame;
    if constexpr (InTeams<Kernel>) {
      run_teams(kernel, frame);
    } else if constexpr (InGroups<Kernel>) {
      run_work_item(kernel, frame.end);
    } else if constexpr (Reduces<Kernel>) {
      static_cast<GpuReduction<decltype(kernel(Index{}))>*>(target::local_memory())
          ->run(kernel, frame);
    } else {
      for_own_items(frame.begin, frame.end[0], [&](Index item) { kernel(item); });
    }
  }

  static WEFT_FUNCTION void run_teams(const Kernel& kernel, const GpuFrame& frame) {
    using Local = typename Kernel::Local;
    Local* local = sizeof(Local) <= MostLocalBytes
                       ? static_cast<Local*>(target::local_memory())
                       : static_cast<Local*>(frame.scratch) + target::group(0);
    WEFT_ROLLED
    for (Index item = frame.begin + target::group(0); item < frame.end[0];
         item += target::groups(0)) {
      // Some may still be reading what the last team left.
      if (item >= frame.begin + target::groups(0)) target::barrier();
      kernel(Team{item}, *local);
    }
  }
};

}  // namespace weft::kernel
