// The kernels with which language_test.cpp probes the language. It reads this file's namespace as
// their source.
#pragma once

#include "kernel/all.hpp"

namespace weft::kernel {

// x → scale x + shift, and a count of the maps in it. Composing is associative, does not commute,
// and is exact. Its members differ in size, and leave a gap.
struct Affine {
  unsigned long long scale;
  unsigned shift;
  unsigned char maps;

  bool operator==(const Affine&) const = default;
};

WEFT_FUNCTION Affine unchanged() { return {1, 0, 0}; }
WEFT_FUNCTION Affine affine_of(Index i) {
  return {0x9e3779b97f4a7c15ULL * (2 * i + 1), static_cast<unsigned>(i * i + 7), 1};
}
WEFT_FUNCTION Affine then(Affine a, Affine b) {
  return {a.scale * b.scale, static_cast<unsigned>(b.scale * a.shift + b.shift),
          static_cast<unsigned char>(a.maps + b.maps)};
}
struct Then {
  Affine operator()(Affine a, Affine b) const { return then(a, b); }
};

WEFT_FUNCTION Index number_of(WorkItem item) {
  return item.group() * item.group_size() + item.local();
}

struct Positions {
  int* visits;
  int* totals;  // Of padding, and of numbers that disagree.

  void operator()(WorkItem item) const {
    const Index flat =
        item.global(0) + item.range(0) * (item.global(1) + item.range(1) * item.global(2));
    atomic_add(item.in_range() ? visits + flat : totals, 1);
    Index local = item.local();
    Index group = item.group();
    bool agree = local < item.group_size() && group < item.groups();
    for (int axis = 0; axis < 3; ++axis) {
      agree = agree && local % item.group_size(axis) == item.local(axis) &&
              group % item.groups(axis) == item.group(axis);
      local /= item.group_size(axis);
      group /= item.groups(axis);
    }
    if (!agree) atomic_add(totals + 1, 1);
  }
};

struct GroupScans {
  Array<Affine, 4>* results;
  using Local = Array<Affine, 1024>;

  void operator()(WorkItem item, Local& ring) const {
    Affine value = affine_of(number_of(item));
    Array<Affine, 4>& own = results[number_of(item)];
    own[0] = item.exclusive_scan(value, Then{}, unchanged());
    own[1] = item.inclusive_scan(value, Then{}, unchanged());
    own[2] = item.reduce(value, Then{}, unchanged());
    for (int turn = 0; turn < 3; ++turn) {
      ring[item.local()] = value;
      item.barrier();
      value = ring[(item.local() + 1) % item.group_size()];
      item.barrier();
    }
    own[3] = value;
  }
};

struct Counters {
  long wide, last;
  double through_local, least;
  float halves;
  int tickets, most;
  unsigned flag, winners;
};

struct Atomics {
  Counters* counters;
  int* tickets;
  long* exchanged;
  static constexpr int group_size = 50;
  using Local = double;

  void operator()(WorkItem item, Local& sum) const {
    if (item.local() == 0) sum = 0;
    item.barrier();
    if (const int i = static_cast<int>(item.global()); item.in_range()) {
      tickets[i] = atomic_add(&counters->tickets, 1);
      exchanged[i] = atomic_exchange(&counters->last, i + 1);
      atomic_add(&counters->wide, -(1L << 33));
      atomic_add(&counters->halves, 0.5F);
      atomic_add(&sum, i);
      atomic_min(&counters->least, -i);
      atomic_max(&counters->most, i);
      fence();
      if (atomic_compare_exchange(&counters->flag, 0, i + 1) == 0)
        atomic_add(&counters->winners, 1);
    }
    item.barrier();
    if (item.local() == 0) atomic_add(&counters->through_local, sum);
  }
};

using FunctionValues = Array<double, 23>;
WEFT_FUNCTION FunctionValues functions_at(Index i) {
  const double x = static_cast<double>(i + 1) / 8;
  return {{sin(x),
           cos(x),
           tan(x),
           asin(x),
           acos(x),
           atan(x),
           atan2(x, -2),
           sinh(x),
           cosh(x),
           tanh(x),
           exp(x),
           log(x),
           pow(x, 2.5),
           sqrt(x),
           abs(-x),
           floor(-x),
           erf(x),
           sign(-x),
           min(x, 0.5),
           max(x, 0.5),
           noise(1, x, 2, 3),
           besselj(3, 40 * x),
           bessely(2, 40 * x)}};
}
struct Functions {
  FunctionValues* values;

  void operator()(Index i) const { values[i] = functions_at(i); }
};

struct LaneResults {
  Array<int, 3> place;
  Array<Array<Affine, 4>, 2> shuffled;
  Array<unsigned char, 3> bytes;
  Array<Affine, 3> scans;
  unsigned long long ballot;
  Array<bool, 2> votes;
};
struct LaneArguments {
  LaneResults* results;
};

template <bool InTiles>
struct LaneOperations : LaneArguments {
  void operator()(WorkItem item) const {
    if constexpr (InTiles) {
      run(item.tile(), number_of(item));
    } else {
      run(item.sub_group(), number_of(item));
    }
  }

