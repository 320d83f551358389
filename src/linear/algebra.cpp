#include "linear/algebra.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

namespace weft {
namespace {

constexpr const char* file = "linear/algebra.kernel.hpp";
constexpr std::size_t most_terms = kernel::most_terms;
constexpr std::array<std::size_t, 2> weighed_terms{1, 5};

std::size_t kernel_for(std::size_t terms) { return std::bit_width(terms - 1); }

template <class Finish>
auto only_once(const Finish& finish) {
  using Result = decltype(finish());
  return [finish, result = std::make_shared<std::optional<Result>>()]() -> Result {
    if (!*result) *result = finish();
    return **result;
  };
}

std::vector<double> over_components(const Totals& totals, int components, std::size_t count) {
  const std::vector<double> sums = totals.on_host();
  std::vector<double> products(count);
  for (int c = 0; c < components; ++c) {
    for (std::size_t k = 0; k < count; ++k) products[k] += sums[c * sums.size() / components + k];
  }
  return products;
}

}  // namespace

template <class Real>
VectorAlgebra<Real>::VectorAlgebra(Engine& engine)
    : engine_(engine),
      product_(*engine.device, {file, fmt::format("Product<{}>", type_name<Real>)}) {
  for (std::size_t i = 0; i < dots_.size(); ++i) {
    const std::string parameters = fmt::format("<{}, {}>", type_name<Real>, 1 << i);
    combination_[i] = {*engine.device, {file, "Combination" + parameters}};
    dots_[i] = {*engine.device, {file, "Dots" + parameters}};
  }
}

template <class Real>
void VectorAlgebra<Real>::combine(Vector<Real>& result,
                                  const std::vector<Scaled<Real>>& terms) const {
  if (terms.empty()) result.zero();
  for (std::size_t next = 0; next < terms.size();) {
    kernel::CombinationArguments<Real> arguments{.result = result.data()};
    std::ranges::fill(arguments.vectors.values, terms[next].vector->data());
    int count = 0;
    const auto add = [&](const Scaled<Real>& term) {
      arguments.vectors[count] = term.vector->data();
      arguments.factors[count++] = static_cast<Real>(term.factor);
    };
    if (next > 0) add(1.0 * result);
    while (count < kernel::most_terms && next < terms.size()) add(terms[next++]);
    combination_[kernel_for(count)].launch(result.size(), arguments);
  }
}

template <class Real>
void VectorAlgebra<Real>::add_constant(Vector<Real>& vector, double constant) const {
  for (int c = 0; c < vector.layout().components; ++c) {
    Real* values = vector.component(c);
    combination_[0].launch(vector.layout().nodes,
                           {values, {{values}}, {{1}}, static_cast<Real>(constant)});
  }
}

template <class Real>
void VectorAlgebra<Real>::weigh(Vector<Real>& result, const Vector<Real>& weights,
                                const Vector<Real>& vector) const {
  for (int c = 0; c < vector.layout().components; ++c) {
    product_.launch(
        vector.layout().nodes,
        {.result = result.component(c), .weights = weights.data(), .vector = vector.component(c)});
  }
}

template <class Real>
std::shared_ptr<Totals> VectorAlgebra<Real>::start_dots(const Vector<Real>& common,
                                                        const Vectors& vectors) const {
  const int components = common.layout().components;
  const auto pitch = static_cast<int>((vectors.size() + most_terms - 1) / most_terms * most_terms);
  auto totals = std::make_shared<Totals>(engine_, components * pitch);
  for (int first = 0; first < pitch; first += most_terms) {
    const std::size_t count = std::min(most_terms, vectors.size() - first);
    for (int c = 0; c < components; ++c) {
      kernel::DotArguments<Real> arguments{.common = common.component(c)};
      std::ranges::fill(arguments.vectors.values, arguments.common);
      for (std::size_t k = 0; k < count; ++k)
        arguments.vectors[k] = vectors[first + k]->component(c);
      totals->reduce(c * pitch + first, dots_[kernel_for(count)], common.layout().owned, arguments);
    }
  }
  return totals;
}

template <class Real>
std::vector<double> VectorAlgebra<Real>::own_dots(const Vector<Real>& common,
                                                  const Vectors& vectors) const {
  return over_components(*start_dots(common, vectors), common.layout().components, vectors.size());
}

template <class Real>
Later<std::vector<double>> VectorAlgebra<Real>::dots_later(const Vector<Real>& common,
                                                           const Vectors& vectors) const {
  return only_once([&ranks = engine_.ranks, totals = start_dots(common, vectors),
                    components = common.layout().components, count = vectors.size()] {
    std::vector<double> products = over_components(*totals, components, count);
    ranks.reduce(products, Combine::sum);
    return products;
  });
}

template <class Real>
std::vector<double> VectorAlgebra<Real>::dots(const Vector<Real>& common,
                                              const Vectors& vectors) const {
  return dots_later(common, vectors)();
}

template <class Real>
double VectorAlgebra<Real>::dot(const Vector<Real>& a, const Vector<Real>& b) const {
  return dots(a, {&b})[0];
}

template <class Real>
Later<double> VectorAlgebra<Real>::norm_later(const Vector<Real>& vector) const {
  const auto totals = std::make_shared<Totals>(engine_, vector.layout().components);
  for (int c = 0; c < vector.layout().components; ++c)
    totals->reduce(c, dots_[0], vector.layout().owned,
                   {vector.component(c), {{vector.component(c)}}});
  return only_once([&ranks = engine_.ranks, totals] {
    std::vector<double> squares = totals->on_host();
    ranks.reduce(squares, Combine::sum);
    double largest = 0;
    for (const double square : squares) largest = kernel::Maxima<1>::combine(largest, square);
    return std::sqrt(largest);
  });
}

template <class Real>
double VectorAlgebra<Real>::norm(const Vector<Real>& vector) const {
  return norm_later(vector)();
}

template class VectorAlgebra<float>;
template class VectorAlgebra<double>;

Algebra::Algebra(Engine& engine)
    : VectorAlgebra(engine),
      narrow_(*engine.device, {file, "Convert<float, double>"}),
      widen_(*engine.device, {file, "Convert<double, float>"}),
      largest_(*engine.device, {file, "LargestMagnitude"}) {
  if (engine.device->features().is_gpu()) take_out_ = {*engine.device, {file, "TakeOut"}};
  for (std::size_t i = 0; i < weighed_.size(); ++i)
    weighed_[i] = {*engine.device, {file, fmt::format("WeighedCombination<{}>", weighed_terms[i])}};
}

void Algebra::weigh_and_combine(Vector<double>& result, double factor,
                                const Vector<double>& weights, Vector<double>& vector,
                                std::vector<Term> terms) const {
  if (terms.size() > weighed_terms.back()) {
    weigh(vector, weights, vector);
    terms.insert(terms.begin(), factor * vector);
    return combine(result, terms);
  }
  for (int c = 0; c < vector.layout().components; ++c) {
    kernel::WeighedArguments arguments{
        {.result = result.component(c)}, vector.component(c), weights.data(), factor};
    std::ranges::fill(arguments.others.vectors.values, arguments.vector);
    for (int k = 0; const Term& term : terms) {
      arguments.others.vectors[k] = term.vector->component(c);
      arguments.others.factors[k++] = term.factor;
    }
    weighed_[terms.size() > weighed_terms.front() ? 1 : 0].launch(vector.layout().stride(),
                                                                  arguments);
  }
}

void Algebra::convert(Vector<float>& result, double factor, const Vector<double>& vector) const {
  narrow_.launch(vector.size(), {result.data(), vector.data(), factor});
}

void Algebra::convert(Vector<double>& result, double factor, const Vector<float>& vector) const {
  widen_.launch(vector.size(), {result.data(), vector.data(), factor});
}

double Algebra::largest_magnitude(const Vector<double>& vector) const {
  return largest_magnitude_later(vector)();
}

Later<double> Algebra::largest_magnitude_later(const Vector<double>& vector) const {
  const auto totals = std::make_shared<Totals>(engine(), 1);
  totals->reduce(0, largest_, vector.size(), {vector.data()});
  return only_once(
      [&ranks = engine().ranks, totals] { return std::abs(ranks.max(totals->on_host()[0])); });
}

void Algebra::take_out(Vector<double>& vector, const Vector<double>& along,
                       const Vector<double>& weights, double total) const {
  if (!keeps_sums_on_device(engine()))
    return combine(vector, {1.0 * vector, (-dot(weights, vector) / total) * along});
  take_out_.launch(vector.size(), {vector.data(), along.data(),
                                   start_dots(weights, {&vector})->on_device(), 1 / total});
}

}  // namespace weft
