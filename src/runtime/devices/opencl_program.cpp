// Builds, keeps and launches an OpenCL kernel: the host's side of kernel/targets/opencl.hpp.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/cache.hpp"
#include "runtime/devices/opencl_context.hpp"
#include "runtime/devices/spirv.hpp"

namespace weft {
namespace {

// An entry of the cache. The driver's binary is empty if it gives none.
struct StoredProgram {
  std::string spirv;
  std::string binary;

  [[nodiscard]] std::string joined() const {
    return fmt::format("{}\n{}{}", spirv.size(), spirv, binary);
  }
  static StoredProgram read(const std::filesystem::path& entry) {
    const std::optional<std::string> bytes = read_cache_entry(entry);
    if (!bytes) throw KernelError(entry.string() + " is damaged");
    const std::size_t start = bytes->find('\n') + 1;
    const std::size_t size = std::stoul(*bytes);
    return {bytes->substr(start, size), bytes->substr(start + size)};
  }
};

std::string build_log_of(const OpenClContext& gpu, void* program) {
  std::size_t size = 0;
  gpu.calls.ask_build(program, gpu.device, OpenClCalls::build_log, 0, nullptr, &size);
  std::string log(size, '\0');
  gpu.calls.ask_build(program, gpu.device, OpenClCalls::build_log, size, log.data(), nullptr);
  std::erase(log, '\0');
  return log;
}

OpenClHandle built(const OpenClContext& gpu, const StoredProgram& stored) {
  const OpenClCalls& calls = gpu.calls;
  const char* const binary = stored.binary.data();
  const std::size_t size = stored.binary.size();
  OpenClHandle program =
      size > 0 ? created<KernelError>("load it", calls.release_program, calls.program_from_binary,
                                      gpu.context.get(), 1, &gpu.device, &size, &binary, nullptr)
               : created<KernelError>("hand its SPIR-V to the driver", calls.release_program,
                                      calls.program_from_spirv, gpu.context.get(),
                                      stored.spirv.data(), stored.spirv.size());
  if (const int status = calls.build(program.get(), 1, &gpu.device, "", nullptr, nullptr)) {
    throw KernelError(fmt::format("the driver does not compile it (error {}): {}", status,
                                  build_log_of(gpu, program.get())));
  }
  return program;
}

std::string binary_of(const OpenClCalls& calls, void* program) {
  std::size_t size = 0;
  calls.ask_program(program, OpenClCalls::binary_sizes, sizeof size, &size, nullptr);
  std::string binary(size, '\0');
  char* room = binary.data();
  const int status = calls.ask_program(program, OpenClCalls::binaries, sizeof room,
                                       static_cast<void*>(&room), nullptr);
  return status == 0 ? binary : "";
}

class OpenClModule final : public GpuModule {
 public:
  OpenClModule(const OpenClContext& gpu, const StoredProgram& stored)
      : gpu_(gpu),
        spirv_(stored.spirv),
        program_(built(gpu, stored)),
        kernel_(created<KernelError>("find its entry", gpu.calls.release_kernel,
                                     gpu.calls.create_kernel, program_.get(), "weft_kernel")) {
    check_opencl<KernelError>(
        gpu.calls.ask_kernel(kernel_.get(), gpu.device, OpenClCalls::kernel_largest_group,
                             sizeof largest_group_, &largest_group_, nullptr),
        "ask for its largest group");
  }

  // OpenCL has no call for this, but nothing changes the variable.
  void read_global(const char* name, void* to, std::size_t bytes) override {
    const std::string value = spirv_.initial_value(name);
    if (value.size() < bytes)
      throw KernelError(fmt::format("{} has only {} bytes", name, value.size()));
    std::memcpy(to, value.data(), bytes);
  }

  [[nodiscard]] int largest_group() const override {
    return std::min<int>(largest_group_, gpu_.properties.features.largest_group);
  }

  void launch(const LaunchShape& shape, const void* parameter, std::size_t bytes) override {
    const OpenClHandle buffer = pass(parameter, bytes);
    name_reachable_memory();
    using Sizes = std::array<std::size_t, 3>;
    const Sizes offset{shape.group_size[0], shape.group_size[1], shape.group_size[2]};
    const Sizes row{offset[0] * offset[1] * offset[2], 1, 1};
    const Sizes range{shape.groups[0] * row[0], shape.groups[1], shape.groups[2]};
    gpu_.submit<KernelError>(
        Stream::main,
        gpu_.calls.launch(gpu_.queue(Stream::main), kernel_.get(), 3, offset.data(), range.data(),
                          row.data(), 0, nullptr, nullptr),
        "launch it");
  }

 private:
  // Gives the buffer that holds a large parameter. The driver keeps it until the kernel has run.
  OpenClHandle pass(const void* parameter, std::size_t bytes) {
    constexpr std::size_t largest_argument = 1024;
    const OpenClCalls& calls = gpu_.calls;
    OpenClHandle buffer(nullptr, calls.release_buffer);
    if (bytes > largest_argument) {
      buffer = created("copy a kernel's arguments", calls.release_buffer, calls.create_buffer,
                       gpu_.context.get(), OpenClCalls::read_only | OpenClCalls::copied_from_host,
                       bytes, parameter);
    }
    void* const handle = buffer.get();
    check_opencl<KernelError>(buffer ? calls.set_argument(kernel_.get(), 0, sizeof handle, &handle)
                                     : calls.set_argument(kernel_.get(), 0, bytes, parameter),
                              "pass its arguments");
    return buffer;
  }

  // The driver does not see the pointers within a parameter, nor those that they lead to.
  void name_reachable_memory() {
    const std::vector<void*>& all = gpu_.allocations;
    if (gpu_.reaches_all_memory || all.empty() || named_at_ == gpu_.changes_of_allocations) return;
    check_opencl(gpu_.calls.tell_kernel(kernel_.get(), OpenClCalls::reachable_memory,
                                        all.size() * sizeof(void*), all.data()),
                 "let a kernel reach the GPU's memory");
    named_at_ = gpu_.changes_of_allocations;
  }

  const OpenClContext& gpu_;
  Spirv spirv_;
  OpenClHandle program_;
  OpenClHandle kernel_;
  std::size_t largest_group_ = 0;
  long named_at_ = 0;
};

}  // namespace

std::filesystem::path compile_for_opencl(const OpenClContext& gpu, const std::string& text) {
  std::filesystem::path entry =
      cache_entry("kernels",
                  fmt::format("{} {} {} {}", gpu.properties.model, gpu.properties.architecture,
                              gpu.compiler.settings(), text),
                  ".opencl");
  fill_cache_entry(entry, [&](const std::filesystem::path& draft) {
    StoredProgram stored{.spirv = gpu.compiler.compile(text, draft).bytes()};
    stored.binary = binary_of(gpu.calls, built(gpu, stored).get());
    write_to_cache(draft, stored.joined());
  });
  return entry;
}

std::unique_ptr<GpuModule> load_for_opencl(const OpenClContext& gpu,
                                           const std::filesystem::path& entry) {
  return std::make_unique<OpenClModule>(gpu, StoredProgram::read(entry));
}

}  // namespace weft
