// Tables read the same however they are saved, and no damage to a checkpoint passes unnoticed.
#include "support/properties.hpp"

#include <fmt/core.h>

#include "formats/hdf5/checkpoint.hpp"
#include "formats/scratch.hpp"
#include "formats/tables/csv.hpp"
#include "solvers/cosmology/formats/class_table.hpp"

namespace weft {
namespace {

using test::between;
using test::expect_property;
using testing::HasSubstr;
using Words = std::vector<std::string>;

struct SavedTable {
  std::string text = *rc::gen::elementOf(Words{"", "\uFEFF"});
  std::vector<double> values;

  // Its first column is positive and ascends.
  explicit SavedTable(const Words& separators) {
    const std::string separator = *rc::gen::elementOf(separators);
    const std::string ending = *rc::gen::elementOf(Words{"\n", "\r\n", "\r", "  \n", "\u00A0\n"});
    const std::string minus = *rc::gen::elementOf(Words{"-", "\u2212"});
    const std::string exponent = *rc::gen::elementOf(Words{"e", "E", "D", "d"});
    const std::string point = separator == ";" ? *rc::gen::elementOf(Words{".", ","}) : ".";
    const int columns = *between(2, 5);
    for (int row = 1, rows = *between(3, 8); row <= rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        const double drawn =
            column == 0 ? row / 3.0 : *between(-999, 999) / 7.0 * std::pow(10, *between(-30, 30));
        values.push_back(drawn);
        for (const char letter : fmt::format("{:.17e}", drawn)) {
          text +=
              letter == '-'
                  ? minus
                  : (letter == 'e' ? exponent : (letter == '.' ? point : std::string(1, letter)));
        }
        text += column + 1 < columns ? separator : ending;
      }
    }
  }
};

using AnyTable = ScratchTest;

TEST_F(AnyTable, OfDataOrProbesKeepsItsBits) {
  expect_property(500, [&] {
    const SavedTable table({",", ", ", ";", " ", "\t", ",\u00A0", "\u00A0"});
    RC_LOG(table.text);
    RC_ASSERT(read_csv(save("données 1.csv", table.text)).values == table.values);
  });
}

TEST_F(AnyTable, OfTransferFunctionsKeepsItsBits) {
  expect_property(300, [&] {
    const SavedTable table({" ", "   ", "\t", "\u00A0"});
    const auto columns = read_class_table(save("tk.dat", table.text)).columns;
    RC_ASSERT(columns.size() * columns[0].size() == table.values.size());
    for (std::size_t i = 0; i < table.values.size(); ++i)
      RC_ASSERT(columns[i % columns.size()][i / columns.size()] == table.values[i]);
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
