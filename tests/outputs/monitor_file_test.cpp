// A run's series are read, and continued, after a crash or a spreadsheet has been at them.
#include "outputs/monitor_file.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "base/errors.hpp"
#include "simulation/in_scratch_folder.hpp"

namespace weft {
namespace {

using SavedSeries = test::InScratchFolder;

TEST_F(SavedSeries, AreReadWithAnySeparatorAndEndsOfLine) {
  for (const char* text :
       {"step,time,a\n0,0,1.5\n1,0.5,inf\n2,1", "\uFEFFstep;time;a\r\n0;0;1,5\r\n1;0,5;inf\r\n",
        "\"step\"\t\"time\"\t\"a\"\r0\t0\t1.5\r1\t0.5\tinf\r"}) {
    write("m.csv", text);
    const MonitorSeries series = read_monitor_file("m.csv");
    EXPECT_THAT(series.names, testing::ElementsAre("a"));
    EXPECT_THAT(series.times, testing::ElementsAre(0, 0.5));
    EXPECT_THAT(series.columns, testing::ElementsAre(testing::ElementsAre(1.5, INFINITY)));
  }
}

TEST_F(SavedSeries, AreContinuedUnderAnyNames) {
  write("m.csv", "\uFEFFstep,time, |u|;é\r\n0,0,1\r\n");
  MonitorFile("m.csv", {" |u|;é"}, 0).append(1, 2, std::vector{3.0});
  EXPECT_EQ(read("m.csv"), "step,time, |u|;é\n0,0,1\n1,2,3\n");
}

TEST_F(SavedSeries, AreLeftAloneIfTheirRowsCannotBeCopied) {
  for (const char* text : {"step;time\n0;0\n", "step,time\r0,0\r"}) {
    write("m.csv", text);
    EXPECT_THROW(MonitorFile("m.csv", {}, 5), InputError);
    EXPECT_EQ(read("m.csv"), text);
  }
}

}  // namespace
}  // namespace weft
