#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <map>
#include <numbers>
#include <random>
#include <set>

#include "exchange/route.hpp"
#include "mesh/basis.hpp"
#include "mesh/boundaries.hpp"
#include "mesh/box.hpp"
#include "mesh/box_tree.hpp"
#include "mesh/geometry.hpp"
#include "mesh/locate.hpp"
#include "mesh/numbering.hpp"
#include "mesh/partition.hpp"
#include "mesh/periodic.hpp"
#include "mesh/quality.hpp"

namespace weft {
namespace {

using namespace geometry;
using std::numbers::pi;
using testing::ElementsAre;
using testing::HasSubstr;

Communicator world() { return Communicator::world(); }

auto refuses(const std::string& words) {
  return testing::ThrowsMessage<InputError>(HasSubstr(words));
}

// Gives an element other reference axes: its new axis a is the old axes[a], reversed by `flips`.
void reorient(Mesh& mesh, std::size_t e, std::array<int, 3> axes, unsigned flips) {
  const auto old_node = [&](int node, int order) {
    const auto index = indices_of_node(node, order);
    std::array<int, 3> old{};
    for (int a = 0; a < mesh.dimension; ++a) {
      old[axes[a]] = (flips >> a & 1) != 0 ? order - index[a] : index[a];
    }
    return old[0] + (order + 1) * (old[1] + (order + 1) * old[2]);
  };
  const MeshElement old = mesh.elements[e];
  const std::vector<Point> points(mesh.points_of(e).begin(), mesh.points_of(e).end());
  for (int node = 0; node < std::ssize(points); ++node) {
    mesh.points[e * points.size() + node] = points[old_node(node, mesh.order)];
  }
  for (int corner = 0; corner < 1 << mesh.dimension; ++corner) {
    mesh.elements[e].vertices[corner] = old.vertices[old_node(corner, 1)];
  }
  for (int face = 0; face < 2 * mesh.dimension; ++face) {
    const int side = (face ^ static_cast<int>(flips >> face / 2)) & 1;
    mesh.elements[e].boundaries[face] = old.boundaries[2 * axes[face / 2] + side];
  }
}

void scatter(Mesh& mesh, int (*rank_of)(std::int64_t id)) {
  std::vector<int> destinations(mesh.elements.size());
  std::ranges::transform(mesh.elements, destinations.begin(), [&](const MeshElement& element) {
    return rank_of(element.id) % world().size();
  });
  const Route way(destinations, world());
  mesh.elements = way.send(mesh.elements);
  mesh.points = way.send(mesh.points, mesh.nodes_per_element());
}

// As untidy as a mesh from a file: any right-handed orientations, any vertex ids, on any ranks.
void scramble(Mesh& mesh) {
  for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
    std::mt19937 random(mesh.elements[e].id);
    std::array axes{0, 1, 2};
    std::shuffle(axes.begin(), axes.begin() + mesh.dimension, random);
    const unsigned flips = random() % (1U << mesh.dimension);
    const int swaps = std::popcount((axes[0] > axes[1] ? 1U : 0U) | (axes[0] > axes[2] ? 2U : 0U) |
                                    (axes[1] > axes[2] ? 4U : 0U));
    reorient(mesh, e, axes, flips ^ ((std::popcount(flips) + swaps) % 2));
    for (auto& vertex : mesh.elements[e].vertices) vertex = ((vertex + 3) * 7919 % 1009) << 33;
  }
  scatter(mesh, [](std::int64_t id) { return static_cast<int>(id * id % 7); });
}

// Nodes of the unit box must share a number exactly if they share a position, up to periods.
void expect_numbered_by_position(const Mesh& mesh, const Box& box) {
  const Numbering numbering = number_nodes(mesh, mesh.order, world());
  const auto numbers = world().gather_to_all<std::int64_t>(numbering.numbers);
  auto points = world().gather_to_all<Point>(mesh.points);
  std::map<Point, std::int64_t> number_at;
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      if (box.periodic[axis] && points[i][axis] == 1) points[i][axis] = 0;
    }
    ASSERT_EQ(number_at.emplace(points[i], numbers[i]).first->second, numbers[i]);
  }
  std::int64_t total = 1;
  for (int axis = 0; axis < box.dimension; ++axis) {
    total *= box.elements[axis] * mesh.order + (box.periodic[axis] ? 0 : 1);
  }
  const std::set distinct(numbers.begin(), numbers.end());
  EXPECT_EQ(numbering.total, total);
  EXPECT_EQ(std::ssize(number_at), total);
  EXPECT_EQ(std::ssize(distinct), total);
  EXPECT_EQ(*distinct.begin(), 0);
  EXPECT_EQ(*distinct.rbegin(), total - 1);
}

