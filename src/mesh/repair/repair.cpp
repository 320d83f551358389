#include "mesh/repair/repair.hpp"

#include "mesh/first_fault.hpp"
#include "mesh/lattice.hpp"
#include "mesh/repair/health.hpp"
#include "mesh/repair/moves.hpp"
#include "mesh/repair/pillows.hpp"

namespace weft {
namespace {

using namespace geometry;

// An element's least health should be above the first, and a boundary yields to the second.
constexpr double squeezed = 0.2;
constexpr double intolerable = 0.1;

// Negative if the corners are tangled.
double least_height(std::span<const Point> corners, int dimension) {
  double least = infinity;
  for (int corner = 0; corner < 1 << dimension; ++corner) {
    Tangents edges = identity;
    for (int axis = 0; axis < dimension; ++axis)
      edges[axis] = corners[corner | 1 << axis] - corners[corner & ~(1 << axis)];
    least = std::min(least, height_between(edges, dimension));
  }
  return least;
}

double mean_height(std::span<const Point> corners, int dimension) {
  Tangents edges{Point{}, Point{}, Point{0, 0, dimension == 2 ? 1.0 : 0.0}};
  for (int corner = 0; corner < 1 << dimension; ++corner) {
    for (int axis = 0; axis < dimension; ++axis)
      edges[axis] =
          edges[axis] + std::ldexp((corner >> axis & 1) - 0.5, 2 - dimension) * corners[corner];
  }
  return height_between(edges, dimension);
}

std::vector<Point> corners_of_elements(const Mesh& mesh) {
  std::vector<Point> corners;
  for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
    for (int corner = 0; corner < 1 << mesh.dimension; ++corner)
      corners.push_back(mesh.points_of(e)[node_at_corner(corner, mesh.order)]);
  }
  return corners;
}

class Repairer {
 public:
  Repairer(Mesh& mesh, std::vector<Point> straight, int degree, const Turning& turning,
           const Communicator& ranks)
      : mesh_(mesh),
        straight_(std::move(straight)),
        degree_(degree),
        turning_(turning),
        ranks_(ranks),
        check_(mesh.dimension, degree, 2 * degree + 2),
        from_corners_(between_orders(1, degree)),
        from_mesh_(between_orders(mesh.order, degree)),
        to_mesh_(between_orders(degree, mesh.order)) {}

  Repair run() {
    examine_all();
    const std::int64_t tangled = ranks_.sum(std::ranges::count(below(0), true));
    const std::int64_t ill = ranks_.sum(std::ranges::count(below(squeezed), true));
    if (ill == 0) return {};
    const std::int64_t before = mesh_.total_elements;
    double height = infinity;
    for (const State& state : states_) height = std::min(height, state.height);
    if (mesh_.dimension == 2 && pillow(mesh_, straight_, degree_, below(squeezed), ranks_))
      examine_all();

    const NodeCopies vertices(mesh_, 1, ranks_);
    bend_layers(squeezed, Yield::nothing, vertices);
    cure_all(squeezed, Yield::nothing, vertices);
    // Layers that are a region of their own end in facets, which may have to bend with them.
    if (mesh_.volume_groups.size() > 1 && bend_layers(0, Yield::flat_borders, vertices))
      cure_all(squeezed, Yield::nothing, vertices);
    let_curves_yield(vertices);
    Repair repair{tangled, ill - tangled, mesh_.total_elements - before,
                  ranks_.sum(std::ranges::count(states_, true, &State::is_bent)),
                  ranks_.min(height)};
    note_shifts(repair);
    return repair;
  }

 private:
  struct State {
    double health = 1;
    double bulge = 0;  // The largest of its nodes'.
    // Without curves: the least at any corner, and that in the middle.
    double height = 0;
    double thickness = 0;
    double shift = 0;  // Of its boundary.
    bool is_bent = false;
  };
  struct Shape {
    std::vector<Point> straight;
    std::vector<Point> bulges;
  };

  [[nodiscard]] std::span<const Point> corners(std::size_t e) const {
    return std::span(straight_).subspan(e << mesh_.dimension, 1 << mesh_.dimension);
  }

  [[nodiscard]] Shape shape_of(std::size_t e) const {
    Shape shape{resample(from_corners_, mesh_.dimension, corners(e)),
                resample(from_mesh_, mesh_.dimension, mesh_.points_of(e))};
    for (auto point = shape.straight.begin(); Point & node : shape.bulges) node = node - *point++;
    return shape;
  }

