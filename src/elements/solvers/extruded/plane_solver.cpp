#include "elements/solvers/extruded/plane_solver.hpp"

#include <fmt/format.h>

#include "runtime/loops.hpp"

namespace weft {
namespace {

// With fewer, a thread would spend longer waiting for the others than working.
constexpr int fewest_cells_per_part = 16;

}  // namespace

PlaneSolver::PlaneSolver(const Space& space, const Extrusion& extrusion,
                         const std::vector<bool>& is_held, std::vector<double> shifts, int width)
    : space_(space),
      shifts_(std::move(shifts)),
      width_(width),
      skeleton_(space, extrusion, is_held),
      elimination_(std::in_place, skeleton_.unknowns, skeleton_.cliques()) {}

std::vector<int> PlaneSolver::packs_with_factors() const {
  std::vector<int> found{0};
  for (int pack = 1; pack < packs(); ++pack) {
    const auto own = shifts_.begin() + pack * width_;
    if (!std::equal(own - width_, own, own)) found.push_back(pack);
  }
  return found;
}

double PlaneSolver::bytes() const {
  return skeleton_.bytes_of_cells() +
         1.0 * sizeof(double) * packs_with_factors().size() * width_ * elimination_->entries();
}

// Rows are the cells' interiors, part by part, then the skeleton, and then the parts' copies. This
// gives the cells in that order.
std::vector<int> PlaneSolver::arrange() {
  Device& device = space_.device();
  const auto& fronts = elimination_->fronts();
  const auto inner = static_cast<int>(skeleton_.cells.front().inner.size());
  const auto cells = static_cast<int>(skeleton_.cells.size());
  const int teams = std::min(device.threads() / packs(), cells / fewest_cells_per_part);
  const int parts = teams > 1 ? teams : 0;
  const std::vector<int> part_of_front =
      elimination_->share_out(parts, 1.0 * inner * (inner + skeleton_.cells.front().rim.size()));

  const int first_of_skeleton = cells * inner;
  const int skeleton = skeleton_.unknowns;
  std::vector<int> part_of_cell(cells, parts);
  std::vector<int> shared_rows;
  std::vector<int> copy_of_row(skeleton, -1);
  for (auto part = part_of_front.begin(); const Elimination::Front& front : fronts) {
    for (const int cell : front.cliques) part_of_cell[cell] = *part;
    if (*part++ < parts) continue;
    for (const int row : std::span(front.rows).first(front.width)) {
      copy_of_row[row] = static_cast<int>(shared_rows.size());
      shared_rows.push_back(first_of_skeleton + row);
    }
  }
  const auto shared = static_cast<int>(shared_rows.size());
  const int first_copy = first_of_skeleton + skeleton;
  const auto place_of = [&](int row, int part) {
    return part < parts && copy_of_row[row] >= 0 ? first_copy + part * shared + copy_of_row[row]
                                                 : first_of_skeleton + row;
  };

  std::vector<int> order;
  std::vector<int> rims;
  std::vector<int> rows;
  std::vector<kernel::PlaneFront> placed;
  std::vector<int> first_cells{0};
  std::vector<int> first_fronts{0};
  for (int part = 0; part <= parts; ++part) {
    for (int cell = 0; cell < cells; ++cell) {
      if (part_of_cell[cell] != part) continue;
      // A held node has no coupling, so any row of the cell's own will do for it.
      const auto own_row = static_cast<int>(column_of_row_.size());
      for (const int column : skeleton_.cells[cell].rim) {
        const int row = elimination_->row_of(skeleton_.unknown_of_column[column]);
        rims.push_back(row < 0 ? own_row : place_of(row, part));
      }
      std::ranges::copy(skeleton_.cells[cell].inner, std::back_inserter(column_of_row_));
      order.push_back(cell);
    }
    for (Index i = 0, entry = 0; i < std::ssize(fronts); entry += fronts[i++].entries()) {
      if (part_of_front[i] != part) continue;
      placed.push_back({entry, std::ssize(rows), fronts[i].width, fronts[i].height()});
      for (const int row : fronts[i].rows) rows.push_back(place_of(row, part));
    }
    first_cells.push_back(static_cast<int>(order.size()));
    first_fronts.push_back(static_cast<int>(placed.size()));
  }
  column_of_row_.resize(first_copy);
  for (int column = 0; const int unknown : skeleton_.unknown_of_column) {
    if (unknown >= 0) column_of_row_[first_of_skeleton + elimination_->row_of(unknown)] = column;
    ++column;
  }

  arguments_ = {.pack_stride = (first_copy + Index{parts} * shared) * width_,
                .shifts = tables_.keep(device, shifts_),
                .rims = tables_.keep(device, rims),
                .fronts = tables_.keep(device, placed),
                .rows = tables_.keep(device, rows),
                .first_cells = tables_.keep(device, first_cells),
                .first_fronts = tables_.keep(device, first_fronts),
                .shared_rows = tables_.keep(device, shared_rows),
                .shared = shared,
                .first_copy = first_copy,
                .parts = parts};
  return order;
}

void PlaneSolver::factor(const Extrusion& extrusion, const std::vector<int>& anchors) {
  Device& device = space_.device();
  const Index inner = std::ssize(skeleton_.cells.front().inner);
  const Index rim = std::ssize(skeleton_.cells.front().rim);
  kernel_ = {device,
             {"elements/solvers/extruded/extruded.kernel.hpp",
              fmt::format("SolvePlanes<{}, {}, {}, {}>", width_, space_.pack_lanes<double>(), inner,
                          rim)}};
  CondensedCells condensed = condense_cells(space_, extrusion);
  factor_skeleton(condensed, anchors);
  cell_modes_ = {device, std::ssize(skeleton_.cells) * inner * (inner + rim + 1)};
  for (Index place = 0; const int cell : arrange()) {
    std::vector<double> modes = std::exchange(condensed[cell], {})->modes();
    for (Index i = 0; i < rim; ++i) {
      if (skeleton_.unknown_of_column[skeleton_.cells[cell].rim[i]] >= 0) continue;
      for (Index j = 0; j < inner; ++j) modes[j * (inner + rim + 1) + inner + i] = 0;
    }
    cell_modes_.upload(modes, place++ * std::ssize(modes));
  }

  const std::vector<int> own = packs_with_factors();
  std::vector<Index> factor_of_pack(packs());
  for (int pack = 0; Index & first : factor_of_pack)
    first = (std::ranges::upper_bound(own, pack++) - own.begin() - 1) * width_ *
            elimination_->entries();
  arguments_.factor_of_pack = tables_.keep(device, factor_of_pack);
  arguments_.factors = factors_.data();
  arguments_.cell_modes = cell_modes_.data();
  elimination_.reset();
  skeleton_.cells = {};
}

void PlaneSolver::factor_skeleton(const CondensedCells& condensed,
                                  const std::vector<int>& anchors) {
  const auto factor_for = [&](double shift) {
    return elimination_->factor(
        [&](int cell) { return skeleton_.matrix(condensed, cell, shift, anchors); });
  };
  const std::vector<int> own = packs_with_factors();
  const Index entries = elimination_->entries();
  factors_ = {space_.device(), std::ssize(own) * width_ * entries};
  std::vector<std::vector<double>> lanes(width_);
  std::vector<double> piece;
  constexpr Index piece_size = 4096;
  for (Index place = 0; const int pack : own) {
    for_each_index(space_.device().pool(), width_, entries,
                   [&](Index lane) { lanes[lane] = factor_for(shifts_[pack * width_ + lane]); });
    for (Index first = 0; first < entries; first += piece_size, place += std::ssize(piece)) {
      piece.clear();
      for (Index i = first; i < std::min(first + piece_size, entries); ++i) {
        for (const std::vector<double>& lane : lanes) piece.push_back(lane[i]);
      }
      factors_.upload(piece, place);
    }
  }
}

void PlaneSolver::solve(Buffer<double>& values) const {
  kernel::PlaneArguments arguments = arguments_;
  arguments.values = values.data();
  const auto run = [&](kernel::PlaneStage stage, int teams_per_pack) {
    arguments.stage = stage;
    if (teams_per_pack > 0) kernel_.launch(Index{packs()} * teams_per_pack, arguments);
  };
  run(kernel::PlaneStage::eliminate_parts, arguments.parts);
  run(kernel::PlaneStage::solve_rest, 1);
  run(kernel::PlaneStage::substitute_parts, arguments.parts);
}

}  // namespace weft
