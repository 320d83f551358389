#include "runtime/devices/emulator.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstring>
#include <map>
#include <stdexcept>

#include "runtime/devices/emulator_machine.hpp"
#include "runtime/devices/emulator_streams.hpp"
#include "runtime/devices/gpu_compiler.hpp"
#include "runtime/devices/host_compiler.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

// A kernel's loaded library, which queued launches keep alive.
struct Program {
  explicit Program(const fs::path& binary) : library(open_library(binary)) {
    if (!library) throw KernelError(fmt::format("cannot load it: {}", dlerror()));
    entry = static_cast<const kernel::EmulatedEntry*>(find("weft_emulated_entry"));
    name = static_cast<const char*>(find("weft_emulated_name"));
    const auto* ends = static_cast<const char* const*>(find("weft_emulated_image"));
    image = region_of(ends[0], ends[1] - ends[0]);
  }

  [[nodiscard]] void* find(const char* symbol) const {
    void* address = dlsym(library.get(), symbol);
    if (address == nullptr) throw KernelError(fmt::format("it has no {}", symbol));
    return address;
  }

  std::shared_ptr<void> library;
  const kernel::EmulatedEntry* entry;
  const char* name;
  kernel::Region image;
};

class EmulatedModule final : public GpuModule {
 public:
  EmulatedModule(const fs::path& binary, const Features& features, EmulatorMachine& machine,
                 EmulatorStreams& streams)
      : program_(std::make_shared<Program>(binary)),
        features_(features),
        machine_(machine),
        streams_(streams) {}

  void read_global(const char* name, void* to, std::size_t bytes) override {
    std::memcpy(to, program_->find(name), bytes);
  }
  [[nodiscard]] int largest_group() const override {
    return std::min(program_->entry->largest_group, features_.largest_group);
  }

  void launch(const LaunchShape& shape, const void* parameter, std::size_t bytes) override {
    check(shape, bytes);
    const auto* first = static_cast<const std::byte*>(parameter);
    streams_.add(Stream::main, [&machine = machine_, program = program_, shape,
                                argument = std::vector(first, first + bytes)] {
      try {
        machine.run(*program->entry, program->image, shape, argument);
      } catch (const KernelError& error) {
        throw KernelError(fmt::format("{}: {}", program->name, error.what()));
      }
    });
  }

 private:
  // Refuses what CUDA would.
  void check(const LaunchShape& shape, std::size_t parameter_bytes) const {
    const auto limit = [](const char* what, std::size_t value, std::size_t least,
                          std::size_t most) {
      if (value >= least && value <= most) return;
      throw KernelError(fmt::format("cannot launch it with {} {}: the device takes {} to {}", value,
                                    what, least, most));
    };
    const auto& [groups, size, local_bytes] = shape;
    limit("groups along x", groups[0], 1, (1U << 31U) - 1);
    limit("groups along y", groups[1], 1, 65535);
    limit("groups along z", groups[2], 1, 65535);
    limit("work-items in a group", std::size_t{size[0]} * size[1] * size[2], 1, largest_group());
    limit("work-items along z", size[2], 1, 64);
    limit("bytes of local memory", local_bytes, 0, features_.local_bytes);
    limit("bytes of parameter", parameter_bytes, program_->entry->parameter_bytes, 32764);
  }

  std::shared_ptr<const Program> program_;
  const Features& features_;
  EmulatorMachine& machine_;
  EmulatorStreams& streams_;
};

struct EmulatedEvent final : GpuEvent {
  EmulatedEvent(EmulatorStreams& all, Stream stream) : streams(all), mark(all.end_of(stream)) {}
  void wait() override { streams.wait_for(mark); }

  EmulatorStreams& streams;
  EmulatorStreams::Mark mark;
};

struct EmulatedTimestamp final : GpuTimestamp {
  explicit EmulatedTimestamp(EmulatorStreams& streams) : seconds(streams.stamp()) {}
  [[nodiscard]] double seconds_since(const GpuTimestamp& earlier) const override {
    return *seconds - *static_cast<const EmulatedTimestamp&>(earlier).seconds;
  }

  std::shared_ptr<const double> seconds;
};

GpuProperties properties_emulating(EmulatedGpu gpu) {
  const bool is_nvidia = gpu == EmulatedGpu::sm_90;
  GpuProperties properties = properties_of(is_nvidia ? "sm_90" : "gfx90a");
  properties.name = is_nvidia ? "emulated" : "emulated-64";
  properties.model = "emulated " + properties.architecture;
  properties.target_file = "kernel/targets/emulated.hpp";
  properties.place = "emulated";  // As if each node had one.
  properties.multiprocessors = 2;
  properties.memory_bytes = EmulatorMemory::capacity;
  return properties;
}

