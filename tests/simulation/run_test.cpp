#include "simulation/run.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "in_scratch_folder.hpp"
#include "ode_solver.hpp"
#include "outputs/monitor_file.hpp"
#include "simulation/folder/output_folder.hpp"
#include "simulation/report/timing.hpp"

namespace weft {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Settings = std::vector<std::string>;
using enum EarlierRun;

Settings operator+(Settings settings, const std::string& more) {
  settings.push_back(more);
  return settings;
}

class RunOnRanks : public test::InScratchFolder {
 protected:
  RunOnRanks() { write("decay.toml", test::decay_case); }

  Summary run(const Settings& settings, EarlierRun earlier = refuse) {
    const std::vector solvers{test::ode_solver(), test::ode_solver("other"),
                              test::ode_solver("estimating")};
    return run_case({"decay.toml", settings}, solvers, {.output = "out", .earlier = earlier},
                    ranks);
  }
  [[nodiscard]] std::vector<int> monitored_steps() const {
    std::istringstream lines(read("out/monitors.csv"));
    std::vector<int> steps;
    std::string line;
    for (std::getline(lines, line); std::getline(lines, line);) steps.push_back(std::stoi(line));
    return steps;
  }
  [[nodiscard]] std::vector<std::int64_t> checkpoints() const {
    return OutputFolder("out", "decay.toml", ranks).checkpoint_steps();
  }
  void expect_checkpoints(const std::vector<std::int64_t>& steps) const {
    EXPECT_EQ(checkpoints(), has_hdf5() ? steps : std::vector<std::int64_t>());
  }
  [[nodiscard]] nlohmann::json summary() const {
    return nlohmann::json::parse(read("out/summary.json"));
  }
};

TEST_F(RunOnRanks, AnEstimatedStepIsTheSameHoweverItIsGroupedOrRestarted) {
  write("decay.toml", "solver = 'estimating'\ntime.end = 1\node.rate = 1");
  const Settings watched{"monitors.size=mean(f)", "output.monitors={every_steps=7}"};
  const Summary straight = run(watched);
  const std::string series = read("out/monitors.csv");
  EXPECT_NEAR(straight.monitors[0].second, std::exp(1), 1e-4);
  EXPECT_NEAR(straight.steps, (std::exp(1) - 1) / 0.005, 15);
  run(watched + "ode.tile=100", overwrite);
  EXPECT_EQ(read("out/monitors.csv"), series);
  for (const int step : {0, 7, 14, 70}) {
    if (!has_hdf5()) break;
    run(watched + fmt::format("time.steps={}", step), overwrite);
    run(watched, restart);
    EXPECT_EQ(read("out/monitors.csv"), series) << step;
  }

  EXPECT_NEAR(run({"time.cfl=0.025"}, overwrite).steps, 2 * straight.steps, 20);
  EXPECT_EQ(run({"time.cfl=5"}, overwrite).steps, straight.steps);
  EXPECT_THAT(monitored_steps(), ElementsAre(0, straight.steps));
  EXPECT_THAT([&] { run({"time.step=0.1", "ode.rate=1e100"}, overwrite); },
              ThrowsMessage<Divergence>(HasSubstr("the stable one was about 0.006")));
}

TEST_F(RunOnRanks, ReachesTheExactSolutionAndSummarisesIt) {
  run({"exact.f=exp(-t) + x / 2", "exact.q=x", "monitors.late=(size - 1) / t", "tuning.ode=plain"});
  const nlohmann::json json = summary();
  EXPECT_EQ(json["status"], "finished");
  EXPECT_EQ(json["steps"], 100);
  EXPECT_EQ(json["time"], 1.0);
  EXPECT_EQ(json["ranks"], ranks.size());
  EXPECT_NEAR(json["monitors"]["size"], std::exp(-1), 1e-5);
  EXPECT_NEAR(json["monitors"]["late"], std::exp(-1) - 1, 1e-5);
  EXPECT_NEAR(json["errors"]["f"]["linf"], 0.5, 1e-5);
  EXPECT_NEAR(json["errors"]["f"]["l2"], std::sqrt(0.125), 1e-5);
  EXPECT_NEAR(json["errors"]["q"]["l2"], 0.5, 1e-14);  // Both means are removed.
  EXPECT_EQ(json["iterations"]["solve"], 3.0);
  EXPECT_EQ(json["tuning"]["ode_order2"], "plain");
  EXPECT_EQ(json["case"]["ode"]["rate"], -1.0);
  EXPECT_GT(json["peak_memory_bytes"], 1e6);

  EXPECT_THAT(read("out/monitors.csv"), testing::StartsWith("step,time,size,late\n0,0,1,"));
  EXPECT_EQ(monitored_steps().size(), 101);
  EXPECT_EQ(read("out/fields.pvd"), "1.000000\n");
  expect_checkpoints({100});
}

TEST_F(RunOnRanks, WritesEachOutputOnItsOwnSchedule) {
  run({"ode.tile=16", "time.steps=90", "output.monitors={every_steps=40}",
       "output.fields={every=0.3}", "output.checkpoint={every_steps=25}"});
  EXPECT_THAT(monitored_steps(), ElementsAre(0, 40, 80, 90));
  EXPECT_EQ(read("out/fields.pvd"), "0.000000\n0.300000\n0.600000\n0.900000\n");
  expect_checkpoints({90, 75});

  const Summary quiet =
      run({"output.monitors=false", "output.fields=false", "output.checkpoint=false"}, overwrite);
  EXPECT_NEAR(quiet.monitors.at(0).second, std::exp(-1), 1e-5);
  EXPECT_FALSE(exists("out/monitors.csv") || exists("out/fields.pvd") || exists("out/checkpoints"));
}

TEST_F(RunOnRanks, RestartsExactlyFromAnyStep) {
  if (!has_hdf5()) GTEST_SKIP() << "built without checkpoints";
  for (const char* rule : {"time.step=0.03", "time.cfl=0.4"}) {
    const Settings settings{rule, "output.fields={every=0.25}"};
    const Summary whole = run(settings, overwrite);
    const std::string monitors = read("out/monitors.csv");
    for (const std::int64_t step : {0L, 1L, 2L, 9L, whole.steps - 1, whole.steps}) {
      run(settings + fmt::format("time.steps={}", step), overwrite);
      const Summary resumed = run(settings, restart);
      EXPECT_EQ(resumed.first_step, step);
      EXPECT_EQ(resumed.iterations, whole.iterations);
      EXPECT_EQ(read("out/monitors.csv"), monitors) << rule << " from step " << step;
    }
  }
}

TEST_F(RunOnRanks, RestartPassesOverADamagedCheckpointAndTrimsBackToTheOneBefore) {
  if (!has_hdf5()) GTEST_SKIP() << "built without checkpoints";
  const Settings settings{"output.checkpoint={every_steps=30}", "output.fields={every_steps=20}"};
  run(settings + "tuning.ode=plain");
  write("out/checkpoints/step_000000100.h5", "damaged");
  const Summary resumed = run(settings + "time.steps=95", restart);
  EXPECT_EQ(resumed.first_step, 90);
  EXPECT_EQ(resumed.tuning.at("ode_order2"), "plain");
  EXPECT_EQ(monitored_steps().size(), 96);
  EXPECT_THAT(read("out/fields.pvd"), testing::EndsWith("0.800000\n0.950000\n"));
  EXPECT_THAT(checkpoints(), ElementsAre(95, 90));

  EXPECT_THAT([&] { run({"solver=other"}, restart); },
              ThrowsMessage<InputError>(HasSubstr("written by the solver 'ode'")));
}

TEST_F(RunOnRanks, ASignalOnOneRankOrTheWallClockStopsAllWithACheckpoint) {
  if (!has_hdf5()) GTEST_SKIP() << "built without checkpoints";
  const Settings settings{"output.checkpoint=false"};
  EXPECT_EQ(run(settings + "time.wall_minutes=1e-9").status, Status::stopped);
  EXPECT_THAT(checkpoints(), ElementsAre(0));
  run(settings + "ode.signal_at=7", restart);
  EXPECT_EQ(summary()["status"], "stopped");
  EXPECT_THAT(checkpoints(), ElementsAre(7, 0));

  const Summary resumed = run(settings + "ode.signal_at=0", restart);
  EXPECT_EQ(resumed.status, Status::finished);
  EXPECT_EQ(resumed.monitors, run(settings, overwrite).monitors);
}

TEST_F(RunOnRanks, DivergenceNamesItsCauseAndKeepsAGoodCheckpoint) {
  if (!has_hdf5()) GTEST_SKIP() << "built without checkpoints";
  const Settings settings{"ode.rate=-1000", "time.end=1000", "time.step=0.2",
                          "output.checkpoint={every_steps=1}"};
  EXPECT_THAT([&] { run(settings); },
              ThrowsMessage<Divergence>(AllOf(HasSubstr("f is not finite near"),
                                              HasSubstr("CFL number was 2 at step 0"),
                                              HasSubstr("lower time.step"))));
  EXPECT_EQ(summary()["status"], "diverged");
  EXPECT_THAT(checkpoints(), ElementsAre());

  run({"time.steps=5"}, overwrite);
  EXPECT_THAT([&] { run(settings, restart); },
              ThrowsMessage<Divergence>(HasSubstr("checkpoint of step 5")));
  EXPECT_THAT(checkpoints(), ElementsAre(5));
}

TEST_F(RunOnRanks, FindsMistakesBeforeAnythingIsWritten) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"time={step=0.1}", "has no end"},
      {"time={end=1,step=0.1,cfl=0.4}", "cannot go with time.step"},
      {"time.max_step=1", "only to an automatic step"},
      {"output.fields={every=1,every_steps=2}", "second interval"},
      {"output.fields.extra.f=2 * f", "name of a field"},
      {"output.fields.extra.twice=2 * w", "output.fields.extra.twice"},
      {"exact.w=1", "is not a field"},
      {"monitors.time=1", "monitors.time"},
      {"monitors.step=1", "monitors.step"},
      {"monitors.far=at(f, [9, 9])", "outside"},
      {"tuning.odd=plain", "tuning.odd"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { run({mistake.first}); },
                ThrowsMessage<InputError>(HasSubstr(mistake.second)));
  }
  EXPECT_FALSE(exists("out"));

  write("out", "a file");
  EXPECT_THAT([&] { run({}); }, ThrowsMessage<InputError>(HasSubstr("is a file")));
}

