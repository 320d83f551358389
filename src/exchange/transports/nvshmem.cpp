// A put, a signal and an acknowledgement for each pair, all queued on streams by NVSHMEM.
#include "exchange/transports/nvshmem.hpp"

#include "base/errors.hpp"
#include "exchange/copier.hpp"
#include "exchange/peers.hpp"
#include "exchange/transports/gpu.hpp"
#include "exchange/transports/mailboxes.hpp"
#include "exchange/transports/neighbour_streams.hpp"
#include "ranks/kept.hpp"

namespace weft {
namespace {

struct Nvshmem : NvshmemCalls {
  std::shared_ptr<void> session;
};

// One plan's symmetric memory. It holds the mailboxes and then room for the outgoing messages,
// since a network can read only what NVSHMEM has registered.
class SymmetricMail {
 public:
  SymmetricMail(Engine& engine, const MessagePlan& plan)
      : device_(*engine.device),
        nvshmem_(*static_cast<Nvshmem*>(kept_slot(engine.ranks, "nvshmem").get())),
        boxes_(plan, engine.ranks),
        staging_(engine.ranks.max(Mailboxes::bytes_for(plan) + 255) / 256 * 256),
        memory_(static_cast<std::byte*>(nvshmem_.allocate_zeroed(
            1, staging_ + engine.ranks.max(offsets_of(plan.sends).back())))) {
    if (engine.ranks.any(memory_ == nullptr)) {
      throw SharedError("the symmetric heap is too small: raise NVSHMEM_SYMMETRIC_SIZE");
    }
  }
  SymmetricMail(const SymmetricMail&) = delete;
  SymmetricMail& operator=(const SymmetricMail&) = delete;
  ~SymmetricMail() {
    if (is_unwinding()) return;
    device_.synchronize();
    nvshmem_.release(memory_);
  }

  [[nodiscard]] const Mailboxes& boxes() const { return boxes_; }
  [[nodiscard]] std::byte* staging() const { return memory_ + staging_; }
  // Null unless this GPU's kernels can store there.
  [[nodiscard]] std::byte* landing_of(const Mailboxes::Outbox& box) const {
    return static_cast<std::byte*>(
        nvshmem_.address_on(memory_ + box.their_landing, box.message.rank));
  }
  void begin_round() { ++round_; }

  // These queue their work on a stream.
  void await_room(const Mailboxes::Outbox& box, void* stream) const {
    nvshmem_.wait(memory_ + box.read, Nvshmem::at_least, round_ - 1, stream);
  }
  void put_staged(const Mailboxes::Outbox& box, void* stream) const {
    nvshmem_.put(memory_ + box.their_landing, staging() + box.offset, box.message.bytes,
                 memory_ + box.their_landed, round_, Nvshmem::set, box.message.rank, stream);
  }
  void signal_landing(const Mailboxes::Outbox& box, void* stream) const {
    nvshmem_.signal(memory_ + box.their_landed, round_, Nvshmem::set, box.message.rank, stream);
  }
  template <class Read>
  void receive(const Mailboxes::Inbox& box, void* stream, const Read& read) const {
    nvshmem_.wait(memory_ + box.landed, Nvshmem::at_least, round_, stream);
    read(memory_ + box.landing);
    nvshmem_.signal(memory_ + box.their_read, round_, Nvshmem::set, box.message.rank, stream);
  }

 private:
  Device& device_;
  const Nvshmem& nvshmem_;
  Mailboxes boxes_;
  std::size_t staging_;
  std::byte* memory_;
  std::uint64_t round_ = 0;
};

// All on the side stream.
class StreamedPuts : public GpuTransport {
 public:
  StreamedPuts(Engine& engine, const MessagePlan& plan)
      : GpuTransport(engine), mail_(engine, plan), sent_bytes_(offsets_of(plan.sends).back()) {}

 private:
  void carry(const std::byte* outgoing, std::byte* incoming) override {
    mail_.begin_round();
    copy(mail_.staging(), outgoing, sent_bytes_);
    for (const auto& box : mail_.boxes().out) {
      mail_.await_room(box, stream());
      mail_.put_staged(box, stream());
    }
    for (const auto& box : mail_.boxes().in) {
      mail_.receive(box, stream(), [&](const std::byte* landed) {
        copy(incoming + box.offset, landed, box.message.bytes);
      });
    }
  }

