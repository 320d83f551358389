// weft mesh info, convert and partition
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "app/commands.hpp"
#include "app/mesh_flaws.hpp"
#include "base/errors.hpp"
#include "domains/on_elements/boundary_parts.hpp"
#include "domains/on_elements/mesh_input.hpp"
#include "domains/on_elements/mesh_map.hpp"
#include "domains/on_elements/partition_cache.hpp"
#include "formats/meshes/settling.hpp"
#include "formats/nek/nmsh.hpp"
#include "formats/nek/rea.hpp"
#include "formats/paraview/vtk.hpp"
#include "mesh/boundaries.hpp"
#include "mesh/geometry.hpp"
#include "mesh/quality.hpp"

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

// A mesh file is measured at this order, whose quadrature gives a quadratic element's exact volume.
constexpr int file_order = 4;

bool is_case(const App& app, const std::filesystem::path& file) {
  const Importer* importer = importer_for(file, app.solvers);
  // Nek5000's old cases are meshes too.
  return file.extension() == ".toml" || (importer != nullptr && importer->extension != ".rea");
}

double bytes_per_node(int /*dimension*/, int /*order*/) { return 2.0 * sizeof(Point); }

FileMesh load_mesh(const App& app, const std::filesystem::path& file) {
  if (is_case(app, file)) {
    LoadedCase loaded = load_case({.path = file}, app.solvers, app.ranks);
    CaseMesh built = build_mesh(loaded.input, bytes_per_node, app.ranks);
    FileMesh mesh{std::exchange<Mesh>(built, {})};
    mesh.notes = built.notes;
    return mesh;
  }
  FileMesh mesh = read_mesh(file, file_order, app.ranks);
  settle(mesh, {.file = file.string()}, app.ranks);
  if (nek::is_axisymmetric_rea(file)) revolve(mesh, {.file = file.string()}, app.ranks);
  return mesh;
}

// A case's own order would only take more memory.
FileMesh load_unpartitioned(const App& app, const std::filesystem::path& file, bool is_mapped) {
  if (!is_case(app, file)) return load_mesh(app, file);
  LoadedCase loaded =
      load_case({file, {fmt::format("mesh.order={}", file_order)}}, app.solvers, app.ranks);
  FileMesh mesh = lay_out_mesh(loaded.input, bytes_per_node, app.ranks);
  if (is_mapped) apply_map(mesh, loaded.input["mesh"], app.ranks);
  return mesh;
}

void validate_mesh(const Mesh& mesh, const std::filesystem::path& file, const Communicator& ranks) {
  validate_elements(mesh, {.file = file.string()}, ranks);
  require_matching_blocks(mesh, {.file = file.string()}, ranks);
}

// With each element's number, and on the boundaries and surfaces theirs, both from 1.
void write_for_viewing(const std::filesystem::path& target, const Mesh& mesh,
                       const Communicator& ranks) {
  const auto faces = geometry::nodes_of_faces(mesh);
  std::vector<double> elements;
  std::vector<double> boundaries(mesh.points.size());
  for (const MeshElement& element : mesh.elements) {
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      const int group = mesh.face_group(element, face);
      if (group == no_boundary) continue;
      for (const int node : faces[face]) boundaries[elements.size() + node] = group + 1;
    }
    elements.insert(elements.end(), mesh.nodes_per_element(), static_cast<double>(element.id + 1));
  }
  const std::array<PointArray, 2> arrays{{{"element", {elements}}, {"boundary", {boundaries}}}};
  // The mean of two elements' numbers would mean nothing.
  const SharedPoints points(mesh, ranks, SharedPoints::Sharing::none);
  write_vtk(target, points, arrays);
}

std::vector<double> coordinates(const Point& point, int dimension) {
  return {point.begin(), point.begin() + dimension};
}