void expect_numbered_as_box_and_as_file(const Box& box, int order) {
  expect_numbered_by_position(make_box(box, order, world()), box);

  Mesh mesh = make_box({.dimension = box.dimension, .elements = box.elements}, order, world());
  scramble(mesh);
  for (int axis = 0; axis < box.dimension; ++axis) {
    const std::string name(1, "xyz"[axis]);
    if (box.periodic[axis]) join_periodic(mesh, name + "max", name + "min", {}, world());
  }
  EXPECT_EQ(mesh.boundary_names, make_box(box, 1, world()).boundary_names);
  expect_numbered_by_position(mesh, box);
}

TEST(NumberingOnRanks, FollowsPositionInAnyOrientationAndAcrossAnyPeriods) {
  using Counts = std::array<std::int64_t, 3>;
  for (const int dimension : {2, 3}) {
    for (const Counts& elements : {Counts{1, 1, 1}, {2, 2, 2}, {1, 2, 3}, {4, 3, 1}}) {
      for (const int periods : {0, 1, 3, 7}) {
        for (const int order : {1, 2, 4}) {
          SCOPED_TRACE(testing::PrintToString(std::tuple(dimension, elements, periods, order)));
          const std::array periodic{periods > 0, periods > 1, periods > 3 && dimension == 3};
          expect_numbered_as_box_and_as_file(
              {.dimension = dimension, .elements = elements, .periodic = periodic}, order);
        }
      }
    }
  }
  expect_numbered_as_box_and_as_file({.elements = {2, 1, 1}, .periodic = {true, true, true}}, 15);
  EXPECT_EQ(number_nodes(make_box({.elements = {2, 3, 1}}, 7, world()), 2, world()).total, 105);
}

TEST(PeriodicOnRanks, AllowsRoundingButNoMismatch) {
  const auto joining = [](double bend, const char* first, const char* second) {
    return [=] {
      Mesh mesh = make_box({.dimension = 2, .elements = {3, 4}}, 2, world());
      for (Point& p : mesh.points) p = {p[0], p[1] + p[0] * (0.5 + bend * std::sin(pi * p[1])), 0};
      join_periodic(mesh, first, second, {"a.toml", 4, "mesh.periodic"}, world());
      EXPECT_THAT(mesh.boundary_names, ElementsAre("ymin", "ymax"));
      EXPECT_EQ(number_nodes(mesh, 1, world()).total, 15);
    };
  };
  joining(1e-5, "xmin", "xmax")();
  EXPECT_THAT(joining(0.01, "xmin", "xmax"),
              refuses("a.toml:4: mesh.periodic: the face of 'xmin' at (0, 0.125)"));
  EXPECT_THAT(joining(0, "xmin", "ymax"), refuses("meets no face of 'ymax'"));
  EXPECT_THAT(joining(0, "xmin", "xmin"), refuses("itself"));
  EXPECT_THAT(joining(0, "xmin", "xmaxx"), refuses("'xmax'"));
}

TEST(PartitionOnRanks, IsBalancedCompactAndTheSameFromAnyStart) {
  const auto ids_of = [](const Mesh& mesh) {
    std::vector<std::int64_t> ids(mesh.elements.size());
    std::ranges::transform(mesh.elements, ids.begin(), &MeshElement::id);
    return ids;
  };
  const Mesh made = make_box({.elements = {7, 5, 5}}, 2, world());
  Mesh mesh = made;
  scatter(mesh, [](std::int64_t id) { return id % 5 == 0 ? 0 : 2; });
  partition(mesh, world());
  EXPECT_EQ(ids_of(mesh), ids_of(made));
  EXPECT_EQ(mesh.points, made.points);
  EXPECT_EQ(mesh.total_elements, 175);
  EXPECT_LE(world().max(mesh.elements.size()), world().min(mesh.elements.size()) + 1);

  // However flat the elements are, each rank gets 8³ of them, and each run of 8 or 64 is a cube.
  const double ranks = world().size();
  const Box flat{.max = {0.08, 8 * ranks, 800}, .elements = {8, 8L * world().size(), 8}};
  const Mesh cubes = make_box(flat, 1, world());
  ASSERT_EQ(cubes.elements.size(), 512);
  for (const int side : {2, 4, 8}) {
    const int points = 8 * side * side * side;
    for (std::size_t first = 0; first < cubes.points.size(); first += points) {
      const Point extent = bounds_of(std::span(cubes.points).subspan(first, points)).extent();
      EXPECT_LT(length(extent - side * Point{0.01, 1, 100}), 1e-10);
    }
  }
}

