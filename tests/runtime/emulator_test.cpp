// The mistakes that the emulator must bring to light.
#include "runtime/devices/emulator.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "runtime/buffer.hpp"
#include "runtime/kernel.hpp"
#include "support/devices.hpp"

namespace weft {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::HasSubstr;
using testing::IsNan;
using testing::ThrowsMessage;

// One kernel holds them all, as compiling is what takes time.
enum Mistake {
  none,
  reads,
  writes,
  writes_local,
  indexes,
  returns_early,
  splits_barrier,
  skips_shuffle,
  mixes_operations,
  skips_barrier,
  reads_unwritten,
  multiplies,
  stores,
  adds,
  stores_unfenced,
  stores_unawaited,
  changes_while_storing,
  copies,
  copies_too_few,
  copies_too_many,
  copies_unawaited,
  copies_uninitialised,
  reads_copy_early,
};

struct Arguments {
  double* values;
  Mistake mistake;
  int at = 0;
  int bytes = 16;
};

constexpr int group_items = 96;

constexpr const char* faulty = R"(
enum Mistake {
  none, reads, writes, writes_local, indexes, returns_early, splits_barrier, skips_shuffle,
  mixes_operations, skips_barrier, reads_unwritten, multiplies, stores, adds, stores_unfenced,
  stores_unawaited, changes_while_storing, copies, copies_too_few,
  copies_too_many, copies_unawaited, copies_uninitialised, reads_copy_early,
};
struct Faulty {
  double* values;
  Mistake mistake;
  int at, bytes;
  static constexpr int group_size = 96;
  struct Local {
    alignas(16) Array<double, 96> shared;
    BulkCopies bulk;
  };

  void operator()(WorkItem item, Local& local) const {
    const int i = item.local();
    if (mistake == returns_early && i == 5) return;
    if (mistake == splits_barrier && i < 64) {
      item.barrier();
    } else {
      item.barrier();
    }
    if constexpr (sub_group_width > 0) on_gpu(item, local, i);
    if (mistake == none) values[i] = i;
  }

  void on_gpu(WorkItem item, Local& local, int i) const {
    if (mistake == reads && i == 7) local.shared[0] = values[at];
    if (mistake == writes && i == 7) values[at] = 1;
    if (mistake == writes_local) (&local.shared[0])[at] = 1;
    if (mistake == indexes) local.shared[at] = 1;
    if (mistake == skips_shuffle && i != 3) values[i] = item.sub_group().shuffle(i, 0);
    if (mistake == mixes_operations) {
      values[i] = i == 3 ? item.sub_group().any(true) : item.sub_group().shuffle(i, 0);
    }
    if (mistake == skips_barrier) local.shared[i] = 1;
    if (mistake == skips_barrier || mistake == reads_unwritten) values[i] = local.shared[i ^ 1];
    if (Array<double, 4> sums{}; mistake == multiplies) mfma_16x16x4(1.0, 1.0, sums);
    if (mistake >= stores && mistake < copies) store(item, local, i);
    if (mistake < copies) return;

    if (i == 0 && mistake != copies_uninitialised) local.bulk.initialise();
    local.shared[i] = 1;
    item.barrier();
    if (i == 0) {
      local.bulk.expect(mistake == copies_too_few ? 32 : bytes);
      local.bulk.start(&local.shared[0], values + at, mistake == copies_too_many ? 32 : bytes);
    }
    item.barrier();
    if (mistake == reads_copy_early) values[i] = local.shared[0];
    item.barrier();
    if (mistake != copies_unawaited) local.bulk.wait(0);
  }

  void store(WorkItem item, Local& local, int i) const {
    local.shared[i] = i;
    mistake == stores_unfenced ? item.barrier() : barrier_for_bulk_stores(item);
    if (i != 9) return;
    (mistake == adds ? bulk_add : bulk_store)(values + at, &local.shared[4], bytes);
    if (mistake == changes_while_storing) local.shared[5] = 0;
    if (mistake != stores_unawaited) wait_for_bulk_stores();
  }
};)";

class OnFibers : public testing::TestWithParam<std::string> {
 protected:
  std::vector<double> run(const Arguments& arguments) {
    kernel.launch(group_items, arguments);
    return values.to_host();
  }

