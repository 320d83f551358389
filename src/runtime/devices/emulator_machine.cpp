#include "runtime/devices/emulator_machine.hpp"

#include <fmt/core.h>

#include <cstring>
#include <numeric>

#include "runtime/devices/emulator_lanes.hpp"

namespace weft {
namespace {

using kernel::Address;
using kernel::LaneInstruction;

constexpr Address chip_part = 16 << 20;
constexpr Address sector = 32;
constexpr int poison = 0xff;  // Not a number, in either precision.

Extent extent_of(std::array<unsigned, 3> size) { return {size[0], size[1], size[2]}; }

const char* place_of(LaneInstruction::Kind kind) {
  if (kind == LaneInstruction::barrier) return "at a barrier of lanes";
  if (kind == LaneInstruction::shuffle) return "in a shuffle";
  return kind == LaneInstruction::ballot ? "in a vote" : "in a matrix instruction";
}

}  // namespace

EmulatorMachine::EmulatorMachine(const Features& features, const EmulatorMemory& memory)
    : features_(features), memory_(memory), chip_(2 * chip_part) {
  scheduler = &fibers_;
  fibers_.local_memory = chip_.data() + chip_part / 2;
  stacks = region_of(fibers_.stacks().data(), fibers_.stacks().size());
  global = memory.global();
  room = memory.room();
}

void EmulatorMachine::run(const kernel::EmulatedEntry& entry, kernel::Region image,
                          const LaunchShape& shape, std::span<const std::byte> argument) {
  std::byte* copy = chip_.data() + 3 * chip_part / 2;
  std::memcpy(copy, argument.data(), argument.size());
  parameter = region_of(copy, argument.size());
  local = region_of(fibers_.local_memory, shape.local_bytes);
  image_ = image;
  *entry.machine = this;
  arrived_.fill(0);
  fibers_.prepare(extent_of(shape.groups), extent_of(shape.group_size));

  // Steps that have no factor in common with the count visit every group, in no natural order.
  const Index count = extent_of(shape.groups).count();
  Index step = fibers_.random_below(count);
  while (std::gcd(step, count) != 1) ++step;
  Index group = fibers_.random_below(count);
  for (Index done = 0; done < count; ++done, group = (group + step) % count) {
    std::memset(fibers_.local_memory, poison, local.bytes);
    counters_.clear();
    stores_.clear();
    fenced_.clear();
    fences_ = 0;
    fibers_.run(group, entry.run, copy);
    if (!stores_.empty())
      throw KernelError(fmt::format("group {} ended without waiting for its bulk stores", group));
    for (const auto& [address, counter] : counters_) {
      if (counter.copies.empty()) continue;
      throw KernelError(fmt::format("group {} ended without waiting for its bulk copies", group));
    }
  }
  add_up_sectors();
}

// A kernel that knows of no global memory asks check_access about every access to it.
void EmulatorMachine::watch(TouchedBytes* touched) {
  touched_ = touched;
  global = touched != nullptr ? kernel::Region{} : memory_.global();
}

void EmulatorMachine::note_pass_over(std::initializer_list<kernel::Region> regions) {
  for (const kernel::Region region : regions) note(region);
  add_up_sectors();
}

void EmulatorMachine::note(kernel::Region part) {
  if (touched_ == nullptr || !memory_.is_global(part)) return;
  for (Address next = part.begin / sector; next * sector < part.begin + part.bytes; ++next)
    sectors_.insert(next);
}

void EmulatorMachine::add_up_sectors() {
  if (touched_ == nullptr) return;
  for (const Address number : std::exchange(sectors_, {}))
    (*touched_)[memory_.buffer_at(number * sector)] += sector;
}

std::string EmulatorMachine::locate(Address address) const {
  const Address offset = address - reinterpret_cast<Address>(chip_.data());
  if (offset >= chip_.size()) return memory_.locate(address);
  const bool is_local = offset < chip_part;
  const kernel::Region region = is_local ? local : parameter;
  return fmt::format("at offset {} of {}, which has {} bytes",
                     static_cast<long>(address - region.begin),
                     is_local ? "local memory" : "the launch's constant parameter", region.bytes);
}

void EmulatorMachine::check_access(Address address, Address bytes, bool writes) {
  const kernel::Region part{address, bytes};
  note(part);
  if (bytes == 0 || holds(image_, part) || memory_.is_global(part) || memory_.is_pinned(part))
    return;
  fibers_.fail(fmt::format("out-of-bounds {} of {} bytes {}", writes ? "write" : "read", bytes,
                           locate(address)));
}

void EmulatorMachine::refuse_index(int index, int size) {
  fibers_.fail(fmt::format("out-of-bounds index {} in an Array of {}", index, size));
}

void EmulatorMachine::require(bool feature, const char* name) {
  if (!feature) fibers_.fail(fmt::format("this device has no {}", name));
}

// The last lane to arrive carries it out for all.
void EmulatorMachine::execute(LaneInstruction& instruction) {
  const int width = features_.sub_group_width;
  const int item = fibers_.item();
  const int first = item & -width;
  const int present = std::min(width, fibers_.size() - first);
  if (instruction.sums != nullptr) {
    const bool is_mma = instruction.kind == LaneInstruction::mma_double;
    require(is_mma ? features_.tensor_cores : features_.matrix_cores,
            is_mma ? "tensor cores" : "matrix cores");
    if (present < width) fibers_.fail("a matrix instruction needs a whole sub-group");
  }
  const unsigned long long mask = instruction.lanes &= ~0ULL >> (64 - present);
  const unsigned long long own = 1ULL << (item - first);
  if ((mask & own) == 0) fibers_.fail("it is not among the lanes that it names");

  instructions_[item] = &instruction;
  unsigned long long& arrived = arrived_[first / 32];
  arrived |= own;
  if ((arrived & mask) == mask) {
    arrived &= ~mask;
    lanes::for_each_in(mask, [&](int lane) {
      const LaneInstruction& other = *instructions_[first + lane];
      if (other.kind != instruction.kind || other.lanes != mask) {
        fibers_.fail(fmt::format(
            "divergent lanes: it is {} for {:#x}, but work-item {} is {} for {:#x}",
            place_of(instruction.kind), mask, first + lane, place_of(other.kind), other.lanes));
      }
      fibers_.wake(first + lane);
    });
    lanes::carry_out(instruction.kind, mask, &instructions_[first]);
  }
  fibers_.wait(place_of(instruction.kind));
}

void EmulatorMachine::initialise_copies(void* counter) {
  require(features_.bulk_copies, "bulk copies");
  const kernel::Region place = region_of(counter, 8);
  if (!holds(local, place) || place.begin % 8 != 0) {
    fibers_.fail("BulkCopies must be in local memory, aligned to 8 bytes");
  }
  if (!counters_.emplace(counter, Counter{}).second)
    fibers_.fail("BulkCopies is initialised twice");
}

EmulatorMachine::Counter& EmulatorMachine::counter_at(void* address) {
  const auto found = counters_.find(address);
  if (found == counters_.end()) fibers_.fail("BulkCopies is used before it is initialised");
  return found->second;
}

void EmulatorMachine::notify(Counter& counter) {
  if (counter.expected >= 0 && counter.started > counter.expected) {
    fibers_.fail(fmt::format("bulk copies of {} bytes were started, but {} are expected",
                             counter.started, counter.expected));
  }
  for (const int item : counter.waiting) fibers_.wake(item);
  counter.waiting.clear();
}

void EmulatorMachine::expect_copies(void* counter, int bytes) {
  Counter& round = counter_at(counter);
  if (round.expected >= 0) fibers_.fail("bulk copies are expected again, with no wait between");
  if (bytes < 0 || bytes >= 1 << 20)
    fibers_.fail(fmt::format("{} bytes of bulk copies cannot be expected", bytes));
  round.expected = bytes;
  notify(round);
}

void EmulatorMachine::check_bulk(kernel::Region in_local, kernel::Region in_global, bool stores) {
  const auto bytes = static_cast<long>(in_local.bytes);
  if (bytes <= 0 || bytes % 16 != 0) {
    fibers_.fail(
        fmt::format("a bulk copy of {} bytes: its size must be a positive multiple of 16", bytes));
  }
  const auto check = [&](bool is_source, Address address, bool is_within) {
    if (is_within && address % 16 == 0) return;
    fibers_.fail(fmt::format("{} bulk copy of {} bytes: its {} is {}",
                             is_within ? "misaligned" : "out-of-bounds", bytes,
                             is_source ? "source" : "destination", locate(address)));
  };
  check(stores, in_local.begin, holds(local, in_local));
  check(!stores, in_global.begin, memory_.is_global(in_global));
  note(in_global);
}

// The destination is spoilt at once and filled as late as can be, so that a missing wait shows.
void EmulatorMachine::start_copy(void* counter, void* to, const void* from, int bytes) {
  Counter& round = counter_at(counter);
  check_bulk(region_of(to, bytes), region_of(from, bytes), false);
  std::memset(to, poison, bytes);
  round.copies.push_back({to, from, bytes});
  round.started += bytes;
  notify(round);
}

void EmulatorMachine::wait_for_copies(void* counter, int parity) {
  Counter& round = counter_at(counter);
  if (parity != 0 && parity != 1) fibers_.fail(fmt::format("{} is not a parity", parity));
  while (round.parity == parity) {
    if (round.started == round.expected) {
      for (const Copy& copy : round.copies) std::memcpy(copy.to, copy.from, copy.bytes);
      round = {.parity = 1 - parity};
    } else {
      round.waiting.push_back(fibers_.item());
      fibers_.wait("for bulk copies");
    }
  }
}

void EmulatorMachine::fence_for_copies() {
  require(features_.bulk_copies, "bulk copies");
  const auto* first = static_cast<const char*>(static_cast<void*>(fibers_.local_memory));
  if (++fences_ % fibers_.size() == 0) fenced_.assign(first, first + local.bytes);
}

void EmulatorMachine::start_store(double* to, const double* from, int bytes, bool adds) {
  require(features_.bulk_copies, "bulk copies");
  const kernel::Region source = region_of(from, bytes);
  check_bulk(source, region_of(to, bytes), true);
  if (fenced_.empty() || std::memcmp(from, &fenced_[source.begin - local.begin], bytes) != 0)
    fibers_.fail("a bulk store reads what was not written before a barrier_for_bulk_stores");
  const std::span values(from, bytes / sizeof(double));
  stores_.emplace(fibers_.item(), Store{to, from, {values.begin(), values.end()}, adds});
}

void EmulatorMachine::wait_for_stores() {
  while (const auto next = stores_.extract(fibers_.item())) {
    const auto& [to, from, values, adds] = next.mapped();
    if (std::memcmp(from, values.data(), std::span(values).size_bytes()) != 0)
      fibers_.fail("local memory changed while a bulk store was reading it");
    for (std::size_t i = 0; i < values.size(); ++i) to[i] = adds ? to[i] + values[i] : values[i];
  }
}

}  // namespace weft
