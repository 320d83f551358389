// What a test can set and read of the mock of an OpenSHMEM 1.5.
#pragma once

namespace weft::test {

struct MockShmem {
  // Its numbers for the operations on a signal. It ignores a put with any other.
  int set = 0;
  int add = 1;

  int puts_with_signal = 0;
  int fences = 0;
};

}  // namespace weft::test
