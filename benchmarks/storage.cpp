// Times a conjugate-gradient iteration on one core with fields stored in two ways: a value for each
// distinct node, as in weft, and a value for each node of each element, as in Nek5000 and Neko.
//
// Both use the same element kernel. Element-local storage is spared the weights that its inner
// products would need.
#include <chrono>
#include <cmath>
#include <map>

#include "elements/operators/operators.hpp"
#include "linear/algebra.hpp"
#include "mesh/box.hpp"

namespace weft {
namespace {

using Operator = std::function<void(Field& output, const Field& input)>;

// Adds up the copies of each node that several elements share.
class SharedSum {
 public:
  explicit SharedSum(const Space& space) {
    const std::vector<int> table = space.node_table().to_host();
    std::vector<std::vector<int>> copies(space.nodes() + 1);
    for (int place = 0; place < std::ssize(table); ++place) copies[table[place]].push_back(place);
    for (int place = 0; place < std::ssize(table); ++place) {
      const std::vector<int>& all = copies[table[place]];
      if (all.size() == 1 || all.front() != place) continue;
      std::ranges::copy(all, std::back_inserter(places_[static_cast<int>(all.size())]));
    }
  }

  // The host can reach the memory of the cpu device.
  void operator()(double* values) const {
    for (const auto& [count, places] : places_) {
      if (count == 2) {
        add_up(values, places, std::integral_constant<int, 2>{});
      } else {
        add_up(values, places, count);
      }
    }
  }

 private:
  static void add_up(double* values, const std::vector<int>& places, auto count) {
    for (std::size_t first = 0; first < places.size(); first += count) {
      double sum = 0;
      for (int i = 0; i < count; ++i) sum += values[places[first + i]];
      for (int i = 0; i < count; ++i) values[places[first + i]] = sum;
    }
  }

  std::map<int, std::vector<int>> places_;  // By the number of copies.
};

double best_seconds(const std::function<void()>& work) {
  double best = INFINITY;
  for (int round = 0; round < 12; ++round) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
  }
  return best;
}

// The operator alone, then a whole iteration.
std::array<double, 2> time_iteration(const Algebra& algebra, Layout layout, const Operator& apply) {
  const auto ones = [&] {
    return Field(*algebra.engine().device, layout, std::vector<double>(layout.nodes, 1));
  };
  Field solution = ones(), residual = ones(), direction = ones(), product = ones();
  const auto iterate = [&] {
    apply(product, direction);
    const double step = 1e-3 / (1 + std::abs(algebra.dot(direction, product)));
    algebra.combine(solution, {1.0 * solution, step * direction});
    algebra.combine(residual, {1.0 * residual, -step * product});
    algebra.combine(direction, {1.0 * residual, 1 / algebra.dot(residual, residual) * direction});
  };
  return {best_seconds([&] { apply(product, direction); }), best_seconds(iterate)};
}

void compare(const Algebra& algebra, int order, bool is_curved) {
  const std::int64_t side = 128 / (order + 1);
  Mesh mesh = make_box({.elements = {side, side, side}}, order, algebra.engine().ranks);
  for (Point& point : mesh.points) point[0] += is_curved ? 0.1 * std::sin(6 * point[1]) : 0;
  Space space(algebra.engine(), mesh);

  const auto on_nodes = operators::helmholtz<double>(space);
  const auto unique = time_iteration(algebra, space.layout(), [&](Field& out, const Field& in) {
    out.zero();
    on_nodes.add(out, 1, in);
  });

  const ElementOperator<double> on_points(
      space, {.form = "ElementByElement<Helmholtz<1>>", .geometry = Geometry::conductance});
  const SharedSum add_shared(space);
  const Index points = space.node_table().size();
  const auto local = time_iteration(algebra, {points, points}, [&](Field& out, const Field& in) {
    on_points.run(space.interior(), {out.data(), points, nullptr}, {in.data(), points, nullptr});
    add_shared(out.data());
  });

  const double scale = 1e9 / static_cast<double>(points);
  fmt::print("| {} | {} | {:.1f} | {:.1f} | {:.1f} | {:.1f} | {:.0f}% |\n", order,
             is_curved ? "curved" : "box", scale * unique[0], scale * local[0], scale * unique[1],
             scale * local[1], 100.0 * space.nodes() / points);
}

}  // namespace
}  // namespace weft

int main() {
  const weft::MpiSession mpi;
  weft::Engine engine(weft::Communicator::self(), {.device = "cpu", .tuning = {.measure = false}});
  const weft::Algebra algebra(engine);
  fmt::print(
      "| Order | Mesh | Operator, ns/point: unique | local | Iteration: unique | local "
      "| Size of a field |\n|---|---|---|---|---|---|---|\n");
  for (const int order : {3, 7}) {
    for (const bool is_curved : {false, true}) weft::compare(algebra, order, is_curved);
  }
}
