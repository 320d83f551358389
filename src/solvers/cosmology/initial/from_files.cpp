// Particles, and perhaps the metric, come from a snapshot or from a hibernation point.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "input/paths.hpp"
#include "solvers/cosmology/formats/gadget.hpp"
#include "solvers/cosmology/formats/lattice_hdf5.hpp"
#include "solvers/cosmology/gadget_units.hpp"
#include "solvers/cosmology/initial.hpp"

namespace weft::cosmology {
namespace {

namespace fs = std::filesystem;
using input::Value;

// A hibernation point's files lie beside their settings, and begin with the same name. Their paths
// may lead elsewhere: to the original of a copy, or from the folder that gevolution ran in.
fs::path file_named_by(const Value& item) {
  const fs::path settings = item.place().file;
  fs::path beside = settings.parent_path() / item.path().filename();
  std::error_code ignored;
  const bool lies_beside =
      item.place().line > 0 && beside.extension() == ".h5" && fs::exists(beside, ignored);
  if (lies_beside && beside.filename().string().starts_with(settings.stem().string() + "_"))
    return beside;
  for (const fs::path& path : {item.path(), fs::path(item.path().string() + ".0")}) {
    if (fs::exists(path, ignored)) return item.path();
  }
  if (lies_beside) return beside;
  input::refuse_missing_file(item.path(), item.place());
}

// One species' particles, in either format. All members that take the ranks are collective.
class ParticleFile {
 public:
  ParticleFile(fs::path path, const Communicator& ranks) : path_(std::move(path)) {
    if (path_.extension() == ".h5" || path_.extension() == ".hdf5") {
      const LatticeParticles description = describe_lattice_particles(path_, ranks);
      total_ = description.total;
      redshift_ = description.redshift;
    } else {
      ranks.together([&] { total_ = check(gadget_.emplace(path_)); });
      redshift_ = 1 / gadget_->header().a - 1;
    }
    if (total_ == 0) refuse("the file holds no particles (of type 1, if it is Gadget-2's)");
  }

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] std::int64_t total() const { return total_; }
  [[nodiscard]] std::optional<double> redshift() const { return redshift_; }

  // Each rank reads an equal share, and passes it on in pieces.
  void read(Particles& particles, const Communicator& ranks) const {
    constexpr std::int64_t length = 1 << 15;
    const Blocks shares{total_, ranks.size()};
    const std::int64_t end = shares.first(ranks.rank() + 1);
    particles.reserve(shares.first(1));
    for (std::int64_t done = 0; done < shares.first(1); done += length) {
      const std::int64_t first = std::min(shares.first(ranks.rank()) + done, end);
      particles.distribute(read(first, std::min(first + length, end), ranks));
    }
    particles.settle();
  }

 private:
  [[noreturn]] void refuse(const std::string& problem) const {
    throw InputError({.file = path_.string()}, problem, "name an undamaged snapshot of particles");
  }

  [[nodiscard]] std::vector<Particle> read(std::int64_t begin, std::int64_t end,
                                           const Communicator& ranks) const {
    std::vector<Particle> piece;
    if (!gadget_) piece = read_lattice_particles(path_, begin, end, ranks);
    ranks.together([&] {
      if (gadget_) piece = in_own_units(gadget_->read(begin, end), gadget_->header());
      for (const Particle& particle : piece) check(particle);
    });
    return piece;
  }

  [[nodiscard]] std::int64_t check(const GadgetReader& file) const {
    if (!file.has_velocities()) refuse("the file ends after its positions");
    const double a = file.header().a;
    if (!std::isfinite(a) || a <= 0) refuse(fmt::format("the header's scale factor is {}", a));
    return file.count();
  }

  // Other codes leave particles a little outside, to be wrapped.
  void check(const Particle& particle) const {
    if (std::ranges::min(particle.position) < -1 || std::ranges::max(particle.position) > 2) {
      refuse(fmt::format("particle {} lies far outside the box", particle.id));
    }
  }

  // They are rounded as gevolution rounds them, so that the two runs agree.
  static std::vector<Particle> in_own_units(std::vector<Particle> piece,
                                            const GadgetHeader& header) {
    const double momentum = std::pow(header.a, 1.5) / gadget_speed;
    for (Particle& particle : piece) {
      for (double& x : particle.position) x = static_cast<float>(x / header.boxsize);
      for (double& q : particle.momentum) q = static_cast<float>(q * momentum);
    }
    return piece;
  }

