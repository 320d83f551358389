// MPI's messages between GPUs' memories: straight to each neighbour, or through a crystal router.
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <string_view>

#include "exchange/peers.hpp"
#include "exchange/transports/crystal_route.hpp"
#include "exchange/transports/gpu.hpp"
#include "exchange/transports/handles.hpp"
#include "runtime/buffer.hpp"

namespace weft {
namespace {

class DeviceMessages : public GpuTransport {
 public:
  explicit DeviceMessages(Engine& engine) : GpuTransport(engine), group_(engine.ranks) {}

 protected:
  // MPI knows nothing of streams, so the host waits for the one and then for the other.
  void swap(const std::byte* from, std::span<const Message> sends, std::byte* to,
            std::span<const Message> receives) {
    await_stream();
    const auto lent = driver().lend_memory();
    swap_messages(from, sends, to, receives, MPI_Comm_c2f(group_.get()));
  }

 private:
  OwnGroup group_;
};

class DirectMessages : public DeviceMessages {
 public:
  DirectMessages(Engine& engine, MessagePlan plan)
      : DeviceMessages(engine), plan_(std::move(plan)) {}

 private:
  void carry(const std::byte* outgoing, std::byte* incoming) override {
    swap(outgoing, plan_.sends, incoming, plan_.receives);
  }

  MessagePlan plan_;
};

class DeviceCrystalRouter : public DeviceMessages {
 public:
  DeviceCrystalRouter(Engine& engine, const MessagePlan& plan)
      : DeviceMessages(engine),
        route_(find_crystal_route(plan, engine.ranks)),
        offsets_(offsets_of(plan.receives)) {
    std::size_t longest = 0;
    for (const auto& stage : route_.stages) longest = std::max(longest, stage.send.bytes);
    engine.ranks.together([&] {
      store_ = {*engine.device, static_cast<Index>(route_.store_bytes)};
      packed_ = {*engine.device, static_cast<Index>(longest)};
    });
  }

 private:
  void carry(const std::byte* outgoing, std::byte* incoming) override {
    for (const auto& stage : route_.stages) {
      std::byte* next = packed_.data();
      for (const auto& [is_stored, offset, bytes] : stage.pieces) {
        copy(std::exchange(next, next + bytes), (is_stored ? store_.data() : outgoing) + offset,
             bytes);
      }
      swap(packed_.data(), {&stage.send, 1}, store_.data() + stage.landing, stage.receives);
      for (const auto& [message, offset] : stage.arrivals) {
        copy(incoming + offsets_[message], store_.data() + offset,
             offsets_[message + 1] - offsets_[message]);
      }
    }
  }

  CrystalRoute route_;
  std::vector<std::size_t> offsets_;
  Buffer<std::byte> store_;
  Buffer<std::byte> packed_;
};

// MPI has no standard way to ask. These are Open MPI's and MPICH's, and Cray's variable.
bool claims_to_know(const std::string& device) {
  if (device.starts_with("emulated")) return true;
  const auto says_yes = [](const char* question) {
    auto* ask = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, question));
    return ask != nullptr && ask() != 0;
  };
  const char* cray = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
  if (cray != nullptr && dlsym(RTLD_DEFAULT, "MPIX_GPU_query_support") != nullptr) {
    return std::string_view(cray) == "1";
  }
  if (device == "cuda") return says_yes("MPIX_Query_cuda_support");
  return says_yes("MPIX_Query_rocm_support") || says_yes("MPIX_Query_hip_support");
}

bool passes_round_a_ring(Engine& engine, int count) {
  const int ranks = engine.ranks.size();
  const int own = engine.ranks.rank();
  const int previous = (own + ranks - 1) % ranks;
  const auto words_of = [&](int rank) {
    std::vector<int> words(count);
    std::iota(words.begin(), words.end(), rank + 1);
    return words;
  };
  const std::size_t bytes = count * sizeof(int);
  const Buffer<int> outgoing(*engine.device, words_of(own));
  Buffer<int> incoming(*engine.device, count);
  DirectMessages ring(engine, {{{(own + 1) % ranks, bytes}}, {{previous, bytes}}});
  ring.start(outgoing.data());
  ring.finish(incoming.data());
  return incoming.to_host() == words_of(previous);
}

}  // namespace

std::string obstacle_to_device_mpi(Engine& engine) {
  if (engine.ranks.any(!claims_to_know(engine.device->name()))) {
    return "this MPI library does not say that it can reach the GPU's memory";
  }
  // Short and long messages take different paths through a library.
  for (const int count : {2, 1 << 18}) {
    if (engine.ranks.any(!passes_round_a_ring(engine, count))) {
      return "this MPI library damaged a message between GPUs";
    }
  }
  return "";
}

std::unique_ptr<Transport> make_device_mpi_transport(Engine& engine, const MessagePlan& plan) {
  return std::make_unique<DirectMessages>(engine, plan);
}

std::unique_ptr<Transport> make_device_crystal_transport(Engine& engine, const MessagePlan& plan) {
  return std::make_unique<DeviceCrystalRouter>(engine, plan);
}

}  // namespace weft
