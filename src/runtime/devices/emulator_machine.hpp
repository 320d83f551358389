// The emulated GPU's one multiprocessor, which runs a launch and watches for its faults.
#pragma once

#include <array>
#include <map>
#include <span>
#include <unordered_set>
#include <vector>

#include "runtime/devices/emulator_memory.hpp"
#include "runtime/devices/fibers.hpp"
#include "runtime/devices/gpu_driver.hpp"

namespace weft {

class EmulatorMachine final : public kernel::Machine {
 public:
  EmulatorMachine(const Features& features, const EmulatorMemory& memory);

  // `image` is the kernel's library, with its constants and variables. A fault is a KernelError.
  void run(const kernel::EmulatedEntry& entry, kernel::Region image, const LaunchShape& shape,
           std::span<const std::byte> argument);

  // As GpuDriver::watch. A copy or a fill notes its own regions.
  void watch(TouchedBytes* touched);
  void note_pass_over(std::initializer_list<kernel::Region> regions);

  void check_access(kernel::Address address, kernel::Address bytes, bool writes) override;
  void refuse_index(int index, int size) override;
  void execute(kernel::LaneInstruction& instruction) override;
  void initialise_copies(void* counter) override;
  void expect_copies(void* counter, int bytes) override;
  void start_copy(void* counter, void* to, const void* from, int bytes) override;
  void wait_for_copies(void* counter, int parity) override;
  void fence_for_copies() override;
  void start_store(double* to, const double* from, int bytes, bool adds) override;
  void wait_for_stores() override;

 private:
  struct Copy {
    void* to;
    const void* from;
    int bytes;
  };
  struct Store {
    double* to;
    const double* from;
    std::vector<double> values;
    bool adds;
  };
  // What PTX calls an mbarrier, and the copies of its present round.
  struct Counter {
    int parity = 0;
    int expected = -1;
    int started = 0;
    std::vector<Copy> copies;
    std::vector<int> waiting;
  };

  [[nodiscard]] std::string locate(kernel::Address address) const;
  void note(kernel::Region part);
  void add_up_sectors();
  void require(bool feature, const char* name);
  void check_bulk(kernel::Region in_local, kernel::Region in_global, bool stores);
  Counter& counter_at(void* address);
  void notify(Counter& counter);

  Features features_;
  const EmulatorMemory& memory_;
  Fibers fibers_{Fibers::Order::shuffled};
  Mapping chip_;  // Local memory and the parameter, far from each other and from all else.
  kernel::Region image_;
  TouchedBytes* touched_ = nullptr;
  std::unordered_set<kernel::Address> sectors_;  // Of this launch, while it is watched.
  // Each sub-group's lanes that wait for others, and each work-item's instruction.
  std::array<unsigned long long, Fibers::largest_group / 32> arrived_{};
  std::array<kernel::LaneInstruction*, Fibers::largest_group> instructions_{};
  std::map<void*, Counter> counters_;
  std::multimap<int, Store> stores_;  // By the work-item that has yet to wait for them.
  std::vector<char> fenced_;          // Local memory when all work-items last fenced for copies.
  int fences_ = 0;
};

}  // namespace weft
