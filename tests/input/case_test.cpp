// From a case's text and its --set options to checked values, or to one clear message.
#include "input/case.hpp"

#include <gmock/gmock.h>

#include <numbers>

#include "input/settings.hpp"
#include "input/toml.hpp"

namespace weft::input {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Strings = std::vector<std::string>;

Keys declared_keys() {
  return {{"solver", Type::choice, "The solver", required, one_of({"flow", "heat"})},
          {"mesh.file", Type::path, "A mesh"},
          {"mesh.min", Type::reals, "A corner"},
          {"mesh.elements", Type::integers, "Along each axis", no_default, at_least(1)},
          {"mesh.order", Type::integer, "Degree", "7", between(1, 15)},
          {"mesh.periodic", Type::strings, "Axes", "[]", one_of({"x", "y"})},
          {"fluid.viscosity", Type::real, "Kinematic", required, above(0)},
          {"boundary.*.type", Type::choice, "Condition", required, one_of({"wall", "velocity"})},
          {"boundary.*.u", Type::expression, "Velocity"},
          {"time.step", Type::real, "Step"},
          {"time.cfl", Type::real, "CFL number"},
          {"time.max_step", Type::real, "Largest step"},
          {"time.scheme", Type::choice, "Scheme", "bdf3", one_of({"bdf2", "bdf3"})},
          {"linear.project", Type::boolean, "Projection", "true"},
          {"output.fields", Type::table_or_false, "When to write"},
          {"output.fields.every", Type::real, "Interval", "1"}};
}

constexpr std::string_view example = R"(solver = "flow"
[define]
Re = 40
inflow = ["y * Re", 0]
[mesh]
file = "pipe.msh"
min = ["-pi", 0.5]
elements = [3, "Re / 10"]
[fluid]
viscosity = "1 / Re"
[boundary]
top = { type = "wall" }
"in.let" = { type = "velocity", u = "inflow" }
[time]
step = 1
)";

Case load(std::string_view text, const Strings& settings = {}) {
  Node tree = parse_toml(text, "cases/my case.toml");
  for (const std::string& setting : settings) apply_setting(tree, setting);
  const Keys keys = declared_keys();
  EXPECT_EQ(read_choice(tree, keys.front()), "flow");
  return {std::move(tree), keys};
}

std::string edited(const std::string& right, const std::string& wrong) {
  return std::string(example).replace(example.find(right), right.size(), wrong);
}

auto refused_with(const std::string& words) { return ThrowsMessage<InputError>(HasSubstr(words)); }

TEST(Case, ReadsValuesAndDefaults) {
  Case input = load(example);
  EXPECT_EQ(input["fluid.viscosity"].real(), 0.025);
  EXPECT_EQ(input["time.step"].real(), 1);
  EXPECT_THAT(input["mesh.min"].reals(), ElementsAre(-std::numbers::pi, 0.5));
  EXPECT_THAT(input["mesh.elements"].integers(), ElementsAre(3, 4));
  EXPECT_EQ(input["mesh.file"].path(), "cases/pipe.msh");
  EXPECT_EQ(input["mesh.order"].integer(), 7);
  EXPECT_FALSE(input["mesh.order"].is_given());
  EXPECT_THAT(input["mesh.periodic"].strings(), ElementsAre());
  EXPECT_EQ(input["time.scheme"].string(), "bdf3");
  EXPECT_TRUE(input["linear.project"].boolean());
  EXPECT_FALSE(input["output.fields.every"]);
  EXPECT_EQ(input["time.cfl"].real_or(0.5), 0.5);
  EXPECT_EQ(input.resolved().find("fluid")->find("viscosity")->real, 0.025);

  const std::vector<Value> boundaries = input["boundary"].entries();
  ASSERT_EQ(boundaries.size(), 2);
  EXPECT_EQ(boundaries[1].name(), "in.let");
  input.scope().set_dimension(2);
  EXPECT_THAT(
      boundaries[1]["u"].expression(expression::Shape::vector, {.position = true}).components,
      ElementsAre(40 * expression::position(1), expression::Scalar(0)));
  EXPECT_THAT([&] { return boundaries[0]["u"].formula(); },
              refused_with("my case.toml:12: boundary.top.u: missing key"));
}

TEST(Case, ReadsAFileSavedOnWindows) {
  std::string text = "\xEF\xBB\xBF";
  for (const char letter : example) text += letter == '\n' ? "\r\n" : std::string(1, letter);
  const Case input = load(text);
  EXPECT_EQ(input["fluid.viscosity"].real(), 0.025);
  EXPECT_EQ(input["fluid.viscosity"].place().line, 10);
}

