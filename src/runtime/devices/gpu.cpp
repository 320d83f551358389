// A GPU's memory, and copies to and from it that stall its stream as little as they can.
#include "runtime/devices/gpu.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

namespace weft {
namespace {

std::string in_units(std::size_t bytes) {
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}", amount, units[unit]);
}

}  // namespace

// A copy on the side stream, and the pinned memory in which it lands.
class GpuDevice::Download {
 public:
  Download(GpuDevice& owner, const void* from, std::size_t bytes) : owner_(owner), bytes_(bytes) {
    GpuDriver& driver = owner.driver();
    auto idle = owner.idle_landings_.extract(std::bit_ceil(bytes));
    landing_ = idle ? idle.mapped() : owner.pin(std::bit_ceil(bytes));
    written_ = driver.record(Stream::main);
    driver.order_after(Stream::side, *written_);
    driver.copy(landing_, from, bytes, Direction::to_host, Stream::side);
    landed_ = driver.record(Stream::side);
    owner.counts_.copied_bytes += static_cast<long>(bytes);
  }
  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;
  // Even if nobody waited: the landing's next copy comes later on the same stream.
  ~Download() { owner_.idle_landings_.emplace(std::bit_ceil(bytes_), landing_); }

  void finish(void* to) {
    ++owner_.counts_.waits;
    landed_->wait();
    std::memcpy(to, landing_, bytes_);
  }

 private:
  GpuDevice& owner_;
  std::size_t bytes_;
  std::byte* landing_;
  std::unique_ptr<GpuEvent> written_;
  std::unique_ptr<GpuEvent> landed_;
};

class GpuDevice::Replay {
 public:
  Replay(GpuDevice& owner, std::function<void()> work) : owner_(owner), work_(std::move(work)) {}

  void run() {
    // A graph holds the address of the scratch memory, which moves when it grows.
    if (owner_.scratch_bytes_ != scratch_bytes_) graph_ = nullptr;
    if (!graph_ && may_capture_) capture();
    if (graph_) {
      owner_.counts_.launches += launches_;
      owner_.counts_.submissions += 1;
      return graph_();
    }
    const Counts before = owner_.counts_;
    work_();
    const Counts own = owner_.counts_ - before;
    launches_ = own.launches;
    may_capture_ = own.waits == 0 && own.copied_bytes == 0 && own.submissions == own.launches;
  }

 private:
  void capture() {
    const Counts before = owner_.counts_;
    owner_.clock_.is_paused = true;
    graph_ = owner_.driver_->capture(work_);
    owner_.clock_.is_paused = false;
    owner_.counts_ = before;
    scratch_bytes_ = owner_.scratch_bytes_;
  }

  GpuDevice& owner_;
  std::function<void()> work_;
  std::function<void()> graph_;
  bool may_capture_ = false;
  long launches_ = 0;
  std::size_t scratch_bytes_ = 0;
};

GpuDevice::GpuDevice(std::unique_ptr<GpuDriver> driver, Timers& timers, int threads)
    : Device(threads),
      driver_(std::move(driver)),
      clock_(*driver_, timers),
      compiler_([this](const std::string& text) { return driver_->compile(text); }, timers) {}

GpuDevice::~GpuDevice() {
  release(scratch_, scratch_bytes_);
  release(counter_, sizeof(unsigned));
  try {
    synchronize();
  } catch (const std::exception&) {
    free_released();  // There is nobody to tell that the device has failed.
  }
  for (void* memory : pinned_) driver_->release_pinned(memory);
}

void* GpuDevice::allocate(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  if (!released_.empty()) synchronize();
  void* memory = driver_->allocate(bytes);
  if (memory == nullptr) {
    const std::string shared = sharers_ > 1 ? fmt::format(", which {} ranks share", sharers_) : "";
    throw OutOfDeviceMemory(
        fmt::format("out of device memory on {}{}: {} more is needed, with {} in use and {} free\n"
                    "  fix: make the case smaller, or run it on more GPUs",
                    driver_->properties().model, shared, in_units(bytes), in_units(bytes_in_use_),
                    in_units(driver_->free_bytes())));
  }
  bytes_in_use_ += bytes;
  zero(memory, bytes);
  return memory;
}

