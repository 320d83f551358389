// Bytes become the same text in every encoding that the manual accepts.
#include "base/text.hpp"

#include <gtest/gtest.h>

namespace weft {
namespace {

using namespace std::string_view_literals;

TEST(Text, IsTheSameInUtf8AndInUtf16OfEitherOrder) {
  for (const std::string_view bytes :
       {"é\n𝜈\n"sv, "\uFEFFé\r\n𝜈\r"sv, "\xFF\xFE\xE9\0\r\0\n\0\x35\xD8\x08\xDF\n\0"sv,
        "\xFE\xFF\0\xE9\0\n\xD8\x35\xDF\x08\0\r"sv}) {
    EXPECT_EQ(decoded(bytes), "é\n𝜈\n");
  }
  EXPECT_EQ(decoded(""), "");
}

TEST(Text, LosesNothingBesideAByteOfAnotherEncoding) {
  EXPECT_EQ(decoded("# caf\xE9\n1 \xF0 2\xC3"), "# caf\uFFFD\n1 \uFFFD 2\uFFFD");
  EXPECT_EQ(decoded("\xE9"), unreadable_mark);
}

}  // namespace
}  // namespace weft