// A quarter of a ring between radii 1 and 2; in 3D, 3 high.
Mesh quarter_ring(int dimension, int order, const Communicator& ranks) {
  const Box box{
      .dimension = dimension, .min = {1, 0, 0}, .max = {2, pi / 2, 3}, .elements{2, 4, 2}};
  Mesh mesh = make_box(box, order, ranks);
  for (Point& p : mesh.points) p = {p[0] * std::cos(p[1]), p[0] * std::sin(p[1]), p[2]};
  return mesh;
}

TEST(QualityOnRanks, MeasuresCurvedAndStretchedMeshes) {
  for (const int dimension : {2, 3}) {
    const double height = dimension == 3 ? 3 : 1;
    const MeshQuality ring = measure_quality(quarter_ring(dimension, 8, world()), world());
    EXPECT_NEAR(ring.volume, 0.75 * pi * height, 1e-11);
    EXPECT_NEAR(ring.smallest_scaled_jacobian, 1, 1e-11);
    EXPECT_EQ(ring.boundaries[1].name, "xmax");
    EXPECT_EQ(ring.boundaries[1].faces, 4 * (dimension - 1));
    EXPECT_NEAR(ring.boundaries[1].area, pi * height, 1e-11);
    EXPECT_NEAR(ring.boundaries[2].area, height, 1e-11);
  }

  Box box{.max = {4, 1, 1}, .elements = {1, 2, 1}};
  box.edges[1] = [](double y) { return y * y; };
  const MeshQuality quality = measure_quality(make_box(box, 2, world()), world());
  EXPECT_EQ(quality.elements, 2);
  EXPECT_NEAR(quality.smallest_jacobian, 2 * 0.125 * 0.5, 1e-14);
  EXPECT_NEAR(quality.largest_aspect_ratio, 16, 1e-12);
  EXPECT_EQ(quality.smallest_spacing, 0.125);
  EXPECT_EQ(quality.min, box.min);
  EXPECT_EQ(quality.max, box.max);
}

TEST(QualityOnRanks, NamesTheFirstInvalidElement) {
  const auto validating = [](void (*spoil)(std::span<Point>)) {
    return [=] {
      Mesh mesh = make_box({.dimension = 2, .max = {4, 1, 0}, .elements = {4, 1}}, 1, world());
      for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
        if (mesh.elements[e].id >= 2) spoil(std::span(mesh.points).subspan(4 * e, 4));
      }
      validate_elements(mesh, {.file = "a.msh"}, world());
    };
  };
  validating([](std::span<Point> p) { p[2][1] = p[3][1] = 1e-9; })();
  EXPECT_THAT(validating([](std::span<Point> p) { std::swap(p[1], p[2]); }),
              refuses("a.msh: element 3 at (2.5, 0.5) is inverted: its Jacobian is negative (2 "));
  EXPECT_THAT(validating([](std::span<Point> p) { std::swap(p[0], p[1]); }), refuses("tangled"));
  EXPECT_THAT(validating([](std::span<Point> p) { p[0] = p[1]; }), refuses("degenerate"));
  EXPECT_THAT(validating([](std::span<Point> p) { p[0][1] = NAN; }), refuses("not finite"));
}

TEST(BoundariesOnRanks, MarksComeToAgreeWithNeighbours) {
  Mesh mesh = make_box({.elements = {3, 2, 2}, .periodic = {false, false, true}}, 1, world());
  mesh.boundary_names.emplace_back("inner");
  for (MeshElement& element : mesh.elements) {
    if (element.boundaries[0] == no_boundary) element.boundaries[0] = 4;
    element.boundaries[1] = no_boundary;
    element.boundaries[4] = 4;
  }
  settle_boundaries(mesh, {}, world());
  EXPECT_THAT(mesh.boundary_names, ElementsAre("xmin", "ymin", "ymax", "inner", "unnamed"));
  std::vector<std::int64_t> faces;
  for (const auto& size : measure_quality(mesh, world()).boundaries) faces.push_back(size.faces);
  EXPECT_THAT(faces, ElementsAre(4, 6, 6, 2 * (8 + 6), 4));

  if (world().is_root()) {
    const std::vector<Point> points(mesh.points_of(0).begin(), mesh.points_of(0).end());
    mesh.elements.push_back(mesh.elements[0]);
    mesh.points.insert(mesh.points.end(), points.begin(), points.end());
  }
  EXPECT_THAT([&] { settle_boundaries(mesh, {}, world()); }, refuses("belongs to 3 elements"));
}

