// Field files, checkpoints, and what the simulation components record.
#include <fmt/format.h>

#include <span>

#include "solvers/incompressible/neko/draft.hpp"

namespace weft::incompressible::neko {
namespace {

using input::Node;

struct Interval {
  bool is_in_steps = true;
  double length = 1;
};

// From a pair such as output_control and output_value. None for "never". Only components have
// "tsteps" by default, and only they may follow the fluid's output.
std::optional<Interval> interval_of(const Draft& draft, const Entry& table,
                                    const std::string& prefix, const std::string& by_default) {
  const bool is_component = by_default == "tsteps";
  const Entry control = table[prefix + "_control"];
  std::string kind = control.text_or(by_default);
  if ((kind == "fluid_output" || kind == "global") && is_component)
    return interval_of(draft, draft.body["fluid"], "output", "org");
  Entry value = table[prefix + "_value"];
  if (is_component) value = value | table["compute_value"];
  if (kind == "org") {
    kind = "nsamples";
    value = draft.body["nsamples"];
  }
  if (kind == "never" || (!control && !value && kind != "tsteps")) return std::nullopt;
  if (kind == "tsteps") return Interval{true, value.number_or(1)};
  if (kind == "simulationtime") return Interval{false, value.number()};
  if (kind != "nsamples") {
    control.refuse(fmt::format("\"{}\" is not among the choices", kind),
                   "use simulationtime, tsteps, nsamples or never");
  }
  const Entry time = draft.body["time"] | draft.body;
  return Interval{false,
                  (time["end_time"].number() - time["start_time"].number_or(0)) / value.number()};
}

void set_interval(Draft& draft, const std::string& table, const Interval& interval,
                  const Entry& source) {
  draft.set(table, value_of(interval.length), source,
            interval.is_in_steps ? "every_steps" : "every");
}

// Tells whether any are written.
bool add_field_files(Draft& draft) {
  const Entry body = draft.body;
  const Entry fluid = body["fluid"];
  fluid.pass_over({"output_filename", "output_mesh_in_all_files", "output_subdivide"});
  const Node* wish = find(draft.wishes, "output.fields.format");
  if (const Entry format = body["output_format"] | fluid["output_format"];
      format.text_or("nek5000") != "nek5000" && format.text() != "fld" && wish == nullptr) {
    format.refuse_feature(fmt::format("the output format '{}'", format.text()),
                          "use nek5000, or --set output.fields.format=vtk");
  }
  const Entry precision = body["output_precision"];
  const auto interval = interval_of(draft, fluid, "output", "org");
  if (!body["output_at_end"].flag_or(true) && !interval) {
    draft.set("output.fields", flag_of(false), fluid);
    return false;
  }
  if (interval) set_interval(draft, "output.fields", *interval, fluid["output_value"]);
  draft.set("output.fields.format", value_of("nek"), fluid);
  if (precision.text_or("single") != "single" && (wish == nullptr || wish->string == "nek"))
    draft.set("output.fields.precision", value_of(precision.text()), precision);
  return true;
}

void add_checkpoints(Draft& draft) {
  const Entry wish = draft.body["output_checkpoints"];
  const auto interval = interval_of(draft, draft.body, "checkpoint", "simulationtime");
  if (!wish.flag_or(true)) {
    draft.set("output.checkpoint", flag_of(false), wish);
  } else if (interval) {
    set_interval(draft, "output.checkpoint", *interval, draft.body["checkpoint_value"]);
  }
}

// With a number after it, if an entry of the table already begins so.
std::string unused_name(const Draft& draft, const std::string& table, const std::string& name,
                        const std::string& ending = "") {
  const Node* entries = find(draft.tree, table);
  std::string unused = name;
  for (int count = 2; entries != nullptr && entries->find(unused + ending) != nullptr; ++count) {
    unused = fmt::format("{}_{}", name, count);
  }
  return unused;
}

void add_force_monitors(Draft& draft, const Entry& component) {
  component.pass_over({"long_print"});
  const std::string zone = fmt::format("{:.0f}", component["zone_id"].number());
  const std::string name =
      unused_name(draft, "monitors", component["zone_name"].text_or(zone), ".force.x");
  const Triple centre = component["center"] ? component["center"].triple() : Triple{};
  const auto add = [&](const std::string& column, const std::string& formula) {
    std::string scaled;
    add_term(scaled, draft.density * component["scale"].number_or(1), formula);
    draft.set("monitors", expression_of(scaled), component, name + "." + column);
  };
  const std::string torque = fmt::format(
      "torque([{}], '{}')", fmt::join(std::span(centre).first(draft.dimension), ", "), zone);
  const std::string_view axes = std::string_view("xyz").substr(0, draft.dimension);
  for (const char axis : axes)
    add(fmt::format("force.{}", axis), fmt::format("force('{}').{}", zone, axis));
  if (draft.dimension == 2) {
    add("torque.z", torque);
    return;
  }
  for (const char axis : axes)
    add(fmt::format("torque.{}", axis), fmt::format("{}.{}", torque, axis));
}

std::string vector_of_fields(const Draft& draft, const Entry& names) {
  std::vector<std::string> parts;
  for (const Entry& field : names.items()) parts.push_back(draft.formula_of_field(field));
  parts.resize(std::min<std::size_t>(parts.size(), draft.dimension));
  const std::string list = fmt::format("[{}]", fmt::join(parts, ", "));
  return list == "[]" || list == "[u.x, u.y]" || list == "[u.x, u.y, u.z]" ? "u" : list;
}

// The components boundary_flux, for which what comes in is positive, and boundary_operation.
void add_boundary_monitors(Draft& draft, const Entry& component) {
  const auto over_zones = [&](const char* function, const std::string& formula) {
    std::vector<std::string> terms;
    for (const double zone : component["zone_indices"].numbers())
      terms.push_back(fmt::format("{}({}, '{:.0f}')", function, formula, zone));
    return terms;
  };
  const auto integral = [&](const std::string& formula) {
    return fmt::format("({})", fmt::join(over_zones("integral", formula), " + "));
  };
  const auto extreme = [&](const char* of_all, const std::vector<std::string>& terms) {
    return fmt::format("{}({})", terms.size() > 1 ? of_all : "", fmt::join(terms, ", "));
  };
  const std::string type = component["type"].text();
  const auto add = [&](const std::string& column, const std::string& formula) {
    const std::string name = component["name"].text_or(type);
    draft.set("monitors", value_of(formula), component,
              unused_name(draft, "monitors", name, "." + column) + "." + column);
  };
  component.pass_over({"log"});
  if (type == "boundary_flux") {
    const std::string vector = vector_of_fields(draft, component["field_names"]);
    add("flux", "-" + integral(fmt::format("dot({}, normal)", vector)));
    return;
  }
  const std::string field = draft.formula_of_field(component["field_name"]);
  const std::map<std::string, std::string> formulas{
      {"integral", integral(field)},
      {"average", integral(field) + " / " + integral("1")},
      {"min", extreme("min", over_zones("minimum", field))},
      {"max", extreme("max", over_zones("maximum", field))}};
  for (const Entry& operation : component["operations"].items()) {
    if (!formulas.contains(operation.text()))
      operation.refuse("it is not among the choices", "use integral, average, min or max");
    add(operation.text(), formulas.at(operation.text()));
  }
}

void add_sampling(Draft& draft, const Entry& component) {
  draft.set("statistics.start", value_of(component["start_time"].number_or(0)), component);
  std::vector<Node> axes;
  const Entry over = component["avg_direction"];
  for (const char axis : over.text_or("none") == "none" ? "" : over.text()) {
    if (axis != 'z' || draft.dimension == 3) axes.push_back(value_of(std::string(1, axis)));
  }
  if (!axes.empty()) draft.set("statistics.over", list_of(std::move(axes)), over);

  if (const auto interval = interval_of(draft, component, "compute", "tsteps");
      interval && interval->is_in_steps) {
    draft.set("statistics.every_steps",
              value_of(component["sampling_interval"].number_or(interval->length)), component);
  }
}

void add_statistics(Draft& draft, const Entry& component) {
  component.pass_over({"start_time", "avg_direction", "sampling_interval"});
  if (draft.tree.find("statistics") == nullptr) {
    add_sampling(draft, component);
  } else {
    draft.warn(component, "all statistics take the start, directions and interval of the first");
  }
  for (const Entry& field : component["fields"].items()) {
    draft.set("statistics.record", value_of(draft.formula_of_field(field)), field,
              "mean_" + field.text());
  }
  if (component["set_of_stats"].text_or("full") != "full" ||
      component["type"].text_or("") != "fluid_stats")
    return;
  const std::vector<std::pair<std::string, std::string>> terms{
      {"uu_u", "u.x^2 * u"},
      {"vv_u", "u.y^2 * u"},
      {"ww_u", "u.z^2 * u"},
      {"uvw", "u.x * u.y * u.z"},
      {"uuuu", "u.x^4"},
      {"vvvv", "u.y^4"},
      {"wwww", "u.z^4"},
      {"ppp", "p^3"},
      {"pppp", "p^4"},
      {"p_u", "p * u"},
      {"p_grad_u", "p * grad(u)"},
      {"grad_u_squared", "dot(grad(u), transpose(grad(u)))"}};
  for (const auto& [name, formula] : terms) {
    if (draft.dimension == 3 || formula.find("u.z") == std::string::npos)
      draft.set("statistics.record", value_of(formula), component, name);
  }
}

// The names and formulas of what a component adds to the field files, if it is of that kind.
std::optional<std::vector<std::pair<std::string, std::string>>> derived_fields(
    const Draft& draft, const Entry& component) {
  const std::string type = component["type"].text();
  std::vector<std::pair<std::string, std::string>> fields;
  const auto of_vector = [&](const char* function) {
    return fmt::format("{}({})", function, vector_of_fields(draft, component["fields"]));
  };
  if (type == "lambda2") {
    fields.emplace_back("lambda2", "lambda2(u)");
  } else if (type == "vorticity" || type == "curl") {
    fields.emplace_back(component["computed_field"].text_or(type), of_vector("curl"));
  } else if (type == "divergence") {
    fields.emplace_back(component["computed_field"].text_or(type), of_vector("div"));
  } else if (type == "gradient" || type == "derivative") {
    const std::string function = type == "gradient" ? "grad" : "dd" + component["direction"].text();
    fields.emplace_back(
        component["computed_field"].text_or(function + "_" + component["field"].text()),
        fmt::format("{}({})", function, draft.formula_of_field(component["field"])));
  } else if (type == "field_writer") {
    for (const Entry& field : component["fields"].items()) {
      fields.emplace_back("written_" + field.text(), draft.formula_of_field(field));
    }
  } else {
    return std::nullopt;
  }
  return fields;
}

}  // namespace

void add_outputs(Draft& draft) {
  const Entry body = draft.body;
  if (const Entry folder = body["output_directory"]; !folder.text_or("").empty())
    draft.set("output.folder", value_of(folder.text()), folder);
  const bool has_fields = add_field_files(draft);
  add_checkpoints(draft);
  const Entry old = body["statistics"];
  if (old && old["enabled"].flag_or(true)) add_statistics(draft, old);
  old.tolerate_unknown_keys();

  std::optional<Interval> of_monitors;
  for (const Entry& component : body["simulation_components"].items()) {
    component.pass_over({"name", "order", "compute_control", "compute_value", "output_control",
                         "output_value", "output_filename", "output_precision",
                         "preprocess_control", "preprocess_value", "output_format",
                         "output_subdivide", "comment"});
    if (const Entry own = component["is_user"]; own.flag_or(false))
      own.refuse_feature("components in Fortran", "remove it, and give monitors with --set");
    const std::string type = component["type"].text();
    if (type != "les_model") component.tolerate_unknown_keys();
    if (type == "force_torque" || type == "boundary_flux" || type == "boundary_operation") {
      (type == "force_torque" ? add_force_monitors : add_boundary_monitors)(draft, component);
      const Interval own = interval_of(draft, component, "compute", "tsteps").value_or(Interval{});
      if (!of_monitors || std::pair(!own.is_in_steps, own.length) <
                              std::pair(!of_monitors->is_in_steps, of_monitors->length)) {
        of_monitors = own;
      }
    } else if (type == "fluid_stats" || type == "scalar_stats" || type == "user_stats") {
      component.pass_over({"field"});
      add_statistics(draft, component);
    } else if (type == "probes") {
      add_probes(draft, component);
      const char* control = component["output_control"] ? "output" : "compute";
      const auto interval = interval_of(draft, component, control, "tsteps");
      interval ? set_interval(draft, "output.probes", *interval, component)
               : draft.set("output.probes", flag_of(false), component);
    } else if (type == "les_model") {
      if (component["nut_field"].text_or("nut") == draft.eddy_viscosity) continue;
      draft.warn(component, "this model has no effect, as fluid.nut_field does not name it");
      component.pass_over_the_rest();
    } else if (const auto fields = derived_fields(draft, component)) {
      for (const auto& [name, formula] : *fields) {
        if (!has_fields) break;
        draft.set("output.fields.extra", value_of(formula), component,
                  unused_name(draft, "output.fields.extra", name));
      }
    } else {
      component["type"].refuse_feature(fmt::format("the simulation component '{}'", type),
                                       "remove it");
    }
  }
  if (of_monitors)
    set_interval(draft, "output.monitors", *of_monitors, body["simulation_components"]);
}

}  // namespace weft::incompressible::neko
