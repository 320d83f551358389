#include "formats/meshes/mesh_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/letter_case.hpp"
#include "formats/files/files.hpp"
#include "formats/meshes/file_kind.hpp"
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

struct MeshFormat {
  std::vector<std::string_view> extensions;
  MeshReader* read;  // Or none for Nek5000's, which have solid elements.
};

const MeshFormat* format_with(std::string_view extension) {
  static const std::vector<MeshFormat> formats{
      {{".msh", ".msh2", ".msh4"}, read_gmsh},
      {{".nmsh"}, read_nmsh},
      {{".re2", ".rea"}, nullptr},
      {{".inp"}, read_abaqus},
      {{".mesh"}, read_ism},
      {{".exo", ".e", ".g", ".ex2", ".exii", ".gen"}, read_exodus},
      {{".cgns"}, read_cgns}};
  for (const MeshFormat& format : formats) {
    if (std::ranges::count(format.extensions, extension) > 0) return &format;
  }
  return nullptr;
}

// Says so if the file is not what its extension claims.
void refuse_other_kind(const std::filesystem::path& path, const std::string& extension) {
  const std::optional<FileKind> kind = kind_of_file(MappedFile(path).bytes(), extension);
  if (!kind) return;
  const Place place{.file = path.string()};
  if (kind->extension.empty()) {
    throw InputError(place, fmt::format("this is {}, not a mesh that weft reads", kind->name),
                     std::string(kind->advice));
  }
  if (format_with(kind->extension) == format_with(extension)) return;
  throw InputError(place, fmt::format("this is {}, but its name does not say so", kind->name),
                   fmt::format("give it the extension {}", kind->extension));
}

}  // namespace

FileMesh read_mesh(const std::filesystem::path& path, int order, const Communicator& ranks,
                   const AdmitMesh& admit, bool with_solids) {
  const std::string extension = lower_case(path.extension().string());
  FileMesh mesh;
  try {
    const MeshFormat* const format = format_with(extension);
    if (format == nullptr) {
      throw InputError(
          {.file = path.string()}, "not a kind of mesh file that weft reads",
          "use a mesh from Gmsh (.msh), Neko (.nmsh), Nek5000 (.re2, .rea) or HOHQMesh "
          "(.mesh), or in Abaqus' format (.inp), Exodus II (.exo) or CGNS (.cgns)");
    }
    mesh = format->read != nullptr ? format->read(path, order, ranks, admit)
                                   : read_re2(path, order, ranks, admit, with_solids);
  } catch (const InputError&) {
    // Only now, since a sound .nmsh file may start with any bytes.
    ranks.together([&] { refuse_other_kind(path, extension); });
    throw;
  }
  make_right_handed(mesh);
  drop_unused_boundaries(mesh, ranks);
  return mesh;
}

}  // namespace weft
