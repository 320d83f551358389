#include "ranks/processors.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>
#include <string>

#include "ranks/communicator.hpp"

namespace weft {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

// Version 2 of control groups has both numbers in one file, and version 1 a file for each.
double quota_of_group(const std::filesystem::path& folder) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) return quota / period;
  return unlimited;
}

}  // namespace

std::vector<int> allowed_processors() {
  std::array<cpu_set_t, 8> mask{};  // One set ends at 1024 processors.
  if (sched_getaffinity(0, sizeof(mask), mask.data()) != 0) return {0};
  std::vector<int> processors;
  for (int processor = 0; processor < std::ssize(mask) * CPU_SETSIZE; ++processor) {
    if (CPU_ISSET_S(processor, sizeof(mask), mask.data())) processors.push_back(processor);
  }
  return processors;
}

std::vector<std::filesystem::path> control_groups(const std::filesystem::path& root,
                                                  const std::string& controller) {
  std::vector<std::filesystem::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line reads NUMBER:CONTROLLERS:PATH, with no controllers in version 2.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    const bool applies =
        ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
    if (!controllers.empty() && !applies) continue;
    folders.push_back(root / "sys/fs/cgroup" / controllers);
    for (const auto& part : std::filesystem::path(path).relative_path()) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

double processor_quota(const std::filesystem::path& root) {
  double quota = unlimited;
  for (const auto& folder : control_groups(root, "cpu")) {
    quota = std::min(quota, quota_of_group(folder));
  }
  return quota;
}

int usable_cores() {
  const auto allowed = static_cast<double>(allowed_processors().size());
  return std::max(1, static_cast<int>(std::min(allowed, processor_quota()) + 1e-6));
}

int Communicator::own_cores() const {
  const auto node = on_this_node();
  const std::vector<int> mine = allowed_processors();
  std::vector<std::int64_t> users(node->max(mine.back()) + 1);
  for (const int processor : mine) users[processor] = 1;
  node->reduce(users, Combine::sum);

  double share = 0;
  for (const int processor : mine) share += 1 / static_cast<double>(users[processor]);
  share = std::min(share, processor_quota() / node->size());
  return std::max(1, static_cast<int>(share + 1e-6));
}

}  // namespace weft
