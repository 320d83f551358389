// Takes the place of transports/fabric.cpp where libfabric's headers are not installed.
#include "base/errors.hpp"
#include "exchange/transports/host.hpp"

namespace weft {

std::string obstacle_to_fabric(Engine& /*engine*/) { return "weft was built without libfabric"; }

std::unique_ptr<Transport> make_fabric_transport(Engine& engine, const MessagePlan& /*plan*/) {
  throw SharedError(obstacle_to_fabric(engine));
}

}  // namespace weft
