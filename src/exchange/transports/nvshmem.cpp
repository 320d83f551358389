// A put, a signal and an acknowledgement for each pair, all queued on a stream by NVSHMEM.
#include "exchange/transports/nvshmem.hpp"

#include "base/errors.hpp"
#include "exchange/peers.hpp"
#include "exchange/transports/gpu.hpp"
#include "exchange/transports/mailboxes.hpp"
#include "ranks/kept.hpp"

namespace weft {
namespace {

struct Nvshmem : NvshmemCalls {
  std::shared_ptr<void> session;
};

// The symmetric memory holds the mailboxes and then a copy of the outgoing messages, since a
// network can read only what NVSHMEM has registered.
class StreamedPuts : public GpuTransport {
 public:
  StreamedPuts(Engine& engine, const MessagePlan& plan)
      : GpuTransport(engine),
        nvshmem_(*static_cast<Nvshmem*>(kept_slot(engine.ranks, "nvshmem").get())),
        boxes_(plan, engine.ranks),
        staging_(engine.ranks.max(Mailboxes::bytes_for(plan) + 255) / 256 * 256),
        sent_bytes_(offsets_of(plan.sends).back()),
        memory_(static_cast<std::byte*>(
            nvshmem_.allocate_zeroed(1, staging_ + engine.ranks.max(sent_bytes_)))) {
    if (engine.ranks.any(memory_ == nullptr)) {
      throw SharedError("the symmetric heap is too small: raise NVSHMEM_SYMMETRIC_SIZE");
    }
  }
  ~StreamedPuts() override {
    if (is_unwinding()) return;
    await_stream();
    nvshmem_.release(memory_);
  }

 private:
  void carry(const std::byte* outgoing, std::byte* incoming) override {
    copy(memory_ + staging_, outgoing, sent_bytes_);
    for (const auto& box : boxes_.out) {
      nvshmem_.wait(memory_ + box.read, Nvshmem::at_least, rounds_, stream());
      nvshmem_.put(memory_ + box.their_landing, memory_ + staging_ + box.offset, box.message.bytes,
                   memory_ + box.their_landed, rounds_ + 1, Nvshmem::set, box.message.rank,
                   stream());
    }
    ++rounds_;
    for (const auto& box : boxes_.in) {
      nvshmem_.wait(memory_ + box.landed, Nvshmem::at_least, rounds_, stream());
      copy(incoming + box.offset, memory_ + box.landing, box.message.bytes);
      nvshmem_.signal(memory_ + box.their_read, rounds_, Nvshmem::set, box.message.rank, stream());
    }
  }

  const Nvshmem& nvshmem_;
  Mailboxes boxes_;
  std::size_t staging_;
  std::size_t sent_bytes_;
  std::byte* memory_;
  std::uint64_t rounds_ = 0;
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

}  // namespace weft
