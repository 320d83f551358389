// What only the opencl device does. The tests of every device cover the rest.
#include <gmock/gmock.h>

#include <cmath>
#include <fstream>

#include "kernel/targets/low_bessel.hpp"
#include "opencl_disguise.hpp"
#include "runtime/buffer.hpp"
#include "runtime/devices/gpu.hpp"
#include "runtime/kernel.hpp"
#include "support/environment.hpp"
#include "support/gpu_compilers.hpp"

namespace weft {
namespace {

using test::bytes_of;
using test::Disguise;
using test::open_disguised;
using test::real_opencl;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::ThrowsMessage;

class OpenCl : public testing::Test {
 protected:
  void SetUp() override {
    const DeviceReport report = look_for_device("opencl");
    if (!report.present) skip_without_toolkit("opencl", report.description);
  }

  static double doubled(Device& device, double value) {
    const Kernel<double*> twice(device, {.type = "Twice", .generated = R"(
      struct Twice { double* value; void operator()(Index i) const { value[i] *= 2; } };)"});
    Buffer<double> buffer(device, std::vector{value});
    twice.launch(1, buffer.data());
    return buffer.to_host().front();
  }

  Timers timers;
  OpenClCalls::Flags none = 0;
};

TEST_F(OpenCl, SaysWhatADeviceLacks) {
  const Disguise poor{{OpenClCalls::device_name, "Abacus "},
                      {OpenClCalls::double_precision, bytes_of(none)},
                      {OpenClCalls::intermediate_languages, ""},
                      {OpenClCalls::virtual_memory, bytes_of(none)}};
  const OpenedDriver opened = open_disguised(poor);
  EXPECT_EQ(opened.absence, "Abacus lacks double precision, SPIR-V, shared virtual memory");
  EXPECT_TRUE(opened.is_installed);
  EXPECT_THAT(open_disguised({{OpenClCalls::generic_pointers, bytes_of(0U)}}).absence,
              EndsWith("lacks generic pointers"));

  OpenClCalls calls = real_opencl();
  calls.platforms = [](unsigned, void**, unsigned*) { return -1001; };
  EXPECT_THAT(open_disguised({}, calls).absence, HasSubstr("finds no platform"));
}

TEST_F(OpenCl, SaysWhichCompilerIsMissing) {
  const test::Setting path("PATH", "/nowhere");
  const auto absence = [](const char* clang, const char* translator) {
    const test::Setting first("WEFT_CLANG", clang);
    const test::Setting second("WEFT_LLVM_SPIRV", translator);
    return look_for_device("opencl").description;
  };
  EXPECT_THAT(absence("", ""), HasSubstr("no clang and no llvm-spirv for"));
  EXPECT_THAT(absence("/bin/sh", ""), HasSubstr("has no llvm-spirv for"));
  EXPECT_THAT(absence("", "/bin/sh"), HasSubstr("has no clang for"));
  EXPECT_THAT(absence("clong", "/bin/sh"), HasSubstr("WEFT_CLANG names clong"));
}

TEST_F(OpenCl, RanksTakeTheBestModelInTurnAndOnlyAGpuByDefault) {
  const auto model = [](const char* name, OpenClCalls::Flags type, unsigned shares_host_memory) {
    return Disguise{{OpenClCalls::device_name, name},
                    {OpenClCalls::device_type, bytes_of(type)},
                    {OpenClCalls::shares_host_memory, bytes_of(shares_host_memory)}};
  };
  static std::vector<Disguise> devices;
  static void* real = nullptr;
  static std::ptrdiff_t taken = -1;
  devices = {model("processor", OpenClCalls::cpu_type, 1),
             model("built in", OpenClCalls::gpu_type, 1), model("card", OpenClCalls::gpu_type, 0),
             model("card", OpenClCalls::gpu_type, 0)};

  OpenClCalls calls = real_opencl();
  calls.create_context = [](const void*, unsigned, void* const* chosen, void*, void*, int* status) {
    real = *chosen;
    *status = -2;
    return static_cast<void*>(nullptr);
  };
  EXPECT_THAT(open_opencl(calls, 0, OpenClDevices::all).absence, HasSubstr("cannot open"));
  calls.create_context = [](const void*, unsigned, void* const* chosen, void*, void*, int* status) {
    taken = static_cast<Disguise*>(*chosen) - devices.data();
    *status = -2;
    return static_cast<void*>(nullptr);
  };
  calls.devices = [](void*, OpenClCalls::Flags type, unsigned room, void** list, unsigned* count) {
    unsigned found = 0;
    for (Disguise& device : devices) {
      if (type != OpenClCalls::any_type && device[OpenClCalls::device_type] != bytes_of(type))
        continue;
      if (found < room) list[found] = &device;
      ++found;
    }
    if (count != nullptr) *count = found;
    return found > 0 ? 0 : -1;
  };
  calls.ask_device = [](void* device, unsigned question, std::size_t room, void* answer,
                        std::size_t* size) {
    Disguise& own = *static_cast<Disguise*>(device);
    return own.contains(question) ? test::answer_with(own[question], room, answer, size)
                                  : real_opencl().ask_device(real, question, room, answer, size);
  };
  const auto taken_by = [&](int rank, OpenClDevices among) {
    taken = -1;
    open_opencl(calls, rank, among);
    return taken;
  };
  for (const int rank : {0, 1, 2}) EXPECT_EQ(taken_by(rank, OpenClDevices::all), 2 + rank % 2);
  devices.resize(2);
  EXPECT_EQ(taken_by(0, OpenClDevices::gpus), 1);
  devices.resize(1);
  EXPECT_EQ(taken_by(1, OpenClDevices::all), 0);
  EXPECT_EQ(taken_by(0, OpenClDevices::gpus), -1);
  EXPECT_FALSE(open_opencl(calls, 0, OpenClDevices::gpus).is_installed);
}

TEST_F(OpenCl, TakesAWidthThatTheDriverOffers) {
  const auto width_among = [](std::string widths, const char* extensions = nullptr) {
    Disguise disguise = test::with_sub_groups_and_less_else();
    disguise[OpenClCalls::sub_group_widths] = std::move(widths);
    if (extensions != nullptr) disguise[OpenClCalls::extensions] = extensions;
    return open_disguised(disguise).driver->properties().features.sub_group_width;
  };
  EXPECT_EQ(width_among(bytes_of(8UL) + bytes_of(16UL) + bytes_of(32UL)), 16);
  EXPECT_EQ(width_among(bytes_of(32UL) + bytes_of(64UL)), 32);
  EXPECT_EQ(width_among(""), 1);
  EXPECT_EQ(width_among(bytes_of(16UL), "cl_khr_subgroup_shuffle cl_khr_subgroup_ballot"), 1);
}

TEST_F(OpenCl, TellsOneGpuFromAnother) {
  const auto place_of = [](const char* name, const char* address) {
    const Disguise gpu{{OpenClCalls::device_type, bytes_of(OpenClCalls::gpu_type)},
                       {OpenClCalls::unique_name, name},
                       {OpenClCalls::pci_address, address}};
    return open_disguised(gpu).driver->properties().place;
  };
  EXPECT_NE(place_of("first tile", "card"), place_of("second tile", "card"));
  EXPECT_NE(place_of("", "first card"), place_of("", "second card"));
  EXPECT_EQ(place_of("", ""), "");
}

TEST_F(OpenCl, StampsTheMainStreamInOrder) {
  GpuDevice device(open_disguised({}).driver, timers);
  const auto before = device.driver().stamp();
  EXPECT_EQ(doubled(device, 1), 2);
  const auto after = device.driver().stamp();
  device.synchronize();
  EXPECT_GT(after->seconds_since(*before), 0);
}

TEST_F(OpenCl, CountsItsMemoryAndTellsKernelsOfIt) {
  static std::vector<std::size_t> told;
  told.clear();
  OpenClCalls calls = real_opencl();
  calls.tell_kernel = [](void* kernel, unsigned which, std::size_t bytes, const void* value) {
    told.push_back(bytes / sizeof(void*));
    return real_opencl().tell_kernel(kernel, which, bytes, value);
  };
  const Disguise small{{OpenClCalls::memory_bytes, bytes_of(8UL << 20U)},
                       {OpenClCalls::largest_allocation, bytes_of(4UL << 20U)},
                       {OpenClCalls::virtual_memory, bytes_of(OpenClCalls::shares_buffers)}};
  GpuDevice device(open_disguised(small, calls).driver, timers);
  EXPECT_THAT([&] { Buffer<char>(device, 5 << 20); },
              ThrowsMessage<OutOfDeviceMemory>(HasSubstr("the driver allows each 4.0 MiB")));
  EXPECT_EQ(doubled(device, 1), 2);

  const Buffer<char> first(device, 3 << 20);
  const Buffer<char> second(device, 3 << 20);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(second.data()) % 256, 0U);
  EXPECT_THAT([&] { Buffer<char>(device, 3 << 20); },
              ThrowsMessage<OutOfDeviceMemory>(HasSubstr("6.0 MiB in use and 2.0 MiB free")));
  EXPECT_EQ(doubled(device, 2), 4);
  EXPECT_THAT(told, ElementsAre(1, 3));
}

TEST_F(OpenCl, CompilesAKernelOnceUnlessItsEntryIsDamaged) {
  const test::EmptyCache cache;
  static int builds = 0;
  builds = 0;
  OpenClCalls calls = real_opencl();
  calls.program_from_spirv = [](void* context, const void* spirv, std::size_t bytes, int* status) {
    ++builds;
    return real_opencl().program_from_spirv(context, spirv, bytes, status);
  };
  const auto builds_after_a_run = [&] {
    GpuDevice device(open_disguised({}, calls).driver, timers);
    EXPECT_EQ(doubled(device, 21), 42);
    return builds;
  };
  EXPECT_EQ(builds_after_a_run(), 1);
  EXPECT_EQ(builds_after_a_run(), 1);
  for (const auto& file : std::filesystem::directory_iterator(cache.folder + "/kernels")) {
    EXPECT_EQ(file.path().extension(), ".opencl");
    std::ofstream(file.path()) << "damaged";
  }
  EXPECT_EQ(builds_after_a_run(), 2);
}

TEST(LowBesselFunctions, AreThoseOfTheCLibrary) {
  namespace own = kernel::bessel;
  for (double x = 1e-12; x < 1e9; x *= x < 0.1 || x > 100 ? 1.7 : 1.003) {
    const double size = std::min(1.0, 1 / std::sqrt(x));
    ASSERT_NEAR(own::j0(-x), j0(x), 4e-15 * size) << x;
    ASSERT_NEAR(own::j1(-x), -j1(x), 4e-15 * std::min(size, x)) << x;
    ASSERT_NEAR(own::y0(x), y0(x), 4e-15 * std::max(size, -y0(x))) << x;
    ASSERT_NEAR(own::y1(x), y1(x), 4e-15 * std::max(size, -y1(x))) << x;
  }
  const auto at = [](double x) {
    return std::array{own::j0(x), own::j1(x), own::y0(x), own::y1(x)};
  };
  EXPECT_THAT(at(0), ElementsAre(1, 0, -HUGE_VAL, -HUGE_VAL));
  EXPECT_THAT(at(HUGE_VAL), testing::Each(0));
  EXPECT_THAT(at(std::nan("")), testing::Each(testing::IsNan()));
  EXPECT_TRUE(std::isnan(own::y0(-1)));
}

}  // namespace
}  // namespace weft
