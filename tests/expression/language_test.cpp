// What expressions mean, and how mistakes in them are reported.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "expression/hints.hpp"
#include "expression/host_function.hpp"
#include "expression/scope.hpp"

namespace weft::expression {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;

constexpr Allowed anything{true, true, true, true, true, true};

Formula typed(const std::string& text, int line = 9) { return {text, {"case.toml", line, "key"}}; }

auto refused_with(const std::string& words) { return ThrowsMessage<InputError>(HasSubstr(words)); }

Scope flow_scope(int dimension) {
  Scope scope;
  scope.set_dimension(dimension);
  scope.add_field("u", Shape::vector);
  scope.add_field("p", Shape::scalar);
  scope.set_boundaries({"inlet", "wall"});
  return scope;
}

std::vector<Scalar> compiled(const Scope& scope, const std::string& text) {
  return scope.compile(typed(text), anything).components;
}

std::vector<double> values_of(const std::string& text, int dimension,
                              const Point& point = {2, 3, 5}) {
  const std::vector<Scalar> components = compiled(flow_scope(dimension), text);
  const HostFunction function(components);
  std::vector<double> values(components.size());
  function(point, 7, values);
  return values;
}

using Examples = std::vector<std::pair<std::string, std::vector<double>>>;

void expect_values(int dimension, const Examples& examples) {
  for (const auto& [text, expected] : examples) {
    EXPECT_THAT(values_of(text, dimension), Pointwise(DoubleNear(1e-13), expected)) << text;
  }
}

TEST(Language, ArithmeticAtX2Y3Z5T7) {
  expect_values(3, {{"1 + 2 * 3 - 4 / 8", {6.5}},
                    {"[1/2, 8 - 3 - 2, 8 / 4 / 2]", {0.5, 3, 1}},
                    {"[-x^2, 2^3^2, x**-2]", {-4, 512, 0.25}},
                    {"[.5 + 1. + 1e-1, y^x, (-x)^3]", {1.6, 9, -8}},
                    {"[1 < x < 3, 1 < z < 3, 5 >= z > y != x]", {1, 0, 1}},
                    {"[not x == 2, x and y, x < 0 and y < 0 or z <= 5]", {0, 1, 1}},
                    {"if(x < 0, sqrt(-x), t)", {7}},
                    {"[min(z, x, y), max(x, t), sign(-x) * floor(z / x)]", {2, 7, -2}},
                    {"[atan2(x, -x) / pi, log(exp(y)), abs(-z)]", {0.75, 3, 5}},
                    {"x\u00A0\u2212\u2009y", {-1}}});
}

TEST(Language, VectorsAndTensors) {
  expect_values(2, {{"2 * [x, y] / 4 - [1, 0]", {0, 1.5}},
                    {"dot([[1, 2], [3, 4]], [x, y])", {8, 18}},
                    {"dot([x, y], [[1, 2], [3, 4]])", {11, 16}},
                    {"dot([[1, 2], [3, 4]], [[0, 1], [x, 0]])", {4, 1, 8, 3}},
                    {"transpose(outer([1, 2], [x, y])) + identity()", {3, 4, 3, 7}},
                    {"[[[1, 2], [3, 4]].xy, trace([[1, 2], [3, 4]])]", {2, 5}},
                    {"[[1, 2], [3, 4]].y", {3, 4}},
                    {"[norm([y, 4]), cross([1, 2], [x, y])]", {5, -1}},
                    {"if(x > y, [1, 2], [3, 4])", {3, 4}}});
  expect_values(3, {{"cross([1, 2, 3], [x, y, z])", {1, 1, -1}}});
}

TEST(Language, DerivativesOfFormulasAreExact) {
  expect_values(1, {{"div(grad(x^3))", {12}}});
  expect_values(2, {{"grad([x * y, y^2])", {3, 2, 0, 6}},
                    {"div([[x, x * y], [0, y^2]])", {3, 6}},
                    {"curl([-y, x])", {2}},
                    {"curl(x * y)", {2, -3}},
                    {"advect([1, 10], [x * y, x])", {23, 1}}});
  expect_values(3, {{"curl([y * z, x^2, x * y * t])", {14, -18, -1}},
                    {"laplacian(x^2 * y + z^3) + ddz(ddy(y * z))", {37}}});
}

TEST(Language, EveryFunctionsDerivativeMatchesADifference) {
  for (const std::string f : {"sin(x^2)",
                              "cos(x)",
                              "tan(x)",
                              "asin(x)",
                              "acos(x)",
                              "atan(x)",
                              "atan2(x, 1 - x)",
                              "sinh(x)",
                              "cosh(x)",
                              "tanh(x)",
                              "exp(-x)",
                              "log(x)",
                              "sqrt(x)",
                              "abs(-x)",
                              "erf(x)",
                              "erfc(2 * x)",
                              "mod(x^2, x / 2)",
                              "j0(3 * x) + y1(x)",
                              "besseli(-2, x) + besselk(1, 2 * x)",
                              "sign(x) + floor(x)",
                              "min(x, x^2)",
                              "max(x, x^2)",
                              "x^x",
                              "(-x)^20",
                              "x / (1 + x)",
                              "if(x > 1, sqrt(x - 1), x^2)"}) {
    const auto at = [](const std::string& text, double x) { return values_of(text, 1, {x})[0]; };
    EXPECT_NEAR(at("ddx(" + f + ")", 0.6), (at(f, 0.6 + 1e-6) - at(f, 0.6 - 1e-6)) / 2e-6, 1e-8)
        << f;
  }
}

TEST(Language, DerivativesOfFieldsStayAsWritten) {
  const Scope scope = flow_scope(2);
  const Scalar p = field("p");
  const Scalar u = field("u", 0);
  const Scalar v = field("u", 1);
  EXPECT_THAT(compiled(scope, "div(p * u)"),
              ElementsAre(flux_derivative(0, u * p) + flux_derivative(1, v * p)));
  EXPECT_THAT(compiled(scope, "grad(u).xy"), ElementsAre(derivative(1, u)));
  EXPECT_THAT(compiled(scope, "dot([0, 1], grad(p))"), ElementsAre(derivative(1, p)));
  EXPECT_THAT(compiled(scope, "laplacian(p)"),
              ElementsAre(second_derivative(0, p) + second_derivative(1, p)));
  EXPECT_THAT(compiled(scope, "advect([1, 0], p)"), ElementsAre(upwind_derivative(0, p, 1)));
  EXPECT_EQ(second_derivative(1, p).argument(), derivative(1, p));
  EXPECT_NE(second_derivative(1, p), derivative(1, derivative(1, p)));
  EXPECT_TRUE(compiled(scope, "ddx(noise(1))")[0].is_derivative());
  EXPECT_EQ(compiled(scope, "t * ddx(p)")[0].depends_on(),
            (Variables{.time = true, .fields = true, .derivatives = true}));
}

TEST(Language, SimplifyingHidesNoNan) {
  EXPECT_THAT(values_of("[0 * sqrt(-x), min(1, sqrt(-x)), max(sqrt(-x), 1)]", 3),
              testing::Each(testing::IsNan()));
}

TEST(Language, NoiseIsUniformAndBlindToRounding) {
  const HostFunction noise(compiled(flow_scope(2), "[noise(1), noise(2)]"));
  const auto at = [&](double x, double y) {
    std::array<double, 2> values{};
    noise({x, y}, 0, values);
    return values;
  };
  constexpr int count = 40000;
  std::array<double, 4> means{};
  for (int i = 0; i < count; ++i) {
    const auto [a, b] = at(0.01 * i, 1);
    ASSERT_LE(std::abs(a), 1);
    const std::array terms{a, a * a - 1.0 / 3, a * b, a * at(0.01 * (i + 1), 1)[0]};
    for (std::size_t k = 0; k < terms.size(); ++k) means[k] += terms[k] / count;
  }
  EXPECT_THAT(means, testing::Each(DoubleNear(0, 0.012)));  // Four standard deviations.
  EXPECT_EQ(at(0.1 + 0.2, -0.0), at(0.3, 0));
  EXPECT_EQ(at(std::nextafter(1.0, 0), 1e-17), at(1, 0));
  EXPECT_NE(at(1, 2), at(2, 1));
}

TEST(Language, MistakesAreNamed) {
  const Scope scope = flow_scope(2);
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"1 / (p", "case.toml:9: key: \"1 / (p\" ends too soon\n  fix: close"},
      {"", "empty"},
      {"2 x", "unexpected 'x' after \"2\"\n  fix: put an operator"},
      {"x)", "unexpected ')'"},
      {"u[0]", "as in u.x"},
      {"x = 1", "write =="},
      {"x²", "x^2"},
      {"2 × x", "U+00D7"},
      {"1e999", "out of range"},
      {"1 / 0", "not finite"},
      {std::string(1000, '('), "nested too deeply"},
      {"besselj(0.5, x)", "not a whole constant"},
      {"besselk(x, 1)", "not a whole constant"},
      {"besseli(x)", "write besseli(n, x)"},
      {"p(1 + x)", "p * (...)"},
      {"atan2(x)", "write atan2(y, x)"},
      {"max(p)", "maximum(e)"},
      {"z", "a 2D case has no coordinate z"},
      {"ddz(p)", "a 2D case has no z"},
      {"u.z", "a 2D vector has no component 'z'"},
      {"p.x", "a scalar has no components"},
      {"[1, 0, 0]", "3 components, but the case is 2D"},
      {"[u, 1]", "neither a vector nor"},
      {"2 * (u + 1)", "'+' cannot take a vector and a scalar, in \"u + 1\""},
      {"u * grad(u)", "a vector and a tensor"},
      {"1 / u", "a scalar and a vector"},
      {"sin(u)", "'sin' cannot take a vector"},
      {"div(p)", "'div' cannot take a scalar"},
      {"grad(grad(u))", "'grad' cannot take a tensor"},
      {"if(x, u, p)", "both branches"},
      {"noise(x)", "seed"},
      {"div(normal)", "no derivative"},
      {"mean(normal.x)", "only on a boundary"},
      {"mean(p, 'walls')", "use one of: inlet, wall"},
      {"mean(p, wall)", "put it in quotes"},
      {"maximum(u)", "cannot take a vector"},
      {"at(p, [t, 0])", "not a constant"},
      {"force('wall')", "no 'force'"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { return compiled(scope, mistake.first); }, refused_with(mistake.second));
  }
  EXPECT_THAT([&] { return scope.compile(typed("0"), Shape::vector, {}); },
              refused_with("is a scalar, but a vector is needed"));
  EXPECT_THAT([&] { return scope.compile(typed("x * p"), {.position = true}); },
              refused_with("depends on fields"));
}

