#include "elements/operators/element_operator.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <random>

namespace weft {
namespace {

template <class Real>
constexpr bool is_single = std::is_same_v<Real, float>;

// Over all ranks, for each ElementShape.
std::array<std::int64_t, 4> count_shapes(const Space& space) {
  std::array<std::int64_t, 4> counts{};
  for (int e = 0; e < space.elements(); ++e) counts[static_cast<int>(space.maps().shape(e))] += 1;
  space.engine().ranks.reduce(counts, Combine::sum);
  return counts;
}

// The least that one application must move: fields, the table of nodes, and curved geometry.
template <class Real>
double bytes_moved(const OperatorSpec& spec, const Space& space) {
  const int dimension = space.dimension();
  const double points = static_cast<double>(space.mesh().points.size());
  const int geometry =
      spec.geometry == Geometry::conductance ? 2 * dimension : 1 + dimension * dimension;
  double values = spec.is_local ? points * (spec.inputs + spec.outputs)
                                : static_cast<double>(space.nodes()) *
                                      (spec.inputs + spec.coefficients + 2 * spec.outputs);
  for (int element = 0; element < space.elements(); ++element) {
    if (space.maps().shape(element) == ElementShape::curved)
      values += geometry * space.mesh().nodes_per_element();
  }
  return values * sizeof(Real) + (spec.is_local ? 0 : points * sizeof(int));
}

// What the variants of an operator are tried on.
template <class Real>
struct TrialFields {
  TrialFields(const Space& space, const OperatorSpec& spec)
      : stride(spec.is_local ? space.node_table().size() : space.layout().stride()),
        table(spec.is_local ? nullptr : space.node_table().data()),
        input_stride(spec.input_space != nullptr ? spec.input_space->layout().stride() : stride),
        input_table(spec.input_space != nullptr ? spec.input_space->node_table().data() : table),
        output(space.device(), spec.outputs * stride),
        slots(space.device(), spec.outputs * space.seams().slots()) {
    const Index size = space.mesh().nodes_per_element();
    const auto is_idle = [&](Index i) {
      if (!spec.is_local)
        return i >= (spec.input_space != nullptr ? *spec.input_space : space).nodes();
      return i / (size * space.lanes()) * space.lanes() + i % space.lanes() >= space.elements();
    };
    std::minstd_rand random;
    std::uniform_real_distribution<Real> uniform(-1, 1);
    std::vector<Real> noise(std::max(spec.inputs, spec.coefficients) * input_stride);
    for (Index i = 0; i < std::ssize(noise); ++i)
      noise[i] = is_idle(i % input_stride) ? 0 : uniform(random);
    input = Buffer<Real>(space.device(), noise);
    if (!spec.coefficient_is_local) return;
    noise.resize(space.node_table().size());
    for (Real& value : noise) value = uniform(random);
    local_coefficient = Buffer<Real>(space.device(), noise);
  }

