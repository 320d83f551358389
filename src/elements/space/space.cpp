#include "elements/space/space.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <unordered_map>

#include "mesh/geometry.hpp"
#include "mesh/numbering.hpp"

namespace weft {
namespace {

// With fewer, a thread would spend longer waiting for the others than working.
constexpr std::size_t fewest_points_per_thread = 4000;

bool is_inner(int node, const Mesh& mesh) {
  const auto index = geometry::indices_of_node(node, mesh.order);
  return std::all_of(index.begin(), index.begin() + mesh.dimension,
                     [&](int i) { return i > 0 && i < mesh.order; });
}

// The inner nodes first. For a GPU, those of each face, edge and corner then follow together, so
// that a neighbour finds them in few sectors of memory.
std::vector<int> nodes_in_turn(const Mesh& mesh, bool by_parts) {
  std::vector<int> nodes(mesh.nodes_per_element());
  std::iota(nodes.begin(), nodes.end(), 0);
  std::ranges::stable_sort(nodes, {}, [&](int node) {
    int part = 0;
    const auto index = geometry::indices_of_node(node, mesh.order);
    for (const int i : std::span(index).first(mesh.dimension))
      part = 3 * part + (i == 0 ? 1 : 0) + (i == mesh.order ? 2 : 0);
    return by_parts ? part : std::min(part, 1);
  });
  return nodes;
}

Point turned_by(const geometry::Matrix3& turn, const Point& vector) {
  return geometry::operator*(turn, vector);
}

geometry::Matrix3 turned_by(const geometry::Matrix3& turn, geometry::Matrix3 tensor) {
  for (int index = 0; index < 2; ++index) {
    for (Point& row : tensor) row = turned_by(turn, row);
    tensor = geometry::transposed(tensor);
  }
  return tensor;
}

}  // namespace

Space::Space(Engine& engine, const Mesh& mesh, Continuity continuity)
    : engine_(engine), mesh_(mesh), continuity_(continuity), maps_(mesh, engine.device->pool()) {
  is_continuous() ? number_locally() : number_apart();
  if (is_continuous() && mesh.is_turned()) copy_turned_nodes();
  put_owned_first();
  arrange_batches();
  mass_ = assemble([&](int element) { return maps_.volumes(element); });
  volume_ = engine.ranks.sum(
      static_cast<double>(std::accumulate(mass_.begin(), mass_.begin() + owned_, 0.0L)));
}

// Batch by batch, so that a thread meets the same nodes in an operator as in a pass over a vector.
// A batch's inner nodes come first, side by side.
void Space::number_locally() {
  const Numbering global = number_nodes(mesh_, mesh_.order, engine_.ranks);
  const int size = mesh_.nodes_per_element();
  total_nodes_ = global.total;
  node_of_point_.resize(global.numbers.size());
  // Most of a rank's numbers are one run at the top, for which a table is faster than a hash.
  std::vector<int> of_run(global.numbers.size(), -1);
  const Index run = of_run.empty() ? 0 : std::ranges::max(global.numbers) + 1 - std::ssize(of_run);
  std::unordered_map<std::int64_t, int> of_others;
  const auto local_of = [&](std::int64_t number) -> int& {
    return number >= run ? of_run[number - run] : of_others.try_emplace(number, -1).first->second;
  };
  std::vector<std::int64_t> candidates;
  const auto number_lanes = [&](int first, int node) {
    const bool inner = is_inner(node, mesh_);
    for (int element = first; element < std::min(first + lanes(), elements()); ++element) {
      const Index point = Index{element} * size + node;
      int& local = local_of(global.numbers[point]);
      if (local < 0) {
        local = static_cast<int>(nodes());
        numbers_.push_back(global.numbers[point]);
        if (!inner) candidates.push_back(global.numbers[point]);
      }
      node_of_point_[point] = local;
    }
  };
  const std::vector<int> in_turn = nodes_in_turn(mesh_, has_seams());
  for (int first = 0; first < elements(); first += lanes()) {
    for (const int node : in_turn) number_lanes(first, node);
  }

  neighbours_ = find_neighbours(candidates, engine_.ranks);
  for (Neighbour& neighbour : neighbours_) {
    for (int& item : neighbour.items) item = local_of(candidates[item]);
  }
}

void Space::number_apart() {
  const Index size = mesh_.nodes_per_element();
  total_nodes_ = mesh_.total_elements * size;
  node_of_point_.resize(mesh_.points.size());
  for (int first = 0; first < elements(); first += lanes()) {
    for (int node = 0; node < size; ++node) {
      for (int element = first; element < first + lanes(); ++element) {
        if (element < elements()) node_of_point_[element * size + node] = static_cast<int>(nodes());
        numbers_.push_back(mesh_.elements[std::min(element, elements() - 1)].id * size + node);
      }
    }
  }
}

void Space::copy_turned_nodes() {
  turned_ = split_turned_nodes(mesh_, node_positions(), node_of_point_);
  for_turned_copies(1, [&](Index first, Index other) {
    numbers_.resize(std::max(nodes(), other + 1));
    numbers_[other] = numbers_[first];
  });
}

// The lowest rank that holds a node owns it. Those on surfaces wait until they fill a whole pack,
// which keeps the inner ones aligned.
void Space::put_owned_first() {
  std::vector<bool> is_owned(nodes(), true);
  for (const Neighbour& neighbour : neighbours_) {
    if (neighbour.rank > engine_.ranks.rank()) continue;
    for (const int node : neighbour.items) is_owned[node] = false;
  }
  for_turned_copies(1, [&](Index /*first*/, Index other) { is_owned[other] = false; });
  owned_ = std::count(is_owned.begin(), is_owned.end(), true);

  std::vector<bool> is_inside(nodes());
  for (Index point = 0; point < std::ssize(node_of_point_) && is_continuous(); ++point) {
    const auto node = static_cast<int>(point % mesh_.nodes_per_element());
    is_inside[node_of_point_[point]] = is_inner(node, mesh_);
  }
  std::vector<int> moved(nodes());
  std::vector<int> waiting;
  int next_owned = 0;
  const auto place_waiting = [&] {
    for (const int node : waiting) moved[node] = next_owned++;
    waiting.clear();
  };
  for (int node = 0, next_other = static_cast<int>(owned_); node < nodes(); ++node) {
    if (is_inside[node]) {
      moved[node] = next_owned++;
    } else if (is_owned[node]) {
      waiting.push_back(node);
    } else {
      moved[node] = next_other++;
    }
    if (std::ssize(waiting) == lanes()) place_waiting();
  }
  place_waiting();

  std::vector<std::int64_t> numbers(nodes());
  for (int node = 0; node < nodes(); ++node) numbers[moved[node]] = numbers_[node];
  numbers_ = std::move(numbers);
  for (int& node : node_of_point_) node = moved[node];
  for (Neighbour& neighbour : neighbours_) {
    for (int& node : neighbour.items) node = moved[node];
  }
  for (std::vector<TurnedCopy>& copies : turned_) {
    for (TurnedCopy& copy : copies) copy.node = moved[copy.node];
  }
}

void Space::arrange_batches() {
  const Index size = mesh_.nodes_per_element();
  const int width = lanes();
  std::vector<int> table(batches() * size * width, static_cast<int>(nodes()));
  std::vector<std::vector<int>> corners(batches());
  for (int element = 0; element < elements(); ++element) {
    const int* own = &node_of_point_[element * size];
    for (int node = 0; node < size; ++node) {
      table[(element / width * size + node) * width + element % width] = own[node];
    }
    for (int corner = 0; corner < 1 << dimension(); ++corner) {
      corners[element / width].push_back(own[geometry::node_at_corner(corner, mesh_.order)]);
    }
  }
  node_table_ = Buffer<int>(device(), table);

  std::vector<bool> is_shared(nodes() + 1);
  for (const Neighbour& neighbour : neighbours_) {
    for (const int node : neighbour.items) is_shared[node] = true;
  }
  for (const std::vector<TurnedCopy>& copies : turned_) {
    for (const TurnedCopy& copy : copies) is_shared[copy.node] = true;
  }
  std::vector<int> border;
  std::vector<int> interior;
  for (int batch = 0; batch < batches(); ++batch) {
    // Where sides are turned, a node may have copies though no corner of its element has.
    const auto nodes_of_batch = std::span(table).subspan(batch * size * width, size * width);
    const bool shares =
        std::ranges::any_of(turned_.empty() ? std::span(corners[batch]) : nodes_of_batch,
                            [&](int node) { return is_shared[node]; });
    (shares ? border : interior).push_back(batch);
  }
  if (has_seams()) seams_ = {device(), mesh_, node_of_point_, nodes()};
  if (device().features().is_gpu()) corners.clear();
  border_ = order_batches(device(), border, workers(border.size()), corners, nodes());
  interior_ = order_batches(device(), interior, workers(interior.size()), corners, nodes());
}

int Space::workers(std::size_t batch_count) const {
  if (device().features().is_gpu()) return static_cast<int>(batch_count);
  const std::size_t worthwhile =
      batch_count * lanes() * mesh_.nodes_per_element() / fewest_points_per_thread;
  return static_cast<int>(std::clamp<std::size_t>(worthwhile, 1, device().threads()));
}

template <class Value>
void Space::merge_turning(std::vector<Value>& by_node) const {
  for (const std::vector<TurnedCopy>& copies : turned_) {
    for (const auto& [node, turn, position] : copies)
      by_node[node] = turned_by(geometry::transposed(turn), by_node[node]);
  }
  constexpr int width = sizeof(Value) / sizeof(double);
  std::vector<double> numbers;
  numbers.reserve(width * by_node.size());
  for (const Value& value : by_node)
    std::ranges::copy(std::bit_cast<std::array<double, width>>(value), std::back_inserter(numbers));
  merge(numbers, Merge::sum, width);
  for (auto number = numbers.begin(); Value & value : by_node) {
    std::array<double, width> own{};
    for (double& entry : own) entry = *number++;
    value = std::bit_cast<Value>(own);
  }
  for (const std::vector<TurnedCopy>& copies : turned_) {
    for (const auto& [node, turn, position] : copies)
      by_node[node] = turned_by(turn, by_node[node]);
  }
}

void Space::merge(std::vector<Point>& by_node) const { merge_turning(by_node); }
void Space::merge(std::vector<geometry::Matrix3>& by_node) const { merge_turning(by_node); }

std::vector<double> Space::assemble(
    const std::function<std::vector<double>(int element)>& of_element) const {
  std::vector<double> sums(nodes());
  auto node = node_of_point_.begin();
  make_and_take(
      device().pool(), elements(), mesh_.nodes_per_element(),
      [&](Index element) { return of_element(static_cast<int>(element)); },
      [&](Index /*element*/, const std::vector<double>& values) {
        for (const double value : values) sums[*node++] += value;
      });
  merge(sums, Merge::sum);
  return sums;
}

std::vector<bool> Space::has_turned_copies() const {
  std::vector<std::int64_t> marks(nodes());
  for (const std::vector<TurnedCopy>& copies : turned_) marks[copies.front().node] = 1;
  merge(marks, Merge::max);
  return {marks.begin(), marks.end()};
}

std::vector<Point> Space::node_positions() const {
  const Index size = mesh_.nodes_per_element();
  std::vector<std::int64_t> first(nodes(), std::numeric_limits<std::int64_t>::max());
  for (auto node = node_of_point_.begin(); const MeshElement& element : mesh_.elements) {
    for (Index k = 0; k < size; ++k, ++node)
      first[*node] = std::min(first[*node], element.id * size + k);
  }
  merge(first, Merge::min);

  std::vector<double> coordinates(3 * nodes());
  for_each_index(device().pool(), elements(), size, [&](Index element) {
    for (Index k = 0; k < size; ++k) {
      const Index node = node_of_point_[element * size + k];
      if (first[node] == mesh_.elements[element].id * size + k)
        std::ranges::copy(mesh_.points[element * size + k], &coordinates[3 * node]);
    }
  });
  merge(coordinates, Merge::sum, 3);
  std::vector<Point> positions(nodes());
  for (Index node = 0; node < nodes(); ++node)
    std::copy_n(&coordinates[3 * node], 3, positions[node].begin());
  for (const std::vector<TurnedCopy>& copies : turned_) {
    for (const TurnedCopy& copy : copies) positions[copy.node] = copy.position;
  }
  return positions;
}

std::vector<double> Space::to_points(const Field& field) const {
  const Layout layout = field.layout();
  const Index size = mesh_.nodes_per_element();
  const std::vector<double> by_node = field.to_host();
  std::vector<double> values;
  values.reserve(node_of_point_.size() * layout.components);
  for (int element = 0; element < elements(); ++element) {
    for (int c = 0; c < layout.components; ++c) {
      for (const int node : std::span(node_of_point_).subspan(element * size, size)) {
        values.push_back(by_node[c * layout.stride() + node]);
      }
    }
  }
  return values;
}

std::vector<double> Space::local_values(const Field& local, int component) const {
  std::vector<double> by_slot(local.layout().nodes);
  local.download(by_slot, component * local.layout().stride());
  std::vector<double> values(node_of_point_.size());
  for (Index point = 0; double& value : values) value = by_slot[slot_of(point++)];
  return values;
}

Field Space::local_field_of(std::span<const double> values) const {
  Field local = local_field();
  std::vector<double> by_slot(local.size());
  for (Index point = 0; const double value : values) by_slot[slot_of(point++)] = value;
  local.upload(by_slot);
  return local;
}

std::vector<double> Space::at_points(std::span<const double> by_node) const {
  std::vector<double> values;
  values.reserve(node_of_point_.size());
  for (const int node : node_of_point_) values.push_back(by_node[node]);
  return values;
}

void Space::from_points(Field& field, std::span<const double> values) const {
  const Layout layout = field.layout();
  const Index size = mesh_.nodes_per_element();
  std::vector<double> by_node(layout.size());
  auto value = values.begin();
  for (int element = 0; element < elements(); ++element) {
    const bool has_copies = !is_continuous() && element == elements() - 1;
    const int copies = has_copies ? lanes() - element % lanes() : 1;
    for (int c = 0; c < layout.components; ++c) {
      for (const int node : std::span(node_of_point_).subspan(element * size, size)) {
        std::fill_n(&by_node[c * layout.stride() + node], copies, *value++);
      }
    }
  }
  field.upload(by_node);
}

}  // namespace weft
