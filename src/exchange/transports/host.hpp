// The transports of messages in host memory.
#pragma once

#include <memory>
#include <string>

#include "exchange/transport.hpp"

namespace weft {

class SharedLibrary;

// Non-blocking point-to-point messages.
std::unique_ptr<Transport> make_mpi_transport(Engine& engine, const MessagePlan& plan);

// One neighbourhood collective on a graph communicator.
std::unique_ptr<Transport> make_neighbor_transport(Engine& engine, const MessagePlan& plan);

// One-sided puts, signalled by pairwise synchronisation or by atomic counters.
std::string obstacle_to_rma_sync(Engine& engine);
std::string obstacle_to_rma_atomic(Engine& engine);
std::unique_ptr<Transport> make_rma_sync_transport(Engine& engine, const MessagePlan& plan);
std::unique_ptr<Transport> make_rma_atomic_transport(Engine& engine, const MessagePlan& plan);

// A crystal router: few messages, which carry others' on.
std::unique_ptr<Transport> make_crystal_transport(Engine& engine, const MessagePlan& plan);

// Direct reads of a shared window within a node, and messages between nodes.
std::string obstacle_to_shared(Engine& engine);
std::unique_ptr<Transport> make_shared_transport(Engine& engine, const MessagePlan& plan);

// The rest go around MPI. Their libraries are loaded as the program runs.
std::string obstacle_to_shmem(Engine& engine);
std::unique_ptr<Transport> make_shmem_transport(Engine& engine, const MessagePlan& plan);
// Collective. Has the transport use this library in place of the one that is installed.
void load_shmem(Engine& engine, const SharedLibrary& library);

std::string obstacle_to_fabric(Engine& engine);
std::unique_ptr<Transport> make_fabric_transport(Engine& engine, const MessagePlan& plan);

// The tests run this against a mock; it has not run on a Tofu network.
std::string obstacle_to_utofu(Engine& engine);
std::unique_ptr<Transport> make_utofu_transport(Engine& engine, const MessagePlan& plan);
// Its messages land in the receiver's cache, which may push out what was more useful.
std::unique_ptr<Transport> make_utofu_cached_transport(Engine& engine, const MessagePlan& plan);
// Collective, and before any of those: has them use this library in place of Fujitsu's.
void load_utofu(Engine& engine, const SharedLibrary& library);

}  // namespace weft
