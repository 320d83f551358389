#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <set>
#include <thread>

#include "exchange/candidates.hpp"
#include "exchange/copier.hpp"
#include "exchange/gather_scatter.hpp"
#include "exchange/mocks/shmem.hpp"
#include "exchange/mocks/utofu.hpp"
#include "exchange/peers.hpp"
#include "exchange/transports/gpu.hpp"
#include "exchange/transports/host.hpp"
#include "exchange/tuning.hpp"
#include "runtime/buffer.hpp"
#include "support/mocks.hpp"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Random = std::mt19937;

// Every rank draws the whole plan. Some ranks are left out, some pairs talk one way, and lengths
// are odd and on both sides of the libraries' thresholds.
MessagePlan random_plan(Random& random, const Communicator& ranks) {
  const int absent = static_cast<int>(random() % (2 * ranks.size()));
  const unsigned percent = 30 + random() % 71;
  MessagePlan plan;
  for (int from = 0; from < ranks.size(); ++from) {
    for (int to = 0; to < ranks.size(); ++to) {
      const std::size_t longest = random() % 12 == 0 ? 50'000 : random() % 3 == 0 ? 5000 : 100;
      const std::size_t bytes = 1 + random() % longest;
      const bool talks = random() % 100 < percent && from != absent && to != absent;
      if (from == to ||
          !(talks || (from == (absent + 1) % ranks.size() && to == (absent + 2) % ranks.size()))) {
        continue;
      }
      if (from == ranks.rank()) plan.sends.push_back({to, bytes});
      if (to == ranks.rank()) plan.receives.push_back({from, bytes});
    }
  }
  Random own(random() + ranks.rank());
  std::ranges::shuffle(plan.sends, own);
  std::ranges::shuffle(plan.receives, own);
  return plan;
}

// One plan, whose every byte depends on the pair, the round and its place.
class Channel {
 public:
  Channel(Engine& engine, const TransportKind& kind, const MessagePlan& plan)
      : device_(*engine.device),
        own_(engine.ranks.rank()),
        plan_(plan),
        outgoing_(*engine.device, static_cast<Index>(offsets_of(plan.sends).back())),
        incoming_(*engine.device, static_cast<Index>(offsets_of(plan.receives).back())),
        room_(device_, outgoing_.size() + incoming_.size()),
        transport_(make_of_kind(kind, engine, plan)) {}

  // Odd stamps go through a packer.
  void start(int stamp) {
    stamp_ = stamp;
    outgoing_.upload(contents(plan_.sends, true));
    if (stamp_ % 2 == 0) return transport_->start(outgoing_.data());
    transport_->pack_and_start(copier_, room().first(outgoing_.size()));
  }
  // The sender's buffer is its own again at once.
  void finish() {
    if (stamp_ % 2 == 0) {
      transport_->finish(incoming_.data());
    } else {
      transport_->finish_and_unpack(copier_, room().last(incoming_.size()));
    }
    outgoing_.zero();
  }
  [[nodiscard]] bool is_intact() const {
    return incoming_.to_host() == contents(plan_.receives, false);
  }

 private:
  std::span<std::byte> room() { return {room_.data(), static_cast<std::size_t>(room_.size())}; }
  [[nodiscard]] std::vector<char> contents(const std::vector<Message>& messages,
                                           bool are_sent) const {
    std::vector<char> all(offsets_of(messages).back());
    auto next = all.begin();
    for (const auto& [rank, bytes] : messages) {
      const unsigned seed = 64 * stamp_ + (are_sent ? 8 * own_ + rank : 8 * rank + own_);
      for (unsigned i = 0; i < bytes; ++i) {
        *next++ = static_cast<char>((seed * 40503 + i) * 2654435761U >> 24);
      }
    }
    return all;
  }

  Device& device_;
  int own_;
  int stamp_ = 0;
  MessagePlan plan_;
  Buffer<char> outgoing_;
  Buffer<char> incoming_;
  Buffer<std::byte> room_;
  Copier copier_{device_, outgoing_.data(), incoming_.data()};
  std::unique_ptr<Transport> transport_;
};

