// The part of Fujitsu's uTofu library that weft calls.
#pragma once

#include <array>
#include <cstdint>

#include "runtime/devices/shared_library.hpp"

namespace weft {

// A queue is a virtual control queue (VCQ), and a place a steering address (STADD).
struct UtofuCalls {
  using Interface = std::uint16_t;
  using Queue = std::uintptr_t;
  using QueueId = std::uint64_t;
  using Place = std::uint64_t;
  using Flags = unsigned long;

  struct Notice {
    std::uint8_t type;
    QueueId sender;
    std::uint64_t tag;
    std::array<std::uint64_t, 5> rest;
  };
  static_assert(sizeof(Notice) == 64);

  static constexpr int success = 0;
  static constexpr int not_found = -1;
  static constexpr int busy = -4;
  static constexpr int full = -6;
  static constexpr int not_available = -7;
  static constexpr Flags thread_safe = 1;
  static constexpr Flags notify_target = 1 << 2;
  static constexpr Flags inject_into_cache = 1 << 5;
  static constexpr Flags notify_sender = 1 << 14;
  static constexpr std::uint8_t remote_put = 1;
  static constexpr std::size_t largest_put = (1 << 24) - 256;
  static constexpr std::uint64_t highest_tag = 255;

  SharedLibrary library;
  int (*list_interfaces)(Interface** list, std::size_t* count) = library["utofu_get_onesided_tnis"];
  int (*make_queue)(Interface where, Flags flags, Queue* made) = library["utofu_create_vcq"];
  int (*free_queue)(Queue queue) = library["utofu_free_vcq"];
  int (*identify)(Queue queue, QueueId* id) = library["utofu_query_vcq_id"];
  int (*set_path)(QueueId* id, std::uint8_t* coordinates) = library["utofu_set_vcq_id_path"];
  int (*enlist)(Queue queue, void* memory, std::size_t bytes, Flags flags,
                Place* place) = library["utofu_reg_mem"];
  int (*delist)(Queue queue, Place place, Flags flags) = library["utofu_dereg_mem"];
  int (*put)(Queue queue, QueueId target, Place from, Place to, std::size_t bytes,
             std::uint64_t tag, Flags flags, void* note) = library["utofu_put"];
  int (*poll_departures)(Queue queue, Flags flags, void** note) = library["utofu_poll_tcq"];
  int (*poll_arrivals)(Queue queue, Flags flags, Notice* notice) = library["utofu_poll_mrq"];
};

}  // namespace weft
