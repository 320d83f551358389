// Bodies from STL files, against the distances to boxes and spheres.
#include "formats/meshes/stl.hpp"

#include <fmt/format.h>

#include <random>

#include "formats/scratch.hpp"
#include "mesh/bodies/body.hpp"

namespace weft::stl_test {
namespace {

using namespace geometry;
using Corners = std::array<Point, 3>;
using Soup = std::vector<Corners>;
using Distance = std::function<double(const Point&)>;

Soup joined(Soup soup, const Soup& more) {
  soup.insert(soup.end(), more.begin(), more.end());
  return soup;
}

Soup moved(Soup soup, const std::function<Point(const Point&)>& move) {
  for (Corners& corners : soup) std::ranges::transform(corners, corners.begin(), move);
  return soup;
}

Soup flipped(Soup soup, std::size_t every = 1) {
  for (std::size_t i = 0; i < soup.size(); i += every) std::swap(soup[i][0], soup[i][1]);
  return soup;
}

// Facing outwards, with so many squares along each edge; the first side may have more.
Soup box(const Bounds& bounds, int squares = 1, int first_squares = 0) {
  Soup soup;
  for (int face = 0; face < 6; ++face) {
    const int count = face == 0 ? std::max(squares, first_squares) : squares;
    const auto at = [&](int i, int j) {
      Point point{};
      const Point shares{1.0 * (face % 2), 1.0 * i / count, 1.0 * j / count};
      for (int k = 0; k < 3; ++k) {
        const int axis = (face / 2 + k) % 3;
        point[axis] = std::lerp(bounds.min[axis], bounds.max[axis], shares[k]);
      }
      return point;
    };
    for (int square = 0; square < count * count; ++square) {
      const int i = square % count;
      const int j = square / count;
      const Soup pair{{at(i, j), at(i + 1, j), at(i + 1, j + 1)},
                      {at(i, j), at(i + 1, j + 1), at(i, j + 1)}};
      soup = joined(std::move(soup), face % 2 == 1 ? pair : flipped(pair));
    }
  }
  return soup;
}

Distance to_box(const Bounds& bounds) {
  return [=](const Point& point) {
    Point beyond{};
    Point outside{};
    for (int k = 0; k < 3; ++k) {
      beyond[k] = std::max(bounds.min[k] - point[k], point[k] - bounds.max[k]);
      outside[k] = std::max(beyond[k], 0.0);
    }
    return length(outside) + std::min(std::ranges::max(beyond), 0.0);
  };
}

Soup ball(const Point& centre, int squares) {
  return moved(box({{-1, -1, -1}, {1, 1, 1}}, squares),
               [&](const Point& point) { return centre + unit(point); });
}

std::string as_text(const Soup& soup) {
  std::string text = "solid a facet of it\n";
  for (const Corners& corners : soup) {
    text += "facet normal 0 0 0\n outer loop\n";
    for (const Point& corner : corners)
      text += fmt::format("  vertex {}\n", fmt::join(corner, " "));
    text += " endloop\nendfacet\n";
  }
  return text + "endsolid\n";
}

std::string as_binary(const Soup& soup) {
  std::string bytes = fmt::format("{:80}", "solid, though binary");
  const auto add = [&](auto number) {
    const auto stored = std::bit_cast<std::array<char, sizeof(number)>>(number);
    bytes.append(stored.begin(), stored.end());
  };
  add(static_cast<std::uint32_t>(soup.size()));
  for (const auto& [a, b, c] : soup) {
    for (const Point& point : {Point{}, a, b, c}) {
      for (const double coordinate : point) add(static_cast<float>(coordinate));
    }
    add(std::uint16_t{0});
  }
  return bytes;
}

constexpr Bounds brick{{0, 0, 0}, {2, 1, 0.75}};

class Stl : public ScratchTest {
 protected:
  bodies::Body read(const std::string& bytes) { return {read_stl(save("body.stl", bytes)), 2e-6}; }
  std::string refusal_of(const std::string& bytes) {
    return refusal([&] { std::ignore = read(bytes); });
  }

