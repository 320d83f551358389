#include "elements/solvers/extruded/gpu_planes.hpp"

#include <fmt/format.h>

namespace weft {

GpuPlanes::GpuPlanes(const Space& space, const Extrusion& extrusion,
                     const std::vector<bool>& is_held, std::vector<double> shifts, int /*width*/)
    : space_(space),
      shifts_(std::move(shifts)),
      factor_of_mode_(shifts_.size()),
      skeleton_(space, extrusion, is_held),
      modes_in_team_(shifts_.size() > 1 ? 4 : 1) {
  for (std::size_t mode = 1; mode < shifts_.size(); ++mode)
    factor_of_mode_[mode] =
        factor_of_mode_[mode - 1] + (shifts_[mode] != shifts_[mode - 1] ? 1 : 0);
  std::vector<Point> centres;
  for (const Extrusion::Cell& cell : extrusion.cells) {
    const auto points = space.mesh().points_of(cell.element);
    Point& centre = centres.emplace_back();
    for (const Point& point : points) {
      for (int a = 0; a < 3; ++a) centre[a] += point[a] / static_cast<double>(points.size());
    }
  }
  structure_.emplace(skeleton_.unknowns, skeleton_.cliques(), centres,
                     Substructures::Shape{.cliques_in_part = 6, .cuts_per_level = 2});
}

double GpuPlanes::bytes() const {
  return skeleton_.bytes_of_cells() + 1.0 * sizeof(double) * (factor_of_mode_.back() + 1) *
                                          static_cast<double>(structure_.value().entries());
}

void GpuPlanes::factor(const Extrusion& extrusion, const std::vector<int>& anchors) {
  Device& device = space_.device();
  const char* file = "elements/solvers/extruded/gpu_planes.kernel.hpp";
  const auto& [inner, rim] = skeleton_.cells.front();
  solve_cells_ = {
      device,
      {file, fmt::format("SolveCells<{}, {}, {}>", inner.size(), rim.size(), modes_in_team_)}};
  load_skeleton_ = {device, {file, "LoadSkeleton"}};

  const CondensedCells condensed = condense_cells(space_, extrusion);
  SubstructureSolver<double>& solver = solver_.emplace(device, structure_.value(), factor_of_mode_);
  for (std::size_t mode = 0; mode < shifts_.size(); ++mode) {
    if (mode > 0 && factor_of_mode_[mode] == factor_of_mode_[mode - 1]) continue;
    const auto matrix_of = [&](int cell) {
      return skeleton_.matrix(condensed, cell, shifts_[mode], anchors);
    };
    solver.set_factor(factor_of_mode_[mode], structure_->factor<double>(matrix_of, device.pool()));
  }
  structure_.reset();

  arrange();
  std::vector<double> modes;
  for (const auto& cell : condensed)
    std::ranges::copy(cell.value().modes(), std::back_inserter(modes));
  arguments_.cell_modes = tables_.keep(device, modes);
}

void GpuPlanes::arrange() {
  for (const CellColumns& cell : skeleton_.cells)
    std::ranges::copy(cell.inner, std::back_inserter(column_of_row_));
  const Index first_of_skeleton = std::ssize(column_of_row_);
  column_of_row_.resize(first_of_skeleton + skeleton_.unknowns);
  for (int column = 0; const int unknown : skeleton_.unknown_of_column) {
    if (unknown >= 0) column_of_row_[first_of_skeleton + unknown] = column;
    ++column;
  }

  std::vector<int> rims;
  std::vector<std::vector<int>> places_of(skeleton_.unknowns);
  for (const std::vector<int>& clique : skeleton_.cliques()) {
    for (const int unknown : clique) {
      if (unknown >= 0) places_of[unknown].push_back(static_cast<int>(rims.size()));
      rims.push_back(unknown);
    }
  }
  std::vector<int> first_places{0};
  std::vector<int> places;
  for (const std::vector<int>& own : places_of) {
    std::ranges::copy(own, std::back_inserter(places));
    first_places.push_back(static_cast<int>(places.size()));
  }

  Device& device = space_.device();
  arguments_ = {.stride = first_of_skeleton + 2 * Index{skeleton_.unknowns} + std::ssize(rims),
                .shifts = tables_.keep(device, shifts_),
                .rims = tables_.keep(device, rims),
                .first_places = tables_.keep(device, first_places),
                .places = tables_.keep(device, places),
                .cells = static_cast<int>(skeleton_.cells.size()),
                .modes = static_cast<int>(shifts_.size()),
                .first_of_skeleton = first_of_skeleton,
                .skeleton = skeleton_.unknowns};
}

void GpuPlanes::solve(Buffer<double>& values) const {
  kernel::CellArguments arguments = arguments_;
  arguments.values = values.data();
  const Index teams =
      Index{arguments.cells} * ((arguments.modes + modes_in_team_ - 1) / modes_in_team_);
  double* skeleton = values.data() + arguments.first_of_skeleton;
  solve_cells_.launch(teams, arguments);
  load_skeleton_.launch(Index{arguments.modes} * arguments.skeleton, arguments);
  solver_.value().solve(skeleton, skeleton + arguments.skeleton, arguments.stride);
  arguments.expands = true;
  solve_cells_.launch(teams, arguments);
}

}  // namespace weft
