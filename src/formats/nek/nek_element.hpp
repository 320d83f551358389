// An element as the mesh files of Neko and Nek5000 give it: corners, and curves on edges or faces.
#pragma once

#include <optional>
#include <ranges>

#include "exchange/route.hpp"
#include "formats/files/binary_file.hpp"
#include "mesh/basis.hpp"
#include "mesh/mesh.hpp"

namespace weft::nek {

// The files number corners around the element.
inline constexpr std::array<int, 8> file_corner{0, 1, 3, 2, 4, 5, 7, 6};
// From one of weft's corners to another.
inline constexpr std::array<std::array<int, 2>, 12> edges{{{0, 1},
                                                           {1, 3},
                                                           {3, 2},
                                                           {2, 0},
                                                           {4, 5},
                                                           {5, 7},
                                                           {7, 6},
                                                           {6, 4},
                                                           {0, 4},
                                                           {1, 5},
                                                           {3, 7},
                                                           {2, 6}}};

inline int edge_count(int dimension) { return dimension == 3 ? 12 : 4; }

inline constexpr int arc_edge = 3;
inline constexpr int midpoint_edge = 4;

struct Outline {
  std::array<std::int64_t, 8> vertices{};
  std::array<Point, 8> points{};
};

// As in a .nmsh file.
struct Curves {
  std::array<std::array<double, 5>, 12> parameters{};
  std::array<std::int32_t, 12> types{};
};

struct Sphere {
  Point centre{};
  double radius = 0;
};

// Places an element's nodes.
class Shaper {
 public:
  Shaper(int dimension, int order);

  [[nodiscard]] std::vector<Point> points(const Outline& corners, const Curves& curves) const;
  void lay_on_sphere(std::span<Point> points, const Outline& corners, int face,
                     const Sphere& sphere) const;

 private:
  void bend_edge(std::span<Point> points, const Outline& corners, int edge, double radius) const;

  int dimension_;
  int order_;
  std::vector<double> nodes_;
  Matrix from_quadratic_;
};

// These two fail in the name of the file.
void check_curves(const BinaryFile& file, int dimension, std::int64_t id, const Outline& corners,
                  const Curves& curves);

struct FaceOf {
  std::int64_t element = 0;
  int face = 0;
  Outline outline;
};
// Marks `element`'s face as periodic.
void join_face(const BinaryFile& file, int dimension, MeshElement& element, const FaceOf& mine,
               const FaceOf& theirs);

// This rank's run of so many records.
inline auto own_run(std::int64_t records, const Communicator& ranks) {
  const Blocks blocks{records, ranks.size()};
  return std::views::iota(blocks.first(ranks.rank()), blocks.first(ranks.rank() + 1));
}

// Collective. Takes each item to the rank whose run holds its element.
template <class Item>
std::vector<Item> deliver(const std::vector<Item>& items, std::int64_t elements,
                          const Communicator& ranks) {
  const Blocks blocks{elements, ranks.size()};
  std::vector<int> destinations(items.size());
  std::ranges::transform(items, destinations.begin(),
                         [&](const Item& item) { return blocks.rank_of(item.element); });
  return route(items, destinations, ranks);
}

// The records of a .nmsh file that mark a face.
struct Zone {
  static constexpr int periodic = 5;
  static constexpr int labelled = 7;

  std::int32_t element, face, partner_element, partner_face;  // A label is in partner_face.
  std::array<std::int32_t, 4> merged_vertices;
  std::int32_t type;
};

}  // namespace weft::nek
