// The little that differs between CUDA, HIP and the emulator. All else is in GpuDevice.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "runtime/device.hpp"

namespace weft {

struct GpuProperties {
  std::string name;          // cuda, hip or emulated.
  std::string model;         // Such as "NVIDIA H100 80GB HBM3".
  std::string architecture;  // Such as sm_90 or gfx90a.
  std::string target_file;   // The kernel language's primitives: "kernel/targets/cuda.hpp".
  Features features;
  int multiprocessors = 1;
  std::size_t memory_bytes = 0;
  std::string place;  // Tells it from the other GPUs of its node, as its PCI address does.
};

struct LaunchShape {
  std::array<unsigned, 3> groups{1, 1, 1};
  std::array<unsigned, 3> group_size{1, 1, 1};
  std::size_t local_bytes = 0;  // Dynamic shared memory.
};

// A loaded binary, whose one kernel is `extern "C" weft_kernel`, with one struct as its parameter.
class GpuModule {
 public:
  virtual ~GpuModule() = default;
  // Reads one of the binary's `extern "C"` device variables.
  virtual void read_global(const char* name, void* to, std::size_t bytes) = 0;
  // The most work-items in a group that its registers allow.
  [[nodiscard]] virtual int largest_group() const = 0;
  // On the main stream. A launch that the device refuses throws KernelError, and does no harm.
  virtual void launch(const LaunchShape& shape, const void* parameter, std::size_t bytes) = 0;
};

// Marks a point in a stream.
class GpuEvent {
 public:
  virtual ~GpuEvent() = default;
  // Blocks the host until the stream has reached it.
  virtual void wait() = 0;
};

// The time at which the main stream gets to a point.
class GpuTimestamp {
 public:
  virtual ~GpuTimestamp() = default;
  // Once the host has waited for both.
  [[nodiscard]] virtual double seconds_since(const GpuTimestamp& earlier) const = 0;
};

// Kernels run on the main stream. Copies on the side stream overlap them. A driver's urgent streams
// have the numbers from `first_urgent` on.
enum class Stream : std::uint8_t { main, side, first_urgent };
inline Stream urgent_stream_for(std::size_t number) {
  constexpr std::size_t most = 32;
  return static_cast<Stream>(static_cast<std::size_t>(Stream::first_urgent) + number % most);
}
enum class Direction : std::uint8_t { to_device, to_host, within_device };

// Work on a stream is done in order, and later. Only `compile` may be called from other threads.
class GpuDriver {
 public:
  virtual ~GpuDriver() = default;
  [[nodiscard]] virtual const GpuProperties& properties() const = 0;

  // Null if the device has no room. Not zeroed, and aligned to 256 bytes.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  [[nodiscard]] virtual std::size_t free_bytes() const = 0;
  virtual void* allocate_pinned(std::size_t bytes) = 0;
  virtual void release_pinned(void* memory) noexcept = 0;

  // The host's side of a copy is pinned memory.
  virtual void copy(void* to, const void* from, std::size_t bytes, Direction direction,
                    Stream stream) = 0;
  virtual void zero(void* memory, std::size_t bytes) = 0;
  virtual std::unique_ptr<GpuEvent> record(Stream stream) = 0;
  // Later work on `stream` waits for the event; the host does not.
  virtual void order_after(Stream stream, GpuEvent& event) = 0;

  // Null if the driver has none.
  virtual std::unique_ptr<GpuTimestamp> stamp() { return nullptr; }
  // Makes a graph of what `work` puts on the main stream, in place of running that, and gives what
  // launches it. A driver without graphs gives nothing, and does not call `work`.
  virtual std::function<void()> capture(const std::function<void()>& /*work*/) { return {}; }
  // From now on, notes in `touched` what each launch touches, unless it is null or the driver
  // cannot.
  virtual void watch(TouchedBytes* /*touched*/) {}

  // A stream whose kernels go ahead of the main stream's. Numbers may share one, and a driver that
  // has none gives the main stream. Whoever uses one must order the main stream after it.
  [[nodiscard]] virtual Stream urgent_stream(std::size_t /*number*/) { return Stream::main; }
  // From now on, all that is meant for the main stream goes on this one.
  virtual void divert_main_to(Stream /*stream*/) {}

  // For other libraries: a stream's own handle, which on the emulator is an EmulatedStream.
  [[nodiscard]] virtual void* vendor_stream(Stream stream) = 0;
  // Keeps the GPU open while it lives, even after the driver has gone.
  [[nodiscard]] virtual std::shared_ptr<void> context() const { return nullptr; }
  // While it lives, a library that knows GPUs may use device addresses.
  [[nodiscard]] virtual std::shared_ptr<void> lend_memory() { return nullptr; }

  // Gives the path of the binary in the cache, compiling `text` if it is not there. A text that
  // does not compile is a KernelError.
  virtual std::filesystem::path compile(const std::string& text) = 0;
  virtual std::unique_ptr<GpuModule> load(const std::filesystem::path& binary) = 0;
};

// Where one could not be opened, `absence` says why.
struct OpenedDriver {
  std::unique_ptr<GpuDriver> driver;
  std::string absence;
  bool is_installed = false;  // Though absent, so that a user may be expecting it.
};

// A rank takes the GPU whose number is its rank on its node, modulo the number of GPUs.
OpenedDriver open_cuda(int local_rank);
OpenedDriver open_hip(int local_rank);

}  // namespace weft
