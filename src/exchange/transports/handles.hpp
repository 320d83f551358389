// MPI's communicators, requests and windows, owned so that an error on one rank hangs no other.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ranks/communicator.hpp"

namespace weft {

// A communicator of its own keeps a plan's messages apart from all others.
class OwnGroup {
 public:
  explicit OwnGroup(const Communicator& ranks);
  explicit OwnGroup(MPI_Comm made) : group_(made) {}
  OwnGroup(const OwnGroup&) = delete;
  OwnGroup& operator=(const OwnGroup&) = delete;
  ~OwnGroup();

  [[nodiscard]] MPI_Comm get() const { return group_; }

 private:
  MPI_Comm group_ = MPI_COMM_NULL;
};

// After an error has cut a round short: its receives must not outlive their buffer.
void abandon(std::vector<MPI_Request>& receiving, std::vector<MPI_Request>& sending);

// Zeroed memory that other ranks can reach, aligned to a cache line.
class Window {
 public:
  enum class Reach : std::uint8_t { puts_from_all, loads_within_node };
  static constexpr std::size_t line = 64;

  // Collective. Throws a SharedError if MPI cannot make it.
  Window(const Communicator& ranks, std::size_t bytes, Reach reach);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  [[nodiscard]] MPI_Win get() const { return window_; }
  [[nodiscard]] std::byte* data() const { return data_; }
  // Of `data`, as the target of a put.
  [[nodiscard]] MPI_Aint displacement() const { return displacement_; }
  // The `data` of another rank of the node.
  [[nodiscard]] std::byte* data_of(int position_in_node) const;

 private:
  // It must live as long as the window: MPICH names a window by its communicator, and would give
  // the same name to the next.
  OwnGroup group_;
  MPI_Win window_ = MPI_WIN_NULL;
  std::byte* data_ = nullptr;
  MPI_Aint displacement_ = 0;
};

}  // namespace weft
