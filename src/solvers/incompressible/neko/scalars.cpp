// A case's scalars, in both dialects.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "solvers/incompressible/neko/draft.hpp"

namespace weft::incompressible::neko {
namespace {

class ScalarTranslation {
 public:
  ScalarTranslation(Draft& draft, const Entry& scalar)
      : draft_(draft),
        scalar_(scalar),
        name_((scalar["field_name"] | scalar["name"]).text_or("s")),
        table_(fmt::format("scalar.{}", name_)) {
    draft.scalars.push_back(name_);
    draft.set(table_, {},
              scalar);  // Even if empty, since the order of the tables is that in files.
    add_diffusivity();
    add_initial_value();
    add_sources();
    add_conditions();
  }

 private:
  void add_diffusivity() {
    const Entry peclet = scalar_["Pe"];
    const Entry lambda = scalar_["lambda"];
    const double capacity = draft_.density * scalar_["cp"].number_or(1);
    const Entry turbulent = scalar_["alphat"] | scalar_;
    if (const Entry field = turbulent["alphat_field"])
      field.refuse_feature("a separate field of eddy diffusivity", "give nut_field and Pr_t");
    turbulent.pass_over({"nut_dependency", "Pr_t"});
    const Entry eddies = turbulent["nut_field"];
    if (!peclet && !lambda) {
      draft_.needs.push_back(
          {{table_ + ".diffusivity"},
           fmt::format(
               "{} has neither Pe nor lambda, so material_properties sets lambda / (rho cp)",
               name_)});
      return;
    }
    conductivity_ = peclet ? 1 / peclet.number() : lambda.number();
    std::string formula = peclet ? fmt::format("1 / {}", peclet.number())
                                 : fmt::to_string(lambda.number() / capacity);
    if (eddies) {
      formula +=
          fmt::format(" + {} / {}", draft_.formula_of_field(eddies), turbulent["Pr_t"].number());
      eddy_conductivity_ = capacity / turbulent["Pr_t"].number();
    }
    draft_.set(table_ + ".diffusivity", expression_of(formula), peclet | lambda);
  }

  void add_initial_value() {
    const Entry start = scalar_["initial_condition"];
    if (draft_.body["restart_file"]) return;
    const std::string type = start["type"].text();
    const std::string key = "initial." + name_;
    if (type == "uniform") {
      draft_.set(key, value_of(start["value"].triple()[0]), start);
    } else if (type == "point_zone") {
      draft_.set(key,
                 value_of(fmt::format("if({}, {}, {})", zone_formula(draft_, start["zone_name"]),
                                      start["zone_value"].number(), start["base_value"].number())),
                 start);
    } else if (type == "field") {
      start.pass_over({"interpolate", "mesh_file_name", "tolerance"});
      const Entry file = start["file_name"];
      const Entry fluid_start = draft_.body["fluid"]["initial_condition"];
      if (fluid_start["file_name"].text_or(file.text()) != file.text())
        file.refuse_feature("initial values from two files", "name the fluid's file here too");
      draft_.set("initial.from", value_of(file.text()), file);
    } else if (type == "user") {
      draft_.needs.push_back(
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
      std::string term;
      if (type == "constant") {
        add_term(term, source["values"].triple()[0]);
      } else if (type.starts_with("user")) {
        term = "user_source_" + name_;
        draft_.needs.push_back(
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
    given_.insert(boundary);
    const std::string key = fmt::format("boundary.{}.{}", boundary, name_);
    if (type == "dirichlet") {
      draft_.set(key + ".value", value_of(value), source);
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
    } else if (type == "user" || type == "d_s") {
      draft_.needs.push_back({{key},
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
      const double value = (condition["value"] | condition["flux"]).number_or(0);
      for (const double label : condition["zone_indices"].numbers()) {
        add_condition(fmt::format("{:.0f}", label), condition["type"].text(), value, condition);
      }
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
  if (const Entry single = draft.body["scalar"]) scalars.push_back(single);
  for (const Entry& scalar : scalars) {
    // A scalar that is switched off has keys that are known all the same.
    scalar.pass_over({"name", "field_name", "Pe", "cp", "lambda", "initial_condition",
                      "source_terms", "boundary_types", "boundary_conditions", "solver"});
    if (!scalar["enabled"].flag_or(true)) continue;
    if (!scalar["advection"].flag_or(true))
      scalar["advection"].refuse_feature("a scalar without advection", "remove the key");
    if (const Entry penalty = scalar["gradient_jump_penalty"]; penalty["enabled"].flag_or(false))
      penalty.refuse_feature("the gradient jump penalty",
                             "remove it, and stabilise with --set filter.rate=...");
    const ScalarTranslation translation(draft, scalar);
  }
}

}  // namespace weft::incompressible::neko
