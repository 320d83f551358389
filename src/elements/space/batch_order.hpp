// An order for batches of elements in which no two teams add to the same node at once.
#pragma once

#include <vector>

#include "runtime/buffer.hpp"

namespace weft {

// Stages run one after another, and a stage's runs side by side, one team on each.
struct BatchOrder {
  std::vector<int> stage_starts{0};
  Buffer<int> run_starts;
  Buffer<int> batches;
};

// `corners` lists, for every batch of the mesh, its elements' corner nodes, all below `nodes`; it
// may be empty where the batches write nothing in common. Each worker keeps to one stretch of
// `batches`, so that neighbours find each other's nodes in its cache.
BatchOrder order_batches(Device& device, const std::vector<int>& batches, int workers,
                         const std::vector<std::vector<int>>& corners = {}, Index nodes = 0);

}  // namespace weft
