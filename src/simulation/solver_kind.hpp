// A value of the key `solver`: its keys, how to make it, and the other programs' cases that it
// runs.
#pragma once

#include <filesystem>
#include <span>

#include "simulation/stepping/stepping.hpp"

namespace weft {

// Another program's case, in weft's keys.
struct Translation {
  input::Node tree;
  std::vector<std::string> warnings;
  std::vector<std::string> needs;  // What the user has yet to give, each as "--set KEY=...: why".
};

struct Importer {
  std::string program;
  std::string extension;  // In lower case.
  // Collective. It applies the values of --set.
  std::function<Translation(const std::filesystem::path&, std::span<const std::string> settings,
                            const Communicator&)>
      translate;
};

struct SolverKind {
  using Refinement = std::function<std::vector<std::string>(const input::Case&)>;

  std::string name;
  // Its own tables, [initial], [boundary] and time.scheme. The loop declares `solver`, [define],
  // the rest of [time], [exact] and [tuning], and each output its own.
  std::function<input::Keys()> keys;
  // Collective. The case's scope holds the definitions; this adds the dimension, fields,
  // boundaries and traction. The case and the engine outlive the solver. All kernels should be
  // asked for, and all of the tuner's choices made, by the time the state has been set or restored.
  std::function<std::unique_ptr<Solver>(input::Case& input, Engine& engine)> make;
  MakeStepping stepping = controlled_steps;
  std::vector<Importer> importers;

  // If its cases can name their output folder: that, or an empty path.
  std::function<std::filesystem::path(const input::Case&)> output_folder;
  // If they can put a prefix before the names of its own files, so that runs can share a folder.
  std::function<std::string(const input::Case&)> file_prefix;
  // The beginnings of those of its own keys that only choose outputs.
  std::vector<std::string> output_keys;

  // For `weft check --converge`: the values of --set that make a case finer in space, and for a
  // solver with a timetable in time. On that finer case, a fixed step shrinks to this share.
  Refinement finer_in_space;
  Refinement finer_in_time;
  double finer_fixed_step = 0.5;
};

}  // namespace weft