// Ranks start a random few of three plans in their own order, and finish them in a common one.
void drive(Engine& engine, const TransportKind& kind, int seeds, int rounds) {
  for (int seed = 0; seed < seeds; ++seed) {
    Random common(seed + 100 * engine.ranks.size());
    Random own(common() + engine.ranks.rank());
    const auto dawdle = [&] {
      if (own() % 64 == 0) std::this_thread::sleep_for(std::chrono::microseconds(own() % 300));
    };
    std::vector<std::unique_ptr<Channel>> channels(3);
    for (auto& channel : channels) {
      channel = std::make_unique<Channel>(engine, kind, random_plan(common, engine.ranks));
    }
    int damaged = 0;
    for (int round = 0; round < rounds; ++round) {
      std::vector<int> finishing{0, 1, 2};
      std::ranges::shuffle(finishing, common);
      finishing.resize(1 + common() % 3);
      std::vector<int> starting = finishing;
      std::ranges::shuffle(starting, own);
      for (const int i : starting) dawdle(), channels[i]->start(3 * round + i);
      for (const int i : finishing) dawdle(), channels[i]->finish();
      for (const int i : finishing) damaged += channels[i]->is_intact() ? 0 : 1;
      engine.device->synchronize();
    }
    EXPECT_EQ(damaged, 0) << kind.full_name() << " on " << engine.device->name() << ", " << seed;
  }
}

// Gives the reason if the kind can run neither for real nor against a mock.
std::string prepare(const TransportKind& kind, Engine& engine) {
  if (kind.name != "utofu" && kind.name != "nccl" && kind.name != "nvshmem") {
    return obstacle_to(kind, engine);
  }
  const SharedLibrary mock = open_mock("exchange", std::string(kind.name));
  if (!mock) return "the vendor's header was not there to build its mock";
  if (kind.name == "utofu") {
    load_utofu(engine, mock);
    EXPECT_EQ(obstacle_to_utofu(engine), "");
  }
  if (kind.name == "nccl") start_nccl(engine, mock);
  if (kind.name == "nvshmem") {
    void (*attach)(Device*) = mock["weft_mock_attach"];
    attach(engine.device.get());
    start_nvshmem(engine, mock);
  }
  return "";
}

class TransportOnRanks : public testing::TestWithParam<std::size_t> {
 protected:
  void SetUp() override {
    if (ranks.size() == 1) GTEST_SKIP() << "one rank has no messages";
    const bool is_on_gpu = kind.memory == Memory::device;
    engine.emplace(ranks, EngineOptions{.device = is_on_gpu ? "emulated" : "cpu",
                                        .threads = kind.name == "utofu" ? 2 : 1,
                                        .tuning = {.pins = {{"transport", {kind.full_name()}}}}});
    const std::string obstacle = prepare(kind, *engine);
    if (!obstacle.empty()) GTEST_SKIP() << obstacle;
  }

  Communicator ranks = Communicator::world();
  const TransportKind& kind = transport_kinds()[GetParam()];
  std::optional<Engine> engine;
};
INSTANTIATE_TEST_SUITE_P(Each, TransportOnRanks,
                         testing::Range(std::size_t{0}, transport_kinds().size()), [](auto entry) {
                           const TransportKind& kind = transport_kinds()[entry.param];
                           return std::string(kind.name) + "_" + std::string(kind.mode);
                         });

TEST_P(TransportOnRanks, DeliversEveryByteOfRandomInterleavedPlans) {
  const bool varies_another = kind.mode == "cached" || kind.mode.starts_with("each_");
  drive(*engine, kind, varies_another ? 1 : 4, varies_another ? 100 : 250);
  if (kind.memory == Memory::device || varies_another) return;
  Engine staged(ranks, {.device = "emulated"});
  drive(staged, kind, 1, 100);
}

