// Reads HOHQMesh's own formats, ISM, ISM-V2 and ISM-MM, and its comments in Abaqus files. Each rank
// passes over the whole text, and keeps a run of the elements and a run of the nodes.
#include "formats/meshes/hohqmesh.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/text.hpp"
#include "mesh/basis.hpp"
#include "mesh/geometry.hpp"

namespace weft {
namespace hohqmesh {
namespace {

using namespace geometry;
using Words = std::vector<std::string_view>;

constexpr int highest_degree = 64;

// HOHQMesh's sides, as a MeshElement counts them.
std::vector<int> faces_of_sides(int dimension) {
  return dimension == 2 ? std::vector{2, 1, 3, 0} : std::vector{2, 3, 4, 1, 5, 0};
}

// Words beyond those that are needed may be remarks.
Words next_words(TextLines& lines, int least, std::string_view what) {
  if (!lines.advance()) lines.fail(fmt::format("the file ends before {}", what));
  Words words = words_of(trimmed(lines.line(), "*"));
  if (std::ssize(words) < least) {
    const std::string problem =
        fmt::format("expected {}, which are {} words, not {}", what, least, words.size());
    const std::string fix = fix_for_lookalike(lines.line());
    lines.fail(problem, fix.empty() ? "mend the line, or make the mesh again" : fix);
  }
  for (std::string_view& word : words) word = trimmed(word, ",");
  return words;
}

Point next_point(TextLines& lines, int dimension) {
  const Words words = next_words(lines, dimension, "a point's coordinates");
  Point point{};
  for (int axis = 0; axis < dimension; ++axis) point[axis] = lines.real(words[axis]);
  return point;
}

void skip(TextLines& lines, std::int64_t count) {
  for (; count > 0; --count) {
    if (!lines.advance()) lines.fail("the file ends too early");
  }
}

int degree_in(const TextLines& lines, std::string_view word) {
  const std::int64_t degree = lines.integer(word);
  if (degree < 1 || degree > highest_degree)
    lines.fail(fmt::format("the curves' degree is {}, not from 1 to {}", degree, highest_degree));
  return static_cast<int>(degree);
}

// The cell is one of this rank's, or none.
void pass_curves(TextLines& lines, int dimension, std::optional<int> cell, Curves& curves) {
  const Words flags = next_words(lines, 2 * dimension, "the flags of an element's curved sides");
  const TextLines at_flags = lines;
  for (auto flag = flags.begin(); const int face : faces_of_sides(dimension)) {
    const std::int64_t is_curved = at_flags.integer(*flag++);
    if (is_curved > 1) at_flags.fail("expected the flags of an element's curved sides, 0 or 1");
    if (is_curved == 0) continue;
    if (cell) curves.faces.push_back({*cell, face, lines});
    skip(lines, std::int64_t{curves.degree + 1} * (dimension == 3 ? curves.degree + 1 : 1));
  }
}

void read_names(TextLines& lines, const std::vector<int>& faces, std::optional<int> cell,
                ListedMesh& mesh) {
  static const std::vector<FileSide> edges{{0, 3}, {1, 2}, {0, 1}, {3, 2}};
  static const std::vector<FileSide> squares{{0, 3, 4, 7}, {1, 2, 5, 6}, {0, 1, 4, 5},
                                             {3, 2, 7, 6}, {0, 1, 3, 2}, {4, 5, 7, 6}};
  const Words names = next_words(lines, 2 * mesh.dimension(), "the names of an element's sides");
  for (int side = 0; side < 2 * mesh.dimension(); ++side) {
    if (names[side] == "---") continue;
    const int boundary = mesh.add_boundary(lines.name(names[side]));
    if (cell)
      mesh.add_side(*cell, (mesh.dimension() == 2 ? edges : squares)[faces[side]], boundary);
  }
}

std::optional<int> own_cell(std::int64_t element, std::int64_t first, std::int64_t end) {
  if (element < first || element >= end) return std::nullopt;
  return static_cast<int>(element - first);
}

// From the Chebyshev-Lobatto points, on which the file gives a face, to the element's nodes.
std::vector<Point> read_face(TextLines lines, const Matrix& to_nodes, int dimension) {
  const int lines_given = dimension == 3 ? to_nodes.columns : 1;
  const int lines_of_nodes = dimension == 3 ? to_nodes.rows : 1;
  std::vector<Point> nodes(static_cast<std::size_t>(lines_of_nodes) * to_nodes.rows);
  for (int j = 0; j < lines_given; ++j) {
    std::vector<Point> line(to_nodes.rows);
    for (int i = 0; i < to_nodes.columns; ++i) {
      const Point given = next_point(lines, dimension);
      for (int a = 0; a < to_nodes.rows; ++a) line[a] = line[a] + to_nodes(a, i) * given;
    }
    for (int node = 0; node < std::ssize(nodes); ++node) {
      const double weight = dimension == 3 ? to_nodes(node / to_nodes.rows, j) : 1;
      nodes[node] = nodes[node] + weight * line[node % to_nodes.rows];
    }
  }
  return nodes;
}

void require_same_corners(const std::vector<Point>& curve, std::span<const Point> points,
                          const std::vector<int>& nodes, int order, TextLines lines) {
  const int last = static_cast<int>(nodes.size()) - 1;
  const double size = length(points[nodes[last]] - points[nodes[0]]);
  for (const int corner : {0, order, last - order, last}) {
    if (length(curve[corner] - points[nodes[corner]]) <= 0.01 * size) continue;
    lines.advance();
    lines.fail(
        "the curve that starts here does not run from corner to corner of its element's side",
        "list its points along the element's axes, as HOHQMesh does");
  }
}

struct Ism {
  ListedMesh mesh;
  Curves curves;
};

Ism read_lists(TextLines lines, const Communicator& ranks) {
  Words header = next_words(lines, 1, "its header");
  const std::string_view version = header[0].starts_with("ISM") ? header[0] : "ISM";
  if (version != "ISM" && version != "ISM-V2" && version != "ISM-MM") {
    lines.fail(fmt::format("weft does not read the format {:.24}", lines.name(version)),
               "set HOHQMesh's mesh file format to ISM, ISM-V2, ISM-MM or ABAQUS");
  }
  if (header[0] == version) header = next_words(lines, 3, "the mesh's size");
  // Trixi.jl's older files list edges without saying so, and ISM-MM counts them but lists none.
  const bool counts_edges = version == "ISM-V2" || (header.size() > 3 && number_in(header[3]));
  if (header.size() < (counts_edges ? 4 : 3))
    lines.fail("expected the numbers of nodes and elements, and the degree of the curves");
  const auto count = [&](int word) {
    const std::int64_t items = lines.integer(header[word]);
    if (items > lines.bytes_left())
      lines.fail(fmt::format("{} items are announced, which the file cannot hold", items));
    return items;
  };
  const Blocks nodes{count(0), ranks.size()};
  const std::int64_t edges = counts_edges && version != "ISM-MM" ? count(1) : 0;
  const Blocks elements{count(counts_edges ? 2 : 1), ranks.size()};
  const int degree = degree_in(lines, header[counts_edges ? 3 : 2]);
  if (elements.total == 0) lines.fail("the mesh has no elements");

  TextLines node_lines = lines;
  skip(lines, nodes.total + edges);
  TextLines ahead = lines;
  const Words corners = next_words(ahead, 4, "an element's corners");
  const int dimension = corners.size() >= 8 && number_in(corners[4]) ? 3 : 2;
  Ism ism{ListedMesh(dimension), {degree}};
  skip(node_lines, nodes.first(ranks.rank()));
  for (auto node = nodes.first(ranks.rank()); node < nodes.first(ranks.rank() + 1); ++node)
    ism.mesh.add_node(node + 1, next_point(node_lines, dimension));

  const CellType type =
      linear_type(dimension == 3 ? CellShape::hexahedron : CellShape::quadrilateral);
  std::vector<std::int64_t> tags(type.places.size());
  for (std::int64_t element = 0; element < elements.total; ++element) {
    const auto cell =
        own_cell(element, elements.first(ranks.rank()), elements.first(ranks.rank() + 1));
    const Words words = next_words(lines, 1 << dimension, "an element's corners");
    for (std::size_t k = 0; k < tags.size(); ++k) {
      tags[k] = lines.integer(words[k]);
      if (tags[k] < 1 || tags[k] > nodes.total)
        lines.fail(fmt::format("an element has node {}, which is missing", tags[k]));
    }
    if (cell) ism.mesh.add_cell(type, tags);
    // In 3D, no header tells of the materials.
    if (words.size() == tags.size() + 1)
      ism.mesh.add_region(lines.name(words.back()), cell.value_or(0), cell ? *cell + 1 : 0);
    pass_curves(lines, dimension, cell, ism.curves);
    read_names(lines, faces_of_sides(dimension), cell, ism.mesh);
  }
  if (lines.advance() && number_in(words_of(lines.line())[0]))
    lines.fail(
        fmt::format("the file goes on after the {} elements that it announces", elements.total));
  return ism;
}

}  // namespace

// Moving one face after another, by less and less towards its opposite, makes the transfinite map.
void Curves::bend(FileMesh& mesh, const Communicator& ranks) const {
  if (!ranks.any(!faces.empty())) return;
  mesh.geometric_order = degree;
  std::vector<double> chebyshev(degree + 1);
  for (int i = 0; i <= degree; ++i) chebyshev[i] = -std::cos(i * std::numbers::pi / degree);
  const std::vector<double> lobatto = gauss_lobatto(mesh.order + 1).nodes;
  const Matrix to_nodes = interpolation_matrix(chebyshev, lobatto);
  const auto face_nodes = nodes_of_faces(mesh);
  const int side = mesh.order + 1;
  const std::array strides{1, side, side * side};
  const std::size_t count = mesh.nodes_per_element();
  ranks.together([&] {
    for (const auto& [cell, face, before] : faces) {
      const std::span points = std::span(mesh.points).subspan(cell * count, count);
      const std::vector<Point> curve = read_face(before, to_nodes, mesh.dimension);
      require_same_corners(curve, points, face_nodes[face], mesh.order, before);
      const int inwards = strides[face / 2] * (face % 2 == 0 ? 1 : -1);
      for (auto target = curve.begin(); const int node : face_nodes[face]) {
        const Point move = *target++ - points[node];
        for (int depth = 0; depth < side; ++depth) {
          Point& point = points[node + depth * inwards];
          point = point + (1 - lobatto[depth]) / 2 * move;
        }
      }
    }
  });
}

Curves read_comments(TextLines lines, ListedMesh& mesh, std::int64_t first, std::int64_t total) {
  const std::string_view degree = next_words(lines, 1, "the degree of the curves").back();
  Curves curves{degree_in(lines, degree.substr(degree.find('=') + 1))};
  const int corners = 1 << mesh.dimension();
  for (std::int64_t element = 0; element < total; ++element) {
    const auto cell = own_cell(element, first, first + mesh.cells());
    const Words words = next_words(lines, corners, "an element's corners");
    const auto tag_in = [&](std::string_view word) { return lines.integer(word); };
    if (cell &&
        !std::ranges::equal(mesh.corners(*cell), std::span(words).first(corners), {}, {}, tag_in)) {
      lines.fail(fmt::format("these are not the corners of element {} under *ELEMENT", element + 1),
                 "list the elements in the same order in both places, as HOHQMesh does");
    }
    pass_curves(lines, mesh.dimension(), cell, curves);
  }
  const std::vector in_order{0, 1, 2, 3, 4, 5};
  for (std::int64_t element = 0; element < total; ++element)
    read_names(lines, in_order, own_cell(element, first, first + mesh.cells()), mesh);
  return curves;
}

}  // namespace hohqmesh

FileMesh read_ism(const std::filesystem::path& path, int order, const Communicator& ranks,
                  const AdmitMesh& admit) {
  std::optional<MappedText> text;
  hohqmesh::Ism ism{ListedMesh(0)};
  ranks.together([&] { ism = hohqmesh::read_lists(text.emplace(path).lines(), ranks); });
  FileMesh mesh = std::move(ism.mesh).elements(order, {.file = path.string()}, ranks, admit);
  ism.curves.bend(mesh, ranks);
  return mesh;
}

}  // namespace weft
