#include "simulation/case_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "input/settings.hpp"
#include "input/toml.hpp"
#include "simulation/data_input.hpp"
#include "simulation/probes.hpp"
#include "simulation/settings.hpp"

namespace weft {
namespace {

input::Key solver_key(std::span<const SolverKind> solvers) {
  std::vector<std::string> names;
  for (const SolverKind& solver : solvers) names.push_back(solver.name);
  return {"solver", input::Type::choice, "The equations to solve", input::required,
          input::one_of(std::move(names))};
}

input::Node read_tree(const CaseFile& file, std::span<const SolverKind> solvers) {
  for (const SolverKind& solver : solvers) {
    if (solver.import_ini && (file.path.extension() == ".ini" || file.path.extension() == ".INI"))
      return solver.import_ini(file.path, file.settings);
  }
  input::Node tree = file.text ? input::parse_toml(*file.text, file.path.string())
                               : input::read_toml(file.path.string());
  for (const std::string& setting : file.settings) input::apply_setting(tree, setting);
  return tree;
}

input::Node translated_tree(const CaseFile& file, std::span<const SolverKind> solvers,
                            const Communicator& ranks, const Log& log) {
  Translation translation = translate_case(file, solvers, ranks);
  for (const std::string& warning : translation.warnings) log("warning: " + warning);
  if (translation.needs.empty()) return std::move(translation.tree);
  throw InputError({.file = file.path.string()}, "this case does not hold all that a run needs",
                   fmt::format("give the rest on the command line:\n    {}",
                               fmt::join(translation.needs, "\n    ")));
}

}  // namespace

bool is_neko_case(const std::filesystem::path& file) {
  return file.extension() == ".case" || file.extension() == ".CASE";
}

Translation translate_case(const CaseFile& file, std::span<const SolverKind> solvers,
                           const Communicator& ranks) {
  for (const SolverKind& solver : solvers) {
    if (solver.import_neko && is_neko_case(file.path))
      return solver.import_neko(file.path, file.settings, ranks);
  }
  throw InputError({.file = file.path.string()}, "this is not a case of Neko's",
                   "name a .case file");
}

input::Keys shared_keys(std::span<const SolverKind> solvers) {
  return input::Keys{solver_key(solvers)} + input::define_keys() + data_keys() + loop_keys() +
         probe_keys();
}

LoadedCase load_case(const CaseFile& file, std::span<const SolverKind> solvers,
                     const Communicator& ranks, const Log& log) {
  input::Node tree;
  if (is_neko_case(file.path)) {
    tree = translated_tree(file, solvers, ranks, log);
  } else {
    ranks.together([&] { tree = read_tree(file, solvers); });
  }

  const std::string name = input::read_choice(tree, solver_key(solvers));
  const SolverKind& kind = *std::ranges::find(solvers, name, &SolverKind::name);
  LoadedCase loaded{kind, input::Case(std::move(tree), shared_keys(solvers) + kind.keys())};
  add_data(loaded.input, ranks);
  return loaded;
}

}  // namespace weft
