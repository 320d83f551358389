#include "formats/meshes/mesh_file.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "formats/meshes/gmsh_types.hpp"
#include "mesh/basis.hpp"
#include "mesh/geometry.hpp"
#include "mesh/numbering.hpp"
#include "mesh/quality.hpp"
#include "scratch.hpp"

namespace weft {
namespace {

using namespace geometry;
using std::numbers::pi;
using testing::ElementsAre;
using testing::HasSubstr;

class MeshFileOnRanks : public ScratchTest {
 protected:
  Mesh read(const std::string& name, const std::string& bytes, int order = 3) {
    return read_mesh(save(name, bytes), order, ranks);
  }
  std::string error(const std::string& name, const std::string& bytes) {
    return refusal([&] { read(name, bytes); });
  }
  std::string boundaries(const Mesh& mesh) {
    std::ostringstream text;
    for (const BoundarySize& boundary : measure_quality(mesh, ranks).boundaries) {
      text << boundary.name << '=' << boundary.area << ' ';
    }
    return text.str();
  }
  // The number of distinct nodes, or -1 if two that are not a whole period apart share a number.
  std::int64_t distinct_nodes(const Mesh& mesh, double period) {
    const Numbering numbering = number_nodes(mesh, mesh.order, ranks);
    const auto numbers = ranks.gather_to_all<std::int64_t>(numbering.numbers);
    const auto points = ranks.gather_to_all<Point>(mesh.points);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      Point gap = points[i] - points[std::ranges::find(numbers, numbers[i]) - numbers.begin()];
      gap[0] = std::remainder(gap[0], period);
      if (length(gap) > 1e-9) return -1;
    }
    return numbering.total;
  }
};

template <class... Values>
std::string packed(std::endian order, Values... values) {
  std::string bytes;
  const auto append = [&](auto value) {
    auto raw = std::bit_cast<std::array<char, sizeof value>>(value);
    if (order != std::endian::native) std::ranges::reverse(raw);
    bytes.append(raw.begin(), raw.end());
  };
  (append(values), ...);
  return bytes;
}

std::string fixture(const std::string& name) {
  return contents(WEFT_SOURCE_DIR "/tests/formats/data/" + name);
}

// Two unit squares side by side, with sparse tags. The second is clockwise, and both are listed
// twice. Curves 2 and 4 are the right and left sides.
constexpr const char* squares_v22 = R"($MeshFormat
2.2 0 8
$EndMeshFormat
$Comments
$Nodes is not a section here
$EndComments
$PhysicalNames
2
1 5 "lower wall"
2 1 "fluid"
$EndPhysicalNames
$Nodes
6
10 0 0 7
20 1 0 7
30 2 0 7
40 0 1 7
50 1 1 7
6000000000 2 1 7
$EndNodes
$Elements
9
1 1 2 9 1 10 20
2 1 2 5 1 10 20
3 1 2 5 1 30 20
4 1 2 8 2 30 6000000000
5 1 2 0 4 10 40
6 3 2 1 1 10 20 50 40
7 3 2 1 1 20 50 6000000000 30
8 3 2 2 1 10 20 50 40
9 3 2 2 1 20 50 6000000000 30
$EndElements
)";

// The same squares, with no elements on their sides, and a link that lists none of its nodes.
constexpr const char* squares_v41 = R"($MeshFormat
4.1 0 8
$EndMeshFormat
$Entities
4 2 1 0
1 0 0 0 0
2 2 0 0 0
3 2 1 0 0
4 0 1 0 0
2 2 0 0 2 1 0 0 2 2 -3
4 0 0 0 0 1 0 0 2 1 -4
1 0 0 0 2 1 0 1 1 2 2 -4
$EndEntities
$Nodes
5 6 1 6
0 1 0 1
1
0 0 0
0 2 0 1
3
2 0 0
0 3 0 1
6
2 1 0
0 4 0 1
4
0 1 0
2 1 1 2
2
5
1 0 0 0.5 0
1 1 0 0.5 1
$EndNodes
$Elements
1 2 1 2
2 1 3 2
1 1 2 5 4
2 2 5 6 3
$EndElements
$Periodic
1
1 2 4
16 1 0 0 2 0 1 0 0 0 0 1 0 0 0 0 1
0
$EndPeriodic
)";

