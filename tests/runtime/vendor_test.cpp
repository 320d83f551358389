// The CUDA and HIP drivers, with the vendors' real compilers and mocks of their GPUs.
#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

#include "runtime/buffer.hpp"
#include "runtime/devices/gpu.hpp"
#include "runtime/devices/vendor_driver.hpp"
#include "runtime/kernel.hpp"
#include "runtime/kernel_text.hpp"
#include "runtime/mocks/gpu.hpp"
#include "support/gpu_compilers.hpp"
#include "support/mocks.hpp"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct DriverArguments {
  double* values;
  int factor;
};

// Its Local is more than NVIDIA gives without being asked.
const KernelSource in_groups{.type = "Test", .generated = R"(
  struct Test {
    double* values;
    int factor;
    using Local = Array<double, 7500>;
    void operator()(WorkItem item, Local& local) const {
      local[item.local()] = factor;
      item.barrier();
      values[item.global()] = local[0];
    }
  };)"};

class Vendors : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!library)
      return skip_without_toolkit(GetParam(), "its headers were not there to build the mock");
    MockGpu* (*find_gpu)() = library["weft_mock_gpu"];
    gpu = find_gpu();
    *gpu = {};
    try {
      compiler = is_cuda() ? open_nvrtc("sm_90") : open_hiprtc("gfx90a");
    } catch (const Unavailable& reason) {
      return skip_without_toolkit(GetParam(), reason.what());
    }
    auto opened = open(4);
    driver = opened.get();
    device = std::make_unique<GpuDevice>(std::move(opened), timers);
  }
  void TearDown() override {
    device.reset();
    EXPECT_TRUE(gpu == nullptr || gpu->objects.empty()) << "something was not given back";
  }

  static bool is_cuda() { return GetParam() == "cuda"; }
  [[nodiscard]] std::unique_ptr<GpuDriver> open(int local_rank) const {
    return (is_cuda() ? make_cuda_driver : make_hip_driver)(library, local_rank);
  }

  SharedLibrary library = open_mock("runtime", GetParam());
  MockGpu* gpu = nullptr;
  GpuDriver* driver = nullptr;
  GpuCompiler compiler;
  Timers timers;
  std::unique_ptr<Device> device;
};
INSTANTIATE_TEST_SUITE_P(Runtime, Vendors, testing::Values("cuda", "hip"),
                         [](const auto& test) { return "mock_" + test.param; });

TEST_P(Vendors, GiveEachRankItsGpu) {
  EXPECT_EQ(gpu->chosen, 4 % gpu->devices);
  const GpuProperties& properties = driver->properties();
  EXPECT_EQ(properties.name, GetParam());
  EXPECT_EQ(properties.model, "Mock");
  EXPECT_EQ(properties.architecture, is_cuda() ? "sm_90" : "gfx90a");
  EXPECT_EQ(properties.place, "0000:01:00.0");
  EXPECT_EQ(properties.multiprocessors, 100);
  EXPECT_EQ(properties.memory_bytes, MockGpu::memory_bytes);
  EXPECT_EQ(properties.features.largest_group, 1024);
  EXPECT_EQ(properties.features.local_bytes, (is_cuda() ? 227 : 64) * 1024);

  gpu->devices = 0;
  EXPECT_THAT([&] { return open(0); }, ThrowsMessage<Unavailable>(HasSubstr("no GPU")));
}

TEST_P(Vendors, KeepMemoryAndDownloadOnTheSideStream) {
  const Buffer<int> first(*device, {1, 2, 3});
  Buffer<int> second(*device, 3);
  EXPECT_THAT(second.to_host(), ElementsAre(0, 0, 0));
  second.copy_from(first);

  gpu->stream_calls.clear();
  std::array<int, 3> values{};
  const auto await = device->start_download(values.data(), second.data(), sizeof values);
  EXPECT_THAT(gpu->stream_calls, ElementsAre("record 1", "order 2", "copy 2", "record 2"));
  await();
  EXPECT_EQ(gpu->stream_calls.back(), "wait");
  EXPECT_THAT(values, ElementsAre(1, 2, 3));

  EXPECT_THAT([&] { Buffer<char>(*device, 3L << 30); },
              ThrowsMessage<OutOfDeviceMemory>(
                  HasSubstr("3.0 GiB more is needed, with 0.0 KiB in use and 512.0 MiB free")));
}

TEST_P(Vendors, ServeAThreadThatHasNotChosenTheirGpu) {
  const int own = gpu->chosen;
  std::optional<Buffer<int>> values;
  Kernel<DriverArguments> kernel;
  const std::vector<std::function<void()>> steps{
      [&] { values.emplace(*device, 3); },
      [&] { values->upload(std::vector{1, 2, 3}); },
      [&] { EXPECT_THAT(values->to_host(), ElementsAre(1, 2, 3)); },
      [&] { values->zero(); },
      [&] { (kernel = {*device, in_groups}).wait(); },
      [&] { kernel.launch(1, {}); },
      [&] { device->synchronize(); }};
  for (const auto& step : steps) {
    gpu->chosen = -1;  // As on a new thread.
    step();
    EXPECT_EQ(gpu->chosen, own);
  }
}

TEST_P(Vendors, LendTheKernelsStreamToLibraries) {
  gpu->stream_calls.clear();
  gpu->enqueue("library", static_cast<GpuDevice&>(*device).driver().vendor_stream(Stream::main));
  EXPECT_THAT(gpu->stream_calls, ElementsAre("library 1"));
}