void GpuDevice::release(void* memory, std::size_t bytes) noexcept {
  if (memory == nullptr) return;
  bytes_in_use_ -= bytes;
  released_.push_back(memory);
}

void* GpuDevice::scratch(std::size_t bytes) {
  if (bytes > scratch_bytes_) {
    release(std::exchange(scratch_, nullptr), std::exchange(scratch_bytes_, 0));
    scratch_ = allocate(bytes);
    scratch_bytes_ = bytes;
  }
  return scratch_;
}

unsigned* GpuDevice::counter() {
  if (counter_ == nullptr) counter_ = allocate(sizeof(unsigned));
  return static_cast<unsigned*>(counter_);
}

void GpuDevice::upload(void* to, const void* from, std::size_t bytes) {
  counts_.copied_bytes += static_cast<long>(bytes);
  for (std::size_t done = 0; done < bytes; done += segment_bytes) {
    const std::size_t piece = std::min(segment_bytes, bytes - done);
    std::byte* staged = stage(piece);
    std::memcpy(staged, static_cast<const std::byte*>(from) + done, piece);
    driver_->copy(static_cast<std::byte*>(to) + done, staged, piece, Direction::to_device,
                  Stream::main);
  }
}

void GpuDevice::download(void* to, const void* from, std::size_t bytes) {
  counts_.copied_bytes += static_cast<long>(bytes);
  for (std::size_t done = 0; done < bytes; done += segment_bytes) {
    const std::size_t piece = std::min(segment_bytes, bytes - done);
    std::byte* staged = stage(piece);
    driver_->copy(staged, static_cast<const std::byte*>(from) + done, piece, Direction::to_host,
                  Stream::main);
    wait_for_main_stream();
    std::memcpy(static_cast<std::byte*>(to) + done, staged, piece);
  }
}

void GpuDevice::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  count_launch();
  driver_->copy(to, from, bytes, Direction::within_device, Stream::main);
}

void GpuDevice::zero(void* memory, std::size_t bytes) {
  if (bytes == 0) return;
  count_launch();
  driver_->zero(memory, bytes);
}

std::function<void()> GpuDevice::start_download(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return [] {};
  return [to, download = std::make_shared<Download>(*this, from, bytes)] { download->finish(to); };
}

void GpuDevice::synchronize() {
  wait_for_main_stream();
  driver_->record(Stream::side)->wait();
  free_released();
}

std::function<void()> GpuDevice::repeatable(std::function<void()> work) {
  return [replay = std::make_shared<Replay>(*this, std::move(work))] { replay->run(); };
}

TouchedBytes GpuDevice::touched_by(const std::function<void()>& work) {
  TouchedBytes touched;
  synchronize();
  driver_->watch(&touched);
  const std::shared_ptr<void> until_done(nullptr, [&](void*) { driver_->watch(nullptr); });
  work();
  synchronize();
  return touched;
}

void GpuDevice::count_launch() {
  ++counts_.launches;
  ++counts_.submissions;
}

void GpuDevice::wait_for_main_stream() {
  ++counts_.waits;
  driver_->record(Stream::main)->wait();
  clock_.catch_up();
}

std::byte* GpuDevice::pin(std::size_t bytes) {
  void* memory = driver_->allocate_pinned(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return static_cast<std::byte*>(pinned_.emplace_back(memory));
}

std::byte* GpuDevice::stage(std::size_t bytes) {
  constexpr std::size_t alignment = 256;
  if (filled_ + bytes > segment_bytes) {
    ring_[segment_].vacated = driver_->record(Stream::main);
    segment_ = (segment_ + 1) % ring_.size();
    filled_ = 0;
    if (ring_[segment_].vacated) ring_[segment_].vacated->wait();
  }
  Segment& segment = ring_[segment_];
  if (segment.memory == nullptr) segment.memory = pin(segment_bytes);
  const std::size_t padded = (bytes + alignment - 1) / alignment * alignment;
  return segment.memory + std::exchange(filled_, filled_ + padded);
}

void GpuDevice::free_released() noexcept {
  for (void* memory : released_) driver_->release(memory);
  released_.clear();
}

}  // namespace weft
