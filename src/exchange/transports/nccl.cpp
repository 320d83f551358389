// A round as one batch of NCCL's sends and receives, for which the host never waits.
#include "exchange/transports/nccl.hpp"

#include <fmt/core.h>

#include "exchange/peers.hpp"
#include "exchange/transports/gpu.hpp"
#include "ranks/kept.hpp"

namespace weft {
namespace {

struct Nccl : NcclCalls {
  void check(int status, const char* what) const {
    if (status != 0) throw Unavailable(fmt::format("NCCL cannot {}: {}", what, error_text(status)));
  }

  std::shared_ptr<void> group;
};

class NcclBatch : public GpuTransport {
 public:
  NcclBatch(Engine& engine, MessagePlan plan)
      : GpuTransport(engine),
        nccl_(*static_cast<Nccl*>(kept_slot(engine.ranks, "nccl").get())),
        plan_(std::move(plan)) {}

 private:
  void carry(const std::byte* outgoing, std::byte* incoming) override {
    const auto post = [&](auto call, auto* data, const std::vector<Message>& messages) {
      for (const auto& [rank, bytes] : messages) {
        nccl_.check(call(data, bytes, Nccl::bytes_type, rank, nccl_.group.get(), stream()),
                    "queue a message");
        data += bytes;
      }
    };
    nccl_.check(nccl_.begin_batch(), "begin a batch");
    post(nccl_.receive, incoming, plan_.receives);
    post(nccl_.send, outgoing, plan_.sends);
    nccl_.check(nccl_.end_batch(), "launch a batch");
  }

  const Nccl& nccl_;
  MessagePlan plan_;
};

}  // namespace

// The group outlives any one engine, so it holds on to the GPU's context.
void start_nccl(Engine& engine, const SharedLibrary& library) {
  const Communicator& ranks = engine.ranks;
  std::shared_ptr<Nccl> nccl;
  Nccl::Id id{};
  ranks.together([&] {
    if (!library) throw Unavailable("neither NCCL nor RCCL was found for this device");
    nccl = std::make_shared<Nccl>(NcclCalls{library});
    if (ranks.is_root()) nccl->check(nccl->make_id(&id), "start");
  });
  id = from_root(id, ranks);
  ranks.together([&] {
    void* group = nullptr;
    nccl->check(nccl->join(&group, ranks.size(), id, ranks.rank()),
                "join these ranks, each of which needs a GPU of its own");
    const auto context = dynamic_cast<GpuDevice&>(*engine.device).driver().context();
    nccl->group = {group, [leave = nccl->leave, context](void* joined) { leave(joined); }};
  });
  kept_slot(ranks, "nccl") = nccl;
}

std::string obstacle_to_nccl(Engine& engine) {
  if (kept_slot(engine.ranks, "nccl")) return "";
  if (engine.device->name() == "cuda") {
    start_nccl(engine, SharedLibrary({"libnccl.so.2"}, toolkit_folders({"NCCL_HOME", "CUDA_HOME"},
                                                                       "/usr/local/cuda")));
  } else if (engine.device->name() == "hip") {
    start_nccl(engine,
               SharedLibrary({"librccl.so.1"}, toolkit_folders({"ROCM_PATH"}, "/opt/rocm")));
  } else {
    return "it needs an NVIDIA or AMD GPU";
  }
  return "";
}

std::unique_ptr<Transport> make_nccl_transport(Engine& engine, const MessagePlan& plan) {
  return std::make_unique<NcclBatch>(engine, plan);
}

}  // namespace weft
