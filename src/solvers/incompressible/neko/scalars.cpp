// A case's scalars, in both dialects.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "formats/nek/stored_flow.hpp"
#include "solvers/incompressible/neko/draft.hpp"

namespace weft::incompressible::neko {
namespace {

class ScalarTranslation {
 public:
  // `slot` is where Neko looks for it in a field file.
  ScalarTranslation(Draft& draft, const Entry& scalar, const std::string& name, int slot)
      : draft_(draft), scalar_(scalar), name_(name), table_("scalar." + name) {
    draft.scalars.push_back(name_);
    // Even if empty, since the order of the tables is that in files.
    draft.set(table_, {}, scalar);
    draft.body["restart_file"] ? add_stored_value() : add_initial_value(slot);
    if (const Entry freeze = scalar["freeze"]; freeze.flag_or(false)) {
      draft.set(table_ + ".frozen", flag_of(true), freeze);
      draft.set(table_ + ".diffusivity", value_of(0), freeze);
      scalar.pass_over_the_rest();
      return;
    }
    draft.advanced.push_back(scalar);
    add_diffusivity();
    add_sources();
    add_conditions();
  }

 private:
  void add_diffusivity() {
    const Entry peclet = scalar_["Pe"];
    const Entry lambda = scalar_["lambda"];
    if (peclet && (lambda || scalar_["cp"]))
      peclet.refuse("it cannot go with lambda or cp", "remove one or the other");
    // Before version 1, Pe also set the scalar's density to 1.
    const double capacity =
        peclet && draft_.is_old_dialect() ? 1 : draft_.density * scalar_["cp"].number_or(1);
    const Entry turbulent = scalar_["alphat"] | scalar_;
    if (const Entry field = turbulent["alphat_field"])
      field.refuse_feature("a separate field of eddy diffusivity", "give nut_field and Pr_t");
    turbulent.pass_over({"nut_dependency", "Pr_t"});
    const Entry eddies = turbulent["nut_field"];
    if (draft_.user_file.sets_properties()) {
      draft_.needs.push_back(
          {{table_ + ".diffusivity"},
           draft_.user_file.names() + " may set lambda / (rho cp), whatever the case says"});
      return;
    }
    if (!peclet && !lambda) {
      draft_.ask_for_fortran(
          {{table_ + ".diffusivity"},
           fmt::format(
               "{} has neither Pe nor lambda, so material_properties sets lambda / (rho cp)",
               name_)});
      return;
    }
    conductivity_ = peclet ? 1 / peclet.number() : lambda.number();
    std::string formula = peclet ? fmt::format("1 / {}", peclet.number() * capacity)
                                 : fmt::to_string(lambda.number() / capacity);
    if (eddies) {
      formula +=
          fmt::format(" + {} / {}", draft_.formula_of_field(eddies), turbulent["Pr_t"].number());
      eddy_conductivity_ = capacity / turbulent["Pr_t"].number();
    }
    draft_.set(table_ + ".diffusivity", expression_of(formula), peclet | lambda);
  }

  // A .chkp file has room for one scalar, and does not say which.
  void add_stored_value() {
    const Entry start = scalar_["initial_condition"];
    draft_.has_fortran_inside |= start["type"].text_or("") == "user";
    start.pass_over_the_rest();
    if (draft_.body["scalars"].items().size() <= 1) {
      draft_.set("initial.stored_as", value_of(scalar_slot(0)), draft_.body["restart_file"], name_);
      return;
    }
    draft_.needs.push_back(
        {{"initial." + name_, "initial.stored_as." + name_, "initial.from"},
         "a .chkp file holds at most one scalar; a field file in initial.from has them all"});
  }

