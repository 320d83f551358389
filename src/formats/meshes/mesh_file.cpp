#include "formats/meshes/mesh_file.hpp"

#include <algorithm>
#include <cctype>

#include "base/errors.hpp"
#include "mesh/boundaries.hpp"
#include "mesh/reference_element.hpp"

namespace weft {
namespace {

using namespace geometry;

// Judges by the Jacobian at the corners, as a wall's curve may turn the middle of a thin element
// inside out.
bool is_left_handed(std::span<const Point> points, int dimension, int order,
                    const ReferenceElement& reference) {
  double sum = 0;
  for (int corner = 0; corner < 1 << dimension; ++corner)
    sum += jacobian(reference.tangents(points, node_at_corner(corner, order)));
  return sum < 0;
}

// These reverse the first reference axis.
void mirror(MeshElement& element) {
  const auto swap_pairs = [](auto& corners) {
    for (std::size_t k = 0; k < corners.size(); k += 2) std::swap(corners[k], corners[k + 1]);
  };
  swap_pairs(element.vertices);
  std::swap(element.boundaries[0], element.boundaries[1]);
  std::swap(element.periodic[0], element.periodic[1]);
  std::swap(element.periodic_images[0], element.periodic_images[1]);
  for (int face = 2; face < 6; ++face) swap_pairs(element.periodic_images[face]);
}

void mirror(std::span<Point> points, int side) {
  for (std::size_t line = 0; line < points.size(); line += side) {
    std::ranges::reverse(points.subspan(line, side));
  }
}

void make_right_handed(FileMesh& mesh) {
  // A thin piece of a curved cell may be inside out as a whole, but not before it is curved.
  const bool has_straight = !mesh.straight.empty();
  const int order = has_straight ? 1 : mesh.order;
  const ReferenceElement reference(mesh.dimension, order);
  const std::size_t count = mesh.nodes_per_element();
  const std::size_t corners = has_straight ? 1 << mesh.dimension : 0;
  for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
    const std::span points = std::span(mesh.points).subspan(e * count, count);
    const std::span straight = std::span(mesh.straight).subspan(e * corners, corners);
    if (!is_left_handed(has_straight ? straight : points, mesh.dimension, order, reference))
      continue;
    mirror(mesh.elements[e]);
    mirror(points, mesh.order + 1);
    mirror(straight, 2);
  }
}

}  // namespace

FileMesh read_mesh(const std::filesystem::path& path, int order, const Communicator& ranks,
                   const AdmitMesh& admit, bool with_solids) {
  std::string extension = path.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const bool is_gmsh = extension == ".msh" || extension == ".msh2" || extension == ".msh4";
  if (!is_gmsh && extension != ".nmsh" && extension != ".re2") {
    throw InputError(
        {.file = path.string()}, "not a kind of mesh file that weft reads",
        extension == ".geo" ? "make a .msh file from it with 'gmsh -2' or 'gmsh -3', and use that"
        : extension == ".rea"
            ? "make a .re2 file from it with reatore2, and use that"
            : "use a .msh file from Gmsh, a .nmsh file from Neko or a .re2 file from Nek5000");
  }
  FileMesh mesh = extension == ".re2"
                      ? read_re2(path, order, ranks, admit, with_solids)
                      : (is_gmsh ? read_gmsh : read_nmsh)(path, order, ranks, admit);
  make_right_handed(mesh);
  drop_unused_boundaries(mesh, ranks);
  return mesh;
}

}  // namespace weft
