// Kernel source and monitors: the two ways in which expressions meet fields.
#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "expression/limited_flux.hpp"
#include "expression/monitors.hpp"
#include "expression/program.hpp"

namespace weft::expression {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;

Scope plane() {
  Scope scope;
  scope.set_dimension(2);
  scope.add_field("int", Shape::scalar);
  scope.set_boundaries({"top"});
  return scope;
}

// Compiles the program and runs it at (0.25, 3) and time 7, with input k equal to 10 + k.
std::vector<double> run(const Program& program) {
  const std::string path = testing::TempDir() + "weft-program-" + std::to_string(getpid());
  std::ofstream(path + ".cpp") << "#include \"kernel/functions.hpp\"\nnamespace weft::kernel {\n"
                               << program.source << R"(}
    struct Site {
      double position(int axis) const { return axis == 0 ? 0.25 : 3; }
      double anchor(int axis) const { return position(axis); }
      double normal(int axis) const { return -axis; }
      double time() const { return 7; }
      double input(int k) const { return 10 + k; }
      double parameter(int k) const { return 100 + k; }
    };
    int main() {
      double out[weft::kernel::Program::outputs];
      weft::kernel::Program::evaluate(Site{}, out);
      for (double value : out) __builtin_printf("%.17g\n", value);
    })";
  const std::string command = "P='" + path + "'; c++ -std=c++20 -Wall -Wextra -Werror -I'" +
                              WEFT_SOURCE_DIR + R"(/src' "$P.cpp" -o "$P" && "$P" > "$P.txt")";
  EXPECT_EQ(std::system(command.c_str()), 0) << program.source;

  std::vector<double> values;
  std::ifstream output(path + ".txt");
  for (double value = 0; output >> value;) values.push_back(value);
  for (const char* ending : {"", ".cpp", ".txt"}) std::filesystem::remove(path + ending);
  return values;
}

TEST(Program, ComputesWhatTheHostDoes) {
  const Scope scope = plane();
  std::vector<Scalar> scalars;
  for (const char* text :
       {"0.1 + 0.2", "1e22", "-5e-324", "sin(x) - cos(x) / tan(x)", "asin(x) * acos(x) + atan(x)",
        "sinh(x) + cosh(y) * tanh(x)", "exp(x) + log(y) * sqrt(t)", "atan2(x, y) + erf(x)",
        "erfc(x) + mod(y, x) + besselj(2, x) + y1(y) + besseli(1, x) + besselk(0, y)",
        "abs(-y) * sign(-x) + floor(t / y)", "min(x, y) - max(x, t)", "x^y - y^-3",
        "(x < y) + 2 * (y <= 3) + 4 * (x == y) + 8 * (x != y)", "noise(4)",
        "if(x > 1, sqrt(-x), 2) + if(x > 1, 1 / 0, 3)"}) {
    scalars.push_back(scope.compile_internal(text).components[0]);
  }
  std::vector<double> expected(scalars.size());
  const HostFunction on_host(scalars);
  on_host({0.25, 3}, 7, expected);
  scalars.push_back(field("int") * normal(1) + parameter(2));
  expected.push_back(92);

  const std::vector<double> values = run(emit(scalars));
  ASSERT_THAT(values, Pointwise(DoubleEq(), expected));
  EXPECT_EQ(values[0], 0.1 + 0.2);
}

TEST(Program, ReadsEachInputOnceAndLeavesDerivativesToTheCaller) {
  const Scalar flux = field("rho") * parameter(1);
  const Program program = emit(std::array{field("p"), derivative(1, flux), field("p") * 2,
                                          derivative(1, field("rho") * parameter(1))});
  EXPECT_THAT(program.inputs, ElementsAre(field("p"), derivative(1, flux)));
  EXPECT_EQ(program.parameters, 2);
  EXPECT_FALSE(program.uses_anchor);
  EXPECT_THAT(run(program), ElementsAre(10, 11, 20, 11));
}

// Four points of weight 1/2: (0, 0), (1, 0), and on the boundary (2, 1) and (5, 1).
class FourPoints : public Evaluator {
 public:
  int probes = 0;

  Probe prepare_reduction(const std::vector<Scalar>& scalars, Reduction reduction,
                          const std::string& boundary) override {
    std::vector<Point> points{{2, 1}, {5, 1}};
    if (boundary.empty()) points.insert(points.end(), {{0, 0}, {1, 0}});
    return prepare(scalars, reduction, points);
  }

  Probe prepare_points(const std::vector<Scalar>& scalars, std::span<const Point> points,
                       const Place& place) override {
    const Point& point = points.front();  // Monitors ask for one at a time.
    if (point[0] > 5) throw InputError(place, "outside", "");
    return prepare(scalars, Reduction::mean, {point});
  }

 private:
  Probe prepare(const std::vector<Scalar>& scalars, Reduction reduction,
                const std::vector<Point>& points) {
    probes += 1;
    return [=](double time, std::span<const double> parameters) {
      std::vector<double> results;
      for (const Scalar& scalar : scalars) {
        const HostFunction function({&scalar, 1});
        std::vector<double> values(points.size());
        double sum = 0;
        for (std::size_t i = 0; i < points.size(); ++i) {
          function(points[i], time, {&values[i], 1}, parameters);
          sum += values[i];
        }
        const std::array reduced{sum / 2, sum / static_cast<double>(points.size()),
                                 std::ranges::max(values), std::ranges::min(values)};
        results.push_back(reduced[static_cast<int>(reduction)]);
      }
      return results;
    };
  }
};

