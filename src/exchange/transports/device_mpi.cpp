// MPI's messages between GPUs' memories: straight to each neighbour, or through a crystal router.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <sstream>
#include <string_view>

#include "exchange/peers.hpp"
#include "exchange/point_to_point.hpp"
#include "exchange/transports/crystal_route.hpp"
#include "exchange/transports/gpu.hpp"
#include "exchange/transports/handles.hpp"
#include "exchange/transports/neighbour_streams.hpp"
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
    swap_messages(from, sends, to, receives, MPI_Comm_c2f(group()));
  }
  [[nodiscard]] MPI_Comm group() const { return group_.get(); }

 private:
  OwnGroup group_;
};

class DirectMessages : public DeviceMessages {
 public:
  DirectMessages(Engine& engine, MessagePlan plan)
      : DeviceMessages(engine), plan_(std::move(plan)) {}

 protected:
  [[nodiscard]] const MessagePlan& plan() const { return plan_; }

 private:
  void carry(const std::byte* outgoing, std::byte* incoming) override {
    swap(outgoing, plan_.sends, incoming, plan_.receives);
  }

  MessagePlan plan_;
};

// Which messages are packed or unpacked one by one. That costs launches, and on the way out a wait
// of the host for each, but overlaps them with the network.
struct OneByOne {
  bool out = false;
  bool in = false;
};

class StreamedMessages : public DirectMessages {
 public:
  StreamedMessages(Engine& engine, const MessagePlan& plan, OneByOne each)
      : DirectMessages(engine, plan),
        each_(each),
        streams_(driver(), plan),
        sent_(offsets_of(plan.sends)),
        received_(offsets_of(plan.receives)) {}
  ~StreamedMessages() override { abandon(receiving_, sending_); }

  void pack_and_start(Packer& packer, std::span<std::byte> outgoing) override {
    outgoing_ = outgoing.data();
    if (!each_.out) packer.pack(0, outgoing.size(), outgoing_);
    streams_.fork();
    packed_.clear();
    for (std::size_t i = 0; each_.out && i < plan().sends.size(); ++i) {
      packed_.push_back(&streams_.queue(plan().sends[i].rank, [&](void* /*stream*/) {
        packer.pack(sent_[i], sent_[i + 1], outgoing_ + sent_[i]);
      }));
    }
  }

  void finish_and_unpack(Packer& packer, std::span<std::byte> incoming) override {
    const auto lent = driver().lend_memory();
    await(streams_.forked());  // Until then, the last round's kernels may read `incoming`.
    std::vector<std::size_t> message_of_request;
    for (std::size_t i = 0; i < plan().receives.size(); ++i) {
      const auto& [rank, bytes] = plan().receives[i];
      post_message(MPI_Irecv, &incoming[received_[i]], bytes, rank, group(), receiving_);
      message_of_request.resize(receiving_.size(), i);
    }
    for (std::size_t i = 0; i < plan().sends.size(); ++i) {
      if (each_.out) await(*packed_[i]);
      const auto& [rank, bytes] = plan().sends[i];
      post_message(MPI_Isend, outgoing_ + sent_[i], bytes, rank, group(), sending_);
    }
    if (each_.in) unpack_arrivals(packer, incoming.data(), std::move(message_of_request));
    wait_for_all(receiving_);
    streams_.join();
    if (!each_.in) packer.unpack(0, incoming.size(), incoming.data());
    wait_for_all(sending_);
  }

 private:
  void unpack_arrivals(Packer& packer, const std::byte* incoming,
                       std::vector<std::size_t> awaited) {
    while (!awaited.empty()) {
      int done = 0;
      MPI_Waitany(static_cast<int>(receiving_.size()), receiving_.data(), &done, MPI_STATUS_IGNORE);
      const std::size_t i = awaited[done];
      receiving_.erase(receiving_.begin() + done);
      awaited.erase(awaited.begin() + done);
      if (std::ranges::count(awaited, i) > 0) continue;  // It comes in pieces.
      streams_.queue(plan().receives[i].rank, [&](void* /*stream*/) {
        packer.unpack(received_[i], received_[i + 1], incoming + received_[i]);
      });
    }
  }

