// The copies that elements have of each node, and sums over them that are the same to the last bit
// on any ranks. A mesh that is repaired with them does not depend on the ranks.
#pragma once

#include <cmath>
#include <vector>

#include "mesh/entities.hpp"
#include "mesh/numbering.hpp"

namespace weft {

// Values come element by element. All members are collective.
class NodeCopies {
 public:
  // The two sides of an inner wall have the same nodes, as have periodic images.
  NodeCopies(const Mesh& mesh, int order, const Communicator& ranks)
      : ranks_(ranks), rendezvous_(number(mesh, order), ranks) {}

  // Gives each copy the values of all, folded.
  template <class T, class Fold>
  void share(std::vector<T>& values, const Fold& fold) const {
    std::vector<T> folded;
    for (std::size_t copy = 0; copy < values.size(); ++copy) {
      if (node_of_[copy] == std::ssize(folded)) {
        folded.push_back(values[copy]);
      } else {
        folded[node_of_[copy]] = fold(folded[node_of_[copy]], values[copy]);
      }
    }
    rendezvous_.combine(folded, fold);
    for (std::size_t copy = 0; copy < values.size(); ++copy) values[copy] = folded[node_of_[copy]];
  }

  // Adds them as whole numbers, which keeps 14 digits of the largest of all values.
  void add_up(std::vector<Point>& values) const {
    using Whole = std::array<std::int64_t, 3>;
    double largest = 0;
    for (const auto& [x, y, z] : values)
      largest = std::max({largest, std::abs(x), std::abs(y), std::abs(z)});
    const double unit = unit_for(largest, 48);
    std::vector<Whole> wholes;
    wholes.reserve(values.size());
    for (const auto& [x, y, z] : values)
      wholes.push_back({whole(x / unit), whole(y / unit), whole(z / unit)});
    share(wholes, [](const Whole& a, const Whole& b) {
      return Whole{a[0] + b[0], a[1] + b[1], a[2] + b[2]};
    });
    for (std::size_t copy = 0; copy < values.size(); ++copy) {
      for (int axis = 0; axis < 3; ++axis)
        values[copy][axis] = unit * static_cast<double>(wholes[copy][axis]);
    }
  }

  // Of all the ranks' terms, likewise.
  [[nodiscard]] double total(const std::vector<double>& terms) const {
    double largest = 0;
    for (const double term : terms) largest = std::max(largest, std::abs(term));
    const auto count = static_cast<double>(ranks_.sum(std::ssize(terms)) + 1);
    const double unit = unit_for(largest * count, 61);
    std::int64_t sum = 0;
    for (const double term : terms) sum += whole(term / unit);
    return unit * static_cast<double>(ranks_.sum(sum));
  }

 private:
  std::vector<Corners> number(const Mesh& mesh, int order) {
    Mesh joined{mesh.dimension, order, mesh.total_elements, {}, mesh.elements};
    for (MeshElement& element : joined.elements) element.beyond = {};
    EntityTable nodes;
    for (const std::int64_t node : number_nodes(joined, order, ranks_).numbers)
      node_of_.push_back(nodes.insert({node}));
    return nodes.keys();
  }
  [[nodiscard]] double unit_for(double largest, int bits) const {
    int exponent = 0;
    std::frexp(ranks_.max(largest), &exponent);
    return std::ldexp(1.0, exponent - bits);
  }
  static std::int64_t whole(double value) {
    return std::abs(value) < 0x1p62 ? static_cast<std::int64_t>(value) : 0;  // If it is finite.
  }

  Communicator ranks_;
  std::vector<int> node_of_;  // Numbered in order of first appearance.
  Rendezvous rendezvous_;
};

}  // namespace weft
