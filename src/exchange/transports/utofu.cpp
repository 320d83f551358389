// Noticed puts over uTofu. A node has few queues, so a plan owns only the one that it receives on,
// and all plans inject through one for each thread.
#include "exchange/transports/utofu.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "exchange/peers.hpp"
#include "exchange/transports/host.hpp"
#include "exchange/transports/noticed_puts.hpp"
#include "ranks/kept.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

void check(int status, const char* what) {
  if (status == UtofuCalls::success) return;
  throw Unavailable(fmt::format("uTofu cannot {}: error {}", what, status));
}

class Tofu : public UtofuCalls {
 public:
  using OwnQueue = std::shared_ptr<const Queue>;

  // A node's ranks start on different interfaces.
  Tofu(const SharedLibrary& loaded, int rank) : UtofuCalls{loaded}, turn_(rank) {
    Interface* list = nullptr;
    std::size_t count = 0;
    check(list_interfaces(&list, &count), "list its interfaces");
    interfaces_.assign(list, list + count);
    std::free(list);
    if (count == 0) throw Unavailable("this node has no Tofu interface");
  }

  // Null if every interface is full.
  OwnQueue new_queue() {
    for (std::size_t tried = 0; tried < interfaces_.size(); ++tried) {
      Queue queue = 0;
      const int status = make_queue(interfaces_[turn_++ % interfaces_.size()], thread_safe, &queue);
      if (status == full || status == not_available) continue;
      check(status, "make a queue");
      return {new Queue(queue), [release = free_queue](const Queue* made) {
                release(*made);
                delete made;
              }};
    }
    return nullptr;
  }
  // As many of them as there is room for.
  std::span<const OwnQueue> injectors(std::size_t wanted) {
    while (injectors_.size() < wanted) {
      OwnQueue queue = new_queue();
      if (!queue) break;
      injectors_.push_back(std::move(queue));
    }
    return std::span(injectors_).first(std::min(wanted, injectors_.size()));
  }

 private:
  std::size_t turn_;
  std::vector<Interface> interfaces_;
  std::vector<OwnQueue> injectors_;
};

[[noreturn]] void refuse_for_want_of_queues() {
  throw Unavailable("no Tofu interface has room for another queue");
}

// Memory as one queue knows it.
struct Registered {
  Registered(const Tofu& calls, Tofu::OwnQueue with, std::span<std::byte> memory)
      : tofu(calls), queue(std::move(with)) {
    if (!queue) refuse_for_want_of_queues();
    check(tofu.enlist(*queue, memory.data(), memory.size(), 0, &base), "register memory");
  }
  Registered(const Registered&) = delete;
  Registered& operator=(const Registered&) = delete;
  ~Registered() {
    while (in_flight[0] + in_flight[1] > 0 && count_departures() == Tofu::not_found) {
      let_others_progress();
    }
    tofu.delist(*queue, base, 0);
  }

  // A departure may be another plan's, so each names the count that it belongs to. Gives the status
  // with which they end.
  [[nodiscard]] int count_departures() const {
    for (void* count = nullptr;; --*static_cast<int*>(count)) {
      const int status = tofu.poll_departures(*queue, 0, &count);
      if (status != Tofu::success) return status;
    }
  }

  const Tofu& tofu;
  Tofu::OwnQueue queue;
  Tofu::Place base = 0;
  std::array<int, 2> in_flight{};  // From each send buffer.
};

class TofuPort : public Port {
 public:
  TofuPort(Tofu& tofu, std::span<std::byte> memory, int lanes, Tofu::Flags flags)
      : tofu_(tofu),
        flags_(flags | Tofu::notify_target | Tofu::notify_sender),
        landing_(tofu, tofu.new_queue(), memory),
        address_{.base = landing_.base} {
    check(tofu.identify(*landing_.queue, &address_.key), "name a queue");
    for (const auto& queue : tofu.injectors(lanes)) lanes_.emplace_back(tofu, queue, memory);
    if (lanes_.empty()) refuse_for_want_of_queues();
  }

  [[nodiscard]] Address address() const override { return address_; }
  [[nodiscard]] Limits limits() const override {
    return {.bytes = Tofu::largest_put,
            .highest_tag = Tofu::highest_tag,
            .lanes = static_cast<int>(lanes_.size()),
            .needs_polling = false};
  }

  void connect(const Address& peer) override {
    check(tofu_.set_path(&peers_.emplace_back(peer).key, nullptr), "find a path to another rank");
  }

  bool try_put(int lane, const Put& put) override {
    Registered& source = lanes_[lane];
    const Address& peer = peers_[put.peer];
    const int status =
        tofu_.put(*source.queue, peer.key, source.base + put.from, peer.base + put.to, put.bytes,
                  put.tag, flags_, &source.in_flight[put.buffer]);
    if (status == Tofu::busy) return false;
    check(status, "put");
    ++source.in_flight[put.buffer];
    return true;
  }

  bool is_drained(std::size_t buffer) override {
    for (const Registered& lane : lanes_) {
      is_found(lane.count_departures());
      // A put that fails at its target is reported in the sender's own queue of arrivals.
      Tofu::Notice failure{};
      is_found(tofu_.poll_arrivals(*lane.queue, 0, &failure));
    }
    return std::ranges::all_of(lanes_,
                               [&](const Registered& lane) { return lane.in_flight[buffer] == 0; });
  }

  std::optional<std::uint64_t> next_notice() override {
    Tofu::Notice notice{};
    while (is_found(tofu_.poll_arrivals(*landing_.queue, 0, &notice))) {
      if (notice.type == Tofu::remote_put) return notice.tag;
    }
    return std::nullopt;
  }

 private:
  static bool is_found(int status) {
    if (status == Tofu::not_found) return false;
    check(status, "complete a put");
    return true;
  }

  const Tofu& tofu_;
  Tofu::Flags flags_;
  Registered landing_;
  Address address_;
  std::deque<Registered> lanes_;
  std::vector<Address> peers_;
};

Tofu& tofu_of(const Communicator& ranks,
              const SharedLibrary& library = SharedLibrary({"libtofucom.so"})) {
  return kept<Tofu>(ranks, "utofu", [&] {
    if (!library) throw Unavailable("libtofucom.so was not found");
    return std::make_unique<Tofu>(library, ranks.rank());
  });
}

OpenPort tofu_ports(const Communicator& ranks, Tofu::Flags flags = 0) {
  return [ranks, flags](std::span<std::byte> memory, int lanes) {
    return std::make_unique<TofuPort>(tofu_of(ranks), memory, lanes, flags);
  };
}

}  // namespace

void load_utofu(Engine& engine, const SharedLibrary& library) { tofu_of(engine.ranks, library); }

std::string obstacle_to_utofu(Engine& engine) {
  engine.ranks.together([&] { tofu_of(engine.ranks); });
  try_ports(engine, tofu_ports(engine.ranks));
  return "";
}

std::unique_ptr<Transport> make_utofu_transport(Engine& engine, const MessagePlan& plan) {
  return make_noticed_puts(engine, plan, tofu_ports(engine.ranks));
}

std::unique_ptr<Transport> make_utofu_cached_transport(Engine& engine, const MessagePlan& plan) {
  return make_noticed_puts(engine, plan, tofu_ports(engine.ranks, Tofu::inject_into_cache));
}

}  // namespace weft
