// A counting sort of particles by cell, and the packing of those that have left the rod.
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
};

// For each particle. Gives the numbers of those that have departed, and of those that are lost.
template <class Real, int N>
struct CountParticles : SortArguments<Real> {
  WEFT_FUNCTION Sums<2> operator()(Index item) const {
    const Index i = this->first + item;
    const Vector3<Real> x = this->particles.position_of(i);
    this->tickets[i].cell = Ticket::departed;
    if (!(x[0] + x[1] + x[2] >= 0)) return {{0, 1}};
    const Rod rod = this->particles.rod;
    const int y = cell_along<N>(x[1]), z = cell_along<N>(x[2]);
    if (!rod.y.holds(y) || !rod.z.holds(z)) return {{1, 0}};

    const int row = (z - rod.z.first) * rod.y.count + y - rod.y.first;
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
    for (int x = 0; x < N; ++x) count += this->cells[row * N + x];
    this->rows[row] = count;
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

// For each cell. Shell's sort is quick on a CPU, where most are in order already, and still
// bearable for a crowded cell in the random order that a GPU leaves.
template <class Real, int N>
struct OrderById : SortArguments<Real> {
  WEFT_FUNCTION void operator()(Index cell) const {
    int* members = this->order + this->cells[cell];
    const int count = this->cells[cell + 1] - this->cells[cell];
    const long* id = this->particles.id;
    if (count < 2) return;
    int gap = 1;
    while (gap < count / 16) gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3) {
      for (int next = gap; next < count; ++next) {
        const int particle = members[next];
        int at = next;
        for (; at >= gap && id[members[at - gap]] > id[particle]; at -= gap)
          members[at] = members[at - gap];
        members[at] = particle;
      }
    }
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
