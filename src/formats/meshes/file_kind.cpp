#include "formats/meshes/file_kind.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "formats/files/binary_file.hpp"

namespace weft {
namespace {

struct Signature {
  std::vector<std::string_view> starts;  // Of the file, after any spaces.
  std::vector<std::string_view> lines;   // Or of one of its first lines.
  std::vector<std::string_view> extensions;
  FileKind kind;
};

constexpr std::string_view by_gmsh = "open it in Gmsh, and save it as a .msh file";
constexpr std::string_view by_export = "export the mesh as CGNS, Exodus II, Abaqus or Gmsh's .msh";
constexpr std::string_view by_meshio =
    "convert it to Gmsh's format, as with 'meshio convert -o gmsh22'";
constexpr std::string_view by_meshing =
    "mesh it first, as with 'gmsh -2' or 'gmsh -3', and use the .msh file";
constexpr std::string_view by_unpacking = "unpack it, and use the mesh that it holds";

const std::vector<Signature>& signatures() {
  // clang-format off
  static const std::vector<Signature> all{
      {{"version https://git-lfs"}, {}, {},
       {"a Git LFS pointer", "", "run 'git lfs pull' to get the file that it stands for"}},
      {{"\x1F\x8B\x08"}, {}, {".gz"}, {"a gzip archive", "", by_unpacking}},
      {{"PK\x03\x04"}, {}, {}, {"a zip archive", "", by_unpacking}},
      {{"\3757zXZ", "BZh9", "\x28\xB5\x2F\xFD"}, {}, {}, {"a compressed file", "", by_unpacking}},
      {{"<!DOCTYPE html", "<!doctype html", "<html"}, {}, {},
       {"a web page", "", "download the file itself, from its raw link"}},
      {{"$MeshFormat", "$NOD"}, {}, {}, {"a Gmsh mesh", ".msh"}},
      {{"#v00"}, {}, {}, {"a Nek5000 mesh", ".re2"}},
      {{"****** PARAMETERS"}, {}, {}, {"a Nek5000 case", ".rea"}},
      {{"#std"}, {}, {}, {"a field file of Nek5000 or Neko", "", "use its .re2 or .nmsh mesh"}},
      {{"CDF\x01", "CDF\x02", "CDF\x05"}, {}, {}, {"a netCDF file, as Exodus II meshes are", ".exo"}},
      {{"ISM"}, {}, {}, {"a HOHQMesh mesh", ".mesh"}},
      {{"\\begin{"}, {}, {".control"},
       {"a control file of HOHQMesh", "", "run HOHQMesh on it, and use the .inp or .mesh file"}},
      {{}, {"*NODE", "*Node", "*node", "*Heading", "*HEADING"}, {}, {"an Abaqus mesh", ".inp"}},
      {{"(0 ", "(1 ", "(2 ", "(10 "}, {}, {".cas"}, {"a Fluent mesh", "", by_export}},
      {{"CONTROL INFO"}, {}, {".neu"}, {"a Gambit neutral file", "", by_export}},
      {{"-1\n"}, {}, {".unv"}, {"an I-DEAS universal file", "", by_gmsh}},
      {{}, {"MeshVersionFormatted"}, {".meshb"}, {"a Medit mesh", "", by_gmsh}},
      {{"MFEM "}, {}, {}, {"an MFEM mesh", "", by_export}},
      {{"# vtk DataFile"}, {"<VTKFile"}, {".vtk", ".vtu"}, {"a VTK file", "", by_meshio}},
      {{}, {"NDIME=", "NDIME ="}, {".su2"}, {"an SU2 mesh", "", by_meshio}},
      {{}, {"BEGIN BULK", "GRID ", "GRID,", "GRID*"}, {".bdf", ".nas"}, {"a Nastran mesh", "", by_gmsh}},
      {{}, {"FoamFile"}, {".foam"}, {"an OpenFOAM file", "", by_export}},
      {{"ISO-10303-21"}, {}, {".step", ".stp"}, {"STEP geometry", "", by_meshing}},
      {{}, {}, {".iges", ".igs"}, {"IGES geometry", "", by_meshing}},
      {{"DBRep_", "CASCADE Topology"}, {}, {".brep"}, {"OpenCASCADE geometry", "", by_meshing}},
      {{"solid"}, {}, {".stl"},
       {"an STL surface", "", "mesh the volume that it bounds first, as with Gmsh, and use the .msh file"}},
      {{}, {"SetFactory(", "Point("}, {".geo"}, {"a Gmsh script", "", by_meshing}}};
  // clang-format on
  return all;
}

// The names of its first groups and attributes lie near its start.
std::optional<FileKind> kind_of_hdf5(std::string_view head) {
  const auto has = [&](std::string_view name) { return head.find(name) != std::string_view::npos; };
  if (has("CGNSLibraryVersion") || has("HDF5 MotherNode")) return FileKind{"a CGNS file", ".cgns"};
  if (has("ENS_MAA") || has("INFOS_GENERALES")) return FileKind{"a MED mesh", "", by_gmsh};
  if (has("num_nodes")) return FileKind{"an Exodus II file", ".exo"};
  return std::nullopt;
}

bool is_binary_stl(std::string_view bytes) {
  return bytes.size() > 84 &&
         bytes.size() ==
             84 + std::size_t{50} * load_number<std::uint32_t>(&bytes[80], std::endian::little);
}

bool is_iges(std::string_view head) {
  return head.size() > 80 && head[72] == 'S' && head[79] == '1' && head.find('\n') >= 80;
}

}  // namespace

std::optional<FileKind> kind_of_file(std::string_view bytes, std::string_view extension) {
  const std::string_view head = bytes.substr(0, 1 << 16);
  if (is_adf(head)) return FileKind{"a CGNS file", ".cgns"};
  if (is_hdf5(head)) {
    if (const auto kind = kind_of_hdf5(head)) return kind;
    if (extension == ".h5")
      return FileKind{"an HDF5 file, but not CGNS or Exodus II", "", by_export};
    return std::nullopt;
  }
  const std::string text = decoded(head);
  const std::string_view start = trimmed(text, " \t\n");
  for (const Signature& signature : signatures()) {
    const auto is_start = [&](auto word) {
      return head.starts_with(word) || start.starts_with(word);
    };
    if (std::ranges::any_of(signature.starts, is_start)) return signature.kind;
  }
  for (std::string_view rest = start; !rest.empty();) {
    for (const Signature& signature : signatures()) {
      if (std::ranges::any_of(signature.lines, [&](auto word) { return rest.starts_with(word); }))
        return signature.kind;
    }
    rest = trimmed(rest.substr(std::min(rest.find('\n'), rest.size())), " \t\n");
  }
  if (is_binary_stl(bytes)) extension = ".stl";
  if (is_iges(text)) extension = ".iges";
  for (const Signature& signature : signatures()) {
    if (std::ranges::count(signature.extensions, extension) > 0) return signature.kind;
  }
  if (bytes.empty()) return FileKind{"an empty file", "", "copy or save the mesh again"};
  return std::nullopt;
}

}  // namespace weft
