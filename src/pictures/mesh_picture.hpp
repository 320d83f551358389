// Draws a mesh as a PNG, with its boundaries named and its worst elements marked.
#pragma once

#include <filesystem>

#include "mesh/worst_elements.hpp"

namespace weft {

// Collective. The elements may be tangled, or not even finite.
void write_mesh_picture(const std::filesystem::path& path, const Mesh& mesh,
                        const WorstElements& flaws, const std::string& title,
                        const Communicator& ranks);

}  // namespace weft
