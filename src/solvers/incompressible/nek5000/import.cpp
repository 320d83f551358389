#include "solvers/incompressible/nek5000/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/letter_case.hpp"
#include "base/text.hpp"
#include "input/settings.hpp"
#include "solvers/incompressible/nek5000/draft.hpp"

namespace weft::incompressible::nek5000 {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& file) {
  std::error_code ignored;
  return fs::is_regular_file(file, ignored);
}

fs::path with_extension(fs::path file, const char* extension) {
  return file.replace_extension(extension);
}

// The two programs share the extension, and many keys.
bool is_for_nekrs(const Draft& draft, const fs::path& file) {
  if (draft.rea) return false;
  const bool has_own_words =
      std::ranges::any_of(std::array{"udf", "oudf", "usr", "scalars", "regularization",
                                     "checkpointinterval", "subcyclingsteps"},
                          [&](const char* key) { return bool(draft.general(key)); }) ||
      draft.body["occa"] || draft.body["casedata"] || draft.body["mesh"]["file"] ||
      lower_case(draft.velocity.section.place().key).starts_with("fluid") ||
      word_of(draft.general("timestepper")).starts_with("tombo") ||
      (word_of(draft.general("dt")) + word_of(draft.general("constflowrate"))).find('=') !=
          std::string::npos;
  if (has_own_words || is_there(with_extension(file, ".udf"))) return true;
  return draft.general("polynomialorder") && !is_there(file.parent_path() / "SIZE") &&
         !is_there(with_extension(file, ".usr"));
}

// The one that the case names, or else the one of the case's name.
std::vector<fs::path> user_files(const Draft& draft, const fs::path& file,
                                 const std::string& kind) {
  const Entry key = draft.general(kind);
  const fs::path path =
      key ? file.parent_path() / trimmed(key.text(), "\"") : with_extension(file, kind.c_str());
  if (key && !is_there(path) && kind != "udf" && is_there(with_extension(file, ".udf")))
    key.refuse("that file is not there, so weft cannot tell what it does",
               "put it beside the case, or remove this key");
  return is_there(path) ? std::vector{path} : std::vector<fs::path>();
}

void read_user_code(Draft& draft, const fs::path& file) {
  std::vector<fs::path> fortran = user_files(draft, file, "usr");
  std::vector<fs::path> cpp = user_files(draft, file, "udf");
  const std::vector<fs::path> kernels = user_files(draft, file, "oudf");
  if (!cpp.empty()) cpp.insert(cpp.end(), kernels.begin(), kernels.end());
  // Nek5000 can be built with a user file of any name.
  if (std::error_code ignored; fortran.empty() && !draft.is_nekrs) {
    for (const auto& entry : fs::directory_iterator(fs::absolute(file).parent_path(), ignored)) {
      if (entry.path().extension() == ".usr" && is_there(entry)) fortran.push_back(entry);
    }
    std::ranges::sort(fortran);
    for (const fs::path& other : fortran)
      draft.warn(draft.body, fmt::format("it has no user file of its own name, so weft goes by {}",
                                         other.filename().string()));
  }
  if (draft.rea && is_there(with_extension(file, ".par")))
    draft.warn(draft.body, "Nek5000 would take its parameters from the .par file of the same name");
  draft.code = UserCode(draft.is_nekrs, fortran, cpp);
}

void reject_lacking_equations(const Draft& draft) {
  const Entry key = draft.problem("equation");
  const std::string equation = word_of(key);
  for (const auto& [start, feature] : {std::pair("lowmach", "low-Mach flow"),
                                       {"steadystokes", "flow without advection (Stokes flow)"},
                                       {"stokes", "flow without advection (Stokes flow)"},
                                       {"incomplin", "linearised and adjoint equations in time"},
                                       {"incompmhd", "magnetohydrodynamics"},
                                       {"compns", "Nek5000's compressible scheme"}}) {
    if (equation.starts_with(start))
      key.refuse_feature(feature, "solve the incompressible Navier-Stokes equations instead");
  }
  options_of(key, {"incompns", "navierstokes", "variableviscosity", "steadyheat"});
  if (const Entry magnetic = draft.body["magnetic"])
    magnetic.refuse_feature("magnetohydrodynamics", "remove it");
  if (const Entry varying = draft.problem("dp0dt"); is_yes(varying))
    varying.refuse_feature("low-Mach flow", "remove it");
  for (const Entry& motion :
       {draft.body["mesh"]["motion"], draft.body["mesh"]["solver"], draft.body["geom"]["solver"]}) {
    if (motion && word_of(motion) != "none") motion.refuse_feature("moving meshes", "remove it");
  }
  if (const auto feature = draft.code.lacking_feature()) {
    draft.body.refuse_feature(fmt::format("{} ({})", feature->name, feature->where),
                              "take that out of the user file, if the run can do without");
  }
}

