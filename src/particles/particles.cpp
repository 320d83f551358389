#include "particles/particles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "base/errors.hpp"

namespace weft {
namespace {

constexpr const char* file = "particles/sort.kernel.hpp";
// Each rank's share drifts as matter clusters, and growing copies every array.
constexpr double headroom = 1.05;
constexpr Index ints_in_crowds = sizeof(kernel::Crowds) / sizeof(int);

static_assert(sizeof(Particle) == sizeof(kernel::PackedParticle));
static_assert(sizeof(kernel::Ticket) == sizeof(long));

// The three of its position, and then those of its momentum.
auto& coordinate(auto& particle, int k) {
  return k < 3 ? particle.position[k] : particle.momentum[k - 3];
}

}  // namespace

int particles_in_a_pack(const grids::Cube& cube) {
  const auto lanes = static_cast<int>(cube.device().pack_bytes() / bytes_of(cube.precision()));
  return cube.device().features().is_gpu() ? 1 : std::clamp(lanes, 1, kernel::particle_padding);
}

Particles::Particles(grids::Cube& cube)
    : cube_(cube),
      cells_(cube.device(), cube.rows() * cube.side() + 1),
      rows_(cube.device(), cube.rows() + ints_in_crowds),
      planes_(cube.device(), cube.rod().z.count + 1),
      count_particles_(cube.kernel<Sorting>(file, "CountParticles")),
      count_rows_(cube.kernel_for_any_rod<Sorting>(file, "CountRows")),
      start_cells_(cube.kernel_for_any_rod<Sorting>(file, "StartCells")),
      place_particles_(cube.kernel_for_any_rod<Sorting>(file, "PlaceParticles")),
      order_by_id_(cube.kernel_for_any_rod<Sorting>(file, "OrderById")),
      order_crowds_(cube.kernel_for_any_rod<Sorting>(file, "OrderCrowds")),
      reorder_reals_(cube.device(),
                     {file, fmt::format("Reorder<{}>", name_of_type(cube.precision()))}),
      reorder_ids_(cube.device(), {file, "Reorder<long>"}) {
  if (cube.ranks().size() > 1)
    pack_departures_ = cube.kernel_for_any_rod<Sorting>(file, "PackDepartures");
}

kernel::ParticleArrays<void> Particles::arrays() {
  auto& [x, y, z, qx, qy, qz] = coordinates_;
  return {
      {x.data(), y.data(), z.data()}, {qx.data(), qy.data(), qz.data()}, ids_.data(), cube_.rod()};
}

std::vector<Particle> Particles::download(Index begin, Index end) const {
  std::vector<Particle> particles(end - begin);
  if (particles.empty()) return particles;
  std::vector<double> values(particles.size());
  for (int k = 0; k < 6; ++k) {
    coordinates_[k].download(values, begin);
    for (std::size_t i = 0; i < values.size(); ++i) coordinate(particles[i], k) = values[i];
  }
  std::vector<long> ids(particles.size());
  ids_.download(ids, begin);
  for (std::size_t i = 0; i < ids.size(); ++i) particles[i].id = ids[i];
  return particles;
}

void Particles::reserve(Index count) {
  if (count <= ids_.size()) return;
  if (count > std::numeric_limits<int>::max())
    throw std::length_error("a rank holds at most 2^31 - 1 particles of a species; use more ranks");

  Device& device = cube_.device();
  const auto grow = [&](auto& array, auto larger, Index bytes) {
    if (count_ > 0) device.copy(larger.data(), array.data(), count_ * bytes);
    array = std::move(larger);
  };
  const Index padded = count + kernel::particle_padding;
  spare_ = {};
  order_ = {};
  for (Reals& values : coordinates_)
    grow(values, Reals(device, cube_.precision(), padded), bytes_of(cube_.precision()));
  grow(ids_, Buffer<long>(device, count), sizeof(long));
  grow(tickets_, Buffer<long>(device, count), sizeof(long));
  spare_ = {device, cube_.precision(), padded};
  order_ = {device, count};
}

void Particles::add(std::span<const Particle> particles) {
  if (particles.empty()) return;
  const Index needed = count_ + std::ssize(particles);
  if (needed > ids_.size()) reserve(static_cast<Index>(headroom * static_cast<double>(needed)));

  const auto wrap = [&](double x) { return as_stored(x); };
  std::vector<double> values(particles.size());
  for (int k = 0; k < 6; ++k) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = coordinate(particles[i], k);
    if (k < 3) std::ranges::transform(values, values.begin(), wrap);
    coordinates_[k].upload(values, count_);
  }
  std::vector<long> ids(particles.size());
  std::ranges::transform(particles, ids.begin(), &Particle::id);
  ids_.upload(ids, count_);
  count_ = needed;
}

