// Exchanges one component's modes within a line of ranks, so that each has the next axis whole.
#pragma once

#include <memory>
#include <vector>

#include "exchange/transport.hpp"
#include "grids/cube/cube.hpp"
#include "grids/cube/transforms/arguments.kernel.hpp"

namespace weft::grids {

// All members are collective.
//
// On the way forward, rows are regrouped into one buffer of messages, which arrive in the
// component's own array, and in the order that the next transform needs. At both ends a rank's own
// block lies between those of the ranks below and above it, and is only copied. So there is one
// transport for the messages that go up, and one for those that go down.
class Transpose {
 public:
  // Among the ranks along y, which is axis 1, or along z. The cube must outlive it.
  Transpose(const Cube& cube, int axis);

  // One component travels at a time.
  void start(kernel::Way way, CubeModes& component);
  void finish(kernel::Way way, CubeModes& component);

 private:
  using Arguments = kernel::RegroupArguments<void>;

  // The blocks in one array. Places are in bytes.
  struct End {
    std::vector<Message> below;
    std::vector<Message> above;
    Index own = 0;
    Index after_own = 0;
    Index size = 0;

    void add(int rank, int self, Index bytes);
  };
  struct Transports {
    std::shared_ptr<Transport> upwards;
    std::shared_ptr<Transport> downwards;
  };

  [[nodiscard]] Transports transports(const End& from, const End& to) const;
  void regroup(kernel::Way way, void* rows);

  const Cube& cube_;
  int axis_;
  End in_buffer_;
  End in_array_;
  Buffer<std::byte> messages_;
  Kernel<Arguments> regroup_;
  Transports forward_;
  Transports backward_;
};

}  // namespace weft::grids