  fs::path path_;
  std::optional<GadgetReader> gadget_;
  std::int64_t total_ = 0;
  std::optional<double> redshift_;
};

// Collective. The values are multiplied by the factor.
void read_field(const fs::path& path, const std::vector<CubeField*>& components, double factor,
                grids::Cube& cube) {
  std::vector<BoxValues> sinks;
  sinks.reserve(components.size());
  for (CubeField* component : components) {
    sinks.emplace_back([=](const grids::Box& box, std::span<double> values) {
      for (double& value : values) value *= factor;
      component->upload(box, values);
    });
  }
  read_lattice_field(path, cube.side(), cube.boxes(), sinks, cube.ranks());
  cube.fill_ghosts(components);
}

class FromFiles final : public InitialConditions {
 public:
  FromFiles(const Value& table, const Settings& settings, const Communicator& ranks)
      : is_hibernation_(table["cycle"]) {
    plans = plan_species(table, settings);
    read_epoch(table, settings);
    open_particles(table["particle file"], ranks);
    open_metric(table["metric file"], settings, ranks);
    origin =
        fmt::format("Initial conditions from {}{}", is_hibernation_ ? "the hibernation point " : "",
                    files_.front().second.path().string());
  }

  void set(Universe& universe, Gravity& gravity) override {
    grids::Cube& cube = universe.cube;
    universe.epoch = with_step(epoch_, universe.settings, universe.background);
    for (const auto& [index, file] : files_) {
      file.read(universe.species[index].particles, cube.ranks());
    }
    if (phi_.empty()) {
      gravity.guess_phi();
    } else {
      read_field(phi_, {&universe.phi}, 1, cube);
    }
    if (shift_.empty()) {
      gravity.start_shift();
    } else {
      read_field(shift_, grids::each_of(universe.shift), epoch_.a * epoch_.a, cube);
    }
    if (chi_.empty()) {
      gravity.start_chi();
    } else {
      read_field(chi_, {&universe.chi}, 1, cube);
    }
  }

 private:
  void read_epoch(const Value& table, const Settings& settings) {
    const Background background(settings.model);
    epoch_.a = 1 / (1 + table["restart redshift"].real_or(settings.initial_redshift));
    epoch_.time = table["tau"].real_or(0);
    if (epoch_.time == 0) epoch_.time = background.conformal_time(epoch_.a);
    epoch_.last_step = table["dtau"].real_or(0);
    epoch_.last_a = epoch_.a;
    if (!is_hibernation_) return;

    if (epoch_.last_step == 0) {
      table["dtau"].refuse("a hibernation point needs the length of its last step",
                           "use the settings that were written with it");
    }
    epoch_.cycle = table["cycle"].long_integer() + 1;
    const double half = -epoch_.last_step / 2;
    epoch_.last_a = background.advanced(background.advanced(epoch_.a, half), half);
  }

  void open_particles(const Value& list, const Communicator& ranks) {
    const std::vector<Value> items = list.items();
    if (items.size() > plans.size()) {
      list.refuse(fmt::format("names {} files for {} species", items.size(), plans.size()),
                  "remove the rest, or add 'baryon treatment = sample' or m_ncdm");
    }
    for (std::size_t i = 0; i < plans.size(); ++i) {
      if (i >= items.size() || items[i].string() == "/dev/null") {
        if (plans[i].neutrino) continue;
        list.refuse("no file is named for the species " + plans[i].name,
                    "name a Gadget-2 or HDF5 file for each species");
      }
      fs::path path;
      ranks.together([&] { path = file_named_by(items[i]); });
      const ParticleFile& file = files_.emplace_back(i, ParticleFile(path, ranks)).second;
      require_redshift(list, file.redshift(), epoch_.redshift());
      plans[i].total = file.total();
    }
  }

  // A snapshot gives only φ. A hibernation point gives all that later cycles depend on.
  void open_metric(const Value& list, const Settings& settings, const Communicator& ranks) {
    const std::vector<Value> items = list.items();
    const Method& method = settings.method;
    std::size_t next = 0;
    const auto take = [&](const std::string& name, int components) {
      if (next == items.size()) {
        list.refuse("the hibernation point has no file for " + name,
                    "keep the gravity theory and the vector method of the run that wrote it");
      }
      fs::path path;
      ranks.together([&] { path = file_named_by(items[next]); });
      ++next;
      const LatticeShape shape = read_lattice_shape(path, ranks);
      if (shape.side != settings.side || shape.components != components) {
        list.refuse(fmt::format("{} holds {} × {}³ values, but {} needs {} × {}³", path.string(),
                                shape.components, shape.side, name, components, settings.side),
                    "name that field's file, and give the Ngrid of the run that wrote it");
      }
      return path;
    };
    if (method.relativistic && (is_hibernation_ || !items.empty())) phi_ = take("phi", 1);
    if (is_hibernation_ && method.relativistic) chi_ = take("chi", 1);
    if (is_hibernation_ && !method.elliptic) shift_ = take("B", 3);
  }

  bool is_hibernation_;
  Epoch epoch_;
  std::vector<std::pair<std::size_t, ParticleFile>> files_;  // With their species.
  // Each is empty if the field is to be computed.
  fs::path phi_;
  fs::path chi_;
  fs::path shift_;
};

}  // namespace

std::unique_ptr<InitialConditions> from_files(const Value& table, const Universe& universe) {
  return std::make_unique<FromFiles>(table, universe.settings, universe.cube.ranks());
}

}  // namespace weft::cosmology
