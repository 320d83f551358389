// Particles in a cube: dense arrays on each rank, binned by row and sorted along it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "grids/cube/cube.hpp"
#include "particles/sort.kernel.hpp"

namespace weft {

// As one passes to and from files and between ranks.
struct Particle {
  std::array<double, 3> position{};  // In units of the cube's side.
  std::array<double, 3> momentum{};
  std::int64_t id = 0;
};

// That a kernel takes at once: one on a GPU.
int particles_in_a_pack(const grids::Cube& cube);

class Particles {
 public:
  // The cube must outlive them.
  explicit Particles(grids::Cube& cube);

  // With what sorting needs.
  static double bytes_of_each(Precision precision) {
    return static_cast<double>(7 * bytes_of(precision) + 2 * sizeof(long) + sizeof(int));
  }

  // On this rank.
  [[nodiscard]] Index count() const { return count_; }
  // For a kernel. `add` and `settle` change the addresses.
  [[nodiscard]] kernel::ParticleArrays<void> arrays();
  // Of a range of this rank's.
  [[nodiscard]] std::vector<Particle> download(Index begin, Index end) const;

  // Makes room for so many on this rank, which spares `add` from growing by steps.
  void reserve(Index count);
  // Any rank may add any particles, at any finite position, which is wrapped into the cube.
  void add(std::span<const Particle> particles);
  // Collective. Like `add`, but each goes straight to the rank that holds its cell.
  void distribute(std::span<const Particle> particles);
  // Collective, and needed after particles were added or moved, which must be to within [0, 1).
  // Sends each to the rank that holds its cell, and sorts them by cell and then by ID, so that
  // their order depends on neither their past nor the ranks. A position that is not a number is a
  // Divergence.
  void settle();

  // Once settled: the first particle in each of the rod's planes, and then the count.
  [[nodiscard]] const Buffer<int>& plane_starts() const { return planes_; }

 private:
  using Sorting = kernel::SortArguments<void>;
  using Reordering = kernel::ReorderArguments<void>;

  [[nodiscard]] Sorting sorting();
  // Gives those from `first` on their tickets. Returns how many have departed, and how many are
  // lost.
  [[nodiscard]] std::array<double, 2> count_from(Index first);
  [[nodiscard]] double as_stored(double position) const;
  void migrate(Index departed);
  void sort();
  void order_by_id(const kernel::Crowds& crowds);

  grids::Cube& cube_;
  Index count_ = 0;
  std::array<Reals, 6> coordinates_;
  Buffer<long> ids_;
  // Arrays are reordered one at a time into a spare, so that no second set is needed.
  Reals spare_;
  Buffer<long> tickets_;  // Then the spare for the order, and for the IDs.
  Buffer<int> order_;
  Buffer<int> cells_;
  Buffer<int> rows_;  // And after them the Crowds, so that the host waits only once.
  Buffer<int> planes_;
  Buffer<kernel::Batch> batches_;

  Kernel<Sorting> count_particles_;
  Kernel<Sorting> pack_departures_;
  Kernel<Sorting> count_rows_;
  Kernel<Sorting> start_cells_;
  Kernel<Sorting> place_particles_;
  Kernel<Sorting> order_by_id_;
  Kernel<Sorting> order_crowds_;
  Kernel<Reordering> reorder_reals_;
  Kernel<Reordering> reorder_ids_;
};

}  // namespace weft