TEST(NumberingOnRanks, SplitsAPlateButNotItsFreeEdge) {
  for (const int dimension : {2, 3}) {
    for (const int width : {1, 2}) {
      // Marked on one side only, at x = 1/2.
      Mesh mesh = make_box({.dimension = dimension, .elements = {2, 4, 4}}, 1, world());
      const auto is_within = [&](std::int64_t cell) { return cell >= 1 && cell <= width; };
      for (MeshElement& element : mesh.elements) {
        if (element.id % 2 == 0 && is_within(element.id / 2 % 4) &&
            (dimension == 2 || is_within(element.id / 8)))
          element.boundaries[1] = 0;
      }
      scramble(mesh);
      settle_boundaries(mesh, {}, world());
      for (const int order : {1, 2, 5}) {
        const auto over_plane = [&](int side) { return dimension == 3 ? side * side : side; };
        EXPECT_EQ(number_nodes(mesh, order, world()).total,
                  (2 * order + 1) * over_plane(4 * order + 1) + over_plane(width * order - 1));
      }
    }
  }
}

TEST(LocateOnRanks, FindsPointsInCurvedElements) {
  for (const int dimension : {2, 3}) {
    const double z = dimension == 3 ? 0.375 : 0;
    const auto at = [&](double radius, double angle) {
      return Point{radius * std::cos(angle), radius * std::sin(angle), z};
    };
    const Mesh mesh = quarter_ring(dimension, 9, world());
    const std::vector points{at(1.6, 0.55 * pi / 2), at(1.5, pi / 4), at(1.5 + 1e-9, 0.1),
                             at(0.98, 0.3),          at(1.5, 3),      Point{NAN, 0, 0}};
    const auto found = locate(mesh, points, world());
    const auto id = [&](int i) { return found[i].value_or(Location{.id = -1}).id; };
    EXPECT_THAT((std::array{id(0), id(1), id(2), id(3), id(4), id(5)}),
                ElementsAre(5, 2, 1, -1, -1, -1));
    const Location first = found[0].value_or(Location{});
    EXPECT_LT(length(first.reference - Point{-0.6, -0.6, dimension == 3 ? -0.5 : 0}), 1e-10);
    if (first.rank == world().rank()) {
      EXPECT_EQ(mesh.elements[first.element].id, 5);
    }

    // Parabolas fall short of the true circle.
    const auto rim =
        locate(quarter_ring(dimension, 2, world()), std::vector{at(2, 0.1)}, world())[0];
    EXPECT_EQ(rim.value_or(Location{}).reference[0], 1);
  }
}

// As the bounds of ranks are: they overlap a little, come in any order, and some are empty.
TEST(BoxTree, FindsEveryBoxInAFewTestsForEachDoubling) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> within(-0.1, 1.1);
  for (const int side : {3, 11, 29}) {
    const auto place = [&](double x, double y, double z) {
      return Point{1e6 + x * x * x, 1e-4 * y, 50 * z};
    };
    std::vector<Bounds> boxes(2);
    for (int i = 0; i < side * side * side; ++i) {
      const auto [x, y, z] = indices_of_node(i, side - 1);
      boxes.push_back({place((x - 0.1) / side, (y - 0.1) / side, (z - 0.1) / side),
                       place((x + 1.1) / side, (y + 1.1) / side, (z + 1.1) / side)});
    }
    std::ranges::shuffle(boxes, random);
    const BoxTree tree(boxes);
    int tests = 0;
    std::vector<std::size_t> found;
    for (int trial = 0; trial < 100; ++trial) {
      const Point point = place(within(random), within(random), within(random));
      tests += tree.find(point, found);
      std::vector<std::size_t> expected;
      for (std::size_t box = 0; box < boxes.size(); ++box) {
        if (boxes[box].contains(point)) expected.push_back(box);
      }
      EXPECT_EQ(found, expected);
    }
    EXPECT_LT(tests / 100.0, 4 * std::log2(boxes.size())) << side;
  }
}

TEST(Basis, RulesIntegrateAndMatricesDifferentiatePolynomials) {
  for (int points = 2; points <= 16; ++points) {
    const auto integral = [](const Quadrature& rule, int power) {
      double sum = 0;
      for (std::size_t i = 0; i < rule.nodes.size(); ++i) {
        sum += rule.weights[i] * std::pow(rule.nodes[i], power);
      }
      return sum;
    };
    const Quadrature lobatto = gauss_lobatto(points);
    EXPECT_NEAR(integral(lobatto, 2 * points - 4), 2.0 / (2 * points - 3), 1e-14);
    EXPECT_NEAR(integral(gauss(points), 2 * points - 2), 2.0 / (2 * points - 1), 1e-14);

    const int degree = points - 1;
    const std::array at{0.9};
    EXPECT_NEAR(integral({lobatto.nodes, interpolation_matrix(lobatto.nodes, at).values}, degree),
                std::pow(0.9, degree), 1e-14);
    EXPECT_NEAR(integral({lobatto.nodes, derivative_matrix(lobatto.nodes, at).values}, degree),
                degree * std::pow(0.9, degree - 1), 1e-13);
  }
}

}  // namespace
}  // namespace weft