void Particles::distribute(std::span<const Particle> particles) {
  // It must round as the kernels do.
  const auto cell_of = [&, side = cube_.side()](double position) {
    const double x = as_stored(position);
    const bool is_single = cube_.precision() == Precision::single;
    const double scaled = is_single ? static_cast<float>(x) * static_cast<float>(side) : x * side;
    return scaled >= 0 ? std::min(static_cast<int>(scaled), side - 1) : 0;
  };
  std::vector<int> destinations(particles.size());
  std::ranges::transform(particles, destinations.begin(), [&](const Particle& particle) {
    return cube_.rods().rank_of(cell_of(particle.position[1]), cell_of(particle.position[2]));
  });
  add(route(std::vector(particles.begin(), particles.end()), destinations, cube_.ranks()));
}

double Particles::as_stored(double position) const {
  position = kernel::wrapped(position);
  if (cube_.precision() == Precision::full) return position;
  return kernel::wrapped(static_cast<float>(position));
}

void Particles::settle() {
  const auto timed = cube_.engine().timers.scope("sort");
  cells_.zero();
  const auto [departed, lost] = count_from(0);
  if (cube_.ranks().any(lost > 0)) throw Divergence("a particle's position is not finite");
  if (cube_.ranks().size() > 1) migrate(static_cast<Index>(departed));
  sort();
}

kernel::SortArguments<void> Particles::sorting() {
  return {.particles = arrays(),
          .tickets = reinterpret_cast<kernel::Ticket*>(tickets_.data()),
          .cells = cells_.data(),
          .rows = rows_.data(),
          .order = order_.data(),
          .crowds = reinterpret_cast<kernel::Crowds*>(rows_.data() + cube_.rows()),
          .batches = batches_.data(),
          .spare_order = reinterpret_cast<int*>(tickets_.data())};
}

std::array<double, 2> Particles::count_from(Index first) {
  Sorting arguments = sorting();
  arguments.first = first;
  return count_particles_.reduce<2>(count_ - first, arguments);
}

// The departed stay in the arrays until the sort drops them.
void Particles::migrate(Index departed) {
  const auto timed = cube_.engine().timers.scope("migration");
  std::vector<Particle> leaving(departed);
  if (departed > 0) {
    Buffer<kernel::PackedParticle> packed(cube_.device(), departed);
    Buffer<int> packed_count(cube_.device(), 1);
    Sorting arguments = sorting();
    arguments.departures = packed.data();
    arguments.departure_count = packed_count.data();
    pack_departures_.launch(count_, arguments);
    cube_.device().download(leaving.data(), packed.data(), leaving.size() * sizeof(Particle));
  }

  const Index first_arrival = count_;
  distribute(leaving);
  static_cast<void>(count_from(first_arrival));
}

void Particles::order_by_id(const kernel::Crowds& crowds) {
  if (crowds.batches > batches_.size()) batches_ = {cube_.device(), Index{2} * crowds.batches};
  Sorting arguments = sorting();
  order_by_id_.launch(cells_.size() - 1, arguments);
  for (Index run = 0; run < crowds.largest;
       run = std::max<Index>(2 * run, kernel::Batch::longest)) {
    arguments.sorted = static_cast<int>(run);
    order_crowds_.launch(crowds.batches, arguments);
  }
}

void Particles::sort() {
  const Sorting arguments = sorting();
  rows_.zero(cube_.rows(), rows_.size());
  count_rows_.launch(cube_.rows(), arguments);
  std::vector<int> starts = rows_.to_host();
  kernel::Crowds crowds{};
  std::memcpy(&crowds, &starts[cube_.rows()], sizeof crowds);
  starts.resize(cube_.rows() + 1);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
  rows_.upload(std::span(starts).first(cube_.rows()));
  cells_.upload(std::span(starts).last(1), cells_.size() - 1);
  std::vector<int> planes(planes_.size());
  for (Index z = 0; z < planes_.size(); ++z) planes[z] = starts[z * cube_.rod().y.count];
  planes_.upload(planes);

  start_cells_.launch(cube_.rows(), arguments);
  place_particles_.launch(count_, arguments);
  order_by_id(crowds);

  count_ = starts.back();
  for (Reals& values : coordinates_) {
    reorder_reals_.launch(count_, {spare_.data(), values.data(), arguments.order});
    std::swap(values, spare_);
  }
  reorder_ids_.launch(count_, {tickets_.data(), ids_.data(), arguments.order});
  std::swap(ids_, tickets_);
}

}  // namespace weft
