// A case's steps, its filter, its tolerances and its field files.
#include <fmt/format.h>

#include <cmath>

#include "solvers/incompressible/nek5000/draft.hpp"

namespace weft::incompressible::nek5000 {
namespace {

double number_or(const Entry& entry, double otherwise) {
  return entry ? number_of(entry) : otherwise;
}

void add_end(Draft& draft) {
  draft.body["general"].pass_over({"numsteps", "endtime", "elapsedtime"});
  const std::string kind =
      choice_of(draft.general("stopat"), {"numsteps", "endtime", "elapsedtime"}, "numsteps");
  const Entry key = draft.general(kind);
  if (draft.is_wished("time.end") || draft.is_wished("time.steps")) return;
  if (!key) {
    draft.needs.push_back({{"time.end", "time.steps"}, "the case does not say when it ends"});
    return;
  }
  if (kind == "elapsedtime") draft.set("time.steps", value_of(999'999'999), key);
  draft.set(kind == "numsteps"  ? "time.steps"
            : kind == "endtime" ? "time.end"
                                : "time.wall_minutes",
            value_of(number_of(key)), key);
}

struct Stepping {
  double step = 0;  // Fixed, or else the largest. Either may be 0 for none.
  std::optional<double> cfl;
  bool has_substeps = false;
};

Stepping stepping_of(const Draft& draft) {
  const Entry step = draft.general("dt");
  const Entry substeps =
      draft.general("subcyclingsteps") | draft.general("advectionsubcyclingsteps");
  const bool is_given = substeps && word_of(substeps) != "auto";
  const double count = is_given ? number_of(substeps) : 0;
  Stepping found{.has_substeps = count > 0 || choice_of(draft.general("extrapolation"),
                                                        {"standard", "oifs"}, "") == "oifs"};
  const Entry target = draft.general("targetcfl");
  const bool is_variable = is_yes(draft.general("variabledt"));
  if (word_of(step).find('=') == std::string::npos) {
    found.step = std::abs(number_or(step, 0));
    if (is_variable || found.step == 0) found.cfl = number_or(target, 0.5);
    return found;
  }
  const Options options = options_of(step, {"targetcfl", "max", "initial"});
  if (options.contains("max")) found.step = number_of(step, options.at("max"));
  found.cfl = options.contains("targetcfl") ? number_of(step, options.at("targetcfl"))
                                            : std::max(0.5, 2 * count);
  found.has_substeps |= !is_given && *found.cfl > 0.51;
  return found;
}

struct Damping {
  double rate = 0;
  double modes = 0;
  bool operator==(const Damping&) const = default;
};

double modes_above(const Draft& draft, double cutoff) {
  return std::max(std::round((draft.order + 1) * (1 - cutoff)), 1.0);
}

Damping regularization_of(const Draft& draft, const Entry& key) {
  const std::string word = word_of(key);
  for (const auto& [method, feature] :
       {std::pair("avm", "artificial viscosity (avm)"), {"gjp", "the gradient jump penalty"}}) {
    if (word.find(method) == std::string::npos) continue;
    if (draft.is_wished("filter")) return {};
    key.refuse_feature(feature,
                       "stabilise with --set filter.rate=... instead, or --set filter=false");
  }
  const Options options =
      options_of(key, {"none", "hpfrt", "nmodes", "cutoffratio", "scalingcoeff"});
  if (options.contains("none")) return {};
  if (!options.contains("hpfrt") || !options.contains("scalingcoeff"))
    key.refuse("it needs a method and a strength",
               "write, say, hpfrt + nModes=1 + scalingCoeff=10");
  const auto number = [&](const char* name) { return number_of(key, options.at(name)); };
  return {std::abs(number("scalingcoeff")),
          options.contains("cutoffratio") ? modes_above(draft, number("cutoffratio"))
          : options.contains("nmodes")    ? std::round(number("nmodes"))
                                          : 1};
}

// In Nek5000's keys, which the first versions of nekRS had too.
Damping filtering_of(Draft& draft) {
  draft.body["general"].pass_over({"filterweight", "filtermodes", "filtercutoffratio"});
  const Entry key = draft.general("filtering");
  const std::string kind = choice_of(key, {"none", "explicit", "hpfrt"}, "none");
  if (kind == "none") return {};
  const Entry modes = draft.general("filtermodes");
  const Entry cutoff = draft.general("filtercutoffratio");
  Damping found{.rate = std::abs(number_of(draft.general("filterweight")))};
  if (draft.rea) {
    found.modes = std::trunc(number_of(draft.general("filteraddedmodes"))) + 1;
  } else {
    found.modes = modes ? std::trunc(number_of(modes)) : modes_above(draft, number_of(cutoff));
    const bool has_mean_flow = draft.general("constflowrate") && draft.general("meanvelocity");
    if (!draft.is_nekrs && ((found.modes == 1 && (modes || has_mean_flow)) ||
                            (!modes && std::abs(1 - number_of(cutoff)) < 0.01))) {
      draft.warn(key, "with these settings Nek5000 turns its filter off, and so does weft");
      return {};
    }
  }
  if (kind == "hpfrt") return found;
  const Stepping stepping = stepping_of(draft);
  if (stepping.cfl) {
    draft.needs.push_back({{"filter"},
                           fmt::format("the explicit filter takes {} of the highest mode in each "
                                       "step, whose size varies; or give false",
                                       found.rate),
                           fmt::format("{{rate=..., modes={}}}", found.modes)});
    return {};
  }
  draft.warn(key, "the explicit filter becomes a damping at the rate of its weight over the step");
  return {found.rate / stepping.step, found.modes};
}

// Those that are solved for.
std::vector<Unknown> advanced_fields(const Draft& draft) {
  std::vector<Unknown> fields = draft.carried;
  fields.push_back(draft.velocity);
  std::erase_if(fields, [](const Unknown& field) { return !field.is_solved; });
  return fields;
}

}  // namespace

void add_time(Draft& draft) {
  const Stepping stepping = stepping_of(draft);
  const Entry key = draft.general("timestepper");
  const std::string scheme =
      choice_of(key, {"bdf1", "bdf2", "bdf3", "tombo1", "tombo2", "tombo3"}, "bdf2");
  if (word_of(draft.problem("equation")) == "steadyheat") {
    draft.body["general"].pass_over({"stopat", "numsteps", "endtime"});
    draft.set("time.steady", flag_of(true), draft.problem("equation"));
    return;
  }
  add_end(draft);
  draft.set("time.scheme", value_of(fmt::format("bdf{}", scheme.back())), key);
  if (stepping.has_substeps) draft.set("time.oifs", flag_of(true), draft.body);
  const Entry step = draft.general("dt");
  if (const std::string where = draft.code.sets_the_step(); !where.empty())
    draft.warn(step,
               fmt::format("the steps are those of this file, though {} changes them", where));
  if (draft.is_wished("time.step") || draft.is_wished("time.cfl")) return;
  if (stepping.cfl) draft.set("time.cfl", value_of(*stepping.cfl), step);
  if (stepping.step > 0)
    draft.set(stepping.cfl ? "time.max_step" : "time.step", value_of(stepping.step), step);
}

void add_filter(Draft& draft) {
  if (const Entry key = draft.general("dealiasing"); !is_yes(key, true))
    draft.warn(key, "weft always dealiases, by the 3/2 rule");
  const Damping by_default = filtering_of(draft);
  std::optional<Damping> shared;
  for (const Unknown& field : advanced_fields(draft)) {
    const Entry key = field["regularization"] | draft.general("regularization");
    const Damping own = key ? regularization_of(draft, key) : by_default;
    if (shared.value_or(own) != own) {
      draft.needs.push_back(
          {{"filter"},
           "the fields differ in their regularization, but weft filters all alike",
           "{rate=..., modes=...}"});
      return;
    }
    shared = own;
  }
  if (shared->rate == 0) return;
  const Entry source = draft.general("regularization") | draft.general("filtering");
  draft.set("filter.rate", value_of(shared->rate), source);
  draft.set("filter.modes", value_of(shared->modes), source);
}

// Nek's tolerances are absolute, and weft's relative. One below weft's default shows that the case
// is after more digits.
void add_tolerances(Draft& draft) {
  constexpr double usual = 1e-6;
  std::map<std::string, double> tightest;
  const auto note = [&](const std::string& name, const Entry& key) {
    const std::string text = word_of(key);
    const double tolerance = literal_in(text.substr(0, text.find("+relative"))).value_or(usual);
    if (tolerance <= 0 || tolerance >= usual || draft.is_wished("linear.tolerance")) return;
    double& least = tightest.try_emplace(name, tolerance).first->second;
    least = std::min(least, tolerance);
    draft.set("linear." + name, value_of(least), key, "tolerance");
  };
  const Entry pressure = draft.body["pressure"];
  pressure.pass_over_the_rest();
  if (draft.velocity.is_solved) note("pressure", pressure["residualtol"]);
  for (const Unknown& field : advanced_fields(draft))
    note(field.field == 1 ? "velocity" : "scalar", field["residualtol"]);
}

void add_outputs(Draft& draft) {
  const Entry interval = draft.general("writeinterval") | draft.general("checkpointinterval");
  const std::string control =
      choice_of(draft.general("writecontrol") | draft.general("checkpointcontrol"),
                {"timestep", "steps", "runtime", "simulationtime", "elapsedtime"}, "steps");
  const Entry engine = draft.general("checkpointengine");
  const Entry precision = draft.general("checkpointprecision");
  const bool is_double =
      is_yes(draft.general("writedoubleprecision")) || word_of(precision) == "64";
  const double length = number_or(interval, 0);
  if (draft.is_wished("output.fields.format")) return;
  if (length < 0 && draft.is_nekrs) return draft.set("output.fields", flag_of(false), interval);
  if (choice_of(engine, {"nek", "adios"}, "nek") == "adios")
    draft.warn(engine, "weft writes Nek's field files instead");
  draft.set("output.fields.format", value_of(std::string("nek")), draft.body);
  if (is_double) draft.set("output.fields.precision", value_of(std::string("double")), precision);
  if (length <= 0 || draft.is_wished("output.fields") ||
      foreign::find(draft.tree, "time.steady") != nullptr)
    return;
  if (control == "elapsedtime") {
    draft.set("output.fields.every_minutes", value_of(length / 60), interval);
  } else if (control.ends_with("time")) {
    draft.set("output.fields.every", value_of(length), interval);
  } else if (length >= 1) {
    draft.set("output.fields.every_steps", value_of(std::min(std::trunc(length), 999'999'999.0)),
              interval);
  }
}

}  // namespace weft::incompressible::nek5000
