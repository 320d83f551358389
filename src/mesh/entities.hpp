// Identifies vertices, edges and faces by their corners, in any orientation and on any ranks.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "exchange/route.hpp"
#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// The vertices at an entity's 1, 2 or 4 corners, first axis fastest, and then no_vertex.
using Corners = std::array<std::int64_t, 4>;
inline constexpr std::int64_t no_vertex = -1;
inline constexpr Corners no_corners{no_vertex, no_vertex, no_vertex, no_vertex};

// The element's corner that is a given corner of one of its faces.
constexpr int corner_of_face(int face, int corner) {
  const int axis = face / 2;
  const int below = corner & ((1 << axis) - 1);
  return below | (face % 2) << axis | (corner - below) << 1;
}

Corners face_corners(const MeshElement& element, int face, int dimension);

// Relates one element's view of an entity to the standard view, on which all agree: that starts at
// the lowest vertex, and its first axis leads to the lower of the two next to it.
class Orientation {
 public:
  explicit Orientation(const Corners& seen);

  [[nodiscard]] Corners to_standard(const Corners& seen) const;
  [[nodiscard]] Corners from_standard(const Corners& standard) const;
  // The standard position of the node seen at (i, j), where there are `side` along each axis.
  [[nodiscard]] int standard_node(int i, int j, int side) const {
    if ((origin_ & 1) != 0) i = side - 1 - i;
    if ((origin_ & 2) != 0) j = side - 1 - j;
    return transposed_ ? j + side * i : i + side * j;
  }

 private:
  std::uint8_t origin_ = 0;
  bool transposed_ = false;
};

inline Corners standard_view(const Corners& seen) { return Orientation(seen).to_standard(seen); }

std::uint64_t hash(const Corners& key);

// Numbers distinct keys from 0, in order of first appearance.
class EntityTable {
 public:
  int insert(const Corners& key);
  [[nodiscard]] const std::vector<Corners>& keys() const { return keys_; }

 private:
  int& slot_for(const Corners& key);

  std::vector<Corners> keys_;
  std::vector<int> slots_;  // Open addressing; -1 is free.
};

// Lets the ranks that hold the same entities agree on them, at a home rank that each key hashes to.
class Rendezvous {
 public:
  // Collective. `keys` are distinct.
  Rendezvous(const std::vector<Corners>& keys, const Communicator& ranks);

  // Collective. Replaces each key's value by all its holders' values, folded in rank order.
  template <class T, class Fold>
  void combine(std::vector<T>& values, const Fold& fold) const {
    if (alone_) return;
    std::vector<T> arrived = route_.send(values);
    std::vector<T> folded;
    for (std::size_t i = 0; i < arrived.size(); ++i) {
      if (entities_[i] == std::ssize(folded)) {
        folded.push_back(arrived[i]);
      } else {
        folded[entities_[i]] = fold(folded[entities_[i]], arrived[i]);
      }
    }
    for (std::size_t i = 0; i < arrived.size(); ++i) arrived[i] = folded[entities_[i]];
    values = route_.reply(arrived);
  }

 private:
  bool alone_;
  Route route_;
  std::vector<int> entities_;  // Of each arrival, numbered in order of first appearance.
};

// One value for each distinct key: all that were added for it, folded.
template <class T>
class Tally {
 public:
  explicit Tally(std::function<T(const T&, const T&)> fold) : fold_(std::move(fold)) {}

  // Returns the key's place among the values, which are in order of first appearance.
  int add(const Corners& key, const T& value) {
    const int index = table_.insert(key);
    if (index == std::ssize(values)) {
      values.push_back(value);
    } else {
      values[index] = fold_(values[index], value);
    }
    return index;
  }
  // Collective. Folds in what the other ranks have added for this rank's keys.
  void combine(const Communicator& ranks) {
    Rendezvous(table_.keys(), ranks).combine(values, fold_);
  }
  // Of a key that has been added.
  const T& operator[](const Corners& key) { return values[table_.insert(key)]; }

  std::vector<T> values;

 private:
  std::function<T(const T&, const T&)> fold_;
  EntityTable table_;
};

}  // namespace weft
