// A counting sort of particles by cell, a merge sort by ID within each, and the packing of those
// that have left the rod.
#pragma once

#include "kernel/atomics.hpp"
#include "particles/cloud.kernel.hpp"

namespace weft::kernel {

// A particle's cell in the rod, and its number among those that came to that cell.
struct Ticket {
  static constexpr int departed = -1;

  int cell;
  int number;
};

// Laid out like the host's Particle.
struct PackedParticle {
  Array<double, 3> position;
  Array<double, 3> momentum;
  long id;
};

// A cell with more particles than one item should sort is a crowd, and is cut into batches.
struct Batch {
  static constexpr int longest = 32;

  int cell;
  int first;  // Within the cell.
};

// Of all crowds. It starts as zeros.
struct Crowds {
  int batches;
  int largest;  // The particles in one cell.
  int listed;   // Of the batches, so far.
};

template <class Real>
struct SortArguments {
  ParticleArrays<Real> particles;
  Index first;  // The particle that item 0 stands for.
  Ticket* tickets;
  int* cells;  // Each one's count, and later its first particle. One more holds the total.
  int* rows;   // Likewise.
  int* order;  // The particle that goes to each place.
  PackedParticle* departures;
  int* departure_count;
  Crowds* crowds;
  Batch* batches;
  int* spare_order;
  int sorted;  // In a crowd, each run of so many is in order by now. It is 0 at first.
};

// For each particle. Gives the numbers of those that have departed, and of those that are lost.
template <class Real, int N, int Across>
struct CountParticles : SortArguments<Real> {
  WEFT_FUNCTION Sums<2> operator()(Index item) const {
    const Index i = this->first + item;
    const Vector3<Real> x = this->particles.position_of(i);
    this->tickets[i].cell = Ticket::departed;
    if (!(x[0] + x[1] + x[2] >= 0)) return {{0, 1}};
    const Span along_y = Lattice<N, Across>::span(this->particles.rod, 1);
    const Span planes = this->particles.rod.z;
    const int y = cell_along<N>(x[1]), z = cell_along<N>(x[2]);
    if ((Across > 1 && !along_y.holds(y)) || !planes.holds(z)) return {{1, 0}};

    const int row = (z - planes.first) * along_y.count + y - along_y.first;
    const int cell = row * N + cell_along<N>(x[0]);
    this->tickets[i] = {cell, atomic_add(this->cells + cell, 1)};
    return {};
  }
};

// For each particle.
template <class Real, int N>
struct PackDepartures : SortArguments<Real> {
  WEFT_FUNCTION void operator()(Index i) const {
    if (this->tickets[i].cell != Ticket::departed) return;
    const Vector3<Real> x = this->particles.position_of(i);
    const Vector3<Real> q = this->particles.momentum_of(i);
    this->departures[atomic_add(this->departure_count, 1)] = {
        {x[0], x[1], x[2]}, {q[0], q[1], q[2]}, this->particles.id[i]};
  }
};

// For each row.
template <class Real, int N>
struct CountRows : SortArguments<Real> {
  WEFT_FUNCTION void operator()(Index row) const {
    int count = 0;
    int own_batches = 0;
    int largest = 0;
    for (int x = 0; x < N; ++x) {
      const int here = this->cells[row * N + x];
      count += here;
      own_batches += here > Batch::longest ? (here + Batch::longest - 1) / Batch::longest : 0;
      largest = here > largest ? here : largest;
    }
    this->rows[row] = count;
    if (own_batches == 0) return;
    atomic_add(&this->crowds->batches, own_batches);
    atomic_max(&this->crowds->largest, largest);
  }
};

// For each row.
template <class Real, int N>
struct StartCells : SortArguments<Real> {
  WEFT_FUNCTION void operator()(Index row) const {
    int start = this->rows[row];
    for (int x = 0; x < N; ++x) {
      const int count = this->cells[row * N + x];
      this->cells[row * N + x] = start;
      start += count;
    }
  }
};

// For each particle.
template <class Real, int N>
struct PlaceParticles : SortArguments<Real> {
  WEFT_FUNCTION void operator()(Index i) const {
    const Ticket ticket = this->tickets[i];
    if (ticket.cell == Ticket::departed) return;
    this->order[this->cells[ticket.cell] + ticket.number] = static_cast<int>(i);
  }
};

// By insertion, since on a CPU most are in order already. `from` and `to` may be the same.
WEFT_FUNCTION void sort_by_id(const int* from, int* to, int count, const long* id) {
  to[0] = from[0];
  long highest = id[to[0]];
  for (int next = 1; next < count; ++next) {
    const int particle = from[next];
    const long own = id[particle];
    int at = next;
    if (own < highest) {
      for (; at > 0 && id[to[at - 1]] > own; --at) to[at] = to[at - 1];
    } else {
      highest = own;
    }
    to[at] = particle;
  }
}

// For each cell. It only lists the batches of a crowd.
template <class Real, int N>
struct OrderById : SortArguments<Real> {
  WEFT_FUNCTION void operator()(Index cell) const {
    int* members = this->order + this->cells[cell];
    const int count = this->cells[cell + 1] - this->cells[cell];
    if (count < 2) return;
    if (count <= Batch::longest) return sort_by_id(members, members, count, this->particles.id);

    const int own = (count + Batch::longest - 1) / Batch::longest;
    Batch* list = this->batches + atomic_add(&this->crowds->listed, own);
    for (int i = 0; i < own; ++i) list[i] = {static_cast<int>(cell), i * Batch::longest};
  }
};

// For each batch. The first pass sorts it. Each later one merges pairs of runs, and a batch fills
// in its own part of the result, whose start it finds by bisection.
template <class Real, int N>
struct OrderCrowds : SortArguments<Real> {
  WEFT_FUNCTION void operator()(Index item) const {
    const auto [cell, offset] = this->batches[item];
    const int start = this->cells[cell], count = this->cells[cell + 1] - start;
    const int run = this->sorted;
    if (run >= count) return;

    // Passes go back and forth between two arrays, and the cell's last one must end in `order`.
    bool ends_in_order = true;
    for (Index next = run == 0 ? Batch::longest : Index{2} * run; next < count; next *= 2)
      ends_in_order = !ends_in_order;
    const int* from = (run == 0 || !ends_in_order ? this->order : this->spare_order) + start;
    int* to = (ends_in_order ? this->order : this->spare_order) + start + offset;
    const int length = least(Batch::longest, count - offset);
    if (run == 0) return sort_by_id(from + offset, to, length, this->particles.id);

    const int pair = offset / run / 2 * 2 * run;
    const int left = least(run, count - pair), right = least(run, count - pair - left);
    merge({from + pair, left}, {from + pair + left, right}, offset - pair, length, to);
  }

 private:
  struct Run {
    const int* members;
    int count;
  };

  static WEFT_FUNCTION int least(int a, int b) { return a < b ? a : b; }

  // Gives `length` members of the merged runs, after `skipped` ones.
  WEFT_FUNCTION void merge(Run a, Run b, int skipped, int length, int* to) const {
    const long* id = this->particles.id;
    const auto is_first = [&](int i, int j) { return id[a.members[i]] <= id[b.members[j]]; };
    int i = skipped - least(skipped, b.count);
    for (int high = least(skipped, a.count); i < high;) {
      const int middle = i + (high - i) / 2;
      if (is_first(middle, skipped - middle - 1)) {
        i = middle + 1;
      } else {
        high = middle;
      }
    }
    for (int k = 0, j = skipped - i; k < length; ++k)
      to[k] = j == b.count || (i < a.count && is_first(i, j)) ? a.members[i++] : b.members[j++];
  }
};

template <class T>
struct ReorderArguments {
  T* to;
  const T* from;
  const int* order;
};

template <class T>
struct Reorder : ReorderArguments<T> {
  WEFT_FUNCTION void operator()(Index i) const { this->to[i] = this->from[this->order[i]]; }
};

}  // namespace weft::kernel
