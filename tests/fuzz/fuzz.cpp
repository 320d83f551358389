// libFuzzer's entry, for the parser that $WEFT_PARSER names. scripts/fuzz runs it.
#include <algorithm>
#include <cstdlib>

#include "fuzz/parsers.hpp"
#include "ranks/communicator.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using weft::test::Parser;
  static const weft::MpiSession mpi;
  static const char* name = std::getenv("WEFT_PARSER");
  static const auto& parsers = weft::test::all_parsers();
  static const Parser& parser = parsers.at(
      std::ranges::find(parsers, name == nullptr ? "" : name, &Parser::name) - parsers.begin());
  std::ignore = parser.accepts({data, size}, std::filesystem::temp_directory_path());
  return 0;
}
