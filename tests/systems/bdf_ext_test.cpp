#include "systems/bdf_ext.hpp"

#include <gmock/gmock.h>

#include <cmath>

namespace weft {
namespace {

using testing::DoubleEq;
using testing::Pointwise;

TEST(BdfExt, EqualStepsGiveTheTextbookWeights) {
  const std::vector ages{1.0, 2.0, 3.0};
  EXPECT_THAT(extrapolation_weights(ages), Pointwise(DoubleEq(), {3.0, -3.0, 1.0}));
  EXPECT_THAT(BackwardDifference(ages).earlier, Pointwise(DoubleEq(), {3.0, -1.5, 1.0 / 3}));
  EXPECT_DOUBLE_EQ(BackwardDifference(ages).rate, 11.0 / 6);
}

TEST(BdfExt, UnequalStepsDifferentiateACubicExactly) {
  const std::vector ages{0.3, 0.35, 1.1};
  const BackwardDifference difference(ages);
  double slope = difference.rate * 8;  // Of t³ at 2.
  for (int j = 0; j < 3; ++j) slope -= difference.earlier[j] * std::pow(2 - ages[j], 3);
  EXPECT_NEAR(slope, 12, 1e-12);
}

}  // namespace
}  // namespace weft
