// Combines the copies that several ranks hold of the same items.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "exchange/gather_scatter.kernel.hpp"
#include "exchange/sharing.hpp"
#include "exchange/transport.hpp"
#include "ranks/communicator.hpp"
#include "runtime/buffer.hpp"
#include "runtime/kernel.hpp"

namespace weft {

// T is float or double. `values` is a device address, with component c of item i at
// values[i + c * component_stride]. Collective to construct; it can be moved.
template <class T>
class GatherScatter {
 public:
  GatherScatter(Engine& engine, const std::vector<Neighbour>& neighbours, int components = 1);

  // Sends the shared items. Until finish, the caller may work on all the others.
  void start(T* values, Index component_stride = 0);
  // Adds up all copies, so that every rank gets the same bits in every run: an item's two as soon
  // as the message arrives, and any more in rank order.
  void finish(T* values, Index component_stride = 0);

 private:
  class Slots;

  int components_;
  std::unique_ptr<Transport> transport_;
  Buffer<int> sent_items_;
  Buffer<int> paired_items_;
  Buffer<int> shared_items_;
  Buffer<int> first_copy_;
  Buffer<int> copies_;
  Buffer<T> outgoing_;
  Buffer<T> incoming_;
  Kernel<kernel::SlotArguments<T>> pack_;
  Kernel<kernel::SlotArguments<T>> add_pairs_;
  Kernel<kernel::CombineShared<T>> combine_;
};

enum class Merge : std::uint8_t { sum, min, max };

template <class T>
T merged(T earlier, T later, Merge how) {
  if (how == Merge::sum) return earlier + later;
  return how == Merge::min ? std::min(earlier, later) : std::max(earlier, later);
}

// Combines the copies on the host, for set-up. Collective. T is double or std::int64_t, and
// component c of item i is values[i * components + c].
template <class T>
void merge_shared(std::vector<T>& values, std::span<const Neighbour> neighbours, Merge how,
                  const Communicator& ranks, int components = 1);

}  // namespace weft