TEST(Language, HintsKeepTheMeaning) {
  Scope scope = flow_scope(2);
  for (const char* name : {"T1", "heat", "sigma_xy", "nu", "y0"}) scope.define(name, typed("1"));
  const std::vector<std::pair<std::vector<std::string>, std::string>> hints{
      {{"srqt(x)", "Sqrt(x)"}, "rename it to 'sqrt'"},
      {{"laplacain(p)", "laplcian(p)"}, "rename it to 'laplacian'"},
      {{"erfi(x)", "erfinv(x)", "sqr(x)", "besselh(0, x)", "lambda1(u)", "plaplacian(p)",
        "dddx(p)"},
       "use one of"},
      {{"d2dx2(p)", "dxx(p)", "ddxx(p)", "d2x(p)", "d2_dx2(p)"}, "write ddx(ddx(f))"},
      {{"dx(p)", "d_dx(p)"}, "write ddx(f)"},
      {{"d3dxdy2(p)"}, "write ddx(ddy(ddy(f)))"},
      {{"ddt(p)", "d2dt2(p)"}, "a derivative in time"},
      {{"bilaplacian(p)"}, "write laplacian(laplacian(f))"},
      {{"Delta(p)"}, "write laplacian(f)"},
      {{"sinc(x)"}, "write if(x == 0"},
      {{"haet"}, "rename it to 'heat', or add it"},
      {{"T2", "T", "P", "Nu", "sigma_yx", "head", "j0"}, "add it under [define]"},
      {{"y0(1 + x)"}, "write y0 * (...) to multiply, or bessely(0"},
  };
  for (const auto& [texts, fix] : hints) {
    for (const std::string& text : texts)
      EXPECT_THAT([&] { return compiled(scope, text); }, refused_with("fix: " + fix)) << text;
  }
}