  void examine(std::size_t e) {
    State& state = states_[e];
    const Shape shape = shape_of(e);
    state.health = 1;
    state.height = least_height(corners(e), mesh_.dimension);
    state.thickness = mean_height(corners(e), mesh_.dimension);
    state.bulge = length(std::ranges::max(shape.bulges, {}, length));
    // By Markov's inequality, so small a bulge has no steep slope.
    if (!(state.height > 0 && 8 * degree_ * degree_ * state.bulge > state.height)) return;
    state.health = check_.least(check_.tangents(shape.straight), shape.bulges);
  }

  void examine_all() {
    states_.assign(mesh_.elements.size(), {});
    for (std::size_t e = 0; e < states_.size(); ++e) examine(e);
  }

  [[nodiscard]] std::vector<bool> below(double health) const {
    std::vector<bool> found;
    found.reserve(states_.size());
    for (const State& state : states_) found.push_back(state.health <= health);
    return found;
  }

  // The elements that lie within a distance of others, however many layers that takes.
  [[nodiscard]] std::vector<std::size_t> surroundings(const auto& distance_from,
                                                      const NodeCopies& vertices) const {
    constexpr int most_layers = 200;
    const std::size_t count = 1 << mesh_.dimension;
    std::vector<double> reach(states_.size() * count);
    const auto reach_of = [&](std::size_t e) { return std::span(reach).subspan(e * count, count); };
    for (std::size_t e = 0; e < states_.size(); ++e)
      std::ranges::fill(reach_of(e), distance_from(states_[e]));
    for (int layer = 0;; ++layer) {
      vertices.share(reach, std::ranges::max);
      if (layer == most_layers) break;
      bool has_grown = false;
      for (std::size_t e = 0; e < states_.size(); ++e) {
        const double left = std::ranges::max(reach_of(e)) - states_[e].thickness;
        if (states_[e].height <= 0 || !(left > std::ranges::min(reach_of(e)))) continue;
        for (double& own : reach_of(e)) own = std::max(own, left);
        has_grown = true;
      }
      if (!ranks_.any(has_grown)) break;
    }
    std::vector<std::size_t> members;
    for (std::size_t e = 0; e < states_.size(); ++e) {
      if (states_[e].height > 0 && std::ranges::max(reach_of(e)) > 0) members.push_back(e);
    }
    return members;
  }

  // Gives each rank an equal share of the members, as files list thin layers together, and moves
  // their nodes by what `find_shifts` gives for them. Returns whether there are any.
  bool treat(const std::vector<std::size_t>& members, Yield yield, const auto& find_shifts) {
    MeshPatch patch{{mesh_.dimension, degree_, ranks_.sum(std::ssize(members))}};
    if (patch.total_elements == 0) return false;
    patch.turning = turning_;
    const std::size_t nodes = patch.nodes_per_element();
    std::vector<int> homes;
    for (std::int64_t place = ranks_.sum_before(std::ssize(members));
         const std::size_t e : members) {
      const Shape shape = shape_of(e);
      patch.elements.push_back(mesh_.elements[e]);
      std::ranges::copy(shape.straight, std::back_inserter(patch.points));
      std::ranges::copy(shape.bulges, std::back_inserter(patch.bulges));
      homes.push_back(Blocks{patch.total_elements, ranks_.size()}.rank_of(place++));
    }
    const Route route(homes, ranks_);
    patch.elements = route.send(patch.elements);
    patch.points = route.send(patch.points, nodes);
    patch.bulges = route.send(patch.bulges, nodes);

    const ElasticPatch body(patch, yield, ranks_);
    std::vector<Point> shifts = find_shifts(patch, body);
    std::vector<double> of_borders(patch.elements.size());
    for (std::size_t i = 0; i < shifts.size(); ++i) {
      if (body.is_on_border(i))
        of_borders[i / nodes] = std::max(of_borders[i / nodes], length(shifts[i]));
    }
    shifts = route.reply(shifts, nodes);
    of_borders = route.reply(of_borders);
    for (std::size_t m = 0; m < members.size(); ++m) {
      move(members[m], std::span(shifts).subspan(m * nodes, nodes));
      states_[members[m]].shift += of_borders[m];
    }
    return true;
  }

