#include "grids/sampling/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "expression/rewrite.hpp"
#include "grids/sampling/measure.kernel.hpp"
#include "grids/stencils/point_weights.hpp"

namespace weft::grids {
namespace {

using expression::Reduction;

// -1 for the domain.
int face_named(const std::string& boundary) {
  return boundary.empty() ? -1 : 2 * (boundary[0] - 'x') + (boundary.ends_with("max") ? 1 : 0);
}

Scalar with_normal(const Scalar& scalar, int face) {
  return with_leaves(scalar, [&](const Scalar& leaf) -> Scalar {
    if (!leaf.is(expression::Operation::normal)) return leaf;
    return leaf.axis() == face / 2 ? 2 * (face % 2) - 1 : 0;
  });
}

// The nodes and weights with which this block contributes to the values at some points.
struct Interpolation {
  explicit Interpolation(const Grid& grid) : axes{{{grid, 0}, {grid, 1}, {grid, 2}}} {
    for (const Receivers& axis : axes) nodes_per_axis = std::max(nodes_per_axis, axis.widest());
  }

  std::array<Receivers, 3> axes;
  int nodes_per_axis = 0;
  std::vector<int> points;  // Those to which it does.
  std::vector<int> nodes;
  std::vector<double> weights;

  void add(const Block& block, int number, const expression::Point& point, const Place& place) {
    const std::size_t before = nodes.size();
    bool contributes = true;
    for (int axis = 0; axis < 3; ++axis)
      contributes = add_axis(block, axis, point, place) && contributes;
    if (contributes) return points.push_back(number);
    nodes.resize(before);
    weights.resize(before);
  }

  bool add_axis(const Block& block, int axis, const expression::Point& point, const Place& place) {
    const Grid& grid = block.grid();
    const Axis& line = grid.axes[axis];
    const int last = line.periodic ? line.points : line.points - 1;
    const double at = snapped((point[axis] - line.min) / line.spacing);
    if (!(at >= 0 && at <= last)) {
      throw InputError(
          place,
          fmt::format("the point ({}) is outside the grid",
                      fmt::join(std::span(point).first(grid.dimension), ", ")),
          fmt::format("keep {} between {:g} and {:g}", "xyz"[axis], line.min, line.position(last)));
    }
    bool contributes = false;
    const auto [first, shares] = axes[axis].at(at);
    for (int k = 0; k < nodes_per_axis; ++k) {
      const int index =
          ((first + k) % line.points + line.points) % line.points - block.first()[axis];
      const bool is_here = k < std::ssize(shares) && index >= 0 && index < block.size(axis);
      nodes.push_back(index);
      weights.push_back(is_here ? shares[k] : 0);
      contributes = contributes || is_here;
    }
    return contributes;
  }
};

}  // namespace

// One of the kernels of measure.kernel.hpp, with the sweeps that must come before it.
class GridEvaluator::Measurement {
 public:
  Measurement(GridEvaluator& evaluator, const Scalars& scalars)
      : evaluator_(evaluator), arguments{evaluator.store_.arguments(Purpose::measuring)} {
    Planner planner = evaluator.planner();
    for (const Scalar& scalar : scalars) values.push_back(planner.lower(scalar));
    preparations_.emplace(evaluator.store_, planner.preparations(), Purpose::measuring);
    source_ = measure_source(values, evaluator.store_.grid(), arguments);
  }

  void compile(const std::string& type) {
    kernel = {*evaluator_.store_.engine().device,
              {"grids/sampling/measure.kernel.hpp", type, source_.text}};
  }

  void update(double time, std::span<const double> parameters) {
    evaluator_.upkeep_.refresh();
    preparations_->run(evaluator_.runner_, time, parameters);
    bind_arguments(arguments, evaluator_.store_, source_, time, parameters);
  }

 private:
  GridEvaluator& evaluator_;
  std::optional<Preparations> preparations_;
  Source source_;

 public:
  Scalars values;
  kernel::MeasureArguments arguments;
  Kernel<kernel::MeasureArguments> kernel;
};

class GridEvaluator::Output final : public Readout {
 public:
  Output(GridEvaluator& evaluator, const Scalars& scalars)
      : store_(evaluator.store_), measurement_(evaluator, scalars) {
    if (!std::ranges::all_of(measurement_.values,
                             [](const Scalar& value) { return array_of(value).has_value(); })) {
      measurement_.compile("SampleBox<Program>");
    }
  }

  void update(double time) override { measurement_.update(time, {}); }

  void download(int expression, const Box& box, std::span<double> values) override {
    if (const auto array = array_of(measurement_.values[expression]))
      return store_.block().download(store_[*array], box, values);
    if (box.is_empty()) return;
    Array results(*store_.engine().device, box.count());
    measurement_.arguments.box = box;
    measurement_.arguments.output = expression;
    measurement_.arguments.results = results.data();
    measurement_.kernel.launch(box.count(), measurement_.arguments);
    results.download(values.first(box.count()));
  }

