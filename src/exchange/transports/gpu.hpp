// The transports that move a GPU's memory without the host's. The tests run them on the emulated
// device, the last two against mocks; none has run on a GPU.
#pragma once

#include <memory>
#include <string>

#include "exchange/transport.hpp"
#include "runtime/devices/gpu.hpp"
#include "runtime/devices/shared_library.hpp"
#include "runtime/engine.hpp"

namespace weft {

// Messages leave on the side stream once the kernels before `start` are done, so they overlap those
// between `start` and `finish`. They are queued in `finish`, whose order is the same on all ranks.
class GpuTransport : public Transport {
 public:
  explicit GpuTransport(Engine& engine)
      : device_(dynamic_cast<GpuDevice&>(*engine.device)), driver_(device_.driver()) {}
  GpuTransport(const GpuTransport&) = delete;
  GpuTransport& operator=(const GpuTransport&) = delete;

  void start(const void* outgoing) final {
    outgoing_ = static_cast<const std::byte*>(outgoing);
    packed_ = driver_.record(Stream::main);
  }
  void finish(void* incoming) final {
    driver_.order_after(Stream::side, *packed_);
    carry(outgoing_, static_cast<std::byte*>(incoming));
    driver_.order_after(Stream::main, *driver_.record(Stream::side));
  }

 protected:
  [[nodiscard]] GpuDriver& driver() const { return driver_; }
  [[nodiscard]] void* stream() const { return driver_.vendor_stream(Stream::side); }
  void copy(std::byte* to, const std::byte* from, std::size_t bytes) const {
    if (bytes > 0) driver_.copy(to, from, bytes, Direction::within_device, Stream::side);
  }
  void await(GpuEvent& event) const { device_.wait_for(event); }
  void await_stream() const { await(*driver_.record(Stream::side)); }

 private:
  virtual void carry(const std::byte* outgoing, std::byte* incoming) = 0;

  GpuDevice& device_;
  GpuDriver& driver_;
  const std::byte* outgoing_ = nullptr;
  std::unique_ptr<GpuEvent> packed_;
};

std::string obstacle_to_device_mpi(Engine& engine);
std::unique_ptr<Transport> make_device_mpi_transport(Engine& engine, const MessagePlan& plan);
// With a packer, these send each message as soon as it is packed, unpack each as soon as it has
// arrived, or both.
std::unique_ptr<Transport> make_each_out_transport(Engine& engine, const MessagePlan& plan);
std::unique_ptr<Transport> make_each_in_transport(Engine& engine, const MessagePlan& plan);
std::unique_ptr<Transport> make_each_way_transport(Engine& engine, const MessagePlan& plan);
std::unique_ptr<Transport> make_device_crystal_transport(Engine& engine, const MessagePlan& plan);

// On AMD's GPUs this is RCCL.
std::string obstacle_to_nccl(Engine& engine);
std::unique_ptr<Transport> make_nccl_transport(Engine& engine, const MessagePlan& plan);

std::string obstacle_to_nvshmem(Engine& engine);
std::unique_ptr<Transport> make_nvshmem_transport(Engine& engine, const MessagePlan& plan);
std::unique_ptr<Transport> make_fused_nvshmem_transport(Engine& engine, const MessagePlan& plan);

// Collective. An obstacle's check starts the vendor's library so. A failure is a SharedError.
void start_nccl(Engine& engine, const SharedLibrary& library);
void start_nvshmem(Engine& engine, const SharedLibrary& library);

}  // namespace weft
