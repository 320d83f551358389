// Raises one rank's error on all ranks, with or without MPI.
#include "base/errors.hpp"
#include "ranks/communicator.hpp"

namespace weft {

std::string Communicator::first_of(std::string text) const {
  const int first = min(text.empty() ? size_ : rank_);
  if (first < size_) broadcast(text, first);
  return text;
}

void Communicator::together(const std::function<void()>& work) const {
  std::string failure;  // A letter for the kind of error, then its message.
  try {
    work();
  } catch (const InputError& error) {
    failure = std::string("i") + error.what();
  } catch (const Divergence& error) {
    failure = std::string("d") + error.what();
  } catch (const std::exception& error) {
    failure = std::string("s") + error.what();
  } catch (...) {
    failure = "san unknown error";
  }
  failure = first_of(failure);
  if (failure.empty()) return;

  const std::string message = failure.substr(1);
  if (failure.front() == 'i') throw InputError(message);
  if (failure.front() == 'd') throw Divergence(message);
  throw SharedError(message);
}

}  // namespace weft
