#include "pictures/picture.hpp"

#include <cmath>
#include <numbers>

#include "formats/scratch.hpp"
#include "mesh/box.hpp"
#include "pictures/colours.hpp"
#include "pictures/mesh_slice.hpp"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using PictureOnRanks = ScratchTest;

double cubic(const Point& p) { return p[0] * p[0] * p[1] - p[2] * p[0]; }

std::vector<double> sampled(const Mesh& mesh) {
  std::vector<double> values;
  values.reserve(mesh.points.size());
  for (const Point& point : mesh.points) values.push_back(cubic(point));
  return values;
}

TEST_F(PictureOnRanks, ASliceFollowsCurvedElements) {
  for (const int dimension : {2, 3}) {
    // Half of a ring between radii 1 and 2, which in 3D is thinnest along z.
    Mesh mesh = make_box({dimension, {1, 0, 0}, {2, std::numbers::pi, 1}, {1, 4, 2}}, 6, ranks);
    for (Point& p : mesh.points) p = {p[0] * std::cos(p[1]), p[0] * std::sin(p[1]), p[2]};
    const Slice slice = sample_slice(mesh, sampled(mesh), {}, 200, 300, ranks);
    ASSERT_THAT((std::array{slice.width, slice.height, slice.normal}), ElementsAre(200, 100, 2));
    double worst = 0;
    int filled_in_holes = 0;
    for (int pixel = 0; pixel < 200 * 100; ++pixel) {
      const auto [row, column] = std::div(pixel, 200);
      const Point point{(column + 0.5) / 50 - 2, 2 - (row + 0.5) / 50, dimension == 3 ? 0.5 : 0};
      const double depth = 0.5 - std::abs(std::hypot(point[0], point[1]) - 1.5);
      if (depth > 0.01) worst = std::max(worst, std::abs(slice.values[pixel] - cubic(point)));
      if (depth < -0.01 && slice.values[pixel] != Slice::outside) ++filled_in_holes;
    }
    EXPECT_LT(worst, 0.015);
    EXPECT_EQ(filled_in_holes, 0);
  }
}

TEST_F(PictureOnRanks, ATinyWindowOnAnyPlaneHasTheFullOrder) {
  const Mesh mesh = make_box({.elements = {2, 1, 1}}, 3, ranks);
  for (const double x : {0.0, 0.3, 0.5, 1.0}) {
    const View view{{std::nullopt, Interval{0.7, 0.7001}, Interval{0.2, 0.2001}}, {{0, x}}};
    std::vector<double> values;
    values.reserve(mesh.points.size());
    for (const Point& p : mesh.points) values.push_back(p[0] * p[0] + std::pow(p[1] * p[2], 3));
    const Slice slice = sample_slice(mesh, values, view, 100, 100, ranks);
    for (int pixel = 0; pixel < 100 * 100; ++pixel) {
      const auto [row, column] = std::div(pixel, 100);
      const double product = (0.7 + (column + 0.5) * 1e-6) * (0.2001 - (row + 0.5) * 1e-6);
      // The plane is moved a little off any faces.
      ASSERT_NEAR(slice.values[pixel], x * x + std::pow(product, 3), 3e-7) << x;
    }
  }
}

TEST_F(PictureOnRanks, EdgesAreThoseOfTheElements) {
  for (const int dimension : {2, 3}) {
    const Mesh mesh = make_box({dimension, {0, 0, 0}, {4, 2, 1}, {2, 1, 2}}, 2, ranks);
    const View view{.window = {Interval{1, 5}}, .has_mesh = true};
    const Slice slice = sample_slice(mesh, sampled(mesh), view, 1500, 1000, ranks);
    ASSERT_EQ(slice.width, 1500);
    std::vector<int> covered;
    for (int column = 0; column < slice.width; ++column) {
      if (slice.edges[500 * slice.width + column] > 0.1) covered.push_back(column);
    }
    EXPECT_THAT(covered, ElementsAre(499, 500, 1499));
  }
}

TEST_F(PictureOnRanks, AnyFieldMakesAPicture) {
  if (!has_pictures()) GTEST_SKIP() << "built without pictures";
  const Mesh mesh = make_box({.max = {40, 0.5, 1}, .elements = {2, 1, 1}}, 2, ranks);
  EXPECT_EQ(sample_slice(mesh, sampled(mesh), {}, 9, 9, ranks).normal, 1);
  for (const double value : {0.0, -3.0, 1e-310, 1e305, std::nan("")}) {
    write_picture({folder / "a.png"}, mesh, std::vector(mesh.points.size(), value), "θ", ranks);
    // 1600 pixels wide, with the slice stretched to 48 rows.
    EXPECT_THAT(contents(folder / "a.png"), HasSubstr(std::string("IHDR\0\0\6\x40\0\0\1\x2a", 12)));
  }
}

TEST(Picture, ColoursChangeSteadily) {
  const auto luma = [](const Colour& c) { return 0.2126 * c[0] + 0.7152 * c[1] + 0.0722 * c[2]; };
  const std::vector<Colour> sequential = sequential_colours();
  const std::vector<Colour> diverging = diverging_colours();
  for (std::size_t i = 4; i < sequential.size(); ++i) {
    EXPECT_GT(luma(sequential[i]), luma(sequential[i - 4]));
    EXPECT_NEAR(luma(diverging[i]), luma(diverging[diverging.size() - 1 - i]), 16);
  }
}

TEST_F(PictureOnRanks, AnyBytesMakeATitle) {
  if (!has_pictures()) GTEST_SKIP() << "built without pictures";
  const Mesh mesh = make_box({.dimension = 2}, 2, ranks);
  const auto titled = [&](const std::string& title) {
    ranks.barrier();
    write_picture({folder / "a.png"}, mesh, sampled(mesh), title, ranks);
    return contents(folder / "a.png");
  };
  const std::string replaced = titled("a\uFFFDz");
  for (const char* invalid : {"a\xFFz", "a\xC3z", "a\xED\xA0\x80z", "a\xC0\x80z"})
    EXPECT_TRUE(titled(invalid) == replaced);
  EXPECT_TRUE(titled(std::string("a\0z", 3)) == titled("a z"));
  EXPECT_FALSE(titled("aθz") == titled("aωz"));
  EXPECT_TRUE(titled(std::string(100000, 'a')) == titled(std::string(1000, 'a')));
}

}  // namespace
}  // namespace weft