using Entries = std::vector<std::pair<std::string, std::string>>;

Monitors monitors_of(const Entries& entries, Evaluator& evaluator) {
  Scope scope = plane();
  scope.set_traction(scope.compile_internal("[x, 10 * y]"));
  scope.define("centred", {.text = "x - mean(x)"});
  for (const auto& [name, text] : entries) scope.add_monitor(name, {text, {"case.toml", 4, name}});
  return {scope.compile_monitors(), evaluator};
}

TEST(Monitors, ShareProbesAndNameEachOther) {
  FourPoints evaluator;
  const Monitors monitors = monitors_of({{"ratio", "mean / top + t"},
                                         {"mean", "mean(x) + mean([x, y]).y"},
                                         {"top", "mean(y, 'top') / 2"},
                                         {"spread", "maximum(x * t) - minimum(x - 1)"},
                                         {"lift", "force('top').y + integral(x, 'top')"},
                                         {"probe", "at([x, y], [3, 4]).y + at(t, [3, 4])"}},
                                        evaluator);
  EXPECT_THAT(monitors.names(), ElementsAre("ratio", "mean", "top", "spread", "lift", "probe"));
  EXPECT_THAT(monitors.evaluate(2), ElementsAre(7, 2.5, 0.5, 11, 13.5, 6));
  EXPECT_EQ(evaluator.probes, 6);
}

TEST(Monitors, NestedReductionsAreTakenInnermostFirst) {
  FourPoints evaluator;
  const Monitors monitors = monitors_of({{"variance", "mean(centred^2)"},
                                         {"peak", "maximum(centred^2 / variance)"},
                                         {"offset", "at(x - integral(y), [3, 0])"}},
                                        evaluator);
  EXPECT_THAT(monitors.evaluate(0), ElementsAre(3.5, 9 / 3.5, 2));
  EXPECT_THAT(monitors_of({}, evaluator).evaluate(0), ElementsAre());
}

TEST(Monitors, MistakesAreNamed) {
  const std::vector<std::pair<Entries, std::string>> mistakes{
      {{{"a", "int"}}, "mean(int)"},
      {{{"a", "force('top')"}}, "is a vector, but a scalar is needed"},
      {{{"time", "1"}}, "column"},
      {{{"step", "1"}}, "column"},
      {{{"a,b", "1"}}, "column"},
      {{{"int", "1"}}, "already a field"},
      {{{"centred", "1"}}, "[define]"},
      {{{"a", "b"}, {"b", "a"}}, "a -> b -> a"},
      {{{"far", "at(x, [6, 0])"}}, "case.toml:4: far: outside"},
  };
  FourPoints evaluator;
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { return monitors_of(mistake.first, evaluator); },
                ThrowsMessage<InputError>(HasSubstr(mistake.second)));
  }
}

Expression compiled_whole(const Scope& scope, const std::string& text) {
  return scope.compile({.text = text}, {true, true, true, true, true, true});
}

// 0 to 1 along x, and periodic from -1 to 1 along y.
Scope small_grid() {
  Scope scope;
  scope.set_grid({{.min = 0, .spacing = 0.1, .points = 11},
                  {.min = -1, .spacing = 0.25, .points = 8, .periodic = true}});
  scope.add_field("q", Shape::scalar);
  return scope;
}

TEST(PointSource, KeepsItsDerivativesForTheGrid) {
  EXPECT_THAT(compiled_whole(small_grid(), "ddx(ddx(delta([0.3, t])))").components,
              ElementsAre(delta(0, 0.3, 2) * delta(1, current_time())));
}

TEST(PointSource, NeedsAGridAndAPointInIt) {
  Scope grid = small_grid();
  EXPECT_THAT(compiled_whole(grid, "spacing").components, ElementsAre(0.1, 0.25));
  grid.define("spacing", {.text = "3"});
  EXPECT_THAT(compiled_whole(grid, "spacing").components, ElementsAre(3));

  const auto refusal = [](const char* words) {
    return ThrowsMessage<InputError>(HasSubstr(words));
  };
  EXPECT_THAT([&] { compiled_whole(grid, "delta([0.5, 1.1])"); }, refusal("its y is 1.1"));
  EXPECT_THAT([&] { compiled_whole(grid, "delta([x - 0.5, y])"); }, refusal("varies in space"));
  EXPECT_THAT([&] { compiled_whole(grid, "delta(0.5)"); }, refusal("takes one point"));
  EXPECT_THAT([] { compiled_whole(plane(), "delta([0, 0])"); }, refusal("only on a grid"));
  EXPECT_THAT([] { compiled_whole(plane(), "spacing.x"); }, refusal("only on a grid"));
}

TEST(LimitedForms, TakeEachAxisWithItsOwnSpeed) {
  const Scope grid = small_grid();
  const Scalar q = field("q");
  EXPECT_THAT(compiled_whole(grid, "limited_div([q * q, q], q, [3, -2])").components,
              ElementsAre(limited_flux(0, q * q, q, 3) + limited_flux(1, q, q, -2)));
  EXPECT_THAT(compiled_whole(grid, "limited_advect([0, -2], q)").components,
              ElementsAre(-2 * limited_derivative(1, q, -2)));
  EXPECT_THAT([&] { compiled_whole(grid, "limited_div(q, q, 1)"); },
              ThrowsMessage<InputError>(HasSubstr("a vector as its flux")));
}

}  // namespace
}  // namespace weft::expression
