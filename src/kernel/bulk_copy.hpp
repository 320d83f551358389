// Copies between global and local memory that run while the group works, on a device whose Features
// have bulk_copies.
#pragma once

#include "kernel/group.hpp"

namespace weft::kernel {

// On a target that does not define these, a kernel that calls one does not link.
namespace target {
void fence_for_copies();
void start_store(double* to, const double* from, int bytes, bool adds);
void wait_for_stores();
}  // namespace target

// Lives in a kernel's Local, and counts the bytes of one round of copies after another.
class BulkCopies {
 public:
  // One work-item calls this once. The others pass a barrier before they wait.
  WEFT_FUNCTION void initialise() { target::initialise_copies(&counter_); }
  // One work-item calls this once in each round, with the size of all its copies.
  WEFT_FUNCTION void expect(int bytes) { target::expect_copies(&counter_, bytes); }
  // Both addresses and the size are multiples of 16.
  WEFT_FUNCTION void start(void* to, const void* from, int bytes) {
    target::start_copy(&counter_, to, from, bytes);
  }
  // Each work-item that reads the copies first waits for their round, whose number from zero has
  // this parity. All must have done so before the next round is expected.
  WEFT_FUNCTION void wait(int parity) { target::wait_for_copies(&counter_, parity); }

 private:
  unsigned long long counter_;
};

// The whole group calls this in place of a barrier, between writing local memory and storing it.
WEFT_FUNCTION void barrier_for_bulk_stores(WorkItem item, target::Site site = {}) {
  target::fence_for_copies();
  item.barrier(site);
}
// From local to global memory. Both addresses and the size are multiples of 16.
WEFT_FUNCTION void bulk_store(double* to, const double* from, int bytes) {
  target::start_store(to, from, bytes, false);
}
// The same, but it adds each value atomically.
WEFT_FUNCTION void bulk_add(double* to, const double* from, int bytes) {
  target::start_store(to, from, bytes, true);
}
// Returns once this work-item's stores have read local memory. Until then, what they read must not
// change, nor the group end.
WEFT_FUNCTION void wait_for_bulk_stores() { target::wait_for_stores(); }

}  // namespace weft::kernel