  // On a lattice whose rays run along the edges and through the corners of the boxes, and off it.
  void expect_distance(const std::string& bytes, const Distance& exact, double tolerance = 2e-6) {
    const bodies::Body body = read(bytes);
    double worst = 0;
    for (int index = 0; index < 13 * 13 * 13; ++index) {
      const auto [i, j, k] = indices_of_node(index, 12);
      for (const Point& shift : {Point{}, Point{0.031, 0.077, 0.113}}) {
        const Point point = Point{i / 4.0 - 0.5, j / 4.0 - 1, k / 4.0 - 1} + shift;
        worst = std::max(worst, std::abs(body.distance(point) - exact(point)));
      }
    }
    EXPECT_LE(worst, tolerance);
  }
};

TEST_F(Stl, GivesTheExactDistanceInAnyFormAndOrientation) {
  for (const Soup& soup :
       {box(brick), box(brick, 4), flipped(box(brick)), flipped(box(brick, 2), 3)}) {
    expect_distance(as_text(soup), to_box(brick), 1e-14);
    expect_distance(as_binary(soup), to_box(brick), 1e-14);
  }
  const Soup soup = box(brick);
  expect_distance(
      as_text({soup.begin(), soup.begin() + 5}) + as_text({soup.begin() + 5, soup.end()}),
      to_box(brick));
  expect_distance(as_binary(soup).replace(80, 1, 1, '\0'), to_box(brick));
  std::string odd = replaced(as_text(soup), "facet normal 0 0 0\n outer loop",
                             "FACET NORMAL nan -1.#IND 0\r\n\tOUTERLOOP");
  expect_distance("\uFEFF" + replaced(odd, "0.75", "7,5D-01"), to_box(brick));
}

TEST_F(Stl, IsKnownByItsContents) {
  EXPECT_TRUE(is_stl(save("a.dat", as_text(box(brick)))));
  EXPECT_TRUE(is_stl(save("b.dat", as_binary(box(brick)))));
  EXPECT_FALSE(is_stl(save("c.dat", "solid,fluid\n1,2\n")));
}

TEST_F(Stl, MendsWhatExportersLeave) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> noise(-1e-6, 1e-6);
  const auto shake = [&](const Point& point) {
    return point + Point{noise(random), noise(random), noise(random)};
  };
  expect_distance(as_text(moved(box(brick, 3), shake)), to_box(brick), 5e-6);
  const Soup needles{{Point{}, Point{}, Point{2, 0, 0}},
                     {Point{1, 2, 1}, Point{1, 2, 1}, Point{1, 2, 1}}};
  expect_distance(as_text(joined(box(brick), needles)), to_box(brick));
  expect_distance(as_binary(box(brick, 2, 3)), to_box(brick));  // Corners on other facets' edges.
  expect_distance(as_text(joined(box(brick), {box(brick)[3]})), to_box(brick));
}

TEST_F(Stl, BodiesThatTouchOrOverlapHaveNoSurfaceBetweenThem) {
  const auto part = [](double from, double to, int squares = 1) {
    return box({{from, 0, 0}, {to, 1, 0.75}}, squares);
  };
  for (const Soup& soup :
       {joined(part(0, 1), part(1, 2)), joined(part(0, 1), flipped(part(1, 2, 3))),
        joined(part(0, 1 - 1e-7), part(1 + 1e-7, 2, 2)),
        joined(part(0, 1.3), flipped(part(0.6, 2), 2)), joined(part(0, 1), part(0, 2)),
        joined(part(0, 2), part(0, 2))})
    expect_distance(as_text(soup), to_box(brick));

  // Only a part of the plate's face is buried.
  const bodies::Body post =
      read(as_text(joined(box({{-9, -9, -1}, {9, 9, 0}}), box({{0, 0, 0}, {1, 1, 5}}))));
  EXPECT_NEAR(post.distance({0.4, 0.5, 0}), -0.4, 1e-12);
  EXPECT_NEAR(post.distance({0.3, 0.5, -0.4}), -0.5, 1e-12);
  EXPECT_NEAR(post.distance({3, 0.5, -0.1}), -0.1, 1e-12);
}

TEST_F(Stl, OverlappingBallsAreOneBody) {
  const bodies::Body body = read(as_binary(joined(ball({}, 16), ball({1.2, 0, 0}, 15))));
  EXPECT_NEAR(body.distance({0.6, 0, 0}), -0.8, 0.01);
  EXPECT_NEAR(body.distance({1, 0, 0}), -std::hypot(0.4, 0.8), 0.01);
  EXPECT_NEAR(body.distance({0.6, 2, 0}), std::hypot(0.6, 2) - 1, 0.01);
}

TEST_F(Stl, AShellWithinAnotherIsACavity) {
  const Bounds hollow{{0.25, 0.25, 0.25}, {1.5, 0.8, 0.6}};
  const Bounds island{{0.4, 0.4, 0.3}, {1.1, 0.6, 0.55}};
  const Distance to_walls = [&](const Point& point) {
    return std::max(to_box(brick)(point), -to_box(hollow)(point));
  };
  const Soup vessel = joined(box(brick), flipped(box(hollow)));
  for (const Soup& soup :
       {vessel, flipped(vessel), flipped(vessel, 5), joined(box(brick), box(hollow))})
    expect_distance(as_text(soup), to_walls);
  expect_distance(as_text(joined(box(island), vessel)), [&](const Point& point) {
    return std::min(to_walls(point), to_box(island)(point));
  });
  EXPECT_EQ(read(as_text(vessel)).cavities(), 1);

  // Only the ends of this bar lie in the horseshoe, which is one shell.
  const auto into_ring = [](const Point& p) {
    return Point{(2 + p[1]) * std::cos(p[0]), (2 + p[1]) * std::sin(p[0]), p[2]};
  };
  const Soup horseshoe = moved(box({{-0.5, 0, 0}, {3.7, 1, 1}}, 12), into_ring);
  EXPECT_EQ(read(as_text(joined(horseshoe, box({{-2.5, 0, 0.4}, {2.5, 0.1, 0.6}})))).cavities(), 0);
}

TEST_F(Stl, ASectionIgnoresHowThickTheBodyIs) {
  for (const auto& [bottom, top] :
       {std::pair(0.0, 0.01), {-0.01, 0.0}, {-0.01, 0.02}, {1e-9, 1.0}}) {
    const bodies::Body body = read(as_text(box({{0, 0, bottom}, {2, 1, top}})));
    ASSERT_TRUE(body.has_section());
    EXPECT_NEAR(body.distance_in_section({1, 0.3, 0}), -0.3, 1e-14);
    EXPECT_NEAR(body.distance_in_section({5, 5, 0}), 5, 1e-14);
  }
  EXPECT_FALSE(read(as_text(box({{0, 0, 0.1}, {2, 1, 1}}))).has_section());

  const bodies::Body up_and_down =
      read(as_text(joined(box({{0, 0, 0}, {1, 1, 1}}), box({{2, 0, -1}, {3, 1, 0}}))));
  for (const double x : {0.25, 2.25})
    EXPECT_NEAR(up_and_down.distance_in_section({x, 0.5, 0}), -0.25, 1e-14);
}

TEST_F(Stl, RefusesWithTheCauseAndThePlace) {
  using testing::AllOf;
  using testing::HasSubstr;
  Soup open = box(brick);
  open.erase(open.begin() + 1);
  EXPECT_THAT(
      refusal_of(as_text(open)),
      AllOf(HasSubstr("body.stl:2: the surface is not closed"),
            HasSubstr("hole at the edge from (0, 0, 0) to (0, 1, 0.75) of facet 1, one of 3")));
  EXPECT_THAT(refusal_of(as_binary(open)), HasSubstr("body.stl: the surface is not closed"));
  const Corners wall{Point{}, Point{0, 1, 0.75}, Point{1, 0.5, 0.3}};
  EXPECT_THAT(refusal_of(as_text(joined(box(brick), {wall}))), HasSubstr("3 facets meet"));

  const std::string text = as_text(box(brick));
  EXPECT_THAT(refusal_of(replaced(text, "vertex 0 1 0", "vertex 0 nan 0")),
              HasSubstr(":4: an STL file has a coordinate here, not 'nan'"));
  EXPECT_THAT(refusal_of(text.substr(0, text.find("endloop"))),
              HasSubstr(":6: the file ends within a facet"));
  EXPECT_THAT(refusal_of(as_binary(box(brick)).substr(0, 300)),
              HasSubstr("counts 12 facets, but its 300 bytes hold 4"));
  EXPECT_THAT(refusal_of("solid\nendsolid\n"), HasSubstr("no facets"));
}

}  // namespace
}  // namespace weft::stl_test
