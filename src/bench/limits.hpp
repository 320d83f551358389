// Measures how fast a device can stream memory and do arithmetic.
#pragma once

#include "runtime/engine.hpp"

namespace weft {

// Per second, of all ranks working at once.
struct Limits {
  double bytes = 0;
  double double_flops = 0;
  double single_flops = 0;
};

// Collective.
Limits measure_limits(Engine& engine);
double measure_bandwidth(Engine& engine);

// Its times say nothing of any hardware, so it is given as little work as will exercise the code.
inline bool is_emulated(const Device& device) {
  return device.name().starts_with("emulated") || device.model().ends_with(", on the CPU");
}

}  // namespace weft
