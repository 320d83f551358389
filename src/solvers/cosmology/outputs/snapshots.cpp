// Writes the fields and the particles at each of the snapshots' redshifts.
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "solvers/cosmology/formats/gadget.hpp"
#include "solvers/cosmology/gadget_units.hpp"
#include "solvers/cosmology/outputs/lattice_files.hpp"
#include "solvers/cosmology/outputs/numbered_output.hpp"

namespace weft::cosmology {
namespace {

constexpr auto kernel_file = "solvers/cosmology/outputs/snapshots.kernel.hpp";
constexpr Index tracers_at_once = 1 << 15;

constexpr std::array<std::pair<const char*, Quantity>, 10> field_names{
    {{"phi", Quantity::phi},
     {"chi", Quantity::chi},
     {"B", Quantity::vector},
     {"hij", Quantity::tensor},
     {"T00", Quantity::energy},
     {"p", Quantity::momentum},
     {"v", Quantity::velocity},
     {"Tij", Quantity::stress},
     {"rhoN", Quantity::density},
     {"psiN", Quantity::newtonian_phi}}};

class Snapshots : public NumberedOutput {
 public:
  explicit Snapshots(const Cosmos& cosmos)
      : NumberedOutput(cosmos, cosmos.universe.settings.snapshots.base,
                       cosmos.universe.settings.snapshots.redshifts) {
    if (asked_.redshifts.empty()) return;
    if (asked_.downgrade_factor > 1) block_means_.emplace(cube_, asked_.downgrade_factor);
    if (!writes_gadget()) return;
    pack_tracers_ = cube_.kernel<Arguments>(kernel_file, "PackTracers");
    if (std::ranges::any_of(settings_.tracer_factors, [](int factor) { return factor > 1; })) {
      count_tracers_ = cube_.kernel_for_any_rod<Arguments>(kernel_file, "CountTracers");
    }
  }

 private:
  using Arguments = kernel::TracerArguments<void>;

  [[nodiscard]] bool writes(const char* output) const { return asks_for(asked_.outputs, output); }
  [[nodiscard]] bool writes_gadget() const { return writes("Gadget2") || writes("multi-Gadget2"); }

  void write_set(const std::string& stem, double redshift) override {
    const auto timed = cube_.engine().timers.scope("snapshots");
    const double own = universe_.epoch.redshift();
    for (const auto& [name, quantity] : field_names) {
      if (!writes(name)) continue;
      const std::string path = ledger().claim(stem + "_" + name + ".h5");
      const std::vector<CubeField*> field = gravity_.field(quantity);
      block_means_ ? write_coarse_field(path, cube_, field, *block_means_, own)
                   : write_field(path, cube_, field, own);
    }
    for (int number = 0; number < std::ssize(universe_.species); ++number) {
      const Species& species = universe_.species[number];
      if (species.total == 0) continue;
      const std::string path = stem + "_" + species.name;
      if (writes("pcls")) write_particles(ledger().claim(path + ".h5"), cube_, species, own);
      // There is no path to follow back before the first cycle.
      if (writes_gadget())
        write_gadget(path, number, universe_.epoch.last_step > 0 ? redshift : own);
    }
  }

  void write_gadget(const std::string& path, int species, double redshift) {
    const int factor = settings_.tracer_factors[species];
    if (factor == 0) return;
    Particles& particles = universe_.species[species].particles;
    const Epoch& epoch = universe_.epoch;
    GadgetHeader header = gadget_header(universe_, species, 1 / (1 + redshift));
    header.redshift = redshift;  // Without rounding.
    const double step = (header.a - epoch.a) / (epoch.a * universe_.background.hubble(epoch.a));
    const Index count = particles.count();
    Buffer<kernel::Tracer> tracers(cube_.device(), tracers_at_once);
    Arguments arguments{.particles = particles.arrays(),
                        .phi = universe_.phi.data(),
                        .factor = factor,
                        .a = header.a,
                        .drift_step = step,
                        .kick_step = step + epoch.last_step / 2,
                        .length = header.boxsize,
                        .speed = gadget_speed / std::pow(header.a, 1.5),
                        .tracers = tracers.data()};

    const Index own =
        factor == 1 ? count : std::llround(count_tracers_.reduce(count, arguments)[0]);
    const int files = writes("multi-Gadget2") ? std::max(ranks_.size(), 2) : 1;
    ledger().claim_all(GadgetWriter::paths_for(path, ranks_.sum(own), files));
    GadgetWriter writer(path, header, own, ranks_, files);
    std::vector<GadgetParticle> piece;
    static_assert(sizeof(GadgetParticle) == sizeof(kernel::Tracer));
    for (Index& first = arguments.first; first < count; first += tracers_at_once) {
      piece.resize(std::min(tracers_at_once, count - first));
      pack_tracers_.launch(first, first + std::ssize(piece), arguments);
      cube_.device().download(piece.data(), tracers.data(), std::span(piece).size_bytes());
      if (factor > 1)
        std::erase_if(piece, [&](const auto& particle) { return particle.id % factor != 0; });
      writer.add(piece);
    }
    writer.commit();
  }

  [[nodiscard]] std::vector<std::string> endings() const override {
    std::vector<std::string> endings;
    for (const auto& [name, quantity] : field_names) {
      if (writes(name)) endings.push_back(std::string("_") + name + ".h5");
    }
    for (const Species& species : universe_.species) {
      if (writes("pcls")) endings.push_back("_" + species.name + ".h5");
      if (writes_gadget()) endings.push_back("_" + species.name);
    }
    return endings;
  }

  const grids::Cube& cube_ = universe_.cube;
  const SnapshotSettings& asked_ = settings_.snapshots;
  std::optional<BlockMeans> block_means_;
  Kernel<Arguments> pack_tracers_;
  Kernel<Arguments> count_tracers_;
};

}  // namespace

std::unique_ptr<CycleOutput> snapshots(const Cosmos& cosmos) {
  return std::make_unique<Snapshots>(cosmos);
}

}  // namespace weft::cosmology