// As the digits of each node's place.
std::string places_of(int number) {
  std::string text;
  const CellType type = gmsh_type(number).value();
  for (const auto& [i, j, k] : type.places)
    text += std::to_string(1000 + 100 * i + 10 * j + k).substr(1) + " ";
  return text;
}

// The orders are those in which Gmsh 4.15 lists the nodes of a unit cell.
TEST(GmshTypes, NodesComeInGmshsOrder) {
  EXPECT_EQ(places_of(36), "000 300 330 030 100 200 310 320 230 130 020 010 110 210 220 120 ");
  EXPECT_EQ(places_of(23), "000 400 040 100 200 300 310 220 130 030 020 010 110 210 120 ");
  EXPECT_EQ(places_of(11), "000 200 020 002 100 110 010 001 011 101 ");
  EXPECT_EQ(places_of(18), "000 200 020 002 202 022 100 010 001 110 201 021 102 012 112 ");
  EXPECT_THAT(places_of(30),
              testing::EndsWith("110 120 210 101 201 102 011 012 021 112 211 121 111 "));
  EXPECT_THAT(places_of(91), testing::EndsWith("312 222 111 113 112 211 213 212 121 123 122 "));
}

TEST(GmshTypes, EachTypeFollowsTheCurvesThatItCanHold) {
  const Point at{0.21, 0.34, 0.17};
  for (int number = 1; number < 140; ++number) {
    const std::optional<CellType> type = gmsh_type(number);
    if (!type || type->order > 6 || type->shape == CellShape::pyramid) continue;
    const int dimension = table_of(type->shape).dimension;
    const auto curve = [&](const Point& p) {
      const double x = dimension > 0 ? p[0] : 0;
      const double y = dimension > 1 ? p[1] : 0;
      const double z = dimension > 2 ? p[2] : 0;
      return 1 + x - 2 * y + 3 * z + (type->order > 1 ? (x + 2 * y - z) * (x - y + z) : 0);
    };
    double sum = 0;
    for (auto place = type->places.begin(); const double weight : node_weights(*type, at)) {
      const auto [i, j, k] = *place++;
      sum += weight * curve(1.0 / type->order * Point{1. * i, 1. * j, 1. * k});
    }
    EXPECT_NEAR(sum, curve(at), 1e-12) << "type " << number;
  }
}

TEST_F(MeshFileOnRanks, CurvedHexahedraFollowTheirRing) {
  const std::vector<double> nodes = gauss_lobatto(8).nodes;
  for (const auto& [name, tolerance] : {std::pair("hexahedron_5_v41_binary.msh", 1e-4),
                                        {"hexahedron_4_v22_binary.msh", 1e-3},
                                        {"hexahedron_3_edges.msh", 1e-2}}) {
    const Mesh mesh = read("ring.msh", fixture(name), 7);
    EXPECT_THAT(mesh.boundary_names, ElementsAre("outer wall", "7"));
    const MeshQuality quality = measure_quality(mesh, ranks);
    EXPECT_NEAR(quality.volume, 0.75 * pi, tolerance);
    EXPECT_NEAR(quality.boundaries[0].area, pi, tolerance);
    for (int node = 0; node < std::ssize(mesh.points); ++node) {
      const auto [i, j, k] = indices_of_node(node, 7);
      const double radius = 1.5 + nodes[i] / 2;
      const double angle = pi / 4 * (1 + nodes[j]);
      const Point exact{radius * std::cos(angle), radius * std::sin(angle), (1 + nodes[k]) / 2};
      EXPECT_LT(length(mesh.points[node] - exact), tolerance) << name << ", node " << node;
    }
  }
}

