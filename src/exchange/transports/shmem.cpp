// Counted puts over OpenSHMEM, which from version 1.5 can carry the signal with the put.
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "base/errors.hpp"
#include "exchange/peers.hpp"
#include "exchange/transports/counted_puts.hpp"
#include "exchange/transports/host.hpp"
#include "exchange/transports/mailboxes.hpp"
#include "ranks/kept.hpp"
#include "runtime/devices/shared_library.hpp"
#include "runtime/engine.hpp"

extern "C" char _end;  // NOLINT(readability-identifier-naming): the linker defines it.

namespace weft {
namespace {

bool is_open_mpis(const SharedLibrary& library) { return library.has("oshmem_shmem_init"); }

struct Shmem {
  // Each library has its own numbers for setting a signal and for adding to it. This is one of them
  // whether it counts from zero or from one, and either serves.
  static constexpr int operation = 1;
  enum class Signal : std::uint8_t { none, sets, adds };

  Shmem(const SharedLibrary& loaded, const Communicator& ranks) : library(loaded) {
    start();
    // Open MPI 5.0 has the name, with nothing behind it.
    if (ranks.any(is_open_mpis(library) || !library.has("shmem_putmem_signal_nbi"))) return;
    put_with_signal = library["shmem_putmem_signal_nbi"];
    fetch_signal = library["shmem_signal_fetch"];
    signal = try_signal();
  }
  Shmem(const Shmem&) = delete;
  Shmem& operator=(const Shmem&) = delete;
  ~Shmem() { stop(); }

  // Collective. Finds out what `operation` does, by a put to this rank itself.
  [[nodiscard]] Signal try_signal() const {
    auto* words = static_cast<std::uint64_t*>(allocate(64, 2 * sizeof(std::uint64_t)));
    if (words == nullptr) return Signal::none;
    const std::uint64_t message = 7;
    words[0] = 0;
    words[1] = 1;
    put_with_signal(&words[0], &message, sizeof message, &words[1], 2, operation, rank());
    quiet();
    const std::uint64_t count = words[0] == message ? fetch_signal(&words[1]) : 0;
    release(words);
    if (count == 3) return Signal::adds;
    return count == 2 ? Signal::sets : Signal::none;
  }

  SharedLibrary library;
  void (*start)() = library["shmem_init"];
  void (*stop)() = library["shmem_finalize"];
  int (*rank)() = library["shmem_my_pe"];
  int (*size)() = library["shmem_n_pes"];
  void* (*allocate)(std::size_t alignment, std::size_t bytes) = library["shmem_align"];
  void (*release)(void* memory) = library["shmem_free"];
  void (*put)(void* to, const void* from, std::size_t bytes,
              int rank) = library["shmem_putmem_nbi"];
  void (*set)(void* counter, long value, int rank) = library["shmem_long_atomic_set"];
  void (*fence)() = library["shmem_fence"];
  void (*quiet)() = library["shmem_quiet"];

