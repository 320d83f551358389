// Runs cases as another program would.
#include <numeric>

#include "api/cases.hpp"
#include "formats/hdf5/checkpoint.hpp"
#include "formats/scratch.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using OwnRun = ScratchTest;

auto bad_input(const std::string& words) { return ThrowsMessage<BadInput>(HasSubstr(words)); }

TEST_F(OwnRun, IsBuiltKeyByKeyAndStepsToItsEnd) {
  Case decay;
  decay.set("solver", "equations").set("equations", "['dt(f) = -f']").set("initial.f", 2);
  decay.set("grid", "{ min = [0], max = [1], points = [8], periodic = ['x'] }");
  decay.set("time.end", 1).set("time.step", 0.01);
  weft::Run run(decay, on_one_thread());
  EXPECT_TRUE(run.advance(30));
  EXPECT_EQ(run.step(), 30);
  EXPECT_NEAR(run.measure("mean(f)"), 2 * std::exp(-0.3), 1e-9);
  EXPECT_FALSE(run.advance(70));
  EXPECT_FALSE(run.advance());
  EXPECT_EQ(run.time(), 1);
  EXPECT_FALSE(fs::exists("case.out"));
}

TEST_F(OwnRun, ReadsExpressionsInTheOrderOfItsPoints) {
  for (const Case& what : {heat_case(), flow_case()}) {
    weft::Run run(what, on_one_thread());
    std::vector<std::int64_t> all(run.positions().size());
    std::iota(all.begin(), all.end(), 0);
    EXPECT_EQ(run.point_numbers(), all);
    EXPECT_GT(run.positions()[1][0], 0);
    EXPECT_EQ(run.positions()[1][1], 0);
    std::vector<double> expected;
    for (const auto& [x, y, z] : run.positions())
      expected.insert(expected.end(), {std::sin(x), std::cos(y)});
    EXPECT_LT(largest_difference(run.read("[sin(x), cos(y)]"), expected), 1e-14);
  }
}

// Writing a field is as good as starting from it, and writing it back changes nothing.
void expect_writing_works(Case what, const std::string& field, const std::string& other,
                          const char* device = "cpu") {
  const Options options = on_one_thread({.device = device});
  weft::Run written(what, options);
  written.write(field, written.read(other));
  weft::Run started(what.set("initial." + field, other), options);
  written.advance(5);
  written.write(field, written.read(field));
  written.finish();
  started.finish();
  EXPECT_LT(largest_difference(written.read(field), started.read(field)), 1e-10) << field;
}

TEST_F(OwnRun, WritesTheFieldsOfAGrid) {
  expect_writing_works(heat_case(), "T", "cos(2 * x) + sin(y)");
  expect_writing_works(heat_case(), "T", "cos(2 * x) + sin(y)", "emulated");
}

TEST_F(OwnRun, WritesTheFieldsOfAFlow) {
  expect_writing_works(flow_case(), "u", "[sin(y), 0.5]");
  expect_writing_works(flow_case(), "dye", "sin(x + y)");

  weft::Run run(flow_case(), on_one_thread());
  run.advance(5);
  run.write("dye", run.read("dye + 1"));
  run.finish();
  EXPECT_NEAR(run.measure("mean(dye)"), 1, 1e-6);
}

TEST_F(OwnRun, WritesTheFieldsOfAGas) {
  Case gas = Case::from_file(WEFT_SOURCE_DIR "/examples/gas-vortex/gas-vortex.toml");
  gas.set("mesh.elements", "[4, 4]").set("time.steps", 10).set("time.step", 1e-3);
  expect_writing_works(gas, "p", "20 + sin(pi * x / 5)");
  weft::Run run(gas, on_one_thread());
  const std::vector<double> before = run.read("rho");
  EXPECT_THAT([&] { run.write("rho", run.read("-rho")); }, bad_input("rho"));
  EXPECT_EQ(run.read("rho"), before);
}