TEST_F(RunOnRanks, OverwritesOnlyOnRequestAndOnlyItsOwnFiles) {
  on_root([] { std::filesystem::create_directories("out/fields/000003"); });
  write("out/notes.txt", "mine");
  write("out/fields/mine.vtu", "mine");
  run({});
  write("out/fields/000003/0.vtu", "mine");
  const std::string monitors = read("out/monitors.csv");

  EXPECT_THAT([&] { run({}); }, ThrowsMessage<InputError>(HasSubstr("--overwrite")));
  EXPECT_THROW(run({"exact.w=1"}, overwrite), InputError);
  EXPECT_EQ(read("out/monitors.csv"), monitors);

  run({"time.steps=2"}, overwrite);
  EXPECT_THAT(monitored_steps(), ElementsAre(0, 1, 2));
  expect_checkpoints({2});
  EXPECT_EQ(read("out/fields/000003/0.vtu"), "mine");
  EXPECT_TRUE(exists("out/notes.txt") && exists("out/fields/mine.vtu"));
}

TEST_F(RunOnRanks, AFailureToWriteReachesAllRanks) {
  if (!has_hdf5()) GTEST_SKIP() << "built without checkpoints";
  run({"time.steps=2"});
  const std::vector solvers{test::ode_solver()};
  CaseRun run({"decay.toml"}, solvers, {.output = "out", .earlier = overwrite}, ranks);
  write("out/checkpoints", "in the way");
  EXPECT_THAT([&] { run.run_until(1000); },
              ThrowsMessage<SharedError>(HasSubstr("out/checkpoints")));
}

