// Hides the time that a sum over ranks takes behind other work.
#pragma once

#include "ranks/communicator.hpp"

namespace weft {

// Collective. `meanwhile` may communicate, but must not touch the values.
void sum_while(const Communicator& ranks, std::span<double> values,
               const std::function<void()>& meanwhile);

}  // namespace weft
