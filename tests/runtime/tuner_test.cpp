#include <gmock/gmock.h>

#include <chrono>
#include <cmath>
#include <thread>

#include "runtime/buffer.hpp"
#include "runtime/engine.hpp"
#include "runtime/kernel.hpp"
#include "support/devices.hpp"
#include "support/environment.hpp"

namespace weft {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::ThrowsMessage;

class TunerOnRanks : public testing::Test {
 protected:
  // A new engine, as a new run would have.
  Engine& start(TunerOptions options, const std::string& device = "cpu") {
    log.clear();
    const auto keep = [this](std::string_view line) { (log += line) += '\n'; };
    return engine_.emplace(
        ranks, EngineOptions{.device = device, .tuning = std::move(options), .log = keep});
  }

  std::string choose(const Choice& choice, TunerOptions options = {}) {
    Tuner& tuner = start(std::move(options)).tuner;
    const std::size_t winner = tuner.choose(choice);
    EXPECT_EQ(ranks.min(winner), ranks.max(winner));
    tuner.reject_unused_pins();
    return choice.variants.at(winner);
  }

  // Each variant is what its name says, but only the last rank sees any fault. Those with a fault
  // are as fast as `quick`, so that they would win.
  Choice choice_of(const std::vector<std::string>& variants) {
    const auto prepare = [this, variants](std::size_t index) {
      const std::string& name = variants[index];
      prepared.push_back(name);
      const std::string fault = is_last_rank ? name : "";
      const auto fail_if = [fault](const std::string& stage) {
        if (fault == stage) throw KernelError("fails as " + stage + "\nand a long log");
      };
      fail_if("unprepared");
      if (fault == "greedy") throw std::bad_alloc();
      const auto run = [=, runs = 0]() mutable {
        fail_if("unlaunched");
        if (++runs > 1) fail_if("fickle");
        if (name.starts_with("slow")) std::this_thread::sleep_for(std::chrono::milliseconds(20));
      };
      const auto result = [=]() -> std::vector<double> {
        fail_if("unread");
        if (fault == "short") return {1};
        return {1, fault == "wrong" ? 2.001 : (fault == "nan" ? std::nan("") : 2)};
      };
      return Trial{run, result, [=] { fail_if("uncompiled"); }};
    };
    return {.family = "nap",
            .name = "nap_short",
            .variants = variants,
            .work = 1e9,
            .tolerance = 1e-12,
            .prepare = prepare};
  }

  const Communicator ranks = Communicator::world();
  const bool is_last_rank = ranks.rank() == ranks.size() - 1;
  std::string log;
  std::vector<std::string> prepared;

 private:
  std::optional<Engine> engine_;
};

TEST_F(TunerOnRanks, PicksTheFastestRightVariantAndRemembersIt) {
  const test::EmptyCache cache;
  const Choice choice = choice_of({"slow_reference", "wrong", "quick", "slow_default"});
  EXPECT_EQ(choose(choice), "quick");
  EXPECT_THAT(log, ContainsRegex("quick .* ms  <- chosen"));
  EXPECT_THAT(std::exchange(prepared, {}), testing::UnorderedElementsAreArray(choice.variants));
  EXPECT_EQ(choose(choice), "quick");
  EXPECT_THAT(prepared, testing::IsEmpty());
}

TEST_F(TunerOnRanks, AVariantThatFailsOnOneRankIsDroppedOnAllEvenIfItIsTheDefault) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"unprepared", "fails as unprepared"},
      {"greedy", "out of memory"},
      {"uncompiled", "fails as uncompiled"},
      {"unlaunched", "fails as unlaunched"},
      {"fickle", "fails as fickle"},
      {"unread", "fails as unread"},
      {"wrong", "it differs from the reference by 5.0e-04 of the largest value"},
      {"nan", "it differs from the reference by inf of the largest value"},
      {"short", "it differs from the reference by inf of the largest value"}};
  for (const auto& [fault, reason] : faults) {
    EXPECT_EQ(choose(choice_of({"reference", fault}), {.survey = Survey::time}), "reference");
    EXPECT_THAT(log, testing::EndsWith(fmt::format("\n  {:<20} dropped: {}\n", fault, reason)));
  }
}

TEST_F(TunerOnRanks, WithoutAReferenceTheDefaultIsTakenAndNothingRemembered) {
  const test::EmptyCache cache;
  for (const char* reference : {"greedy", "unlaunched", "unlaunched"}) {
    EXPECT_EQ(choose(choice_of({reference, "wrong", "default"})), "default");
    EXPECT_THAT(log, ContainsRegex("wrong +dropped: there is no reference"));
  }
}

