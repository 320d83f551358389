// CLASS's tables read the same however they are saved, and a fault is named with its line.
#include "solvers/cosmology/formats/class_table.hpp"

#include "formats/saved_table.hpp"
#include "formats/scratch.hpp"

namespace weft {
namespace {

using AnyClassTable = ScratchTest;

TEST_F(AnyClassTable, KeepsItsBits) {
  test::expect_property(300, [&] {
    const test::SavedTable table({" ", "   ", "\t", "\u00A0"});
    const auto columns = read_class_table(save("tk.dat", table.text)).columns;
    RC_ASSERT(columns.size() * columns[0].size() == table.values.size());
    for (std::size_t i = 0; i < table.values.size(); ++i)
      RC_ASSERT(columns[i % columns.size()][i / columns.size()] == table.values[i]);
  });
}

TEST_F(AnyClassTable, TakesItsNamesAndRedshiftFromItsComments) {
  const ClassTable table = read_class_table(
      save("pk.dat", "# at redshift z=49\n# 1:k (h/Mpc)  2:P\n1 0,5#first\n\n# 1:a 2:b\n2 4\n3 5"));
  EXPECT_THAT(table.names, testing::ElementsAre("k (h/Mpc)", "P"));
  EXPECT_EQ(table.redshift, 49);
  EXPECT_THAT(*table.find("P"), testing::ElementsAre(0.5, 4, 5));
}

TEST_F(AnyClassTable, IsRefusedAtItsFaultyLine) {
  for (const auto& [text, words] : {std::pair("1 1\n\n3 1\n2 1\n", ":4: the wavenumber 2"),
                                    {"# 1:k 2:a 3:b\n1 1\n2 1\n3 1\n", ":2: this row has 2"},
                                    {"1 1\n2 inf\n3 1\n", ":2: 'inf'"},
                                    {"# k P\n1 x\n2 1\n3 1\n", ":2: the column 'P'"},
                                    {"l 1\n2 1\n3 1\n4 1\n", ":1: 'l'"}}) {
    const auto path = save("tk.dat", text);
    EXPECT_THAT(refusal([&] { read_class_table(path); }), testing::HasSubstr(words));
  }
}

}  // namespace
}  // namespace weft
