#include "elements/solvers/lines/line_solver.hpp"

#include <fmt/format.h>

#include "elements/solvers/lines/find_lines.hpp"

namespace weft {
namespace {

constexpr const char* lines_file = "elements/solvers/lines/lines.kernel.hpp";

}  // namespace

template <class Real>
LineSolver<Real>::LineSolver(Space& space, const std::vector<int>& fixed, int components)
    : exchange_(space.exchange<Real>(components)),
      slopes_(space.device(), space.maps().derivative().values) {
  Device& device = space.device();
  const int order = space.mesh().order;
  const int width = space.pack_lanes<float>();
  const int lanes = std::max(width, device.features().sub_group_width);
  factor_ = {device, {lines_file, fmt::format("FactorLines<{}, {}>", order, lanes)}};
  solve_ = {device,
            {lines_file,
             fmt::format("SolveLines<{}, {}, {}, {}>", type_name<Real>, order, lanes, width)}};

  auto [lines, across] = find_lines(space);
  for (const int node : fixed) across[node] = 0;
  across_ = {device, space.layout(), across};
  // Lines of a batch should be as long as each other, and close in memory.
  std::ranges::stable_sort(lines, {}, [](const NodeLine& line) {
    return std::pair(-std::ssize(line), line[line.size() / 2].nodes[1]);
  });

  const auto spare = static_cast<int>(space.nodes());
  std::vector<int> first_segments{0};
  std::vector<int> nodes;
  std::vector<float> conductances;
  for (std::size_t first = 0; first < lines.size(); first += lanes) {
    const std::size_t length = lines[first].size();
    const std::size_t first_slot = nodes.size();
    const std::size_t first_point = conductances.size();
    first_segments.push_back(first_segments.back() + static_cast<int>(length));
    nodes.resize(first_slot + (length * order + 1) * lanes, spare);
    conductances.resize(first_point + length * (order + 1) * lanes);
    for (std::size_t lane = 0; lane < std::min<std::size_t>(lanes, lines.size() - first); ++lane) {
      const NodeLine line = std::exchange(lines[first + lane], {});
      for (std::size_t k = length - line.size(); const LineSegment& segment : line) {
        for (int i = 0; i <= order; ++i) {
          if (segment.nodes[i] != no_node)
            nodes[first_slot + (k * order + i) * lanes + lane] = segment.nodes[i];
          conductances[first_point + (k * (order + 1) + i) * lanes + lane] =
              static_cast<float>(segment.conductances[i]);
        }
        ++k;
      }
    }
  }
  first_segments_ = {device, first_segments};
  nodes_ = {device, nodes};
  conductances_ = {device, conductances};
  inverse_pivots_ = {device, nodes_.size()};
  halfway_ = {device, components * nodes_.size()};
  multipliers_ = {device, conductances_.size() * order / 2};
}

template <class Real>
kernel::LineTables LineSolver<Real>::tables() {
  return {first_segments_.data(), nodes_.data(), inverse_pivots_.data(), multipliers_.data()};
}

template <class Real>
void LineSolver<Real>::factor(const kernel::LineTerms& terms) {
  factor_.launch(first_segments_.size() - 1,
                 {tables(), conductances_.data(), across_.data(), slopes_.data(), terms});
}

template <class Real>
void LineSolver<Real>::solve(Vector<Real>& result, const Vector<Real>& residual, double norm,
                             const Constraints<Real>* sliding) {
  const auto sweep = [&](bool eliminates, bool substitutes) {
    solve_.launch(first_segments_.size() - 1,
                  {tables(), result.data(), residual.data(), halfway_.data(), nodes_.size(),
                   result.layout().stride(), result.layout().components, static_cast<Real>(norm),
                   eliminates, substitutes});
  };
  sweep(true, sliding == nullptr);
  if (sliding != nullptr) {
    sliding->apply(result);
    sweep(false, true);
    sliding->apply(result);
  }
  result.zero_spare();
  result.zero_unowned();
  exchange_->sum(result);
}

template <class Real>
void LineSolver<Real>::step(const kernel::LineStep<Real>& how, Vector<Real>& scratch,
                            const Vector<Real>& residual) {
  solve_.launch(first_segments_.size() - 1,
                {tables(), scratch.data(), residual.data(), halfway_.data(), nodes_.size(),
                 scratch.layout().stride(), 1, 1, true, true, how});
}

template class LineSolver<float>;
template class LineSolver<double>;

}  // namespace weft
