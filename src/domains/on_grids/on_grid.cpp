#include "domains/on_grids/on_grid.hpp"

#include <fmt/format.h>

#include <limits>

#include "domains/memory_limit.hpp"
#include "domains/on_grids/checkpoint_arrays.hpp"
#include "formats/paraview/xdmf.hpp"
#include "pictures/grid_picture.hpp"

namespace weft {
namespace {

// With x varying fastest.
void for_each_point(const grids::Box& box, const auto& visit) {
  for (int k = box.low[2]; k < box.high[2]; ++k) {
    for (int j = box.low[1]; j < box.high[1]; ++j) {
      for (int i = box.low[0]; i < box.high[0]; ++i) visit(grids::Triple{i, j, k});
    }
  }
}

// By the trapezoidal rule, as `mean` is taken.
double share_of_axis(const grids::Axis& axis, int index) {
  if (axis.periodic) return 1.0 / axis.points;
  return (index == 0 || index == axis.points - 1 ? 0.5 : 1) / (axis.points - 1);
}

class SumsOnGrid final : public RunningSums {
 public:
  SumsOnGrid(OnGrid& domain, std::vector<expression::Scalar> terms,
             std::span<const double> parameters)
      : store_(domain.store()),
        count_(static_cast<int>(terms.size())),
        first_(store_.add(count_)),
        parameters_(parameters) {
    const expression::Scalar weight = expression::parameter(static_cast<int>(parameters.size()));
    for (expression::Scalar& term : terms) term = weight * term;
    accumulate_ = domain.evaluator().prepare_accumulation(terms, first_);
  }

  void add(double weight, double time) override {
    std::vector<double> parameters(parameters_.begin(), parameters_.end());
    parameters.push_back(weight);
    accumulate_(time, parameters);
  }

  [[nodiscard]] OwnValues values() const override {
    const grids::Block& block = store_.block();
    OwnValues values(count_, std::vector<double>(block.box().count()));
    for (int c = 0; c < count_; ++c) block.download(store_[first_ + c], block.box(), values[c]);
    return values;
  }

  void save(CheckpointWriter& checkpoint, const std::string& name) const override {
    checkpoint.write_integer(name, count_);
    for (int c = 0; c < count_; ++c)
      save_array(checkpoint, fmt::format("{}.{}", name, c), store_.block(), store_[first_ + c]);
  }

  bool restore(const CheckpointReader& checkpoint, const std::string& name) override {
    if (checkpoint.read_integer(name) != count_) return false;
    for (int c = 0; c < count_; ++c)
      restore_array(checkpoint, fmt::format("{}.{}", name, c), store_.block(), store_[first_ + c]);
    return true;
  }

