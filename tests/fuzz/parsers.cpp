#include "fuzz/parsers.hpp"

#include <fstream>
#include <numeric>

#include "api/solvers.hpp"
#include "base/text.hpp"
#include "formats/meshes/mesh_file.hpp"
#include "formats/meshes/settling.hpp"
#include "formats/meshes/stl.hpp"
#include "formats/nek/stored_flow.hpp"
#include "formats/tables/array_file.hpp"
#include "formats/tables/csv.hpp"
#include "formats/tables/probe_file.hpp"
#include "input/toml_text.hpp"
#include "mesh/bodies/body.hpp"
#include "simulation/case/case_file.hpp"
#include "simulation/case/loop_options.hpp"
#include "solvers/cosmology/formats/class_table.hpp"
#include "solvers/cosmology/formats/gadget.hpp"
#include "solvers/cosmology/settings.hpp"

namespace weft::test {
namespace {

using Path = std::filesystem::path;

// Each line defines the next of a, b, c and so on.
void read_expressions(const Path& path) {
  expression::Scope scope;
  const std::vector<std::string> lines = read_lines(path);
  for (std::size_t i = 0; i < std::min<std::size_t>(lines.size(), 8); ++i)
    scope.define(std::string(1, static_cast<char>('a' + i)), {lines[i]});
  scope.set_dimension(1 + static_cast<int>(lines.size() % 3));
  scope.set_unit("p", "Pa");
  scope.add_field("u", expression::Shape::vector);
  scope.add_field("p", expression::Shape::scalar);
  scope.set_boundaries({"wall"});
  scope.set_traction(scope.compile_internal("p * normal"));
  scope.check_definitions();
}

void read_case(const Path& path) {
  static const std::vector<SolverKind> solvers = all_solvers();
  CaseFile file{path};
  if (path.extension() == ".case") {
    file.settings = {"mesh.file=" WEFT_SOURCE_DIR "/tests/fuzz/samples/nmsh/channel.nmsh"};
    input::toml_text(translate_case(file, solvers, Communicator::self()).tree);
  }
  const LoadedCase loaded = load_case(file, solvers, Communicator::self());
  read_loop_options(loaded.input);
  if (loaded.kind.name == "cosmology") cosmology::read_settings(loaded.input);
}

void read_any_mesh(const Path& path) { read_mesh(path, 2, Communicator::self()); }

void read_and_repair(const Path& path) {
  FileMesh mesh = read_mesh(path, 2, Communicator::self());
  settle(mesh, {.file = path.string()}, Communicator::self());
}

void translate(const CaseFile& file) {
  static const std::vector<SolverKind> solvers = all_solvers();
  input::toml_text(translate_case(file, solvers, Communicator::self()).tree);
}

void read_rea(const Path& path) {
  read_any_mesh(path);
  translate({path});
}

void read_par(const Path& path) {
  translate({path, {"mesh.file=" WEFT_SOURCE_DIR "/tests/fuzz/samples/rea/heated.rea"}});
}

void read_user_code(const Path& path) {
  const Path parameters = Path(path).replace_extension(".par");
  if (!std::filesystem::exists(parameters))
    std::ofstream(parameters) << "[GENERAL]\n[VELOCITY]\nboundaryTypeMap = W\n[TEMPERATURE]\n";
  read_par(parameters);
}

void read_body(const Path& path) {
  bodies::Shells shells = read_stl(path);
  geometry::Bounds bounds;
  for (const bodies::Facet& facet : shells.facets)
    bounds.include(geometry::bounds_of(facet.corners));
  const bodies::Body body(std::move(shells), bodies::rounding_within(bounds));
  std::ignore = body.distance({0.2, 0.2, 0.2});
}

void read_flow(const StoredFlow& flow) {
  std::vector<std::int64_t> ids(flow.elements);
  std::iota(ids.begin(), ids.end(), 0);
  std::ignore = flow.points(ids);
  for (const std::string field : {"u", "p", "T", "S01"}) {
    if (flow.has(field)) std::ignore = flow.read(field, ids);
  }
}

void read_npy(const Path& path) {
  const auto array = open_npy(path);
  ArrayFile::Indices last{};
  for (std::size_t axis = 0; const std::int64_t length : array->shape())
    last.at(axis++) = length - 1;
  std::ignore = array->at(last);
  std::ignore = array->find_not_finite(0, 1);
}

void read_probes(const Path& path) {
  if (const auto probes = ProbeFile::open(path, "u.x")) std::ignore = probes->find_not_finite(0, 1);
}

void read_gadget(const Path& path) {
  const GadgetReader reader(path);
  std::ignore = reader.read(0, reader.count());
}

}  // namespace

bool Parser::accepts(std::string_view bytes, const Path& folder) const {
  std::ofstream(folder / file, std::ios::binary) << bytes;
  try {
    read(folder / file);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

const std::vector<Parser>& all_parsers() {
  static const std::vector<Parser> parsers{
      {"expression", "lines.txt", read_expressions},
      {"toml", "case.toml", read_case},
      {"neko", "neko.case", read_case},
      {"ini", "settings.ini", read_case},
      {"csv", "table.csv", [](const Path& path) { read_csv(path); }},
      {"probes", "probes.csv", read_probes},
      {"class", "tk.dat", [](const Path& path) { read_class_table(path); }},
      {"npy", "array.npy", read_npy},
      {"gmsh", "mesh.msh", read_and_repair},
      {"abaqus", "mesh.inp", read_any_mesh},
      {"ism", "mesh.mesh", read_any_mesh},
#ifdef WEFT_WITH_EXODUS
      {"exodus", "mesh.exo", read_any_mesh},
#endif
#ifdef WEFT_WITH_CGNS
      {"cgns", "mesh.cgns", read_any_mesh},
#endif
      {"nmsh", "mesh.nmsh", read_any_mesh},
      {"re2", "mesh.re2", read_any_mesh},
      {"rea", "mesh.rea", read_rea},
      {"par", "nek.par", read_par},
      {"usr", "fortran.usr", read_user_code},
      {"udf", "cpp.udf", read_user_code},
      {"stl", "body.stl", read_body},
      {"fld", "field0.f00000",
       [](const Path& path) { read_flow(*open_nek_fields(path, Communicator::self())); }},
      {"chkp", "fluid.chkp",
       [](const Path& path) { read_flow(*open_neko_checkpoint(path, Communicator::self())); }},
      {"gadget", "particles", read_gadget},
  };
  return parsers;
}

}  // namespace weft::test
