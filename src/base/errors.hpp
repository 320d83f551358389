// The errors that end a run, and the place in the user's files that they point to.
#pragma once

#include <stdexcept>
#include <string>

namespace weft {

// Any part may be empty: a binary mesh has no line, and the command line has no file.
struct Place {
  std::string file;
  int line = 0;
  std::string key;
};

// "FILE:LINE: key: ", with those parts that it has.
std::string prefix_for(const Place& place);

// A mistake that the user can mend. Reads "FILE:LINE: key: problem\n  fix: ...".
class InputError : public std::runtime_error {
 public:
  InputError(const Place& place, const std::string& problem, const std::string& fix);
  // Takes a message that is already whole, as when it arrives from another rank.
  explicit InputError(const std::string& message) : std::runtime_error(message) {}
};

// A field or a residual is no longer finite.
class Divergence : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Any other failure that all ranks know of, so that they can end in order.
class SharedError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace weft
