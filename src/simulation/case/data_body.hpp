// Makes a function for expressions of an STL file under [data]: the signed distance to its body.
#pragma once

#include <memory>

#include "base/log.hpp"
#include "input/case.hpp"
#include "mesh/geometry.hpp"
#include "ranks/communicator.hpp"

namespace weft {

namespace bodies {
class Body;
}  // namespace bodies

input::Keys body_keys();

struct DataBody {
  input::Value data;
  std::shared_ptr<const bodies::Body> body;

  // Refuses a case of this dimension if the body has no section in it.
  void check_section(int dimension) const;
  // Says where it lies, and warns if that is outside the domain.
  void report(geometry::Bounds domain, int dimension, const Log& log) const;
};

// Whether the table's file is an STL file. If not, it refuses the keys that only a body has.
bool is_body(const input::Value& data);

// Collective. Reads and places the body, and adds its name to the scope.
DataBody add_body(const input::Value& data, expression::Scope& scope, const Communicator& ranks);

}  // namespace weft
