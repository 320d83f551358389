#include "solvers/cosmology/formats/lattice_hdf5.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstddef>

#include "formats/hdf5/hdf5_files.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using hdf5::checked;
using hdf5::Handle;
using hdf5::Lengths;

constexpr std::int64_t particles_at_once = 1 << 14;
constexpr std::int64_t bytes_for_records = 1 << 14;
constexpr auto field_fix = "name a field that gevolution or weft has written";
constexpr auto particle_fix = "name a particle file that gevolution or weft has written";

Handle element_type(hsize_t components) {
  return Handle(components == 1 ? H5Tcopy(H5T_NATIVE_DOUBLE)
                                : H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, &components));
}

Handle open_field(hid_t file, const fs::path& path) {
  for (const char* name : {"data", "field"}) {
    if (hdf5::holds(file, name)) return Handle(H5Dopen2(file, name, H5P_DEFAULT));
  }
  throw InputError({.file = path.string()}, "the file has neither /data nor /field", field_fix);
}

LatticeShape shape_of(hid_t dataset, const fs::path& path) {
  const Handle type(H5Dget_type(dataset));
  const bool is_array = H5Tget_class(type) == H5T_ARRAY && H5Tget_array_ndims(type) == 1;
  hsize_t components = 1;
  if (is_array) checked(H5Tget_array_dims2(type, &components));
  const Handle number(is_array ? H5Tget_super(type) : H5Tcopy(type));
  const Lengths lengths = hdf5::lengths_of(dataset);
  if (H5Tget_class(number) != H5T_FLOAT || lengths.size() != 3 ||
      lengths != Lengths(3, lengths[0]) || std::max(lengths[0], components) > INT_MAX) {
    throw InputError({.file = path.string()}, "the file holds no field on a cube", field_fix);
  }
  return {static_cast<int>(lengths[0]), static_cast<int>(components)};
}

// HDF5 matches the members of a compound by name, wherever a file has them.
struct Member {
  const char* name;
  std::size_t offset;
  hid_t type;
};

Handle compound(std::size_t bytes, std::span<const Member> members) {
  Handle type(H5Tcreate(H5T_COMPOUND, bytes));
  for (const Member& member : members)
    checked(H5Tinsert(type, member.name, member.offset, member.type));
  return type;
}

// LATfield2 stores the ID first.
std::vector<Member> particle_members(std::size_t id, std::size_t position) {
  static_assert(offsetof(Particle, momentum) == offsetof(Particle, position) + 3 * sizeof(double));
  std::vector<Member> members{{"ID", id, H5T_NATIVE_INT64}};
  for (const char* name :
       {"positionX", "positionY", "positionZ", "velocityX", "velocityY", "velocityZ"}) {
    members.push_back({name, position, H5T_NATIVE_DOUBLE});
    position += sizeof(double);
  }
  return members;
}

Handle particle_type() {
  return compound(sizeof(Particle),
                  particle_members(offsetof(Particle, id), offsetof(Particle, position)));
}

// As a file has it. HDF5 gives up a collective write if it must convert.
struct StoredParticle {
  std::int64_t id;
  std::array<double, 3> position;
  std::array<double, 3> momentum;
};

struct ParticleInfo {
  double mass = 0;
  int relativistic = 0;
  int type_name_size = sizeof("part_simple") - 1;
  std::array<char, 64> type_name{"part_simple"};
};

Handle info_type() {
  const Handle text(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(text, sizeof(ParticleInfo::type_name)));
  return compound(
      sizeof(ParticleInfo),
      std::array{Member{"mass", offsetof(ParticleInfo, mass), H5T_NATIVE_DOUBLE},
                 Member{"relativistic", offsetof(ParticleInfo, relativistic), H5T_NATIVE_INT},
                 Member{"type_name_size", offsetof(ParticleInfo, type_name_size), H5T_NATIVE_INT},
                 Member{"type_name", offsetof(ParticleInfo, type_name), text}});
}

Handle open_particles(hid_t file, const fs::path& path) {
  const auto refuse = [&] {
    throw InputError({.file = path.string()},
                     "the file holds no particles with ID, position and velocity", particle_fix);
  };
  if (!hdf5::holds(file, "data") || !hdf5::holds(file, "part_info")) refuse();
  Handle dataset(H5Dopen2(file, "data", H5P_DEFAULT));
  const Handle type(H5Dget_type(dataset));
  if (hdf5::lengths_of(dataset).size() != 1) refuse();
  for (const Member& member : particle_members(0, 0)) {
    if (H5Tget_member_index(type, member.name) < 0) refuse();
  }
  return dataset;
}