using MonitorFileTest = test::InScratchFolder;

TEST_F(MonitorFileTest, DropsAHalfWrittenRowAndKeepsColumnsThatChange) {
  write("m.csv", "step,time,a,b\n0,0,1,2\n1,0.5,3,4\n2,1,5");
  MonitorFile file("m.csv", {"c", "b"}, 2);
  file.append(1, 0.5, std::vector{0.0, 0.0});
  file.append(2, 1, std::vector{0.1 + 0.2, 6.0});
  EXPECT_EQ(read("m.csv"),
            "step,time,a,b,c\n0,0,1,2,nan\n1,0.5,3,4,nan\n2,1,nan,6,0.30000000000000004\n");
}

TEST(Timing, SteppingLeavesOutCompilingTuningAndWritingOnceEach) {
  Timers timers;
  {
    const auto before_the_loop = timers.scope("compiling");
  }
  {
    const auto loop = timers.scope(loop_timer);
    {
      const auto writing = timers.scope(writing_timer);
    }
    const auto pressure = timers.scope("pressure");
    const auto tuning = timers.scope("tuning");
    const auto compiling = timers.scope("compiling");
  }
  EXPECT_NEAR(stepping_seconds(timers),
              timers.seconds(loop_timer) - timers.seconds(writing_timer) - timers.seconds("tuning"),
              1e-15);
}

}  // namespace
}  // namespace weft
