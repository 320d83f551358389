// The registry of transports: what each is called, whether it can run here, and how to make one.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "exchange/transport.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// What the network reads and writes. A host transport is a Protocol behind `stage_through_host`.
enum class Memory : std::uint8_t { host, device };

// Where a transport competes without being named. On trial, a library that fails may hang or end
// the job.
enum class Safe : std::uint8_t { everywhere, with_tested_mpi, nowhere };

struct TransportKind {
  std::string_view name;
  // Entries that share a name are its sub-choices, "name:mode". The first is its default.
  std::string_view mode;
  Memory memory = Memory::host;  // Device transports are left out on the CPU, unchecked.
  bool keeps_copies = true;      // Of all its messages, so it is not tried on huge plans.
  Safe safe = Safe::nowhere;

  // Why it is missing or unsafe here, or nothing. Collective; a reason on any rank counts for all.
  // A SharedError is a reason too. Asked at most once per group of ranks and kind of device, and
  // only if the kind is pinned or about to be tried. Null if it always works.
  std::string (*obstacle)(Engine&) = nullptr;

  // Collective, and called only if there is no obstacle and some rank has a message. It may be
  // costly. A SharedError, thrown on all ranks together, drops the kind from this plan's contest.
  // In the plan no message is empty or to this rank, and a pair has at most one each way. Plans
  // need not be symmetric, so a sender may run any number of rounds ahead unless it is held back.
  //
  // A transport's destructor is collective too, except while `is_unwinding()`: then it must wait
  // for no other rank, and leaves what it cannot free alone, or puts it off with `when_in_step`.
  std::unique_ptr<Transport> (*make)(Engine&, const MessagePlan&) = nullptr;

  [[nodiscard]] bool competes_unnamed() const;
  [[nodiscard]] std::string full_name() const {
    return std::string(name) + (mode.empty() ? "" : ":") + std::string(mode);
  }
};

// The first is the default, and the reference that the others are checked against.
std::span<const TransportKind> transport_kinds();

// Whether weft's tests run with this library, which is given as MPI_Get_library_version words it.
// Those that derive from it have networks and windows of their own, and do not count.
inline bool is_tested_mpi(std::string_view version) {
  return version.starts_with("Open MPI") || version.starts_with("MPICH Version");
}

}  // namespace weft
