// What an OpenCL driver shares with its programs and events.
#pragma once

#include <fmt/core.h>

#include <array>
#include <memory>
#include <string_view>
#include <vector>

#include "runtime/devices/opencl_driver.hpp"

namespace weft {

// Owns one of OpenCL's objects.
using OpenClHandle = std::unique_ptr<void, OpenClCalls::Release>;

// Throws an Error that names the action, unless the status is zero.
template <class Error = std::runtime_error>
void check_opencl(int status, std::string_view action) {
  if (status == 0) return;
  const bool lacks_room = status <= -4 && status >= -6;
  throw Error(fmt::format("cannot {}: OpenCL's error {}{}", action, status,
                          lacks_room ? ", for want of memory or other resources" : ""));
}

// Calls create(arguments..., &status).
template <class Error = std::runtime_error>
OpenClHandle created(std::string_view action, OpenClCalls::Release release, auto create,
                     auto... arguments) {
  int status = 0;
  OpenClHandle object(create(arguments..., &status), release);
  check_opencl<Error>(status, action);
  return object;
}

struct OpenClContext : OpenClGpu {
  OpenClHandle context =
      created<Unavailable>("open the device", calls.release_context, calls.create_context, nullptr,
                           1, &device, nullptr, nullptr);
  OpenClHandle main_queue = make_queue();
  OpenClHandle side_queue = make_queue();
  std::vector<void*> allocations;
  long changes_of_allocations = 0;

  [[nodiscard]] OpenClHandle make_queue() const {
    constexpr std::array<OpenClCalls::Flags, 3> timed{OpenClCalls::queue_flags,
                                                      OpenClCalls::timed_queue, 0};
    return created<Unavailable>("make a queue", calls.release_queue, calls.create_queue,
                                context.get(), device, timed.data());
  }
  [[nodiscard]] void* queue(Stream stream) const {
    return (stream == Stream::main ? main_queue : side_queue).get();
  }
  // Takes the status of putting work in a queue, which a driver may hold back until it is flushed.
  template <class Error = std::runtime_error>
  void submit(Stream stream, int status, std::string_view action) const {
    check_opencl<Error>(status, action);
    check_opencl(calls.flush(queue(stream)), action);
  }
};

// As GpuDriver's `compile` and `load`.
std::filesystem::path compile_for_opencl(const OpenClContext& gpu, const std::string& text);
std::unique_ptr<GpuModule> load_for_opencl(const OpenClContext& gpu,
                                           const std::filesystem::path& entry);

}  // namespace weft
