// Random expressions mean what arithmetic says, and oversized ones are refused.
#include "support/properties.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "base/limits.hpp"
#include "expression/host_function.hpp"
#include "expression/scope.hpp"

namespace weft::expression {
namespace {

using test::between;
using test::expect_property;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Point place{0.7, -1.3, 0.4};

// A text with no more brackets than precedence needs, with its value and its slope along x.
struct Known {
  std::string text;
  int precedence;
  double value;
  double slope;

  [[nodiscard]] std::string within(int least) const {
    return precedence < least ? fmt::format("({})", text) : text;
  }
};

Known random_expression(int depth) {
  const int kind = *between(0, depth == 0 ? 1 : 10);
  if (kind == 0) {
    const double number = *between(1, 40) / 8.0;
    return {fmt::format("{}", number), 9, number, 0};
  }
  if (kind == 1) {
    const int axis = *between(0, 2);
    return {std::string(1, "xyz"[axis]), 9, place[axis], axis == 0 ? 1.0 : 0.0};
  }
  const Known a = random_expression(depth - 1);
  const Known b = random_expression(depth - 1);
  const double divisor = 2 + std::sin(b.value);
  switch (kind) {
      // clang-format off
    case 2: return {a.within(1) + " + " + b.within(2), 1, a.value + b.value, a.slope + b.slope};
    case 3: return {a.within(1) + " - " + b.within(2), 1, a.value - b.value, a.slope - b.slope};
    case 4: return {a.within(2) + " * " + b.within(3), 2, a.value * b.value,
                    a.slope * b.value + a.value * b.slope};
    case 5: return {fmt::format("{} / (2 + sin({}))", a.within(2), b.text), 2, a.value / divisor,
                    (a.slope - a.value / divisor * std::cos(b.value) * b.slope) / divisor};
    case 6: return {fmt::format("-{}", a.within(3)), 3, -a.value, -a.slope};
    case 7: return {a.within(5) + "^2", 4, a.value * a.value, 2 * a.value * a.slope};
    case 8: return {fmt::format("atan({})", a.text), 9, std::atan(a.value),
                    a.slope / (1 + a.value * a.value)};
    case 9: return {fmt::format("if(y < 0.1 < z and not x > 1, {}, {})", a.text, b.text), 9,
                    a.value, a.slope};
    default: return {fmt::format("dot([{}, 1, 0], [2, {}, x])", a.text, b.text), 9,
                     2 * a.value + b.value, 2 * a.slope + b.slope};
      // clang-format on
  }
}

double value_of(const std::string& text, Scope scope = {}) {
  scope.set_dimension(3);
  const HostFunction function(scope.compile({text}, Shape::scalar, {.position = true}).components);
  double value = 0;
  function(place, 0, {&value, 1});
  return value;
}

bool are_close(double a, double b) { return std::abs(a - b) <= 1e-8 * (1 + std::abs(b)); }

TEST(AnyExpression, HasItsValueAndItsDerivative) {
  expect_property(2000, [] {
    const Known known = random_expression(4);
    RC_LOG(known.text);
    RC_ASSERT(are_close(value_of(known.text), known.value));
    RC_ASSERT(are_close(value_of(fmt::format("ddx({})", known.text)), known.slope));
  });
}

TEST(AnyExpression, KeepsItsBitsWhenDefinedByNameOrTypeset) {
  expect_property(500, [] {
    const Known known = random_expression(4);
    std::string typeset;
    for (const char letter : known.text) {
      typeset += letter == '-' ? "\u2212" : (letter == ' ' ? "\u00A0" : std::string(1, letter));
    }
    Scope scope;
    scope.define("part", {typeset});
    RC_ASSERT(value_of("3 * part", scope) == value_of(fmt::format("3 * ({})", known.text)));
  });
}

TEST(AnyExpression, ObeysTheIdentitiesOfVectorCalculus) {
  expect_property(200, [] {
    Scope scope;
    for (const char* name : {"f", "g", "h"}) scope.define(name, {random_expression(3).text});
    RC_ASSERT(std::abs(value_of("div(curl([f, g, h]))", scope)) < 1e-7);
    RC_ASSERT(value_of("norm(curl(grad(f)))", scope) < 1e-7);
    RC_ASSERT(are_close(value_of("laplacian(g)", scope), value_of("trace(grad(grad(g)))", scope)));
  });
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  for (std::size_t i = 0; i < count; ++i) all += text;
  return all;
}

auto refused_for(const std::string& words) { return ThrowsMessage<InputError>(HasSubstr(words)); }

TEST(Limits, LeaveRoomForALongSeries) {
  const int terms = limits::chained_operations - 1;
  EXPECT_NEAR(value_of(repeated("x + ", terms) + "0"), terms * place[0], 1e-6);
}

TEST(Limits, RefuseTextsThatAreTooLongOrTooDeep) {
  const std::vector<std::pair<std::string, std::string>> texts{
      {repeated(" ", limits::expression_bytes) + "x", "longer than"},
      {repeated("(", 50'000) + "x" + repeated(")", 50'000), "nested too deeply"},
      {repeated("-", 50'000) + "x", "nested too deeply"},
      {repeated("x+", 50'000) + "x", "chains more"},
      {repeated("x<", 50'000) + "x", "chains more"},
      {fmt::format("min({}x)", repeated("x,", 50'000)), "chains more"},
      {fmt::format("x{}", repeated(".x", 50'000)), "chains more"},
      {repeated("0 < (", 100) + "x" + repeated(") < 1", 100), "written out"}};
  for (const auto& example : texts) {
    EXPECT_THAT([&] { value_of(example.first); }, refused_for(example.second))
        << example.first.substr(0, 20);
  }
}

TEST(Limits, SlowlyRefuseDerivativesThatGrowWithoutBound) {
  const std::string text =
      repeated("laplacian(", 100) + "sin(x * y * exp(z * x))" + repeated(")", 100);
  EXPECT_THAT([&] { value_of(text); }, refused_for("written out"));
}

TEST(Limits, HoldThroughDefinitionsInEitherOrder) {
  for (const bool forwards : {true, false}) {
    Scope scope;
    constexpr int count = 9000;
    for (int i = 0; i < count; ++i) {
      const int number = forwards ? i : count - 1 - i;
      scope.define(fmt::format("a{}", number),
                   {number == 0 ? "x" : fmt::format("sin(a{})", number - 1)});
    }
    EXPECT_THAT([&] { scope.check_definitions(); }, refused_for("chains more"));
  }
}

TEST(Limits, CountWhatDefinitionsShareOnce) {
  Scope scope;
  scope.define("a0", {"x"});
  for (int i = 1; i <= 200; ++i)
    scope.define(fmt::format("a{}", i), {fmt::format("(a{0} + a{0}) / 2", i - 1)});
  EXPECT_EQ(value_of("a200", scope), place[0]);
}

}  // namespace
}  // namespace weft::expression
