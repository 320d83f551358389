#include "elements/operators/operators.hpp"

#include <Eigen/LU>

#include "elements/operators/axisymmetric.kernel.hpp"
#include "elements/operators/operator_of.hpp"
#include "kernel/functions.hpp"
#include "mesh/geometry.hpp"

namespace weft::operators {

namespace {

constexpr const char* round_an_axis = "elements/operators/axisymmetric.kernel.hpp";

// For each point, of the derivatives along all axes of so many fields, by even and odd halves.
double slope_flops(const Space& space, int fields) {
  return fields * space.dimension() * (space.mesh().order + 3);
}

// Of so many products of the metric and a vector.
double metric_flops(const Space& space, int products) {
  return products * 2 * space.dimension() * space.dimension();
}

// The wind is interpolated with the metric in it, so on any element the integrand is a product of
// three polynomials of the space's order. These are the fewest points that are exact for that.
SecondPoints dealiasing_points(const Space& space) {
  const std::vector<double>& nodes = space.maps().rule().nodes;
  const Quadrature fine = gauss(3 * space.mesh().order / 2 + 1);
  const Matrix interpolation = interpolation_matrix(nodes, fine.nodes);
  Matrix projection = transposed(interpolation);
  for (int i = 0; i < projection.rows; ++i) {
    for (int j = 0; j < projection.columns; ++j) projection(i, j) *= fine.weights[j];
  }
  return {interpolation, derivative_matrix(nodes, fine.nodes), projection,
          derivative_matrix(fine.nodes, fine.nodes)};
}

// Along each axis in turn, the wind, the field and its slopes so far go up, and the result comes
// down.
double convection_flops(const Space& space, int fine, int components) {
  const int dimension = space.dimension();
  const double ratio = fine / (space.mesh().order + 1.0);
  double flops = metric_flops(space, 1) * (1 + std::pow(ratio, dimension) * components / dimension);
  for (int done = 1; done <= dimension; ++done) {
    flops +=
        slope_flops(space, dimension + (done + 2) * components) / dimension * std::pow(ratio, done);
  }
  return flops;
}

OperatorSpec convection_spec(const Space& space, std::string family, int components,
                             bool is_own_wind) {
  const SecondPoints fine = dealiasing_points(space);
  const int count = fine.interpolation->rows;
  return {.family = std::move(family),
          .form = fmt::format("Convection<{}, {}, {}>", count, components, is_own_wind),
          .fine_points = count,
          .inputs = components,
          .outputs = components,
          .coefficients = is_own_wind ? 0 : space.dimension(),
          .flops_per_point = convection_flops(space, count, components),
          .geometry = space.mesh().is_axisymmetric() ? Geometry::plane_metric : Geometry::metric,
          .second = fine};
}

// A family for the tuner, with so many sets of slopes and products of the metric.
OperatorSpec tuned(const Space& space, std::string family, int slopes, int products) {
  return {.family = std::move(family),
          .flops_per_point = slope_flops(space, slopes) + metric_flops(space, products)};
}

}  // namespace

// The modes beyond the first two are differences of Legendre polynomials that vanish at both ends,
// so a field stays continuous and keeps its corners (Boyd 1998).
Matrix filter_matrix(const std::vector<double>& nodes, int faded) {
  const auto count = static_cast<int>(nodes.size());
  Eigen::MatrixXd modes(count, count);
  Eigen::VectorXd kept(count);
  for (int k = 0; k < count; ++k) {
    for (int i = 0; i < count; ++i)
      modes(i, k) = std::legendre(k, nodes[i]) - (k < 2 ? 0 : std::legendre(k - 2, nodes[i]));
    kept[k] = 1 - std::pow(std::max(0, k + 1 + faded - count) / static_cast<double>(faded), 2);
  }
  Matrix filter(count, count);
  Eigen::MatrixXd::Map(filter.values.data(), count, count) =
      (modes * kept.asDiagonal() * modes.inverse()).transpose();
  return filter;
}

template <class Real>
ElementOperator<Real> helmholtz(Space& space, int components) {
  return {space,
          {.family = "helmholtz",
           .form = "Helmholtz<1>",
           .batched_form = components > 1 ? fmt::format("Helmholtz<{}>", components) : "",
           .inputs = components,
           .outputs = components,
           .flops_per_point = slope_flops(space, 2 * components) + metric_flops(space, components),
           .geometry = Geometry::conductance}};
}

template <class Real>
ElementOperator<Real> varying_helmholtz(Space& space) {
  return {space, spec_of<kernel::VaryingHelmholtz>("VaryingHelmholtz",
                                                   tuned(space, "varying_helmholtz", 2, 1))};
}

ElementOperator<double> untuned_varying_helmholtz(Space& space) {
  return {space, spec_of<kernel::VaryingHelmholtz>("VaryingHelmholtz", {})};
}

template <class Real>
ElementOperator<Real> viscosity(Space& space, bool varies) {
  if (space.mesh().is_axisymmetric()) {
    return {space, varies ? spec_of<kernel::AxisymmetricViscosity<true>>(
                                "AxisymmetricViscosity<true>", {.file = round_an_axis})
                          : spec_of<kernel::AxisymmetricViscosity<false>>(
                                "AxisymmetricViscosity<false>", {.file = round_an_axis})};
  }
  if (!varies) return helmholtz<Real>(space, space.dimension());
  const int twice = 2 * space.dimension();
  return operator_of<kernel::Stress, Real>(space, "Stress", tuned(space, "stress", twice, twice));
}

ElementOperator<double> slopes_across(Space& space) {
  if (space.mesh().is_axisymmetric())
    return {space, spec_of<kernel::AxisymmetricSlopesAcross>("AxisymmetricSlopesAcross",
                                                             {.file = round_an_axis})};
  return operator_of<kernel::SlopesAcross>(space, "SlopesAcross",
                                           tuned(space, "strain", space.dimension(), 2));
}

ElementOperator<double> gradient(Space& space) {
  return operator_of<kernel::Gradient>(space, "Gradient", tuned(space, "gradient", 1, 1));
}

ElementOperator<double> curl(Space& space, int components) {
  if (space.mesh().is_axisymmetric() && components == 1)
    return {space, spec_of<kernel::CurlOfSwirl>("CurlOfSwirl", {.file = round_an_axis})};
  return {space,
          {.family = "curl",
           .form = fmt::format("Curl<{}>", components),
           .inputs = components,
           .outputs = curl_components(space.dimension(), components),
           .flops_per_point = slope_flops(space, components) + metric_flops(space, components),
           .geometry = Geometry::metric}};
}

ElementOperator<double> weak_divergence(Space& space) {
  return operator_of<kernel::WeakDivergence>(space, "WeakDivergence",
                                             tuned(space, "divergence", 1, 1));
}

ElementOperator<double> varying_curl(Space& space) {
  return {space,
          {.form = fmt::format("Times<Curl<{}>>", space.dimension()),
           .inputs = space.dimension(),
           .outputs = curl_components(space.dimension(), space.dimension()),
           .coefficient_is_local = true,
           .geometry = Geometry::metric}};
}

ElementOperator<double> varying_divergence(Space& space, bool input_is_local) {
  return {space,
          {.form = fmt::format("Times<WeakDivergence<{}>, {}>", space.dimension(), input_is_local),
           .inputs = space.dimension(),
           .coefficient_is_local = true,
           .geometry = Geometry::metric}};
}

ElementOperator<double> derivative(Space& space) {
  return operator_of<kernel::LocalGradient>(space, "LocalGradient",
                                            tuned(space, "derivative", 1, 1));
}

template <class Real>
ElementOperator<Real> convection(Space& space) {
  return {space, convection_spec(space, "convection", space.dimension(), true)};
}

template <class Real>
ElementOperator<Real> advection(Space& space, int components) {
  const char* family = components == 1 ? "advection_scalar" : "advection_vector";
  return {space, convection_spec(space, family, components, false)};
}

ElementOperator<double> low_pass(Space& space, int components, int modes) {
  const int side = space.mesh().order + 1;
  return {space,
          {.family = components == 1 ? "filter_scalar" : "filter_vector",
           .type = fmt::format("Transfer<{0}, {0}>", side),
           .file = "elements/solvers/multigrid.kernel.hpp",
           .type_in_groups = fmt::format("TransferInGroups<{0}, {0}>", side),
           .inputs = components,
           .outputs = components,
           .flops_per_point = slope_flops(space, components),
           .second = {.interpolation = filter_matrix(space.maps().rule().nodes, modes)}}};
}

template ElementOperator<float> varying_helmholtz(Space&);
template ElementOperator<double> varying_helmholtz(Space&);
template ElementOperator<float> viscosity(Space&, bool);
template ElementOperator<double> viscosity(Space&, bool);
template ElementOperator<float> advection(Space&, int);
template ElementOperator<double> advection(Space&, int);
template ElementOperator<float> helmholtz(Space&, int);
template ElementOperator<double> helmholtz(Space&, int);
template ElementOperator<float> convection(Space&);
template ElementOperator<double> convection(Space&);

std::vector<double> shared_equally(const Space& space) {
  std::vector<double> shares =
      space.assemble([&](int) { return std::vector<double>(space.mesh().nodes_per_element(), 1); });
  for (double& share : shares) share = 1 / share;
  return shares;
}

std::vector<double> axis_factors(const Space& space) {
  const Mesh& mesh = space.mesh();
  std::vector<double> factors(space.nodes(), 1);
  if (!mesh.is_axisymmetric()) return factors;
  for (int element = 0; element < space.elements(); ++element) {
    double nearest = geometry::infinity;
    for (const Point& point : mesh.points_of(element))
      nearest = point[1] > 0 ? std::min(nearest, point[1]) : nearest;
    for (Index point = Index{element} * mesh.nodes_per_element();
         const Point& position : mesh.points_of(element)) {
      double& factor = factors[space.node_of_point()[point++]];
      if (position[1] == 0) factor = std::max(factor, nearest / 4 / mesh.least_radius);
    }
  }
  space.merge(factors, Merge::max);
  return factors;
}

std::vector<double> stiffness_over_mass(Space& space) {
  const auto make = [&] {
    return Field(space.device(), space.layout(), stiffness_diagonal(space));
  };
  std::vector<double> values = space.pools().stiffness_diagonal.get(make)->to_host();
  values.resize(space.nodes());
  std::ranges::transform(values, space.mass(), values.begin(), std::divides());
  std::ranges::transform(values, axis_factors(space), values.begin(), std::divides());
  return values;
}

Field noise(const Space& space) {
  std::vector<double> values;
  for (const auto& [x, y, z] : space.node_positions()) values.push_back(kernel::noise(0, x, y, z));
  return {space.device(), space.layout(), values};
}

std::shared_ptr<Field> mass(Space& space) {
  return space.pools().mass.get(
      [&] { return Field(space.device(), space.layout(), space.mass()); });
}

std::shared_ptr<Field> inverse_mass(Space& space) {
  return space.pools().inverse_mass.get([&] {
    std::vector<double> values = space.mass();
    for (double& value : values) value = 1 / value;
    return Field(space.device(), space.layout(), values);
  });
}

std::vector<double> stiffness_diagonal(const Space& space) {
  const Matrix& derivative = space.maps().derivative();
  const int side = derivative.rows;
  return space.assemble([&](int element) {
    const auto metrics = space.maps().metrics(element);
    std::vector<double> diagonal(metrics.size());
    for (int node = 0; node < std::ssize(metrics); ++node) {
      const auto index = geometry::indices_of_node(node, space.mesh().order);
      const double weight = space.maps().weights()[node];
      // The basis functions with a slope at this node are those on its lines.
      for (int a = 0, stride = 1; a < space.dimension(); ++a, stride *= side) {
        const double along = weight * conductance(metrics[node], a, a);
        for (int i = 0; i < side; ++i) {
          diagonal[node + (i - index[a]) * stride] +=
              along * derivative(index[a], i) * derivative(index[a], i);
        }
        for (int b = 0; b < a; ++b) {
          const double slopes = derivative(index[a], index[a]) * derivative(index[b], index[b]);
          diagonal[node] += 2 * weight * conductance(metrics[node], a, b) * slopes;
        }
      }
    }
    return diagonal;
  });
}

}  // namespace weft::operators
