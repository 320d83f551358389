// What a test can set and read of the mock of libtofucom.
#pragma once

#include <map>

namespace weft::test {

struct MockTofu {
  std::map<int, int> room{{1, 0}, {2, 3}, {5, 12}};  // For more queues, on each interface.
  bool withholds_departures = false;                 // Of the puts that are made meanwhile.
  int unreported_puts = 0;
  int puts_into_cache = 0;
};

}  // namespace weft::test
