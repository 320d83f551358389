#include "grids/cube/fourier.hpp"

#include <gmock/gmock.h>

#include <numbers>
#include <random>

#include "grids/cube/transforms/arguments.kernel.hpp"
#include "grids/cube/transforms/cufft.hpp"
#include "support/devices.hpp"
#include "support/gpu_compilers.hpp"
#include "support/idle_gpu.hpp"
#include "support/mocks.hpp"

namespace weft::grids {
namespace {

using Complex = std::complex<double>;
using Whole = std::vector<Complex>;  // All of a cube's values or modes, by z, y and x.

// The definition, along one axis after another.
Whole direct_dft(Whole values, Index side, int sign) {
  Whole roots;
  for (int k = 0; k < side; ++k)
    roots.push_back(std::polar(1.0, sign * 2 * std::numbers::pi * k / side));
  for (const Index stride : {Index{1}, side, side * side}) {
    Whole sums(values.size());
    for (Index i = 0; i < std::ssize(values); ++i) {
      const Index k = i / stride % side;
      for (Index n = 0; n < side; ++n)
        sums[i] += values[i + (n - k) * stride] * roots[n * k % side];
    }
    values = std::move(sums);
  }
  return values;
}

Whole noise(Index side, int seed, bool is_real) {
  std::minstd_rand random(seed + 1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  Whole values(side * side * side);
  for (Complex& value : values) value = {uniform(random), is_real ? 0 : uniform(random)};
  return values;
}

// A few components on a cube, and the checks of any way to transform them.
class Components {
 public:
  Components(const Cube& cube, int count) : cube_(cube) {
    for (int i = 0; i < count; ++i) fields.emplace_back(cube), modes.emplace_back(cube);
  }

  void expect_forward(const std::function<void()>& forward) {
    for (int i = 0; i < std::ssize(fields); ++i) {
      if (count_ > 0) fields[i].upload(box_, own_values(noise(side_, i, true)));
    }
    forward();
    for (int i = 0; i < std::ssize(fields); ++i) {
      const Whole values = noise(side_, i, true);
      EXPECT_EQ(values_of(fields[i]), own_values(values)) << "it changed the field";
      const Whole expected = direct_dft(values, side_, -1);
      for (int z = 0; z < side_ && count_ > 0; ++z) {
        Whole found(Index{modes_.x.count} * modes_.y.count);
        modes[i].download(z, found);
        ASSERT_TRUE(are_close(found, own_modes(expected, z))) << "component " << i << ", z " << z;
      }
    }
  }

  // The modes are not those of a real field, so this checks that only their Hermitian part counts.
  void expect_backward(const std::function<void()>& backward) {
    for (int i = 0; i < std::ssize(fields); ++i) {
      const Whole given = noise(side_, i, false);
      for (int z = 0; z < side_ && count_ > 0; ++z) modes[i].upload(z, own_modes(given, z));
    }
    backward();
    for (int i = 0; i < std::ssize(fields); ++i) {
      Whole given = noise(side_, i, false);
      for (Index k = 0; k < std::ssize(given); ++k) {
        const Index x = k % side_;
        if (2 * x % side_ != 0) given[k] *= 2 * x < side_ ? 2 : 0;  // For itself and its conjugate.
      }
      ASSERT_TRUE(are_close(values_of(fields[i]), own_values(direct_dft(given, side_, 1))))
          << "component " << i;
    }
  }

  [[nodiscard]] std::vector<double> values_of(const CubeField& field) const {
    std::vector<double> values(cube_.rows() * side_);
    if (count_ > 0) field.download(box_, values);
    return values;
  }

  std::vector<CubeField> fields;
  std::vector<CubeModes> modes;

 private:
  [[nodiscard]] std::vector<double> own_values(const Whole& whole) const {
    std::vector<double> values;
    for (Index z = box_.low[2]; z < box_.high[2]; ++z) {
      for (Index i = box_.low[1] * Index{side_}; i < box_.high[1] * Index{side_}; ++i)
        values.push_back(whole[z * side_ * side_ + i].real());
    }
    return values;
  }
  [[nodiscard]] Whole own_modes(const Whole& whole, Index z) const {
    Whole rows;
    for (Index y = modes_.y.first; y < modes_.y.end(); ++y) {
      const auto row = whole.begin() + (z * side_ + y) * side_;
      rows.insert(rows.end(), row + modes_.x.first, row + modes_.x.end());
    }
    return rows;
  }

  // A sum of so many random terms is about as large as the root of their number.
  template <class Values>
  [[nodiscard]] testing::AssertionResult are_close(const Values& found,
                                                   const Values& expected) const {
    const double bound =
        (cube_.precision() == Precision::single ? 3e-6 : 2e-14) * std::sqrt(cube_.cells());
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (std::abs(found[i] - expected[i]) < bound) continue;
      return testing::AssertionFailure() << found[i] << " at " << i << " is not " << expected[i];
    }
    return testing::AssertionSuccess();
  }

  const Cube& cube_;
  int side_ = cube_.side();
  int count_ = cube_.rod().z.count;
  kernel::ModeRod modes_ = cube_.mode_rod();
  Box box_ = cube_.box();
};

struct Size {
  int side;
  Precision precision = Precision::full;
  int components = 1;
  int ranks_along_y = 1;
};

EngineOptions pinned_to(const std::string& variant, const std::string& device = "cpu") {
  return {.device = device, .threads = 2, .tuning = {.pins = {{"fourier", {variant}}}}};
}

void expect_exact(const EngineOptions& options, std::initializer_list<Size> sizes) {
  Engine engine(Communicator::world(), options);
  for (const auto& [side, precision, count, ranks_along_y] : sizes) {
    SCOPED_TRACE(std::to_string(side) + " " + std::string(name_of_type(precision)));
    Cube cube(engine, side, precision, ranks_along_y);
    Fourier fourier(cube);
    Components data(cube, count);
    data.expect_backward([&] { fourier.backward(each_of(data.modes), each_of(data.fields)); });
    data.expect_forward([&] { fourier.forward(each_of(data.fields), each_of(data.modes)); });
  }
}

// On three ranks, the side 2 leaves one with nothing, and 22 and 35 do not divide evenly.
TEST(FourierOnRanks, OwnKernelsMatchTheDefinition) {
  expect_exact(pinned_to("kernels"),
               {{2, Precision::full, 2}, {22, Precision::full, 3}, {35, Precision::single}, {32}});
}

TEST(FourierOnRanks, TheEmulatorMatchesTheDefinition) {
  expect_exact(pinned_to("kernels", "emulated"), {{22, Precision::full, 2}});
}

// On three ranks, neither the rows nor the modes' x divide evenly.
TEST(FourierOnRanks, RodsMatchTheDefinition) {
  for (const char* device : {"cpu", "emulated"})
    expect_exact(pinned_to("kernels", device), {{7, Precision::full, 3, 3}});
}

TEST(FourierOnRanks, SlowlyMatchesTheDefinitionOnRodsOfManySizes) {
  expect_exact(pinned_to("kernels"), {{2, Precision::full, 2, 2},
                                      {22, Precision::full, 3, 2},
                                      {35, Precision::single, 1, 3},
                                      {36, Precision::full, 2, 3}});
  expect_exact(pinned_to("kernels", "emulated"), {{22, Precision::single, 2, 2}});
}

TEST(Rods, AreSlabsWhereThoseServe) {
  const auto grid = [](int side, int ranks, int along_y = 0) {
    const Rods rods = choose_rods(side, ranks, along_y);
    return std::pair(rods.along_y, rods.along_z);
  };
  for (const int ranks : {1, 2, 3, 4, 8, 64}) EXPECT_EQ(grid(256, ranks), std::pair(1, ranks));
  EXPECT_EQ(grid(16, 36), std::pair(4, 9));
  EXPECT_EQ(grid(16, 37), std::pair(4, 9));
  EXPECT_EQ(grid(1024, 4096), std::pair(64, 64));
  EXPECT_EQ(grid(16, 36, 1), std::pair(1, 16));
  EXPECT_EQ(grid(16, 3, 8), std::pair(3, 1));
  EXPECT_EQ(grid(4, 100, 8), std::pair(3, 4));
}

TEST(Fourier, SlowlyMatchesTheDefinitionAtAwkwardSizes) {
  for (const Precision precision : {Precision::full, Precision::single}) {
    expect_exact(pinned_to("kernels"), {{3, precision}, {13, precision}, {72, precision}});
  }
  expect_exact(pinned_to("kernels"), {{4}, {9}, {128}, {143}});
  for (const std::string& gpu : gpus_to_test()) {
    expect_exact(pinned_to("kernels", gpu), {{2}, {15, Precision::single}});
    if (gpu == "cuda" && find_cufft())
      expect_exact(pinned_to("cufft", gpu), {{2}, {15, Precision::single}, {22}, {64}});
  }
}

TEST(Fourier, RepeatsToTheBitOnAnyNumberOfThreads) {
  const auto round_trip = [&](int threads) {
    EngineOptions options = pinned_to("kernels");
    options.threads = threads;
    Engine engine(Communicator::self(), options);
    Cube cube(engine, 22, Precision::full);
    Fourier fourier(cube);
    Components data(cube, 1);
    data.expect_forward([&] { fourier.forward(each_of(data.fields), each_of(data.modes)); });
    fourier.backward(each_of(data.modes), each_of(data.fields));
    return data.values_of(data.fields[0]);
  };
  EXPECT_EQ(round_trip(1), round_trip(3));
}

TEST(FourierOnRanks, EnginesPassTheTunersCheck) {
  Engine engine(Communicator::world(), {.device = "cpu", .tuning = {.survey = Survey::check}});
  for (const int side : {2, 7, 22}) {
    Cube cube(engine, side, Precision::full, side == 7 ? 3 : 1);
    const Fourier fourier(cube);
    const auto& all = engine.tuner.comparisons();
    const auto latest = std::ranges::find(all.rbegin(), all.rend(), "fourier", &Comparison::name);
    ASSERT_NE(latest, all.rend());
    const std::vector<Measurement>& tried = latest->measurements;
    EXPECT_EQ(tried.size(), 1);
    for (const Measurement& one : tried) EXPECT_EQ(one.why_dropped, "") << one.variant;
    EXPECT_EQ(engine.tuner.choices().at("fourier"), "kernels");
  }
}

// Builds of releases 0.1 and 0.2 could choose FFTW.
TEST(Fourier, PassesOverAnEngineThatACheckpointRemembersButNotOneThatIsPinned) {
  Engine engine(Communicator::self(),
                {.device = "cpu", .tuning = {.inherited = {{"fourier", "fftw"}}}});
  Cube cube(engine, 22, Precision::full);
  const Fourier fourier(cube);
  EXPECT_EQ(engine.tuner.choices().at("fourier"), "kernels");

  EXPECT_THAT([] { expect_exact(pinned_to("fftw"), {{22}}); },
              testing::ThrowsMessage<InputError>(testing::AllOf(
                  testing::HasSubstr("no variant 'fftw'"), testing::HasSubstr("kernels"))));
}

TEST(Fourier, DrivesAMockOfCufft) {
  const SharedLibrary mock = open_mock("runtime", "cufft");
  if (!mock) GTEST_SKIP() << "cuFFT's header was not there to build the mock";
  std::size_t (*plans)() = mock["weft_mock_plans"];
  int stream = 0;
  Engine engine(Communicator::self(), {.device = "cpu"});
  for (const Size& size : {Size{4}, Size{5, Precision::single}}) {
    const Cube cube(engine, size.side, size.precision);
    const std::unique_ptr<Transforms> cufft = cufft_engine(mock, &stream).make(cube);
    Components data(cube, 1);
    data.expect_forward([&] {
      cufft->forward_planes(data.fields[0].data(), data.modes[0].data());
      cufft->forward_columns(data.modes[0].data());
    });
    data.expect_backward([&] {
      cufft->backward_columns(data.modes[0].data());
      cufft->backward_planes(data.modes[0].data(), data.fields[0].data());
    });
    EXPECT_EQ(plans(), 3);
  }
  EXPECT_EQ(plans(), 0);

  // The tuner drops an engine for this error, and the kernels serve.
  const Cube cube(engine, 4, Precision::full);
  EXPECT_THROW(cufft_engine(SharedLibrary({"libm.so.6"}), &stream).make(cube), KernelError);
}

TEST(FourierOnRanks, AMockOfCufftTransformsRodsAsTheKernelsDo) {
  const SharedLibrary mock = open_mock("runtime", "cufft");
  if (!mock) GTEST_SKIP() << "cuFFT's header was not there to build the mock";
  int stream = 0;
  Engine engine(Communicator::world(), {.device = "cpu"});
  const Cube cube(engine, 7, Precision::full, 3);
  // Columns that are transformed only once are not those of a real field.
  const auto result_of = [&](const TransformEngine& kind) {
    const std::unique_ptr<Transforms> transforms = kind.make(cube);
    Components data(cube, 1);
    std::vector<double> values(cube.box().count());
    for (int i = 0; double& value : values) value = std::sin(std::pow(++i, 2));
    data.fields[0].upload(cube.box(), values);
    transforms->forward_planes(data.fields[0].data(), data.modes[0].data());
    transforms->forward_columns(data.modes[0].data());
    transforms->backward_planes(data.modes[0].data(), data.fields[0].data());
    return data.values_of(data.fields[0]);
  };
  EXPECT_THAT(result_of(cufft_engine(mock, &stream)),
              testing::Pointwise(testing::DoubleNear(1e-11), result_of(own_engine())));
}

void expect_compiles(const std::string& architecture, std::initializer_list<Size> sizes) {
  std::vector<KernelRequest> kernels =
      kernels_asked_for(architecture, Survey::none, [&](Engine& engine) {
        for (const Size& size : sizes) {
          const Cube cube(engine, size.side, size.precision);
          const std::string rows = "grids/cube/transforms/rows.kernel.hpp";
          own_engine().make(cube);
          std::ignore = cube.kernel<kernel::RegroupArguments<void>>(rows, "Regroup");
          std::ignore = cube.kernel<kernel::RegroupArguments<void>>(rows, "CutRows");
          std::ignore = cube.kernel<kernel::TidyArguments<void>>(rows, "TidyPlanes");
        }
      });
  std::erase_if(kernels, [](const KernelRequest& request) {
    return !request.source.file.starts_with("grids/cube/transforms");
  });
  EXPECT_EQ(kernels.size(), 7 * sizes.size());
  expect_compiles_for_gpus(kernels, architecture, Spills::forbidden);
}

TEST(Fourier, CompilesForNvidia) { expect_compiles("sm_90", {{1024}}); }
TEST(Fourier, CompilesForAmd) { expect_compiles("gfx90a", {{1024}}); }
TEST(Fourier, SlowlyCompilesForGpusAtAnAwkwardSize) {
  for (const char* architecture : {"sm_80", "gfx90a"})
    expect_compiles(architecture, {{3 * 7 * 11, Precision::single}});
}

}  // namespace
}  // namespace weft::grids
