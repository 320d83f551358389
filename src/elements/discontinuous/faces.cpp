#include "elements/discontinuous/faces.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

#include "mesh/face_pairs.hpp"
#include "mesh/geometry.hpp"
#include "runtime/loops.hpp"

namespace weft {
namespace {

using namespace geometry;

// Whole cache lines, and not a whole number of pages, so that components fall in different sets.
Index padded(Index size) { return (size + 511) / 512 * 512 + 104; }

// In the forms that kernel::FaceTables describes.
std::vector<int> as_places(std::vector<int> table, int lanes) {
  const auto has_gap = [](int a, int b) { return b != a + 1; };
  const int end = table.empty() ? 0 : std::ranges::max(table) + 1;
  for (auto first = table.begin(); first != table.end(); first += lanes) {
    const std::span places(first, lanes);
    const int low = std::ranges::min(places) / lanes * lanes;
    const int high = std::ranges::max(places) / lanes * lanes;
    const auto is_between = [&](int place) { return place >= low + lanes && place < high; };
    if (std::ranges::adjacent_find(places, has_gap) == places.end()) {
      places[0] = ~places[0];
    } else if (lanes == 8 && high + lanes <= end && std::ranges::none_of(places, is_between)) {
      unsigned picks = 0;
      for (int lane = 0; const int place : places)
        picks |= static_cast<unsigned>(place % lanes + (place < high ? 0 : lanes)) << 4 * lane++;
      std::ranges::copy(std::array{low, ~high, std::bit_cast<int>(picks)}, first);
    }
  }
  return table;
}

}  // namespace

class Faces::Builder {
 public:
  Builder(Faces& faces, const ConservativeMetrics& metrics) : faces_(faces), metrics_(metrics) {
    std::vector<Joint> local;
    std::vector<Joint> shared;
    for (const FacePair& pair : pair_faces(space_.mesh(), space_.engine().ranks)) {
      (is_here(pair[0]) && is_here(pair[1]) ? local : shared).push_back({pair});
    }
    faces_.by_slot_.own = space_.nodes();
    faces_.by_face_slot_.own = std::ssize(flux_places_);
    faces_.by_element_.own = space_.batches() * lanes_;
    find_normals();
    plan_messages(shared);

    add_local_batches(local);
    faces_.interior_.end_face_node = faces_.border_.first_face_node = fluxes_ / lanes_;
    add_batches(shared);
    faces_.border_.end_face_node = fluxes_ / lanes_;
    ghosts_ = std::ssize(shared) * lines_;
    faces_.by_face_slot_.stride = padded(faces_.by_face_slot_.own + ghosts_);
    faces_.by_element_.stride = faces_.by_element_.own + std::ssize(shared);
    for (int i = 0; i < std::ssize(space_.mesh().boundary_names); ++i) add_boundary(i);
    faces_.by_slot_.stride = padded(faces_.by_slot_.own + ghosts_);
    faces_.flux_stride_ = padded(fluxes_);
    divide_packs(shared);
    upload();
  }

 private:
  struct Joint {
    FacePair sides;
    int ghost = -1;  // Its number among the faces that are shared with other ranks.
  };

  [[nodiscard]] bool is_here(const FaceSide& side) const {
    return side.rank == space_.engine().ranks.rank();
  }
  [[nodiscard]] const FaceSide& near_side(const Joint& joint) const {
    return joint.sides[is_here(joint.sides[0]) ? 0 : 1];
  }
  [[nodiscard]] Index side_index(const FaceSide& side) const {
    return (Index{side.element} / lanes_ * sides_ + side.face) * lanes_ + side.element % lanes_;
  }
  [[nodiscard]] int face_slot(const FaceSide& side, int node) const {
    return (side_index(side) / lanes_ * lines_ + node) * lanes_ + side.element % lanes_;
  }
  [[nodiscard]] int slot(const FaceSide& side, int node) const {
    const Index first = Index{side.element} * space_.mesh().nodes_per_element();
    return space_.node_of_point()[first + face_nodes_[side.face][node]];
  }
  // The side's own number for each node in the standard order.
  [[nodiscard]] std::vector<int> own_order(const FaceSide& side) const {
    const int count = space_.mesh().order + 1;
    const Orientation orientation(side.seen);
    std::vector<int> order(lines_);
    for (int node = 0; node < lines_; ++node) {
      order[orientation.standard_node(node % count, node / count, count)] = node;
    }
    return order;
  }
  [[nodiscard]] std::span<const Point> outward_normals(const FaceSide& side) const {
    return std::span(outward_).subspan((Index{side.element} * sides_ + side.face) * lines_, lines_);
  }

