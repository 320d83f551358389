// A processor with its own memory, on which kernels run.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <new>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "base/log.hpp"
#include "base/timers.hpp"
#include "kernel/language.hpp"
#include "runtime/thread_pool.hpp"

namespace weft {

// The size of a range or a work-group, in one to three dimensions. x varies fastest.
struct Extent {
  Index x = 0, y = 1, z = 1;

  [[nodiscard]] Index count() const { return x * y * z; }
  bool operator==(const Extent&) const = default;
};

struct KernelSource {
  std::string file;       // A kernel file's path under src/.
  std::string type;       // The kernel in it, with its template arguments.
  std::string generated;  // Source to place after the file: a user's expressions.
  // If this is not given, the kernel's `static constexpr int group_size` holds, else the launch's.
  Extent group_size;
  int tile_width = 0;  // A power of two up to the sub-group's width, for a kernel that uses tiles.
  std::string other_file;  // If the template arguments are not in the first.

  bool operator==(const KernelSource&) const = default;
};

struct KernelRequest {
  KernelSource source;
  std::size_t argument_bytes = 0;

  bool operator==(const KernelRequest&) const = default;
};

class CompiledKernel {
 public:
  virtual ~CompiledKernel() = default;
  // Runs items [begin, end). `results` takes the kernel's reductions, if it has any. A group kernel
  // runs a range of `end` work-items.
  virtual void launch(const void* arguments, Index begin, Index end, std::span<double> results) = 0;
  // Leaves all of a reduction's results in the device's memory, and so need not wait for them.
  virtual void reduce_on_device(const void* arguments, Index count, double* results) = 0;
  // Runs a group kernel over a range, padded to whole groups. `group_size` may be empty.
  virtual void launch_groups(const void* arguments, Extent range, Extent group_size) = 0;
  // Waits for this kernel alone. Throws a KernelError if it does not compile, load or fit.
  virtual void wait() = 0;
};

// One kernel cannot be compiled or launched. The device itself is unharmed.
class KernelError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Its message says how much was needed and how much is free. The device is unharmed.
class OutOfDeviceMemory : public std::bad_alloc {
 public:
  explicit OutOfDeviceMemory(std::string message) : message_(std::move(message)) {}
  [[nodiscard]] const char* what() const noexcept override { return message_.c_str(); }

 private:
  std::string message_;
};

// What a device's kernels may use.
struct Features {
  int sub_group_width = 0;  // A CPU has no sub-groups, and so no tiles.
  int largest_group = 1024;
  std::size_t local_bytes = 0;  // The most that one work-group can share.
  bool tensor_cores = false;    // NVIDIA's, in double precision: sm_80, sm_90 and sm_100.
  bool bulk_copies = false;     // sm_90 and sm_100.
  bool matrix_cores = false;    // AMD's: gfx90a, gfx942 and gfx950.

  [[nodiscard]] bool is_gpu() const { return sub_group_width > 0; }
  [[nodiscard]] bool supports_tiles(int width = 1) const {
    return width > 0 && (width & (width - 1)) == 0 && width <= sub_group_width;
  }
};

// What the host has asked of a GPU.
struct Counts {
  long launches = 0;     // Of kernels, and of fills and copies within the device.
  long submissions = 0;  // The same, with a graph as one.
  long waits = 0;
  long copied_bytes = 0;  // To and from the host.

  [[nodiscard]] Counts operator-(const Counts& earlier) const {
    return {launches - earlier.launches, submissions - earlier.submissions, waits - earlier.waits,
            copied_bytes - earlier.copied_bytes};
  }
};

// For each buffer, by its address.
using TouchedBytes = std::map<const void*, std::size_t>;

class Device {
 public:
  explicit Device(int threads = 1) : pool_(threads) {}
  virtual ~Device() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  // Names the hardware: what the tuner learnt on another does not apply.
  [[nodiscard]] virtual std::string model() const = 0;
  // Of the host, for a CPU's kernels and for set-up.
  [[nodiscard]] int threads() const { return pool_.threads(); }
  [[nodiscard]] ThreadPool& pool() { return pool_; }
  // The width of a SIMD register.
  [[nodiscard]] virtual int pack_bytes() const = 0;
  [[nodiscard]] virtual Features features() const = 0;
  [[nodiscard]] bool supports_tiles(int width = 1) const {
    return features().supports_tiles(width);
  }

  // Zeroed, and aligned for any pack.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory, std::size_t bytes) noexcept = 0;
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void zero(void* memory, std::size_t bytes) = 0;
  // Downloads while later kernels, which must not change `from`, run. `to` is filled by the time
  // the function that this returns has returned.
  [[nodiscard]] virtual std::function<void()> start_download(void* to, const void* from,
                                                             std::size_t bytes) = 0;
  // Kernels may run later than they are launched. This waits for them, as timing them must.
  virtual void synchronize() = 0;
  // Gives `work` back, to be replayed as a graph where that can be done. At every call it must
  // launch the same kernels with the same arguments, and change nothing on the host.
  [[nodiscard]] virtual std::function<void()> repeatable(std::function<void()> work) {
    return work;
  }

  [[nodiscard]] virtual Counts counts() const { return {}; }
  // Runs `work`. The emulator tells what its launches read or wrote, in sectors of 32 bytes that
  // each launch counts once. Other devices tell nothing.
  virtual TouchedBytes touched_by(const std::function<void()>& work) {
    work();
    return {};
  }

  // Returns at once and compiles in the background; the first launch waits for that. Groups or
  // tiles that this device cannot run are a KernelError, before anything is compiled.
  std::shared_ptr<CompiledKernel> compile(const KernelSource& source, std::size_t argument_bytes);
  // Waits for every kernel asked for so far. Throws an InputError if there is no compiler, and the
  // KernelError of any kernel that failed, unless its `wait` has thrown that already.
  virtual void finish_compiling() = 0;
  // The different kernels asked for so far.
  [[nodiscard]] const std::vector<KernelRequest>& requests() const { return requests_; }

 private:
  virtual std::shared_ptr<CompiledKernel> start_compiling(const KernelRequest& request) = 0;

  ThreadPool pool_;
  std::vector<KernelRequest> requests_;
};

struct DeviceReport {
  bool present = false;
  std::string description;  // What it is, or why it is absent.
};

std::vector<std::string> device_names();
DeviceReport look_for_device(const std::string& name);
// An empty name gives a GPU if there is one that works, else the CPU; an unknown or absent one is
// an InputError. A node's ranks take its GPUs in turn, by `local_rank`.
std::unique_ptr<Device> make_device(const std::string& name, int threads, Timers& timers,
                                    int local_rank = 0, const Log& log = silent_log());

// $WEFT_CACHE, else weft under $XDG_CACHE_HOME or ~/.cache.
std::filesystem::path cache_folder();
// The path of $WEFT_CXX, else of the first of g++, clang++ and c++ on the PATH. Empty if none.
std::filesystem::path find_kernel_compiler();

}  // namespace weft
