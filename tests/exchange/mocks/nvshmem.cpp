// A mock of libnvshmem_host, built from NVIDIA's own header. Its symmetric heap is in the emulated
// device's memory, and its operations run on that device's streams. Ranks 0 and 1, 2 and 3 and so
// on can store into each other's heap.
#include "exchange/transports/nvshmem.hpp"

#include <nvshmem_host.h>

#include <algorithm>
#include <map>
#include <span>

#include "exchange/mocks/post.hpp"
#include "runtime/devices/emulator.hpp"
#include "runtime/mocks/gpu.hpp"

using namespace weft;
using namespace weft::test;
using Attributes = NvshmemCalls::Attributes;

namespace {

constexpr char secret = 42;

struct Place {
  std::size_t allocation = 0;
  std::size_t offset = 0;
};
struct Put {
  Place to;
  Place counter;
  std::uint64_t value = 0;  // Zero without a signal.
};

Device* device = nullptr;
std::vector<std::span<char>> heap;  // What has been freed is empty.
Post<Put, 7003> post;

// Stands for the near rank's part of an allocation. What is stored in it travels with the next
// signal.
struct Mirror {
  char* stored;
  std::vector<char> sent;
};
std::map<std::size_t, Mirror> mirrors;

bool is_near(int rank) { return (rank ^ 1) == own_rank(); }

Place place_of(const void* address, std::size_t bytes) {
  const auto* first = static_cast<const char*>(address);
  const auto found = std::ranges::find_if(heap, [&](std::span<char> block) {
    return first >= block.data() && first + bytes <= block.data() + block.size();
  });
  require(found != heap.end(), "an address must be in the symmetric heap");
  return {static_cast<std::size_t>(found - heap.begin()),
          static_cast<std::size_t>(first - found->data())};
}

void land(const Put& put, const char* payload, std::size_t bytes) {
  if (heap[put.to.allocation].empty()) return;  // A last acknowledgement.
  std::copy_n(payload, bytes, &heap[put.to.allocation][put.to.offset]);
  if (put.value == 0) return;
  std::memcpy(&heap[put.counter.allocation][put.counter.offset], &put.value, sizeof put.value);
}

// This rank stores in one place only, so all from its first change to its last is its own.
void send_stores(std::size_t allocation, int rank) {
  if (!is_near(rank)) return;
  auto& [stored, sent] = mirrors.at(allocation);
  std::size_t first = 0;
  std::size_t end = sent.size();
  for (const std::size_t step : {4096, 1}) {
    while (end - first >= step && std::memcmp(stored + first, &sent[first], step) == 0)
      first += step;
    while (end - first >= step && std::memcmp(stored + end - step, &sent[end - step], step) == 0)
      end -= step;
  }
  if (first == end) return;
  std::memcpy(&sent[first], stored + first, end - first);
  post.send(rank, {.to = {allocation, first}}, stored + first, end - first);
}

void enqueue(cudaStream_t stream, std::function<void()> work) {
  (*reinterpret_cast<EmulatedStream*>(stream))(std::move(work));
}

}  // namespace

extern "C" void weft_mock_attach(Device* emulated) { device = emulated; }

static_assert(NvshmemCalls::start_with_id == NVSHMEMX_INIT_WITH_UNIQUEID);
static_assert(NvshmemCalls::set == NVSHMEM_SIGNAL_SET && NvshmemCalls::at_least == NVSHMEM_CMP_GE);
static_assert(sizeof(NvshmemCalls::Id) == sizeof(nvshmemx_uniqueid_t));
static_assert(sizeof(Attributes) == sizeof(nvshmemx_init_attr_t));
static_assert(Attributes().version == NVSHMEM_INIT_ATTR_V1_IDENTIFIER);
WEFT_CHECK_CALL(NvshmemCalls::make_id, nvshmemx_get_uniqueid);
WEFT_CHECK_CALL(NvshmemCalls::start, nvshmemx_hostlib_init_attr);
WEFT_CHECK_CALL(NvshmemCalls::allocate_zeroed, nvshmem_calloc);
WEFT_CHECK_CALL(NvshmemCalls::address_on, nvshmem_ptr);
WEFT_CHECK_CALL(NvshmemCalls::put, nvshmemx_putmem_signal_on_stream);
WEFT_CHECK_CALL(NvshmemCalls::signal, nvshmemx_signal_op_on_stream);
WEFT_CHECK_CALL(NvshmemCalls::wait, nvshmemx_signal_wait_until_on_stream);

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int nvshmemx_get_uniqueid(nvshmemx_uniqueid_t* id) { return answer(&id->internal[123], secret); }

int nvshmemx_hostlib_init_attr(unsigned /*flags*/, nvshmemx_init_attr_t* attributes) {
  const nvshmemx_uniqueid_args_t& given = attributes->args.uid_args;
  const nvshmemx_init_args_v1 blank = NVSHMEMX_INIT_ARGS_INITIALIZER;
  const nvshmemx_uniqueid_t blank_id = NVSHMEMX_UNIQUEID_INITIALIZER;
  const bool is_valid = attributes->args.version == blank.version &&
                        given.version == blank.uid_args.version && given.myrank == own_rank() &&
                        given.nranks > given.myrank && given.id->version == blank_id.version &&
                        given.id->internal[123] == secret;
  return is_valid ? 0 : 1;
}

void nvshmemx_hostlib_finalize() {}

void* nvshmem_calloc(size_t count, size_t bytes) {
  std::size_t most = count * bytes;
  MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
  require(most == count * bytes, "all ranks must allocate the same");
  mirrors[heap.size()] = {static_cast<char*>(device->allocate(most)), std::vector<char>(most)};
  heap.emplace_back(static_cast<char*>(device->allocate(most)), most);
  device->synchronize();
  return heap.back().data();
}

void nvshmem_free(void* memory) {
  MPI_Barrier(MPI_COMM_WORLD);
  const std::size_t allocation = place_of(memory, 1).allocation;
  const std::size_t bytes = std::exchange(heap[allocation], {}).size();
  device->release(memory, bytes);
  device->release(mirrors.extract(allocation).mapped().stored, bytes);
}

void* nvshmem_ptr(const void* memory, int rank) {
  const auto [allocation, offset] = place_of(memory, 1);
  if (!is_near(rank)) return nullptr;
  return mirrors.at(allocation).stored + offset;
}

void nvshmemx_putmem_signal_on_stream(void* to, const void* from, size_t bytes, uint64_t* counter,
                                      uint64_t value, int operation, int rank,
                                      cudaStream_t stream) {
  require(operation == NVSHMEM_SIGNAL_SET, "only setting is mocked");
  place_of(from, bytes);
  const Put put{place_of(to, bytes), place_of(counter, sizeof value), value};
  enqueue(stream, [=] {
    send_stores(put.to.allocation, rank);
    post.send(rank, put, from, bytes);
  });
}

void nvshmemx_signal_op_on_stream(uint64_t* counter, uint64_t value, int operation, int rank,
                                  cudaStream_t stream) {
  nvshmemx_putmem_signal_on_stream(counter, counter, 0, counter, value, operation, rank, stream);
}

void nvshmemx_signal_wait_until_on_stream(uint64_t* counter, int comparison, uint64_t value,
                                          cudaStream_t stream) {
  require(comparison == NVSHMEM_CMP_GE, "only waiting for at least a value is mocked");
  enqueue(stream, [=] {
    do post.receive(land);
    while (*counter < value);
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