std::string json_report(const MeshQuality& quality, const FileMesh& mesh,
                        const std::vector<FaceCount>& counts) {
  const int dimension = mesh.dimension;
  Json boundaries = Json::object();
  for (auto count = counts.begin(); const auto& [name, faces, area] : quality.boundaries) {
    boundaries[name] = {{"faces", faces}, {"area", area}, {"inner_faces", count++->inner}};
  }
  Json surfaces = Json::object();
  for (const auto& [name, faces, area] : quality.surfaces) {
    surfaces[name] = {{"faces", faces}, {"area", area}};
  }
  const Json json = {{"dimension", dimension},
                     {"axisymmetric", mesh.is_axisymmetric()},
                     {"elements", quality.elements},
                     {"solid_elements", mesh.solid_elements},
                     {"volume", quality.volume},
                     {"min", coordinates(quality.min, dimension)},
                     {"max", coordinates(quality.max, dimension)},
                     {"smallest_jacobian", quality.smallest_jacobian},
                     {"smallest_scaled_jacobian", quality.smallest_scaled_jacobian},
                     {"largest_aspect_ratio", quality.largest_aspect_ratio},
                     {"volume_groups", mesh.volume_groups},
                     {"joined_faces", mesh.joined_faces},
                     {"notes", mesh.notes},
                     {"boundaries", boundaries},
                     {"surfaces", surfaces}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

std::string text_report(const MeshQuality& quality, const FileMesh& mesh,
                        const std::vector<FaceCount>& counts) {
  const int dimension = mesh.dimension;
  const bool solid = dimension == 3;
  std::string text = fmt::format("{} {}", quality.elements, solid ? "hexahedra" : "quadrilaterals");
  const auto add = [&](const std::string& name, const std::string& value) {
    text += fmt::format("\n  {:<25} {}", name, value);
  };
  for (const std::string& note : mesh.notes) text += "\n  " + note;
  if (mesh.is_axisymmetric()) add("axisymmetric", "x runs along the axis, and y is the radius");
  if (mesh.solid_elements > 0)
    add("solid, for [region.solid]", fmt::format("{} more", mesh.solid_elements));
  if (mesh.volume_groups.size() > 1)
    add("regions", fmt::format("{}", fmt::join(mesh.volume_groups, ", ")));
  if (mesh.joined_faces > 0) add("blocks joined at", fmt::format("{} faces", mesh.joined_faces));
  add("extent",
      fmt::format("({:.6g}) to ({:.6g})", fmt::join(coordinates(quality.min, dimension), ", "),
                  fmt::join(coordinates(quality.max, dimension), ", ")));
  add(solid ? "volume" : "area", fmt::format("{:.10g}", quality.volume));
  add("smallest Jacobian", fmt::format("{:.4g}", quality.smallest_jacobian));
  add("smallest scaled Jacobian",
      fmt::format("{:.4g} (1 for right angles)", quality.smallest_scaled_jacobian));
  add("largest aspect ratio", fmt::format("{:.4g}", quality.largest_aspect_ratio));
  const auto size_of = [&](const BoundarySize& group) {
    return fmt::format("{} faces, {} {:.6g}", group.faces, solid ? "area" : "length", group.area);
  };
  for (auto count = counts.begin(); const BoundarySize& boundary : quality.boundaries) {
    add("boundary " + boundary.name, size_of(boundary));
    if (const std::int64_t inner = count++->inner; inner > 0)
      text += fmt::format("; {} of them are inside the mesh, counting both sides", inner);
  }
  for (const BoundarySize& surface : quality.surfaces)
    add("surface " + surface.name, size_of(surface));
  return text;
}

// A case refuses a mesh that has invalid elements. This is that mesh, if the refusal was for those.
std::optional<FileMesh> invalid_mesh_of(const App& app, const std::filesystem::path& file) try {
  if (!is_case(app, file)) return std::nullopt;
  const auto is_invalid = [&](const Mesh& mesh) {
    return find_worst_elements(mesh, 0, app.ranks).total_invalid > 0;
  };
  LoadedCase loaded = load_case({.path = file}, app.solvers, app.ranks);
  if (const input::Value key = loaded.input["mesh.file"]; key && !is_case(app, key.path())) {
    if (FileMesh mesh = load_mesh(app, key.path()); is_invalid(mesh)) return mesh;
  }
  FileMesh mesh = lay_out_mesh(loaded.input, bytes_per_node, app.ranks);
  std::ranges::transform(mesh.points, mesh.points.begin(),
                         read_map(loaded.input["mesh"], mesh.dimension));
  if (is_invalid(mesh)) return mesh;
  return std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace

void mesh_info_command(const App& app, const MeshInfoOptions& options) {
  const std::filesystem::path& file = options.file;
  const auto picture = picture_path(options, app.ranks);
  const auto report_on = [&](const FileMesh& mesh) {
    const MeshQuality quality = measure_quality(mesh, app.ranks);
    const std::vector<FaceCount> counts = count_faces(mesh, app.ranks);
    const WorstElements flaws = find_worst_elements(mesh, worst_elements_listed, app.ranks);
    app.console.print(options.as_json
                          ? with_flaws(json_report(quality, mesh, counts), flaws, mesh.dimension)
                          : file.string() + ": " + text_report(quality, mesh, counts) +
                                text_on(flaws, mesh.dimension));
    if (picture) draw_mesh(app, options, *picture, mesh, flaws);
  };
  FileMesh mesh;
  try {
    mesh = load_mesh(app, file);
  } catch (const InputError&) {
    if (const std::optional<FileMesh> invalid = invalid_mesh_of(app, file)) report_on(*invalid);
    throw;
  }
  report_on(mesh);
  // After the report, which is of most use for a mesh that fails.
  validate_mesh(mesh, file, app.ranks);
}

void mesh_convert_command(const App& app, const std::filesystem::path& file,
                          const std::filesystem::path& target, bool overwrites) {
  const Place place{.file = target.string()};
  const bool is_nmsh = target.extension() == ".nmsh";
  if (!is_nmsh && target.extension() != ".vtu")
    throw InputError(place, "not a kind of mesh file that weft writes",
                     "end its name in .nmsh or .vtu");
  std::error_code ignored;
  if (app.ranks.any(
          !std::filesystem::is_directory(std::filesystem::absolute(target).parent_path(), ignored)))
    throw InputError(place, "its folder does not exist", "make the folder first");
  if (!overwrites && app.ranks.any(std::filesystem::exists(target, ignored)))
    throw InputError(place, "exists already", "choose another name, or add --overwrite");

  const FileMesh mesh = load_unpartitioned(app, file, true);
  const std::vector<std::string> names = mesh.face_group_names();
  NmshReport report{.labels = std::vector<int>(names.size())};
  std::iota(report.labels.begin(), report.labels.end(), 1);
  if (is_nmsh) {
    validate_mesh(mesh, file, app.ranks);
    report = write_nmsh(target, mesh, app.ranks);
  } else {
    write_for_viewing(target, mesh, app.ranks);
  }
  app.console.print(
      fmt::format("Wrote {}, with {} elements", target.string(), mesh.total_elements));
  for (const std::string& note : mesh.notes) app.console.print("  " + note);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const char* kind = i < mesh.boundary_names.size() ? "boundary" : "surface";
    app.console.print(fmt::format("  {} {} has the label {}", kind, names[i], report.labels[i]));
  }
  if (mesh.solid_elements > 0)
    app.console.print(fmt::format("  {} solid elements are left out", mesh.solid_elements));
  geometry::Bounds bounds = geometry::bounds_of(mesh.points);
  bounds.include_all_ranks(app.ranks);
  if (report.largest_shift <= 1e-9 * bounds.magnitude()) return;
  app.console.print(
      fmt::format("  the format has only midpoints and arcs, so nodes move by up to {:.2g}",
                  report.largest_shift));
}

void mesh_partition_command(const App& app, const std::filesystem::path& file, int parts) {
  const CachedPartition partition =
      find_partition(load_unpartitioned(app, file, false), parts, app.ranks);
  if (!partition.failure.empty()) {
    throw SharedError(partition.failure +
                      "\n  fix: set WEFT_CACHE to a folder that all ranks share and may write to");
  }
  app.console.print(fmt::format("{}: {}\nA run on {} ranks will find it in {}", file.string(),
                                partition.description, parts, cache_folder().string()));
}

}  // namespace weft