TEST(Language, TheSpellingsThatHintsGiveAreEquivalent) {
  const double x = 2.6;
  const std::vector<std::pair<std::string, double>> functions{{"ln", std::log(x)},
                                                              {"log10", std::log10(x)},
                                                              {"log2", std::log2(x)},
                                                              {"log1p", std::log1p(x)},
                                                              {"exp2", std::exp2(x)},
                                                              {"expm1", std::expm1(x)},
                                                              {"cbrt", std::cbrt(x)},
                                                              {"cot", 1 / std::tan(x)},
                                                              {"sech", 1 / std::cosh(x)},
                                                              {"asinh", std::asinh(x)},
                                                              {"acosh", std::acosh(x)},
                                                              {"ceil", 3},
                                                              {"round", 3},
                                                              {"trunc", 2}};
  for (const auto& [name, value] : functions) {
    const std::string spelling = hint_for_function(name, {}).substr(std::size("write"));
    EXPECT_NEAR(values_of(spelling, 1, {x})[0], value, 1e-13) << name;
  }
}

TEST(Scope, ConstantsNeedNoDimensionAndNoOrder) {
  Scope scope;
  scope.define("corner", typed("θ * [1, norm]"));
  scope.define("θ", typed("-pi"));
  scope.define("norm", typed("norm([3, 4])"));
  scope.define("later", typed("p + z"));
  EXPECT_THAT(scope.constants(typed("corner")),
              ElementsAre(-std::numbers::pi, -5 * std::numbers::pi));
  EXPECT_THAT(scope.definitions_used_by(std::array{typed("corner.x")}),
              ElementsAre("corner", "norm", "θ"));
  EXPECT_THAT([&] { return scope.constant(typed("2 * x")); }, refused_with("give a constant"));
  EXPECT_THAT([&] { return scope.constant(typed("dot(corner, [1, 2, 3])")); },
              refused_with("2 and 3 components"));
}

