#include "exchange/transports/handles.hpp"

#include <algorithm>
#include <filesystem>

#include "base/errors.hpp"
#include "exchange/peers.hpp"
#include "exchange/point_to_point.hpp"
#include "ranks/kept.hpp"

namespace weft {
namespace {

// Pages are mapped whole, so this is the same for every rank that maps `base`.
MPI_Aint bytes_to_next_line(const std::byte* base) {
  return static_cast<MPI_Aint>(-reinterpret_cast<std::uintptr_t>(base) % Window::line);
}

// Containers give /dev/shm little room, and to overfill it ends the process with a bus error.
bool node_has_room(const Communicator& node, std::size_t own_bytes) {
  const std::size_t bytes = node.sum(own_bytes);
  std::error_code unknown;
  const std::uintmax_t available = std::filesystem::space("/dev/shm", unknown).available;
  return unknown || bytes <= available / 2;
}

}  // namespace

OwnGroup::OwnGroup(const Communicator& ranks) {
  MPI_Comm_dup(MPI_Comm_f2c(ranks.handle()), &group_);
}

// Kept after an error, it also keeps stray messages from the communicator that would succeed it.
OwnGroup::~OwnGroup() {
  if (!is_unwinding()) MPI_Comm_free(&group_);
}

void abandon(std::vector<MPI_Request>& receiving, std::vector<MPI_Request>& sending) {
  std::erase(receiving, MPI_REQUEST_NULL);
  for (MPI_Request& request : receiving) MPI_Cancel(&request);
  wait_for_all(receiving);
  for (MPI_Request& request : sending) MPI_Request_free(&request);
  sending.clear();
}

Window::Window(const Communicator& ranks, std::size_t bytes, Reach reach)
    : group_(reach == Reach::loads_within_node ? *node_of(ranks).group : ranks) {
  const std::size_t padded = (bytes / line + 2) * line;
  if (ranks.any(!node_has_room(*node_of(ranks).group, padded))) {
    throw SharedError("/dev/shm has too little room for its window");
  }
  const bool is_shared = reach == Reach::loads_within_node;
  MPI_Comm_set_errhandler(group_.get(), MPI_ERRORS_RETURN);

  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "alloc_shared_noncontig", "true");  // Each part near its rank's core.
  const auto allocate = is_shared ? MPI_Win_allocate_shared : MPI_Win_allocate;
  const int status = allocate(static_cast<MPI_Aint>(padded), 1, hints, group_.get(),
                              static_cast<void*>(&data_), &window_);
  MPI_Info_free(&hints);
  if (ranks.any(status != MPI_SUCCESS)) {
    throw SharedError("this MPI library cannot allocate a window across these ranks");
  }
  displacement_ = bytes_to_next_line(data_);
  data_ += displacement_;
  std::fill_n(data_, bytes, std::byte{});
  ranks.barrier();
}

Window::~Window() {
  when_in_step([window = window_]() mutable { MPI_Win_free(&window); });
}

std::byte* Window::data_of(int position_in_node) const {
  MPI_Aint bytes = 0;
  int unit = 0;
  std::byte* base = nullptr;
  MPI_Win_shared_query(window_, position_in_node, &bytes, &unit, static_cast<void*>(&base));
  return base + bytes_to_next_line(base);
}

}  // namespace weft
