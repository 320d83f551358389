// The curves and boundary names that HOHQMesh adds to an Abaqus file, in comments.
#pragma once

#include "formats/meshes/listed_mesh.hpp"
#include "formats/meshes/text_lines.hpp"

namespace weft::hohqmesh {

// The curved faces of this rank's cells, which are still to be read.
struct Curves {
  struct Face {
    int cell = 0;
    int face = 0;  // As a MeshElement counts them.
    TextLines before;
  };
  int degree = 0;
  std::vector<Face> faces;

  // Collective. Takes the straight elements that the cells have become.
  void bend(FileMesh& mesh, const Communicator& ranks) const;
};

inline constexpr std::string_view heading = "HOHQMesh boundary information";

// From the line after the heading. This rank's cells start at `first` among all `total`.
Curves read_comments(TextLines lines, ListedMesh& mesh, std::int64_t first, std::int64_t total);

}  // namespace weft::hohqmesh