// One value is stored as a scalar.
template <class T>
void add_attribute(hid_t file, const char* name, std::initializer_list<T> values) {
  const hid_t type = std::is_integral_v<T> ? H5T_NATIVE_INT : H5T_NATIVE_DOUBLE;
  const Handle space = hdf5::space_of(values.size() == 1 ? Lengths{} : Lengths{values.size()});
  const Handle attribute(H5Acreate2(file, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, type, std::data(values)));
}

std::optional<double> redshift_of(hid_t file) {
  if (H5Aexists(file, "redshift") <= 0) return std::nullopt;
  const Handle attribute(H5Aopen(file, "redshift", H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1) throw hdf5::Failure();
  double redshift = 0;
  checked(H5Aread(attribute, H5T_NATIVE_DOUBLE, &redshift));
  return redshift;
}

hdf5::Part range_of(std::int64_t first, std::size_t count) {
  return {{static_cast<hsize_t>(first)}, {count}};
}

// Some of a rank's particles, and where they go in the file.
struct Piece {
  std::int64_t begin;
  std::int64_t end;
  std::int64_t place;
};

// The file goes by plane, and then by rank.
struct Placing {
  Placing(const ParticleRod& rod, const Communicator& ranks) {
    struct Part {
      int plane;
      int rank;
      int begin;
      int end;
    };
    std::vector<Part> parts;
    for (int z = 0; z + 1 < std::ssize(rod.plane_starts); ++z)
      parts.push_back(
          {rod.first_plane + z, ranks.rank(), rod.plane_starts[z], rod.plane_starts[z + 1]});
    parts = ranks.gather_to_all<Part>(parts);
    std::ranges::stable_sort(parts, {}, &Part::plane);

    counts.resize(parts.back().plane + 1);
    for (const auto& [plane, rank, begin, end] : parts) {
      for (std::int64_t first = begin; first < end && rank == ranks.rank();
           first += particles_at_once)
        pieces.push_back(
            {first, std::min<std::int64_t>(first + particles_at_once, end), total + first - begin});
      counts[plane] += end - begin;
      total += end - begin;
    }
  }

  std::vector<std::int64_t> counts;  // In each plane.
  std::int64_t total = 0;
  std::vector<Piece> pieces;  // This rank's.
};

bool is_finite(double value) { return std::isfinite(value); }

}  // namespace

void write_lattice_field(const fs::path& path, int side, std::span<const grids::Box> boxes,
                         const std::vector<BoxValues>& components, double redshift,
                         const Communicator& ranks) {
  const std::int64_t bytes = std::ssize(components) * side * side * side * 8;
  hdf5::Draft draft(path, ranks);
  draft.reserve_more(bytes + bytes_for_records);
  hid_t dataset = H5I_INVALID_HID;
  draft.attempt([&] {
    add_attribute(draft.file(), "redshift", {redshift});
    dataset = draft.add("data", element_type(components.size()), Lengths(3, side));
  });
  const GridField field{.components = components};
  draft.write_each(dataset, element_type(field.width()), boxes.size(), [&](std::size_t i) {
    return std::pair(hdf5::part_of(boxes[i], 3), field.interleaved(boxes[i]));
  });
  draft.publish(Flush::later);
}

LatticeShape read_lattice_shape(const fs::path& path, const Communicator& ranks) {
  LatticeShape shape;
  hdf5::reading(path, ranks, field_fix,
                [&](hid_t file) { shape = shape_of(open_field(file, path), path); });
  return shape;
}

void read_lattice_field(const fs::path& path, int side, std::span<const grids::Box> boxes,
                        const std::vector<BoxValues>& sinks, const Communicator& ranks) {
  hdf5::reading(path, ranks, field_fix, [&](hid_t file) {
    const Handle dataset = open_field(file, path);
    const LatticeShape shape = shape_of(dataset, path);
    const std::size_t width = sinks.size();
    if (shape.side != side || std::cmp_not_equal(shape.components, width)) {
      throw InputError({.file = path.string()},
                       fmt::format("the field has {}³ points of {} values, not {}³ of {}",
                                   shape.side, shape.components, side, width),
                       "name the right field, from a run with the same Ngrid");
    }
    for (const grids::Box& box : boxes) {
      std::vector<double> values(box.count());
      std::vector<double> all(values.size() * width);
      hdf5::transfer_part(H5Dread, dataset, element_type(width), hdf5::part_of(box, 3), all.data());
      if (!std::ranges::all_of(all, is_finite)) {
        throw InputError({.file = path.string()}, "the field is not finite everywhere", field_fix);
      }
      for (std::size_t c = 0; c < width; ++c) {
        for (std::size_t i = 0; i < values.size(); ++i) values[i] = all[i * width + c];
        sinks[c](box, values);
      }
    }
  });
}

