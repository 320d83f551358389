// The part of NVSHMEM 3's host library that weft calls.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "runtime/devices/shared_library.hpp"

namespace weft {

struct NvshmemCalls {
  // Each structure starts with its version and its size.
  static constexpr int first_version = 1 << 16;
  struct Id {
    int version = first_version + 128;
    std::array<char, 124> content{};
  };
  struct Attributes {
    int version = first_version + 144;
    void* unused_communicator = nullptr;
    int arguments_version = first_version + 128;
    alignas(void*) int id_version = first_version + 24;
    const Id* id = nullptr;
    int rank = 0;
    int ranks = 0;
    std::array<char, 96> padding{};
  };
  static constexpr unsigned start_with_id = 1 << 3;
  static constexpr int set = 9;
  static constexpr int at_least = 5;

  SharedLibrary library;
  int (*make_id)(void* id) = library["nvshmemx_get_uniqueid"];
  int (*start)(unsigned flags, void* attributes) = library["nvshmemx_hostlib_init_attr"];
  void (*stop)() = library["nvshmemx_hostlib_finalize"];
  void* (*allocate_zeroed)(std::size_t count, std::size_t bytes) = library["nvshmem_calloc"];
  void (*release)(void* memory) = library["nvshmem_free"];
  // Null unless this GPU can store into that rank's memory.
  void* (*address_on)(const void* memory, int rank) = library["nvshmem_ptr"];
  void (*put)(void* to, const void* from, std::size_t bytes, void* counter, std::uint64_t value,
              int operation, int rank, void* stream) = library["nvshmemx_putmem_signal_on_stream"];
  void (*signal)(void* counter, std::uint64_t value, int operation, int rank,
                 void* stream) = library["nvshmemx_signal_op_on_stream"];
  void (*wait)(void* counter, int comparison, std::uint64_t value,
               void* stream) = library["nvshmemx_signal_wait_until_on_stream"];
};

}  // namespace weft
