#include "domains/memory_limit.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "ranks/processors.hpp"
#include "runtime/devices/gpu.hpp"
#include "runtime/engine.hpp"

namespace weft {

double memory_limit(const std::filesystem::path& root) {
  double limit =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const auto& folder : control_groups(root, "memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (double bytes = 0; std::ifstream(folder / file) >> bytes) limit = std::min(limit, bytes);
    }
  }
  return limit;
}

double host_memory_per_rank(const Communicator& ranks) {
  return ranks.min(memory_limit() / ranks.ranks_on_this_node());
}

double memory_per_rank(const Engine& engine) {
  const auto* gpu = dynamic_cast<const GpuDevice*>(engine.device.get());
  if (gpu == nullptr) return host_memory_per_rank(engine.ranks);
  return engine.ranks.min(static_cast<double>(gpu->own_bytes()));
}

std::string describe_bytes(double bytes) {
  constexpr std::array units{"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, units[unit]);
}

}  // namespace weft