  // The report names the kernel, and the device goes on working.
  void expect_report(const Arguments& arguments, const std::string& pattern) {
    EXPECT_THAT([&] { run(arguments); },
                ThrowsMessage<KernelError>(AllOf(HasSubstr("Faulty: "), ContainsRegex(pattern))));
    values.zero();
    EXPECT_EQ(run({data, none})[group_items - 1], group_items - 1);
  }

  Timers timers;
  std::unique_ptr<Device> device = make_device(GetParam(), 2, timers);
  Kernel<Arguments> kernel{*device,
                           {.file = "kernel/all.hpp", .type = "Faulty", .generated = faulty}};
  Buffer<double> values{*device, 101};
  double* data = values.data();
};
using Emulator = OnFibers;
INSTANTIATE_TEST_SUITE_P(Faults, OnFibers, testing::Values("cpu", "emulated", "emulated-64"),
                         named_after_device);
INSTANTIATE_TEST_SUITE_P(Faults, Emulator, testing::Values("emulated", "emulated-64"),
                         named_after_device);

TEST_P(OnFibers, DivergentBarriersAreReported) {
  expect_report({data, returns_early},
                "divergent barrier.*95 waiting at a barrier at generated:[0-9]+.*1 returned .the "
                "first is work-item 5");
  expect_report({data, splits_barrier},
                "divergent barrier: it is at generated:[0-9]+, but others wait at");
}

TEST_P(Emulator, DivergentLanesAreReported) {
  expect_report({data, skips_shuffle}, "divergent.*(31|63) waiting in a shuffle");
  expect_report({data, mixes_operations}, "divergent lanes.*in a vote");
}

TEST_P(Emulator, AccessesOutOfBoundsAreReportedToTheByte) {
  EXPECT_EQ(run({data, writes, 100})[100], 1);
  expect_report({data, reads, 101},
                "work-item 7 of group 0: out-of-bounds read of 8 bytes at offset 808 of a buffer "
                "of 808 bytes");
  expect_report({data, writes, 101}, "out-of-bounds write of 8 bytes at offset 808");
  expect_report({data, writes, -1}, "at offset -8 of a buffer");
  expect_report({data, reads, 5000}, "at offset 40000 of a buffer");
  expect_report({data, writes_local, 98}, "at offset 784 of local memory, which has 784 bytes");
  expect_report({data, writes_local, -1}, "at offset -8 of local memory");
  expect_report({data, indexes, 96}, "index 96 in an Array of 96");
}

TEST_P(Emulator, PointersThatAreNotTheDevicesAreReported) {
  double on_host = 0;
  expect_report({&on_host, writes}, "outside the device's memory");
  EXPECT_EQ(on_host, 0);
  expect_report({nullptr, reads}, "null pointer");
  double* stale = Buffer<double>(*device, 10).data();
  device->synchronize();
  expect_report({stale, reads}, "not allocated");
}

TEST_P(Emulator, CopiesOutOfBoundsAreReported) {
  values.zero(100, 102);
  EXPECT_THAT(
      [&] { device->synchronize(); },
      ThrowsMessage<std::out_of_range>(HasSubstr("16 bytes at offset 800 of a buffer of 808")));
}

TEST_P(Emulator, MissingBarriersAndUnwrittenLocalMemoryGiveWrongAnswers) {
  // Of each pair, the one that runs first reads too early, and that is not always the lower.
  const std::vector<double> raced = run({data, skips_barrier});
  int lower_first = 0;
  for (int i = 0; i < group_items; i += 2) {
    EXPECT_NE(std::isnan(raced[i]), std::isnan(raced[i + 1]));
    lower_first += std::isnan(raced[i]) ? 1 : 0;
  }
  EXPECT_NEAR(lower_first, group_items / 4.0, 14);

  std::vector<double> unwritten = run({data, reads_unwritten});
  unwritten.resize(group_items);
  EXPECT_THAT(unwritten, Each(IsNan()));
}

