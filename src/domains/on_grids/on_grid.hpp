// A uniform grid, and the fields that are stored on it.
#pragma once

#include "domains/discretisation.hpp"
#include "grids/sampling/evaluator.hpp"

namespace weft {

class OnGrid final : public Discretisation {
 public:
  // The engine must outlive it. Zero `arrays_per_message` puts all of a sweep's halos in one.
  OnGrid(Engine& engine, grids::Block block, int arrays_per_message = 0)
      : engine_(engine), store_(engine, std::move(block), arrays_per_message) {}

  [[nodiscard]] grids::Store& store() { return store_; }
  [[nodiscard]] const grids::Block& block() const { return store_.block(); }
  // In the grid's own indices.
  [[nodiscard]] grids::Box own_box() const {
    return block().decomposition().box_of(engine_.ranks.rank());
  }

  // Says which arrays hold the fields, before anything is prepared.
  grids::GridEvaluator& hold(std::vector<grids::Resident> residents,
                             std::vector<grids::Variable> defined = {},
                             std::vector<grids::Medium> media = {}) {
    return evaluator_.emplace(store_, std::move(residents), std::move(defined), std::move(media));
  }
  // Counts so many more arrays. It is an InputError at `key` if the memory is too small for all.
  void reserve(int arrays, const input::Value& key);
  // Lines on its size and its memory.
  [[nodiscard]] std::vector<std::string> describe() const;

  // The grid and the residents' arrays, without their halos.
  void save(CheckpointWriter& checkpoint) const;
  // An InputError at `grid` if the checkpoint is of other points, and at `equations` if it is of
  // other fields.
  void require_fit(const CheckpointReader& checkpoint, const input::Value& grid,
                   const input::Value& equations) const;
  void restore(const CheckpointReader& checkpoint);

  [[nodiscard]] std::int64_t points() const override { return block().grid().points(); }
  [[nodiscard]] OwnPoints own_points() const override;
  grids::GridEvaluator& evaluator() override { return *evaluator_; }
  Values prepare_values(const Scalars& scalars) override;
  geometry::Bounds bounds() override;
  Painter prepare_picture(const NamedFields& shown) override;
  std::unique_ptr<RunningSums> prepare_sums(const Scalars& scalars,
                                            std::span<const double> parameters,
                                            const input::Value& key) override;
  Averaging prepare_averaging(const std::array<bool, 3>& axes, const Place& place) override;
  SeriesWriter prepare_series(const NamedFields& written) override;
  void trim_series(Ledger& ledger, double time) override;
  [[nodiscard]] NamePatterns series_names() const override;
  void write_file(Ledger& ledger, const std::string& stem, double time,
                  std::span<const PointArray> arrays) override;
  [[nodiscard]] NamePatterns file_names(const std::string& stem) const override;

 private:
  // Each snapshot holds until the next is taken.
  std::function<GridSnapshot(double time)> prepare_snapshots(const NamedFields& taken);
  [[nodiscard]] double bytes_per_rank() const {
    return static_cast<double>(block().length()) * sizeof(double) * arrays_;
  }

  Engine& engine_;
  grids::Store store_;
  std::optional<grids::GridEvaluator> evaluator_;
  int arrays_ = 0;
};

}  // namespace weft
