// Noticed puts over libfabric: a write that carries completion data.
#include <fmt/core.h>
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "base/kept_signals.hpp"
#include "exchange/peers.hpp"
#include "exchange/transports/host.hpp"
#include "exchange/transports/noticed_puts.hpp"
#include "ranks/kept.hpp"
#include "runtime/devices/shared_library.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

struct Close {
  void operator()(auto* object) const { fi_close(&object->fid); }
};
template <class T>
using Opened = std::unique_ptr<T, Close>;

// All but these few calls are inline in the headers.
struct FabricCalls {
  SharedLibrary library;
  decltype(&fi_getinfo) find = library["fi_getinfo"];
  decltype(&fi_dupinfo) copy = library["fi_dupinfo"];
  decltype(&fi_freeinfo) release = library["fi_freeinfo"];
  decltype(&fi_fabric) open = library["fi_fabric"];
  decltype(&fi_strerror) error_text = library["fi_strerror"];

  void check(ssize_t status, const char* what) const {
    if (status >= 0) return;
    throw Unavailable(
        fmt::format("libfabric cannot {}: {}", what, error_text(static_cast<int>(-status))));
  }

  // `make` takes the address of a pointer, and gives a status.
  template <class T>
  Opened<T> opened(const char* what, const auto& make) const {
    T* object = nullptr;
    check(make(&object), what);
    return Opened<T>(object);
  }
};

// The provider's domain, which all plans share.
struct Fabric : FabricCalls {
  using Info = std::unique_ptr<fi_info, decltype(&fi_freeinfo)>;

  // libfabric lists its best provider first, but shared memory last.
  Fabric(const SharedLibrary& loaded, bool is_one_node) : FabricCalls{loaded} {
    if (is_one_node && std::getenv("FI_PROVIDER") == nullptr) info = provider("shm");
    if (!info) info = provider(nullptr);
    if (!info) throw Unavailable("no provider of libfabric has writes with completion data");
    network = opened<fid_fabric>("open its fabric",
                                 [&](auto made) { return open(info->fabric_attr, made, nullptr); });
    domain = opened<fid_domain>("open its domain", [&](auto made) {
      return fi_domain(network.get(), info.get(), made, nullptr);
    });
  }

  [[nodiscard]] Info provider(const char* name) const {
    const Info hints(copy(nullptr), release);
    hints->caps = FI_RMA | FI_WRITE | FI_REMOTE_WRITE;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->threading = FI_THREAD_SAFE;
    hints->domain_attr->cq_data_size = sizeof(std::uint32_t);
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    if (name != nullptr) hints->fabric_attr->prov_name = strdup(name);
    fi_info* found = nullptr;
    find(FI_VERSION(1, 9), nullptr, nullptr, 0, hints.get(), &found);
    return {found, release};
  }
  [[nodiscard]] bool needs(int mode) const { return (info->domain_attr->mr_mode & mode) != 0; }

  Info info{nullptr, release};
  Opened<fid_fabric> network;
  Opened<fid_domain> domain;
  std::uint64_t keys_taken = 0;
};

class FabricPort : public Port {
 public:
  FabricPort(Fabric& fabric, std::span<std::byte> memory, int lanes)
      : fabric_(fabric), memory_(memory), lanes_(lanes) {
    fid_domain* domain = fabric.domain.get();
    table_ = fabric.opened<fid_av>("make a table of addresses", [&](auto made) {
      fi_av_attr attributes{};
      return fi_av_open(domain, &attributes, made, nullptr);
    });
    for (Opened<fid_cq>* queue : {&departures_, &arrivals_}) {
      *queue = fabric.opened<fid_cq>("make a queue", [&](auto made) {
        fi_cq_attr attributes{.format = FI_CQ_FORMAT_DATA};
        return fi_cq_open(domain, &attributes, made, nullptr);
      });
    }
    endpoint_ = fabric.opened<fid_ep>("make an endpoint", [&](auto made) {
      return fi_endpoint(domain, fabric.info.get(), made, nullptr);
    });
    fabric.check(fi_ep_bind(endpoint_.get(), &table_->fid, 0), "bind a table");
    fabric.check(fi_ep_bind(endpoint_.get(), &departures_->fid, FI_TRANSMIT), "bind a queue");
    fabric.check(fi_ep_bind(endpoint_.get(), &arrivals_->fid, FI_RECV), "bind a queue");
    fabric.check(fi_enable(endpoint_.get()), "enable an endpoint");

    region_ = fabric.opened<fid_mr>("register memory", [&](auto made) {
      return fi_mr_reg(domain, memory.data(), memory.size(), FI_WRITE | FI_REMOTE_WRITE, 0,
                       ++fabric.keys_taken, 0, made, nullptr);
    });
    if (fabric.needs(FI_MR_ENDPOINT)) {
      fabric.check(fi_mr_bind(region_.get(), &endpoint_->fid, 0), "bind memory");
      fabric.check(fi_mr_enable(region_.get()), "enable memory");
    }
    std::size_t length = address_.name.size();
    fabric.check(fi_getname(&endpoint_->fid, address_.name.data(), &length), "name an endpoint");
    address_.key = fi_mr_key(region_.get());
    if (fabric.needs(FI_MR_VIRT_ADDR)) address_.base = reinterpret_cast<std::uintptr_t>(&memory[0]);
  }

