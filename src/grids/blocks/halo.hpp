// Fills the halos of some arrays from the blocks that own those points, across periodic faces too.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "exchange/transport.hpp"
#include "grids/blocks/block.hpp"
#include "grids/blocks/halo.kernel.hpp"
#include "runtime/engine.hpp"
#include "runtime/kernel.hpp"

namespace weft::grids {

// All members are collective. A halo may be wider than the next block, or than the grid itself.
class Halo {
 public:
  // `widths` has, for each array, how many points to fill on both sides along each axis. It is zero
  // along an axis without halos. Zero `arrays_per_message` puts all in one.
  Halo(Engine& engine, const Block& block, const std::vector<Triple>& widths,
       int arrays_per_message = 0);

  // These take each array's Buffer::data. Until `finish`, the caller may use all but the halos and
  // the points that are sent. On the cpu they may be called within a parallel region, by its first
  // thread.
  void start(std::span<double* const> arrays);
  // This also makes the copies within the block, along periodic axes that are not split.
  void finish(std::span<double* const> arrays);

 private:
  // The copies that one launch makes, of the arrays from `first_array` on.
  struct Batch {
    int first_array = 0;
    Buffer<kernel::Patch> patches;
    bool is_small = false;
  };

  static std::vector<Batch> batches_of(Device& device,
                                       const std::vector<std::vector<kernel::Patch>>& patches);
  void copy(const std::vector<Batch>& batches, std::span<double* const> arrays, double* messages);

  std::vector<Batch> packing_;
  std::vector<Batch> filling_;
  Kernel<kernel::CopyPatches> copy_;
  Array outgoing_;
  Array incoming_;
  std::unique_ptr<Transport> transport_;  // Absent if no rank has a message.
};

}  // namespace weft::grids