// Nek5000 is built for the order in its SIZE file, whatever the case says.
void add_order(Draft& draft, const fs::path& file, const Communicator& ranks) {
  const Entry key = draft.general("polynomialorder");
  std::optional<double> order;
  ranks.together([&] {
    const fs::path size = file.parent_path() / "SIZE";
    if (draft.is_nekrs || !is_there(size)) return;
    Fortran code;
    code.read(size);
    if (const auto points = code.parameter("lx1")) order = *points - 1;
  });
  if (key && !order) order = number_of(key);
  if (const input::Node* wish = foreign::find(draft.wishes, "mesh.order"))
    order = static_cast<double>(wish->integer);
  if (!order || *order > 15) {
    draft.needs.push_back(
        {{"mesh.order"},
         order ? fmt::format("the case has the order {}, and weft's highest is 15", *order)
               : "it is lx1 - 1, from the file SIZE"});
    return;
  }
  draft.order = *order;
  draft.set("mesh.order", value_of(*order), key);
}

void add_refinement(Draft& draft) {
  const Entry key = draft.body["mesh"]["hrefine"];
  double cuts = 1;
  for (const std::string& item : items_of(key)) cuts *= number_of(key, item);
  if (cuts < 2 || draft.is_wished("mesh.refine")) return;
  const double times = std::log2(cuts);
  if (times != std::floor(times))
    key.refuse_feature(fmt::format("a split of each edge into {}", cuts),
                       "give --set mesh.refine=N, for 2^N");
  draft.set("mesh.refine", value_of(times), key);
}

void add_mesh(Draft& draft, const fs::path& file, const Communicator& ranks) {
  const Entry key = draft.body["mesh"]["file"];
  const fs::path own = draft.rea ? file.filename() : with_extension(file.filename(), ".re2");
  draft.set("mesh.file", value_of(key ? std::string(trimmed(key.text(), "\"")) : own.string()),
            key);
  const bool is_axisymmetric = is_yes(draft.problem("axisymmetry"));
  if (draft.rea) draft.dimension = draft.rea->dimension;
  if (const auto path = draft.existing_file("mesh.file", ranks)) {
    const bool wants_solids = std::ranges::any_of(draft.carried, &Unknown::is_in_solids);
    std::unique_ptr<nek::MeshFile> mesh;
    ranks.together([&] { mesh = nek::open_mesh(*path, wants_solids); });
    draft.has_solids = mesh && mesh->kept_elements > mesh->fluid_elements;
    if (draft.has_solids) draft.set("region.solid.solid", flag_of(true), key);
    draft.look_at_mesh(ranks);
    const int fields = draft.carried.empty() ? 1 : draft.carried.back().field;
    if (mesh) draft.marks = nek::boundary_marks(*mesh, fields, ranks);
  }
  draft.is_axisymmetric = is_axisymmetric && (draft.dimension == 2 || !draft.boundaries);
  if (draft.is_axisymmetric) {
    draft.dimension = 2;
    draft.set("mesh.coordinates", value_of(std::string("axisymmetric")),
              draft.problem("axisymmetry"));
  }
  add_order(draft, file, ranks);
  add_refinement(draft);
  if (const std::string where = draft.code.moves_the_mesh(); !where.empty()) {
    draft.needs.push_back({{"mesh.map"}, fmt::format("the mesh is moved in {}", where), "[...]"});
  }
}

