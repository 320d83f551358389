#include "exchange/transports/kinds.hpp"

#include <mpi.h>

#include <array>
#include <vector>

#include "exchange/transports/gpu.hpp"
#include "exchange/transports/host.hpp"

namespace weft {

bool TransportKind::competes_unnamed() const {
  if (safe != Safe::with_tested_mpi) return safe == Safe::everywhere;
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  return is_tested_mpi(version.data());
}

std::span<const TransportKind> transport_kinds() {
  static const std::vector<TransportKind> kinds{
      {.name = "mpi", .keeps_copies = false, .safe = Safe::everywhere, .make = make_mpi_transport},
      {.name = "neighbor", .safe = Safe::everywhere, .make = make_neighbor_transport},
      {.name = "rma",
       .mode = "sync",
       .obstacle = obstacle_to_rma_sync,
       .make = make_rma_sync_transport},
      {.name = "rma",
       .mode = "atomic",
       .obstacle = obstacle_to_rma_atomic,
       .make = make_rma_atomic_transport},
      {.name = "crystal", .safe = Safe::everywhere, .make = make_crystal_transport},
      {.name = "shared",
       .safe = Safe::with_tested_mpi,
       .obstacle = obstacle_to_shared,
       .make = make_shared_transport},
      {.name = "shmem", .obstacle = obstacle_to_shmem, .make = make_shmem_transport},
      {.name = "fabric", .obstacle = obstacle_to_fabric, .make = make_fabric_transport},
      {.name = "utofu", .obstacle = obstacle_to_utofu, .make = make_utofu_transport},
      {.name = "utofu",
       .mode = "cached",
       .obstacle = obstacle_to_utofu,
       .make = make_utofu_cached_transport},
      {.name = "device_mpi",
       .mode = "direct",
       .memory = Memory::device,
       .keeps_copies = false,
       .obstacle = obstacle_to_device_mpi,
       .make = make_device_mpi_transport},
      {.name = "device_mpi",
       .mode = "each_out",
       .memory = Memory::device,
       .keeps_copies = false,
       .obstacle = obstacle_to_device_mpi,
       .make = make_each_out_transport},
      {.name = "device_mpi",
       .mode = "each_in",
       .memory = Memory::device,
       .keeps_copies = false,
       .obstacle = obstacle_to_device_mpi,
       .make = make_each_in_transport},
      {.name = "device_mpi",
       .mode = "each_way",
       .memory = Memory::device,
       .keeps_copies = false,
       .obstacle = obstacle_to_device_mpi,
       .make = make_each_way_transport},
      {.name = "device_mpi",
       .mode = "crystal",
       .memory = Memory::device,
       .obstacle = obstacle_to_device_mpi,
       .make = make_device_crystal_transport},
      {.name = "nccl",
       .memory = Memory::device,
       .keeps_copies = false,
       .obstacle = obstacle_to_nccl,
       .make = make_nccl_transport},
      {.name = "nvshmem",
       .memory = Memory::device,
       .obstacle = obstacle_to_nvshmem,
       .make = make_nvshmem_transport},
      {.name = "nvshmem",
       .mode = "fused",
       .memory = Memory::device,
       .obstacle = obstacle_to_nvshmem,
       .make = make_fused_nvshmem_transport},
  };
  return kinds;
}

}  // namespace weft
