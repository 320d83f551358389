// Runs the work-items of one group after another on a single thread.
//
// A work-item takes a fiber of its own only when it has to wait, so a kernel without barriers is a
// plain loop.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "kernel/targets/scheduler.hpp"
#include "runtime/device.hpp"
#include "runtime/devices/mapping.hpp"

namespace weft {

class Fibers final : public kernel::Scheduler {
 public:
  static constexpr int largest_group = 1024;
  enum class Order : std::uint8_t { fixed, shuffled };
  using Work = void (*)(const void* argument);

  explicit Fibers(Order order);

  void prepare(Extent group_counts, Extent size);
  // Calls `work` for each work-item of the group with this flat number. Throws a KernelError if one
  // fails, or if they can go no further.
  void run(Index number, Work work, const void* argument);

  // These are for the work-item that is running.
  [[nodiscard]] int item() const { return item_; }
  void barrier(kernel::CallSite site) override;
  // Returns once another has woken it. `where` ends the sentence "it waits ...".
  void wait(const char* where);
  void wake(int item) { ready_[ready_count_++] = item; }
  // Abandons the group. A kernel's frames cannot be unwound, and own nothing.
  [[noreturn]] void fail(const std::string& problem);

  [[nodiscard]] int size() const { return static_cast<int>(order_.size()); }
  [[nodiscard]] const Mapping& stacks() const { return stacks_; }
  // The same sequence in every run.
  std::uint32_t random_below(std::uint32_t count);

 private:
  using Context = void*;
  template <class Item>
  using PerItem = std::array<Item, largest_group>;

  [[noreturn]] void work_on_items();
  void select(int item);
  bool starts_another();
  Context idle_fiber();
  Context ready_fiber();
  void jump(Context& save, Context to);
  [[nodiscard]] std::string describe_stall() const;

  bool is_shuffled_;
  std::uint64_t random_ = 1;
  Mapping stacks_;
  int fibers_ = 0;
  PerItem<Context> idle_;
  int idle_count_ = 0;
  Context host_ = nullptr;
  Context* leaving_ = nullptr;

  Extent size_;
  std::vector<int> order_;
  PerItem<std::array<unsigned, 3>> positions_;
  PerItem<void*> posts_;

  Index group_ = 0;
  Work work_ = nullptr;
  const void* argument_ = nullptr;
  int item_ = 0;
  int started_ = 0;
  int finished_ = 0;
  PerItem<Context> contexts_;
  PerItem<const char*> waits_{};
  PerItem<int> ready_;
  int ready_count_ = 0;
  kernel::CallSite site_{"", 0};
  int at_barrier_ = 0;
  std::string failure_;
};

}  // namespace weft