TEST_F(OwnRun, ReadsAUniverseButCannotWriteIt) {
  Case universe = Case::from_file(WEFT_SOURCE_DIR "/examples/universe/universe.ini");
  weft::Run run(universe.set("Ngrid", 16), on_one_thread());
  const double early = run.measure("maximum(T00)");
  run.finish();
  const std::vector<double> energy = run.read("T00");
  EXPECT_EQ(energy.size(), 16U * 16 * 16);
  EXPECT_EQ(std::ranges::max(energy), run.measure("maximum(T00)"));
  EXPECT_GT(std::ranges::max(energy), 1.5 * early);
  EXPECT_THAT([&] { run.write("T00", energy); }, bad_input("particles"));
}

TEST_F(OwnRun, CallsBackBeforeOutputsAndRestartsToTheSameBits) {
  if (!has_hdf5()) GTEST_SKIP();
  std::vector<std::int64_t> called;
  const auto stir = [&](weft::Run& run) {
    called.push_back(run.step());
    run.write("T", run.read("T + 0.1 * cos(x)"));
  };
  weft::Run whole(heat_case(), on_one_thread());
  whole.every(4, stir);
  whole.finish();
  EXPECT_THAT(called, ElementsAre(4, 8, 12, 16, 20));

  weft::Run first(heat_case(), on_one_thread({.output = folder}));
  first.every(4, stir);
  first.every(8, [](weft::Run& run) { run.stop(); });
  weft::Run moved = std::move(first);
  moved.finish();
  EXPECT_EQ(moved.step(), 8);
  EXPECT_THAT(contents(folder / "summary.json"), HasSubstr("stopped"));

  weft::Run second(heat_case(), on_one_thread({.output = folder, .restart = true}));
  second.every(4, stir);
  second.finish();
  EXPECT_EQ(second.read("T"), whole.read("T"));
}

TEST_F(OwnRun, LendsItsDeviceToKernelsThatMayOutliveIt) {
  struct Arguments {
    double* values;
  };
  std::optional<weft::Run> run(std::in_place, heat_case(), on_one_thread({.device = "emulated"}));
  const kernels::Device device = run->device();
  kernels::Buffer<double> buffer(device, run->read("T"));
  const std::vector<double> doubled = run->read("2 * T");
  run.reset();
  const kernels::Kernel<Arguments> twice(
      device,
      {.name = "Twice",
       .text = "struct Twice { double* v; void operator()(Index i) const { v[i] *= 2; } };"});
  twice.launch({buffer.size()}, {buffer.data()});
  EXPECT_EQ(device.name(), "emulated");
  EXPECT_EQ(buffer.to_host(), doubled);
}

TEST_F(OwnRun, ExplainsMistakesAndGoesOn) {
  EXPECT_THAT([] { weft::Run(heat_case().set("time.stepz", 1), on_one_thread()); },
              bad_input("time.stepz"));
  EXPECT_THAT([] { weft::Run(Case::from_file("absent.toml"), on_one_thread()); },
              bad_input("absent.toml"));
  EXPECT_THAT([] { weft::Run(heat_case(), {.restart = true}); }, bad_input("output"));

  weft::Run run(heat_case(), on_one_thread());
  EXPECT_THAT([&] { run.read("Q"); }, bad_input("unknown name 'Q'"));
  EXPECT_THAT([&] { run.measure("T"); }, bad_input("fields"));
  EXPECT_THAT([&] { run.write("T", std::vector{1.0}); }, bad_input("this rank has 192"));
  EXPECT_THAT([&] { run.write("T", run.read("1 / x")); }, bad_input("not finite"));
  EXPECT_THAT([&] { run.write("x", run.read("T")); }, bad_input("one of: T"));
  run.every(3, [](weft::Run& same) {
    if (same.step() == 3) same.advance();
  });
  EXPECT_THROW(run.finish(), std::logic_error);
  run.finish();
  EXPECT_EQ(run.step(), 20);

  weft::Run unstable(heat_case().set("time.step", 1e3).set("time.steps", 500), on_one_thread());
  EXPECT_THROW(unstable.finish(), Diverged);
  EXPECT_FALSE(unstable.advance());
}

}  // namespace
}  // namespace weft::test
