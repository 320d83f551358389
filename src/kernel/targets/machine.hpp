// The emulated GPU, as the kernels that run on it see it.
#pragma once

#include "kernel/targets/scheduler.hpp"

namespace weft::kernel {

using Address = unsigned long;

struct Region {
  Address begin = 0;
  Address bytes = 0;
};

// One lane's part in an instruction that several lanes of a sub-group carry out together.
struct LaneInstruction {
  enum Kind { barrier, shuffle, ballot, mma_double, mfma_double, mfma_float, mfma_small };

  Kind kind;
  unsigned long long lanes;
  unsigned word = 0;  // To send, or to vote with.
  int source = 0;
  unsigned long long result = 0;
  double a = 0;
  double b = 0;
  void* sums = nullptr;
};

class Machine {
 public:
  static constexpr Address granule = 256;

  // These end the launch if they find a fault.
  virtual void check_access(Address address, Address bytes, bool writes) = 0;
  virtual void refuse_index(int index, int size) = 0;
  virtual void execute(LaneInstruction& instruction) = 0;
  virtual void initialise_copies(void* counter) = 0;
  virtual void expect_copies(void* counter, int bytes) = 0;
  virtual void start_copy(void* counter, void* to, const void* from, int bytes) = 0;
  virtual void wait_for_copies(void* counter, int parity) = 0;
  virtual void fence_for_copies() = 0;
  virtual void start_store(double* to, const double* from, int bytes, bool adds) = 0;
  virtual void wait_for_stores() = 0;

  Scheduler* scheduler = nullptr;
  // With these a kernel passes most accesses itself, without check_access.
  Region local;
  Region stacks;
  Region parameter;
  Region global;
  // For each granule of global memory, the bytes from its start to its buffer's end, up to 65535.
  const unsigned short* room = nullptr;

 protected:
  ~Machine() = default;
};

// What an emulated kernel's library exports, besides its device variables.
struct EmulatedEntry {
  Machine** machine;
  void (*run)(const void* parameter);
  int largest_group;
  Address parameter_bytes;
};

}  // namespace weft::kernel