 private:
  grids::Store& store_;
  int count_;
  int first_;
  std::span<const double> parameters_;
  grids::GridEvaluator::Accumulation accumulate_;
};

}  // namespace

void OnGrid::reserve(int arrays, const input::Value& key) {
  arrays_ += arrays;
  const double room = memory_per_rank(engine_);
  const int ranks = engine_.ranks.size();
  if (engine_.ranks.max(bytes_per_rank()) <= room) return;
  key.refuse(fmt::format("{} points need about {} of memory, but there is {}", points(),
                         describe_bytes(bytes_per_rank() * ranks), describe_bytes(room * ranks)),
             "use fewer points, or run on more machines");
}

std::vector<std::string> OnGrid::describe() const {
  const grids::Grid& grid = block().grid();
  std::vector<int> sizes;
  std::vector<int> parts;
  for (int axis = 0; axis < grid.dimension; ++axis) {
    sizes.push_back(grid.axes[axis].points);
    parts.push_back(block().decomposition().parts(axis));
  }
  const int ranks = engine_.ranks.size();
  const std::string blocks =
      ranks > 1 ? fmt::format(", in {} blocks", fmt::join(parts, " x ")) : "";
  return {fmt::format("{}D, {} points{}, accuracy {}", grid.dimension, fmt::join(sizes, " x "),
                      blocks, grid.accuracy),
          fmt::format("memory: {} arrays, {} over all ranks", arrays_,
                      describe_bytes((bytes_per_rank() + program_bytes) * ranks))};
}

void OnGrid::save(CheckpointWriter& checkpoint) const {
  save_grid_identity(checkpoint, block().grid());
  for (const grids::Resident& resident : evaluator_->residents())
    save_array(checkpoint, array_name(resident.field), block(), store_[resident.array]);
}

void OnGrid::require_fit(const CheckpointReader& checkpoint, const input::Value& grid,
                         const input::Value& equations) const {
  check_grid_identity(checkpoint, block().grid(), grid.place());
  Scalars held;
  for (const grids::Resident& resident : evaluator_->residents()) {
    held.push_back(resident.field);
    if (checkpoint.has(array_name(resident.field))) continue;
    equations.refuse(
        fmt::format("the checkpoint has no field '{}' of this shape", resident.field.field()),
        "start a new run, with initial.from naming the checkpoint");
  }
  if (const std::string dropped = field_besides(checkpoint, held); !dropped.empty()) {
    equations.refuse(
        fmt::format("the checkpoint holds the field '{}', which these would lose", dropped),
        "keep its equation, or start a new run, with initial.from naming the checkpoint");
  }
}

void OnGrid::restore(const CheckpointReader& checkpoint) {
  for (const grids::Resident& resident : evaluator_->residents())
    restore_array(checkpoint, array_name(resident.field), block(), store_[resident.array]);
}

OwnPoints OnGrid::own_points() const {
  OwnPoints own;
  const std::array<grids::Axis, 3>& axes = block().grid().axes;
  for_each_point(own_box(), [&](const grids::Triple& at) {
    own.numbers.push_back(at[0] + axes[0].points * (at[1] + std::int64_t{axes[1].points} * at[2]));
    own.positions.push_back(
        {axes[0].position(at[0]), axes[1].position(at[1]), axes[2].position(at[2])});
  });
  return own;
}

auto OnGrid::prepare_values(const Scalars& scalars) -> Values {
  const std::shared_ptr<grids::Readout> readout = evaluator_->prepare_output(scalars);
  return [this, readout, count = scalars.size()](double time) {
    readout->update(time);
    OwnValues values(count, std::vector<double>(block().box().count()));
    for (int c = 0; std::vector<double> & component : values)
      readout->download(c++, block().box(), component);
    return values;
  };
}

std::function<GridSnapshot(double)> OnGrid::prepare_snapshots(const NamedFields& taken) {
  const std::shared_ptr<grids::Readout> readout = evaluator_->prepare_output(components_of(taken));
  GridSnapshot snapshot{.grid = block().grid(), .boxes = slabs_in_grid(block())};
  for (int next = 0; const NamedField& named : taken) {
    std::vector<BoxValues> components(named.value.components.size());
    for (BoxValues& component : components) {
      component = [this, readout, number = next++](const grids::Box& box,
                                                   std::span<double> values) {
        readout->download(number, in_block(block(), box), values);
      };
    }
    snapshot.fields.push_back({named.name, std::move(components)});
  }
  return [readout, snapshot](double time) mutable {
    readout->update(snapshot.time = time);
    return snapshot;
  };
}

geometry::Bounds OnGrid::bounds() { return bounds_of(block().grid()); }

auto OnGrid::prepare_picture(const NamedFields& shown) -> Painter {
  const auto take =
      prepare_snapshots(block().grid().dimension == 1 ? shown : NamedFields{shown[0]});
  return [this, take](const Shot& shot) { write_picture(shot, take(shot.time), engine_.ranks); };
}

std::unique_ptr<RunningSums> OnGrid::prepare_sums(const Scalars& scalars,
                                                  std::span<const double> parameters,
                                                  const input::Value& key) {
  reserve(3 * static_cast<int>(scalars.size()), key);  // With two copies while they are written.
  return std::make_unique<SumsOnGrid>(*this, scalars, parameters);
}

Averaging OnGrid::prepare_averaging(const std::array<bool, 3>& axes, const Place& /*place*/) {
  const auto for_each_share = [this, axes](const auto& visit) {
    std::size_t point = 0;
    for_each_point(own_box(), [&](const grids::Triple& at) {
      std::size_t station = 0;
      double share = 1;
      bool is_first = true;
      for (int axis = 2; axis >= 0; --axis) {
        const grids::Axis& line = block().grid().axes[axis];
        if (!axes[axis]) station = station * line.points + at[axis];
        if (axes[axis]) share *= share_of_axis(line, at[axis]);
        is_first = is_first && (!axes[axis] || at[axis] == 0);
      }
      visit(point++, station, share, is_first);
    });
  };
  std::size_t stations = 1;
  for (int axis = 0; axis < 3; ++axis)
    stations *= axes[axis] ? 1 : block().grid().axes[axis].points;

  Averaging averaging{[this, for_each_share, stations](std::vector<double>& values) {
    std::vector<double> means(stations);
    for_each_share([&](std::size_t point, std::size_t station, double share, bool) {
      means[station] += share * values[point];
    });
    engine_.ranks.reduce(means, Combine::sum);
    for_each_share([&](std::size_t point, std::size_t station, double, bool) {
      values[point] = means[station];
    });
  }};
  for_each_share([&](std::size_t point, std::size_t, double, bool is_first) {
    if (is_first) averaging.stations.push_back(point);
  });
  return averaging;
}

auto OnGrid::prepare_series(const NamedFields& written) -> SeriesWriter {
  return [take = prepare_snapshots(written)](Ledger& ledger, double time) {
    has_hdf5() ? XdmfSeries(ledger, "fields.xdmf").write(take(time))
               : VtkSeries(ledger, "fields.pvd").write(take(time));
  };
}

void OnGrid::trim_series(Ledger& ledger, double time) {
  XdmfSeries(ledger, "fields.xdmf").trim_after(time);
}

NamePatterns OnGrid::series_names() const {
  if (has_hdf5()) return {{"fields.xdmf"}, {"fields/", "+([0-9]).h5"}};
  return {{"fields.pvd"}, {"fields/", "+([0-9]).vti"}};
}

void OnGrid::write_file(Ledger& ledger, const std::string& stem, double time,
                        std::span<const PointArray> arrays) {
  GridSnapshot snapshot{.grid = block().grid(), .boxes = slabs_in_grid(block())};
  for (const PointArray& array : arrays) {
    GridField& written = snapshot.fields.emplace_back(array.name);
    for (const std::span<const double> own : array.components) {
      written.components.emplace_back([this, own](const grids::Box& box, std::span<double> values) {
        auto next = values.begin();
        for_each_point(in_block(block(), box), [&](const grids::Triple& at) {
          *next++ = own[at[0] + block().size(0) * (at[1] + Index{block().size(1)} * at[2])];
        });
      });
    }
  }
  snapshot.time = time;
  if (has_hdf5()) return write_xdmf(ledger, stem, snapshot);
  VtkSeries series(ledger, stem + ".pvd");
  series.trim_after(-std::numeric_limits<double>::infinity());
  series.write(snapshot);
}

NamePatterns OnGrid::file_names(const std::string& stem) const {
  if (has_hdf5()) return {{stem + ".", "@(xdmf|h5)"}};
  return {{stem + ".pvd"}, {stem + "/", "+([0-9]).vti"}};
}

}  // namespace weft
