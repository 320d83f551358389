// What a process may start only once, such as a network library, kept until MPI ends.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "ranks/communicator.hpp"

namespace weft {

// Empty at first.
std::shared_ptr<void>& kept_slot(const Communicator& ranks, const std::string& name);

// `make` returns a smart pointer to a T, and is called only the first time. T's destructor must not
// communicate.
template <class T, class Make>
T& kept(const Communicator& ranks, const std::string& name, const Make& make) {
  std::shared_ptr<void>& slot = kept_slot(ranks, name);
  if (!slot) slot = std::shared_ptr<T>(make());
  return *static_cast<T*>(slot.get());
}

// For a destructor's work that waits for other ranks. An error may be this rank's alone, so during
// one the work is put off until all ranks end MPI, which MPICH cannot do with a window open.
void when_in_step(std::function<void()> work);

// For MpiSession. Also does the work that was put off.
void release_kept();
// Before a communicator is freed, since a later one may get its handle.
void release_kept(const Communicator& ranks);

}  // namespace weft
