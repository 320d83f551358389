// What stands behind the public kernels::Device.
#pragma once

#include <memory>

#include "runtime/device.hpp"
#include "weft/kernels.hpp"

namespace weft::kernels {

struct Device::State {
  std::shared_ptr<weft::Device> device;  // It keeps alive whatever owns the device.
};

}  // namespace weft::kernels
