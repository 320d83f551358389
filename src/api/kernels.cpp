#include "weft/kernels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "api/device_state.hpp"
#include "api/own_source.hpp"
#include "ranks/processors.hpp"
#include "runtime/buffer.hpp"

namespace weft::kernels {

std::vector<std::string> Device::names() {
  std::vector<std::string> names = device_names();
  std::erase_if(names, [](const std::string& name) { return !look_for_device(name).present; });
  return names;
}

Device::Device(const std::string& name, int threads) {
  if (threads < 0) throw std::invalid_argument(fmt::format("there cannot be {} threads", threads));
  struct Owner {
    Timers timers;
    std::unique_ptr<weft::Device> device;
  };
  const auto owner = std::make_shared<Owner>();
  if (threads <= 0) threads = threads_for_cores(usable_cores());
  owner->device = make_device(name, threads, owner->timers);
  state_ = std::make_shared<State>(State{{owner, owner->device.get()}});
}

Device::Device(std::shared_ptr<State> state) : state_(std::move(state)) {}

std::string Device::name() const { return state_->device->name(); }
bool Device::supports_tiles(int width) const { return state_->device->supports_tiles(width); }
void Device::synchronize() const { state_->device->synchronize(); }

namespace detail {
namespace {

void require_within(Index offset, Index count, Index size) {
  if (offset >= 0 && offset <= size - count) return;
  throw std::out_of_range(
      fmt::format("{} values from offset {} do not fit in a buffer of {}", count, offset, size));
}

}  // namespace

struct Memory::State {
  Device device;
  Index item_bytes;
  weft::Buffer<std::byte> bytes;
};

Memory::Memory(const Device& device, Index size, std::size_t item_bytes) {
  const auto item = static_cast<Index>(item_bytes);
  if (size < 0 || size > std::numeric_limits<Index>::max() / item) {
    throw std::length_error(fmt::format("a buffer cannot have {} values", size));
  }
  state_ = std::make_unique<State>(State{device, item, {*device.state_->device, size * item}});
}

Memory::Memory(Memory&& other) noexcept = default;
Memory& Memory::operator=(Memory&& other) noexcept = default;
Memory::~Memory() = default;

Index Memory::size() const { return state_ ? state_->bytes.size() / state_->item_bytes : 0; }
void* Memory::data() const { return state_ ? state_->bytes.data() : nullptr; }

void Memory::upload(const void* from, Index offset, Index count) {
  require_within(offset, count, size());
  if (count == 0) return;
  state_->bytes.upload(std::span(static_cast<const std::byte*>(from), count * state_->item_bytes),
                       offset * state_->item_bytes);
}

void Memory::download(void* to, Index offset, Index count) const {
  require_within(offset, count, size());
  if (count == 0) return;
  state_->bytes.download(std::span(static_cast<std::byte*>(to), count * state_->item_bytes),
                         offset * state_->item_bytes);
}

struct Program::State {
  Device device;
  std::string name;
  std::shared_ptr<CompiledKernel> compiled;

  void require_not_negative(Index size) const {
    if (size < 0) throw std::invalid_argument(fmt::format("{}: its range is {}", name, size));
  }
};

Program::Program(const Device& device, const Source& source, std::size_t argument_bytes)
    : state_(std::make_shared<State>(
          State{device, source.name,
                device.state_->device->compile(own_source(source), argument_bytes)})) {
  state_->compiled->wait();
}

void Program::launch(Extent range, const void* arguments, Extent group_size) const {
  state_->require_not_negative(std::min({range.x, range.y, range.z}));
  state_->compiled->launch_groups(arguments, {range.x, range.y, range.z},
                                  {group_size.x, group_size.y, group_size.z});
}

void Program::reduce(Index count, const void* arguments, std::span<double> results) const {
  state_->require_not_negative(count);
  // A NaN that no arithmetic makes shows whether the kernel gave as many results as were asked for.
  constexpr std::uint64_t unwritten = 0x7ff8'dead'beef'0001;
  results.back() = std::bit_cast<double>(unwritten);
  state_->compiled->launch(arguments, 0, count, results);
  if (std::bit_cast<std::uint64_t>(results.back()) == unwritten) {
    throw std::invalid_argument(
        fmt::format("{}: it returns fewer results than {}", state_->name, results.size()));
  }
}

}  // namespace detail
}  // namespace weft::kernels
