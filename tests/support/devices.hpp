// The devices on which a parameterised test runs.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "runtime/device.hpp"

namespace weft {

// The emulator at both widths, and any real GPU or OpenCL driver.
inline std::vector<std::string> gpus_to_test() {
  std::vector<std::string> names{"emulated", "emulated-64"};
  for (const char* name : {"cuda", "hip", "opencl"}) {
    if (look_for_device(name).present) names.emplace_back(name);
  }
  return names;
}

inline std::vector<std::string> devices_to_test() {
  std::vector<std::string> names = gpus_to_test();
  names.insert(names.begin(), "cpu");
  return names;
}

// The last argument of INSTANTIATE_TEST_SUITE_P, which allows no hyphen.
inline std::string named_after_device(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace weft
