// Reads a case file, with the command line's settings, against the keys of the solver it names.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "input/case.hpp"
#include "ranks/communicator.hpp"
#include "simulation/case/data_input.hpp"
#include "simulation/solver_kind.hpp"

namespace weft {

struct CaseFile {
  std::filesystem::path path;
  std::vector<std::string> settings;  // Each is KEY=VALUE.
  std::optional<std::string> text;    // TOML, in place of the file's own.
};

struct LoadedCase {
  SolverKind kind;
  input::Case input;
  CaseData data;
};

// The keys that every case has, whichever of these solvers it names.
input::Keys shared_keys(std::span<const SolverKind> solvers);

// Null unless the file is another program's case.
const Importer* importer_for(const std::filesystem::path& file,
                             std::span<const SolverKind> solvers);
// Collective. An InputError if it is not.
Translation translate_case(const CaseFile& file, std::span<const SolverKind> solvers,
                           const Communicator& ranks);

// Collective. The scope of the result holds [define] and [data]. Warnings go to the log.
LoadedCase load_case(const CaseFile& file, std::span<const SolverKind> solvers,
                     const Communicator& ranks, const Log& log = silent_log());

}  // namespace weft
