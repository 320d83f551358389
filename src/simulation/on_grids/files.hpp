// What a solver on a grid writes and reads: arrays in checkpoints, snapshots, and a picture.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "formats/files/ledger.hpp"
#include "formats/files/name_pattern.hpp"
#include "formats/hdf5/checkpoint.hpp"
#include "grids/blocks/block.hpp"
#include "grids/sampling/readout.hpp"
#include "simulation/solver.hpp"

namespace weft {

// All of these are collective, and pass values through the host a slab at a time. A checkpoint
// holds an array in the grid's own order, so it depends on neither the ranks nor the device.
// `field` is one component of a field, such as Variable::field, and names the array.
void save_grid_identity(CheckpointWriter& checkpoint, const grids::Grid& grid);
void save_array(CheckpointWriter& checkpoint, const expression::Scalar& field,
                const grids::Block& block, const grids::Array& array);

// Throws an InputError at `place` unless the checkpoint is of the same points.
void check_grid_identity(const CheckpointReader& checkpoint, const grids::Grid& grid,
                         const Place& place);
bool has_array(const CheckpointReader& checkpoint, const expression::Scalar& field);
// The first field that it has and these components lack, or nothing.
std::string field_besides(const CheckpointReader& checkpoint,
                          const std::vector<expression::Scalar>& components);
// Leaves the halos as they are.
void restore_array(const CheckpointReader& checkpoint, const expression::Scalar& field,
                   const grids::Block& block, grids::Array& array);

// For `initial.from`, which names a checkpoint or a snapshot. Its grid must cover this one, and is
// interpolated if its points are others. A file that does not fit is an InputError at `from`.
void read_initial_array(const input::Value& from, const expression::Scalar& field,
                        const grids::Block& block, grids::Array& array, const Communicator& ranks);

std::vector<expression::Scalar> components_of(const std::vector<NamedField>& fields);

class GridOutput {
 public:
  // The sampler gives the fields' components, in order. The engine and the block must outlive this.
  GridOutput(Engine& engine, const grids::Block& block, std::vector<NamedField> fields,
             std::unique_ptr<grids::Readout> sampler);
  // Updates the sampler, adds a snapshot to the series, and draws fields.png.
  void write(Ledger& ledger, double time);
  [[nodiscard]] NamePatterns file_names() const;

 private:
  Engine& engine_;
  const grids::Block& block_;
  std::vector<NamedField> fields_;
  std::unique_ptr<grids::Readout> sampler_;
};

void trim_grid_output(Ledger& ledger, double time);

}  // namespace weft