TEST_P(Emulator, SpecialInstructionsAreChecked) {
  if (!device->features().bulk_copies) {
    expect_report({data, copies}, "has no bulk copies");
    expect_report({data, multiplies}, "needs a whole sub-group");
    return;
  }
  expect_report({data, multiplies}, "has no matrix cores");
  EXPECT_NO_THROW(run({data, copies, 98}));
  expect_report({data, copies, 1}, "misaligned bulk copy");
  expect_report({data, copies, 0, 24}, "multiple of 16");
  expect_report({data, copies, 100}, "out-of-bounds bulk copy of 16 bytes: its source");
  expect_report({data, copies, 0, 800}, "out-of-bounds bulk copy of 800 bytes: its destination");
  expect_report({data, copies_too_few}, "96 waiting for bulk copies");
  expect_report({data, copies_too_many}, "32 bytes were started, but 16 are expected");
  expect_report({data, copies_unawaited}, "without waiting for its bulk copies");
  expect_report({data, copies_uninitialised}, "before it is initialised");
  EXPECT_THAT(run({data, reads_copy_early})[0], IsNan());
}

TEST_P(Emulator, BulkStoresAreChecked) {
  if (!device->features().bulk_copies) return expect_report({data, stores}, "has no bulk copies");
  run({data, stores, 2, 32});
  std::vector<double> stored = run({data, adds, 4, 32});
  stored.resize(9);
  EXPECT_THAT(stored, testing::ElementsAre(0, 0, 4, 5, 10, 12, 6, 7, 0));
  expect_report({data, stores, 1}, "misaligned bulk copy of 16 bytes: its destination");
  expect_report({data, stores, 100}, "out-of-bounds bulk copy of 16 bytes: its destination");
  expect_report({data, stores_unfenced}, "not written before a barrier_for_bulk_stores");
  expect_report({data, stores_unawaited}, "without waiting for its bulk stores");
  expect_report({data, changes_while_storing}, "changed while a bulk store was reading");
}

TEST(EmulatorStreams, DoNothingUntilTheyAreWaitedFor) {
  const auto gpu = open_emulator(EmulatedGpu::sm_90);
  void* memory = gpu->allocate(1);
  auto* pinned = static_cast<char*>(gpu->allocate_pinned(2));
  const auto fetch_on_side = [&] {
    gpu->copy(pinned + 1, memory, 1, Direction::to_host, Stream::side);
    gpu->record(Stream::side)->wait();
    return pinned[1];
  };
  pinned[0] = 'a';
  gpu->copy(memory, pinned, 1, Direction::to_device, Stream::main);
  const auto uploaded = gpu->record(Stream::main);
  gpu->zero(memory, 1);
  pinned[0] = 'b';
  EXPECT_EQ(fetch_on_side(), 0);
  gpu->order_after(Stream::side, *uploaded);
  EXPECT_EQ(fetch_on_side(), 'b');

  // Only so much may pile up.
  for (int i = 0; i < 10'000; ++i) gpu->zero(memory, 1);
  EXPECT_EQ(fetch_on_side(), 0);
}

// A process has only 15 protection keys, so the last of these does without.
TEST(EmulatorMemory, IsClosedToTheHostWithOrWithoutAProtectionKey) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  std::vector<std::unique_ptr<GpuDriver>> gpus(16);
  for (auto& gpu : gpus) gpu = open_emulator(EmulatedGpu::gfx90a);
  GpuDriver& gpu = *gpus.back();
  void* memory = gpu.allocate(8);
  gpu.zero(memory, 8);
  gpu.record(Stream::main)->wait();
  EXPECT_DEATH(*static_cast<volatile char*>(memory) = 1, "");
}

TEST(EmulatorMemory, UsesAddressesAgainButNeverThoseInUse) {
  const auto gpu = open_emulator(EmulatedGpu::sm_90);
  const std::size_t bytes = gpu->free_bytes() / 8;
  const auto* kept = static_cast<char*>(gpu->allocate(bytes));
  for (int i = 0; i < 20; ++i) {
    auto* memory = static_cast<char*>(gpu->allocate(bytes));
    ASSERT_NE(memory, nullptr);
    EXPECT_GE(memory, kept + bytes);
    gpu->release(memory);
  }
  EXPECT_EQ(gpu->free_bytes(), 7 * bytes);
  EXPECT_EQ(gpu->allocate(7 * bytes + 1), nullptr);
}

}  // namespace
}  // namespace weft
