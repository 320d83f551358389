// Takes the place of communicator.cpp in a build without MPI, where every group has one rank.
#include <algorithm>
#include <cstdlib>

#include "base/errors.hpp"
#include "ranks/communicator.hpp"
#include "ranks/kept.hpp"

namespace weft {

// Otherwise each process would run the whole case, and all would write to the same folder.
MpiSession::MpiSession() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* ranks = std::getenv(variable);
    if (ranks == nullptr || std::strtol(ranks, nullptr, 10) <= 1) continue;
    throw InputError(
        {}, std::string("this weft was built without MPI, but was started on ") + ranks + " ranks",
        "start it alone, with --threads for more cores, or use a build with MPI");
  }
}

MpiSession::~MpiSession() {
  if (ends_it_) release_kept();
}

bool MpiSession::has_ended() { return false; }

Communicator::Communicator(int handle) : handle_(handle) {}
Communicator Communicator::world() { return Communicator(0); }
Communicator Communicator::self() { return Communicator(0); }
std::shared_ptr<const Communicator> Communicator::duplicate(int /*handle*/) {
  return std::make_shared<Communicator>(self());
}

void Communicator::barrier() const {}
void Communicator::reduce(std::span<std::int64_t> /*values*/, Combine /*how*/) const {}
void Communicator::reduce(std::span<double> /*values*/, Combine /*how*/) const {}
std::int64_t Communicator::sum_before(std::int64_t /*value*/) const { return 0; }
void Communicator::broadcast(std::string& /*text*/, int /*from*/) const {}

void Communicator::sum_while(std::span<double> /*values*/,
                             const std::function<void()>& meanwhile) const {
  meanwhile();
}

void Communicator::gather_bytes(std::span<const std::byte> mine,
                                const std::function<void*(std::size_t)>& make_room) const {
  std::ranges::copy(mine, static_cast<std::byte*>(make_room(mine.size())));
}

std::shared_ptr<const Communicator> Communicator::on_this_node() const {
  return duplicate(handle_);
}

void Communicator::abort(int status) const { std::_Exit(status); }

}  // namespace weft