  void find_normals() {
    outward_.resize(Index{space_.elements()} * sides_ * lines_);
    const int size = space_.mesh().nodes_per_element();
    for_each_index(space_.device().pool(), space_.elements(), size, [&](Index element) {
      const auto metrics = metrics_.of(static_cast<int>(element));
      Point* normal = &outward_[element * sides_ * lines_];
      for (int face = 0; face < sides_; ++face) {
        for (const int node : face_nodes_[face]) {
          const auto across = std::bit_cast<Point>(metrics[node].cofactor[face / 2]);
          *normal++ = (face % 2 == 0 ? -1 : 1) * across;
        }
      }
    });
  }

  // Both ranks compute a shared face's flux, from the same numbers: the first side's normals too.
  void plan_messages(std::vector<Joint>& shared) {
    const auto far_rank = [&](const Joint& joint) {
      return joint.sides[is_here(joint.sides[0]) ? 1 : 0].rank;
    };
    std::ranges::sort(shared, {}, [&](const Joint& joint) {
      return std::tuple(far_rank(joint), joint.sides[0].id, joint.sides[0].face);
    });
    std::vector<int> destinations;
    std::vector<Point> normals;
    for (Joint& joint : shared) {
      const auto send = [&](Storage& storage, int item) {
        if (storage.sent.empty() || storage.sent.back().rank != far_rank(joint))
          storage.sent.push_back({far_rank(joint)});
        storage.sent.back().items.push_back(item);
      };
      const FaceSide& side = near_side(joint);
      const auto own_normals = outward_normals(side);
      joint.ghost = static_cast<int>(destinations.size());
      destinations.push_back(far_rank(joint));
      send(faces_.by_element_, side.element);
      for (const int node : own_order(side)) {
        send(faces_.by_slot_, slot(side, node));
        send(faces_.by_face_slot_, face_slot(side, node));
        normals.push_back(own_normals[node]);
      }
    }
    far_normals_ = Route(destinations, space_.engine().ranks).send(normals, lines_);
  }

  // Where it can be, a batch is one face of one pack, whose values then load without a gather.
  void add_local_batches(std::vector<Joint>& local) {
    const auto first_side = [&](const Joint& joint) { return side_index(joint.sides[0]); };
    std::ranges::sort(local, {}, first_side);
    std::vector<Joint> rest;
    for (std::size_t i = 0; i < local.size();) {
      const Index index = first_side(local[i]);
      if (index % lanes_ == 0 && i + lanes_ <= local.size() &&
          first_side(local[i + lanes_ - 1]) == index + lanes_ - 1) {
        add_batches(std::span(local).subspan(i, lanes_));
        i += lanes_;
      } else {
        rest.push_back(local[i++]);
      }
    }
    add_batches(rest);
  }

  // Idle lanes repeat the last face.
  void add_batches(std::span<const Joint> joints) {
    for (std::size_t first = 0; first < joints.size(); first += lanes_) {
      slots_.resize(2 * (fluxes_ + lines_ * lanes_));
      face_slots_.resize(slots_.size());
      normals_.resize(normals_.size() + normals_on_face_ * space_.dimension() * lanes_);
      for (int lane = 0; lane < lanes_; ++lane) {
        add_face(joints[std::min(first + lane, joints.size() - 1)], lane);
      }
      fluxes_ += lines_ * lanes_;
    }
  }

  void add_face(const Joint& joint, int lane) {
    const auto& sides = joint.sides;
    const std::array orders{own_order(sides[0]), own_order(sides[1])};
    double* batch_normals =
        &normals_[normals_.size() - normals_on_face_ * space_.dimension() * lanes_];
    for (int standard = 0; standard < lines_; ++standard) {
      const int node = orders[is_here(sides[0]) ? 0 : 1][standard];
      const int ghost = joint.ghost * lines_ + standard;
      const auto entry = [&](int s) { return 2 * fluxes_ + (2 * node + s) * lanes_ + lane; };
      for (const int s : {0, 1}) {
        const int own = orders[s][standard];
        slots_[entry(s)] = is_here(sides[s]) ? slot(sides[s], own) : faces_.by_slot_.own + ghost;
        face_slots_[entry(s)] =
            is_here(sides[s]) ? face_slot(sides[s], own) : faces_.by_face_slot_.own + ghost;
      }
      for (const int s : {0, 1}) {
        if (!is_here(sides[s])) continue;
        flux_places_[face_slots_[entry(s)]] = fluxes_ + node * lanes_ + lane;
        slots_across_[face_slots_[entry(s)]] = slots_[entry(1 - s)];
        signs_[side_index(sides[s])] = s == 0 ? 1 : -1;
        neighbours_[side_index(sides[s])] =
            is_here(sides[1 - s]) ? sides[1 - s].element : faces_.by_element_.own + joint.ghost;
      }
      const Point normal =
          is_here(sides[0]) ? outward_normals(sides[0])[node] : far_normals_[ghost];
      for (int i = 0; i < space_.dimension() && node < normals_on_face_; ++i) {
        batch_normals[(node * space_.dimension() + i) * lanes_ + lane] = normal[i];
      }
    }
  }