TEST(Scope, FaultsAreReportedAtTheirDefinition) {
  Scope scope = flow_scope(2);
  scope.define("start", typed("a", 1));
  scope.define("a", typed("b + 1", 2));
  scope.define("b", typed("c", 3));
  scope.define("c", typed("2 * a", 4));
  scope.define("deep", typed("z", 5));
  EXPECT_THAT([&] { scope.check_definitions(); },
              refused_with(":2: key: 'a' is defined in terms of itself: a -> b -> c -> a"));
  EXPECT_THAT([&] { return compiled(scope, "deep"); }, refused_with("case.toml:5:"));
  EXPECT_THAT([&] { scope.add_field("b", Shape::scalar); },
              refused_with(":3: key: 'b' is already"));
  for (const std::string name : {"x", "z", "t", "pi", "normal", "and", "p", "a", "my-name"}) {
    EXPECT_THAT([&] { scope.define(name, typed("1")); }, refused_with("'" + name + "'"));
  }
}

TEST(Scope, SolversTextIgnoresTheUsersNames) {
  Scope scope = flow_scope(2);
  scope.define("nu", typed("100"));
  scope.define("grad", typed("1"));
  EXPECT_THAT(scope.compile_internal("nu * grad(p).x", {{"nu", {Shape::scalar, {2}}}}).components,
              ElementsAre(2 * derivative(0, field("p"))));
}

TEST(Scope, SharedDefinitionsCostLinearTime) {
  Scope scope = flow_scope(1);
  scope.define("a0", typed("x"));
  for (int i = 1; i <= 200; ++i) {
    const std::string before = "a" + std::to_string(i - 1);
    scope.define("a" + std::to_string(i), {.text = "(" + before + " + " + before + ") / 2"});
  }
  EXPECT_EQ(compiled(scope, "a200"), compiled(scope, "a200"));
  EXPECT_THAT(compiled(scope, "ddx(a200)"), ElementsAre(Scalar(1)));
}

}  // namespace
}  // namespace weft::expression
