// Tables read the same however they are saved, and no damage to a checkpoint passes unnoticed.
#include "support/properties.hpp"

#include "formats/hdf5/checkpoint.hpp"
#include "formats/saved_table.hpp"
#include "formats/scratch.hpp"
#include "formats/tables/csv.hpp"

namespace weft {
namespace {

using test::between;
using test::expect_property;
using test::SavedTable;
using testing::HasSubstr;

using AnyTable = ScratchTest;

TEST_F(AnyTable, OfDataOrProbesKeepsItsBits) {
  expect_property(500, [&] {
    const SavedTable table({",", ", ", ";", " ", "\t", ",\u00A0", "\u00A0"});
    RC_LOG(table.text);
    RC_ASSERT(read_csv(save("données 1.csv", table.text)).values == table.values);
  });
}

TEST_F(AnyTable, MayBeUtf16ButMayNotSpaceItsThousands) {
  const std::string wide(
      "\xFF\xFE"
      "1\0\t\0"
      "2\0\r\0\n\0",
      12);
  EXPECT_EQ(read_csv(save("a.csv", wide)).values, (std::vector{1.0, 2.0}));
  EXPECT_THAT(refusal([&] { read_csv(save("a.csv", "x\n1\u00A0500\n")); }),
              HasSubstr("a.csv:2: a no-break space"));
}

TEST_F(AnyTable, MayHaveAccentsOfAnotherEncodingInItsWords) {
  const CsvTable table = read_csv(save("a.csv", "# caf\xE9\nx;T \xB0\n1;2\n"));
  EXPECT_EQ(table.values, (std::vector{1.0, 2.0}));
  EXPECT_EQ(table.column_of_axis('x'), 0);
}

TEST(ARecord, HasAnyNamesAndValuesAndEndsWithItsLastWholeLine) {
  const auto parse = [](const char* text) { return parse_csv(text, "m.csv", {.is_record = true}); };
  const CsvTable table = parse("step,|u|;v # w, 7\n0,nan,-inf\n\n1,2,3\n2,4,5");
  EXPECT_THAT(table.header, testing::ElementsAre("step", "|u|;v # w", " 7"));
  EXPECT_THAT(table.values, testing::ElementsAre(0, testing::IsNan(), -INFINITY, 1, 2, 3));
  EXPECT_THAT(table.lines, testing::ElementsAre(2, 4));
  EXPECT_EQ(parse("step,time\n0,").rows(), 0);
  EXPECT_EQ(parse("\"step\";\"time\";\n1;0,5;\n;;\n").values, (std::vector{1.0, 0.5}));
  EXPECT_THAT(refusal([&] { parse("step,time\n0,1\n1\n"); }), HasSubstr("m.csv:3: this row"));
}

using AnyDamage = ScratchTest;

TEST_F(AnyDamage, ToACheckpointIsFoundOrHarmless) {
  if (!has_hdf5()) GTEST_SKIP();
  const std::vector<std::int64_t> ids{0, 1, 2};
  const std::vector<double> rows{1, 2, 3, 4, 5, 6};
  CheckpointWriter writer(folder / "whole.h5", ranks);
  writer.write_text("name", "text");
  writer.write_integer("step", 42);
  writer.write_table("table", ids, 2, rows);
  writer.commit();
  const std::string whole = contents(folder / "whole.h5");

  int found = 0;
  expect_property(1500, [&] {
    std::string bytes = whole;
    char& byte = bytes[*between<std::size_t>(0, bytes.size() - 1)];
    byte = static_cast<char>(byte ^ *between(1, 255));
    const auto path = save("damaged.h5", bytes);
    if (!refusal([&] { CheckpointReader(path, ranks).verify(); }).empty()) {
      ++found;
      return;
    }
    const CheckpointReader reader(path, ranks);
    RC_ASSERT(reader.read_text("name") == "text");
    RC_ASSERT(reader.read_integer("step") == 42);
    RC_ASSERT(reader.read_table("table", ids) == rows);
  });
  EXPECT_GT(found, 300);
}

}  // namespace
}  // namespace weft