  void add_boundary(int index) {
    std::vector<kernel::BoundaryPlaces> places;
    std::vector<Point> normals;
    for (int element = 0; element < space_.elements(); ++element) {
      for (int face = 0; face < sides_; ++face) {
        if (space_.mesh().elements[element].boundaries[face] != index) continue;
        const FaceSide side{.element = element, .face = face};
        signs_[side_index(side)] = 1;
        neighbours_[side_index(side)] = element;
        for (int node = 0; const Point& normal : outward_normals(side)) {
          const int own = face_slot(side, node);
          slots_across_[own] = faces_.by_slot_.own + ghosts_++;
          flux_places_[own] = fluxes_++;
          places.push_back({slot(side, node++), own, slots_across_[own], flux_places_[own]});
          normals.push_back(normal);
        }
      }
    }
    std::vector<double> by_axis;
    for (int axis = 0; axis < space_.dimension(); ++axis) {
      for (const Point& normal : normals) by_axis.push_back(normal[axis]);
    }
    faces_.boundaries_.push_back({{space_.device(), places}, {space_.device(), by_axis}});
  }

  void divide_packs(const std::vector<Joint>& shared) {
    std::vector<bool> is_border(space_.batches());
    for (const Joint& joint : shared) is_border[near_side(joint).element / lanes_] = true;
    std::array<std::vector<int>, 2> packs;
    for (int pack = 0; pack < space_.batches(); ++pack)
      packs[is_border[pack] ? 1 : 0].push_back(pack);
    faces_.interior_.packs = {space_.device(), packs[0]};
    faces_.border_.packs = {space_.device(), packs[1]};
  }

  // The last pack's idle lanes follow its last element.
  template <class T>
  std::vector<T> with_idle_lanes(std::vector<T> table) const {
    const int busy = space_.elements() % lanes_;
    if (busy == 0) return table;
    for (auto row = table.end() - table.size() / space_.batches(); row != table.end();
         row += lanes_) {
      std::fill(row + busy, row + lanes_, row[busy - 1]);
    }
    return table;
  }

  void upload() {
    const auto keep = [&](const auto& table) { return faces_.kept_.keep(space_.device(), table); };
    faces_.tables_ = {.slots = keep(as_places(slots_, lanes_)),
                      .face_slots = keep(as_places(face_slots_, lanes_)),
                      .normals = keep(normals_),
                      .flux_places = keep(as_places(with_idle_lanes(flux_places_), lanes_)),
                      .slots_across = keep(as_places(with_idle_lanes(slots_across_), lanes_)),
                      .signs = keep(with_idle_lanes(signs_)),
                      .neighbours = keep(as_places(with_idle_lanes(neighbours_), lanes_))};
  }

  Faces& faces_;
  const ConservativeMetrics& metrics_;
  const Space& space_ = faces_.space_;
  const std::vector<std::vector<int>> face_nodes_ = nodes_of_faces(space_.mesh());
  const int lanes_ = space_.lanes();
  const int sides_ = 2 * space_.dimension();
  const int lines_ = static_cast<int>(face_nodes_.front().size());
  const int normals_on_face_ = metrics_.mapping() == kernel::Mapping::curved ? lines_ : 1;

  Index fluxes_ = 0;  // So far, as are the ghosts.
  Index ghosts_ = 0;
  std::vector<Point> outward_;  // J ∇r, by element, face and node.
  std::vector<Point> far_normals_;
  std::vector<int> slots_;
  std::vector<int> face_slots_;
  std::vector<double> normals_;
  std::vector<double> signs_ = std::vector<double>(Index{space_.batches()} * sides_ * lanes_);
  std::vector<int> neighbours_ = std::vector<int>(signs_.size());
  std::vector<int> flux_places_ = std::vector<int>(signs_.size() * lines_);
  std::vector<int> slots_across_ = flux_places_;
};

Faces::Faces(const Space& space, const ConservativeMetrics& metrics) : space_(space) {
  const Builder builder(*this, metrics);
}

Field Faces::field(int components) const {
  Layout layout = space_.layout(components);
  layout.spare = by_slot_.stride - layout.nodes;
  return {space_.device(), layout};
}

GhostExchange Faces::exchange(const Storage& storage, int components) const {
  return {space_.engine(), storage.sent, components, storage.own, storage.stride};
}

}  // namespace weft
