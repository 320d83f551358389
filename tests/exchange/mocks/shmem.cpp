// A mock of an OpenSHMEM 1.5, whose heap is memory that the ranks share. It reads a source as late
// as it may, and between two fences does its operations last to first.
#include "exchange/mocks/shmem.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "exchange/mocks/post.hpp"

using namespace weft::test;

namespace {

MockShmem state;
std::map<char*, std::size_t> heap;  // This rank's parts. Those of the others lie on either side.
std::vector<std::function<void()>> queued;

char* address_on(int rank, void* own) {
  auto* address = static_cast<char*>(own);
  const auto after = heap.upper_bound(address);
  require(after != heap.begin() && address < std::prev(after)->first + std::prev(after)->second,
          "an address must be in the symmetric heap");
  return address + (rank - own_rank()) * static_cast<long>(std::prev(after)->second);
}

auto counter_on(int rank, void* own) {
  return std::atomic_ref(*reinterpret_cast<std::uint64_t*>(address_on(rank, own)));
}

void run_queued() {
  for (; !queued.empty(); queued.pop_back()) {
    queued.back()();
    if (queued.size() > 1) sched_yield();
  }
}

}  // namespace

extern "C" {

MockShmem* weft_mock_shmem() { return &state; }

void shmem_init() {}
void shmem_finalize() {}
int shmem_my_pe() { return own_rank(); }
int shmem_n_pes() {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks;
}

void* shmem_align(std::size_t alignment, std::size_t bytes) {
  const std::size_t part = (bytes / alignment + 1) * alignment;
  const std::size_t whole = part * shmem_n_pes();
  int first_process = getpid();
  MPI_Bcast(&first_process, 1, MPI_INT, 0, MPI_COMM_WORLD);
  const std::string name = "/weft-mock-shmem-" + std::to_string(first_process);
  const int file = shm_open(name.c_str(), O_CREAT | O_RDWR, S_IRUSR | S_IWUSR);
  require(ftruncate(file, static_cast<off_t>(whole)) == 0, "the mock needs room in /dev/shm");
  void* all = mmap(nullptr, whole, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  MPI_Barrier(MPI_COMM_WORLD);
  if (own_rank() == 0) shm_unlink(name.c_str());
  return heap.emplace(static_cast<char*>(all) + own_rank() * part, part).first->first;
}

void shmem_free(void* memory) {
  run_queued();
  MPI_Barrier(MPI_COMM_WORLD);
  char* all = address_on(0, memory);
  munmap(all, heap.extract(static_cast<char*>(memory)).mapped() * shmem_n_pes());
}

void shmem_putmem_nbi(void* to, const void* from, std::size_t bytes, int rank) {
  queued.emplace_back([=] { std::memcpy(address_on(rank, to), from, bytes); });
}

void shmem_long_atomic_set(void* counter, long value, int rank) {
  queued.emplace_back([=] { counter_on(rank, counter) = value; });
}

void shmem_putmem_signal_nbi(void* to, const void* from, std::size_t bytes, void* counter,
                             std::uint64_t value, int operation, int rank) {
  if (operation != state.set && operation != state.add) return;
  ++state.puts_with_signal;
  queued.emplace_back([=] {
    std::memcpy(address_on(rank, to), from, bytes);
    const auto count = counter_on(rank, counter);
    count = operation == state.add ? count + value : value;
  });
}

std::uint64_t shmem_signal_fetch(void* counter) { return counter_on(own_rank(), counter); }

void shmem_fence() {
  ++state.fences;
  run_queued();
}
void shmem_quiet() { run_queued(); }
}