TEST_F(MeshFileOnRanks, GmshTextIsMirroredNamedAndListedOnce) {
  std::string windows;
  for (const char c : std::string(squares_v22)) windows += c == '\n' ? "\r\n" : std::string(1, c);
  const Mesh mesh = read("squares.MSH", windows);
  const MeshQuality quality = measure_quality(mesh, ranks);
  EXPECT_EQ(mesh.total_elements, 2);
  EXPECT_NEAR(quality.smallest_jacobian, 0.25, 1e-13);
  EXPECT_EQ(quality.max[2], 0);
  EXPECT_EQ(boundaries(mesh), "lower wall=2 8=1 ");
  EXPECT_EQ(distinct_nodes(mesh, 99), 7 * 4);
  for (const MeshElement& element : mesh.elements) {
    EXPECT_EQ(std::ranges::count(element.vertices, 10), element.id == 0 ? 1 : 0);
  }
}

TEST_F(MeshFileOnRanks, GmshBinaryHasEitherByteOrder) {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    const Mesh mesh = read(
        "square.msh",
        "$MeshFormat\n2.2 1 8\n" + packed(order, 1) + "\n$EndMeshFormat\n$Nodes\n4\n" +
            packed(order, 10, 0., 0., 0., 2, 3., 0., 0., 3, 3., 2., 0., 4, 0., 2., 0.) +
            "\n$EndNodes\n$Elements\n3\n" + packed(order, 1, 2, 2, 1, 6, 1, 10, 2, 2, 6, 1, 2, 3) +
            packed(order, 3, 1, 0, 3, 10, 2, 3, 4) + "\n$EndElements\n");
    EXPECT_NEAR(measure_quality(mesh, ranks).volume, 6, 1e-13);
    EXPECT_EQ(boundaries(mesh), "6=5 ");
  }
}

TEST_F(MeshFileOnRanks, GmshLinksBecomePeriodicFaces) {
  const auto linked = [](const std::string& link) {
    return std::string(squares_v22) + "$Periodic\n1\n1 2 4\n" + link + "\n$EndPeriodic\n";
  };
  for (const std::string& file :
       {linked("2\n30 10\n6000000000 40"),
        linked("Affine 1 0 0 2 0 1 0 0 0 0 1 0 0 0 0 1\n1\n30 10"), std::string(squares_v41)}) {
    const Mesh mesh = read("periodic.msh", file);
    EXPECT_EQ(distinct_nodes(mesh, 2), 6 * 4);
    EXPECT_THAT(mesh.boundary_names, testing::Not(testing::Contains("8")));
  }
  // A link to a curve inside the domain only copies a mesh.
  const std::string inner = replaced(linked("2\n30 20\n6000000000 50"), "0 4 10 40", "0 4 20 50");
  EXPECT_EQ(distinct_nodes(read("inner.msh", inner), 99), 7 * 4);

  EXPECT_THAT(error("a.msh", linked("1\n30 10")), HasSubstr("do not have matching nodes"));
  EXPECT_THAT(error("a.msh", replaced(squares_v41, "16 1 0 0 2 0 1", "16 -1 0 0 2 0 1")),
              HasSubstr("curves 2 and 4 are mirrored or scaled copies"));
}

// Two triangles in a partition each. Curve 7 only parts them, and surface 9 copies the second.
constexpr const char* partitions_v41 = R"($MeshFormat
4.1 0 8
$EndMeshFormat
$Entities
0 1 1 0
1 0 0 0 1 0 0 1 5 0
1 0 0 0 1 1 0 1 8 0
$EndEntities
$PartitionedEntities
2
1
9 1
0 2 2 0
6 1 1 1 1 0 0 0 1 0 0 1 5 0
7 2 1 2 1 2 0 0 0 1 1 0 1 8 0
2 2 1 1 1 0 0 0 1 1 0 1 8 0
3 2 1 1 2 0 0 0 1 1 0 1 8 0
$EndPartitionedEntities
$Nodes
1 4 1 4
2 2 0 4
1 2 3 4
0 0 0 1 0 0 1 1 0 0 1 0
$EndNodes
$Elements
4 4 1 4
1 6 1 1
1 1 2
1 7 1 1
2 1 3
2 2 2 1
3 1 2 3
2 3 2 1
4 1 3 4
$EndElements
)";

