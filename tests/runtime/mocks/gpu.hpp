// A GPU that keeps memory and notes launches, behind a mock of either vendor's library. Its calls
// give the statuses on which the vendors agree.
#pragma once

#include <cstring>
#include <map>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "runtime/devices/gpu_driver.hpp"
#include "support/elf.hpp"

namespace weft {

struct MockGpu {
  enum Status {
    success = 0,
    invalid_value = 1,
    out_of_memory = 2,
    no_context = 201,
    invalid_handle = 400,
    not_found = 500,
    illegal_address = 700
  };
  enum class Kind { device_memory, pinned_memory, stream, event, module, graph };
  struct Object {
    Kind kind;
    std::vector<char> bytes;
    const char* image = nullptr;  // A module's, which is also its one function.
    std::size_t allowed_local_bytes = 0;
    int nodes = 0;  // A graph's.
  };
  struct Launch {
    LaunchShape shape;
    std::string parameter;
  };
  static constexpr std::size_t memory_bytes = std::size_t{1} << 30;

  // The test sets these.
  int devices = 3;
  int fault = success;  // Sticks, as after a kernel's stray access.
  std::size_t parameter_bytes = 0;
  bool has_graphs = true;
  // And reads these.
  int chosen = -1;  // The device that calls go to.
  std::map<const char*, Object> objects;
  std::vector<Launch> launches;
  std::vector<std::string>
      stream_calls;  // Such as "copy 2", with streams numbered as they are made.
  char streams = 0;
  int captured = -1;  // While a graph is made.

  [[nodiscard]] int state() const { return chosen < 0 ? no_context : fault; }
  [[nodiscard]] int unless_failed(bool is_valid) const {
    if (state() != success) return state();
    return is_valid ? success : invalid_value;
  }
  [[nodiscard]] bool holds(Kind kind, const void* address, std::size_t bytes = 1) const {
    const auto* first = static_cast<const char*>(address);
    auto found = objects.upper_bound(first);
    if (found == objects.begin()) return false;
    --found;
    return found->second.kind == kind && first + bytes <= found->first + found->second.bytes.size();
  }
  Object& object(const void* handle) { return objects.at(static_cast<const char*>(handle)); }

  int make(Kind kind, void* handle, std::size_t bytes = 1) {
    if (const int status = unless_failed(bytes > 0)) return status;
    if (bytes > memory_bytes) return out_of_memory;
    std::vector<char> content(bytes, kind == Kind::stream ? ++streams : 'x');
    const char* address = content.data();
    objects.emplace(address, Object{kind, std::move(content)});
    std::memcpy(handle, &address, sizeof address);
    return success;
  }
  int destroy(Kind kind, const void* handle) {
    if (holds(kind, handle)) objects.erase(static_cast<const char*>(handle));
    return state();
  }
  int enqueue(const char* call, const void* stream, bool is_valid = true) {
    if (!holds(Kind::stream, stream)) return invalid_handle;
    if (captured >= 0) {
      ++captured;
      return unless_failed(is_valid && std::string(call) != "record");
    }
    stream_calls.push_back(call + (" " + std::to_string(object(stream).bytes[0])));
    return unless_failed(is_valid);
  }
  int wait(const void* event) {
    stream_calls.emplace_back("wait");
    return unless_failed(holds(Kind::event, event));
  }
  int begin_capture(const void* stream) {
    if (const int status = unless_failed(holds(Kind::stream, stream) && captured < 0))
      return status;
    captured = 0;
    return success;
  }
  int make_graph(void* graph, int nodes) {
    if (const int status = make(Kind::graph, graph)) return status;
    object(*static_cast<void**>(graph)).nodes = nodes;
    return success;
  }
  int end_capture(void* graph) { return make_graph(graph, std::exchange(captured, -1)); }
  int instantiate(void* runnable, const void* graph) {
    return has_graphs ? make_graph(runnable, object(graph).nodes) : invalid_value;
  }
  int launch_graph(const void* runnable, const void* stream) {
    return enqueue(("graph of " + std::to_string(object(runnable).nodes) + " on").c_str(), stream);
  }
  int time_between(float* milliseconds, const void* earlier, const void* later) const {
    *milliseconds = 250;
    return unless_failed(holds(Kind::event, earlier) && holds(Kind::event, later));
  }
  int copy(Direction direction, void* to, const void* from, std::size_t bytes, const void* stream) {
    const bool is_valid =
        holds(Kind::device_memory, to, bytes) == (direction != Direction::to_host) &&
        (holds(Kind::device_memory, from, bytes) || holds(Kind::module, from, bytes)) ==
            (direction != Direction::to_device);
    const int status = enqueue("copy", stream, is_valid);
    if (status == success) std::memcpy(to, from, bytes);
    return status;
  }
  int fill(void* memory, int value, std::size_t bytes, const void* stream) {
    const int status = enqueue("fill", stream, holds(Kind::device_memory, memory, bytes));
    if (status == success) std::memset(memory, value, bytes);
    return status;
  }

