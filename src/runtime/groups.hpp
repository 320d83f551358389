// Checks and chooses the sizes of work-groups and tiles. Every refusal is a KernelError.
#pragma once

#include "runtime/device.hpp"

namespace weft {

// Puts the kernel's name before the message of a KernelError that `work` throws.
void naming_failures(const KernelSource& source, const auto& work) try {
  work();
} catch (const KernelError& error) {
  throw KernelError(source.type + ": " + error.what());
}

// Refuses a group size or tile width that a device with these features cannot run.
void check_groups(const KernelSource& source, const Features& features);
// Also refuses a source that gives no tile width.
void require_tiles(const KernelSource& source, const Features& features);

// The group size for one launch over `range`: the source's, else the one `asked` of the launch,
// else a row of the `declared` number of work-items, else one that suits the range. Those that are
// given must agree.
Extent group_size_for(const KernelSource& source, int declared, Extent asked, Extent range,
                      const Features& features);

// How many groups cover a range.
inline Extent groups_covering(Extent range, Extent group_size) {
  const auto cover = [](Index items, Index size) { return (items + size - 1) / size; };
  return {cover(range.x, group_size.x), cover(range.y, group_size.y), cover(range.z, group_size.z)};
}

}  // namespace weft
