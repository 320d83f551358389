#include <gtest/gtest.h>

#include "simulation/case/case_file.hpp"
#include "solvers/incompressible/incompressible.hpp"
#include "solvers/incompressible/stepper.hpp"

namespace weft::incompressible {
namespace {

// Conditions that no kind in the table makes yet, on the top of a channel that starts at rest.
class AnyConditionOnRanks : public testing::Test {
 protected:
  // The largest error of the steady flow.
  double error_from(const expression::Scalar& u, const expression::Scalar& v) {
    const Context context{domain.space(), domain.algebra(), domain.evaluator(), problem};
    Flow flow(domain, problem);
    Stepper stepper(context, flow, input["time"]);
    stepper.prepare(0);
    for (int step = 0; step < 400; ++step)
      EXPECT_TRUE(stepper.advance({.size = 0.05, .count = 1, .since_origin = step}));
    const auto distance = [](const expression::Scalar& value, int c) {
      return combine(expression::Operation::abs, {expression::field("u", c) - value});
    };
    return domain.evaluator().prepare_reduction({distance(u, 0) + distance(v, 1)},
                                                expression::Reduction::maximum, "")(0, {})[0];
  }

  Engine engine{Communicator::world(), {.device = "cpu", .tuning = {.measure = false}}};
  LoadedCase loaded = load_case({.text = R"toml(solver = "incompressible"
mesh = { min = [0, 0], max = [1, 1], elements = [3, 3], periodic = ["x"], order = 6 }
fluid.viscosity = 0.5
boundary = { ymin.type = "wall", ymax.type = "symmetry" }
time = { end = 20, step = 0.05 }
)toml"},
                                std::array{incompressible_solver()}, engine.ranks);
  input::Case& input = loaded.input;
  OnElements domain{input, engine, Continuity::continuous, [](int, int) { return 1.0; }};
  NamedFields fields = declare_fields(input);
  Problem problem = read_problem(input, domain.mesh().boundary_names);
  Condition& top = *std::ranges::find(problem.conditions, "ymax", &Condition::name);
  Condition& bottom = *std::ranges::find(problem.conditions, "ymin", &Condition::name);
};

TEST_F(AnyConditionOnRanks, ALoadActsOnThePartThatIsNotHeld) {
  top.load = {{0.1, 7}};
  EXPECT_LT(error_from(0.2 * expression::position(1), 0), 1e-7);
}

TEST_F(AnyConditionOnRanks, AVelocityCountsOnlyInThePartThatIsHeld) {
  bottom.velocity = {{0.3, 0.1}};
  top.velocity = {{7, 0.1}};
  EXPECT_LT(error_from(0.3, 0.1), 1e-7);
}

}  // namespace
}  // namespace weft::incompressible