TEST_F(MeshFileOnRanks, GmshPartitionsMakeOneMesh) {
  const std::string first = replaced(partitions_v41, "2 3 2 1\n4", "2 9 2 1\n4");
  EXPECT_THAT(error("part_1.msh", first), HasSubstr("part_2.msh'"));
  EXPECT_THAT(error("renamed.msh", first), HasSubstr("only partition 1 of 2"));
  const std::string second = replaced(partitions_v41, "2 2 2 1\n3", "2 9 2 1\n3");
  for (const Mesh& mesh : {read("whole.msh", partitions_v41), read("part_2.msh", second)}) {
    EXPECT_EQ(mesh.total_elements, 6);
    EXPECT_NEAR(measure_quality(mesh, ranks).volume, 1, 1e-13);
    EXPECT_EQ(boundaries(mesh), "5=1 ");
    EXPECT_THAT(mesh.volume_groups, ElementsAre("8"));
  }
}

TEST_F(MeshFileOnRanks, GmshMistakesAreNamedWithTheirLine) {
  const std::vector<std::array<const char*, 3>> mistakes{
      {"2.2 0 8", "4 0 8", "bad.msh:2: version 4 "},
      {"$Nodes\n6", "$Nodes\n99999999999999", "bad.msh:13: 99999999999999 items"},
      {"$Nodes\n6", "$Nodes\n5", "bad.msh:19: expected $EndNodes"},
      {"20 1 0 7", "20 1 O 7", "bad.msh:15: expected a number, but found 'O'"},
      {"20 1 0 7", "20 1 nan 7", "bad.msh:15: a number is not finite"},
      {"20 1 0 7", "20 1 0 8", "from z = 7 to z = 8"},
      {"50 1 1 7", "51 1 1 7", "bad.msh:28: an element has node 50"},
      {"6 3 2", "6 7 2", "bad.msh:28: the mesh has pyramids"},
      {"6 3 2", "6 999 2", "unknown element type 999"},
      {"$MeshFormat", "", "not a Gmsh mesh"}};
  for (const auto& [right, wrong, message] : mistakes) {
    EXPECT_THAT(error("bad.msh", replaced(squares_v22, right, wrong)), HasSubstr(message));
  }
  EXPECT_THAT(error("shape.geo", ""), HasSubstr("gmsh -2"));
  EXPECT_THAT(refusal([&] { read_mesh(folder / "absent.msh", 2, ranks); }),
              HasSubstr("absent.msh: cannot read"));
}

std::string nmsh_element(int dimension, int x) {
  std::string bytes = packed(std::endian::little, x + 1);
  for (int corner = 0; corner < 1 << dimension; ++corner) {
    const int j = corner / 2 % 2;
    const int i = x + (corner % 2 ^ j);
    const int k = corner / 4;
    bytes += packed(std::endian::little, 1 + i + 10 * j + 100 * k, 1. * i, 1. * j, 1. * k);
  }
  return bytes;
}

struct Curve {
  int edge = 1;
  int type = 0;
  Point parameters{};
};

// A row of unit elements along x. A zone is its element, face, partner, partner's face and type.
std::string nmsh(int dimension, int elements, const std::vector<std::array<int, 5>>& zones,
                 const Curve& curve = {}) {
  const auto pack = [](auto... values) { return packed(std::endian::little, values...); };
  std::string bytes = pack(elements, dimension);
  for (int x = 0; x < elements; ++x) bytes += nmsh_element(dimension, x);
  bytes += pack(static_cast<int>(zones.size()));
  for (const auto& z : zones) bytes += pack(z[0], z[1], z[2], z[3], -7, -7, -7, -7, z[4]);
  bytes += pack(1, 1);
  const auto [a, b, c] = curve.parameters;
  for (int edge = 1; edge <= 12; ++edge) bytes += pack(a, b, c, 0., 0.);
  for (int edge = 1; edge <= 12; ++edge) bytes += pack(edge == curve.edge ? curve.type : 0);
  return bytes;
}

