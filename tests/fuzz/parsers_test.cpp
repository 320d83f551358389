// No bytes make a parser do anything but read them or refuse them.
//
// Of the files under samples/, those named find-* once made one fail, and the rest are sound.
#include "fuzz/parsers.hpp"

#include "formats/scratch.hpp"
#include "support/properties.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

class Parsers : public ScratchTest, public testing::WithParamInterface<std::size_t> {
 protected:
  [[nodiscard]] std::vector<fs::path> samples(bool finds) const {
    std::vector<fs::path> files;
    for (const auto& file :
         fs::directory_iterator(WEFT_SOURCE_DIR "/tests/fuzz/samples/" + parser.name)) {
      if (file.path().filename().string().starts_with("find-") == finds) files.push_back(file);
    }
    std::ranges::sort(files);
    return files;
  }

  const Parser& parser = all_parsers()[GetParam()];
};

INSTANTIATE_TEST_SUITE_P(Own, Parsers, testing::Range<std::size_t>(0, all_parsers().size()),
                         [](const auto& each) { return all_parsers()[each.param].name; });

TEST_P(Parsers, TakeTheirSamplesAndSurviveWhatFuzzingFound) {
  ASSERT_FALSE(samples(false).empty());
  for (const fs::path& file : samples(false)) {
    EXPECT_EQ(refusal([&] { parser.read(save(parser.file, contents(file))); }), "") << file;
  }
  for (const fs::path& file : samples(true)) {
    EXPECT_NO_THROW(std::ignore = parser.accepts(contents(file), folder)) << file;
  }
}

std::string damaged(std::string bytes) {
  const std::vector<std::string> awkward{"-1",
                                         "99999999999",
                                         "1e999",
                                         "nan",
                                         "\xff\xff\xff\x7f",
                                         "\xff\xff\xff\xff",
                                         std::string(4, '\0'),
                                         "(",
                                         "\"",
                                         "\n"};
  for (int edits = *between(1, 4); edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = *between<std::size_t>(0, bytes.size() - 1);
    const std::string word = *rc::gen::elementOf(awkward);
    switch (*between(0, 4)) {
        // clang-format off
      case 0: bytes.resize(at); break;
      case 1: bytes.erase(at, *between(1, 16)); break;
      case 2: bytes.insert(at, word); break;
      case 3: bytes.replace(at, word.size(), word); break;
      default: bytes[at] = static_cast<char>(*between(0, 255));
        // clang-format on
    }
  }
  return bytes;
}

TEST_P(Parsers, ReadOrRefuseADamagedFile) {
  const std::vector<fs::path> files = samples(false);
  expect_property(120, [&] {
    std::ignore = parser.accepts(damaged(contents(*rc::gen::elementOf(files))), folder);
  });
}

}  // namespace
}  // namespace weft::test
