#include "formats/meshes/gmsh_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "exchange/route.hpp"
#include "formats/meshes/cell_mesh.hpp"

namespace weft {
namespace {

// Gmsh negates a tag to reverse an entity's orientation.
int read_unsigned(GmshCursor& in) {
  return std::abs(std::max(in.integer(), -std::numeric_limits<int>::max()));
}

GmshEntity read_entity(GmshCursor& in) {
  const int dimension = in.integer();
  if (dimension < 0 || dimension > 3) in.fail_as_damaged("an entity's dimension is not 0 to 3");
  return {dimension, in.integer()};
}

Point read_point(GmshCursor& in) { return {in.real(), in.real(), in.real()}; }

void read_pairs(GmshCursor& in, const GmshLink::PairVisitor& visit) {
  for (std::int64_t left = in.count(); left > 0; --left) {
    const std::int64_t copy = in.tag();
    visit(copy, in.tag());
  }
}

// Version 4.1 opens its nodes and its elements with totals that the blocks repeat.
std::int64_t read_block_count(GmshCursor& in) {
  const std::int64_t blocks = in.count();
  in.count();
  in.tag();
  in.tag();
  return blocks;
}

// Such a file may be binary, or larger than a rank's memory, so it is read in place.
bool is_as_gmsh_wrote_it(std::string_view bytes) {
  const std::string_view rest = bytes.substr(std::min(bytes.find("$MeshFormat"), bytes.size()));
  return rest.starts_with("$MeshFormat\n") || rest.starts_with("$MeshFormat\r\n");
}

GmshRun own_records(std::int64_t total, const Communicator& ranks) {
  const Blocks blocks{total, ranks.size()};
  return {blocks.first(ranks.rank()), blocks.first(ranks.rank() + 1)};
}

// The part of a run that lies in the next block, counted from its start. Adds the block to
// `passed`.
GmshRun overlap(GmshRun run, std::int64_t& passed, std::int64_t count) {
  const std::int64_t start = std::exchange(passed, passed + count);
  return {std::clamp<std::int64_t>(run.first - start, 0, count),
          std::clamp<std::int64_t>(run.end - start, 0, count)};
}

}  // namespace

GmshFile::GmshFile(const std::filesystem::path& path) : name_(path.string()) {
  read_part(path);
  if (const int partition = lone_partition(); partition > 0) read_all_partitions(path, partition);
  if (listed(dimension()) == 0) {
    throw InputError({.file = name_}, "the mesh has no elements that fill a surface or a volume",
                     "run gmsh with -2 or -3, and put the domain in a Physical Surface or Physical "
                     "Volume: once there is any physical group, Gmsh saves only what is in one");
  }
}

void GmshFile::read_part(const std::filesystem::path& path) {
  Part& part = parts_.emplace_back(path);
  partitions_ = 0;
  std::string_view bytes = part.file.bytes();
  if (!is_as_gmsh_wrote_it(bytes)) bytes = part.decoded = decoded(bytes);
  GmshCursor in(part.name, bytes);
  in.skip_to("$MeshFormat");
  if (in.at_end()) {
    throw InputError({.file = part.name, .line = 1},
                     "this is not a Gmsh mesh: it has no $MeshFormat",
                     "make the mesh with 'gmsh -2 FILE.geo', or with -3 in 3D");
  }
  while (!in.at_end()) {
    if (!in.skip_if("$")) in.fail_as_damaged("expected the start of a section");
    const std::string section(in.word());
    in.rest_of_line();
    read_section(in, section);
    if (in.word() != "$End" + section) in.fail_as_damaged("expected $End" + section);
  }
  if (part.starts.size() < 2) in.fail_as_damaged("the file ends without its nodes or elements");
}

void GmshFile::read_section(GmshCursor& in, const std::string& section) {
  Part& part = parts_.back();
  const auto mark_start = [&](const std::string& of) {
    if (part.starts.emplace(of, in).second) return;
    in.fail("a second section of " + of, "open the file in Gmsh and save it again");
  };
  if (section == "MeshFormat") {
    read_format(in);
  } else if (section == "PhysicalNames") {
    read_names(in);
  } else if (section == "Entities") {
    read_entities(in, false);
  } else if (section == "PartitionedEntities") {
    read_shares(in);
  } else if (section == "Nodes" || section == "ParametricNodes") {
    parametric_ = section != "Nodes";
    mark_start("nodes");
    // Text has to be passed word by word anyway, and a stray one is best reported where it is.
    part.nodes =
        read_nodes(in, in.encoding.binary ? GmshRun{} : all_records, [](const GmshNode&) {});
  } else if (section == "Elements") {
    mark_start("elements");
    Listing listing = read_elements(in, 0, {}, {});
    part.listed = listing.counts;
    held_ = std::move(listing.partitions);
  } else if (section == "Periodic" && links_.empty()) {  // Each part repeats it.
    read_links(in);
  } else {
    in.skip_to("$End" + section);
  }
}

void GmshFile::read_format(GmshCursor& in) {
  in.encoding = {};
  const double version = in.real();
  if (version != 4.1 && (version < 2 || version >= 3)) {
    in.fail(fmt::format("version {} of Gmsh's format is not supported", version),
            "save the mesh with '-format msh41' or '-format msh22'");
  }
  version_ = static_cast<int>(version);
  const bool binary = in.integer() != 0;
  const int width = in.integer();
  if (!binary) return;

  if (width != 8 && (width != 4 || version_ == 2)) in.fail_as_damaged("unknown size of numbers");
  in.rest_of_line();
  in.encoding = {.binary = true, .tag_bytes = version_ == 4 ? width : 4};
  const int one = in.integer();
  if (one != 1 && one != 1 << 24) in.fail_as_damaged("unknown byte order");
  if (one != 1) in.encoding.order = std::endian::big;
}

void GmshFile::read_names(GmshCursor& in) {
  const GmshEncoding encoding = std::exchange(in.encoding, {});
  for (std::int64_t left = in.count(); left > 0; --left) {
    const int dimension = in.integer();
    const int group = read_unsigned(in);
    const GmshCursor place = in;
    const std::string_view line = in.rest_of_line();
    const std::size_t open = line.find('"');
    const std::size_t close = line.rfind('"');
    if (open == close) place.fail_as_damaged("expected a name in quotes");
    if (close > open + 1)
      group_names_[{dimension, group}] = line.substr(open + 1, close - open - 1);
  }
  in.encoding = encoding;
}

void GmshFile::read_entities(GmshCursor& in, bool are_shares) {
  const std::array counts{in.count(), in.count(), in.count(), in.count()};
  for (int dimension = 0; dimension < 4; ++dimension) {
    for (std::int64_t i = 0; i < counts[dimension]; ++i) {
      const GmshEntity name{dimension, in.integer()};
      if (are_shares) {
        Share& share = shares_[name] = {read_entity(in)};
        for (std::int64_t left = in.count(); left > 0; --left) share.partition = in.integer();
      }
      Geometry& entity = entities_[name] = {};
      in.skip_reals(dimension == 0 ? 3 : 6);
      for (std::int64_t left = in.count(); left > 0; --left) {
        entity.groups.push_back(read_unsigned(in));
      }
      for (std::int64_t left = dimension == 0 ? 0 : in.count(); left > 0; --left) {
        entity.boundary.push_back(read_unsigned(in));
      }
    }
  }
}

void GmshFile::read_links(GmshCursor& in) {
  const GmshEncoding encoding = in.encoding;
  if (version_ == 2) in.encoding = {};  // It writes this section as text in any file.
  for (std::int64_t left = in.count(); left > 0; --left) {
    GmshLink& link = links_.emplace_back();
    link.copy = read_entity(in);
    link.source = {link.copy.dimension, in.integer()};
    const std::int64_t entries = version_ == 4 ? in.count() : (in.skip_if("Affine") ? 16 : 0);
    if (entries != 0 && entries != 16) in.fail_as_damaged("a periodic transform is not 4 by 4");
    for (int i = 0; i < entries; ++i) link.transform.push_back(in.real());
    link.pairs = in;
    read_pairs(in, [](std::int64_t, std::int64_t) {});
  }
  in.encoding = encoding;
}

std::int64_t GmshFile::read_nodes(GmshCursor& in, GmshRun run, const NodeVisitor& visit) const {
  std::int64_t passed = 0;
  if (version_ == 2) {
    const std::int64_t count = in.text_count();
    const auto [first, end] = overlap(run, passed, count);
    // Parameters make the records differ in length, so then none can be jumped over.
    const GmshRun read = parametric_ ? GmshRun{0, count} : GmshRun{first, end};
    const auto skip = [&](std::int64_t nodes) {
      in.skip_tags(nodes);
      in.skip_reals(3 * nodes);
    };
    skip(read.first);
    for (std::int64_t i = read.first; i < read.end; ++i) {
      GmshNode node{.tag = in.tag(), .point = read_point(in)};
      if (parametric_) {
        node.entity = read_entity(in);
        in.skip_reals(node.entity.dimension % 3);  // Nodes inside a volume have no parameters.
      }
      if (i >= first && i < end) visit(node);
    }
    skip(count - read.end);
    return count;
  }
  for (std::int64_t blocks = read_block_count(in); blocks > 0; --blocks) {
    const GmshEntity entity = read_entity(in);
    const int parameters = in.integer() != 0 ? entity.dimension : 0;
    const std::int64_t count = in.count();
    const auto [first, end] = overlap(run, passed, count);
    GmshCursor tags = in;  // All of a block's tags come before its points.
    tags.skip_tags(first);
    in.skip_tags(count);
    in.skip_reals(first * (3 + parameters));
    for (std::int64_t i = first; i < end; ++i) {
      visit({tags.tag(), read_point(in), parent_of(entity)});
      in.skip_reals(parameters);
    }
    in.skip_reals((count - end) * (3 + parameters));
  }
  return passed;
}

const CellType& GmshFile::read_type(GmshCursor& in) const {
  const int number = in.integer();
  if (const auto known = types_.find(number); known != types_.end()) return known->second;
  const std::optional<CellType> type = gmsh_type(number);
  if (!type) in.fail(fmt::format("unknown element type {}", number), "save the mesh from Gmsh");
  if (type->shape == CellShape::pyramid) refuse_pyramids(in.place());
  return types_[number] = *type;
}

GmshFile::Listing GmshFile::read_elements(GmshCursor& in, int dimension, GmshRun run,
                                          const ElementVisitor& visit) const {
  Listing passed;
  GmshElement element;
  std::span<const int> groups;  // Of a block of version 4.
  // Each record has a tag, if `tags` is 1, then its labels and its nodes.
  const auto read_block = [&](std::int64_t count, int tags, std::int64_t labels) {
    const int own = table_of(element.type->shape).dimension;
    const auto [first, end] =
        overlap(own == dimension ? run : GmshRun{}, passed.counts[own], count);
    const std::int64_t length = tags + labels + std::ssize(element.type->places);
    in.skip_tags(first * length);
    for (std::int64_t i = first; i < end; ++i) {
      in.skip_tags(tags);
      if (labels > 0) element.group = read_unsigned(in);
      if (labels > 1) element.entity = in.integer();
      for (std::int64_t label = 2; label < labels; ++label) {
        if (const int value = in.integer(); label == 3) element.partition = value;
      }
      element.place = in;
      element.nodes.resize(element.type->places.size());
      for (std::int64_t& node : element.nodes) node = in.tag();
      if (groups.empty()) visit(element);
      for (const int group : groups) {
        element.group = group;
        visit(element);
      }
    }
    in.skip_tags((count - end) * length);
  };

  if (version_ == 4) {
    for (std::int64_t blocks = read_block_count(in); blocks > 0; --blocks) {
      const GmshEntity entity = read_entity(in);
      const auto known = entities_.find(entity);
      element.entity = parent_of(entity).tag;
      element.group = 0;
      groups = known == entities_.end() ? std::span<const int>() : known->second.groups;
      element.type = &read_type(in);
      const std::int64_t count = in.count();
      if (parent_of(entity).dimension != entity.dimension) {
        in.skip_tags(count * (1 + std::ssize(element.type->places)));
        continue;
      }
      if (entity.dimension > 1 && count > 0 && shares_.contains(entity))
        passed.partitions.insert(shares_.at(entity).partition);
      read_block(count, 1, 0);
    }
  } else {
    // In binary, a block of elements shares a header. In text, each has its own, after its tag.
    const bool binary = in.encoding.binary;
    for (std::int64_t left = in.text_count(); left > 0;) {
      if (!binary) in.tag();
      element.type = &read_type(in);
      element.group = element.entity = element.partition = 0;
      const std::int64_t count = binary ? in.count() : 1;
      read_block(count, binary ? 1 : 0, in.count());
      left -= count;
    }
  }
  return passed;
}

std::int64_t GmshFile::listed(int dimension) const {
  std::int64_t count = 0;
  for (const Part& part : parts_) count += part.listed[dimension];
  return count;
}

void GmshFile::for_each_node(const NodeVisitor& visit) const {
  for_own_nodes(Communicator::self(), visit);
}

void GmshFile::for_own_nodes(const Communicator& ranks, const NodeVisitor& visit) const {
  std::int64_t total = 0;
  for (const Part& part : parts_) total += part.nodes;
  for (std::int64_t passed = 0; const Part& part : parts_) {
    const GmshRun run = overlap(own_records(total, ranks), passed, part.nodes);
    GmshCursor in = part.starts.at("nodes");
    if (run.first < run.end) read_nodes(in, run, visit);
  }
}

void GmshFile::for_own_elements(int dimension, const Communicator& ranks,
                                const ElementVisitor& visit) const {
  const GmshRun own = own_records(listed(dimension), ranks);
  for (std::int64_t passed = 0; const Part& part : parts_) {
    const GmshRun run = overlap(own, passed, part.listed[dimension]);
    GmshCursor in = part.starts.at("elements");
    if (run.first < run.end) read_elements(in, dimension, run, visit);
  }
}

void GmshLink::for_each_pair(const PairVisitor& visit) const {
  GmshCursor in = pairs;
  read_pairs(in, visit);
}

std::string GmshFile::group_name(int dimension, int group) const {
  const auto found = group_names_.find({dimension, group});
  return found == group_names_.end() ? std::to_string(group) : found->second;
}

bool GmshFile::is_part_of(GmshEntity part, GmshEntity whole) const {
  if (part.dimension >= whole.dimension) return part == whole;
  const auto found = entities_.find(whole);
  return found != entities_.end() && std::ranges::any_of(found->second.boundary, [&](int side) {
           return is_part_of(part, {whole.dimension - 1, side});
         });
}

}  // namespace weft