TEST_F(MeshFileOnRanks, NekoZonesNameAndJoinFaces) {
  for (const int dimension : {2, 3}) {
    for (const int across : {1, 2, 4}) {
      const std::string file = nmsh(
          dimension, across,
          {{1, 1, across, 2, 5}, {across, 2, 1, 1, 5}, {1, 3, -9, 12, 7}, {across, 4, -9, -9, 2}});
      const Mesh mesh = read("row.nmsh", file + "stale bytes");
      EXPECT_EQ(boundaries(mesh), "inlet=1 12=1 ");
      EXPECT_EQ(distinct_nodes(mesh, across), 3 * across * (dimension == 2 ? 4 : 16));
    }
  }
}

TEST_F(MeshFileOnRanks, NekoEdgesCurve) {
  const auto volume = [&](int dimension, const Curve& curve) {
    return measure_quality(read("curved.nmsh", nmsh(dimension, 1, {}, curve), 12), ranks).volume;
  };
  const double segment = pi / 6 - std::sqrt(3) / 4;  // Of a unit circle, on a chord of 1.
  for (int edge = 1; edge <= 4; ++edge) {
    EXPECT_NEAR(volume(2, {edge, 3, {1}}), 1 + segment, 1e-11);
    EXPECT_NEAR(volume(2, {edge, 3, {-1}}), 1 - segment, 1e-11);
    EXPECT_NEAR(volume(3, {edge + 4, 3, {1}}), 1 + segment / 2, 1e-3);
  }
  // A parabola adds two thirds of its height, which in 3D fades across the element.
  EXPECT_NEAR(volume(2, {2, 4, {1.3, 0.5, 0}}), 1.2, 1e-13);
  EXPECT_NEAR(volume(3, {11, 4, {1.3, 1, 0.5}}), 1.1, 1e-13);
}

TEST_F(MeshFileOnRanks, NekoMistakesAreNamed) {
  EXPECT_THAT(error("a.nmsh", nmsh(2, 1, {{2, 1, 0, 1, 7}})), HasSubstr("there is no element 2"));
  EXPECT_THAT(error("a.nmsh", nmsh(2, 3, {}).replace(8, 1, "\x03")),
              HasSubstr("two elements have the number 3"));
  EXPECT_THAT(error("a.nmsh", nmsh(2, 1, {{1, 5, 0, 1, 7}})), HasSubstr("there is no face 5"));
  EXPECT_THAT(error("a.nmsh", nmsh(3, 1, {{1, 1, 1, 5, 5}})), HasSubstr("not translations"));
  EXPECT_THAT(error("a.nmsh", nmsh(2, 1, {}, {1, 3, {0.4}})), HasSubstr("too tight"));
  EXPECT_THAT(error("a.nmsh", squares_v22), HasSubstr("a.nmsh: this is a Gmsh mesh"));
}

TEST_F(MeshFileOnRanks, ACutFileIsRefusedAndADamagedOneDoesNoHarm) {
  for (const auto& [name, whole] : {std::pair("cut.msh", std::string(squares_v22)),
                                    {"cut.msh", fixture("hexahedron_4_v22_binary.msh")},
                                    {"cut.msh", fixture("hexahedron_5_v41_binary.msh")},
                                    {"cut.nmsh", nmsh(3, 2, {{1, 1, 2, 2, 5}})}}) {
    for (std::size_t at = 0; at + 1 < whole.size(); at += 1 + whole.size() / 60) {
      EXPECT_THAT(error(name, whole.substr(0, at)), HasSubstr(name)) << at;
      std::string damaged = whole;
      damaged[at] = static_cast<char>(~damaged[at]);
      EXPECT_NO_THROW(error(name, damaged)) << at;
    }
  }
}

}  // namespace
}  // namespace weft