 private:
  Store& store_;
  Measurement measurement_;
};

GridEvaluator::GridEvaluator(Store& store, std::vector<Resident> residents,
                             std::vector<Variable> defined, std::vector<Medium> media)
    : store_(store),
      residents_(std::move(residents)),
      defined_(std::move(defined)),
      media_(std::move(media)) {}

Planner GridEvaluator::planner() {
  upkeep_.prepare();
  return {store_, residents_, defined_, Purpose::measuring, media_};
}

expression::Probe GridEvaluator::prepare_reduction(const Scalars& scalars, Reduction reduction,
                                                   const std::string& boundary) {
  const int face = face_named(boundary);
  const bool is_sum = reduction == Reduction::integral || reduction == Reduction::mean;
  double factor = reduction == Reduction::minimum ? -1 : 1;
  Scalars integrands;
  for (const Scalar& scalar : scalars) integrands.push_back(factor * with_normal(scalar, face));

  const auto measurement = std::make_shared<Measurement>(*this, integrands);
  const int width = std::max<int>(1, store_.engine().device->pack_bytes() / sizeof(double));
  measurement->compile(fmt::format("ReduceBox<Program, {}, {}, {}<{}>>", width, is_sum,
                                   is_sum ? "Sums" : "Maxima", scalars.size()));

  kernel::MeasureArguments& arguments = measurement->arguments;
  arguments.box = store_.block().box();
  if (face >= 0) arguments.box = kernel::on_face(arguments, face);
  for (int axis = 0; axis < store_.grid().dimension && is_sum; ++axis) {
    if (face >= 0 && axis == face / 2) continue;
    const Axis& line = store_.grid().axes[axis];
    arguments.has_ends[axis] = !line.periodic;
    factor *= reduction == Reduction::integral ? line.spacing
                                               : 1.0 / (line.points - (line.periodic ? 0 : 1));
  }
  const Box& box = arguments.box;
  const int stretch = kernel::stretch_for(width);
  const Index items =
      box.is_empty() ? 0 : box.count() / box.size(0) * ((box.size(0) + stretch - 1) / stretch);

  return [=, ranks = store_.engine().ranks](double time, std::span<const double> parameters) {
    measurement->update(time, parameters);
    std::vector<double> results(measurement->values.size());
    measurement->kernel.reduce(items, measurement->arguments, results);
    // A maximum over ranks need not pass on a value that is not a number, as a sum does.
    std::vector<double> faults;
    faults.reserve(results.size());
    for (const double result : results) faults.push_back(std::isnan(result) ? result : 0);
    if (!is_sum) ranks.reduce(faults, Combine::sum);
    ranks.reduce(results, is_sum ? Combine::sum : Combine::max);
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = factor * results[i] + faults[i];
    return results;
  };
}

expression::Probe GridEvaluator::prepare_points(const Scalars& scalars,
                                                std::span<const Point> points, const Place& place) {
  Interpolation own(store_.block().grid());
  for (int number = 0; const Point& point : points) own.add(store_.block(), number++, point, place);
  const auto measurement = std::make_shared<Measurement>(*this, scalars);
  measurement->compile("Interpolate<Program>");
  measurement->arguments.nodes_per_axis = own.nodes_per_axis;

  Device& device = *store_.engine().device;
  const Index count = std::ssize(scalars);
  const auto nodes = std::make_shared<Buffer<int>>(device, own.nodes);
  const auto weights = std::make_shared<Array>(device, own.weights);
  const auto results = std::make_shared<Array>(device, std::ssize(own.points) * count);
  return [=, ranks = store_.engine().ranks, numbers = own.points, total = points.size()](
             double time, std::span<const double> parameters) {
    measurement->update(time, parameters);
    measurement->arguments.nodes = nodes->data();
    measurement->arguments.weights = weights->data();
    measurement->arguments.results = results->data();
    measurement->kernel.launch(std::ssize(numbers), measurement->arguments);

    const std::vector<double> found = results->to_host();
    std::vector<double> values(total * count);
    for (Index k = 0; k < std::ssize(numbers); ++k)
      std::copy_n(&found[k * count], count, &values[numbers[k] * count]);
    ranks.reduce(values, Combine::sum);
    return values;
  };
}

std::unique_ptr<Readout> GridEvaluator::prepare_output(const Scalars& scalars) {
  return std::make_unique<Output>(*this, scalars);
}

auto GridEvaluator::prepare_accumulation(const Scalars& scalars, int first_array) -> Accumulation {
  Planner lowering = planner();
  Assignments last;
  for (int array = first_array; const Scalar& scalar : scalars) {
    last.push_back({array, stored(array) + lowering.lower(scalar)});
    ++array;
  }
  const auto sweeps =
      std::make_shared<Preparations>(store_, lowering.preparations(), Purpose::measuring, last);
  return [this, sweeps](double time, std::span<const double> parameters) {
    upkeep_.refresh();
    sweeps->run(runner_, time, parameters);
  };
}

}  // namespace weft::grids