  template <int Width>
  void run(Lanes<Width> lanes, Index number) const {
    LaneResults& own = results[number];
    const Affine value = affine_of(number);
    const int lane = lanes.lane();
    own.place = {{lane, lanes.index(), lanes.size()}};
    own.shuffled[0] = {{lanes.shuffle(value, 5 * lane + 3), lanes.shuffle_up(value, 3),
                        lanes.shuffle_down(value, 1), lanes.shuffle_xor(value, 6)}};
    constexpr int segment = Width < 4 ? Width : 4;
    own.shuffled[1] = {{lanes.shuffle(value, 5 * lane + 3, segment),
                        lanes.shuffle_up(value, 3, segment), lanes.shuffle_down(value, 1, segment),
                        lanes.shuffle_xor(value, 6, segment)}};
    for (int i = 0; i < 3; ++i) own.bytes[i] = lane + 64 * i;
    own.bytes = lanes.shuffle_down(own.bytes, 1);
    own.scans = {{lanes.exclusive_scan(value, Then{}, unchanged()),
                  lanes.inclusive_scan(value, Then{}), lanes.reduce(value, Then{})}};
    own.ballot = lanes.ballot(number % 3 == 0);
    own.votes = {{lanes.any(number == 40), lanes.all(number != 40)}};
  }
};

// Of three neighbouring tiles one returns, one rotates its values as often as it likes, and one
// scans.
struct IndependentTiles {
  Affine* results;
  static constexpr bool uses_tiles = true;
  using Local = Array<Affine, 256>;

  void operator()(WorkItem item, Local& ring) const {
    const Tile tile = item.tile();
    const Index number = item.global() / Tile::width;
    if (!item.in_range() || number % 3 == 0) return;
    Affine value = affine_of(item.global());
    if (number % 3 == 1) {
      for (int turn = 0; tile.any(turn + tile.lane() < number % 7); ++turn) {
        ring[item.local()] = value;
        tile.barrier();
        value = ring[tile.index() * Tile::width + (tile.lane() + 1) % Tile::width];
        tile.barrier();
      }
    } else {
      value = tile.inclusive_scan(value, Then{});
    }
    results[item.global()] = value;
  }
};

// C += A B, by rows, where A has 8 columns.
template <class Real>
struct Matrices {
  const Real* a;
  const Real* b;
  Real* c;
};

struct OnTensorCores : Matrices<double> {
  void operator()(WorkItem item) const {
    const int lane = item.local();
    double* own = c + lane / 4 * 8 + 2 * (lane % 4);
    Array<double, 2> sums{{own[0], own[1]}};
    for (int step = 0; step < 2; ++step) {
      const int k = 4 * step + lane % 4;
      mma_m8n8k4(a[lane / 4 * 8 + k], b[k * 8 + lane / 4], sums);
    }
    for (int i = 0; i < 2; ++i) own[i] = sums[i];
  }
};

template <class Real>
struct OnMatrixCores : Matrices<Real> {
  void operator()(WorkItem item) const {
    const int column = item.local() % 16;
    const int quarter = item.local() / 16;
    const auto own = [&](int i) -> Real& {
      return this->c[(sizeof(Real) == 8 ? 4 * i + quarter : 4 * quarter + i) * 16 + column];
    };
    Array<Real, 4> sums{{own(0), own(1), own(2), own(3)}};
    for (int step = 0; step < 2; ++step) {
      const int k = 4 * step + quarter;
      mfma_16x16x4(this->a[column * 8 + k], this->b[k * 16 + column], sums);
    }
    for (int i = 0; i < 4; ++i) own(i) = sums[i];
  }
};

// The four products are the quarters of one, so each has its own two factors.
struct OnSmallMatrixCores : Matrices<double> {
  void operator()(WorkItem item) const {
    const int lane = item.local();
    const int top = lane / 8 % 2 * 4;
    const int column = lane % 8;
    double sum = c[(top + lane / 16) * 8 + column];
    for (int step = 0; step < 2; ++step) {
      const int k = 4 * step + lane / 16;
      mfma_4x4x4(a[(top + lane % 4) * 8 + k], b[k * 8 + column], sum);
    }
    c[(top + lane / 16) * 8 + column] = sum;
  }
};

// Adds up a group's blocks, each of which comes in two pieces.
struct BulkRounds {
  const double* from;
  double* to;
  int rounds;
  static constexpr int group_size = 70;
  struct Local {
    alignas(16) Array<double, group_size> block;
    BulkCopies copies;
  };

  void operator()(WorkItem item, Local& local) const {
    if (item.local() == 0) local.copies.initialise();
    for (int round = 0; round < rounds; ++round) {
      item.barrier();
      if (item.local() == 0) {
        const double* block = from + (item.group() * rounds + round) * group_size;
        local.copies.expect(sizeof local.block);
        local.copies.start(&local.block[0], block, 16);
        local.copies.start(&local.block[2], block + 2, sizeof local.block - 16);
      }
      local.copies.wait(round % 2);
      to[item.global()] += local.block[item.local()];
    }
  }
};

// Stores each group's numbers, and adds up those of all groups.
struct BulkStores {
  double* stored;
  double* added;
  static constexpr int group_size = 70;
  struct Local {
    alignas(16) Array<double, group_size> block;
  };

  void operator()(WorkItem item, Local& local) const {
    local.block[item.local()] = static_cast<double>(item.global());
    barrier_for_bulk_stores(item);
    if (item.local() != 0) return;
    bulk_store(stored + item.global(), &local.block[0], sizeof local.block);
    bulk_add(added, &local.block[0], sizeof local.block);
    wait_for_bulk_stores();
  }
};

}  // namespace weft::kernel
