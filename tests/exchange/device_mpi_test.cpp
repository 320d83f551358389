#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstring>

#include "exchange/transports/gpu.hpp"
#include "exchange/transports/neighbour_streams.hpp"
#include "runtime/buffer.hpp"
#include "runtime/devices/mapping.hpp"

namespace weft {
namespace {

// As with CUDA, its addresses are only reserved on the host, and its memory is elsewhere. MPI is
// taken to know it, by its name, but does not.
class DistantGpu final : public GpuDriver {
 public:
  [[nodiscard]] const GpuProperties& properties() const override { return properties_; }

  void* allocate(std::size_t bytes) override { return take(addresses_, bytes); }
  void release(void* /*memory*/) noexcept override {}
  [[nodiscard]] std::size_t free_bytes() const override { return capacity - used_; }
  void* allocate_pinned(std::size_t bytes) override { return take(content_, bytes); }
  void release_pinned(void* /*memory*/) noexcept override {}

  void copy(void* to, const void* from, std::size_t bytes, Direction direction,
            Stream /*stream*/) override {
    std::memcpy(direction == Direction::to_host ? to : content_of(to),
                direction == Direction::to_device ? from : content_of(from), bytes);
  }
  void zero(void* memory, std::size_t bytes) override { std::memset(content_of(memory), 0, bytes); }
  std::unique_ptr<GpuEvent> record(Stream /*stream*/) override { return std::make_unique<Done>(); }
  void order_after(Stream /*stream*/, GpuEvent& /*event*/) override {}
  [[nodiscard]] void* vendor_stream(Stream /*stream*/) override { return nullptr; }

  std::filesystem::path compile(const std::string& /*text*/) override { return {}; }
  std::unique_ptr<GpuModule> load(const std::filesystem::path& /*binary*/) override { return {}; }

 private:
  struct Done final : GpuEvent {
    void wait() override {}
  };
  static constexpr std::size_t capacity = 16 << 20;

  void* take(const Mapping& from, std::size_t bytes) {
    return from.data() + std::exchange(used_, used_ + bytes);
  }
  void* content_of(const void* address) const {
    return content_.data() + (static_cast<const std::byte*>(address) - addresses_.data());
  }

  GpuProperties properties_{.name = "emulated at a distance"};
  Mapping addresses_{capacity, PROT_NONE};
  Mapping content_{capacity};
  std::size_t used_ = 256;
};

TEST(DeviceMpiOnRanks, SurvivesALibraryThatTakesAGpusAddressesForTheHosts) {
  Engine engine(Communicator::world(), {.device = "cpu"});
  // The tuner still refers to the first device.
  const auto first = std::exchange(
      engine.device, std::make_unique<GpuDevice>(std::make_unique<DistantGpu>(), engine.timers));
  EXPECT_THAT(obstacle_to_device_mpi(engine), testing::HasSubstr("cannot reach their memory"));
}

TEST(NeighbourStreams, FollowTheWorkBeforeTheForkAndNoLaterWork) {
  Engine engine(Communicator::self(), {.device = "emulated"});
  NeighbourStreams streams(dynamic_cast<GpuDevice&>(*engine.device).driver(), {.sends = {{7, 4}}});
  Buffer<int> values(*engine.device, std::vector{5});
  Buffer<int> message(*engine.device, 1);
  streams.fork();
  values.zero();
  streams.queue(7, [&](void* /*stream*/) { message.copy_from(values); }).wait();
  streams.join();
  EXPECT_EQ(message.to_host()[0], 5);
  EXPECT_EQ(values.to_host()[0], 0);
}

}  // namespace
}  // namespace weft
