#include "runtime/devices/vendor_driver.hpp"

#include <fmt/core.h>

#include <map>

#include "base/errors.hpp"
#include "runtime/cache.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

// Owns one of the vendor's objects, with the call that destroys it.
struct Destroy {
  const VendorGpu& gpu;
  int (*call)(void* object);

  void operator()(void* object) const {
    gpu.make_current();
    call(object);
  }
};
using Handle = std::unique_ptr<void, Destroy>;

class VendorEvent final : public GpuEvent, public GpuTimestamp {
 public:
  VendorEvent(const VendorGpu& gpu, void* stream,
              unsigned flags = VendorCalls::event_without_timing)
      : gpu_(gpu), event_(nullptr, {gpu, gpu.calls.destroy_event}) {
    void* event = nullptr;
    gpu.check(gpu.current().create_event(&event, flags), "make an event");
    event_.reset(event);
    gpu.check(gpu.current().record_event(event, stream), "record an event");
  }

  void wait() override {
    gpu_.check(gpu_.current().wait_for_event(handle()), "finish the GPU's work");
  }
  [[nodiscard]] double seconds_since(const GpuTimestamp& earlier) const override {
    float milliseconds = 0;
    gpu_.check(gpu_.current().time_between(
                   &milliseconds, static_cast<const VendorEvent&>(earlier).handle(), handle()),
               "read the GPU's clock");
    return 1e-3 * milliseconds;
  }
  [[nodiscard]] void* handle() const { return event_.get(); }

 private:
  const VendorGpu& gpu_;
  Handle event_;
};

class VendorModule final : public GpuModule {
 public:
  VendorModule(const VendorGpu& gpu, void* const& stream, const fs::path& binary)
      : gpu_(gpu), stream_(stream), module_(nullptr, {gpu, gpu.calls.unload_module}) {
    // The vendors' loaders are given no length, and trust what they read.
    image_ = read_cache_entry(binary).value_or("");
    if (image_.empty()) throw KernelError(binary.string() + " is damaged");

    void* module = nullptr;
    check(gpu.current().load_module(&module, image_.data()), "load it");
    module_.reset(module);
    check(gpu.current().module_function(&function_, module, "weft_kernel"), "find its entry");
    check(gpu.current().function_attribute(&largest_group_, VendorCalls::function_largest_group,
                                           function_),
          "ask for its largest group");
  }

  void read_global(const char* name, void* to, std::size_t bytes) override {
    void* address = nullptr;
    std::size_t size = 0;
    check(gpu_.current().module_global(&address, &size, module_.get(), name),
          fmt::format("find {}", name));
    if (size < bytes) throw KernelError(fmt::format("{} has only {} bytes", name, size));
    gpu_.check(gpu_.current().copy_to_host(to, address, bytes, stream_), "read from the GPU");
    gpu_.check(gpu_.current().wait_for_stream(stream_), "finish the GPU's work");
  }

  [[nodiscard]] int largest_group() const override { return largest_group_; }

  // The vendor copies the parameter, whose size it knows from the binary.
  void launch(const LaunchShape& shape, const void* parameter, std::size_t /*bytes*/) override {
    if (shape.local_bytes > allowed_local_bytes_) {
      gpu_.make_current();
      check(gpu_.allow_local_bytes(function_, static_cast<int>(shape.local_bytes)),
            "give it its local memory");
      allowed_local_bytes_ = shape.local_bytes;
    }
    std::array parameters{const_cast<void*>(parameter)};
    const auto& [groups, size, local_bytes] = shape;
    check(gpu_.current().launch(function_, groups[0], groups[1], groups[2], size[0], size[1],
                                size[2], static_cast<unsigned>(local_bytes), stream_,
                                parameters.data(), nullptr),
          "launch it");
  }

 private:
  // After a fault in an earlier kernel every call fails, for good. Only a failure that leaves the
  // stream working is this kernel's own.
  void check(int status, std::string_view action) const {
    if (status == 0) return;
    gpu_.check(gpu_.current().wait_for_stream(stream_), "finish the GPU's work");
    gpu_.check<KernelError>(status, action);
  }

  const VendorGpu& gpu_;
  void* const& stream_;  // The driver may divert it.
  std::string image_;    // HIP reads it for as long as the module lives.
  Handle module_;
  void* function_ = nullptr;
  int largest_group_ = 0;
  std::size_t allowed_local_bytes_ = 0;
};

class VendorDriver final : public GpuDriver {
 public:
  explicit VendorDriver(VendorGpu gpu)
      : gpu_(std::move(gpu)), main_(make_stream()), side_(make_stream()) {}

  [[nodiscard]] const GpuProperties& properties() const override { return gpu_.properties; }