  void (*put_with_signal)(void* to, const void* from, std::size_t bytes, void* counter,
                          std::uint64_t value, int how, int rank) = nullptr;
  std::uint64_t (*fetch_signal)(const void* counter) = nullptr;
  Signal signal = Signal::none;
};

void require_what_open_mpi_needs(const Communicator& ranks) {
  if (dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world") == nullptr) {
    throw Unavailable("the OpenSHMEM here is Open MPI's, and weft was built with another MPI");
  }
  const char* components = std::getenv("OMPI_MCA_memory");
  if (ranks.any(components == nullptr || std::string_view(components) != "^patcher")) {
    throw Unavailable("Open MPI's OpenSHMEM crashes unless OMPI_MCA_memory=^patcher is set");
  }
  // It takes all the memory below the program's end for the program's data.
  if (dlsym(RTLD_DEFAULT, "__asan_init") != nullptr) {
    throw Unavailable("Open MPI's OpenSHMEM crashes under the address sanitizer");
  }
  // CMakeLists.txt says why.
  if (dlsym(RTLD_DEFAULT, "_end") != &_end) {
    throw Unavailable("weft's linker did not export _end, as GNU ld does and Open MPI needs");
  }
}

SharedLibrary find_library(const Communicator& ranks) {
  const SharedLibrary library({"libsma.so.0", "libsma.so", "liboshmem.so.40"});
  if (ranks.any(!library)) throw Unavailable("no OpenSHMEM library was found");
  if (ranks.any(is_open_mpis(library))) require_what_open_mpi_needs(ranks);
  return library;
}

const Shmem& shmem_of(const Communicator& ranks) {
  return kept<Shmem>(ranks, "shmem",
                     [&] { return std::make_unique<Shmem>(find_library(ranks), ranks); });
}

class SymmetricMemory : public OneSidedMemory {
 public:
  SymmetricMemory(const Communicator& ranks, std::size_t bytes)
      : shmem_(shmem_of(ranks)),
        data_(static_cast<std::byte*>(shmem_.allocate(64, ranks.max(bytes)))) {
    if (ranks.any(data_ == nullptr)) {
      throw SharedError("the symmetric heap is too small: raise SHMEM_SYMMETRIC_SIZE");
    }
    std::fill_n(data_, bytes, std::byte{});
    ranks.barrier();
  }
  ~SymmetricMemory() override {
    if (!is_unwinding()) shmem_.release(data_);
  }

  [[nodiscard]] std::byte* data() const override { return data_; }
  bool put(const std::byte* from, const Mailboxes::Outbox& box, std::uint64_t round) override {
    const auto& [rank, bytes] = box.message;
    is_quiet_ = false;
    if (shmem_.signal == Shmem::Signal::none) {
      shmem_.put(data_ + box.their_landing, from, bytes, rank);
      is_fenced_ = false;
      return false;
    }
    shmem_.put_with_signal(data_ + box.their_landing, from, bytes, data_ + box.their_landed,
                           shmem_.signal == Shmem::Signal::adds ? 1 : round, Shmem::operation,
                           rank);
    return true;
  }
  void signal(const std::uint64_t& value, int rank, std::size_t place) override {
    if (!std::exchange(is_fenced_, true)) shmem_.fence();
    shmem_.set(data_ + place, static_cast<long>(value), rank);
    is_quiet_ = false;
  }
  void complete(int /*rank*/) override {
    if (!std::exchange(is_quiet_, true)) shmem_.quiet();
  }
  [[nodiscard]] std::uint64_t count_at(std::size_t place) const override {
    if (shmem_.signal == Shmem::Signal::none) return OneSidedMemory::count_at(place);
    return shmem_.fetch_signal(data_ + place);
  }

 private:
  const Shmem& shmem_;
  std::byte* data_;
  // Each of those calls covers all ranks.
  bool is_fenced_ = true;
  bool is_quiet_ = true;
};

}  // namespace

void load_shmem(Engine& engine, const SharedLibrary& library) {
  kept_slot(engine.ranks, "shmem") = std::make_shared<Shmem>(library, engine.ranks);
}

std::string obstacle_to_shmem(Engine& engine) try {
  const Communicator& ranks = engine.ranks;
  if (ranks.size() > 1 && !ranks.is_world()) return "it needs the whole job to itself";
  find_library(ranks);
  if (ranks.size() == 1) return "";  // A lone rank starts MPI without its networks.
  const Shmem& shmem = shmem_of(ranks);
  if (shmem.rank() == ranks.rank() && shmem.size() == ranks.size()) return "";
  return "OpenSHMEM numbers the processes otherwise than MPI does";
} catch (const Unavailable& reason) {
  return reason.what();
}

std::unique_ptr<Transport> make_shmem_transport(Engine& engine, const MessagePlan& plan) {
  return make_counted_puts(
      engine, plan, std::make_unique<SymmetricMemory>(engine.ranks, Mailboxes::bytes_for(plan)));
}

}  // namespace weft