void write_lattice_particles(const fs::path& path, const ParticleRod& rod, double mass,
                             bool relativistic, double redshift, const Communicator& ranks) {
  const Placing placing(rod, ranks);
  const std::vector<std::int64_t>& counts = placing.counts;
  const std::int64_t total = placing.total;

  // LATfield2 hangs unless each of its ranks overlaps as many of a file's blocks. So each plane is
  // a block, a little thinner than rounding could make up for.
  constexpr double margin = 1e-14;
  const auto side = static_cast<int>(counts.size());
  std::vector<double> offsets;
  std::vector<double> sizes;
  for (int z = 0; z < side; ++z) {
    offsets.insert(offsets.end(), {0, 0, 1.0 * z / side + margin});
    sizes.insert(sizes.end(), {1, 1, 1.0 / side - 2 * margin});
  }
  const ParticleInfo info{.mass = mass, .relativistic = relativistic ? 1 : 0};

  constexpr std::int64_t each = sizeof(Particle);
  hdf5::Draft draft(path, ranks);
  draft.reserve_more((total + side) * each + bytes_for_records);
  const auto add_table = [&](const char* name, const auto& type, const Lengths& lengths,
                             const void* values) {
    hid_t table = H5I_INVALID_HID;
    draft.attempt([&] { table = draft.add(name, type, lengths); });
    draft.attempt([&] {
      if (ranks.is_root()) checked(H5Dwrite(table, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    });
  };
  add_table("numParts", H5T_NATIVE_INT64, {counts.size()}, counts.data());
  add_table("localBoxOffset", H5T_NATIVE_DOUBLE, {counts.size(), 3}, offsets.data());
  add_table("localBoxSize", H5T_NATIVE_DOUBLE, {counts.size(), 3}, sizes.data());
  add_table("part_info", info_type(), {1}, &info);

  const Handle type = compound(each, particle_members(0, sizeof(Particle::id)));
  hid_t dataset = H5I_INVALID_HID;
  draft.attempt([&] {
    add_attribute(draft.file(), "redshift", {redshift});
    add_attribute(draft.file(), "fileNumber", {1});
    add_attribute(draft.file(), "numProcPerFile", {side});
    add_attribute(draft.file(), "world_size", {side});
    add_attribute(draft.file(), "grid_size", {side, 1});
    add_attribute(draft.file(), "latSize", {side, side, side});
    add_attribute(draft.file(), "boxSize", {1.0, 1.0, 1.0});
    add_attribute(draft.file(), "fileBoxSize", {1.0});
    add_attribute(draft.file(), "fileBoxOffset", {0.0});
    dataset = draft.add("data", type, {static_cast<hsize_t>(total)});
  });
  draft.write_each(dataset, type, placing.pieces.size(), [&](std::size_t i) {
    const auto& [begin, end, place] = placing.pieces[i];
    std::vector<StoredParticle> piece;
    for (const Particle& one : rod.range(begin, end))
      piece.push_back({one.id, one.position, one.momentum});
    return std::pair(range_of(place, piece.size()), std::move(piece));
  });
  draft.publish(Flush::later);
}

LatticeParticles describe_lattice_particles(const fs::path& path, const Communicator& ranks) {
  LatticeParticles description;
  hdf5::reading(path, ranks, particle_fix, [&](hid_t file) {
    const hsize_t total = hdf5::lengths_of(open_particles(file, path))[0];
    const Handle dataset(H5Dopen2(file, "part_info", H5P_DEFAULT));
    if (hdf5::lengths_of(dataset) != Lengths{1}) throw hdf5::Failure();
    ParticleInfo info;
    hdf5::transfer_part(H5Dread, dataset, info_type(), range_of(0, 1), &info);
    // LATfield2 stores a bool in the low byte, and leaves the others as they were.
    description = {static_cast<std::int64_t>(total), info.mass, (info.relativistic & 0xff) != 0,
                   redshift_of(file)};
  });
  return description;
}

std::vector<Particle> read_lattice_particles(const fs::path& path, std::int64_t begin,
                                             std::int64_t end, const Communicator& ranks) {
  std::vector<Particle> particles(end - begin);
  hdf5::reading(path, ranks, particle_fix, [&](hid_t file) {
    if (particles.empty()) return;
    hdf5::transfer_part(H5Dread, open_particles(file, path), particle_type(),
                        range_of(begin, particles.size()), particles.data());
    for (const auto& [position, momentum, id] : particles) {
      if (std::ranges::all_of(position, is_finite) && std::ranges::all_of(momentum, is_finite))
        continue;
      throw InputError(
          {.file = path.string()},
          fmt::format("the particle with ID {} has a position or velocity that is not finite", id),
          particle_fix);
    }
  });
  return particles;
}

}  // namespace weft