  OneByOne each_;
  NeighbourStreams streams_;
  std::vector<std::size_t> sent_;
  std::vector<std::size_t> received_;
  std::byte* outgoing_ = nullptr;
  std::vector<GpuEvent*> packed_;
  std::vector<MPI_Request> sending_;
  std::vector<MPI_Request> receiving_;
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
  if (device != "cuda" && device != "hip") return device.starts_with("emulated");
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

// Whether the process has set these addresses aside, with no access and no file behind them.
bool is_only_reserved(std::uintptr_t first, std::uintptr_t last) {
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; std::getline(mappings, line);) {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    char dash = 0;
    std::istringstream(line) >> std::hex >> begin >> dash >> end;
    if (begin <= first && last < end)
      return line.find(" ---p 00000000 00:00 0") != std::string::npos;
  }
  return false;
}

// A library that says it knows GPUs may yet take their addresses for the host's, and crash. While
// this lives it finds ordinary memory there, and only delivers the wrong bytes.
std::shared_ptr<void> decoy_for(std::span<std::byte> on_device) {
  const auto first = reinterpret_cast<std::uintptr_t>(on_device.data());
  if (!is_only_reserved(first, first + on_device.size() - 1)) return nullptr;
  const std::size_t before = first % static_cast<std::size_t>(getpagesize());
  const auto allow = [page = on_device.data() - before, bytes = before + on_device.size()](
                         int access) { mprotect(page, bytes, access); };
  allow(PROT_READ | PROT_WRITE);
  return {nullptr, [allow](void*) { allow(PROT_NONE); }};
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
  Buffer<int> both(*engine.device, 2 * count);  // The outgoing message, then the incoming.
  both.upload(words_of(own));
  engine.device->synchronize();
  DirectMessages ring(engine, {{{(own + 1) % ranks, bytes}}, {{previous, bytes}}});
  {
    const auto lent = dynamic_cast<GpuDevice&>(*engine.device).driver().lend_memory();
    const auto decoy = decoy_for(std::as_writable_bytes(std::span(both.data(), both.size())));
    ring.start(both.data());
    ring.finish(both.data() + count);
  }
  std::vector<int> received(count);
  both.download(received, count);
  return received == words_of(previous);
}

}  // namespace

std::string obstacle_to_device_mpi(Engine& engine) {
  if (engine.ranks.any(!claims_to_know(engine.device->name()))) {
    return "this MPI library does not say that it can reach the GPU's memory";
  }
  // Short and long messages take different paths through a library.
  for (const int count : {2, 1 << 18}) {
    if (engine.ranks.any(!passes_round_a_ring(engine, count))) {
      return "this MPI library damaged a message between GPUs, so it cannot reach their memory";
    }
  }
  return "";
}

std::unique_ptr<Transport> make_device_mpi_transport(Engine& engine, const MessagePlan& plan) {
  return std::make_unique<DirectMessages>(engine, plan);
}

std::unique_ptr<Transport> make_each_out_transport(Engine& engine, const MessagePlan& plan) {
  return std::make_unique<StreamedMessages>(engine, plan, OneByOne{.out = true});
}

std::unique_ptr<Transport> make_each_in_transport(Engine& engine, const MessagePlan& plan) {
  return std::make_unique<StreamedMessages>(engine, plan, OneByOne{.in = true});
}

std::unique_ptr<Transport> make_each_way_transport(Engine& engine, const MessagePlan& plan) {
  return std::make_unique<StreamedMessages>(engine, plan, OneByOne{.out = true, .in = true});
}

std::unique_ptr<Transport> make_device_crystal_transport(Engine& engine, const MessagePlan& plan) {
  return std::make_unique<DeviceCrystalRouter>(engine, plan);
}

}  // namespace weft
