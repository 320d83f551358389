#include "app/command_line.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "api/solvers.hpp"
#include "bench/limits.hpp"
#include "simulation/case/loop_options.hpp"
#include "simulation/in_scratch_folder.hpp"
#include "simulation/ode_solver.hpp"
#include "support/gpu_compilers.hpp"

namespace weft {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Commands : public test::InScratchFolder {
 protected:
  Commands() { write("decay.toml", test::decay_case); }

  int weft(const std::vector<std::string>& arguments, std::size_t terminal_width = 0) {
    std::ostringstream out_stream;
    std::ostringstream error_stream;
    Console console(out_stream, error_stream, ranks.is_root(), terminal_width);
    std::vector<SolverKind> solvers = all_solvers();
    solvers.push_back(test::ode_solver());
    const int status = run_command_line(arguments, {ranks, console, solvers});
    out = out_stream.str();
    errors = error_stream.str();
    return status;
  }

  std::string out;
  std::string errors;
};

TEST_F(Commands, RunTakesItsOptionsInAnyOrderAndTheLastSettingWins) {
  ASSERT_EQ(weft({"run", "--set", "time.steps=9", "decay.toml", "--set", "time.steps=4",
                  "--threads", "2", "--set", "monitors.pair=norm([3, 4])"}),
            0)
      << errors;
  EXPECT_THAT(out, AllOf(HasSubstr("Finished at step 4"), HasSubstr("Where the time went"),
                         Not(HasSubstr("\r"))));
  auto summary = nlohmann::json::parse(read("decay.out/summary.json"));
  EXPECT_EQ(summary["threads"], 2);
  EXPECT_EQ(summary["monitors"]["pair"], 5.0);

  EXPECT_EQ(weft({"run", "decay.toml"}), 2);
  if (!has_hdf5()) GTEST_SKIP() << "built without checkpoints";
  ASSERT_EQ(weft({"run", "decay.toml", "--restart", "--device", "emulated"}), 0) << errors;
  summary = nlohmann::json::parse(read("decay.out/summary.json"));
  EXPECT_EQ(summary["first_step"], 4);
  EXPECT_EQ(summary["device"], "emulated");

  EXPECT_EQ(weft({"run", "decay.toml", "--overwrite", "--set", "ode.rate=1e300"}), 3);
}

TEST_F(Commands, UsageErrorsHaveStatusTwoAndAFix) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> mistakes{
      {{}, "weft new cylinder"},
      {{"chek", "decay.toml"}, "'check'"},
      {{"mesh"}, "weft mesh --help"},
      {{"run"}, "CASE"},
      {{"run", "absent.toml"}, "absent.toml"},
      {{"run", "decay.toml", "--threads", "0"}, "--threads"},
      {{"run", "decay.toml", "--device", "abacus"}, "emulated"},
      {{"run", "decay.toml", "--transport", "pigeon"}, "use one of"},
      {{"run", "decay.toml", "--restart", "--overwrite"}, "excludes"},
      {{"convert", "decay.toml"}, "Neko"},
      {{"check", "decay.toml", "--set", "time.cfll=1"}, "'cfl'"},
      {{"new", "cilinder"}, "'cylinder'"},
      {{"bench", "--order", "16"}, "--order"},
      {{"bench", "--only", "curls"}, "helmholtz"},
      {{"bench", "--device", "cpu", "--elements", "2000000000"}, "fewer elements"},
  };
  for (const auto& [arguments, words] : mistakes) {
    EXPECT_EQ(weft(arguments), 2) << words;
    EXPECT_THAT(errors, HasSubstr(words));
  }
  EXPECT_FALSE(exists("decay.out"));
}

TEST_F(Commands, AnswerQuestionsWithoutWriting) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> questions{
      {{"--version"}, version_line()},       {{"--help"}, "Exit status"},
      {{"run", "--help"}, "--overwrite"},    {{"info"}, "cache folder"},
      {{"keys"}, "time.wall_minutes"},       {{"check", "decay.toml"}, "two points"},
      {{"new"}, "Vortex shedding behind a"},
  };
  for (const auto& [arguments, words] : questions) {
    EXPECT_EQ(weft(arguments), 0) << errors;
    EXPECT_THAT(out, HasSubstr(words));
  }
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(".")), 1);
}

TEST_F(Commands, InfoDescribesEachDeviceOrSaysWhyItIsAbsent) {
  ASSERT_EQ(weft({"info"}), 0) << errors;
  for (const std::string& name : device_names()) {
    const auto [present, description] = look_for_device(name);
    EXPECT_THAT(
        out, HasSubstr(fmt::format("{:<20}{}{}\n", name, present ? "" : "absent: ", description)));
  }
}

TEST_F(Commands, NewCopiesEachExampleWholeAndNeverOverwrites) {
  for (const auto& folder : std::filesystem::directory_iterator(WEFT_SOURCE_DIR "/examples")) {
    const std::string name = folder.path().filename().string();
    if (!folder.is_directory() || name.starts_with("own-")) continue;
    ASSERT_EQ(weft({"new", name}), 0) << errors;
    const std::string file = name + (exists(name + ".ini") ? ".ini" : ".toml");
    EXPECT_EQ(read(file), read(folder.path() / file));
    const LoadedCase loaded = load_case({file}, all_solvers(), ranks);
    EXPECT_NO_THROW(read_loop_options(loaded.input));
  }
  std::filesystem::remove("cylinder.msh");
  write("cylinder.toml", "mine");
  EXPECT_EQ(weft({"new", "cylinder"}), 2);
  EXPECT_EQ(read("cylinder.toml"), "mine");
  EXPECT_FALSE(exists("cylinder.msh"));
}

