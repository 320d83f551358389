// The emulated GPU's global memory, which the host cannot touch, and the host's pinned memory.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kernel/targets/machine.hpp"
#include "runtime/devices/mapping.hpp"

namespace weft {

inline kernel::Region region_of(const void* begin, std::size_t bytes) {
  return {reinterpret_cast<kernel::Address>(begin), bytes};
}

inline bool holds(kernel::Region whole, kernel::Region part) {
  const kernel::Address offset = part.begin - whole.begin;
  return offset <= whole.bytes && part.bytes <= whole.bytes - offset;
}

class EmulatorMemory {
 public:
  static constexpr std::size_t capacity = std::size_t{8} << 30;

  // While one lives, this thread may touch global memory.
  class Opened {
   public:
    explicit Opened(EmulatorMemory& memory) : memory_(memory) {
      if (memory_.openings_ == 0) memory_.allow(true);
      ++memory_.openings_;
    }
    Opened(const Opened&) = delete;
    Opened& operator=(const Opened&) = delete;
    ~Opened() {
      if (--memory_.openings_ == 0) memory_.allow(false);
    }

   private:
    EmulatorMemory& memory_;
  };

  EmulatorMemory();
  EmulatorMemory(const EmulatorMemory&) = delete;
  EmulatorMemory& operator=(const EmulatorMemory&) = delete;
  ~EmulatorMemory();

  // Null if there is no room.
  void* allocate(std::size_t bytes);
  void release(void* memory) noexcept;
  [[nodiscard]] std::size_t free_bytes() const { return capacity - used_; }
  void* allocate_pinned(std::size_t bytes);
  void release_pinned(void* memory) noexcept;

  // Whether it lies within one allocation.
  [[nodiscard]] bool is_global(kernel::Region part) const;
  [[nodiscard]] bool is_pinned(kernel::Region part) const;
  // The buffer that holds an address.
  [[nodiscard]] const void* buffer_at(kernel::Address address) const;
  // Says where an address is, for a message.
  [[nodiscard]] std::string locate(kernel::Address address) const;

  // For Machine's members of the same names.
  [[nodiscard]] kernel::Region global() const { return region_of(arena_.data(), arena_.size()); }
  [[nodiscard]] unsigned short* room() const {
    return reinterpret_cast<unsigned short*>(room_.data());
  }

 private:
  void allow(bool allowed);
  void mark(kernel::Region buffer, bool in_use);

  Mapping arena_;
  Mapping room_;
  int key_;  // The arena's protection key, or -1.
  int openings_ = 0;
  std::size_t used_ = 0;
  kernel::Address next_;
  std::map<kernel::Address, std::size_t> buffers_;
  std::map<kernel::Address, std::vector<std::byte>> pinned_;
};

}  // namespace weft