  [[nodiscard]] Address address() const override { return address_; }
  [[nodiscard]] Limits limits() const override {
    return {fabric_.info->ep_attr->max_msg_size, UINT32_MAX, lanes_};
  }

  void connect(const Address& peer) override {
    fi_addr_t entry = FI_ADDR_NOTAVAIL;
    const int inserted = fi_av_insert(table_.get(), peer.name.data(), 1, &entry, 0, nullptr);
    fabric_.check(inserted == 0 ? -FI_EADDRNOTAVAIL : inserted, "reach another rank");
    peers_.push_back({entry, peer.key, peer.base});
  }

  bool try_put(int /*lane*/, const Put& put) override {
    const auto [entry, key, base] = peers_[put.peer];
    const ssize_t status =
        fi_writedata(endpoint_.get(), &memory_[put.from], put.bytes, fi_mr_desc(region_.get()),
                     put.tag, entry, base + put.to, key, nullptr);
    if (status == -FI_EAGAIN) return false;
    fabric_.check(status, "write to another rank");
    ++in_flight_;
    return true;
  }

  bool is_drained(std::size_t /*buffer*/) override {
    while (next_in(departures_.get())) --in_flight_;
    return in_flight_ == 0;
  }

  std::optional<std::uint64_t> next_notice() override { return next_in(arrivals_.get()); }

 private:
  struct Target {
    fi_addr_t entry;
    std::uint64_t key;
    std::uint64_t base;
  };

  std::optional<std::uint64_t> next_in(fid_cq* queue) const {
    fi_cq_data_entry completion{};
    ssize_t status = fi_cq_read(queue, &completion, 1);
    if (status == -FI_EAGAIN) return std::nullopt;
    if (fi_cq_err_entry failure{}; status == -FI_EAVAIL && fi_cq_readerr(queue, &failure, 0) > 0) {
      status = -std::abs(failure.err);
    }
    fabric_.check(status, "complete a write");
    return completion.data;
  }

  const Fabric& fabric_;
  std::span<std::byte> memory_;
  int lanes_;
  Opened<fid_av> table_;
  Opened<fid_cq> departures_;
  Opened<fid_cq> arrivals_;
  Opened<fid_ep> endpoint_;
  Opened<fid_mr> region_;
  Address address_;
  std::vector<Target> peers_;
  std::atomic<int> in_flight_ = 0;
};

Fabric& fabric_of(const Communicator& ranks) {
  const bool is_one_node = node_of(ranks).nodes == 1;
  return kept<Fabric>(ranks, "fabric", [&] {
    const KeptSignals signals;
    const SharedLibrary library({"libfabric.so.1"});
    if (!library) throw Unavailable("libfabric.so.1 was not found");
    return std::make_unique<Fabric>(library, is_one_node);
  });
}

// Collective, so that opening a port need not be.
OpenPort fabric_ports(const Communicator& ranks) {
  node_of(ranks);
  return [ranks](std::span<std::byte> memory, int lanes) {
    const KeptSignals signals;
    return std::make_unique<FabricPort>(fabric_of(ranks), memory, lanes);
  };
}

}  // namespace

std::string obstacle_to_fabric(Engine& engine) {
  const OpenPort open = fabric_ports(engine.ranks);
  engine.ranks.together([&] { fabric_of(engine.ranks); });
  try_ports(engine, open);
  return "";
}

std::unique_ptr<Transport> make_fabric_transport(Engine& engine, const MessagePlan& plan) {
  return make_noticed_puts(engine, plan, fabric_ports(engine.ranks));
}

}  // namespace weft