  int load(void* module, const void* image, std::size_t allowed_local_bytes) {
    if (const int status = make(Kind::module, module, 256)) return status;
    Object& loaded = object(*static_cast<void**>(module));
    loaded.image = static_cast<const char*>(image);
    loaded.allowed_local_bytes = allowed_local_bytes;
    return success;
  }
  int find(void* address, std::size_t* bytes, void* module, const char* name) {
    const std::string_view content = exported_by(object(module).image, name);
    if (content.empty()) return not_found;
    if (bytes != nullptr)
      *bytes = content.copy(static_cast<char*>(module), object(module).bytes.size());
    std::memcpy(address, &module, sizeof module);
    return state();
  }
  int launch(const void* function, const LaunchShape& shape, const void* stream,
             void** parameters) {
    const int status = enqueue(
        "launch", stream,
        shape.local_bytes <= object(function).allowed_local_bytes && shape.groups[1] <= 65535);
    if (status == success)
      launches.push_back({shape, {static_cast<char*>(parameters[0]), parameter_bytes}});
    return status;
  }
};

// Whether a call through the one type reaches a function of the other intact.
template <class Ours, class Theirs>
constexpr bool passes_alike() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using OurTarget = std::remove_cv_t<std::remove_pointer_t<Ours>>;
    using TheirTarget = std::remove_cv_t<std::remove_pointer_t<Theirs>>;
    if constexpr (!std::is_void_v<OurTarget>) return passes_alike<OurTarget, TheirTarget>();
    return true;
  } else if constexpr (std::is_void_v<Ours> || std::is_void_v<Theirs>) {
    return std::is_same_v<Ours, Theirs>;
  } else {
    return sizeof(Ours) == sizeof(Theirs) && std::is_scalar_v<Theirs> &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}

template <class Ours, class Theirs>
inline constexpr bool calls_alike = false;
template <class OurResult, class... Ours, class TheirResult, class... Theirs>
inline constexpr bool calls_alike<OurResult (*)(Ours...), TheirResult (*)(Theirs...)> =
    // NOLINTNEXTLINE(misc-redundant-expression)
    (passes_alike<OurResult, TheirResult>() && ... && passes_alike<Ours, Theirs>());

#define WEFT_CHECK_CALL(pointer, function) \
  static_assert(calls_alike<decltype(pointer), decltype(&(function))>)

// Defines one of the vendor's functions, with an expression for its status, and checks weft's
// pointer to it. It does not compile unless the vendor's header declares it so.
#define WEFT_MOCK(pointer, function, parameters, ...)                                         \
  static_assert(                                                                              \
      calls_alike<decltype(pointer), decltype(static_cast<Result(*) parameters>(function))>); \
  extern "C" Result function parameters { return static_cast<Result>(__VA_ARGS__); }

// Gives an answer through a pointer, and success.
template <class T>
int answer(T* where, std::type_identity_t<T> value) {
  *where = value;
  return MockGpu::success;
}

}  // namespace weft
