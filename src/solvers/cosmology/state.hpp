// A universe in a checkpoint, in a form that depends on neither the ranks nor the precision.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/hdf5/checkpoint.hpp"
#include "solvers/cosmology/initial.hpp"
#include "solvers/cosmology/universe.hpp"

namespace weft::cosmology {

// What a run has written up to its epoch.
struct Written {
  std::map<std::string, std::vector<double>> redshifts;  // Those that it has passed, by their key.
  std::int64_t cones = 0;
};

Written written_by(const Universe& universe);

// These are collective.
void save_universe(const Universe& universe, CheckpointWriter& checkpoint);
// Throws an InputError if the checkpoint is of another grid, box or matter.
std::vector<SpeciesPlan> saved_species(const CheckpointReader& checkpoint, const Settings& settings,
                                       const input::Case& input);
Clustering saved_clustering(const CheckpointReader& checkpoint);
bool has_saved_velocity(const CheckpointReader& checkpoint);
// The universe has those species, without particles.
void restore_universe(Universe& universe, const CheckpointReader& checkpoint);
// Of the restored universe. Throws an InputError if later outputs would take the numbers of these.
Written saved_outputs(const CheckpointReader& checkpoint, const Universe& universe,
                      const input::Case& input);

}  // namespace weft::cosmology