TEST_P(TransportOnRanks, CarriesAMessageLongerThanOnePut) {
  constexpr std::size_t bytes = (17 << 20) + 3;
  MessagePlan plan;
  if (ranks.rank() == 0) plan.sends = {{1, bytes}};
  if (ranks.rank() == 1) plan.receives = {{0, bytes}};
  Channel channel(*engine, kind, plan);
  for (int round = 0; round < 2; ++round) {
    channel.start(round);
    channel.finish();
    EXPECT_TRUE(channel.is_intact());
    engine->device->synchronize();
  }
}

// Item k is held by the ranks whose bits are set in it, and the order of a sum shows in its bits.
TEST_P(TransportOnRanks, GivesSumsInRankOrderWhicheverMessageComesFirst) {
  const auto copy_on = [](int rank, std::int64_t k, int component, int round) {
    return (rank % 2 == 0 ? 1e6 : -1e-3) / static_cast<double>(3 + k + 7 * rank + round) +
           component;
  };
  const auto holds = [](int rank, std::int64_t k) { return (k >> rank & 1) != 0; };
  std::vector<std::int64_t> items;
  for (int k = 0; k < 12'000; ++k) {  // Messages are then long enough for MPI to fetch them.
    if (holds(ranks.rank(), k)) items.push_back(k);
  }
  GatherScatter<double> sum(*engine, find_neighbours(items, ranks), 3);
  for (int round = 0; round < 2 * ranks.size(); ++round) {
    std::vector<double> own;
    std::vector<double> sums;
    for (int component = 0; component < 3; ++component) {
      for (const std::int64_t k : items) {
        own.push_back(copy_on(ranks.rank(), k, component, round));
        double& total = sums.emplace_back();
        for (int rank = 0; rank < ranks.size(); ++rank) {
          if (holds(rank, k)) total += copy_on(rank, k, component, round);
        }
      }
    }
    Buffer<double> values(*engine->device, own);
    if (round % ranks.size() == ranks.rank()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    sum.start(values.data(), std::ssize(items));
    sum.finish(values.data(), std::ssize(items));
    EXPECT_TRUE(values.to_host() == sums) << round;
  }
  EXPECT_THAT(engine->transports_used, ElementsAre(kind.name));
}

TEST(PackerOnRanks, IsGivenAMessageWhileALaterOneHasNotLeft) {
  const Communicator ranks = Communicator::world();
  if (ranks.size() < 3) GTEST_SKIP() << "it takes two senders";
  // Rank 1 sends only once rank 0 has unpacked the message of rank 2.
  struct Prompter : Packer {
    void pack(std::size_t /*begin*/, std::size_t /*end*/, std::byte* /*to*/) override {}
    void unpack(std::size_t begin, std::size_t end, const std::byte* /*from*/) override {
      if (begin < end) begins.push_back(begin);
      if (begin > 0) Communicator::world().barrier();
    }
    std::vector<std::size_t> begins;
  };
  MessagePlan plan;
  if (ranks.rank() == 0) plan.receives = {{1, 8}, {2, 8}};
  if (ranks.rank() == 1 || ranks.rank() == 2) plan.sends = {{0, 8}};
  for (const auto* kind : read_candidates("mpi,shared,device_mpi:each_in").kinds) {
    Engine engine(ranks, {.device = kind->memory == Memory::device ? "emulated" : "cpu"});
    const auto transport = make_of_kind(*kind, engine, plan);
    Buffer<std::byte> room(*engine.device, 16);
    Prompter prompter;
    if (ranks.rank() == 1) ranks.barrier();
    transport->pack_and_start(prompter, {room.data(), offsets_of(plan.sends).back()});
    transport->finish_and_unpack(prompter, {room.data(), offsets_of(plan.receives).back()});
    if (ranks.rank() > 1) ranks.barrier();
    if (ranks.rank() == 0) {
      EXPECT_THAT(prompter.begins, ElementsAre(8, 0)) << kind->full_name();
    }
  }
}

TEST(ShmemOnRanks, PutsCarryTheirSignalsHoweverTheLibraryNumbersItsOperations) {
  const auto ranks = Communicator::duplicate(Communicator::world().handle());
  if (ranks->size() == 1) GTEST_SKIP() << "one rank has no messages";
  Engine engine(*ranks, {.device = "cpu"});
  const SharedLibrary library = open_mock("exchange", "shmem");
  test::MockShmem& shmem = *static_cast<test::MockShmem* (*)()>(library["weft_mock_shmem"])();
  for (const int set : {0, 1, 2}) {
    shmem = {.set = set, .add = set + 1};
    load_shmem(engine, library);
    drive(engine, *read_candidates("shmem").kinds.front(), 1, 50);
    const bool is_understood = set < 2;
    EXPECT_EQ(ranks->sum(shmem.puts_with_signal) > 50, is_understood) << set;
    EXPECT_EQ(ranks->sum(shmem.fences) == 0, is_understood) << set;
  }
}

// To each other rank, and back.
MessagePlan plan_among(const Communicator& ranks) {
  MessagePlan plan;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (rank != ranks.rank()) plan.sends.push_back({rank, 1001});
  }
  plan.receives = plan.sends;
  return plan;
}

