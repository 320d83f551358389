// What `weft mesh info` adds to its figures: the worst elements, and a picture.
#pragma once

#include <optional>

#include "app/commands.hpp"
#include "mesh/worst_elements.hpp"

namespace weft {

inline constexpr std::size_t worst_elements_listed = 5;

// Lines of the report, each after a newline.
std::string text_on(const WorstElements& flaws, int dimension);
std::string with_flaws(const std::string& json_report, const WorstElements& flaws, int dimension);

// Collective. Where the picture goes, if there is to be one. It refuses a place that the user has
// named and that will not do.
std::optional<std::filesystem::path> picture_path(const MeshInfoOptions& options,
                                                  const Communicator& ranks);
// Collective. If the picture was not asked for and cannot be written, it only says so.
void draw_mesh(const App& app, const MeshInfoOptions& options, const std::filesystem::path& path,
               const Mesh& mesh, const WorstElements& flaws);

}  // namespace weft
