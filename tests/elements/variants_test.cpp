// Every variant of every operator: on each device against the reference, and in the GPU vendors'
// compilers.
#include <gmock/gmock.h>

#include "elements/meshes.hpp"
#include "elements/operators/operators.hpp"
#include "elements/solvers/multigrid.hpp"
#include "support/devices.hpp"
#include "support/gpu_compilers.hpp"
#include "support/idle_gpu.hpp"

namespace weft {
namespace {

using Make = void (*)(Space&);
using Operators = std::vector<Make>;

template <class Real>
constexpr Make scalar_helmholtz = [](Space& space) { operators::helmholtz<Real>(space); };
template <class Real>
constexpr Make vector_helmholtz =
    [](Space& space) { operators::helmholtz<Real>(space, space.dimension()); };
template <class Real>
constexpr Make convection = [](Space& space) { operators::convection<Real>(space); };
constexpr Make derivatives = [](Space& space) {
  operators::gradient(space);
  operators::derivative(space);
  operators::weak_divergence(space);
  operators::curl(space, space.dimension());
};
template <class Real>
constexpr Make with_coefficients = [](Space& space) {
  operators::varying_helmholtz<Real>(space);
  operators::viscosity<Real>(space, true);
  operators::advection<Real>(space, 1);
  operators::advection<Real>(space, space.dimension());
  operators::slopes_across(space);
  operators::low_pass(space, space.dimension(), 1);
};
constexpr Make multigrid = [](Space& space) {
  const Algebra algebra(space.engine());
  std::vector is_fixed(2 * space.dimension(), false);
  is_fixed[1] = true;
  Multigrid(space, algebra, is_fixed).use({});
};
template <class Real>
const Operators all{scalar_helmholtz<Real>, vector_helmholtz<Real>, convection<Real>, derivatives,
                    with_coefficients<Real>};

// Prisms of every shape as x grows, in uneven layers, and one element that is none.
Mesh extruded_mesh(int /*dimension*/, int order, const Communicator& ranks) {
  Mesh mesh = make_box({.elements = {5, 5, 5}}, order, ranks);
  for (auto& [x, y, z] : mesh.points) {
    const auto beyond = [](double place, double edge) { return std::max(0.0, place - edge); };
    x += beyond(x, 0.8) * (0.5 * y * y + 5 * beyond(y, 0.8) * beyond(z, 0.8));
    y += 0.3 * beyond(std::min(x, 0.8), 0.4) + 0.4 * beyond(x, 0.6) * y;
    z += beyond(z, 0.4);
  }
  return mesh;
}

void make(Engine& engine, int dimension, int order, const Operators& chosen,
          const decltype(&mixed_mesh) mesh_of = mixed_mesh) {
  const Mesh mesh = mesh_of(dimension, order, engine.ranks);
  Space space(engine, mesh);
  for (const Make make_one : chosen) make_one(space);
}

class Variants : public testing::TestWithParam<std::string> {
 protected:
  // Under a survey, making an operator runs each of its variants beside the reference.
  void expect_matches(int dimension, int order, const Operators& chosen,
                      const decltype(&mixed_mesh) mesh_of = mixed_mesh) {
    const std::size_t earlier = engine.tuner.comparisons().size();
    make(engine, dimension, order, chosen, mesh_of);
    const auto comparisons = std::span(engine.tuner.comparisons()).subspan(earlier);
    EXPECT_FALSE(comparisons.empty());
    for (const Comparison& comparison : comparisons) {
      SCOPED_TRACE(fmt::format("{} in {}D", comparison.name, dimension));
      for (const auto& [variant, seconds, why_dropped] : comparison.measurements) {
        if (why_dropped.empty()) matched.insert(variant);
        // Some are too large for the device, but never the default.
        if (why_dropped.empty()) continue;
        EXPECT_THAT(why_dropped, testing::HasSubstr("bytes of local memory, but")) << variant;
        EXPECT_NE(variant, comparison.measurements.back().variant);
      }
    }
  }

