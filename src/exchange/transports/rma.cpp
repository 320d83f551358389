// MPI's one-sided puts into the receiver's window, with two ways to tell that they have landed.
#include <algorithm>

#include "exchange/peers.hpp"
#include "exchange/transports/counted_puts.hpp"
#include "exchange/transports/handles.hpp"
#include "exchange/transports/host.hpp"
#include "exchange/transports/mailboxes.hpp"
#include "exchange/transports/staging.hpp"
#include "ranks/kept.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

void put_into(const Window& window, const std::byte* from, const Message& message,
              std::size_t place) {
  constexpr std::size_t piece = std::size_t{1} << 30;
  for (std::size_t done = 0; done < message.bytes; done += piece) {
    const auto count = static_cast<int>(std::min(piece, message.bytes - done));
    MPI_Put(from + done, count, MPI_BYTE, message.rank, static_cast<MPI_Aint>(place + done), count,
            MPI_BYTE, window.get());
  }
}

// Post, start, complete and wait.
struct Epochs {
  MPI_Win window;
  MPI_Group senders;
  MPI_Group receivers;

  void open() const {
    if (senders != MPI_GROUP_NULL) MPI_Win_post(senders, 0, window);
  }
  void close() const {
    if (senders != MPI_GROUP_NULL) MPI_Win_wait(window);
  }
  template <class Work>
  void access(const Work& work) const {
    if (receivers == MPI_GROUP_NULL) return;
    MPI_Win_start(receivers, 0, window);
    work();
    MPI_Win_complete(window);
  }
  // The window is open, and closes only after one more round, which is empty.
  void end(bool has_sent) {
    if (has_sent) close(), open();
    access([] {});
    close();
    for (MPI_Group* group : {&senders, &receivers}) {
      if (*group != MPI_GROUP_NULL) MPI_Group_free(group);
    }
  }
};

// A rank opens its window again as soon as it has emptied it, so that senders seldom wait.
class SynchronisedPuts : public Protocol {
 public:
  SynchronisedPuts(const MessagePlan& plan, const Communicator& ranks)
      : window_(ranks, Mailboxes::bytes_for(plan), Window::Reach::puts_from_all),
        boxes_(plan, ranks, window_.displacement()),
        epochs_{window_.get(), group_of(plan.receives), group_of(plan.sends)} {
    epochs_.open();
  }
  ~SynchronisedPuts() override {
    when_in_step([epochs = epochs_, has_sent = has_sent_]() mutable { epochs.end(has_sent); });
  }

  void send(const std::byte* outgoing) override {
    epochs_.access([&] {
      for (const auto& box : boxes_.out) {
        put_into(window_, outgoing + box.offset, box.message, box.their_landing);
      }
    });
    has_sent_ = true;
  }

  void receive(Inbox& inbox) override {
    epochs_.close();
    for (std::size_t i = 0; i < boxes_.in.size(); ++i) {
      inbox.deliver(i, window_.data() + boxes_.in[i].landing);
    }
    epochs_.open();
    has_sent_ = false;
  }

 private:
  [[nodiscard]] MPI_Group group_of(const std::vector<Message>& messages) const {
    if (messages.empty()) return MPI_GROUP_NULL;
    std::vector<int> ranks(messages.size());
    std::ranges::transform(messages, ranks.begin(), &Message::rank);
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Group some = MPI_GROUP_NULL;
    MPI_Win_get_group(window_.get(), &all);
    MPI_Group_incl(all, static_cast<int>(ranks.size()), ranks.data(), &some);
    MPI_Group_free(&all);
    return some;
  }

  Window window_;
  Mailboxes boxes_;
  Epochs epochs_;
  bool has_sent_ = false;
};

// A window that every rank may write to at any time.
class OpenWindow : public OneSidedMemory {
 public:
  OpenWindow(const Communicator& ranks, std::size_t bytes)
      : window_(ranks, bytes, Window::Reach::puts_from_all) {
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window_.get());
  }
  ~OpenWindow() override {
    when_in_step([window = window_.get()] { MPI_Win_unlock_all(window); });
  }

  [[nodiscard]] std::byte* data() const override { return window_.data(); }
  [[nodiscard]] std::size_t displacement() const override { return window_.displacement(); }
  bool put(const std::byte* from, const Mailboxes::Outbox& box, std::uint64_t /*round*/) override {
    put_into(window_, from, box.message, box.their_landing);
    return false;
  }
  void signal(const std::uint64_t& value, int rank, std::size_t place) override {
    complete(rank);  // Puts and atomics are not ordered otherwise.
    MPI_Accumulate(&value, 1, MPI_UINT64_T, rank, static_cast<MPI_Aint>(place), 1, MPI_UINT64_T,
                   MPI_REPLACE, window_.get());
  }
  void complete(int rank) override { MPI_Win_flush(rank, window_.get()); }
  void synchronize() override { MPI_Win_sync(window_.get()); }

 private:
  Window window_;
};

std::string obstacle_to_window(const Communicator& ranks, bool is_polled) {
  if (ranks.size() == 1) return "";  // A lone rank starts MPI without its networks.
  const Window probe(ranks, 0, Window::Reach::puts_from_all);
  int* model = nullptr;
  int is_known = 0;
  MPI_Win_get_attr(probe.get(), MPI_WIN_MODEL, static_cast<void*>(&model), &is_known);
  if (!is_polled || (is_known != 0 && *model == MPI_WIN_UNIFIED)) return "";
  return "this MPI library keeps two copies of a window, so its counters cannot be watched";
}

}  // namespace

std::string obstacle_to_rma_sync(Engine& engine) { return obstacle_to_window(engine.ranks, false); }

std::string obstacle_to_rma_atomic(Engine& engine) {
  return obstacle_to_window(engine.ranks, true);
}

std::unique_ptr<Transport> make_rma_sync_transport(Engine& engine, const MessagePlan& plan) {
  return stage_through_host(engine, plan, std::make_unique<SynchronisedPuts>(plan, engine.ranks));
}

std::unique_ptr<Transport> make_rma_atomic_transport(Engine& engine, const MessagePlan& plan) {
  return make_counted_puts(engine, plan,
                           std::make_unique<OpenWindow>(engine.ranks, Mailboxes::bytes_for(plan)));
}

}  // namespace weft
