#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <numeric>

#include "runtime/buffer.hpp"
#include "runtime/devices/opencl.hpp"
#include "runtime/engine.hpp"
#include "runtime/kernel.hpp"
#include "runtime/totals.hpp"
#include "support/devices.hpp"
#include "support/environment.hpp"
#include "support/gpu_compilers.hpp"

namespace weft {
namespace {

using test::EmptyCache;
using test::Setting;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Values {
  double* values;
};

// Too large for a GPU's parameter.
struct ValuesAndTable {
  double* values;
  std::array<double, 1000> table;
};

KernelSource kernel_with(const std::string& body) {
  return {.type = "Test", .generated = "struct Test { double* values; " + body + " };"};
}

// Each team reverses its 300 values.
KernelSource reversal(int local_doubles) {
  return kernel_with(fmt::format("static constexpr int last = {};", local_doubles - 1) + R"(
    using Local = Array<double, last + 1>;
    static constexpr int team_size = 40;
    void operator()(Team team, Local& copy) const {
      team.phase<300>([&](int i) { copy[last - i] = values[300 * team.item + i]; });
      team.phase<300>([&](int i) { values[300 * team.item + i] = copy[last - 299 + i]; });
    })");
}

// One of each kind but group kernels.
struct Kernels {
  Device& device;
  Kernel<Values> add_index{device,
                           kernel_with("void operator()(Index i) const { values[i] += i; }")};
  Kernel<Values> largest{
      device, kernel_with("Maxima<1> operator()(Index i) const { return {values[i]}; }")};
  Kernel<ValuesAndTable> sums{device, kernel_with(R"(
    double table[1000];
    Sums<2> operator()(Index i) const { return {values[i], table[i % 1000]}; })")};
  Kernel<Values> reverse{device, reversal(300)};
  Kernel<Values> reverse_in_much_room{device, reversal(40'000)};
};

std::vector<double> counted_up(Index count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

class Devices : public testing::TestWithParam<std::string> {
 protected:
  Engine engine{Communicator::self(), {.device = GetParam(), .threads = 3}};
  Device& device = *engine.device;
};
INSTANTIATE_TEST_SUITE_P(Runtime, Devices, testing::ValuesIn(devices_to_test()),
                         named_after_device);

TEST_P(Devices, RunEveryItemOnce) {
  constexpr Index count = 10'007;
  const Kernels kernels{device};
  Buffer<double> buffer(device, count);
  kernels.add_index.launch(300, {buffer.data()});
  kernels.add_index.launch(300, 300, {buffer.data()});
  kernels.add_index.launch(300, count, {buffer.data()});
  EXPECT_EQ(buffer.to_host(), counted_up(count));
}

TEST_P(Devices, ReduceAnyCountToTheSameBitsEachTime) {
  constexpr Index most = 300'007;  // A GPU then has more groups than one of them has work-items.
  const Kernels kernels{device};
  Buffer<double> buffer(device, counted_up(most));
  ValuesAndTable arguments{buffer.data()};
  for (const Index count : {0L, 1L, 255L, 1025L, most}) {
    arguments.table.fill(count);
    EXPECT_THAT(kernels.sums.reduce<2>(count, arguments),
                ElementsAre(count * (count - 1) / 2, count * count));
    EXPECT_EQ(kernels.largest.reduce(count, {buffer.data()})[0], count > 0 ? count - 1 : -HUGE_VAL);
  }

  for (std::size_t i = 0; i < arguments.table.size(); ++i) arguments.table[i] = std::tan(i);
  const auto first = kernels.sums.reduce<2>(10'007, arguments);
  for (int again = 0; again < 5; ++again)
    EXPECT_EQ(kernels.sums.reduce<2>(10'007, arguments), first);

  buffer.upload(std::vector{std::nan("")}, 4321);
  EXPECT_TRUE(std::isnan(kernels.largest.reduce(10'007, {buffer.data()})[0]));
}

TEST_P(Devices, RunPhasesInOrderHoweverLargeTheirLocal) {
  constexpr Index teams = 701;  // More than have a Local in a GPU's own memory at once.
  const Kernels kernels{device};
  std::vector<double> expected = counted_up(300 * teams);
  for (auto row = expected.begin() + 300; row != expected.end(); row += 300)
    std::reverse(row, row + 300);
  for (const auto& reverse : {kernels.reverse, kernels.reverse_in_much_room}) {
    Buffer<double> buffer(device, counted_up(300 * teams));
    reverse.launch(1, teams, {buffer.data()});
    EXPECT_EQ(buffer.to_host(), expected);
  }
}

TEST_P(Devices, CopyInOrderWithKernels) {
  constexpr Index count = 700'001;  // More than a GPU's pinned memory holds.
  const Kernels kernels{device};
  const std::vector<double> values = counted_up(count);
  Buffer<double> first(device, values);
  Buffer<double> second(device, count);
  second.copy_from(first);
  first.zero(1, 1000);
  kernels.add_index.launch(1000, {first.data()});

  std::vector<double> early(2000);
  const auto await =
      device.start_download(early.data(), first.data(), early.size() * sizeof(double));
  kernels.add_index.launch(2000, 3000, {first.data()});
  await();
  EXPECT_EQ(early, counted_up(2000));
  EXPECT_EQ(second.to_host(), values);

  second = {};
  EXPECT_EQ(Buffer<double>(device, count).to_host(), std::vector<double>(count));
  EXPECT_TRUE(Buffer<double>(device, 0).to_host().empty());
}

class Gpus : public Devices {};
INSTANTIATE_TEST_SUITE_P(Runtime, Gpus, testing::ValuesIn(gpus_to_test()), named_after_device);

TEST_P(Gpus, SurviveWhatTheyCannotDo) {
  EXPECT_THAT([&] { Buffer<char>(device, 3L << 40); },
              ThrowsMessage<std::bad_alloc>(
                  AllOf(HasSubstr("3.0 TiB more is needed"), HasSubstr("iB free"))));
  const Kernel<Values> misspelt(device,
                                kernel_with("void operator()(Index i) const { valeus[i] = 0; }"));
  EXPECT_THAT([&] { misspelt.wait(); },
              ThrowsMessage<KernelError>(AllOf(HasSubstr("Test"), HasSubstr("valeus"))));
  const Kernel<Values> greedy(
      device,
      kernel_with("using Local = Array<char, 300000>; void operator()(WorkItem, Local&) const {}"));
  EXPECT_THAT([&] { greedy.wait(); },
              ThrowsMessage<KernelError>(HasSubstr("needs 300000 bytes of local memory")));

  Buffer<double> buffer(device, 3);
  Kernels{device}.add_index.launch(3, {buffer.data()});
  EXPECT_THAT(buffer.to_host(), ElementsAre(0, 1, 2));
}

TEST_P(Gpus, ReplayWorkThatNeedsNoHost) {
  const Kernels kernels{device};
  Buffer<double> buffer(device, 3);
  const auto add = [&] { kernels.add_index.launch(3, {buffer.data()}); };
  const auto alone = device.repeatable([&] {
    add();
    add();
  });
  int looks = 0;
  const auto with_host = device.repeatable([&] {
    add();
    looks += buffer.to_host()[2] > 0 ? 1 : 0;
  });
  alone();
  const Counts before = device.counts();
  for (int i = 0; i < 3; ++i) alone();
  const Counts counts = device.counts() - before;
  for (int i = 0; i < 3; ++i) with_host();

  EXPECT_THAT(buffer.to_host(), ElementsAre(0, 11, 22));
  EXPECT_EQ(looks, 3);
  EXPECT_EQ(counts.launches, 6);
  EXPECT_EQ(counts.submissions, GetParam() == "opencl" ? 6 : 3);
  EXPECT_EQ(counts.waits, 0);
}

TEST(Totals, ComeToTheHostInOneWait) {
  Engine engine(Communicator::self(), {.device = "emulated"});
  const Kernel<Values> sum(
      *engine.device,
      kernel_with("Sums<2> operator()(Index i) const { return {{{values[i], 1}}}; }"));
  Buffer<double> buffer(*engine.device, std::vector<double>(5000, 0.5));
  auto dropped = std::make_unique<Totals>(engine, 1);
  Totals first(engine, 4);
  dropped.reset();
  Totals second(engine, 2);
  first.reduce(0, sum, 5000, {buffer.data()});
  first.reduce(2, sum, 0, {buffer.data()});
  second.reduce(0, sum, 7, {buffer.data()});

  const Counts before = engine.device->counts();
  EXPECT_THAT(first.on_host(), ElementsAre(2500, 5000, 0, 0));
  EXPECT_THAT(second.on_host(), ElementsAre(3.5, 7));
  EXPECT_EQ((engine.device->counts() - before).waits, 1);
  second.reduce(0, sum, 2, {buffer.data()});
  EXPECT_THAT(second.on_host(), ElementsAre(1, 2));
}

TEST(DeviceNames, AreEachPresentOrExplained) {
  Timers timers;
  for (const std::string& name : device_names()) {
    const DeviceReport report = look_for_device(name);
    EXPECT_FALSE(report.description.empty());
    if (report.present) {
      EXPECT_EQ(make_device(name, 1, timers)->features().is_gpu(), name != "cpu");
    } else {
      EXPECT_THAT([&] { make_device(name, 1, timers); },
                  ThrowsMessage<InputError>(HasSubstr(report.description)));
    }
  }
  const bool has_gpu = look_for_device("cuda").present || look_for_device("hip").present ||
                       open_opencl(0, OpenClDevices::gpus).driver;
  EXPECT_EQ(make_device("", 1, timers)->features().is_gpu(), has_gpu);
  EXPECT_THAT([&] { make_device("cdua", 1, timers); },
              ThrowsMessage<InputError>(HasSubstr("'cuda'")));
}

TEST(DevicesOnRanks, MustBeOfOneKind) {
  const Communicator ranks = Communicator::world();
  const auto start = [&](const char* on_first) {
    const Engine engine(ranks, {.device = ranks.is_root() ? on_first : "emulated"});
  };
  EXPECT_THAT([&] { start("abacus"); }, ThrowsMessage<InputError>(HasSubstr("abacus")));
  if (ranks.size() > 1) {
    EXPECT_THAT([&] { start("cpu"); }, ThrowsMessage<InputError>(HasSubstr("another kind")));
  }
}

class Architectures : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Runtime, Architectures,
                         testing::Values("sm_80", "sm_90", "gfx90a", "gfx942"), named_after_device);

TEST_P(Architectures, TakeEveryKindOfKernel) {
  Engine engine(Communicator::self(), {.device = "cpu"});
  const Kernels kernels{*engine.device};
  std::vector<KernelRequest> requests = engine.device->requests();
  KernelSource mathematics = kernel_with(R"(void operator()(Index i) const {
    const double x = values[i];
    values[i] = sin(x) + cos(x) + tan(x) + asin(x) + acos(x) + atan(x) + atan2(x, i) + sinh(x) +
                cosh(x) + tanh(x) + exp(x) + log(x) + pow(x, i) + sqrt(x) + abs(x) + floor(x) +
                erf(x) + sign(x) + min(x, 1) + max(x, 1) + noise(x, x, x, x) + erfc(x) +
                besselj(i, x) + bessely(i, x) + besseli(i, x) + besselk(i, x) +
                turbulence(7, 1, 0, 0, 4, x, x, x);
  })");
  mathematics.file = "kernel/functions.hpp";
  requests.push_back({mathematics, sizeof(Values)});
  expect_compiles_for_gpus(requests, GetParam(), Spills::forbidden);
}

TEST(Emulated, ReducesRightlyAfterAReductionThatFaulted) {
  Engine engine(Communicator::self(), {.device = "emulated"});
  const Kernels kernels{*engine.device};
  Buffer<double> buffer(*engine.device, counted_up(9000));
  EXPECT_THROW((void)kernels.largest.reduce(9001, {buffer.data()}), KernelError);
  EXPECT_EQ(kernels.largest.reduce(9000, {buffer.data()})[0], 8999);
}

TEST(Compiler, IsNeededOnlyForKernelsThatAreNotCached) {
  const EmptyCache cache;
  const Setting compiler("WEFT_CXX", "");
  const auto start = [] { const Engine engine(Communicator::self(), {.device = "cpu"}); };
  const auto start_without_compiler = [&] {
    const Setting path("PATH", cache.folder);
    start();
  };
  EXPECT_THAT(start_without_compiler, ThrowsMessage<InputError>(HasSubstr("no compiler")));
  start();
  EXPECT_NO_THROW(start_without_compiler());

  for (const auto& file : std::filesystem::directory_iterator(cache.folder + "/kernels")) {
    std::ofstream(file.path()) << "damaged";
  }
  EXPECT_NO_THROW(start());
}

}  // namespace
}  // namespace weft