  void* allocate(std::size_t bytes) override {
    void* memory = nullptr;
    return succeeded(gpu_.current().allocate(&memory, bytes)) ? memory : nullptr;
  }
  void release(void* memory) noexcept override { gpu_.current().release(memory); }
  [[nodiscard]] std::size_t free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    gpu_.check(gpu_.current().memory_info(&free, &total), "ask for the free memory");
    return free;
  }
  void* allocate_pinned(std::size_t bytes) override {
    void* memory = nullptr;
    return succeeded(gpu_.current().allocate_pinned(&memory, bytes, 0)) ? memory : nullptr;
  }
  void release_pinned(void* memory) noexcept override { gpu_.current().release_pinned(memory); }

  void copy(void* to, const void* from, std::size_t bytes, Direction direction,
            Stream stream) override {
    const VendorCalls& calls = gpu_.current();
    VendorCalls::Copy call = calls.copy_within_device;
    if (direction == Direction::to_device) call = calls.copy_to_device;
    if (direction == Direction::to_host) call = calls.copy_to_host;
    gpu_.check(call(to, from, bytes, handle(stream)), "copy the GPU's memory");
  }
  void zero(void* memory, std::size_t bytes) override {
    gpu_.check(gpu_.current().fill(memory, 0, bytes, working_), "clear the GPU's memory");
  }
  std::unique_ptr<GpuEvent> record(Stream stream) override {
    return std::make_unique<VendorEvent>(gpu_, handle(stream));
  }
  void order_after(Stream stream, GpuEvent& event) override {
    gpu_.check(
        gpu_.current().order_after(handle(stream), static_cast<VendorEvent&>(event).handle(), 0),
        "order two streams");
  }
  std::unique_ptr<GpuTimestamp> stamp() override {
    return std::make_unique<VendorEvent>(gpu_, main_.get(), 0);
  }
  std::function<void()> capture(const std::function<void()>& work) override {
    const VendorCalls& calls = gpu_.current();
    if (!has_graphs_) return {};
    // Launching one by one gives the same result, so a driver that refuses is not asked again.
    has_graphs_ = calls.begin_capture(main_.get(), VendorCalls::capture_of_this_thread) == 0;
    if (!has_graphs_) return {};
    try {
      work();
    } catch (const std::exception&) {
      has_graphs_ = false;
    }
    void* graph = nullptr;
    void* runnable = nullptr;
    has_graphs_ &= calls.end_capture(main_.get(), &graph) == 0;
    const Handle owner(graph, {gpu_, calls.destroy_graph});
    has_graphs_ = has_graphs_ && calls.instantiate(&runnable, graph, 0) == 0;
    if (!has_graphs_) return {};
    return [this, runnable = std::shared_ptr<void>(runnable, calls.destroy_runnable)] {
      gpu_.check(gpu_.current().launch_graph(runnable.get(), main_.get()), "launch a graph");
    };
  }
  [[nodiscard]] void* vendor_stream(Stream stream) override { return handle(stream); }
  [[nodiscard]] Stream urgent_stream(std::size_t number) override {
    const Stream stream = urgent_stream_for(number);
    if (urgent_.contains(stream)) return stream;
    void* made = nullptr;
    gpu_.check(gpu_.current().create_urgent_stream(&made, VendorCalls::non_blocking_stream,
                                                   VendorCalls::highest_priority),
               "make a stream");
    urgent_.emplace(stream, Handle(made, {gpu_, gpu_.calls.destroy_stream}));
    return stream;
  }
  void divert_main_to(Stream stream) override {
    working_ = stream == Stream::main ? main_.get() : handle(stream);
  }
  [[nodiscard]] std::shared_ptr<void> context() const override { return gpu_.context; }

  fs::path compile(const std::string& text) override {
    const GpuCompiler& compiler = gpu_.compiler;
    fs::path entry = cache_entry(
        "kernels", fmt::format("{} {} {}", compiler.name, compiler.settings, text), ".gpu");
    fill_cache_entry(
        entry, [&](const fs::path& draft) { write_to_cache(draft, compiler.compile(text).code); });
    return entry;
  }
  std::unique_ptr<GpuModule> load(const fs::path& binary) override {
    return std::make_unique<VendorModule>(gpu_, working_, binary);
  }

 private:
  [[nodiscard]] Handle make_stream() const {
    void* stream = nullptr;
    gpu_.check<Unavailable>(gpu_.current().create_stream(&stream, VendorCalls::non_blocking_stream),
                            "make a stream");
    return {stream, {gpu_, gpu_.calls.destroy_stream}};
  }
  [[nodiscard]] void* handle(Stream stream) const {
    if (stream == Stream::main) return working_;
    return stream == Stream::side ? side_.get() : urgent_.at(stream).get();
  }
  [[nodiscard]] bool succeeded(int allocation_status) const {
    if (allocation_status == VendorCalls::out_of_memory) return false;
    gpu_.check(allocation_status, "allocate memory for the GPU");
    return true;
  }

  VendorGpu gpu_;
  Handle main_;
  void* working_ = main_.get();
  std::map<Stream, Handle> urgent_;
  Handle side_;
  bool has_graphs_ = true;
};

}  // namespace

void VendorGpu::choose_device(int local_rank) {
  int count = 0;
  check<Unavailable>(calls.initialize(0), "start the driver");
  check<Unavailable>(calls.device_count(&count), "count the GPUs");
  if (count == 0) throw Unavailable("the driver finds no GPU");
  check<Unavailable>(calls.device(&device, local_rank % count), "choose a GPU");
}

int VendorGpu::attribute(int which) const {
  int value = 0;
  check<Unavailable>(calls.device_attribute(&value, which, device), "ask about the GPU");
  return value;
}

std::unique_ptr<GpuDriver> make_vendor_driver(VendorGpu gpu) {
  std::array<char, 256> name{};
  std::size_t free = 0;
  gpu.check<Unavailable>(gpu.calls.device_name(name.data(), name.size() - 1, gpu.device),
                         "ask for the GPU's name");
  gpu.check<Unavailable>(gpu.calls.memory_info(&free, &gpu.properties.memory_bytes),
                         "ask for the GPU's memory");
  std::array<char, 32> place{};
  if (gpu.calls.device_place(place.data(), place.size() - 1, gpu.device) == 0)
    gpu.properties.place = place.data();
  // AMD's library leaves some cards nameless.
  gpu.properties.model = name[0] != '\0' ? name.data() : gpu.properties.architecture;
  return std::make_unique<VendorDriver>(std::move(gpu));
}

}  // namespace weft