  void add_initial_value(int slot) {
    const Entry start = scalar_["initial_condition"];
    const std::string type = start["type"].text();
    const std::string key = "initial." + name_;
    if (type == "expression") {
      draft_.set(key, expression_of(translated_formula(draft_, start["value"])), start);
    } else if (type == "uniform") {
      draft_.set(key, value_of(start["value"].triple()[0]), start);
    } else if (type == "point_zone") {
      draft_.set(key,
                 value_of(fmt::format("if({}, {}, {})", zone_formula(draft_, start["zone_name"]),
                                      start["zone_value"].number(), start["base_value"].number())),
                 start);
    } else if (type == "field") {
      start_from_field_file(draft_, start);
      const Entry target = start["target_index"];
      const double index = target.number_or(slot);
      if (index < 0 || index > 99) target.refuse("it is out of range", "give from 0 to 99");
      draft_.set("initial.stored_as", value_of(scalar_slot(static_cast<int>(index))),
                 target | start, name_);
    } else if (type == "user") {
      start.pass_over_the_rest();
      draft_.ask_for_fortran(
          {{key, "initial.from"}, fmt::format("the initial {} is user Fortran", name_)});
    } else {
      start["type"].refuse_feature(fmt::format("the initial condition '{}'", type),
                                   fmt::format("make it \"user\", and give {} with --set", key));
    }
  }

  void add_sources() {
    const Entry sources = scalar_["source_terms"];
    const std::string key = table_ + ".source";
    std::string sum;
    for (const Entry& source : sources.items()) {
      const std::string type = source["type"].text();
      source.pass_over({"start_time", "end_time"});
      std::string term;
      if (type == "hpfrt") {
        source.pass_over({"filter_weight", "filter_modes"});
      } else if (type == "constant") {
        add_term(term, source["values"].triple()[0]);
      } else if (type.starts_with("user")) {
        term = "user_source_" + name_;
        source.pass_over_the_rest();
        draft_.ask_for_fortran(
            {{"define." + term, key}, fmt::format("a source of {} is user Fortran", name_)});
      } else {
        source["type"].refuse_feature(fmt::format("the scalar source '{}'", type),
                                      "make it \"user\", and give its expression with --set");
      }
      if (!term.empty()) add_term(sum, 1, while_active(term, source));
    }
    if (!sum.empty()) draft_.set(key, expression_of(sum), sources);
  }

  void add_condition(const std::string& boundary, const std::string& type, double value,
                     const Entry& source) {
    if (draft_.boundaries && std::ranges::count(*draft_.boundaries, boundary) == 0) return;
    if (!given_.insert(boundary).second)
      source.refuse(fmt::format("zone {} already has a condition", boundary), "remove one of them");
    const std::string key = fmt::format("boundary.{}.{}", boundary, name_);
    if (type == "dirichlet") {
      draft_.set(key + ".value", value_of(value), source);
    } else if (type == "expression_dirichlet") {
      draft_.set(key + ".value", expression_of(translated_formula(draft_, source["value"])),
                 source);
    } else if (type == "neumann" && value == 0) {
      draft_.set(key + ".gradient", value_of(0), source);
    } else if (type == "neumann" && conductivity_) {
      std::string total = fmt::to_string(*conductivity_);
      add_term(total, eddy_conductivity_, "nu_t");
      draft_.set(key + ".gradient", value_of(fmt::format("{} / ({})", value, total)), source);
    } else if (type == "neumann") {
      draft_.needs.push_back({{key},
                              fmt::format("its flux, {}, has to be divided by lambda", value),
                              "{gradient=...}"});
    } else if (type == "user_neumann") {
      draft_.ask_for_fortran(
          {{key},
           fmt::format("the flux of {} into boundary {} is user Fortran; divide it by lambda",
                       name_, boundary),
           "{gradient=...}"});
    } else if (type == "user" || type == "user_dirichlet" || type == "d_s") {
      draft_.ask_for_fortran({{key},
                              fmt::format("{} on boundary {} is user Fortran", name_, boundary),
                              "{value=...}"});
    } else {
      source.refuse_feature(fmt::format("the scalar condition '{}'", type),
                            "give a value or a flux");
    }
  }

