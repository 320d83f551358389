// A mock of libtofucom. It writes a put's target as early as it can, at times reports its departure
// late, has few and short queues, and refuses what the hardware would.
#include "exchange/transports/utofu.hpp"

#include <algorithm>
#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <span>

#include "exchange/mocks/post.hpp"
#include "exchange/mocks/utofu.hpp"
#include "runtime/mocks/gpu.hpp"

using namespace weft;
using namespace weft::test;

// The values and the layout of Fujitsu's utofu.h, version 1.0, which is include/utofu.h in its
// repository fujitsu/tofu. The mock knows only these, and weft's are checked against them.
namespace fujitsu {

constexpr int success = 0;
constexpr int err_not_found = -1;
constexpr int err_busy = -4;
constexpr int err_full = -6;
constexpr int err_not_available = -7;
constexpr unsigned long vcq_flag_thread_safe = 0x1;
constexpr unsigned long onesided_flag_remote_mrq_notice = 0x4;
constexpr unsigned long onesided_flag_cache_injection = 0x20;
constexpr unsigned long onesided_flag_tcq_notice = 0x4000;
constexpr std::uint8_t mrq_type_rmt_put = 1;

using TniId = std::uint16_t;
using VcqHdl = std::uintptr_t;
using VcqId = std::uint64_t;
using Stadd = std::uint64_t;

struct MrqNotice {
  std::uint8_t notice_type;
  VcqId vcq_id;
  std::uint64_t edata;
  std::uint64_t rmt_value;
  Stadd lcl_stadd;
  Stadd rmt_stadd;
  std::array<std::uint64_t, 2> reserved;
};

}  // namespace fujitsu

using namespace fujitsu;

static_assert(UtofuCalls::success == success && UtofuCalls::not_found == err_not_found);
static_assert(UtofuCalls::busy == err_busy && UtofuCalls::full == err_full);
static_assert(UtofuCalls::not_available == err_not_available);
static_assert(UtofuCalls::thread_safe == vcq_flag_thread_safe);
static_assert(UtofuCalls::notify_target == onesided_flag_remote_mrq_notice);
static_assert(UtofuCalls::inject_into_cache == onesided_flag_cache_injection);
static_assert(UtofuCalls::notify_sender == onesided_flag_tcq_notice);
static_assert(UtofuCalls::remote_put == mrq_type_rmt_put);
static_assert(sizeof(UtofuCalls::Notice) == sizeof(MrqNotice));
static_assert(offsetof(UtofuCalls::Notice, tag) == offsetof(MrqNotice, edata));

namespace {

constexpr std::size_t queue_length = 3;
constexpr VcqId has_path = VcqId{1} << 63;

struct Put {
  VcqId target;
  Stadd to;
  std::uint64_t tag;
  unsigned long flags;
};

// Until it is reported, the hardware may still be reading the source.
struct Departure {
  const char* source;
  std::vector<char> content;
  void* note;
  bool may_be_withheld;
  int polls_to_come;
};

struct Queue {
  TniId interface = 0;
  std::map<Stadd, std::span<char>> memory;
  std::deque<Departure> departures;
  std::deque<std::uint64_t> arrivals;

  [[nodiscard]] char* find(Stadd place, std::size_t bytes) const {
    const auto region = memory.find(place >> 32 << 32);
    const std::size_t offset = place & 0xffffffff;
    require(region != memory.end() && offset + bytes <= region->second.size(),
            "a put must stay within memory that its queue has registered");
    return &region->second[offset];
  }
};

MockTofu state;
std::mutex lock;
std::map<VcqHdl, Queue> queues;
std::uint64_t things_made = 0;
Post<Put, 7001> post;
std::vector<std::pair<Put, std::vector<char>>> unposted;  // Only the first thread may call MPI.

void land(const Put& put, const char* payload, std::size_t bytes) {
  Queue& target = queues.at(put.target >> 16);
  char* place = target.find(put.to, bytes);
  std::memcpy(place, payload, bytes);
  if ((put.flags & onesided_flag_remote_mrq_notice) != 0) target.arrivals.push_back(put.tag);
  if ((put.flags & onesided_flag_cache_injection) == 0) return;
  require(reinterpret_cast<std::uintptr_t>(place) % 256 == 0, "injection takes whole cache lines");
  ++state.puts_into_cache;
}

void post_puts() {
  for (const auto& [put, content] : std::exchange(unposted, {})) {
    post.send(static_cast<int>(put.target & 0xffff), put, content.data(), content.size());
  }
}

}  // namespace

