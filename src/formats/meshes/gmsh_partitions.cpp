// Makes one mesh of the partitions of a Gmsh file, or of a file for each.
#include <fmt/format.h>

#include <algorithm>

#include "formats/meshes/gmsh_file.hpp"

namespace weft {

int GmshFile::lone_partition() const {
  if (version_ == 4) return partitions_ > 1 && held_.size() == 1 ? *held_.begin() : 0;
  // Only its name tells a part in version 2.2 from a whole mesh of one partition.
  const Part& part = parts_.back();
  const int top = part.listed[3] > 0 ? 3 : 2;
  std::set<int> held;
  for (const GmshRun run : {GmshRun{0, 1}, all_records}) {
    GmshCursor in = part.starts.at("elements");
    read_elements(in, top, run, [&](const GmshElement& one) { held.insert(one.partition); });
    const std::string stem = std::filesystem::path(part.name).stem().string();
    if (held.size() != 1 || *held.begin() < 1 || !stem.ends_with(fmt::format("_{}", *held.begin())))
      return 0;
  }
  return *held.begin();
}

void GmshFile::read_all_partitions(const std::filesystem::path& path, int partition) {
  const std::string stem = path.stem().string();
  const std::string ending = fmt::format("_{}", partition);
  const std::string fix =
      "keep the files of all partitions together, under the names that Gmsh gave them; or save "
      "the mesh in one file";
  const int total = partitions_;
  if (!stem.ends_with(ending)) {
    throw InputError({.file = name_},
                     fmt::format("the file holds only partition {} of {}", partition, total), fix);
  }
  links_.clear();
  parts_.clear();
  for (int next = 1; next <= total || total == 0; ++next) {
    const std::filesystem::path sibling =
        path.parent_path() / fmt::format("{}_{}{}", stem.substr(0, stem.size() - ending.size()),
                                         next, path.extension().string());
    std::error_code ignored;
    if (!std::filesystem::exists(sibling, ignored)) {
      if (total == 0 && next > partition) return;
      throw InputError({.file = name_},
                       fmt::format("the file holds only partition {}, and there is no '{}'",
                                   partition, sibling.string()),
                       fix);
    }
    const std::pair kind(version_, parametric_);
    read_part(sibling);
    const bool is_empty = parts_.back().listed[dimension()] == 0;
    if (kind == std::pair(version_, parametric_) && partitions_ == total &&
        (is_empty || lone_partition() == next))
      continue;
    throw InputError({.file = sibling.string()},
                     fmt::format("this is not partition {} of the mesh in '{}'", next, name_), fix);
  }
}

void GmshFile::read_shares(GmshCursor& in) {
  partitions_ = static_cast<int>(std::clamp<std::int64_t>(in.tag(), 1, 1 << 24));
  for (std::int64_t ghosts = in.count(); ghosts > 0; --ghosts) {
    const int top = entities_.empty() ? 3 : entities_.rbegin()->first.dimension;
    shares_[{top, in.integer()}] = {};
    in.integer();
  }
  read_entities(in, true);
}

GmshEntity GmshFile::parent_of(GmshEntity entity) const {
  const auto share = shares_.find(entity);
  return share == shares_.end() ? entity : share->second.parent;
}

}  // namespace weft