TEST_F(TunerOnRanks, AFaultyVariantIsRefusedIfPinnedAndDroppedIfInherited) {
  Choice choice = choice_of({"reference", "wrong", "uncompiled", "quick", "default"});
  choice.work = 100;
  for (const std::string fault : {"wrong", "uncompiled"}) {
    EXPECT_THAT([&] { choose(choice, {.pins = {{"nap", {fault}}}}); },
                ThrowsMessage<InputError>(HasSubstr("cannot use '" + fault + "' here")));
    EXPECT_EQ(choose(choice, {.inherited = {{"nap_short", fault}}}), "default");
    EXPECT_THAT(log, HasSubstr(fault + " is dropped"));
  }
  EXPECT_EQ(choose(choice, {.pins = {{"nap", {"quick"}}}}), "quick");
  EXPECT_EQ(choose(choice, {.inherited = {{"nap_short", "quick"}}}), "quick");
}

TEST_F(TunerOnRanks, TriesNothingForWhatIsSmallOrPinnedToTheReference) {
  Choice choice = choice_of({"reference", "quick", "default"});
  EXPECT_EQ(choose(choice, {.measure = false}), "default");
  EXPECT_EQ(
      choose(choice, {.pins = {{"nap", {"reference"}}}, .inherited = {{"nap_short", "quick"}}}),
      "reference");
  choice.work = 100;
  EXPECT_EQ(choose(choice), "default");
  EXPECT_THAT([&] { choose(choice, {.pins = {{"nap", {"quik"}}}}); },
              ThrowsMessage<InputError>(HasSubstr("'quick'")));
  EXPECT_THAT([&] { choose(choice, {.pins = {{"naps", {"quick"}}}}); },
              ThrowsMessage<InputError>(HasSubstr("'nap'")));
  EXPECT_THAT(prepared, testing::IsEmpty());
}

struct Fill {
  double* values;
  double factor;
};

class KernelsTunedOnRanks : public TunerOnRanks, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Runtime, KernelsTunedOnRanks, testing::ValuesIn(devices_to_test()),
                         named_after_device);

TEST_P(KernelsTunedOnRanks, RealFailuresAreDroppedAndLeaveTheDeviceUsable) {
  constexpr Index count = 70;
  Engine& engine = start({.survey = Survey::check}, GetParam());
  log.clear();  // It may have said that ranks share a GPU.
  Device& device = *engine.device;
  Choice choice{.name = "fill",
                .variants = {"reference", "right", "misspelt", "unawaited", "untiled", "crowded",
                             "greedy", "wrong"}};
  choice.prepare = [&](std::size_t index) {
    const std::string fault = is_last_rank ? choice.variants[index] : "";
    KernelSource source{.file = "kernel/group.hpp", .type = "Fill", .generated = R"(
      struct Fill {
        double* values;
        double factor;
        void operator()(WorkItem item) const {
          if (item.in_range()) values[item.global()] = factor * item.global();
        }
      };)"};
    if (fault == "misspelt" || fault == "unawaited") source.generated += "typo " + fault + ";";
    if (fault == "untiled") source.tile_width = 128;
    const Kernel<Fill> fill(device, source);
    const auto values =
        std::make_shared<Buffer<double>>(device, fault == "greedy" ? Index{1} << 50 : count);
    const auto run = [=] {
      fill.launch({count}, {values->data(), fault == "wrong" ? 3.0 : 2.0},
                  {fault == "crowded" ? 4096 : 32});
    };
    const auto wait = [=] {
      if (fault != "unawaited") fill.wait();
    };
    return Trial{run, [=] { return values->to_host(); }, wait};
  };

  const std::size_t winner = engine.tuner.choose(choice);
  EXPECT_EQ(choice.variants[winner], "right");
  for (const char* line : {"misspelt +dropped: .*compile", "unawaited +dropped: .*compile",
                           "untiled +dropped: .*tile", "crowded +dropped: .*too large",
                           "greedy +dropped: out of .*memory", "wrong +dropped: it differs"}) {
    EXPECT_THAT(log, ContainsRegex(line));
  }
  EXPECT_EQ(std::ranges::count(log, '\n'), 1 + choice.variants.size());

  EXPECT_NO_THROW(device.finish_compiling());
  const Trial again = choice.prepare(winner);
  again.run();
  EXPECT_EQ(again.result().back(), 2 * (count - 1));
}

}  // namespace
}  // namespace weft