  Engine engine{Communicator::self(),
                {.device = GetParam(), .threads = 2, .tuning = {.survey = Survey::check}}};
  std::set<std::string> matched;
};
INSTANTIATE_TEST_SUITE_P(Elements, Variants, testing::ValuesIn(devices_to_test()),
                         named_after_device);

// 125 nodes fill no sub-group or tile of a matrix unit, and 45 elements no group.
TEST_P(Variants, MatchTheReferenceAtAnAwkwardSize) {
  // The second emulator differs only in what the forms do not see, so the slow test has the rest.
  expect_matches(3, 4,
                 GetParam() == "emulated-64"
                     ? Operators{vector_helmholtz<double>, convection<double>}
                     : all<double>);

  const Features features = engine.device->features();
  EXPECT_TRUE(matched.contains("even_odd"));
  EXPECT_FALSE(matched.contains("prisms"));
  EXPECT_EQ(matched.contains("ahead"), !features.is_gpu());
  for (const char* variant : {"nodes_128", "march_128", "march_128_stored", "march_batched"}) {
    EXPECT_EQ(matched.contains(variant), features.is_gpu()) << variant;
  }
  EXPECT_EQ(matched.contains("tensor_4"), features.tensor_cores);
  for (const char* variant :
       {"tensor_bulk_batched_4", "tensor_fields_8", "tensor_fields_batched_8"}) {
    EXPECT_EQ(matched.contains(variant), features.bulk_copies) << variant;
  }
  EXPECT_EQ(matched.contains("matrix_2"), features.matrix_cores);
  EXPECT_EQ(matched.contains("matrix_small_4"), features.matrix_cores);
}

TEST_P(Variants, MatchTheReferenceOnPrisms) {
  if (engine.device->features().is_gpu()) GTEST_SKIP() << "only a CPU has a variant for them";
  expect_matches(3, 4, {vector_helmholtz<double>, convection<double>, derivatives}, extruded_mesh);
  EXPECT_TRUE(matched.contains("prisms"));
}

TEST_P(Variants, MatchTheReferenceWhenPackedForMultigrid) {
  expect_matches(3, 3, {scalar_helmholtz<float>});
  expect_matches(3, 1, {scalar_helmholtz<double>});
}

// There an element's inner nodes are not contiguous. A pin that differs from the reference throws.
TEST_P(Variants, CopyFieldsInBulkOnlyWhereTheyAreContiguous) {
  if (!engine.device->features().bulk_copies) GTEST_SKIP() << "it has no bulk copies";
  Engine pinned(engine.ranks,
                {.device = GetParam(), .tuning = {.pins = {{"gradient", {"tensor_fields_8"}}}}});
  const Mesh mesh = mixed_mesh(3, 4, pinned.ranks);
  Space space(pinned, mesh, Continuity::discontinuous);
  operators::gradient(space);
  EXPECT_THAT(pinned.tuner.choices(),
              testing::Contains(testing::Pair(testing::_, "tensor_fields_8")));
}

TEST_P(Variants, MatchTheReferenceIn2D) {
  expect_matches(2, 6, {vector_helmholtz<double>, convection<double>});
}

TEST_P(Variants, SlowlyMatchTheReferenceAtOtherOrdersAndInSinglePrecision) {
  expect_matches(3, 2, all<float>);
  expect_matches(3, 7, all<double>);
  expect_matches(3, 7, {multigrid});
  expect_matches(2, 9, {multigrid});
  expect_matches(3, 11, {vector_helmholtz<double>, convection<double>});
  expect_matches(2, 15, all<double>);
}

class GpuCompilers : public testing::TestWithParam<std::string> {
 protected:
  void expect_variants_compile(int dimension, int order, const Operators& chosen) {
    const auto work = [&](Engine& engine) { make(engine, dimension, order, chosen); };
    expect_compiles_for_gpus(kernels_asked_for(GetParam(), Survey::check, work), GetParam());
  }

  void expect_defaults_fit(int dimension, const std::vector<int>& orders = {1, 2, 3, 4, 5, 6, 7}) {
    const auto work = [&](Engine& engine) {
      for (const int order : orders) {
        make(engine, dimension, order, all<double>);
        make(engine, dimension, order, {scalar_helmholtz<float>});
      }
    };
    expect_compiles_for_gpus(kernels_asked_for(GetParam(), Survey::none, work), GetParam(),
                             Spills::forbidden);
  }
};
INSTANTIATE_TEST_SUITE_P(Elements, GpuCompilers, testing::Values("sm_80", "sm_90", "gfx90a"),
                         named_after_device);

// The slow test has the other orders. sm_80 has sm_90's registers and default variants.
TEST_P(GpuCompilers, DefaultsSpillNoRegisters) {
  expect_defaults_fit(3, GetParam() == "sm_80" ? std::vector{7} : std::vector{3, 6, 7});
}

TEST_P(GpuCompilers, TakeEveryWayOfLooping) {
  expect_variants_compile(3, 4, {vector_helmholtz<double>, convection<double>});
}

TEST_P(GpuCompilers, SlowlyTakeEveryVariantOfEveryOperator) {
  expect_defaults_fit(2);
  expect_defaults_fit(3);
  expect_variants_compile(3, 7, all<double>);
  expect_variants_compile(2, 6, all<float>);
}

}  // namespace
}  // namespace weft