  SymmetricMail mail_;
  std::size_t sent_bytes_;
};

// Each neighbour has a stream. Where GPUs reach each other's memory, as within a node, the kernel
// that packs a message is also its put. Elsewhere it packs where the network reads.
class FusedPuts : public Transport {
 public:
  FusedPuts(Engine& engine, const MessagePlan& plan)
      : device_(dynamic_cast<GpuDevice&>(*engine.device)),
        mail_(engine, plan),
        streams_(device_.driver(), plan) {}

  void start(const void* outgoing) override {
    Copier copier(device_, outgoing, nullptr);
    pack_and_start(copier, {});
  }
  void finish(void* incoming) override {
    Copier copier(device_, nullptr, incoming);
    finish_and_unpack(copier, {});
  }

  void pack_and_start(Packer& packer, std::span<std::byte> /*outgoing*/) override {
    mail_.begin_round();
    streams_.fork();
    for (const auto& box : mail_.boxes().out) {
      streams_.queue(box.message.rank, [&](void* stream) {
        const std::size_t end = box.offset + box.message.bytes;
        mail_.await_room(box, stream);
        if (std::byte* landing = mail_.landing_of(box)) {
          packer.pack(box.offset, end, landing);
          mail_.signal_landing(box, stream);
        } else {
          packer.pack(box.offset, end, mail_.staging() + box.offset);
          mail_.put_staged(box, stream);
        }
      });
    }
  }

  void finish_and_unpack(Packer& packer, std::span<std::byte> /*incoming*/) override {
    for (const auto& box : mail_.boxes().in) {
      streams_.queue(box.message.rank, [&](void* stream) {
        mail_.receive(box, stream, [&](const std::byte* landed) {
          packer.unpack(box.offset, box.offset + box.message.bytes, landed);
        });
      });
    }
    streams_.join();
  }

 private:
  GpuDevice& device_;
  SymmetricMail mail_;
  NeighbourStreams streams_;
};

}  // namespace

// The session outlives any one engine, so it holds on to the GPU's context.
void start_nvshmem(Engine& engine, const SharedLibrary& library) {
  const Communicator& ranks = engine.ranks;
  std::shared_ptr<Nvshmem> nvshmem;
  Nvshmem::Id id;
  ranks.together([&] {
    if (!library) throw Unavailable("libnvshmem_host.so.3 was not found");
    nvshmem = std::make_shared<Nvshmem>(NvshmemCalls{library});
    if (ranks.is_root() && nvshmem->make_id(&id) != 0) throw Unavailable("NVSHMEM cannot start");
  });
  id = from_root(id, ranks);
  Nvshmem::Attributes attributes{.id = &id, .rank = ranks.rank(), .ranks = ranks.size()};
  if (ranks.any(nvshmem->start(Nvshmem::start_with_id, &attributes) != 0)) {
    throw SharedError("NVSHMEM cannot join these ranks");
  }
  const auto context = dynamic_cast<GpuDevice&>(*engine.device).driver().context();
  nvshmem->session = {nullptr, [stop = nvshmem->stop, context](void*) { stop(); }};
  kept_slot(ranks, "nvshmem") = nvshmem;
}

std::string obstacle_to_nvshmem(Engine& engine) {
  if (kept_slot(engine.ranks, "nvshmem")) return "";
  if (engine.device->name() != "cuda") return "it needs an NVIDIA GPU";
  if (!engine.ranks.is_world()) return "it needs the whole job to itself";
  start_nvshmem(engine, SharedLibrary({"libnvshmem_host.so.3"},
                                      toolkit_folders({"NVSHMEM_HOME"}, "/usr/local/nvshmem")));
  return "";
}

std::unique_ptr<Transport> make_nvshmem_transport(Engine& engine, const MessagePlan& plan) {
  return std::make_unique<StreamedPuts>(engine, plan);
}

std::unique_ptr<Transport> make_fused_nvshmem_transport(Engine& engine, const MessagePlan& plan) {
  return std::make_unique<FusedPuts>(engine, plan);
}

}  // namespace weft
