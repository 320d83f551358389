#include "exchange/gather_scatter.hpp"

#include <algorithm>
#include <tuple>

#include "exchange/route.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

// The item in each slot of the messages, which is the same going out and coming in.
std::vector<int> items_by_slot(std::span<const Neighbour> neighbours) {
  std::vector<int> items;
  for (const Neighbour& neighbour : neighbours) {
    items.insert(items.end(), neighbour.items.begin(), neighbour.items.end());
  }
  return items;
}

// Where each shared item's copies are, in rank order, among the outgoing and then incoming slots.
struct CopyLists {
  std::vector<int> items;
  std::vector<int> first;
  std::vector<int> slots;
};

CopyLists list_copies(std::span<const Neighbour> neighbours, int own_rank) {
  int slot_count = 0;
  for (const Neighbour& neighbour : neighbours) {
    slot_count += static_cast<int>(neighbour.items.size());
  }
  std::vector<std::tuple<int, int, int>> copies;  // Item, rank and slot.
  int outgoing = 0;
  for (const Neighbour& neighbour : neighbours) {
    for (const int item : neighbour.items) {
      copies.emplace_back(item, own_rank, outgoing);
      copies.emplace_back(item, neighbour.rank, slot_count + outgoing);
      ++outgoing;
    }
  }
  std::ranges::sort(copies);

  CopyLists lists;
  int previous_rank = -1;
  for (const auto& [item, rank, slot] : copies) {
    if (lists.items.empty() || lists.items.back() != item) {
      lists.items.push_back(item);
      lists.first.push_back(static_cast<int>(lists.slots.size()));
    } else if (rank == previous_rank) {
      continue;  // This rank's own copy, on its way to a second neighbour.
    }
    lists.slots.push_back(slot);
    previous_rank = rank;
  }
  lists.first.push_back(static_cast<int>(lists.slots.size()));
  return lists;
}

// Takes the items with two copies out of the lists, and gives them by slot, with -1 for the others.
std::vector<int> take_pairs(CopyLists& lists, std::size_t slot_count) {
  std::vector<int> pairs(slot_count, -1);
  CopyLists rest{.first = {0}};
  for (std::size_t i = 0; i < lists.items.size(); ++i) {
    const std::span copies(&lists.slots[lists.first[i]], lists.first[i + 1] - lists.first[i]);
    if (copies.size() == 2) {
      pairs[std::ranges::min(copies)] = lists.items[i];
      continue;
    }
    rest.items.push_back(lists.items[i]);
    rest.slots.insert(rest.slots.end(), copies.begin(), copies.end());
    rest.first.push_back(static_cast<int>(rest.slots.size()));
  }
  lists = std::move(rest);
  return pairs;
}

template <class T>
std::span<std::byte> bytes_of(Buffer<T>& buffer) {
  return std::as_writable_bytes(std::span(buffer.data(), buffer.size()));
}

}  // namespace

// Moves one field's shared items to and from the slots of messages.
template <class T>
class GatherScatter<T>::Slots final : public Packer {
 public:
  Slots(GatherScatter& owner, T* values, Index component_stride)
      : owner_(owner), values_(values), stride_(component_stride) {}

  void pack(std::size_t begin, std::size_t end, std::byte* to) override {
    if (begin == end) return;
    const int* items = owner_.sent_items_.data() + slots_in(begin);
    owner_.pack_.launch(slots_in(end - begin), {values_, stride_, items, reinterpret_cast<T*>(to)});
  }
  void unpack(std::size_t begin, std::size_t end, const std::byte* from) override {
    if (begin == end) return;
    owner_.add_pairs_.launch(
        slots_in(end - begin),
        {.values = values_,
         .component_stride = stride_,
         .items = owner_.paired_items_.data() + slots_in(begin),
         .slots = owner_.incoming_.data() + slots_in(begin) * owner_.components_,
         .landed = reinterpret_cast<const T*>(from)});
  }

 private:
  [[nodiscard]] Index slots_in(std::size_t bytes) const {
    return static_cast<Index>(bytes / sizeof(T)) / owner_.components_;
  }

