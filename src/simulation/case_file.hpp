// Reads a case file, with the command line's settings, against the keys of the solver it names.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "input/case.hpp"
#include "ranks/communicator.hpp"
#include "simulation/solver.hpp"

namespace weft {

struct CaseFile {
  std::filesystem::path path;
  std::vector<std::string> settings;  // Each is KEY=VALUE.
  std::optional<std::string> text;    // TOML, in place of the file's own.
};

struct LoadedCase {
  SolverKind kind;
  input::Case input;
};

// The keys that every case has, whichever of these solvers it names.
input::Keys shared_keys(std::span<const SolverKind> solvers);

bool is_neko_case(const std::filesystem::path& file);
// Collective. The file must be one.
Translation translate_case(const CaseFile& file, std::span<const SolverKind> solvers,
                           const Communicator& ranks);

// Collective. The scope of the result holds [define] and [data]. Warnings go to the log.
LoadedCase load_case(const CaseFile& file, std::span<const SolverKind> solvers,
                     const Communicator& ranks, const Log& log = silent_log());

}  // namespace weft