extern "C" {

MockTofu* weft_mock_tofu() { return &state; }

int utofu_get_onesided_tnis(TniId** list, std::size_t* count) {
  *list = static_cast<TniId*>(std::calloc(state.room.size(), sizeof(TniId)));
  *count = 0;
  for (const auto& [interface, room] : state.room) (*list)[(*count)++] = interface;
  return success;
}

int utofu_create_vcq(TniId where, unsigned long flags, VcqHdl* made) {
  require(flags == vcq_flag_thread_safe, "a queue must be safe for threads");
  if (state.room.at(where) == 0) return err_full;
  --state.room[where];
  queues[*made = ++things_made] = {.interface = where};
  return success;
}

int utofu_free_vcq(VcqHdl queue) {
  require(queues.at(queue).memory.empty(), "memory must be freed before its queue");
  ++state.room[queues.extract(queue).mapped().interface];
  return success;
}

int utofu_query_vcq_id(VcqHdl queue, VcqId* id) { return answer(id, queue << 16 | own_rank()); }

int utofu_set_vcq_id_path(VcqId* id, std::uint8_t* /*coordinates*/) {
  return answer(id, *id | has_path);
}

int utofu_reg_mem(VcqHdl queue, void* memory, std::size_t bytes, unsigned long /*flags*/,
                  Stadd* place) {
  queues.at(queue).memory[*place = ++things_made << 32] = {static_cast<char*>(memory), bytes};
  return success;
}

int utofu_dereg_mem(VcqHdl handle, Stadd place, unsigned long /*flags*/) {
  Queue& queue = queues.at(handle);
  const std::span<char> freed = queue.memory.extract(place).mapped();
  for (const Departure& put : queue.departures) {
    require(put.source < freed.data() || put.source >= freed.data() + freed.size(),
            "memory must stay registered until its puts have left");
  }
  return success;
}

int utofu_put(VcqHdl handle, VcqId target, Stadd from, Stadd to, std::size_t bytes,
              std::uint64_t tag, unsigned long flags, void* note) {
  const std::lock_guard locked(lock);
  require(bytes < 1 << 24 && tag < 256, "a put is under 16 MiB, with a tag of 8 bits");
  require((target & has_path) != 0, "a target needs a path");
  require((flags & onesided_flag_tcq_notice) != 0,
          "only puts that report their leaving are mocked");
  Queue& queue = queues.at(handle);
  if (queue.departures.size() == queue_length) return err_busy;
  const char* source = queue.find(from, bytes);
  const std::vector content(source, source + bytes);
  unposted.push_back({{target ^ has_path, to, tag, flags}, content});
  queue.departures.push_back(
      {source, content, note, state.withholds_departures, ++things_made % 37 == 0 ? 200 : 0});
  ++state.unreported_puts;
  return success;
}

int utofu_poll_tcq(VcqHdl handle, unsigned long /*flags*/, void** note) {
  std::deque<Departure>& departures = queues.at(handle).departures;
  if (departures.empty()) return err_not_found;
  Departure& put = departures.front();
  if ((put.may_be_withheld && state.withholds_departures) || put.polls_to_come-- > 0) {
    return err_not_found;
  }
  require(std::memcmp(put.source, put.content.data(), put.content.size()) == 0,
          "a put's source must stay as it is until its departure is reported");
  *note = put.note;
  departures.pop_front();
  --state.unreported_puts;
  return success;
}

int utofu_poll_mrq(VcqHdl handle, unsigned long /*flags*/, MrqNotice* notice) {
  post_puts();
  post.receive(land);
  std::deque<std::uint64_t>& arrivals = queues.at(handle).arrivals;
  if (arrivals.empty()) return err_not_found;
  *notice = {.notice_type = mrq_type_rmt_put, .edata = arrivals.front()};
  arrivals.pop_front();
  return success;
}
}

WEFT_CHECK_CALL(UtofuCalls::list_interfaces, utofu_get_onesided_tnis);
WEFT_CHECK_CALL(UtofuCalls::make_queue, utofu_create_vcq);
WEFT_CHECK_CALL(UtofuCalls::free_queue, utofu_free_vcq);
WEFT_CHECK_CALL(UtofuCalls::identify, utofu_query_vcq_id);
WEFT_CHECK_CALL(UtofuCalls::set_path, utofu_set_vcq_id_path);
WEFT_CHECK_CALL(UtofuCalls::enlist, utofu_reg_mem);
WEFT_CHECK_CALL(UtofuCalls::delist, utofu_dereg_mem);
WEFT_CHECK_CALL(UtofuCalls::put, utofu_put);
WEFT_CHECK_CALL(UtofuCalls::poll_departures, utofu_poll_tcq);