  GatherScatter& owner_;
  T* values_;
  Index stride_;
};

template <class T>
GatherScatter<T>::GatherScatter(Engine& engine, const std::vector<Neighbour>& neighbours,
                                int components)
    : components_(components) {
  MessagePlan plan{.has_packer = true};
  for (const Neighbour& neighbour : neighbours) {
    plan.sends.push_back({neighbour.rank, neighbour.items.size() * components * sizeof(T)});
  }
  plan.receives = plan.sends;
  transport_ = make_transport(engine, plan);
  if (neighbours.empty()) return;

  Device& device = *engine.device;
  CopyLists lists = list_copies(neighbours, engine.ranks.rank());
  sent_items_ = Buffer<int>(device, items_by_slot(neighbours));
  paired_items_ = {device, take_pairs(lists, sent_items_.size())};
  shared_items_ = Buffer<int>(device, lists.items);
  first_copy_ = Buffer<int>(device, lists.first);
  for (int& slot : lists.slots) slot -= static_cast<int>(sent_items_.size());
  copies_ = Buffer<int>(device, lists.slots);
  outgoing_ = Buffer<T>(device, sent_items_.size() * components);
  incoming_ = Buffer<T>(device, outgoing_.size());

  const std::string file = "exchange/gather_scatter.kernel.hpp";
  pack_ = {device, {file, fmt::format("PackShared<{}, {}>", type_name<T>, components)}};
  // Both are asked for, so that a cache that two ranks have filled serves any number.
  add_pairs_ = {device, {file, fmt::format("AddPairs<{}, {}>", type_name<T>, components)}};
  combine_ = {device, {file, fmt::format("CombineShared<{}>", type_name<T>)}};
}

// A rank with no neighbours still calls its transport, which may be collective.
template <class T>
void GatherScatter<T>::start(T* values, Index component_stride) {
  Slots slots(*this, values, component_stride);
  transport_->pack_and_start(slots, bytes_of(outgoing_));
}

template <class T>
void GatherScatter<T>::finish(T* values, Index component_stride) {
  Slots slots(*this, values, component_stride);
  transport_->finish_and_unpack(slots, bytes_of(incoming_));
  if (shared_items_.size() == 0) return;
  combine_.launch(shared_items_.size(), {.values = values,
                                         .component_stride = component_stride,
                                         .components = components_,
                                         .items = shared_items_.data(),
                                         .first_copy = first_copy_.data(),
                                         .copies = copies_.data(),
                                         .slots = incoming_.data()});
}

template <class T>
void merge_shared(std::vector<T>& values, std::span<const Neighbour> neighbours, Merge how,
                  const Communicator& ranks, int components) {
  const std::size_t width = components;
  std::vector<T> slots;
  std::vector<int> destinations;
  for (const Neighbour& neighbour : neighbours) {
    destinations.insert(destinations.end(), neighbour.items.size(), neighbour.rank);
    for (const int item : neighbour.items) {
      slots.insert(slots.end(), &values[item * width], &values[item * width] + width);
    }
  }
  const std::vector<T> incoming = Route(destinations, ranks).send(slots, width);
  slots.insert(slots.end(), incoming.begin(), incoming.end());

  const CopyLists lists = list_copies(neighbours, ranks.rank());
  for (std::size_t shared = 0; shared < lists.items.size(); ++shared) {
    for (std::size_t c = 0; c < width; ++c) {
      T result = slots[lists.slots[lists.first[shared]] * width + c];
      for (int k = lists.first[shared] + 1; k < lists.first[shared + 1]; ++k) {
        result = merged(result, slots[lists.slots[k] * width + c], how);
      }
      values[lists.items[shared] * width + c] = result;
    }
  }
}

template class GatherScatter<float>;
template class GatherScatter<double>;
template void merge_shared(std::vector<double>&, std::span<const Neighbour>, Merge,
                           const Communicator&, int);
template void merge_shared(std::vector<std::int64_t>&, std::span<const Neighbour>, Merge,
                           const Communicator&, int);

}  // namespace weft
