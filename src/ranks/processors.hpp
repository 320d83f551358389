// Asks the operating system how much processor this process may use.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace weft {

// The processors in the affinity mask, ascending. Never empty.
std::vector<int> allowed_processors();

// The processors' worth of time that control groups allow, as in a container; else infinity.
// `root` is the folder that holds proc/ and sys/.
double processor_quota(const std::filesystem::path& root = "/");

// The folders of the control groups whose limits on "cpu" or "memory" apply to this process.
std::vector<std::filesystem::path> control_groups(const std::filesystem::path& root,
                                                  const std::string& controller);

// How many threads this process can keep running, at least 1.
int usable_cores();

}  // namespace weft