bool carries_a_round(Channel& channel, int stamp = 0) {
  channel.start(stamp);
  channel.finish();
  return channel.is_intact();
}

// On ranks of its own, for which the library starts anew.
class TofuOnRanks : public testing::Test {
 protected:
  void SetUp() override {
    if (ranks->size() == 1) GTEST_SKIP() << "one rank has no messages";
    load_utofu(engine, library);
  }
  std::unique_ptr<Channel> open(const std::string& name = "utofu") {
    return std::make_unique<Channel>(engine, *read_candidates(name).kinds.front(),
                                     plan_among(*ranks));
  }

  std::shared_ptr<const Communicator> ranks =
      Communicator::duplicate(Communicator::world().handle());
  Engine engine{*ranks, {.device = "cpu", .threads = 2}};
  SharedLibrary library = open_mock("exchange", "utofu");
  test::MockTofu& tofu = *static_cast<test::MockTofu* (*)()>(library["weft_mock_tofu"])();
};

TEST_F(TofuOnRanks, ARoundDoesNotWaitForItsOwnPutsToLeave) {
  auto channel = open();
  tofu.withholds_departures = true;
  EXPECT_TRUE(carries_a_round(*channel));
  EXPECT_EQ(tofu.unreported_puts, ranks->size() - 1);
  tofu.withholds_departures = false;
  channel.reset();
  EXPECT_EQ(tofu.unreported_puts, 0);
}

TEST_F(TofuOnRanks, OnlyOneModeInjectsIntoTheCache) {
  tofu.puts_into_cache = 0;
  EXPECT_TRUE(carries_a_round(*open()));
  EXPECT_EQ(ranks->sum(tofu.puts_into_cache), 0);
  EXPECT_TRUE(carries_a_round(*open("utofu:cached")));
  EXPECT_EQ(tofu.puts_into_cache, 2 * (ranks->size() - 1));  // With the greetings.
}

// The one queue that is left after the first plan's own must then serve both threads.
TEST_F(TofuOnRanks, TakesQueuesFromAnyInterfaceAndSaysWhenAllAreFull) {
  const auto room = std::exchange(tofu.room, {{1, 0}, {2, 0}, {5, 2}});
  auto first = open();
  EXPECT_TRUE(carries_a_round(*first));
  EXPECT_THAT([&] { open(); }, testing::ThrowsMessage<SharedError>(HasSubstr("room for another")));
  tofu.room[1] = 1;
  EXPECT_TRUE(carries_a_round(*open()));
  EXPECT_TRUE(carries_a_round(*first, 1));
  first.reset();
  tofu.room = room;
}

std::vector<std::string> candidates_for(const std::string& wishes) {
  std::vector<std::string> names;
  for (const auto* kind : read_candidates(wishes).kinds) names.push_back(kind->full_name());
  return names;
}

