#include "elements/operators/element_data.hpp"

#include <algorithm>

#include "mesh/geometry.hpp"
#include "runtime/loops.hpp"

namespace weft {
namespace {

// In the order of kernel::Metric::load and kernel::Conductance::load.
void append(std::vector<double>& values, const NodeMetric& metric, Geometry geometry,
            int dimension) {
  if (geometry != Geometry::conductance) {
    for (int a = 0; a < dimension; ++a) {
      for (int i = 0; i < dimension; ++i) values.push_back(metric.cofactor[a][i]);
    }
  } else {
    for (int a = 0; a < dimension; ++a) values.push_back(conductance(metric, a, a));
    for (int b = 1; b < dimension; ++b) {
      for (int a = 0; a < b; ++a) values.push_back(conductance(metric, a, b));
    }
  }
  if (geometry == Geometry::metric || dimension == 2) values.push_back(metric.jacobian);
}

// In the order of kernel::OfPrism.
std::vector<double> prism_values(const Space& space, int element, ElementShape shape,
                                 Geometry geometry) {
  const std::vector<NodeMetric> metrics = space.maps().metrics(element);
  const std::size_t side = space.mesh().order + 1;
  std::vector<double> values;
  for (const NodeMetric& metric :
       std::span(metrics).first(shape > ElementShape::affine ? side * side : 1)) {
    if (geometry == Geometry::conductance) {
      for (int a = 0; a < 3; ++a) values.push_back(conductance(metric, a, a));
      values.insert(values.end(), {conductance(metric, 0, 1), metric.jacobian});
    } else {
      append(values, metric, Geometry::metric, 2);
      values.push_back(metric.cofactor[2][2]);
    }
  }
  return values;
}

// With the same allowance for rounding as the other shapes have.
bool is_prism(const Space& space, int element) {
  const auto points = space.mesh().points_of(element);
  const Trilinear terms = space.maps().trilinear(element);
  if (!suits_one_matrix(terms, 2)) return false;
  const double thickness = std::min(
      {geometry::length(terms[1]), geometry::length(terms[2]), geometry::length(terms[4])});
  const double rounding = 1e-11 * thickness + 8e-15 * geometry::length(terms[0]);
  const std::vector<double>& layers = space.maps().rule().nodes;
  const std::size_t plane = points.size() / layers.size();
  for (auto point = points.begin(); const double layer : layers) {
    for (Point expected : points.first(plane)) {
      expected[2] = terms[0][2] + layer * terms[4][2];
      for (int axis = 0; axis < 3; ++axis) {
        if (std::abs((*point)[axis] - expected[axis]) > rounding) return false;
      }
      ++point;
    }
  }
  return true;
}

std::vector<double> geometry_values(const Space& space, int element, ElementShape shape,
                                    Geometry geometry) {
  const int dimension = space.dimension();
  std::vector<double> values;
  if (shape == ElementShape::trilinear) {
    const Trilinear terms = space.maps().trilinear(element);
    for (int set = 0; set < 1 << dimension; ++set) {
      values.insert(values.end(), terms[set].begin(), terms[set].begin() + dimension);
    }
    return values;
  }
  const ElementMaps& maps = space.maps();
  for (const NodeMetric& metric :
       geometry == Geometry::plane_metric ? maps.plane_metrics(element) : maps.metrics(element)) {
    append(values, metric, geometry, dimension);
    if (shape != ElementShape::curved) return values;
  }
  if (space.lanes() > 1) return values;
  // Without packs, neighbouring work-items take neighbouring nodes, whose like values then lie
  // together.
  const int nodes = space.mesh().nodes_per_element();
  Matrix by_node(nodes, static_cast<int>(values.size()) / nodes);
  by_node.values = std::move(values);
  return transposed(by_node).values;
}

// In the layout of kernel::LineMatrix.
std::vector<double> with_halves(const Matrix& matrix, std::size_t copies) {
  std::vector<double> values = matrix.values;
  for (const double sign : {1, -1}) {
    for (int i = 0; 2 * i < matrix.rows; ++i) {
      for (int j = 0; 2 * j < matrix.columns; ++j) {
        values.push_back((matrix(i, j) + sign * matrix(i, matrix.columns - 1 - j)) / 2);
      }
    }
  }
  const std::size_t end = values.size();
  values.resize((end + copies - 1) / copies * copies);
  for (std::size_t k = matrix.values.size(); k < end; ++k)
    values.insert(values.end(), copies, values[k]);
  return values;
}

}  // namespace

template <class Real>
ElementData<Real> interleave(const Space& space, const std::function<ElementShape(int)>& shape_of,
                             const std::function<std::vector<double>(int, ElementShape)>& values) {
  const int width = space.pack_lanes<Real>();
  // Idle lanes repeat the last element, so that their arithmetic stays finite.
  const auto element_in = [&](int first, int lane) {
    return std::min(first + lane, space.elements() - 1);
  };

  ThreadPool& pool = space.device().pool();
  const int size = space.mesh().nodes_per_element();
  std::vector<ElementShape> shapes(space.elements());
  for_each_index(pool, space.elements(), size,
                 [&](Index element) { shapes[element] = shape_of(static_cast<int>(element)); });

  std::vector<kernel::PackRecord> records;
  std::map<ElementShape, Index> sizes;
  Index total = 0;
  for (int first = 0; first < space.elements(); first += width) {
    ElementShape shape = ElementShape::rectangular;
    for (int lane = 0; lane < width; ++lane)
      shape = std::max(shape, shapes[element_in(first, lane)]);
    // A bulk copy moves 16 bytes at a time, from an address that is a multiple of that.
    if (!sizes.contains(shape))
      sizes[shape] = (std::ssize(values(first, shape)) * width + 3) / 4 * 4;
    records.push_back({total, shape});
    total += sizes[shape];
  }

  ElementData<Real> data{{space.device(), records}, {space.device(), total}};
  const auto make_pack = [&](Index number) {
    const ElementShape shape = records[number].shape;
    std::vector<Real> pack(sizes.at(shape));
    for (int lane = 0; lane < width; ++lane) {
      const std::vector<double> own =
          values(element_in(static_cast<int>(number) * width, lane), shape);
      for (std::size_t k = 0; k < own.size(); ++k)
        pack[k * width + lane] = static_cast<Real>(own[k]);
    }
    return pack;
  };
  make_and_take(pool, std::ssize(records), Index{width} * size, make_pack,
                [&](Index number, const std::vector<Real>& pack) {
                  data.values.upload(pack, records[number].offset);
                });
  return data;
}

template <class Real>
std::shared_ptr<ElementData<Real>> geometry_data(Space& space, Geometry geometry, Stored stored) {
  const auto shape_of = [&](int element) {
    const ElementShape shape = space.maps().shape(element);
    if (stored == Stored::by_plane)
      return is_prism(space, element) ? std::min(shape, ElementShape::trilinear)
                                      : ElementShape::curved;
    const bool is_stored = stored == Stored::all ||
                           (stored == Stored::unless_affine && shape == ElementShape::trilinear);
    return is_stored ? ElementShape::curved : shape;
  };
  return space.pools<Real>().geometries.get(geometry, stored, [&] {
    return interleave<Real>(space, shape_of, [&](int element, ElementShape shape) {
      return stored == Stored::by_plane && shape != ElementShape::curved
                 ? prism_values(space, element, shape, geometry)
                 : geometry_values(space, element, shape, geometry);
    });
  });
}

bool is_made_of_prisms(const Space& space) {
  if (space.dimension() != 3) return false;
  std::array<std::int64_t, 2> counts{};
  make_and_take(
      space.device().pool(), space.elements(), space.mesh().nodes_per_element(),
      [&](Index element) { return is_prism(space, static_cast<int>(element)) ? 0 : 1; },
      [&](Index element, int is_other) {
        counts[0] += is_other;
        if (is_other == 0 && space.maps().shape(element) > ElementShape::affine) counts[1] += 1;
      });
  space.engine().ranks.reduce(counts, Combine::sum);
  const auto [others, bent] = counts;
  return bent > 4 * others;
}

Matrix stiffness_matrix(const ElementMaps& maps) {
  const Matrix& derivative = maps.derivative();
  Matrix stiffness(derivative.rows, derivative.rows);
  for (int i = 0; i < stiffness.rows; ++i) {
    for (int j = 0; j < stiffness.rows; ++j) {
      for (int k = 0; k < stiffness.rows; ++k) {
        stiffness(i, j) += derivative(k, i) * maps.rule().weights[k] * derivative(k, j);
      }
    }
  }
  return stiffness;
}

template <class Real>
kernel::BasisView<Real> basis_view(const Space& space, const SecondPoints& second,
                                   DeviceTables& tables) {
  const ElementMaps& maps = space.maps();
  Matrix stiffness = stiffness_matrix(maps);
  for (int i = 0; i < stiffness.rows; ++i) {
    for (int j = 0; j < stiffness.rows; ++j) stiffness(i, j) /= maps.rule().weights[i];
  }
  const auto keep = [&](const std::vector<double>& values) {
    return tables.keep(space.device(), std::vector<Real>(values.begin(), values.end()));
  };
  const auto matrix = [&](const std::optional<Matrix>& given) {
    return given ? keep(with_halves(*given, kernel::spread_bytes / sizeof(Real))) : nullptr;
  };
  return {.nodes = keep(maps.rule().nodes),
          .weights = keep(maps.rule().weights),
          .derivative = {matrix(maps.derivative())},
          .derivative_transposed = {matrix(transposed(maps.derivative()))},
          .stiffness = {matrix(stiffness)},
          .interpolation = {matrix(second.interpolation)},
          .slope = {matrix(second.slope)},
          .projection = {matrix(second.projection)},
          .derivative_there = {matrix(second.derivative_there)}};
}

template kernel::BasisView<float> basis_view(const Space&, const SecondPoints&, DeviceTables&);
template kernel::BasisView<double> basis_view(const Space&, const SecondPoints&, DeviceTables&);
template ElementData<float> interleave(
    const Space&, const std::function<ElementShape(int)>&,
    const std::function<std::vector<double>(int, ElementShape)>&);
template std::shared_ptr<ElementData<float>> geometry_data(Space&, Geometry, Stored);
template std::shared_ptr<ElementData<double>> geometry_data(Space&, Geometry, Stored);

}  // namespace weft