void warn_of_user_code(Draft& draft) {
  if (!draft.code) {
    draft.warn(draft.body,
               fmt::format(
                   "no {} file is beside the case, so weft cannot tell whether user code moves the "
                   "mesh, or sets forces, sources, properties or boundary codes",
                   draft.is_nekrs ? ".udf" : ".usr"));
  }
  if (const std::string where = draft.code.tracks_particles(); !where.empty())
    draft.warn(draft.body, fmt::format("the particles of {} are left out", where));
  if (const std::vector<std::string> names = draft.code.other_routines(); !names.empty()) {
    draft.warn(draft.body,
               fmt::format("weft does not run {}: give what it records as [monitors], and anything "
                           "else that it does with --set",
                           fmt::join(names, ", ")));
  }
}

// Those that only choose among Nek's methods, sizes and logs, or that user code reads.
void pass_over_idle_keys(const Draft& draft) {
  const Entry body = draft.body;
  body.pass_over({"parversion", "occa", "boomeramg", "amgx", "cvode", "neknek", "casedata"});
  for (const std::string& name : items_of(body["usersections"]))
    std::ignore = body[lower_case(name)];
  body["general"].pass_over({"loglevel", "optlevel", "verbose", "redirectoutputto", "writenfiles",
                             "initialdt", "polynomialorderdealias", "cubaturepolynomialorder",
                             "pnpnformulation", "minnumprocesses", "maxnumsessions",
                             "maxnumelements", "maxnumhistorypoints"});
  for (int number = 1; number <= 20; ++number)
    std::ignore = draft.general(fmt::format("userparam{:02}", number));
  body["problemtype"].pass_over({"cyclicboundaries", "numberofperturbations", "solvebaseflow"});
  body["mesh"].pass_over({"partitioner", "fluidpartitioner", "solidpartitioner", "connectivitytol",
                          "writetofieldfile", "viscosity", "residualtol", "residualproj"});
  std::vector<Unknown> fields = draft.carried;
  fields.push_back(draft.velocity);
  if (draft.swirl) fields.push_back(*draft.swirl);
  for (const Unknown& field : fields) {
    for (const char* key :
         {"residualtol", "residualproj", "absolutetol", "writetofieldfile", "checkpointing",
          "initialguess", "preconditioner", "maxiterations", "smoothertype", "coarsesolver",
          "coarsegriddiscretization", "pmgschedule", "boundarytypemap", "regularization"})
      std::ignore = field[key];
  }
}

}  // namespace

Translation import_case(const fs::path& file, std::span<const std::string> settings,
                        const Communicator& ranks) {
  std::optional<nek::ReaSettings> rea;
  input::Node parameters;
  ranks.together([&] {
    if (lower_case(file.extension().string()) == ".rea") rea = nek::read_rea_settings(file);
    parameters = rea ? parameters_of(*rea) : read_par(file);
  });
  foreign::CaseText text(std::move(parameters));
  const Entry root = text.root();
  Draft draft{{.body = root, .tree = {.place = {file.string(), 1}}},
              {"u", root["velocity"], root["velocity"]}};
  draft.rea = std::move(rea);
  for (const std::string& setting : settings) input::apply_setting(draft.wishes, setting);
  if (!root["general"])
    root.refuse("there is no section [GENERAL]", "name a .par file of Nek5000's or nekRS's");

  draft.set("solver", value_of(std::string("incompressible")), root);
  ranks.together([&] {
    draft.is_nekrs = is_for_nekrs(draft, file);
    read_user_code(draft, file);
  });
  reject_lacking_equations(draft);
  find_unknowns(draft);
  add_mesh(draft, file, ranks);
  add_fluid(draft);
  add_scalars(draft);
  add_boundaries(draft);
  add_start(draft, ranks);
  add_time(draft);
  add_filter(draft);
  add_tolerances(draft);
  add_outputs(draft);
  warn_of_user_code(draft);
  for (const std::string& setting : settings) input::apply_setting(draft.tree, setting);

  pass_over_idle_keys(draft);
  if (!draft.rea) {
    // Nek5000 leaves names that start with _ to user code.
    std::ranges::copy(
        text.judge_unknown_keys([](const std::string& key) { return key.starts_with('_'); }),
        std::back_inserter(draft.warnings));
  }
  return draft.finish();
}

}  // namespace weft::incompressible::nek5000
