#include "runtime/devices/emulator_memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace weft {
namespace {

using kernel::Address;
using kernel::Region;

constexpr Address granule = kernel::Machine::granule;
constexpr std::size_t arena_bytes = 4 * EmulatorMemory::capacity;

// A buffer is followed by a gap as large as itself, so that a stray access misses the next.
Address footprint(std::size_t bytes) { return (2 * bytes / Mapping::page + 2) * Mapping::page; }

// The last entry of a map that begins at or before an address, or else its end.
auto last_before(const auto& map, Address address) {
  const auto after = map.upper_bound(address);
  return after == map.begin() ? map.end() : std::prev(after);
}

}  // namespace

// With a protection key, opening and closing the arena needs no system call.
EmulatorMemory::EmulatorMemory()
    : arena_(arena_bytes, PROT_NONE),
      room_(arena_bytes / granule * sizeof(unsigned short)),
      key_(pkey_alloc(0, PKEY_DISABLE_ACCESS)),
      next_(global().begin + Mapping::page) {
  if (key_ >= 0 && pkey_mprotect(arena_.data(), arena_bytes, PROT_READ | PROT_WRITE, key_) != 0) {
    pkey_free(key_);
    key_ = -1;
  }
}

EmulatorMemory::~EmulatorMemory() {
  if (key_ >= 0) pkey_free(key_);
}

void EmulatorMemory::allow(bool allowed) {
  if (key_ >= 0) {
    pkey_set(key_, allowed ? 0 : PKEY_DISABLE_ACCESS);
  } else if (mprotect(arena_.data(), arena_bytes, allowed ? PROT_READ | PROT_WRITE : PROT_NONE) !=
                 0 &&
             allowed) {
    throw std::bad_alloc();
  }
}

// Addresses are used again as late as possible, so that a stale pointer shows.
void* EmulatorMemory::allocate(std::size_t bytes) {
  if (bytes > free_bytes()) return nullptr;
  for (Address begin : {next_, global().begin + Mapping::page}) {
    for (auto later = buffers_.lower_bound(begin);
         later != buffers_.end() && later->first < begin + footprint(bytes); ++later) {
      begin = later->first + footprint(later->second);
    }
    if (!holds(global(), {begin, footprint(bytes)})) continue;
    buffers_[begin] = bytes;
    used_ += bytes;
    next_ = begin + footprint(bytes);
    mark({begin, bytes}, true);
    return arena_.data() + (begin - global().begin);
  }
  return nullptr;
}

void EmulatorMemory::release(void* memory) noexcept {
  const auto buffer = buffers_.extract(reinterpret_cast<Address>(memory));
  if (!buffer) return;
  used_ -= buffer.mapped();
  mark({buffer.key(), buffer.mapped()}, false);
  madvise(memory, footprint(buffer.mapped()), MADV_DONTNEED);
}

void EmulatorMemory::mark(Region buffer, bool in_use) {
  const Address most = in_use ? std::numeric_limits<unsigned short>::max() : 0;
  unsigned short* entry = room() + (buffer.begin - global().begin) / granule;
  for (Address offset = 0; offset < buffer.bytes; offset += granule) {
    *entry++ = std::min(buffer.bytes - offset, most);
  }
}

void* EmulatorMemory::allocate_pinned(std::size_t bytes) {
  std::vector<std::byte> block(bytes);
  void* memory = block.data();
  pinned_[reinterpret_cast<Address>(memory)] = std::move(block);
  return memory;
}

void EmulatorMemory::release_pinned(void* memory) noexcept {
  pinned_.erase(reinterpret_cast<Address>(memory));
}

bool EmulatorMemory::is_global(Region part) const {
  const auto buffer = last_before(buffers_, part.begin);
  return buffer != buffers_.end() && holds({buffer->first, buffer->second}, part);
}

const void* EmulatorMemory::buffer_at(Address address) const {
  return arena_.data() + (last_before(buffers_, address)->first - global().begin);
}

bool EmulatorMemory::is_pinned(Region part) const {
  const auto block = last_before(pinned_, part.begin);
  return block != pinned_.end() && holds({block->first, block->second.size()}, part);
}

std::string EmulatorMemory::locate(Address address) const {
  if (address < Mapping::page) return "through a null pointer";
  if (!holds(global(), {address, 1})) return "outside the device's memory";
  // The end of a gap counts as before the next buffer.
  const auto buffer = last_before(buffers_, address + Mapping::page / 2);
  if (buffer == buffers_.end() || address >= buffer->first + footprint(buffer->second)) {
    return "in global memory that is not allocated";
  }
  return fmt::format("at offset {} of a buffer of {} bytes",
                     static_cast<long>(address - buffer->first), buffer->second);
}

}  // namespace weft