  // As in "d=1" or "n=0".
  void add_old_condition(int label, const Entry& source) {
    const std::string text = source.text();
    if (text.empty()) return;
    if (!text.starts_with("d=") && !text.starts_with("n=")) {
      add_condition(std::to_string(label), text, 0, source);
      return;
    }
    const std::optional<double> value = number_in(trimmed(std::string_view(text).substr(2)));
    if (!value) source.refuse("no number follows the =", "write, for example, \"d=1\"");
    add_condition(std::to_string(label), text[0] == 'd' ? "dirichlet" : "neumann", *value, source);
  }

  void add_conditions() {
    for (int label = 1; const Entry& type : scalar_["boundary_types"].items()) {
      add_old_condition(label++, type);
    }
    for (const Entry& condition : scalar_["boundary_conditions"].items()) {
      condition.pass_over({"name"});
      const std::string type = condition["type"].text();
      if (type.starts_with("user")) condition.pass_over_the_rest();
      const Entry given = condition[type == "neumann" ? "flux" : "value"];
      const double value = type == "dirichlet" || type == "neumann" ? given.number() : 0;
      const std::vector<double> labels = condition["zone_indices"].numbers();
      for (const double label : std::set(labels.begin(), labels.end()))
        add_condition(fmt::format("{:.0f}", label), type, value, condition);
    }
    // Neko asks the user's routine on the zones that old meshes have built in, and insulates the
    // rest.
    const std::set<std::string> built_in{"wall", "inlet", "outlet", "symmetry", "normal_outlet"};
    for (const std::string& name : draft_.boundaries.value_or(std::vector<std::string>())) {
      if (given_.contains(name)) continue;
      const std::string table = "boundary." + name;
      if (find(draft_.tree, table) == nullptr && !draft_.is_wished(table)) {
        draft_.set(fmt::format("boundary.default.{}.gradient", name_), value_of(0), scalar_);
      } else {
        add_condition(name, built_in.contains(name) ? "user" : "neumann", 0, scalar_);
      }
    }
  }

  Draft& draft_;
  Entry scalar_;
  std::string name_;
  std::string table_;
  std::optional<double> conductivity_;
  double eddy_conductivity_ = 0;  // For each unit of eddy viscosity.
  std::set<std::string> given_;
};

}  // namespace

void add_scalars(Draft& draft) {
  std::vector<Entry> scalars = draft.body["scalars"].items();
  if (const Entry single = draft.body["scalar"]) {
    if (!scalars.empty()) single.refuse("it cannot go with `scalars`", "move it into that list");
    scalars.push_back(single);
  }
  int others = 0;  // Than the temperature, which has the first slot of a field file to itself.
  for (int number = 0; const Entry& scalar : scalars) {
    ++number;
    if (!scalar["enabled"].flag_or(true)) {
      scalar.pass_over_the_rest();
      continue;
    }
    scalar.pass_over({"solver", "strict_convergence", "variable_material_properties"});
    if (const Entry scheme = scalar["scheme"]; scheme.text_or("pnpn") != "pnpn")
      scheme.refuse_feature(fmt::format("the scalar scheme '{}'", scheme.text()), "use pnpn");
    if (!scalar["advection"].flag_or(true))
      scalar["advection"].refuse_feature("a scalar without advection", "remove the key");
    reject_stabilisation(scalar);

    const Entry given = scalar["field_name"] | scalar["name"];
    std::string name = given.text_or("");
    if (name.empty()) name = scalars.size() > 1 ? fmt::format("s_{}", number) : "s";
    if (std::ranges::count(draft.scalars, name) > 0)
      given.refuse(fmt::format("another scalar is called '{}'", name), "give each its own name");
    const bool is_first_slot = draft.is_old_dialect() || name == "temperature";
    const ScalarTranslation translation(draft, scalar, name, is_first_slot ? 0 : ++others);
  }
}

}  // namespace weft::incompressible::neko
