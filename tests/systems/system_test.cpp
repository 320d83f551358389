#include "systems/equations/system.hpp"

#include <gmock/gmock.h>

#include "input/toml.hpp"

namespace weft::equations {
namespace {

input::Case case_of(const std::string& text) {
  input::Case input(input::parse_toml(text, "case.toml"), system_keys());
  input.scope().set_dimension(2);
  return input;
}

TEST(System, TakesAnyBoundariesByTheirNames) {
  input::Case input = case_of(R"toml(
equations = ["w = 2 * T", "dt(T) = laplacian(w)"]
initial.T = "x + t"
boundary.cylinder.T = { gradient = "normal.x - w" }
boundary.default.T = { value = 3 }
)toml");
  const System system(input, std::vector<Boundary>{{"inlet"}, {"cylinder"}});
  ASSERT_EQ(system.unknowns.size(), 2);
  const Unknown& temperature = system.unknowns.front();
  EXPECT_EQ(temperature.name, "T");
  EXPECT_EQ(temperature.initial, expression::position(0));
  EXPECT_EQ(temperature.conditions[0].is_value, 1);
  EXPECT_EQ(temperature.conditions[0].amount, 3);
  EXPECT_EQ(temperature.conditions[1].is_gradient, 1);
  EXPECT_EQ(temperature.conditions[1].amount, expression::normal(0) - 2 * temperature.field);
  EXPECT_EQ(system.descriptions[0], "boundary inlet: T = { value = 3 }");
}

TEST(System, RefusesANameThatIsNoBoundary) {
  input::Case input = case_of("equations = ['dt(T) = 1']\nboundary.inlets.T = { value = 3 }");
  EXPECT_THAT([&] { System(input, std::vector<Boundary>{{"inlet"}}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("'inlet'")));
}

}  // namespace
}  // namespace weft::equations
