#include "simulation/case/case_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/errors.hpp"
#include "input/paths.hpp"
#include "input/settings.hpp"
#include "input/toml.hpp"
#include "simulation/case/loop_options.hpp"

namespace weft {
namespace {

input::Key solver_key(std::span<const SolverKind> solvers) {
  std::vector<std::string> names;
  for (const SolverKind& solver : solvers) names.push_back(solver.name);
  return {"solver", input::Type::choice, "The equations to solve", input::required,
          input::one_of(std::move(names))};
}

input::Node read_tree(const CaseFile& file) {
  input::Node tree = file.text ? input::parse_toml(*file.text, file.path.string())
                               : input::read_toml(file.path.string());
  for (const std::string& setting : file.settings) input::apply_setting(tree, setting);
  return tree;
}

// An importer opens some files itself, and its printed case may be used from any folder.
std::vector<std::string> with_whole_paths(const CaseFile& file,
                                          std::span<const SolverKind> solvers) {
  input::Keys keys = shared_keys(solvers);
  for (const SolverKind& solver : solvers) keys = keys + solver.keys();
  input::Node given;
  for (const std::string& setting : file.settings) {
    try {
      input::apply_setting(given, setting);
    } catch (const InputError&) {
      continue;  // The importer judges it, and may have a syntax of its own.
    }
  }
  std::vector<std::string> settings = file.settings;
  for (const input::Node* path :
       input::find_given_files(given, input::schema_of(keys), file.path.parent_path()))
    settings.push_back(path->place.key + "=" + std::filesystem::absolute(path->string).string());
  return settings;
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

const Importer* importer_for(const std::filesystem::path& file,
                             std::span<const SolverKind> solvers) {
  std::string extension = file.extension();
  for (char& letter : extension)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const SolverKind& solver : solvers) {
    const auto found = std::ranges::find(solver.importers, extension, &Importer::extension);
    if (found != solver.importers.end()) return &*found;
  }
  return nullptr;
}

Translation translate_case(const CaseFile& file, std::span<const SolverKind> solvers,
                           const Communicator& ranks) {
  if (const Importer* importer = importer_for(file.path, solvers)) {
    std::vector<std::string> settings;
    ranks.together([&] { settings = with_whole_paths(file, solvers); });
    return importer->translate(file.path, settings, ranks);
  }
  std::vector<std::string> choices;
  for (const SolverKind& solver : solvers) {
    for (const Importer& importer : solver.importers)
      choices.push_back(fmt::format("a {} file of {}", importer.extension, importer.program));
  }
  throw InputError({.file = file.path.string()}, "this is not a case of another program's",
                   fmt::format("name {}", fmt::join(choices, " or ")));
}

input::Keys shared_keys(std::span<const SolverKind> solvers) {
  input::Keys keys =
      input::Keys{solver_key(solvers)} + input::define_keys() + data_keys() + loop_keys();
  for (const OutputKind& output : all_outputs()) keys = keys + output.keys;
  return keys;
}

LoadedCase load_case(const CaseFile& file, std::span<const SolverKind> solvers,
                     const Communicator& ranks, const Log& log) {
  input::Node tree;
  if (importer_for(file.path, solvers) != nullptr) {
    tree = translated_tree(file, solvers, ranks, log);
  } else {
    ranks.together([&] { tree = read_tree(file); });
  }

  const std::string name = input::read_choice(tree, solver_key(solvers));
  const SolverKind& kind = *std::ranges::find(solvers, name, &SolverKind::name);
  const input::Keys keys = shared_keys(solvers) + kind.keys();
  ranks.together(
      [&] { input::find_given_files(tree, input::schema_of(keys), file.path.parent_path()); });
  LoadedCase loaded{kind, input::Case(std::move(tree), keys)};
  loaded.data = add_data(loaded.input, ranks, log);
  return loaded;
}

}  // namespace weft
