// An entry holds a checksum and then each element's part, by id. Every rank reads and writes only
// its own run of it.
#include "domains/on_elements/partition_cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "base/errors.hpp"
#include "formats/files/joint_file.hpp"
#include "mesh/entities.hpp"
#include "mesh/graph.hpp"
#include "runtime/cache.hpp"

namespace weft {
namespace {

class Entry {
 public:
  Entry(const ElementGraph& graph, int parts, const Communicator& ranks)
      : graph_(graph),
        parts_(parts),
        ranks_(ranks),
        fingerprint_(static_cast<std::int64_t>(fingerprint(graph, ranks))),
        path_(cache_entry("partitions",
                          fmt::format("{} {} {}", graph.total_elements, fingerprint_, parts),
                          ".parts")) {}

  [[nodiscard]] std::optional<std::vector<int>> read() const {
    std::uint64_t stored = 0;
    std::vector<int> part_of(graph_.elements);
    std::ifstream file(path_, std::ios::binary);
    file.read(reinterpret_cast<char*>(&stored), sizeof stored);
    file.seekg(own_place())
        .read(reinterpret_cast<char*>(part_of.data()),
              std::ssize(part_of) * std::streamsize{sizeof(int)});
    const bool intact =
        checksum(part_of) == stored && file.good() &&
        std::ranges::all_of(part_of, [&](int part) { return part >= 0 && part < parts_; });
    if (ranks_.any(!intact)) return std::nullopt;
    return part_of;
  }

  // Throws a SharedError if any rank cannot.
  void write(const std::vector<int>& part_of) const {
    const std::uint64_t sum = checksum(part_of);
    ranks_.together([&] {
      if (ranks_.is_root()) claim_cache_folder(path_);
    });
    JointFile file(path_, ranks_);
    if (ranks_.is_root()) file.write(0, std::as_bytes(std::span(&sum, 1)));
    file.write(own_place(), std::as_bytes(std::span(part_of)));
    file.commit();
  }

 private:
  [[nodiscard]] std::int64_t own_place() const {
    return static_cast<std::int64_t>(sizeof(std::uint64_t) + graph_.first_id * sizeof(int));
  }

  [[nodiscard]] std::uint64_t checksum(const std::vector<int>& part_of) const {
    std::uint64_t sum = 0;
    for (std::int64_t id = graph_.first_id; const int part : part_of) {
      sum += hash({id++, part, parts_, fingerprint_});
    }
    return sum_of_hashes(sum, ranks_);
  }

  const ElementGraph& graph_;
  int parts_;
  Communicator ranks_;
  std::int64_t fingerprint_;
  std::filesystem::path path_;
};

std::string describe(const Partition& partition, const ElementGraph& graph,
                     const Communicator& ranks) {
  const double mean = static_cast<double>(graph.total_elements) / partition.parts;
  return fmt::format(
      "partition {}: {} parts, the largest of {} element{}, imbalance {:.1f}%, cut {} of {} faces",
      partition.origin, partition.parts, partition.largest, partition.largest == 1 ? "" : "s",
      100 * (static_cast<double>(partition.largest) / mean - 1), partition.cut,
      ranks.sum(std::ssize(graph.links)) / 2);
}

}  // namespace

CachedPartition find_partition(const Mesh& mesh, int parts, const Communicator& ranks) {
  const ElementGraph graph = make_graph(mesh, ranks);
  const Entry entry(graph, parts, ranks);
  Partition partition;
  std::string failure;
  if (auto part_of = entry.read()) {
    partition = measure_partition(graph, parts, std::move(*part_of), "from the cache", ranks);
  } else {
    partition = choose_partition(mesh, graph, parts, ranks);
    try {
      entry.write(partition.part_of);
    } catch (const SharedError& error) {
      failure = error.what();
    }
  }
  return {partition.part_of, describe(partition, graph, ranks), failure};
}

}  // namespace weft