  void move(std::size_t e, std::span<const Point> shifts) {
    Point* point = &mesh_.points[e * mesh_.nodes_per_element()];
    for (const Point& shift : resample(to_mesh_, mesh_.dimension, shifts)) {
      *point = *point + shift;
      ++point;
    }
    examine(e);
    states_[e].is_bent = true;
  }

  // Where a wall bulges by more than the elements on it are thick.
  bool bend_layers(double limit, Yield yield, const NodeCopies& vertices) {
    const auto reach = [&](const State& state) {
      return state.health <= limit && state.bulge > state.thickness ? 5 * state.bulge : 0;
    };
    return treat(surroundings(reach, vertices), yield,
                 [&](const MeshPatch& patch, const ElasticPatch& body) {
                   return spread_bulges(patch, body, ranks_);
                 });
  }

  // Each round insists more, and leaves alone the places that are well by then.
  void cure_all(double limit, Yield yield, const NodeCopies& vertices) {
    const auto reach = [&](const State& state) {
      return state.health <= limit ? state.height / 100 : 0;  // To its neighbours.
    };
    int patience = yield == Yield::curves ? 4 : 1;  // For rounds that help little.
    std::int64_t fewest = std::numeric_limits<int>::max();
    for (int round = 0;; ++round) {
      const std::int64_t patients = ranks_.sum(std::ranges::count(below(limit), true));
      if (10 * patients > 9 * fewest && patience-- == 0) return;
      fewest = std::min(fewest, patients);
      const auto find_shifts = [&](const MeshPatch& patch, const ElasticPatch& body) {
        return cure(patch, body, check_, limit + 0.12, 4 << 2 * std::min(round, 5));
      };
      if (!treat(surroundings(reach, vertices), yield, find_shifts)) return;
    }
  }

  // A boundary that would have to go far is not coarse but wrong, and is left to be refused.
  void let_curves_yield(const NodeCopies& vertices) {
    const auto is_frail = [](const State& state) { return state.health < 0.5; };
    if (!ranks_.any(std::ranges::any_of(states_, is_frail))) return;
    std::vector<Point> points = mesh_.points;
    std::vector<State> states = states_;
    cure_all(intolerable, Yield::curves, vertices);
    // A Jacobian may dip between the points at which it was raised.
    check_ = HealthCheck(mesh_.dimension, degree_,
                         mesh_.dimension == 2 ? 6 * degree_ : std::min(5 * degree_, 20));
    for (std::size_t e = 0; e < states_.size(); ++e) {
      if (is_frail(states_[e])) examine(e);
    }
    cure_all(intolerable / 3, Yield::curves, vertices);

    bool is_far = false;
    for (std::size_t e = 0; e < states_.size(); ++e)
      is_far |= states_[e].shift - states[e].shift > length(bounds_of(corners(e)).extent()) / 4;
    if (!ranks_.any(is_far)) return;
    mesh_.points = std::move(points);
    states_ = std::move(states);
  }

  void note_shifts(Repair& repair) const {
    for (const State& state : states_)
      repair.largest_shift = std::max(repair.largest_shift, state.shift);
    repair.largest_shift = ranks_.max(repair.largest_shift);
    FirstFault first;
    for (std::size_t e = 0; e < states_.size() && repair.largest_shift > 0; ++e) {
      if (states_[e].shift == repair.largest_shift)
        first.note(mesh_.elements[e].id, [&] { return describe_element(mesh_, e); });
    }
    repair.place_of_shift = first.problem(ranks_);
  }

  Mesh& mesh_;
  std::vector<Point> straight_;
  int degree_;
  const Turning& turning_;
  Communicator ranks_;
  HealthCheck check_;
  Matrix from_corners_;
  Matrix from_mesh_;
  Matrix to_mesh_;
  std::vector<State> states_;
};

}  // namespace

Repair repair_curves(Mesh& mesh, std::vector<Point> straight, int degree, const Turning& turning,
                     const Communicator& ranks) {
  if (degree < 2 && !ranks.any(!straight.empty())) return {};
  if (straight.empty()) straight = corners_of_elements(mesh);
  return Repairer(mesh, std::move(straight), degree, turning, ranks).run();
}

}  // namespace weft