TEST(Case, MistakesAreNamedWithTheirLine) {
  const std::vector<std::array<std::string, 3>> mistakes{
      {"viscosity", "viscocity",
       "my case.toml:10: fluid.viscocity: unknown key\n  fix: rename it to 'viscosity'"},
      {"[fluid]", "", "move it, so that it is fluid.viscosity"},
      {"viscosity =", "#", ":9: fluid.viscosity: missing key"},
      {"type = \"wall\"", "", ":12: boundary.top.type: missing key"},
      {"solver", "solvr", ":1: solvr: unknown key"},
      {"solver = \"flow\"\n[define]", "[define]\nsolver = \"flow\"", "above the first [table]"},
      {"step = 1", "solver = 1", "above the first [table]"},
      {"1 / Re", "1 / re", ":10: fluid.viscosity: unknown name 're'\n  fix: add it under"},
      {"1 / Re", "-1", "-1 is out of range\n  fix: give a number above 0"},
      {"1 / Re", "inflow.x", "depends on position"},
      {"Re = 40", "Re = \"inflow.x\"", ":3: define.Re: 'Re' is defined in terms of itself"},
      {"Re = 40", "Re = 45", ":8: mesh.elements: must be an integer, not 4.5"},
      {"Re = 40", "t = 40", ":3: define.t: 't' is already the time"},
      {"y * Re", "y * (Re", ":4: define.inflow:"},
      {"[3,", "[3,\n0,", ":9: mesh.elements: 0 is out of range"},
      {"[3, \"Re / 10\"]", "3", "must be a list, not the number 3"},
      {"\"wall\"", "\"wal\"", "rename it to 'wall'"},
      {"{ type = \"wall\" }", "\"wall\"", "write top = { type = ... }"},
      {"\"pipe.msh\"", "3", "must be a string"},
      {"step = 1", "step = true", "must be a number or an expression, not true"},
      {"step = 1", "step = [1]", "must be one number"},
      {"step = 1", "step = nan", "must be finite"},
      {"step = 1", "step = 12:00:00", "date"},
      {"step = 1", "step = .5", ":15: step: this is not valid TOML"},
      {"step = 1", "step = .5", "0.5, not .5"},
      {"step = 1", "step = 1.", "1.0, not 1."},
      {"step = 1", "step = 1/3 # third", "in quotes: \"1/3\""},
      {"step = 1", "scheme = bdf2", "in quotes: \"bdf2\""},
      {"step = 1", "step = \u22121", "Unicode minus"},
      {"step = 1", "step =\u00A01", "no-break space"},
      {"step = 1", "step = 1\nstep = 2", "only once"},
      {"Re = 40", "θ = 40", "in quotes: \"θ\""},
      {"pipe.msh", "meshes\\pipe.msh", "write paths with /"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { return load(edited(mistake[0], mistake[1])); }, refused_with(mistake[2]));
  }
  EXPECT_THAT([] { return read_toml("absent.toml"); }, refused_with("absent.toml: there is no"));
}

TEST(Settings, TakeTomlOrBareStringsAndTheLastWins) {
  const Case input =
      load(example,
           {"mesh.order=3", "mesh.order = 1 + 4", "define.Re=1e1", "mesh.file=other/a=b.msh",
            "mesh.min=side * [1, 2]", "define.side=.5", "time.scheme=bdf2",
            "boundary.\"in.let\"={type='wall'}", "output.fields=false", "output.fields.every=2"});
  EXPECT_EQ(input["mesh.order"].integer(), 5);
  EXPECT_EQ(input["fluid.viscosity"].real(), 0.1);
  EXPECT_EQ(input["mesh.file"].path(), "other/a=b.msh");
  EXPECT_THAT(input["mesh.min"].reals(), ElementsAre(0.5, 1));
  EXPECT_EQ(input["time.scheme"].string(), "bdf2");
  EXPECT_FALSE(input["boundary"].entry("in.let")["u"]);
  EXPECT_EQ(input["output.fields.every"].real(), 2);
  EXPECT_TRUE(load(example, {"output.fields=false"})["output.fields"].is_false());
  EXPECT_EQ(load(example, {"output.fields={}"})["output.fields.every"].real(), 1);
}

TEST(Settings, StepAndCflDisplaceEachOther) {
  EXPECT_FALSE(load(example, {"time.cfl=0.4"})["time.step"]);
  const Case input = load(example, {"time.cfl=0.4", "time.max_step=1", "time.step=2"});
  EXPECT_FALSE(input["time.cfl"] || input["time.max_step"]);
  EXPECT_EQ(input["time.step"].real(), 2);
}

TEST(Settings, MistakesAreNamed) {
  const std::vector<std::array<std::string, 2>> mistakes{
      {"define.re=100", "--set: define.re: the case neither defines nor uses 're'"},
      {"define.re=100", "rename it to 'Re'"},
      {"mesh.order", "not KEY=VALUE"},
      {"mesh..order=1", "not KEY=VALUE"},
      {"mesh.ordre=1", "rename it to 'order'"},
      {"viscosity=1", "write fluid.viscosity"},
      {"mesh.order=16", "an integer from 1 to 15"},
      {"mesh.order=1e30", "too large"},
      {"mesh.min.x=1", "mesh.min is a list, not a table"},
      {"mesh.periodic=['z']", "use one of: x, y"},
      {"linear.project=1", "must be true or false"},
      {"output.fields=true", "must be a table or false"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { return load(example, {mistake[0]}); }, refused_with(mistake[1]));
  }
}

TEST(Keys, MakeTheReferenceTable) {
  const std::string table = reference_table(declared_keys());
  EXPECT_THAT(table, HasSubstr("| `mesh.order` | an integer from 1 to 15 | `7` | Degree |\n"));
  EXPECT_THAT(table,
              HasSubstr("| `boundary.NAME.type` | one of \"wall\", \"velocity\" | required"));
}

}  // namespace
}  // namespace weft::input
