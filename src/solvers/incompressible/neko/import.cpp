#include "solvers/incompressible/neko/import.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "domains/on_elements/initial.hpp"
#include "input/json.hpp"
#include "input/settings.hpp"
#include "solvers/incompressible/neko/draft.hpp"

namespace weft::incompressible::neko {
namespace {

namespace fs = std::filesystem;
using input::Node;

// Neko saves a balanced mesh as NAME_lb.nmsh or NAME_lb_RANKS.nmsh, and a .chkp file follows that.
void use_balanced_mesh(Draft& draft, const Communicator& ranks) {
  const Entry given = draft.body["mesh_file"];
  const fs::path mesh = given.text();
  const std::string start = mesh.stem().string() + "_lb";
  const fs::path folder = fs::absolute(given.place().file).parent_path() / mesh.parent_path();
  std::set<std::string> found;
  ranks.together([&] {
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
      const std::string stem = entry.path().stem().string();
      if (entry.path().extension() == ".nmsh" && stem.starts_with(start) &&
          stem.find_first_not_of("_0123456789", start.size()) == std::string::npos)
        found.insert((mesh.parent_path() / entry.path().filename()).string());
    }
  });
  if (found.size() == 1) {
    draft.set("mesh.file", value_of(*found.begin()), given);
    return;
  }
  draft.needs.push_back(
      {{"mesh.file"},
       "with load_balancing, the .chkp file follows the mesh that Neko saved for that run, " +
           (found.empty()
                ? fmt::format("such as {}_4.nmsh; or mesh_file, if it had one rank", start)
                : fmt::format("{}", fmt::join(found, " or ")))});
}

// What the labels mean, and how long a vector is, depend on the mesh.
void add_mesh(Draft& draft, const Communicator& ranks) {
  const Entry file = draft.body["mesh_file"];
  const Entry order = draft.body["numerics"]["polynomial_order"];
  draft.set("mesh.file", value_of(file.text()), file);
  draft.set("mesh.order", value_of(order.number()), order);
  if (draft.body["load_balancing"].flag_or(false) && draft.body["restart_file"] &&
      !draft.is_wished("initial.from"))
    use_balanced_mesh(draft, ranks);
  draft.look_at_mesh(ranks);
}

// From seconds, M:S, H:M:S or D-H:M:S.
double minutes_of(const Entry& limit) {
  const std::string text = limit.text();
  std::string_view rest = text;
  double minutes = 0;
  for (const auto& [unit, separator] :
       {std::pair(1.0 / 60, ':'), {1.0, ':'}, {60.0, '-'}, {1440.0, ' '}}) {
    const std::size_t cut = rest.find_last_of(":-");
    const std::optional<double> count = number_in(trimmed(rest.substr(cut + 1)));
    if (!count) break;
    minutes += unit * *count;
    if (cut == std::string_view::npos) return minutes;
    if (rest[cut] != separator) break;
    rest = rest.substr(0, cut);
  }
  limit.refuse("this is not a duration", "write seconds, MM:SS, HH:MM:SS or D-HH:MM:SS");
}

void add_time(Draft& draft) {
  const Entry body = draft.body;
  const Entry time = body["time"] | body;
  time.pass_over({"timestep", "target_cfl", "max_timestep", "min_timestep",
                  "max_dt_increase_factor", "min_dt_decrease_factor", "cfl_deviation_tolerance",
                  "cfl_max_update_frequency", "cfl_running_avg_coeff", "max_update_frequency",
                  "min_update_frequency", "running_avg_coeff"});
  const auto copy = [&](const char* ours, const Entry& theirs) {
    draft.set(ours, value_of(theirs.number()), theirs);
  };
  if (time["start_time"].number_or(0) != 0) copy("time.start", time["start_time"]);
  copy("time.end", time["end_time"]);
  if (time["variable_timestep"].flag_or(false)) {
    draft.set("time.cfl", value_of(time["target_cfl"].number_or(0.4)), time["target_cfl"]);
    if (time["max_timestep"]) copy("time.max_step", time["max_timestep"]);
  } else {
    copy("time.step", time["timestep"]);
  }
  if (const Entry limit = body["job_timelimit"]; limit && minutes_of(limit) > 0)
    draft.set("time.wall_minutes", value_of(minutes_of(limit)), limit);

  const Entry numerics = body["numerics"];
  numerics.pass_over({"target_cfl", "oifs_target_cfl"});
  draft.set("time.scheme", value_of(fmt::format("bdf{}", numerics["time_order"].number())),
            numerics["time_order"]);
  if (numerics["oifs"].flag_or(false)) draft.set("time.oifs", flag_of(true), numerics["oifs"]);
  const Entry points = numerics["dealiased_polynomial_order"];
  if (!numerics["dealias"].flag_or(true) || points)
    draft.warn(points | numerics["dealias"], "weft always dealiases, by the 3/2 rule");
}

void add_solver(Draft& draft, const std::string& field, const Entry& solver) {
  if (!solver) return;
  solver.pass_over({"max_iterations", "projection_space_size", "projection_hold_steps",
                    "projection_reorthogonalize_basis", "monitor"});
  solver.tolerate_unknown_keys();
  const auto translate = [&](const char* key, const Entry& name,
                             const std::map<std::string, std::string>& names) {
    if (!name) return;
    if (!names.contains(name.text()))
      name.refuse_feature(fmt::format("the {} '{}' for the {}", key, name.text(), field),
                          "use cg or gmres, with jacobi or for the pressure hsmg");
    draft.set("linear." + field, value_of(names.at(name.text())), name, key);
  };
  std::map<std::string, std::string> methods{
      {"gmres", "gmres"}, {"bicgstab", "bicgstab"}, {"pipecg", "pipelined_cg"}};
  for (const char* name : {"cg", "cacg", "cpldcg", "coupled_cg", "fusedcg", "fused_cg", "fcpldcg",
                           "fused_coupled_cg"}) {
    methods[name] = "cg";
  }
  translate("method", solver["type"], methods);

  const Entry given = solver["preconditioner"];
  if (given.is_table()) {
    given.pass_over(
        {"coarse_grid", "pcoarsening_schedule", "smoother_iterations", "smoother_cheby_acc"});
  }
  // For the other fields Neko has nothing stronger than the diagonal.
  const std::string diagonal = field == "pressure" ? "jacobi" : "auto";
  translate("preconditioner", given.is_table() ? given["type"] : given,
            {{"jacobi", diagonal}, {"ident", "none"}, {"hsmg", "auto"}, {"phmg", "auto"}});
  if (const Entry tolerance = solver["absolute_tolerance"])
    draft.set("linear." + field, value_of(tolerance.number()), tolerance, "absolute_tolerance");
}

void add_solvers(Draft& draft) {
  const Entry fluid = draft.body["fluid"];
  add_solver(draft, "pressure", fluid["pressure_solver"]);
  add_solver(draft, "velocity", fluid["velocity_solver"]);
  if (draft.scalars.empty()) return;
  // All scalars share the solver with the tightest tolerance.
  Entry tightest = draft.body["scalar"]["solver"];
  const auto tolerance_of = [](const Entry& solver) {
    return solver["absolute_tolerance"].number_or(1e300);
  };
  for (const Entry& scalar : draft.body["scalars"].items()) {
    add_solver(draft, "scalar", scalar["solver"]);
    if (tolerance_of(scalar["solver"]) < tolerance_of(tightest)) tightest = scalar["solver"];
  }
  add_solver(draft, "scalar", tightest | fluid["velocity_solver"]);
}

void add_restart_time(Draft& draft, const std::optional<fs::path>& file,
                      const Communicator& ranks) {
  if (const Entry other = draft.body["restart_mesh_file"];
      other && !draft.is_wished("initial.from"))
    other.refuse_feature("a .chkp file on another mesh",
                         "start from a field file, with --set initial.from=...");
  if (const Entry restart = draft.body["restart_file"]; restart && file)
    draft.set("time.start", value_of(open_stored_flow(*file, ranks)->time), restart);
}

// Neko never changes the velocity there, so it follows whatever the initial one has become.
void keep_initial_velocity(Draft& draft) {
  const Node* given = find(draft.tree, "initial.u");
  const std::optional<Node> velocity = given != nullptr ? *given : draft.initial_velocity;
  for (const std::string& name : draft.keeping_it) {
    const std::string table = "boundary." + name;
    const Node* type = find(draft.tree, table + ".type");
    if (type == nullptr || (type->string != "velocity" && type->string != "normal_outflow") ||
        find(draft.tree, table + ".u") != nullptr)
      continue;
    if (velocity) {
      draft.set(table + ".u", *velocity, draft.body["fluid"]["initial_condition"]);
    } else if (find(draft.tree, "initial.from") != nullptr) {
      draft.needs.push_back(
          {{table + ".u"}, "it keeps the initial velocity, which is in a file", "[...]"});
    }
  }
}

void ask_about_the_user_file(Draft& draft) {
  if (draft.user_file.moves_the_mesh()) {
    draft.needs.push_back(
        {{"mesh.map"}, draft.user_file.names() + " moves the mesh, in its mesh_setup", "[...]"});
  }
  if (draft.user_file || draft.is_wished("mesh.map")) return;
  const std::string doubt =
      "the user file may move the mesh or override Re: put it beside the case";
  if (draft.has_fortran_inside) {
    draft.needs.push_back({{"mesh.map"},
                           fmt::format("{}, or give the map, which is [{}] if nothing moves", doubt,
                                       draft.dimension == 2 ? "x, y" : "x, y, z"),
                           "[...]"});
  } else if (draft.has_fortran_on_boundaries) {
    draft.warn(draft.body["mesh_file"], doubt);
  }
}

// Comments, outputs, the user file's own keys, and those in Neko's examples that Neko never reads.
bool is_harmless_key(const std::string& key, const UserFile& user_file) {
  constexpr std::array<std::string_view, 5> idle{"description", "joblimit", "load_balance", "Ra",
                                                 "Pr"};
  return key.find_first_of("_$/#") == 0 || key.starts_with("comment") ||
         key.starts_with("output") || std::ranges::count(idle, key) > 0 || user_file.reads(key);
}

}  // namespace

