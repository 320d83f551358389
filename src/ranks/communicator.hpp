// A group of ranks and its collective operations.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace weft {

// Keeps MPI started while it lives, unless the program has started it. A build without MPI throws
// an InputError if it was launched as one of several ranks.
class MpiSession {
 public:
  MpiSession();
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
  ~MpiSession();

  // Whoever ended it. No communicator may then be used or freed.
  static bool has_ended();

 private:
  bool ends_it_ = true;
};

enum class Combine : std::uint8_t { sum, min, max };

// Cheap to copy. Every member but rank, size, is_root, handle, is_world and abort is collective.
class Communicator {
 public:
  static Communicator world();
  static Communicator self();
  // The ranks of a handle from MPI_Comm_c2f, with messages apart from all others. It and its copies
  // are valid while the pointer lives.
  static std::shared_ptr<const Communicator> duplicate(int handle);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_root() const { return rank_ == 0; }
  // For MPI_Comm_f2c, which keeps mpi.h out of this header.
  [[nodiscard]] int handle() const { return handle_; }
  // Whether the job is weft's alone, as libraries that start once in a process need it to be.
  [[nodiscard]] bool is_world() const { return handle_ == world().handle_; }

  void barrier() const;
  void reduce(std::span<double> values, Combine how) const;
  void reduce(std::span<std::int64_t> values, Combine how) const;
  template <class T>
  [[nodiscard]] T sum(T value) const {
    return reduced(value, Combine::sum);
  }
  template <class T>
  [[nodiscard]] T min(T value) const {
    return reduced(value, Combine::min);
  }
  template <class T>
  [[nodiscard]] T max(T value) const {
    return reduced(value, Combine::max);
  }
  [[nodiscard]] bool any(bool value) const { return max(value ? 1 : 0) != 0; }
  // Hides a sum behind other work, which may communicate but must not touch the values.
  void sum_while(std::span<double> values, const std::function<void()>& meanwhile) const;
  // The sum over the ranks before this one.
  [[nodiscard]] std::int64_t sum_before(std::int64_t value) const;

  void broadcast(std::string& text, int from = 0) const;
  // Every rank's values, however many each has, in rank order.
  template <class T>
  [[nodiscard]] std::vector<T> gather_to_all(std::span<const T> values) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> all;
    gather_bytes(std::as_bytes(values), [&](std::size_t bytes) -> void* {
      all.resize(bytes / sizeof(T));
      return all.data();
    });
    return all;
  }

  // The text of the lowest rank that has any.
  [[nodiscard]] std::string first_of(std::string text) const;
  // Runs `work`, which must not communicate. If it throws on any rank, every rank throws the
  // lowest such rank's error: an InputError, a Divergence, or else a SharedError.
  void together(const std::function<void()>& work) const;

  // Those of these ranks that share this rank's memory, in the same order.
  [[nodiscard]] std::shared_ptr<const Communicator> on_this_node() const;
  [[nodiscard]] int ranks_on_this_node() const { return on_this_node()->size(); }
  [[nodiscard]] int rank_on_this_node() const { return on_this_node()->rank(); }
  // The cores that this rank has to itself, at least 1.
  [[nodiscard]] int own_cores() const;
  // Ends all ranks, after an error that the others cannot be told of.
  [[noreturn]] void abort(int status) const;

 private:
  explicit Communicator(int handle);

  template <class T>
  [[nodiscard]] T reduced(T value, Combine how) const {
    std::conditional_t<std::is_integral_v<T>, std::int64_t, double> wide = value;
    reduce(std::span(&wide, 1), how);
    return static_cast<T>(wide);
  }
  void gather_bytes(std::span<const std::byte> mine,
                    const std::function<void*(std::size_t)>& make_room) const;

  int handle_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace weft