TEST(Candidates, ArePinnedListedOrEdited) {
  EXPECT_THAT(candidates_for("rma"), ElementsAre("rma:sync", "rma:atomic"));
  EXPECT_THAT(candidates_for("shared, rma:atomic"), ElementsAre("rma:atomic", "shared"));
  EXPECT_TRUE(read_candidates("rma").is_pinned);
  EXPECT_FALSE(read_candidates("mpi,shared").is_pinned);
  EXPECT_THAT(candidates_for("+shmem,-device_mpi"),
              AllOf(testing::Contains("shmem"), testing::Contains("mpi"),
                    Each(Not(testing::StartsWith("device_mpi")))));
  for (const char* wrong : {"pigeon", "mpi,+shared", "+", "rma:fast"}) {
    EXPECT_THROW(read_candidates(wrong), InputError) << wrong;
  }
}

TEST(CandidatesOnRanks, ThoseThatMightEndTheJobCompeteOnlyIfNamed) {
  const auto competing = [](const std::string& wishes, const TunerOptions& tuning = {}) {
    Engine engine(Communicator::world(), {.device = "cpu", .transport = wishes, .tuning = tuning});
    std::set<std::string> names;
    for (const auto* kind : candidates_of(engine).kinds) names.emplace(kind->name);
    return names;
  };
  EXPECT_THAT(competing(""), ElementsAre("crystal", "mpi", "neighbor", "shared"));
  EXPECT_THAT(competing("+nccl,-crystal"), ElementsAre("mpi", "nccl", "neighbor", "shared"));
  EXPECT_THAT(competing("", {.pins = {{"transport_2x8B", {"fabric"}}}}),
              testing::Contains("fabric"));

  EXPECT_FALSE(is_tested_mpi("MPI VERSION    : CRAY MPICH version 8.1.28.29 (ANL base 3.4a2)"));
  EXPECT_FALSE(is_tested_mpi("Intel(R) MPI Library 2021.11 for Linux* OS"));
}

TEST(CandidatesOnRanks, OneThatCannotRunIsLeftOutOrRefusedWithItsReason) {
  std::string log;
  Engine engine(Communicator::world(), {.device = "cpu",
                                        .transport = "mpi,nccl",
                                        .log = [&](std::string_view line) { log += line; }});
  check_candidates(engine);
  EXPECT_THAT(log, HasSubstr("nccl is left out: it moves a GPU's memory"));
  engine.pinned_transport = "nccl";
  EXPECT_THAT([&] { check_candidates(engine); },
              testing::ThrowsMessage<InputError>(HasSubstr("the device is the CPU")));
}

TEST(TuningOnRanks, DropsATransportThatDamagesMessagesAndAgreesOnAnother) {
  const Communicator ranks = Communicator::world();
  if (ranks.size() == 1) GTEST_SKIP() << "one rank has no messages";
  struct Mute : Transport {
    void start(const void* /*outgoing*/) override {}
    void finish(void* /*incoming*/) override {}
  };
  const TransportKind mute{.name = "mute",
                           .make = [](Engine&, const MessagePlan&) -> std::unique_ptr<Transport> {
                             return std::make_unique<Mute>();
                           }};
  Engine engine(ranks, {.device = "cpu", .tuning = {.survey = Survey::time}});
  std::vector<const TransportKind*> kinds = read_candidates("mpi,crystal,shared").kinds;
  kinds.push_back(&mute);
  Random random(1);
  const TransportKind& winner = tune_transport(engine, random_plan(random, ranks), kinds);

  const auto position = std::ranges::find(kinds, &winner) - kinds.begin();
  EXPECT_EQ(ranks.min(position), ranks.max(position));
  EXPECT_NE(&winner, &mute);
  const std::vector<Measurement>& table = engine.tuner.comparisons().back().measurements;
  ASSERT_EQ(table.size(), 4);
  for (int i = 0; i < 3; ++i) EXPECT_GT(table[i].seconds, 0) << table[i].why_dropped;
  EXPECT_THAT(table[3].why_dropped, HasSubstr("other bytes"));
}

}  // namespace
}  // namespace weft
