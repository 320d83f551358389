#include "elements/solvers/coarse_level.hpp"

#include <cmath>
#include <numeric>

#include "mesh/geometry.hpp"
#include "runtime/loops.hpp"

namespace weft {
namespace {

// A cube of 32³ elements then has three levels, and one of 45³ four.
constexpr Substructures::Shape parts_for_device{.cliques_in_part = 512, .cuts_per_level = 3};
// About those of a cube of 45³ elements.
constexpr double most_flops_to_factor = 9e11;
constexpr std::int64_t most_elements_for_device = 200'000;

using Slope = kernel::Array<double, 3>;

// Of each corner's basis function, at each of the space's nodes.
std::vector<std::array<Slope, 8>> corner_slopes(const Space& space) {
  std::vector<std::array<Slope, 8>> slopes(space.mesh().nodes_per_element());
  for (int node = 0; node < std::ssize(slopes); ++node) {
    const auto index = geometry::indices_of_node(node, space.mesh().order);
    for (int corner = 0; corner < 1 << space.dimension(); ++corner) {
      for (int a = 0; a < space.dimension(); ++a) {
        double slope = 1;
        for (int b = 0; b < space.dimension(); ++b) {
          const double side = (corner >> b & 1) != 0 ? 1 : -1;
          slope *= (a == b ? side : 1 + side * space.maps().rule().nodes[index[b]]) / 2;
        }
        slopes[node][corner][a] = slope;
      }
    }
  }
  return slopes;
}

}  // namespace

struct CoarseLevel::Element {
  std::array<std::int64_t, 8> numbers;  // Of its corners, or -1 for one that is fixed.
  std::array<double, 64> matrix;        // As many rows and columns as it has corners.
  Point centre;
};

CoarseLevel::CoarseLevel(Space& corners, const Space& finer, const std::vector<int>& fixed)
    : residual(corners.field<float>()),
      solution(corners.field<float>()),
      space_(corners),
      is_singular_(!corners.engine().ranks.any(!fixed.empty())) {
  std::vector<std::int64_t> numbers = corners.global_numbers();
  for (const int node : fixed) numbers[node] = -1;
  const int count = 1 << corners.dimension();
  const auto slopes = corner_slopes(finer);
  std::vector<Element> elements(corners.elements());
  for_each_index(corners.device().pool(), corners.elements(), std::ssize(slopes), [&](Index e) {
    const auto metrics = finer.maps().metrics(e);
    Element& element = elements[e];
    for (int i = 0; i < count; ++i) {
      element.numbers[i] = numbers[corners.node_of_point()[e * count + i]];
      for (int a = 0; a < 3; ++a) element.centre[a] += corners.mesh().points_of(e)[i][a] / count;
      for (std::size_t q = 0; q < metrics.size(); ++q) {
        const Slope flux = metrics[q].flux(finer.maps().weights()[q], slopes[q][i]);
        for (int j = 0; j < count; ++j) {
          for (int a = 0; a < 3; ++a) element.matrix[i * count + j] += flux[a] * slopes[q][j][a];
        }
      }
    }
  });
  const std::function<void()> prepare_device = plan_for_device(elements);
  prepare_device ? choose(elements, prepare_device) : prepare_host(elements);
}

void CoarseLevel::prepare_host(const std::vector<Element>& elements) {
  CoarseProblem problem{
      .total = space_.total_nodes(), .numbers = space_.global_numbers(), .singular = is_singular_};
  const int count = 1 << space_.dimension();
  for (const auto& [numbers, matrix, centre] : elements) {
    for (int k = 0; k < count * count; ++k) {
      if (numbers[k / count] >= 0 && numbers[k % count] >= 0)
        problem.entries.push_back({numbers[k / count], numbers[k % count], matrix[k]});
    }
  }
  on_host_ = make_coarse_solver(problem, space_.engine().ranks);
}

// Gives what factors the problem for a GPU, unless there is none or that would take too long.
std::function<void()> CoarseLevel::plan_for_device(const std::vector<Element>& elements) {
  Device& device = space_.device();
  if (!device.features().is_gpu() || space_.mesh().total_elements > most_elements_for_device)
    return nullptr;
  const Communicator& ranks = space_.engine().ranks;
  const auto total = static_cast<int>(space_.total_nodes());
  const bool has_copies = ranks.size() > 1 || space_.nodes() > total;
  std::vector<int> unknowns(total);
  std::iota(unknowns.begin(), unknowns.end(), 0);
  for (int node = 0; node < total && !has_copies; ++node)
    unknowns[space_.global_numbers()[node]] = node;

  const int count = 1 << space_.dimension();
  const auto all = std::make_shared<std::vector<Element>>(ranks.gather_to_all<Element>(elements));
  std::vector<std::vector<int>> cliques;
  std::vector<Point> centres;
  for (const Element& element : *all) {
    centres.push_back(element.centre);
    cliques.emplace_back();
    for (const std::int64_t number : std::span(element.numbers).first(count))
      cliques.back().push_back(number < 0 ? -1 : unknowns[number]);
  }
  const auto structure =
      std::make_shared<Substructures>(total, std::move(cliques), centres, parts_for_device);
  if (structure->flops_to_factor() > most_flops_to_factor) return nullptr;

  return [=, this, &device] {
    const auto matrix_of = [&](int element) {
      const double* entries = (*all)[element].matrix.data();
      std::vector<double> matrix(entries, entries + count * count);
      // A spring at one node takes no force from a solvable right side.
      if (is_singular_ && element == 0) matrix[0] *= 2;
      return matrix;
    };
    on_device_ = std::make_unique<SubstructureSolver<float>>(device, *structure, std::vector{0});
    on_device_->set_factor(0, structure->factor<float>(matrix_of, device.pool()));
    pick_ = {device, {"elements/solvers/multigrid.kernel.hpp", "PickValues"}};
    if (!has_copies) return;
    whole_residual_ = {device, total};
    whole_solution_ = {device, total};
    numbers_ = {device, {space_.global_numbers().begin(), space_.global_numbers().end()}};
  };
}

void CoarseLevel::choose(const std::vector<Element>& elements,
                         const std::function<void()>& prepare_device) {
  const Communicator& ranks = space_.engine().ranks;
  const auto mean_of = [&](const std::vector<float>& values) {
    const double own = std::accumulate(values.begin(), values.begin() + space_.layout().owned, 0.0);
    return is_singular_ ? ranks.sum(own) / static_cast<double>(space_.total_nodes()) : 0;
  };
  std::vector<float> source;  // The same at all copies of a node.
  for (const std::int64_t number : space_.global_numbers())
    source.push_back(static_cast<float>(std::sin(1e3 * static_cast<double>(number + 1))));
  for (const auto mean = static_cast<float>(mean_of(source)); float& value : source) value -= mean;

  // Algebraic multigrid is too rough to be a reference.
  const auto result = [&] {
    if (on_host_->name() != "cholesky") return std::vector<double>();
    const std::vector<float> found = solution.to_host();
    std::vector<double> values(found.begin(), found.begin() + space_.nodes());
    for (const double mean = mean_of(found); double& value : values) value -= mean;
    return values;
  };
  const Choice choice{.family = "coarse_solver",
                      .name = "coarse_solver",
                      .problem = fmt::format("{} {}", space_.dimension(), space_.total_nodes()),
                      .variants = {"host", "device"},
                      .tolerance = 0.01,
                      .prepare = [&](std::size_t variant) {
                        if (variant == 0 && !on_host_) prepare_host(elements);
                        if (variant == 1 && !on_device_) prepare_device();
                        const auto run = [&, variant] {
                          residual.upload(source);
                          variant == 0 ? solve_on_host([] {}) : solve_on_device([] {});
                        };
                        return Trial{run, result};
                      }};
  const std::size_t winner = space_.engine().tuner.choose(choice);
  choice.prepare(winner);
  winner == 0 ? on_device_.reset() : on_host_.reset();
}

void CoarseLevel::solve(const std::function<void()>& meanwhile) {
  is_on_host() ? solve_on_host(meanwhile) : solve_on_device(meanwhile);
}

std::vector<double> CoarseLevel::fetch_residual(const std::function<void()>& meanwhile) {
  std::vector<float> values(space_.nodes());
  const auto await =
      space_.device().start_download(values.data(), residual.data(), values.size() * sizeof(float));
  meanwhile();
  await();
  return {values.begin(), values.end()};
}

void CoarseLevel::solve_on_host(const std::function<void()>& meanwhile) {
  std::vector<double> values = fetch_residual(meanwhile);
  const auto timed = space_.engine().timers.scope("coarse solve");
  on_host_->solve(values);
  solution.upload(std::vector<float>(values.begin(), values.end()));
}

void CoarseLevel::solve_on_device(const std::function<void()>& meanwhile) {
  if (whole_residual_.size() == 0) {
    meanwhile();
    return on_device_->solve(solution.data(), residual.data());
  }
  const std::vector<double> own = fetch_residual(meanwhile);
  std::vector<double> whole(whole_residual_.size());
  for (Index node = 0; node < space_.layout().owned; ++node)
    whole[space_.global_numbers()[node]] = own[node];
  space_.engine().ranks.reduce(whole, Combine::sum);
  whole_residual_.upload(std::vector<float>(whole.begin(), whole.end()));
  on_device_->solve(whole_solution_.data(), whole_residual_.data());
  pick_.launch(numbers_.size(), {solution.data(), whole_solution_.data(), numbers_.data()});
}

}  // namespace weft
