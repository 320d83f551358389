// Runs cases on communicators of the program's choice.
#include <gmock/gmock.h>
#include <mpi.h>

#include "api/cases.hpp"

namespace weft::test {
namespace {

// The last rank is alone, and the others are together.
class SplitOnRanks : public testing::Test {
 protected:
  SplitOnRanks() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split(MPI_COMM_WORLD, rank == size - 1 ? 1 : 0, -rank, &part);
  }
  ~SplitOnRanks() override { MPI_Comm_free(&part); }

  int rank = 0;
  int size = 1;
  MPI_Comm part = MPI_COMM_NULL;
};

TEST_F(SplitOnRanks, EachPartGetsWhatOneRankDoes) {
  for (const auto& [what, field] : {std::pair{heat_case(), "T"}, std::pair{flow_case(), "dye"}}) {
    const auto result_on = [&](MPI_Comm ranks) {
      weft::Run run(what, on_one_thread({.communicator = MPI_Comm_c2f(ranks)}));
      run.every(5, [&](weft::Run& same) {
        same.write(field, same.read(std::string(field) + " + sin(y)"));
      });
      run.finish();
      return std::pair{run.point_numbers(), run.read(field)};
    };
    const std::vector<double> all = result_on(MPI_COMM_SELF).second;
    const auto [numbers, values] = result_on(part);
    std::vector<double> expected;
    for (const std::int64_t number : numbers) expected.push_back(all.at(number));
    EXPECT_EQ(numbers.size() < all.size(), size > 2 && rank < size - 1);
    EXPECT_LT(largest_difference(values, expected), 1e-9);
  }
}

TEST_F(SplitOnRanks, ATransportThatNeedsTheWholeJobDropsOut) {
  if (size < 3 || rank == size - 1) return;
  std::string log;
  Options options = on_one_thread({.transport = "mpi,shmem", .communicator = MPI_Comm_c2f(part)});
  options.log = [&](std::string_view line) { log += line; };
  weft::Run(heat_case(), options).finish();
  // The ranks are in reverse.
  EXPECT_EQ(log.find("shmem is left out: it needs the whole job") != std::string::npos,
            rank == size - 2)
      << log;
}

}  // namespace
}  // namespace weft::test
