// Runs a program's own kernels, written in weft's kernel language, on a CPU or a GPU.
//
// Every failure is a std::exception that says why. A device, with its buffers and kernels, is for
// one thread at a time. Nothing in `detail` is part of the interface.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace weft {
class Run;
}  // namespace weft

namespace weft::kernels {

using Index = long;

// The size of a range or a work-group, in one to three dimensions. x varies fastest.
struct Extent {
  Index x = 0, y = 1, z = 1;
};

// Give either `text` or `file`.
struct Source {
  std::string name{};  // Of the kernel's struct, with any template arguments.
  std::string text{};
  std::filesystem::path file{};
  Extent group_size{};  // If not given, the kernel's own holds, else the launch's.
  int tile_width = 0;   // For a kernel that uses tiles.
};

namespace detail {
class Memory;
class Program;
}  // namespace detail

// Copies share the device, which stays open while any copy, buffer or kernel lives.
class Device {
 public:
  // Those that this machine has.
  static std::vector<std::string> names();

  // With no name: a GPU if there is one, else the CPU. Zero threads stands for $OMP_NUM_THREADS,
  // else all cores.
  explicit Device(const std::string& name = "", int threads = 0);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool supports_tiles(int width = 1) const;
  // Launches and copies take effect in order, but maybe later. This waits for them.
  void synchronize() const;

 private:
  friend detail::Memory;
  friend detail::Program;
  friend Run;
  struct State;
  explicit Device(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

namespace detail {

// Counts in items, not in bytes.
class Memory {
 public:
  Memory(const Device& device, Index size, std::size_t item_bytes);
  Memory(Memory&& other) noexcept;
  Memory& operator=(Memory&& other) noexcept;
  ~Memory();

  [[nodiscard]] Index size() const;
  [[nodiscard]] void* data() const;
  void upload(const void* from, Index offset, Index count);
  void download(void* to, Index offset, Index count) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

class Program {
 public:
  Program(const Device& device, const Source& source, std::size_t argument_bytes);

  void launch(Extent range, const void* arguments, Extent group_size) const;
  void reduce(Index count, const void* arguments, std::span<double> results) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace detail

// An array in a device's memory. It can be moved, which leaves it empty, but not copied.
template <class T>
class Buffer {
 public:
  // Starts as zeros.
  Buffer(const Device& device, Index size) : memory_(device, size, sizeof(T)) {}
  Buffer(const Device& device, std::span<const T> values) : Buffer(device, std::ssize(values)) {
    upload(values);
  }

  [[nodiscard]] Index size() const { return memory_.size(); }
  // A device address, for a kernel's arguments. The host must not read or write through it.
  [[nodiscard]] T* data() { return static_cast<T*>(memory_.data()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory_.data()); }

  // `values` may be reused as soon as these return.
  void upload(std::span<const T> values, Index offset = 0) {
    memory_.upload(values.data(), offset, std::ssize(values));
  }
  void download(std::span<T> values, Index offset = 0) const {
    memory_.download(values.data(), offset, std::ssize(values));
  }
  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> values(size());
    download(values);
    return values;
  }

 private:
  static_assert(std::is_trivially_copyable_v<T>);
  detail::Memory memory_;
};

// `Arguments` has the same data members as the kernel's struct, in the same order.
template <class Arguments>
class Kernel {
 public:
  // Compiles it, or finds it in the cache.
  Kernel(const Device& device, const Source& source)
      : program_(device, source, sizeof(Arguments)) {}

  // Only a kernel that runs in groups takes a group size, or a range of several dimensions.
  void launch(Extent range, const Arguments& arguments, Extent group_size = {}) const {
    program_.launch(range, &arguments, group_size);
  }

  // For a kernel that returns Sums<Count> or Maxima<Count>: the result over `count` items.
  template <int Count = 1>
  [[nodiscard]] std::array<double, Count> reduce(Index count, const Arguments& arguments) const {
    std::array<double, Count> results{};
    program_.reduce(count, &arguments, results);
    return results;
  }

 private:
  static_assert(std::is_trivially_copyable_v<Arguments>);
  detail::Program program_;
};

}  // namespace weft::kernels
