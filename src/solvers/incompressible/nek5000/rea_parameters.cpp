// Says in the keys of a .par file what the parameters and switches of a .rea file say.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "solvers/incompressible/nek5000/parameters.hpp"

namespace weft::incompressible::nek5000 {
namespace {

class ReaTranslation {
 public:
  explicit ReaTranslation(const nek::ReaSettings& rea) : root{.place = {rea.file, 1}}, rea_(rea) {
    add_problem();
    add_time();
    add_options();
    if (rea.is_on("ifflow")) {
      copy("velocity", "density", 1);
      copy("velocity", "viscosity", 2);
      put("velocity", "advection", rea.is_on("ifadvc") ? "yes" : "no", place_of("ifadvc"));
    }
    if (rea.is_on("ifheat")) add_scalars();
  }

  input::Node root;

 private:
  using Number = nek::ReaSettings::Line<double>;

  void put(const std::string& section, const std::string& key, const std::string& value,
           const Place& place) {
    if (root.find(section) == nullptr) root.children.push_back({.name = section, .place = place});
    std::vector<input::Node>& keys = root.find(section)->children;
    std::erase_if(keys, [&](const input::Node& node) { return node.name == key; });
    keys.push_back({.kind = input::Kind::string, .name = key, .place = place, .string = value});
  }
  void put(const std::string& section, const std::string& key, const Number& number) {
    put(section, key, fmt::to_string(number.value), number.place);
  }
  void copy(const std::string& section, const std::string& key, int parameter) {
    put(section, key, rea_.parameter(parameter));
  }
  // If that parameter is not zero.
  void follow(int parameter, const char* section, const char* key, const std::string& value) {
    if (p(parameter) != 0) put(section, key, value, rea_.parameter(parameter).place);
  }
  [[nodiscard]] double p(int number) const { return rea_.parameter(number).value; }
  [[nodiscard]] Place place_of(const std::string& name) const {
    const auto found = std::ranges::find(rea_.switches, name, &nek::ReaSettings::Switch::name);
    return found != rea_.switches.end() ? found->place : Place{.file = rea_.file, .key = name};
  }

  void add_problem() {
    const std::map<std::string, std::array<const char*, 3>> meanings{
        {"ifaxis", {"problemtype", "axisymmetry", "yes"}},
        {"ifaziv", {"problemtype", "swirl", "yes"}},
        {"ifstrs", {"problemtype", "stressformulation", "yes"}},
        {"ifuservp", {"problemtype", "variableproperties", "yes"}},
        {"iflomach", {"problemtype", "equation", "lowMachNS"}},
        {"iflowmach", {"problemtype", "equation", "lowMachNS"}},
        {"ifpert", {"problemtype", "equation", "incompLinNS"}},
        {"ifmhd", {"problemtype", "equation", "incompMHD"}},
        {"ifmvbd", {"mesh", "motion", "elasticity"}},
        {"ifchar", {"general", "extrapolation", "OIFS"}}};
    // These are read elsewhere, or only choose among Nek5000's methods.
    const std::set<std::string> others{"ifflow",  "ifheat",  "iftran",   "ifadvc",  "iftmsh",
                                       "ifsplit", "ifmgrid", "ifcyclic", "ifsync",  "ifschclob",
                                       "ifbase",  "ifcons",  "ifdg",     "ifusermv"};
    if (!rea_.is_on("iftran")) {
      put("problemtype", "equation", rea_.is_on("ifflow") ? "steadyStokes" : "steadyHeat",
          place_of("iftran"));
    }
    for (const auto& [name, values, place] : rea_.switches) {
      if (!rea_.is_on(name) || others.contains(name)) continue;
      if (name == "ifmodel" || name == "ifkeps")
        throw InputError(place, "weft lacks RANS models", "turn it off");
      if (!meanings.contains(name))
        throw InputError(place, "unknown switch, which may change the flow", "turn it off");
      const auto& [section, key, value] = meanings.at(name);
      put(section, key, value, place);
    }
    follow(29, "problemtype", "equation", "incompMHD");
    follow(31, "problemtype", "equation", "incompLinNS");
    if (p(30) > 0) follow(30, "problemtype", "variableproperties", "yes");
    if (const auto& [has_some, place] = rea_.has_property_packets; has_some)
      put("problemtype", "variableproperties", "packets", place);
    if (p(107) != 0) {
      throw InputError(rea_.parameter(107).place, "weft lacks a shift of the Helmholtz operators",
                       "make it 0, and give fluid.drag or a scalar's source with --set");
    }
  }

  void add_time() {
    copy("general", "numsteps", 11);
    follow(10, "general", "stopat", "endTime");
    copy("general", "endtime", 10);
    copy("general", "dt", 12);
    if (p(12) > 0) follow(12, "general", "variabledt", "yes");
    if (p(26) > 0) copy("general", "targetcfl", 26);
    follow(27, "general", "timestepper", fmt::format("bdf{}", std::trunc(std::abs(p(27)))));
    copy("general", "writeinterval", p(14) > 0 ? 14 : 15);
    if (p(14) > 0) follow(14, "general", "writecontrol", "runTime");
  }

  void add_options() {
    put("pressure", "residualtol", {std::abs(p(21)), rea_.parameter(21).place});
    if (p(32) > 0) copy("mesh", "numberofbcfields", 32);
    if (p(63) > 0) follow(63, "general", "writedoubleprecision", "yes");
    if (p(99) < 0) follow(99, "general", "dealiasing", "no");
    if (p(103) > 0) {
      follow(103, "general", "filtering", "explicit");
      copy("general", "filterweight", 103);
      put("general", "filteraddedmodes", {std::max(p(101), 0.0), rea_.parameter(101).place});
    }
    const double axis = std::clamp(std::abs(p(54)), 1.0, 4.0);
    follow(55, "general", "constflowrate", std::string(1, "xyz?"[static_cast<int>(axis) - 1]));
    copy("general", p(54) < 0 ? "meanvelocity" : "meanvolumetricflow", 55);
    std::string files;
    for (const auto& [line, place] : rea_.restarts) {
      files += (files.empty() ? "" : ",") + line;
      put("general", "startfrom", files, place);
    }
  }

  void add_scalars() {
    const std::size_t most =
        std::min(rea_.scalar_conductivities.size(), rea_.scalar_capacities.size());
    if (p(23) < 0 || p(23) > static_cast<double>(std::min<std::size_t>(most, 99))) {
      throw InputError(rea_.parameter(23).place,
                       fmt::format("the passive scalar data has room for {} scalars", most),
                       "give each a conductivity and a capacity there");
    }
    copy("temperature", "rhocp", 7);
    copy("temperature", "conductivity", 8);
    for (int index = 0; index <= static_cast<int>(p(23)); ++index) {
      const std::string section = index == 0 ? "temperature" : fmt::format("scalar{:02}", index);
      put(section, "advection", rea_.is_on("ifadvc", index + 1) ? "yes" : "no", place_of("ifadvc"));
      put(section, "conjugateheattransfer", rea_.is_on("iftmsh", index + 2) ? "yes" : "no",
          place_of("iftmsh"));
      if (index == 0) continue;
      const auto& [capacity, place] = rea_.scalar_capacities[index - 1];
      put(section, "diffusivity", rea_.scalar_conductivities[index - 1]);
      put(section, "density", {capacity < 0 ? -1 / capacity : capacity, place});
    }
  }

  const nek::ReaSettings& rea_;
};

}  // namespace

input::Node parameters_of(const nek::ReaSettings& rea) { return ReaTranslation(rea).root; }

}  // namespace weft::incompressible::nek5000