TEST_P(Vendors, DivertKernelsAndCopiesToAnUrgentStream) {
  const Kernel<DriverArguments> kernel(*device, in_groups);
  kernel.wait();
  Buffer<int> values(*device, 3);
  const Stream first = driver->urgent_stream(0);
  EXPECT_EQ(driver->urgent_stream(0), first);
  gpu->stream_calls.clear();
  for (const Stream stream : {driver->urgent_stream(5), first, Stream::main}) {
    driver->divert_main_to(stream);
    kernel.launch(1, {});
    values.zero();
  }
  EXPECT_THAT(gpu->stream_calls,
              ElementsAre("launch 4", "fill 4", "launch 3", "fill 3", "launch 1", "fill 1"));
}

TEST_P(Vendors, LaunchAndTellARefusalFromAFault) {
  const Kernel<DriverArguments> kernel(*device, in_groups);
  gpu->parameter_bytes = sizeof(kernel::GpuFrame) + sizeof(DriverArguments);
  kernel.launch(Extent{100, 7, 3}, {nullptr, 42}, {16, 4, 2});
  ASSERT_EQ(gpu->launches.size(), 1);
  const auto& [shape, parameter] = gpu->launches[0];
  EXPECT_THAT(shape.groups, ElementsAre(7, 2, 2));
  EXPECT_THAT(shape.group_size, ElementsAre(16, 4, 2));
  EXPECT_EQ(shape.local_bytes, 60'000);
  EXPECT_EQ(parameter.at(sizeof(kernel::GpuFrame) + offsetof(DriverArguments, factor)), 42);

  EXPECT_THAT([&] { kernel.launch(Extent{1, 70'000}, {}, {1}); },
              ThrowsMessage<KernelError>(HasSubstr("Test: cannot launch it")));
  gpu->fault = MockGpu::illegal_address;
  try {
    kernel.launch(1, {});
    FAIL();
  } catch (const std::runtime_error& error) {
    EXPECT_THAT(error.what(), HasSubstr("illegal address"));
    EXPECT_EQ(dynamic_cast<const KernelError*>(&error), nullptr) << "a tuner would go on";
  }
}

TEST_P(Vendors, ReplayAGraphOrElseLaunchOneByOne) {
  const Kernel<DriverArguments> kernel(*device, in_groups);
  Buffer<int> buffer(*device, 3);
  for (const bool has_graphs : {true, false}) {
    gpu->has_graphs = has_graphs;
    const auto work = device->repeatable([&] {
      const auto timed = timers.scope("within");
      buffer.zero();
      kernel.launch(1, {});
    });
    work();
    gpu->stream_calls.clear();
    work();
    EXPECT_THAT(gpu->stream_calls,
                testing::ElementsAreArray(
                    has_graphs ? std::vector{"graph of 2 on 1"}
                               : std::vector{"record 1", "fill 1", "launch 1", "record 1"}));
  }
}

// The mock's clock gives a quarter of a second from each event to the next.
TEST_P(Vendors, ChargeEachStageByTheGpusClock) {
  const Counts before = device->counts();
  {
    const auto outer = timers.scope("outer");
    const auto inner = timers.scope("inner");
  }
  EXPECT_EQ((device->counts() - before).waits, 0);
  {
    const auto timed = timers.scope("waiting");
    device->synchronize();
  }
  EXPECT_NEAR(timers.seconds("inner"), 0.25, 1e-9);
  EXPECT_NEAR(timers.seconds("outer"), 0.75, 1e-9);
}

TEST_P(Vendors, CompileAgainWhatTheCacheHasLost) {
  const auto binary =
      driver->compile(gpu_kernel_text({in_groups, sizeof(DriverArguments)}, driver->properties()));
  const auto bytes = std::filesystem::file_size(binary);
  std::filesystem::resize_file(binary, bytes - 8);
  Kernel<DriverArguments>(*device, in_groups).wait();
  EXPECT_EQ(std::filesystem::file_size(binary), bytes);
}

// A copy for each work-item would be no spill, but as slow.
TEST_P(Vendors, IndexArgumentsWhereTheyLie) {
  const KernelRequest lookup{{.type = "Test", .generated = R"(
    struct Test {
      double* values;
      Array<double, 400> table;
      void operator()(Index i) const {
        const double* row = table.values + i % 300;
        for (int k = 0; k < i % 100; ++k) values[i] += row[k];
      }
    };)"},
                             401 * sizeof(double)};
  const GpuBinary binary = compiler.compile(gpu_kernel_text(lookup, driver->properties()));
  EXPECT_EQ(usage_in(binary, compiler).stack_bytes, 0);
}

TEST_P(Vendors, ReportErrorsAndSpills) {
  const Kernel<DriverArguments> absent(*device, {.type = "Absent"});
  EXPECT_THAT([&] { absent.wait(); }, ThrowsMessage<KernelError>(testing::ContainsRegex(
                                          "^Absent: it does not compile: [^\n]*Absent")));

  // Groups of 1024 leave a work-item no room for a hundred numbers.
  const KernelRequest crowded{{.type = "Test", .generated = R"(
    struct Test {
      volatile double* values;
      void operator()(WorkItem item) const {
        double kept[100];
        WEFT_UNROLL for (int i = 0; i < 100; ++i) kept[i] = values[item.local() + i];
        WEFT_UNROLL for (int i = 0; i < 100; ++i) values[item.local() + i] = kept[i];
      }
    };)"},
                              sizeof(double*)};
  EXPECT_NONFATAL_FAILURE(
      expect_compiles_for_gpus({&crowded, 1}, driver->properties().architecture, Spills::forbidden),
      "it spills");
}

}  // namespace
}  // namespace weft
