// What the commands that have a file of their own do with their arguments. All are collective.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "app/console.hpp"
#include "ranks/communicator.hpp"
#include "simulation/run.hpp"

namespace weft {

struct App {
  Communicator ranks;
  Console& console;
  std::vector<SolverKind> solvers;
};

struct BenchOptions {
  EngineOptions engine{.threads = 0, .tuning = {.survey = Survey::time}};
  int order = 7;
  std::int64_t elements = 0;  // Zero for enough to be out of cache.
  std::string only;           // One of bench_parts, or empty for all.
  std::string shape;          // Likewise of bench_shapes.
  bool as_json = false;
};

struct PlotOptions {
  std::filesystem::path folder;
  std::filesystem::path output;   // Empty for monitors.png and spectra.png in that folder.
  std::vector<std::string> only;  // Monitors, or quantities of spectra. Empty for all.
  double from = -unlimited;       // In time.
  bool is_logarithmic = false;
  bool wants_frequencies = false;  // The monitors' spectra, in place of their histories.
};

struct MeshInfoOptions {
  std::filesystem::path file;     // A mesh or a case.
  std::filesystem::path picture;  // Empty for the file's name and .png, in the current folder.
  bool omits_picture = false;
  bool as_json = false;  // There is then no picture, unless it is named.
};

std::vector<std::string> bench_parts();

void bench_command(const App& app, const BenchOptions& options);
void plot_command(const App& app, const PlotOptions& options);
// With no name, it lists the examples.
void new_command(const App& app, const std::string& example);
void info_command(const App& app);
void mesh_info_command(const App& app, const MeshInfoOptions& options);
// The file is a mesh or a case.
void mesh_partition_command(const App& app, const std::filesystem::path& file, int parts);
// To a .nmsh or a .vtu file.
void mesh_convert_command(const App& app, const std::filesystem::path& file,
                          const std::filesystem::path& target, bool overwrites);
void convert_command(const App& app, const CaseFile& file);
void keys_command(const App& app, bool as_schema);

// "weft" and its version.
std::string version_line();

}  // namespace weft
