#include "app/mesh_flaws.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "mesh/geometry.hpp"
#include "pictures/mesh_picture.hpp"
#include "pictures/picture.hpp"

namespace weft {
namespace {

bool is_users_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_symlink(path, ignored) ||
         (std::filesystem::exists(path, ignored) && !is_own_picture(path));
}

}  // namespace

std::string text_on(const WorstElements& flaws, int dimension) {
  std::string text;
  if (flaws.total_invalid > 0)
    text = fmt::format("\n  {:<25} {}", "invalid elements", flaws.total_invalid);
  for (char letter = 'A'; const PoorElement& element : flaws.worst) {
    text += fmt::format("\n  {:<25} {}: element {} at {}, scaled Jacobian {:.4g}",
                        letter == 'A' ? "worst elements" : "", letter, element.id + 1,
                        geometry::describe(element.centre, dimension), element.scaled_jacobian);
    ++letter;
  }
  return text;
}

std::string with_flaws(const std::string& json_report, const WorstElements& flaws, int dimension) {
  auto report = nlohmann::ordered_json::parse(json_report);
  report["invalid_elements"] = flaws.total_invalid;
  auto& list = report["worst_elements"] = nlohmann::ordered_json::array();
  for (const auto& [id, scaled_jacobian, centre, points] : flaws.worst) {
    list.push_back({{"element", id + 1},
                    {"position", std::vector(centre.begin(), centre.begin() + dimension)},
                    {"scaled_jacobian", scaled_jacobian}});
  }
  return report.dump(2);
}

std::optional<std::filesystem::path> picture_path(const MeshInfoOptions& options,
                                                  const Communicator& ranks) {
  if (options.picture.empty()) {
    if (options.as_json || options.omits_picture || !has_pictures()) return std::nullopt;
    return options.file.filename().string() + ".png";
  }
  const Place place{.key = "--picture"};
  require_pictures(place);
  if (options.picture.extension() != ".png")
    throw InputError(place, "the picture is a PNG", "end its name in .png");
  ranks.together([&] {
    if (!ranks.is_root()) return;
    std::error_code ignored;
    if (!std::filesystem::is_directory(std::filesystem::absolute(options.picture).parent_path(),
                                       ignored))
      throw InputError(place, "its folder does not exist", "make the folder first");
    if (is_users_file(options.picture)) {
      throw InputError(
          place,
          fmt::format("weft did not draw {}, and would write over it", options.picture.string()),
          "name another file, or move this one away");
    }
  });
  return options.picture;
}

void draw_mesh(const App& app, const MeshInfoOptions& options, const std::filesystem::path& path,
               const Mesh& mesh, const WorstElements& flaws) {
  const auto go_without = [&](const std::string& reason) {
    app.console.print(fmt::format("No picture: {}. Name a file for it with --picture.", reason));
  };
  if (app.ranks.any(app.ranks.is_root() && is_users_file(path)))
    return go_without(path.string() + " is there already, and weft did not draw it");
  try {
    write_mesh_picture(path, mesh, flaws, options.file.filename().string(), app.ranks);
  } catch (const SharedError& error) {
    if (!options.picture.empty()) throw;
    return go_without(error.what());
  }
  if (!options.as_json) app.console.print("Wrote " + path.string());
}

}  // namespace weft
