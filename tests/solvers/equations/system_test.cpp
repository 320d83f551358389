// From the text of a case to a system of equations, or to one clear message. Nothing here runs.
#include "solvers/equations/grid_system.hpp"

#include <gmock/gmock.h>

#include <numbers>

#include "expression/rewrite.hpp"
#include "input/settings.hpp"
#include "input/toml.hpp"
#include "simulation/case/loop_options.hpp"

namespace weft::equations {
namespace {

using expression::field;
using expression::position;
using expression::Scalar;
using expression::Shape;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Strings = std::vector<std::string>;

constexpr std::string_view rod = R"toml(equations = ["dt(u) = laplacian(u)"]
[grid]
min = [0]
max = [1]
points = [9]
)toml";

// The rod, with these settings.
GridSystem read(const Strings& settings, int ranks = 1) {
  input::Node tree = input::parse_toml(rod, "case.toml");
  for (const std::string& setting : settings) input::apply_setting(tree, setting);
  const input::Keys monitors{{"monitors.*", input::Type::expression, "A scalar to record"}};
  input::Case input(std::move(tree), loop_keys() + grid_system_keys() + monitors);
  GridSystem system = read_grid_system(input, ranks);
  for (const input::Value& monitor : input["monitors"].entries()) {
    input.scope().add_monitor(monitor.name(), monitor.formula());
  }
  input.scope().check_definitions();
  return system;
}

Strings operator+(Strings settings, const Strings& more) {
  settings.insert(settings.end(), more.begin(), more.end());
  return settings;
}

Strings square() { return {"grid.min=[0,0]", "grid.max=[1,1]", "grid.points=[9,9]"}; }
Strings ring() { return {"grid.periodic=['x']"}; }
Strings torus() { return square() + Strings{"grid.periodic=['x','y']"}; }

struct Mistake {
  Strings settings;
  std::string message;
};

void expect_refused(const Strings& base, const std::vector<Mistake>& mistakes, int ranks = 1) {
  for (const Mistake& mistake : mistakes) {
    EXPECT_THAT([&] { read(base + mistake.settings, ranks); },
                ThrowsMessage<InputError>(HasSubstr(mistake.message)));
  }
}

Strings names_of(const std::vector<grids::Variable>& variables) {
  Strings names;
  for (const grids::Variable& variable : variables) names.push_back(variable.field.field());
  return names;
}

double value_at(const Scalar& scalar, double x) {
  const auto at_x = [&](const Scalar& node, std::vector<Scalar> arguments) {
    return node == position(0) ? x : with_arguments(node, std::move(arguments));
  };
  return rewrite(scalar, at_x).constant().value();
}

// is_value, is_gradient and the amount.
std::vector<double> at(const grids::Condition& condition, double x = 0) {
  return {value_at(condition.is_value, x), value_at(condition.is_gradient, x),
          value_at(condition.amount, x)};
}

TEST(GridSystem, ReadsTheGrid) {
  const GridSystem system =
      read({"grid.min=[-1,0]", "grid.max=[1,'2 * pi']", "grid.points=[17,8]", "grid.periodic=['y']",
            "grid.ranks=[2,3]", "boundary.default.u=free", "grid.fields_per_message=2",
            "time.scheme=ssprk3"},
           6);
  EXPECT_EQ(system.grid.accuracy, 2);
  EXPECT_EQ(system.grid.axes[0].spacing, 0.125);
  EXPECT_EQ(system.grid.axes[1].spacing, std::numbers::pi / 4);
  EXPECT_EQ(system.ranks, (grids::Triple{2, 3, 1}));
  EXPECT_EQ(system.fields_per_message, 2);
  EXPECT_EQ(system.scheme.name, "ssprk3");
  EXPECT_THAT(system.descriptions,
              ElementsAre("boundary xmin: u = free", "boundary xmax: u = free"));
}

TEST(GridSystem, RefusesFaultyGrids) {
  expect_refused({}, {{{"grid.points=[7]", "grid.accuracy=8"}, "need 8 points along x, but there"},
                      {{"grid.points=[3e9]"}, "out of range"},
                      {{"grid.points=[9,9]"}, "its length is 2"},
                      {{"grid.accuracy=3"}, "give 2, 4, 6 or 8"},
                      {{"grid.max=[0]"}, "runs from 0 to 0"},
                      {{"grid.periodic=['y']"}, "a 1D grid has no axis y"},
                      {{"grid.ranks=[2]"}, "makes 2 ranks, but the run has 1"},
                      {square() + Strings{"grid.points=[2e9,2e9]"}, "more than any memory"}});
  expect_refused({}, {{{"grid.ranks=[8]"}, "cannot be shared among 8 ranks"}}, 8);
}

TEST(GridSystem, TakesEquationsInAnyOrderAndFieldsOfAnyName) {
  const GridSystem system =
      read({"equations=['gamma = y0 * θ', 'dt(I) = -rate', 'y0 = 2 * int', 'dt(θ) = 1/2', "
            "'dt(int) = I']",
            "define.rate=gamma / 5"});
  EXPECT_THAT(names_of(system.advanced), ElementsAre("I", "θ", "int"));
  EXPECT_THAT(names_of(system.shown), ElementsAre("y0", "gamma"));
  EXPECT_EQ(system.advanced[0].formula, -(2 * field("int") * field("θ") / 5));
  EXPECT_EQ(system.advanced[1].formula, 0.5);
}

TEST(GridSystem, InfersTheShapesOfFieldsThatStartFromZero) {
  const GridSystem system =
      read(torus() + Strings{"equations=['dt(S) = grad(v) + transpose(grad(v))', 'dt(v) = div(S)', "
                             "'dt(e) = trace(S)', 'w = curl(v)']"});
  std::vector<Shape> shapes;
  shapes.reserve(system.fields.size());
  for (const NamedField& named : system.fields) shapes.push_back(named.value.shape);
  EXPECT_THAT(shapes, ElementsAre(Shape::tensor, Shape::vector, Shape::scalar, Shape::scalar));
  EXPECT_EQ(system.initial, std::vector<std::optional<Scalar>>(7, 0));
}

TEST(GridSystem, PutsOtherFieldsIntoInitialValues) {
  const Strings chain{"equations=['dt(a) = b', 'dt(b) = 0', 'dt(c) = 0', 'd = 3 * b']",
                      "initial.a=laplacian(d) + t"};
  const GridSystem system = read(chain + Strings{"initial.b=x^3", "initial.from=old.h5"});
  EXPECT_EQ(value_at(*system.initial[0], 2), 36);
  EXPECT_FALSE(system.initial[2]);
  expect_refused(chain, {{{"initial.from=old.h5"}, "uses 'b', which comes from initial.from"},
                         {{"initial.b=a"}, "a -> d -> b -> a"}});
}

TEST(GridSystem, RefusesFaultyEquations) {
  const auto with = [](const std::string& list) { return Strings{"equations=[" + list + "]"}; };
  expect_refused(
      ring(), {{with("'dt(u) = -grad(u)'"), "dt(u) is a scalar, but \"-grad(u)\" is a vector"},
               {with("'dt(u) = -grad(p) * typo', 'dt(p) = -div(u)'"), "unknown name 'typo'"},
               {with("'dt(heat) = -haet'"), "rename it to 'heat'"},
               {with("'dt(u) = v'"), "give it an equation: dt(v) = ..."},
               {with("'dt(u) = 1', 'u = 2'"), "'u' already has an equation"},
               {with("'u = 1'"), "no equation advances a field"},
               {with("'dt(u) == 1'"), "is not an equation"},
               {with("'= 1'"), "is not an equation"},
               {with("'dt(u) = '"), "the expression is empty"},
               {with("'dt(dt(u)) = -u'"), "\"dt(u) = u_t\" and \"dt(u_t) = ...\""},
               {with("'2 * dt(u) = 1'"), "must be dt(f) or f"},
               {with("'dt(u.x) = 1'"), "give the whole field one equation"},
               {with("'dt(u) = dt(v)', 'dt(v) = 1'"), "'dt' may stand only on the left"},
               {with("'dt(x) = 1'"), "'x' is already a coordinate"},
               {with("'dt(u) = a', 'a = b', 'b = c'") + Strings{"define.c=a"}, "a -> b -> c -> a"},
               {with("'dt(u) = a', 'a = u'") + Strings{"initial.a=1"}, "takes no initial value"},
               {{"initial.v=1"}, "'v' is not a field"},
               {{"define.idle=1"}, "neither defines nor uses"}});
}

TEST(Conditions, TheFirstThatHoldsApplies) {
  const GridSystem system =
      read(square() + Strings{"grid.accuracy=4", "define.slope=3", "boundary.default.u={value=7}",
                              "boundary.ymin.u=[{where='x < 0.2', value='1 + x'}, "
                              "{where='x < 0.6', gradient='slope * normal.y'}]"});
  const auto& conditions = system.typed[0].conditions;
  EXPECT_THAT(at(conditions[2], 0.125), ElementsAre(1, 0, 1.125));
  EXPECT_THAT(at(conditions[2], 0.5), ElementsAre(0, 1, -3));
  EXPECT_THAT(at(conditions[2], 0.9), ElementsAre(0, 0, 0));
  EXPECT_THAT(at(conditions[3]), ElementsAre(1, 0, 7));
}

TEST(Conditions, AVectorTakesThemByPart) {
  const GridSystem system =
      read(square() + Strings{"grid.accuracy=4", "initial.u=[0,0]", "boundary.default.u={value=0}",
                              "boundary.xmin.u={normal=2, tangential={gradient=[4,5]}}",
                              "boundary.xmax.u={normal='free'}", "boundary.ymax.u={x=1}"});
  const auto& along_x = system.typed[0].conditions;
  const auto& along_y = system.typed[1].conditions;
  EXPECT_THAT(at(along_x[0]), ElementsAre(1, 0, -2));
  EXPECT_THAT(at(along_y[0]), ElementsAre(0, 1, 5));
  EXPECT_THAT(at(along_x[1]), ElementsAre(0, 0, 0));
  EXPECT_THAT(at(along_y[1]), ElementsAre(1, 0, 0));
  EXPECT_THAT(at(along_x[3]), ElementsAre(1, 0, 1));
}

TEST(Conditions, ComeAfterThoseThatTheyUse) {
  const GridSystem system =
      read({"equations=['dt(a) = ddx(b)', 'dt(b) = ddx(a)', 'twice = 2 * b']",
            "boundary.default={a={value='twice'}, b={value='t'}}", "initial.a=5"});
  EXPECT_THAT(names_of(system.advanced), ElementsAre("b", "a"));
  EXPECT_EQ(system.typed[1].conditions[0].amount, 2 * field("b"));
  EXPECT_EQ(system.initial[1], 5);
}

TEST(Conditions, RefusesFaultyOnes) {
  expect_refused(
      {"boundary.default.u={value=0}"},
      {{{"boundary.xmin.u=1"}, "1 is not a condition"},
       {{"boundary.xmin.u={valeu=1}"}, "rename it to 'value'"},
       {{"boundary.xmin.u={value=1, gradient=0}"}, "cannot go with `value`"},
       {{"boundary.xmin.u={where='t > 1'}"}, "the condition is empty"},
       {{"boundary.xmin.u=[{value=1}, {gradient=0}]"}, "those after it never apply"},
       {{"boundary.xmin.u={normal=0}"}, "the condition of a scalar has no such key"},
       {{"boundary.xmin.u={value='ddx(u)'}"}, "depends on derivatives"},
       {{"boundary.xmin.u={value='q'}", "equations=['dt(u) = ddx(q)', 'q = ddx(u)']"},
        "uses 'q', which holds derivatives"},
       {{"boundary.default={u='free', a={value='b'}}", "equations=['dt(u) = b', 'a = u', 'b = a']"},
        "a -> b"},
       {{"boundary.xmin.v={value=0}"}, "'v' is not a field"},
       {{"boundary.left.u={value=0}"}, "no such boundary"},
       {{"boundary.ymin.u={value=0}"}, "a 1D grid has no such boundary"},
       {ring() + Strings{"boundary.xmin.u={value=0}"}, "x is periodic"},
       {square() + Strings{"initial.u=[0,0]", "boundary.xmin.u={value=1}"}, "a vector is needed"}});
}

Strings cahn_hilliard() {
  return {"equations=['dt(u) = laplacian(mu)', 'mu = u^3 - u - laplacian(u)']",
          "boundary.default.u={gradient=0}"};
}

TEST(Conditions, AreNeededWhereDerivativesCrossAFace) {
  const Strings sound{"equations=['dt(p) = -div(u)', 'dt(u) = -grad(p)']"};
  expect_refused(
      {}, {{{"boundary.xmin.u={value=0}"}, "'u' has no condition on xmax"},
           {{"equations=['dt(u) = v', 'dt(v) = laplacian(u)']", "boundary.default.v=free"},
            "'u' has no condition on xmin, though it is differentiated along x"},
           {sound + Strings{"boundary.default.p=free"}, "'u.x' has no condition"},
           {cahn_hilliard(), "'mu' has no condition on xmin"},
           {{"equations=['dt(u) = -laplacian(laplacian(u))']", "boundary.default.u={value=0}"},
            "name the inner term"}});

  for (const Strings& enough : std::vector<Strings>{
           {"equations=['dt(u) = -u / 5']"},
           square() + sound + Strings{"boundary.default={p='free', u={normal=0}}"},
           square() + Strings{"equations=['dt(u) = ddy(u)']", "boundary.ymin.u={value=0}",
                              "boundary.ymax.u=free"},
           {"equations=['dt(u) = -div(q)', 'q = -grad(u)']", "boundary.default.u={value=0}"},
           {"equations=['dt(u) = -laplacian(laplacian(u))']", "boundary.default.u=free"},
           cahn_hilliard() + Strings{"boundary.default.mu={gradient=0}"}}) {
    EXPECT_NO_THROW(read(enough)) << enough.back();
  }
}

// Which of the conditions on xmin are left to set the boundary point.
Strings set_on_xmin(const Strings& settings) {
  const GridSystem system = read(settings);
  Strings names;
  for (const auto* variables : {&system.advanced, &system.defined}) {
    for (const grids::Variable& variable : *variables) {
      const grids::Condition& condition = variable.conditions[0];
      if (condition.is_value != 0 || condition.is_gradient != 0)
        names.push_back(variable.field.field());
    }
  }
  return names;
}

TEST(Conditions, ActThroughTheFluxesWhereTheyCan) {
  const Strings sound{"equations=['dt(p) = -ddx(u)', 'dt(u) = -ddx(p)']"};
  for (const Strings& settings : std::vector<Strings>{
           {"boundary.default.u={gradient='-u'}", "grid.accuracy=4"},
           {"boundary.default.u={flux=3}"},
           {"boundary.default.u={gradient=1}", "equations=['dt(u) = laplacian(u^2) - ddx(u)']"},
           cahn_hilliard() + Strings{"boundary.default.mu={gradient=0}"},
           sound + Strings{"boundary.default={p={gradient=0}, u='free'}"},
           sound + Strings{"boundary.default={p={value='u * normal.x'}, u='free'}"}}) {
    EXPECT_THAT(set_on_xmin(settings), ElementsAre()) << settings.back();
  }
  EXPECT_THAT(set_on_xmin(sound + Strings{"boundary.default={p={value=0}, u='free'}"}),
              ElementsAre("p"));
  EXPECT_THAT(set_on_xmin(sound + Strings{"boundary.default={p={gradient=0}, u={gradient=0}}"}),
              ElementsAre("p", "u"));
  for (const char* setting : {"equations=['dt(u) = 1']", "boundary.xmin.u={gradient='-1e3 * u'}",
                              "equations=['dt(u) = ddx(x * ddx(u)) / x']"}) {
    EXPECT_THAT(set_on_xmin({"boundary.default.u={gradient=0}", setting}), ElementsAre("u"));
  }
}

TEST(Units, AreConvertedToSi) {
  const expression::Scope scope;
  for (const auto& [text, value] : std::vector<std::pair<std::string, double>>{
           {"1.2e-5 m^2/s", 1.2e-5}, {"36 km/h", 10},          {"2 cm^2", 2e-4},
           {"(2 cm)^2", 4e-4},       {"1 g / cm^3", 1000},     {"4.2 kJ/(kg K)", 4200},
           {"3 mPa s", 3e-3},        {"2 kN*mm", 2},           {"6 1/min", 0.1},
           {"6 min^-1", 0.1},        {"10µm", 1e-5},           {"2 day", 172800},
           {"5 mL", 5e-6},           {"2 bar / 4", 5e4},       {"4 cm^(1/2)", 0.4},
           {"sin(30 deg)", 0.5},     {"cos(60°)", 0.5},        {"20 °C + 5 K", 298.15},
           {"-5 degC", 268.15},      {"212 degF", 373.15},     {"2 W/(m degC)", 2},
           {"1/2 km", 5e-4},         {"2 km*min(3, 4)", 6000}, {"1 km/(2 * 5)", 100}}) {
    EXPECT_DOUBLE_EQ(scope.constant({.text = text}), value) << text;
  }
  EXPECT_EQ(scope.constant({.text = "7 cm"}), 0.07);
}

Strings warm_rod() {
  return {"equations=['dt(T) = alpha * laplacian(T) + heating * delta([L / 2])']",
          "define={alpha='12 mm^2/s', L='50 cm', heating='1 K m/min'}",
          "grid.max=['L']",
          "time.end=2 h",
          "initial.T=300 K + 10 K * sin(pi * x / L)",
          "boundary.xmin.T={value='20 degC'}",
          "boundary.xmax.T=[{where='t < 1 h', gradient='2 K/cm'}, {gradient=0}]",
          "monitors.excess=integral(T) / L - at(T, [0.25])"};
}

TEST(Units, AreCheckedEverywhere) {
  const GridSystem system = read(warm_rod());
  EXPECT_EQ(system.grid.axes[0].spacing, 0.0625);
  EXPECT_DOUBLE_EQ(value_at(*system.initial[0], 0.25), 310);
  EXPECT_THAT(at(system.advanced[0].conditions[0]), ElementsAre(1, 0, 293.15));

  expect_refused(
      warm_rod(),
      {{{"define.alpha=1 m/s"}, "\"alpha * laplacian(T)\" is in K/(m s), but \"heating * delta"},
       {{"define.alpha=1 m/s", "define.heating=0"}, "dt(T) is in K/s, but \"alpha * lap"},
       {{"initial.T=1 K * sin(x)"}, "\"x\" is in m, but must be a pure number, in \"sin(x)\""},
       {{"initial.T=1 K * besselj(0, x)"}, "\"x\" is in m, but must be a pure number"},
       {{"monitors.wrong=mean(T + mod(x, L))"}, "\"mod(x, L)\" is in m"},
       {{"initial.T=1 K * mod(x, 2) / L"}, "\"x\" is in m, but \"2\" is a pure number"},
       {{"boundary.xmin.T={value=300}"}, "T is in K, but \"300\" is a pure number"},
       {{"boundary.xmin.T={gradient='1 K'}"}, "the gradient of T is in K/m, but"},
       {{"boundary.xmin.T={where='t < 5', value=0}"}, "\"t\" is in s, but \"5\" is a pure number"},
       {{"monitors.wrong=mean(T) + 1 kPa"}, "\"1 kPa\" is in Pa"},
       {{"exact.T=1 m"}, "exact.T: T is in K"},
       {{"time.step=1 mm"}, "the key is in s, but \"1 mm\" is in m"},
       {{"time.wall_minutes=2 h"}, "the key is a pure number"},
       {{"initial.T=10 degC * x / L"}, "write a difference of temperatures in K"},
       {{"initial.T=20 degC + 5 degC"}, "added to another"},
       {{"initial.T=300 Kelvin"}, "it is not a unit"},
       {{"define.alpha=1 W/m K"}, "put the whole divisor in brackets"}});
}

TEST(Units, OfAFieldThatStartsFromZeroAreInferred) {
  const Strings wave =
      ring() + Strings{"equations=['dt(u) = v', 'dt(v) = c^2 * laplacian(u)']", "define.c=2 km/s"};
  EXPECT_NO_THROW(read(wave));
  expect_refused(wave, {{{"define.c=2 km"}, "dt(v) is in [u]/s^2"},
                        {{"initial.u=1 mm", "monitors.sum=mean(u + v)"}, "\"v\" is in m/s"}});
}

TEST(Units, NeverTakeThePlaceOfAName) {
  const Strings fields{"equations=['dt(m) = rate', 'dt(s) = 0', 'dt(h) = 0']"};
  const auto rate = [&](const std::string& text) {
    return read(fields + Strings{"define.rate=" + text}).advanced[0].formula;
  };
  EXPECT_EQ(rate("2 * m / s"), 2 * field("m") / field("s"));
  EXPECT_EQ(rate("2 /s"), 2 / field("s"));
  EXPECT_EQ(rate("9.81 N/kg^2 * h"), 9.81 * field("h"));
  EXPECT_EQ(rate("(2 km) / s"), 2000 / field("s"));
  EXPECT_EQ(rate("2 km s^-1"), 2000);
  EXPECT_EQ(rate("2 J/(kg s)"), 2);
  expect_refused(fields, {{{"define.rate=2 km / s"}, "s may be the unit or your own name"},
                          {{"define.rate=2 km*h"}, "h may be the unit or your own name"},
                          {{"define.rate=2 h"}, "put * before h to multiply"}});
}

}  // namespace
}  // namespace weft::equations