TEST_F(Commands, MeshInfoMeasuresAFileOrACase) {
  ASSERT_EQ(weft({"new", "cylinder"}), 0);
  for (const char* file : {"cylinder.msh", "cylinder.toml"}) {
    ASSERT_EQ(weft({"mesh", "info", "--json", file}), 0) << errors;
    const auto report = nlohmann::json::parse(out);
    EXPECT_NEAR(report["volume"], 2.2 * 0.41 - M_PI * 0.05 * 0.05, 1e-5);
    EXPECT_NEAR(report["boundaries"]["cylinder"]["area"], M_PI * 0.1, 1e-4);
    EXPECT_GT(report["smallest_jacobian"], 0);
  }
  ASSERT_EQ(weft({"mesh", "info", "cylinder.msh"}), 0);
  EXPECT_THAT(out, AllOf(HasSubstr("quadrilaterals"), HasSubstr("boundary cylinder")));
}

TEST_F(Commands, ATerminalGetsABarThatIsErasedAtTheEnd) {
  ASSERT_EQ(weft({"run", "decay.toml", "--set", "time.steps=2", "--set", "ode.pause=0.21"}, 80), 0);
  EXPECT_THAT(out, AllOf(HasSubstr("\r[######......] 50%"), HasSubstr("CFL 0.10  solve 3"),
                         HasSubstr("\r\033[KFinished")));
}

using CommandsOnRanks = Commands;

TEST_F(CommandsOnRanks, BenchCountsWhatTheManualSays) {
  ASSERT_EQ(weft({"bench", "--device", "cpu", "--threads", "1", "--order", "4", "--elements", "27",
                  "--only", "helmholtz", "--json"}),
            0)
      << errors;
  if (!ranks.is_root()) return;
  EXPECT_THAT(errors, AllOf(HasSubstr("<- chosen"), Not(HasSubstr("mean nothing"))));
  const auto report = nlohmann::json::parse(out);
  const auto& limits = report["limits"];
  ASSERT_EQ(report["operators"].size(), 9);
  for (const auto& timed : report["operators"]) {
    SCOPED_TRACE(timed.dump());
    const int components = timed["components"];
    const std::string precision = timed["precision"];
    const double bytes = timed["bytes_per_point"];
    const double flops = timed["flops_per_point"];
    EXPECT_EQ(timed["points"], 27 * 125);
    EXPECT_EQ(flops, components * (6 * 7 + 18));
    // Ranks hold the nodes between them twice.
    const double numbers =
        3 * components * 13 * 13 * 13 / (27.0 * 125) + (timed["shape"] == "curved" ? 6 : 0);
    const double expected = 4 + numbers * (precision == "single" ? 4 : 8);
    EXPECT_NEAR(bytes, expected, ranks.size() == 1 ? 1e-9 : 0.3 * expected);
    // Only trilinear elements leave a choice between storing and recomputing geometry.
    EXPECT_EQ(timed["variants"].dump().find("_stored") != std::string::npos,
              timed["shape"] == "trilinear");

    const double roofline = std::max(bytes / limits["bytes_per_second"].get<double>(),
                                     flops / limits[precision + "_flops_per_second"].get<double>());
    EXPECT_TRUE(timed["variants"].contains(timed["chosen"]));
    for (const auto& variant : timed["variants"]) {
      EXPECT_NEAR(variant.at("roofline_share").get<double>() *
                      variant.at("seconds_per_point").get<double>(),
                  roofline, 1e-12 * roofline);
    }
  }
}

TEST_F(Commands, BenchOnTheEmulatorSaysThatItsFiguresMeanNothing) {
  ASSERT_EQ(weft({"bench", "--device", "emulated", "--only", "limits"}), 0) << errors;
  EXPECT_THAT(out, AllOf(HasSubstr("mean nothing"), HasSubstr("single precision"),
                         Not(HasSubstr("variant"))));
}

TEST(Bench, TheKernelsThatMeasureLimitsCompileForGpus) {
  Engine engine(Communicator::self(), {.device = "emulated"});
  measure_limits(engine);
  for (const char* architecture : {"sm_90", "gfx90a"}) {
    expect_compiles_for_gpus(engine.device->requests(), architecture, Spills::forbidden);
  }
}

TEST_F(CommandsOnRanks, OnlyOneRankSpeaks) {
  EXPECT_EQ(weft({"run", "decay.toml", "--set", "time.step=0"}), 2);
  EXPECT_EQ(ranks.sum(errors.empty() ? 0 : 1), 1);
  EXPECT_EQ(weft({"run", "decay.toml", "--threads", "1"}), 0);
  EXPECT_EQ(ranks.sum(out.empty() ? 0 : 1), 1);
}

}  // namespace
}  // namespace weft
