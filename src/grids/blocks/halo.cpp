#include "grids/blocks/halo.hpp"

#include <map>
#include <utility>

namespace weft::grids {
namespace {

using kernel::CopyPatches;
using kernel::Patch;

// A launch's last array is the buffer of messages.
constexpr int arrays_per_launch = CopyPatches::most_arrays - 1;
// About what one team copies. Fewer points than this do not repay waking other threads.
constexpr int patch_points = 4096;

// Consecutive layers of a halo that have one owner. Each end counts from its own block's start.
struct Layers {
  int owner;  // A part along the axis.
  int from;
  int to;
  int count;
};

std::vector<Layers> layers_around(const std::vector<int>& cuts, bool periodic, int part,
                                  int width) {
  const int points = cuts.back();
  std::vector<Layers> found;
  for (const int start : {cuts[part] - width, cuts[part + 1]}) {
    const int end = periodic ? start + width : std::min(start + width, points);
    for (int at = periodic ? start : std::max(start, 0); at < end; at += found.back().count) {
      const int source = (at % points + points) % points;
      const auto owner =
          static_cast<int>(std::ranges::upper_bound(cuts, source) - cuts.begin()) - 1;
      found.push_back({owner, source - cuts[owner], at - cuts[part],
                       std::min(end - at, cuts[owner + 1] - source)});
    }
  }
  return found;
}

struct Transfer {
  int array;
  int axis;
  Layers layers;
};

// By the other rank and the message's number. Both ends list a message's contents in one order.
using Messages = std::map<std::pair<int, int>, std::vector<Transfer>>;

struct Traffic {
  Messages sent;
  Messages received;
  std::vector<Transfer> local;
};

Traffic traffic_of(const Block& block, int rank, const std::vector<Triple>& widths,
                   int arrays_per_message) {
  Traffic traffic;
  if (block.box().is_empty()) return traffic;
  const Decomposition& lattice = block.decomposition();
  for (int array = 0; array < std::ssize(widths); ++array) {
    const int message = arrays_per_message > 0 ? array / arrays_per_message : 0;
    for (int axis = 0, rank_stride = 1; axis < 3; rank_stride *= lattice.parts(axis++)) {
      const int own = rank / rank_stride % lattice.parts(axis);
      const auto key = [&](int part) {
        return std::pair(rank + (part - own) * rank_stride, message);
      };
      for (int part = 0; part < lattice.parts(axis); ++part) {
        for (const Layers& layers : layers_around(
                 lattice.cuts[axis], block.grid().axes[axis].periodic, part, widths[array][axis])) {
          const Transfer transfer{array, axis, layers};
          if (part == own) {
            (layers.owner == own ? traffic.local : traffic.received[key(layers.owner)])
                .push_back(transfer);
          } else if (layers.owner == own) {
            traffic.sent[key(part)].push_back(transfer);
          }
        }
      }
    }
  }
  return traffic;
}

// The transfer as if both its ends were in this block.
std::vector<Patch> patches_of(const Block& block, const Transfer& transfer) {
  const auto& [array, axis, layers] = transfer;
  Triple size{block.size(0), block.size(1), block.size(2)};
  size[axis] = layers.count;
  const auto end = [&](int layer, int j, int k) -> Patch::End {
    return {transfer.array % arrays_per_launch,
            block.place(0, j, k) + layer * block.stride(transfer.axis), block.stride(1)};
  };
  const int most_rows = std::max(patch_points / size[0], 1);
  std::vector<Patch> patches;
  for (int k = 0; k < size[2]; ++k) {
    for (int j = 0; j < size[1]; j += most_rows) {
      patches.push_back({end(layers.from, j, k), end(layers.to, j, k), size[0],
                         std::min(most_rows, size[1] - j)});
    }
  }
  return patches;
}

// Lays messages end to end, and adds the patches that have their `packed` end there to the launch
// of their array. Returns how many values they hold.
Index lay_out(const Block& block, const Messages& messages, Patch::End Patch::* packed,
              std::vector<Message>& plan, std::vector<std::vector<Patch>>& launches) {
  Index filled = 0;
  for (const auto& [key, transfers] : messages) {
    const Index start = filled;
    for (const Transfer& transfer : transfers) {
      for (Patch patch : patches_of(block, transfer)) {
        patch.*packed = {arrays_per_launch, filled, patch.length};
        filled += Index{patch.length} * patch.rows;
        launches[transfer.array / arrays_per_launch].push_back(patch);
      }
    }
    plan.push_back({key.first, (filled - start) * sizeof(double)});
  }
  return filled;
}

}  // namespace

Halo::Halo(Engine& engine, const Block& block, const std::vector<Triple>& widths,
           int arrays_per_message) {
  Device& device = *engine.device;
  const Traffic traffic = traffic_of(block, engine.ranks.rank(), widths, arrays_per_message);
  std::vector<std::vector<Patch>> packing(widths.size() / arrays_per_launch + 1);
  std::vector<std::vector<Patch>> filling(packing.size());
  MessagePlan plan;
  const Index sent = lay_out(block, traffic.sent, &Patch::to, plan.sends, packing);
  const Index received = lay_out(block, traffic.received, &Patch::from, plan.receives, filling);
  for (const Transfer& transfer : traffic.local) {
    for (const Patch& patch : patches_of(block, transfer)) {
      filling[transfer.array / arrays_per_launch].push_back(patch);
    }
  }
  // In the order of memory, each thread keeps to its own planes, and visits each of them once.
  for (std::vector<Patch>& patches : packing) {
    std::ranges::sort(patches, {}, [](const Patch& patch) { return patch.from.first; });
  }
  for (std::vector<Patch>& patches : filling) {
    std::ranges::sort(patches, {}, [](const Patch& patch) { return patch.to.first; });
  }

  packing_ = batches_of(device, packing);
  filling_ = batches_of(device, filling);
  if (!filling_.empty())
    copy_ = {device, {.file = "grids/blocks/halo.kernel.hpp", .type = "CopyPatches"}};
  if (sent > 0) outgoing_ = Array(device, sent);
  if (received > 0) incoming_ = Array(device, received);
  if (engine.ranks.any(sent > 0)) transport_ = make_transport(engine, plan);
}

std::vector<Halo::Batch> Halo::batches_of(Device& device,
                                          const std::vector<std::vector<Patch>>& patches) {
  std::vector<Batch> batches;
  for (int launch = 0; launch < std::ssize(patches); ++launch) {
    Index points = 0;
    for (const Patch& patch : patches[launch]) points += Index{patch.length} * patch.rows;
    if (points == 0) continue;
    batches.push_back({launch * arrays_per_launch, Buffer<Patch>(device, patches[launch]),
                       points < patch_points && !device.features().is_gpu()});
  }
  return batches;
}

void Halo::start(std::span<double* const> arrays) {
  if (!transport_) return;
  copy(packing_, arrays, outgoing_.data());
  transport_->start(outgoing_.data());
}

void Halo::finish(std::span<double* const> arrays) {
  if (transport_) transport_->finish(incoming_.data());
  copy(filling_, arrays, incoming_.data());
}

void Halo::copy(const std::vector<Batch>& batches, std::span<double* const> arrays,
                double* messages) {
  for (const auto& [first_array, patches, is_small] : batches) {
    CopyPatches arguments{.patches = patches.data(),
                          .patches_per_team = is_small ? static_cast<int>(patches.size()) : 1};
    std::copy_n(arrays.begin() + first_array,
                std::min<Index>(std::ssize(arrays) - first_array, arrays_per_launch),
                arguments.arrays.values);
    arguments.arrays[arrays_per_launch] = messages;
    copy_.launch(is_small ? 1 : patches.size(), arguments);
  }
}

}  // namespace weft::grids
