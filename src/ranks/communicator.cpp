#include "ranks/communicator.hpp"

#include <mpi.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numeric>

#include "base/errors.hpp"
#include "ranks/kept.hpp"

namespace weft {
namespace {

constexpr std::int64_t most_per_call = std::numeric_limits<int>::max();

bool started_by_launcher() {
  const auto variables = {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_FD",
                          "SLURM_STEP_ID"};
  return std::ranges::any_of(variables, [](auto name) { return std::getenv(name) != nullptr; });
}

// Alone, Open MPI would still start a daemon and probe every network and accelerator.
constexpr std::pair<const char*, const char*> defaults_alone[]{
    {"OMPI_MCA_ess_singleton_isolated", "1"},
    // Lone runs would all share one such folder, and each remove it from under the others.
    {"OMPI_MCA_orte_create_session_dirs", "0"},
    {"OMPI_MCA_pml", "ob1"},
    {"OMPI_MCA_btl", "self"},
    {"HWLOC_COMPONENTS", "-pci,-linuxio,-opencl,-cuda,-nvml,-rsmi,-levelzero,-gl"}};

MPI_Op operation(Combine how) {
  if (how == Combine::sum) return MPI_SUM;
  return how == Combine::min ? MPI_MIN : MPI_MAX;
}

template <class T>
void reduce_in_place(std::span<T> values, MPI_Datatype type, Combine how, int handle) {
  for (std::int64_t done = 0; done < std::ssize(values); done += most_per_call) {
    const auto count = static_cast<int>(std::min(most_per_call, std::ssize(values) - done));
    MPI_Allreduce(MPI_IN_PLACE, &values[done], count, type, operation(how), MPI_Comm_f2c(handle));
  }
}

// Turns a double's bits into an integer that sorts as the double does, and back.
std::int64_t flip_if_negative(std::int64_t bits) {
  return bits < 0 ? bits ^ std::numeric_limits<std::int64_t>::max() : bits;
}

void free_communicator(const Communicator* ranks) {
  if (!MpiSession::has_ended()) {
    MPI_Comm own = MPI_Comm_f2c(ranks->handle());
    MPI_Comm_free(&own);
  }
  delete ranks;
}

}  // namespace

MpiSession::MpiSession() {
  int has_started = 0;
  MPI_Initialized(&has_started);
  ends_it_ = has_started == 0;
  if (!ends_it_) return;
  std::vector<const char*> set_meanwhile;
  for (const auto& [variable, value] : defaults_alone) {
    if (started_by_launcher() || std::getenv(variable) != nullptr) continue;
    setenv(variable, value, 0);
    set_meanwhile.push_back(variable);
  }
  // hypre may load a BLAS later, when other threads make it unsafe to change the environment.
  setenv("OPENBLAS_NUM_THREADS", "1", 0);
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  for (const char* variable : set_meanwhile) unsetenv(variable);
}

MpiSession::~MpiSession() {
  if (!ends_it_) return;
  release_kept();
  if (!has_ended()) MPI_Finalize();  // As OpenSHMEM ends, it may end MPI.
}

bool MpiSession::has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

Communicator::Communicator(int handle) : handle_(handle) {
  MPI_Comm_rank(MPI_Comm_f2c(handle), &rank_);
  MPI_Comm_size(MPI_Comm_f2c(handle), &size_);
}

Communicator Communicator::world() { return Communicator(MPI_Comm_c2f(MPI_COMM_WORLD)); }
Communicator Communicator::self() { return Communicator(MPI_Comm_c2f(MPI_COMM_SELF)); }

std::shared_ptr<const Communicator> Communicator::duplicate(int handle) {
  MPI_Comm given = MPI_Comm_f2c(handle);
  if (given == MPI_COMM_NULL) {
    throw InputError({}, "this rank is not in the communicator", "leave it out of the run");
  }
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(given, &copy);
  return {new Communicator(MPI_Comm_c2f(copy)), [](const Communicator* ranks) {
            release_kept(*ranks);
            free_communicator(ranks);
          }};
}

void Communicator::barrier() const {
  if (size_ > 1) MPI_Barrier(MPI_Comm_f2c(handle_));
}

void Communicator::sum_while(std::span<double> values,
                             const std::function<void()>& meanwhile) const {
  if (size_ == 1) return meanwhile();
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM,
                 MPI_Comm_f2c(handle_), &request);
  meanwhile();
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void Communicator::reduce(std::span<std::int64_t> values, Combine how) const {
  if (size_ > 1) reduce_in_place(values, MPI_INT64_T, how, handle_);
}

void Communicator::reduce(std::span<double> values, Combine how) const {
  if (size_ == 1) return;
  if (how == Combine::sum) {
    reduce_in_place(values, MPI_DOUBLE, how, handle_);
    return;
  }
  // MPI's own comparisons may drop a NaN. As integers, NaNs lie beyond the infinity of their sign.
  const double winner =
      std::copysign(std::numeric_limits<double>::quiet_NaN(), how == Combine::min ? -1 : 1);
  std::vector<std::int64_t> keys(values.size());
  std::ranges::transform(values, keys.begin(), [&](double value) {
    return flip_if_negative(std::bit_cast<std::int64_t>(std::isnan(value) ? winner : value));
  });
  reduce(keys, how);
  std::ranges::transform(keys, values.begin(), [](std::int64_t key) {
    const auto value = std::bit_cast<double>(flip_if_negative(key));
    return std::isnan(value) ? std::abs(value) : value;
  });
}

std::int64_t Communicator::sum_before(std::int64_t value) const {
  std::int64_t before = 0;
  if (size_ > 1) MPI_Exscan(&value, &before, 1, MPI_INT64_T, MPI_SUM, MPI_Comm_f2c(handle_));
  return is_root() ? 0 : before;
}

void Communicator::broadcast(std::string& text, int from) const {
  if (size_ == 1) return;
  std::int64_t length = std::ssize(text);
  MPI_Bcast(&length, 1, MPI_INT64_T, from, MPI_Comm_f2c(handle_));
  text.resize(length);
  for (std::int64_t done = 0; done < length; done += most_per_call) {
    const auto count = static_cast<int>(std::min(most_per_call, length - done));
    MPI_Bcast(&text[done], count, MPI_CHAR, from, MPI_Comm_f2c(handle_));
  }
}

void Communicator::gather_bytes(std::span<const std::byte> mine,
                                const std::function<void*(std::size_t)>& make_room) const {
  if (size_ == 1) {
    std::ranges::copy(mine, static_cast<std::byte*>(make_room(mine.size())));
    return;
  }
  const std::int64_t total = sum(std::ssize(mine));
  if (total > most_per_call) throw SharedError("cannot gather more than 2 GiB on every rank");

  const auto count = static_cast<int>(mine.size());
  std::vector<int> counts(size_);
  std::vector<int> offsets(size_);
  MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, MPI_Comm_f2c(handle_));
  std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
  MPI_Allgatherv(mine.data(), count, MPI_BYTE, make_room(total), counts.data(), offsets.data(),
                 MPI_BYTE, MPI_Comm_f2c(handle_));
}

std::shared_ptr<const Communicator> Communicator::on_this_node() const {
  if (size_ == 1) return std::make_shared<Communicator>(*this);
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_Comm_f2c(handle_), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  return {new Communicator(MPI_Comm_c2f(node)), free_communicator};
}

void Communicator::abort(int status) const {
  if (size_ > 1) MPI_Abort(MPI_Comm_f2c(handle_), status);
  std::_Exit(status);
}

}  // namespace weft
