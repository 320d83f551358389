// Noticed puts over uTofu. A node has few queues, so a plan owns only the one that it receives on,
// and all plans inject through one for each thread.
#include "exchange/transports/utofu.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <deque>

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

  OwnQueue new_queue() {
    Queue queue = 0;
    check(make_queue(interfaces_[turn_++ % interfaces_.size()], thread_safe, &queue),
          "make a queue");
    return {new Queue(queue), [release = free_queue](const Queue* made) {
              release(*made);
              delete made;
            }};
  }
  OwnQueue injector(std::size_t lane) {
    while (injectors_.size() <= lane) injectors_.push_back(new_queue());
    return injectors_[lane];
  }

 private:
  std::size_t turn_;
  std::vector<Interface> interfaces_;
  std::vector<OwnQueue> injectors_;
};

// Memory as one queue knows it.
struct Registered {
  Registered(const Tofu& calls, Tofu::OwnQueue with, std::span<std::byte> memory)
      : tofu(calls), queue(std::move(with)) {
    check(tofu.enlist(*queue, memory.data(), memory.size(), 0, &base), "register memory");
  }
  Registered(const Registered&) = delete;
  Registered& operator=(const Registered&) = delete;
  ~Registered() { tofu.delist(*queue, base, 0); }

  const Tofu& tofu;
  Tofu::OwnQueue queue;
  Tofu::Place base = 0;
  int in_flight = 0;
};

class TofuPort : public Port {
 public:
  TofuPort(Tofu& tofu, std::span<std::byte> memory, int lanes)
      : tofu_(tofu), landing_(tofu, tofu.new_queue(), memory), address_{.base = landing_.base} {
    check(tofu.identify(*landing_.queue, &address_.key), "name a queue");
    for (int lane = 0; lane < lanes; ++lane) lanes_.emplace_back(tofu, tofu.injector(lane), memory);
  }

  [[nodiscard]] Address address() const override { return address_; }
  [[nodiscard]] Limits limits() const override { return {Tofu::largest_put, Tofu::highest_tag}; }

  void connect(const Address& peer) override {
    check(tofu_.set_path(&peers_.emplace_back(peer).key, nullptr), "find a path to another rank");
  }

  bool try_put(int lane, const Put& put) override {
    Registered& source = lanes_[lane];
    const Address& peer = peers_[put.peer];
    const int status =
        tofu_.put(*source.queue, peer.key, source.base + put.from, peer.base + put.to, put.bytes,
                  put.tag, Tofu::notify_target | Tofu::notify_sender, &source.in_flight);
    if (status == Tofu::busy) return false;
    check(status, "put");
    ++source.in_flight;
    return true;
  }

  // A departure may be another plan's, so each names the count that it belongs to.
  bool is_drained() override {
    for (const Registered& lane : lanes_) {
      void* count = nullptr;
      while (is_found(tofu_.poll_departures(*lane.queue, 0, &count))) --*static_cast<int*>(count);
      // A put that fails at its target is reported in the sender's own queue of arrivals.
      Tofu::Notice failure{};
      is_found(tofu_.poll_arrivals(*lane.queue, 0, &failure));
    }
    return std::ranges::all_of(lanes_, [](const Registered& lane) { return lane.in_flight == 0; });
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

OpenPort tofu_ports(const Communicator& ranks) {
  return [ranks](std::span<std::byte> memory, int lanes) {
    return std::make_unique<TofuPort>(tofu_of(ranks), memory, lanes);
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

}  // namespace weft
