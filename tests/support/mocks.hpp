// Finds the mock of a vendor's library, which is built beside the tests.
#pragma once

#include <filesystem>
#include <string>

#include "runtime/devices/shared_library.hpp"

namespace weft {

inline SharedLibrary open_mock(const std::string& layer, const std::string& name) {
  const auto tests = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  return SharedLibrary({"libmock_" + name + ".so"}, {tests / layer / "mocks"});
}

}  // namespace weft
