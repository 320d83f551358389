#include "runtime/devices/opencl_driver.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <map>

#include "runtime/devices/opencl_context.hpp"

namespace weft {
namespace {

class OpenClEvent final : public GpuEvent, public GpuTimestamp {
 public:
  OpenClEvent(const OpenClContext& gpu, Stream stream)
      : gpu_(gpu), event_(nullptr, gpu.calls.release_event) {
    void* event = nullptr;
    const int status = gpu.calls.mark(gpu.queue(stream), 0, nullptr, &event);
    event_.reset(event);
    gpu.submit(stream, status, "record an event");
  }

  void wait() override {
    void* const event = event_.get();
    check_opencl(gpu_.calls.wait_for_events(1, &event), "finish the GPU's work");
  }
  void hold(Stream stream) const {
    void* const event = event_.get();
    gpu_.submit(stream, gpu_.calls.hold(gpu_.queue(stream), 1, &event, nullptr),
                "order two queues");
  }
  [[nodiscard]] double seconds_since(const GpuTimestamp& earlier) const override {
    return 1e-9 * static_cast<double>(time() - static_cast<const OpenClEvent&>(earlier).time());
  }

 private:
  [[nodiscard]] std::int64_t time() const {
    std::int64_t nanoseconds = 0;
    check_opencl(gpu_.calls.ask_time(event_.get(), OpenClCalls::end_in_nanoseconds,
                                     sizeof nanoseconds, &nanoseconds, nullptr),
                 "time the GPU's work");
    return nanoseconds;
  }

  const OpenClContext& gpu_;
  OpenClHandle event_;
};

class OpenClDriver final : public GpuDriver {
 public:
  explicit OpenClDriver(OpenClGpu gpu) : gpu_{std::move(gpu)} {}
  ~OpenClDriver() override {
    for (const Stream stream : {Stream::main, Stream::side}) gpu_.calls.finish(gpu_.queue(stream));
  }

  [[nodiscard]] const GpuProperties& properties() const override { return gpu_.properties; }

  // Drivers promise more than they have, and fail only when a kernel needs it.
  void* allocate(std::size_t bytes) override {
    if (bytes > free_bytes()) return nullptr;
    // Drivers need not align beyond 128 bytes.
    constexpr std::size_t alignment = 256;
    std::size_t room = bytes + alignment;
    if (room > gpu_.largest_allocation) {
      throw OutOfDeviceMemory(
          fmt::format("out of device memory on {}: an array needs {:.1f} MiB, and the driver "
                      "allows each {:.1f} MiB\n"
                      "  fix: make the case smaller, or run it on more ranks",
                      properties().model, bytes * 0x1p-20, gpu_.largest_allocation * 0x1p-20));
    }
    void* const whole = gpu_.calls.allocate(gpu_.context.get(), OpenClCalls::read_write, room, 0);
    if (whole == nullptr) return nullptr;
    void* memory = whole;
    std::align(alignment, bytes, memory, room);
    blocks_[memory] = {whole, bytes};
    bytes_in_use_ += bytes;
    gpu_.allocations.push_back(whole);
    ++gpu_.changes_of_allocations;
    return memory;
  }
  void release(void* memory) noexcept override {
    const auto [whole, bytes] = blocks_.extract(memory).mapped();
    bytes_in_use_ -= bytes;
    std::erase(gpu_.allocations, whole);
    ++gpu_.changes_of_allocations;
    gpu_.calls.release(gpu_.context.get(), whole);
  }
  // OpenCL does not tell what others use.
  [[nodiscard]] std::size_t free_bytes() const override {
    return properties().memory_bytes - bytes_in_use_;
  }

  // Drivers pin a buffer in the host's memory, and know it by the address at which it is mapped.
  void* allocate_pinned(std::size_t bytes) override {
    const OpenClCalls& calls = gpu_.calls;
    int status = 0;
    OpenClHandle buffer(calls.create_buffer(gpu_.context.get(), OpenClCalls::in_host_memory, bytes,
                                            nullptr, &status),
                        calls.release_buffer);
    if (status != 0) return nullptr;
    void* memory =
        calls.map(gpu_.queue(Stream::side), buffer.get(), 1, OpenClCalls::to_read_and_write, 0,
                  bytes, 0, nullptr, nullptr, &status);
    if (status != 0) return nullptr;
    pinned_.emplace(memory, std::move(buffer));
    return memory;
  }
  void release_pinned(void* memory) noexcept override {
    const auto pinned = pinned_.extract(memory);
    gpu_.calls.unmap(gpu_.queue(Stream::side), pinned.mapped().get(), memory, 0, nullptr, nullptr);
  }

  void copy(void* to, const void* from, std::size_t bytes, Direction /*direction*/,
            Stream stream) override {
    gpu_.submit(stream,
                gpu_.calls.copy(gpu_.queue(stream), 0, to, from, bytes, 0, nullptr, nullptr),
                "copy the GPU's memory");
  }
  // With the longest pattern that the address and the size allow, which is the fastest.
  void zero(void* memory, std::size_t bytes) override {
    static constexpr std::array<std::byte, 16> zeros{};
    const std::size_t bits = reinterpret_cast<std::uintptr_t>(memory) | bytes | zeros.size();
    gpu_.submit(Stream::main,
                gpu_.calls.fill(gpu_.queue(Stream::main), memory, zeros.data(), bits & -bits, bytes,
                                0, nullptr, nullptr),
                "clear the GPU's memory");
  }
  std::unique_ptr<GpuEvent> record(Stream stream) override {
    return std::make_unique<OpenClEvent>(gpu_, stream);
  }
  void order_after(Stream stream, GpuEvent& event) override {
    static_cast<OpenClEvent&>(event).hold(stream);
  }
  std::unique_ptr<GpuTimestamp> stamp() override {
    return std::make_unique<OpenClEvent>(gpu_, Stream::main);
  }
  [[nodiscard]] void* vendor_stream(Stream stream) override { return gpu_.queue(stream); }

  std::filesystem::path compile(const std::string& text) override {
    return compile_for_opencl(gpu_, text);
  }
  std::unique_ptr<GpuModule> load(const std::filesystem::path& binary) override {
    return load_for_opencl(gpu_, binary);
  }

 private:
  struct Block {
    void* whole;
    std::size_t bytes;
  };

  OpenClContext gpu_;
  std::map<void*, Block> blocks_;  // By their aligned addresses.
  std::size_t bytes_in_use_ = 0;
  std::map<void*, OpenClHandle> pinned_;
};

}  // namespace

std::unique_ptr<GpuDriver> make_opencl_driver(OpenClGpu gpu) {
  return std::make_unique<OpenClDriver>(std::move(gpu));
}

}  // namespace weft
