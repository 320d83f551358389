#include "mesh/locate.hpp"

#include <algorithm>
#include <utility>

#include "mesh/basis.hpp"
#include "mesh/geometry.hpp"

namespace weft {
namespace {

using namespace geometry;

using Candidate = Locator::Candidate;

// How far a curved side may stand out from the box of its nodes, relative to that box's diagonal.
constexpr double bulge = 0.15;

// A point on a solid's wall, to within this share of an element, is taken from the fluid's side.
constexpr double wetted = 1e-4;

// Leaves only the nearest candidate of all ranks for each point; among equals, the lowest id.
void discard_losers(std::vector<Candidate>& candidates, const Communicator& ranks) {
  const auto keep_least = [&]<class T>(T Candidate::* member) {
    std::vector<T> least(candidates.size());
    std::ranges::transform(candidates, least.begin(), member);
    ranks.reduce(least, Combine::min);
    for (std::size_t i = 0; i < least.size(); ++i) {
      if (candidates[i].*member != least[i]) candidates[i] = {};
    }
  };
  keep_least(&Candidate::distance);
  keep_least(&Candidate::id);
}

}  // namespace

Locator::Locator(const Mesh& mesh, double reach)
    : mesh_(mesh), reach_(reach), nodes_(gauss_lobatto(mesh.order + 1).nodes) {
  std::vector<Bounds> boxes;
  for (std::size_t element = 0; element < mesh.elements.size(); ++element) {
    const Bounds& tight = tight_boxes_.emplace_back(bounds_of(mesh.points_of(element)));
    const Point margin = bulge * length(tight.extent()) * Point{1, 1, 1};
    boxes.push_back({tight.min - margin, tight.max + margin});
    bounds_[mesh.elements[element].solid == no_solid ? 0 : 1].include(boxes.back());
  }
  within_reach_ = BoxTree(boxes);
}

Candidate Locator::find(const Point& point, std::size_t likely) const {
  if (likely < tight_boxes_.size() && tight_boxes_[likely].contains(point)) {
    if (const Candidate guess = search(likely, point); guess.distance == 0) return guess;
  }
  return scan(point, true);
}

Candidate Locator::scan(Point point, bool takes_first) const {
  if (mesh_.dimension == 2) point[2] = 0;
  std::vector<std::size_t> near;
  within_reach_.find(point, near);
  std::ranges::partition(near, [&](std::size_t e) { return tight_boxes_[e].contains(point); });
  Candidate best;
  for (const std::size_t element : near) {
    const Candidate next = search(element, point);
    if (std::pair(next.distance, next.id) < std::pair(best.distance, best.id)) best = next;
    if (takes_first && best.distance == 0) break;
  }
  return best;
}

Locator::Sample Locator::sample(std::span<const Point> points, const Point& reference,
                                const Point& sought) const {
  const std::span<const double> at = std::span(reference).first(mesh_.dimension);
  const Matrix values = interpolation_matrix(nodes_, at);
  const Matrix slopes = derivative_matrix(nodes_, at);
  const int side = mesh_.order + 1;
  const bool is_flat = mesh_.dimension == 2;
  Sample result;
  auto& [miss, tangents] = result;
  for (int line = 0; line * side < std::ssize(points); ++line) {
    Point value{};
    Point slope{};
    for (int i = 0; i < side; ++i) {
      const Point offset = points[line * side + i] - sought;
      value = value + values(0, i) * offset;
      slope = slope + slopes(0, i) * offset;
    }
    const int j = line % side;
    const double depth = is_flat ? 1 : values(2, line / side);
    miss = miss + values(1, j) * depth * value;
    tangents[0] = tangents[0] + values(1, j) * depth * slope;
    tangents[1] = tangents[1] + slopes(1, j) * depth * value;
    if (!is_flat) tangents[2] = tangents[2] + values(1, j) * slopes(2, line / side) * value;
  }
  if (is_flat) tangents[2] = {0, 0, 1};
  return result;
}

Point Locator::nearest_node(std::span<const Point> points, const Point& sought) const {
  const auto nearest = std::ranges::min_element(
      points, {}, [&](const Point& point) { return dot(point - sought, point - sought); });
  const auto index = indices_of_node(static_cast<int>(nearest - points.begin()), mesh_.order);
  return {nodes_[index[0]], nodes_[index[1]], mesh_.dimension == 3 ? nodes_[index[2]] : 0};
}

// Newton's method, kept within the element: outside, its polynomials mean nothing.
Candidate Locator::search(std::size_t element, const Point& sought) const {
  const std::span<const Point> points = mesh_.points_of(element);
  Point reference = nearest_node(points, sought);
  for (int iteration = 0; iteration < 30; ++iteration) {
    const auto [miss, tangents] = sample(points, reference, sought);
    const Point previous = reference;
    for (int axis = 0; axis < mesh_.dimension; ++axis) {
      const Point normal = cross(tangents[(axis + 1) % 3], tangents[(axis + 2) % 3]);
      const double step = dot(normal, miss) / jacobian(tangents);
      reference[axis] = std::clamp(reference[axis] - step, -1.0, 1.0);
    }
    if (!(length(reference - previous) > 1e-10)) break;
  }

  const Bounds& box = tight_boxes_[element];
  const double distance = length(sample(points, reference, sought).miss);
  if (!(distance <= reach_ * length(box.extent()))) return {};
  const bool inside = distance <= 1e-14 * box.magnitude();
  const double penalty =
      mesh_.elements[element].solid == no_solid ? 0 : wetted * length(box.extent());
  return {(inside ? 0 : distance) + penalty, mesh_.elements[element].id, element, reference};
}

// Each rank is asked for the points within its bounds.
Lookup look_up(const Locator& locator, std::span<const Point> points, Tie tie,
               const Communicator& ranks) {
  const BoxTree of_ranks(ranks.gather_to_all<Bounds>(locator.bounds()));
  std::vector<std::size_t> near;
  std::vector<Point> questions;
  std::vector<std::size_t> askers;
  std::vector<int> asked;
  for (std::size_t index = 0; index < points.size(); ++index) {
    of_ranks.find(points[index], near);
    for (int last = -1; const std::size_t box : near) {
      const auto rank = static_cast<int>(box / locator.bounds().size());
      if (std::exchange(last, rank) == rank) continue;
      questions.push_back(points[index]);
      askers.push_back(index);
      asked.push_back(rank);
    }
  }
  const Route way(asked, ranks);
  std::vector<Candidate> answers;
  for (const Point& point : way.send(questions)) {
    const std::size_t likely = answers.empty() ? 0 : answers.back().element;
    answers.push_back(tie == Tie::lowest_id ? locator.nearest(point) : locator.find(point, likely));
  }
  answers = way.reply(answers);

  const auto rating = [&](std::size_t i) { return std::pair(answers[i].distance, answers[i].id); };
  std::vector<std::size_t> found;
  std::vector<int> homes;
  std::vector<Spot> spots;
  for (std::size_t i = 0, best = 0; i < answers.size(); ++i) {
    if (askers[i] != askers[best] || rating(i) < rating(best)) best = i;
    const bool is_last = i + 1 == answers.size() || askers[i + 1] != askers[i];
    if (!is_last || answers[best].distance == infinity) continue;
    found.push_back(askers[best]);
    homes.push_back(asked[best]);
    spots.push_back({answers[best].element, answers[best].reference});
  }
  const Route route(homes, ranks);
  return {found, route, route.send(spots), questions.size()};
}

std::vector<std::optional<Location>> locate(const Mesh& mesh, std::span<const Point> points,
                                            const Communicator& ranks) {
  const Locator locator(mesh, probe_reach);
  std::vector<Candidate> candidates(points.size());
  std::ranges::transform(points, candidates.begin(),
                         [&](const Point& point) { return locator.nearest(point); });
  discard_losers(candidates, ranks);

  struct Found {
    std::size_t point;
    Location location;
  };
  std::vector<Found> found;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const Candidate& winner = candidates[i];
    if (winner.distance == infinity) continue;
    found.push_back({i, {ranks.rank(), winner.element, winner.id, winner.reference}});
  }
  std::vector<std::optional<Location>> locations(points.size());
  for (const Found& each : ranks.gather_to_all<Found>(found)) locations[each.point] = each.location;
  return locations;
}

}  // namespace weft
