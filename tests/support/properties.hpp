// Checks a property with RapidCheck, on the same inputs in every run and on every rank.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <sstream>

namespace weft::test {

// Evenly, with both ends, however early in a series of trials.
template <class T>
rc::Gen<T> between(T least, T most) {
  return rc::gen::resize(rc::kNominalSize, rc::gen::inRange<T>(least, most + 1));
}

// It fails by RC_ASSERT or by any exception. $WEFT_SEED chooses other inputs.
template <class Property>
void expect_property(int trials, const Property& property) {
  const char* seed = std::getenv("WEFT_SEED");
  const rc::detail::TestParams parameters{
      .seed = seed == nullptr ? 1 : std::strtoull(seed, nullptr, 10), .maxSuccess = trials};
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

}  // namespace weft::test