  Index stride;
  const int* table;
  Index input_stride;
  const int* input_table;
  Buffer<Real> input;
  Buffer<Real> local_coefficient;
  Buffer<Real> output;
  Buffer<Real> slots;  // Its own, as a faulty variant may leave values in them.
};

}  // namespace

template <class Real>
ElementOperator<Real>::ElementOperator(Space& space, OperatorSpec spec,
                                       std::shared_ptr<ElementData<Real>> own_data)
    : space_(space),
      spec_(std::move(spec)),
      own_data_(std::move(own_data)),
      basis_(basis_view<Real>(space, spec_.second, tables_)),
      exchange_(space.exchange<Real>(spec_.outputs)),
      slots_(space.seam_slots<Real>(spec_.is_local ? 0 : spec_.outputs)),
      chosen_(compile(choose())) {}

template <class Real>
auto ElementOperator<Real>::compile(const Variant& variant) const -> Compiled {
  return {
      variant,
      {space_.device(), variant.source},
      spec_.geometry ? geometry_data<Real>(space_, *spec_.geometry, variant.stored) : own_data_};
}

template <class Real>
Variant ElementOperator<Real>::choose() const {
  const auto shapes = count_shapes(space_);
  const auto variants =
      variants_of<Real>(spec_, space_, shapes[static_cast<int>(ElementShape::trilinear)] > 0);
  if (spec_.family.empty()) return variants.back();

  const auto points = static_cast<double>(space_.mesh().points.size());
  Choice choice{.family = spec_.family,
                .name = choice_name<Real>(spec_, space_),
                .problem = fmt::format("{}D", space_.dimension()),
                .work = points,
                .tolerance = is_single<Real> ? 1e-4 : 1e-9,
                .bytes = bytes_moved<Real>(spec_, space_),
                .flops = points * spec_.flops_per_point};
  // Meshes of about the same size and make share their winners.
  for (const std::uint64_t count : shapes)
    choice.problem += fmt::format(" {}", std::bit_width(count));
  for (const Variant& variant : variants) choice.variants.push_back(variant.name);

  std::optional<TrialFields<Real>> fields;
  choice.prepare = [&](std::size_t index) {
    if (!fields) fields.emplace(space_, spec_);
    const Compiled compiled = compile(variants[index]);
    const auto run = [&, compiled] {
      using View = kernel::FieldView<const Real>;
      const View input{fields->input.data(), fields->input_stride, fields->input_table};
      const View coefficient =
          spec_.coefficient_is_local ? View{fields->local_coefficient.data()} : input;
      for (const BatchOrder* batch_order : {&space_.border(), &space_.interior()}) {
        launch(compiled, *batch_order, {fields->output.data(), fields->stride, fields->table},
               {input, coefficient}, 1, 1, &fields->slots);
      }
    };
    // Runs add up, so the result is that of one more, from zero.
    const auto result = [&, run] {
      fields->output.zero();
      fields->slots.zero();
      run();
      const std::vector<Real> output = fields->output.to_host();
      return std::vector<double>(output.begin(), output.end());
    };
    return Trial{run, result, [kernel = compiled.kernel] { kernel.wait(); }};
  };
  return variants[space_.engine().tuner.choose(choice)];
}

template <class Real>
void ElementOperator<Real>::launch(const Compiled& compiled, const BatchOrder& batch_order,
                                   kernel::FieldView<Real> output, Inputs inputs, double factor,
                                   double mass_factor, Buffer<Real>* slots) const {
  const Seams& seams = own_seams_ ? *own_seams_ : space_.seams();
  kernel::ElementArguments<Real> arguments{
      .run_starts = batch_order.run_starts.data(),
      .batches = batch_order.batches.data(),
      .elements = space_.elements(),
      .components = spec_.inputs,
      .input = inputs.input,
      .output = output,
      .coefficient = inputs.coefficient,
      .records = compiled.data ? compiled.data->records.data() : nullptr,
      .element_data = compiled.data ? compiled.data->values.data() : nullptr,
      .basis = basis_,
      .factor = static_cast<Real>(factor),
      .mass_factor = static_cast<Real>(mass_factor),
      .seams = seams.view(slots != nullptr ? *slots : *slots_)};
  const int per_group = compiled.variant.elements_per_group;
  for (std::size_t stage = 1; stage < batch_order.stage_starts.size(); ++stage) {
    const int first = batch_order.stage_starts[stage - 1];
    arguments.runs = batch_order.stage_starts[stage] - first;
    if (per_group == 0) {
      compiled.kernel.launch(first, first + arguments.runs, arguments);
    } else {
      arguments.batches = batch_order.batches.data() + first;
      const Index groups = (arguments.runs + per_group - 1) / per_group;
      compiled.kernel.launch(groups * compiled.variant.group_size, arguments);
    }
  }
}

template <class Real>
void ElementOperator<Real>::leave_out(std::span<const int> nodes) {
  if (!space_.has_seams() || nodes.empty()) return;
  own_seams_ = std::make_shared<Seams>(space_.device(), space_.mesh(), space_.node_of_point(),
                                       space_.nodes(), nodes);
}

template <class Real>
auto ElementOperator<Real>::with_coefficient(kernel::FieldView<const Real> input) const -> Inputs {
  if (coefficient_ == nullptr) return {input, input};
  return {input, spec_.coefficient_is_local ? local_view(*coefficient_) : view_of(*coefficient_)};
}

template <class Real>
kernel::FieldView<const Real> ElementOperator<Real>::view_of(const Vector<Real>& input) const {
  const Space& space = spec_.input_space != nullptr ? *spec_.input_space : space_;
  return {input.data(), input.layout().stride(), space.node_table().data()};
}

template <class Real>
void ElementOperator<Real>::add(Vector<Real>& output, double factor, const Vector<Real>& input,
                                double mass_factor) const {
  add(output, factor, view_of(input), mass_factor);
}

template <class Real>
void ElementOperator<Real>::add(Vector<Real>& output, double factor,
                                kernel::FieldView<const Real> input, double mass_factor) const {
  const kernel::FieldView<Real> sums{output.data(), output.layout().stride(),
                                     space_.node_table().data()};
  output.zero_unowned(spec_.outputs);
  launch(chosen_, space_.border(), sums, with_coefficient(input), factor, mass_factor);
  exchange_->start(sums.values, sums.stride);
  launch(chosen_, space_.interior(), sums, with_coefficient(input), factor, mass_factor);
  exchange_->finish(sums.values, sums.stride);
}

template <class Real>
void ElementOperator<Real>::run(const BatchOrder& batch_order, kernel::FieldView<Real> output,
                                kernel::FieldView<const Real> input) const {
  launch(chosen_, batch_order, output, with_coefficient(input), 1, 0);
}

template class ElementOperator<float>;
template class ElementOperator<double>;

}  // namespace weft