Translation import_case(const fs::path& file, std::span<const std::string> settings,
                        const Communicator& ranks) {
  Node json;
  ranks.together([&] { json = input::read_json(file); });
  CaseText text(std::move(json));
  const Entry root = text.root();
  root.pass_over({"version"});
  Draft draft{{.body = root["case"], .tree = {.place = {file.string(), 1}}}};
  if (!draft.body) draft.body.refuse("missing key", "a Neko case has the form {\"case\": {...}}");
  draft.body.pass_over({"constants", "point_zones", "output_boundary", "output_partitions",
                        "output_layout", "nsamples", "no_defaults", "checkpoint_format",
                        "checkpoint_filename", "mesh2mesh_tolerance", "runtime_statistics"});
  for (const std::string& setting : settings) input::apply_setting(draft.wishes, setting);

  draft.set("solver", value_of("incompressible"), draft.body);
  ranks.together([&] { draft.user_file = UserFile(file); });
  reject_lacking_flows(draft.body["fluid"]);
  add_mesh(draft, ranks);
  add_fluid(draft);
  add_boundaries(draft);
  add_scalars(draft);
  add_forces(draft);
  add_filter(draft);
  add_time(draft);
  add_restart_time(draft, draft.existing_file("initial.from", ranks), ranks);
  add_solvers(draft);
  add_outputs(draft);
  draft.existing_file("probes.file", ranks);
  if (!draft.is_wished("initial.from")) draft.existing_file("initial.coordinates_from", ranks);
  ask_about_the_user_file(draft);

  // A file that the user names is meant to replace the case's own start.
  if (Node* initial = draft.tree.find("initial");
      initial != nullptr && draft.is_wished("initial.from"))
    initial->children.clear();
  for (const std::string& setting : settings) input::apply_setting(draft.tree, setting);
  keep_initial_velocity(draft);

  std::ranges::copy(text.judge_unknown_keys([&](const std::string& key) {
    return is_harmless_key(key, draft.user_file);
  }),
                    std::back_inserter(draft.warnings));
  return draft.finish();
}

}  // namespace weft::incompressible::neko