// The type that the text launches.
std::string_view name_in(std::string_view text) {
  constexpr std::string_view prefix = "using Launched = ";
  const std::size_t found = text.rfind(prefix);
  if (found == std::string_view::npos) return "weft_kernel";
  text.remove_prefix(found + prefix.size());
  return text.substr(0, text.find(";\n"));
}

class Emulator final : public GpuDriver {
 public:
  explicit Emulator(EmulatedGpu gpu) : properties_(properties_emulating(gpu)) {}

  [[nodiscard]] const GpuProperties& properties() const override { return properties_; }

  void* allocate(std::size_t bytes) override { return memory_.allocate(bytes); }
  void release(void* memory) noexcept override { memory_.release(memory); }
  [[nodiscard]] std::size_t free_bytes() const override { return memory_.free_bytes(); }
  void* allocate_pinned(std::size_t bytes) override { return memory_.allocate_pinned(bytes); }
  void release_pinned(void* memory) noexcept override { memory_.release_pinned(memory); }

  void copy(void* to, const void* from, std::size_t bytes, Direction direction,
            Stream stream) override {
    if (bytes == 0) return;
    streams_.add(stream, [=, this] {
      check_copy(region_of(to, bytes), direction == Direction::to_host);
      check_copy(region_of(from, bytes), direction == Direction::to_device);
      std::memmove(to, from, bytes);
      machine_.note_pass_over({region_of(to, bytes), region_of(from, bytes)});
    });
  }
  void zero(void* memory, std::size_t bytes) override {
    if (bytes == 0) return;
    streams_.add(Stream::main, [=, this] {
      check_copy(region_of(memory, bytes), false);
      std::memset(memory, 0, bytes);
      machine_.note_pass_over({region_of(memory, bytes)});
    });
  }
  std::unique_ptr<GpuEvent> record(Stream stream) override {
    return std::make_unique<EmulatedEvent>(streams_, stream);
  }
  void order_after(Stream stream, GpuEvent& event) override {
    streams_.order_after(stream, static_cast<EmulatedEvent&>(event).mark);
  }
  std::unique_ptr<GpuTimestamp> stamp() override {
    return std::make_unique<EmulatedTimestamp>(streams_);
  }
  std::function<void()> capture(const std::function<void()>& work) override {
    return [this, graph = streams_.capture(work)] {
      for (const auto& node : graph) streams_.add(Stream::main, node);
    };
  }
  void watch(TouchedBytes* touched) override { machine_.watch(touched); }
  [[nodiscard]] void* vendor_stream(Stream stream) override {
    EmulatedStream& handle = handles_[stream];
    handle = [this, stream](std::function<void()> work) { streams_.add(stream, std::move(work)); };
    return &handle;
  }
  [[nodiscard]] Stream urgent_stream(std::size_t number) override {
    return urgent_stream_for(number);
  }
  void divert_main_to(Stream stream) override { streams_.divert_main_to(stream); }
  [[nodiscard]] std::shared_ptr<void> lend_memory() override {
    return std::make_shared<EmulatorMemory::Opened>(memory_);
  }

  // The linker defines the two ends of the library. targets/access_checks.hpp explains the
  // sanitizer.
  fs::path compile(const std::string& text) override {
    return build_library(fmt::format(R"text(#define WEFT_EMULATED_WIDTH {}
{}
extern "C" __attribute__((visibility("hidden"))) const char __ehdr_start[], _end[];
WEFT_DEVICE_VARIABLE const char* const weft_emulated_image[] = {{__ehdr_start, _end}};
WEFT_DEVICE_VARIABLE const char weft_emulated_name[] = R"name({})name";
)text",
                                     properties_.features.sub_group_width, text, name_in(text)),
                         {"-O1", "-fno-strict-aliasing", "-fsanitize=thread"}, "emulated");
  }
  std::unique_ptr<GpuModule> load(const fs::path& binary) override {
    return std::make_unique<EmulatedModule>(binary, properties_.features, machine_, streams_);
  }

 private:
  void check_copy(kernel::Region part, bool is_host) const {
    if (is_host ? memory_.is_pinned(part) : memory_.is_global(part)) return;
    throw std::out_of_range(
        fmt::format("out-of-bounds copy of {} bytes {}", part.bytes,
                    is_host ? "outside pinned memory" : memory_.locate(part.begin)));
  }

  GpuProperties properties_;
  EmulatorMemory memory_;
  EmulatorMachine machine_{properties_.features, memory_};
  EmulatorStreams streams_{memory_};
  std::map<Stream, EmulatedStream> handles_;
};

}  // namespace

std::unique_ptr<GpuDriver> open_emulator(EmulatedGpu gpu) {
  return std::make_unique<Emulator>(gpu);
}

}  // namespace weft
