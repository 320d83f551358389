// Reports the fault of the lowest element, so that a message is the same on any number of ranks.
#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "base/errors.hpp"
#include "ranks/communicator.hpp"

namespace weft {

class FirstFault {
 public:
  // `describe` returns the problem in words.
  template <class Describe>
  void note(std::int64_t element_id, Describe describe) {
    if (element_id >= id_) return;
    id_ = element_id;
    problem_ = describe();
  }

  // These two are collective. The first gives "" if there is none.
  [[nodiscard]] std::string problem(const Communicator& ranks) const {
    return ranks.first_of(ranks.min(id_) == id_ ? problem_ : "");
  }
  void throw_if_any(const Place& place, const std::string& fix, const Communicator& ranks) const {
    if (const std::string first = problem(ranks); !first.empty())
      throw InputError(place, first, fix);
  }

 private:
  std::int64_t id_ = std::numeric_limits<std::int64_t>::max();
  std::string problem_;
};

}  // namespace weft
