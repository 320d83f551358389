// One element as a GPU's work-item sees it, a node at a time.
#pragma once

#include "elements/operators/arguments.kernel.hpp"
#include "kernel/group.hpp"

namespace weft::kernel {

// On a GPU a batch is one element, and a run one batch.
template <class RealType, int Dim, int Points>
class GpuElement {
 public:
  using Real = RealType;
  static constexpr int dim = Dim;
  static constexpr int points = Points;
  static constexpr int lines = power_of(Points, Dim - 1);
  static constexpr int nodes = lines * Points;

  // Past the launch's last run it repeats that one, and writes nothing.
  WEFT_FUNCTION GpuElement(const ElementArguments<Real>& arguments, int run)
      : arguments_(arguments),
        is_idle_(run >= arguments.runs),
        number_(arguments.batches[is_idle_ ? arguments.runs - 1 : run]) {}

  template <bool IsLocal = false>
  [[nodiscard]] WEFT_FUNCTION Real read(int component, int node) const {
    return *address<IsLocal>(arguments_.input, component, node);
  }

  template <bool IsLocal = false>
  [[nodiscard]] WEFT_FUNCTION Real coefficient(int component, int node) const {
    return *address<IsLocal>(arguments_.coefficient, component, node);
  }

  // Adds to the output, unless that is local. Each node takes exactly one of these two.
  template <bool IsLocal = false>
  WEFT_FUNCTION void write(int component, int node, Real value) const {
    write_line<IsLocal>(component, node, 0, Array<Real, 1>{{value}});
  }
  template <bool IsLocal = false, int Count>
  WEFT_FUNCTION void write_line(int component, int first, int stride,
                                const Array<Real, Count>& values) const {
    if (is_idle_) return;
    const FieldView<Real>& output = arguments_.output;
    if constexpr (IsLocal) {
      WEFT_UNROLL
      for (int i = 0; i < Count; ++i)
        *address<true>(output, component, first + i * stride) = values[i];
    } else {
      add_at_points<Dim, Points>(output.values + component * output.stride, output.nodes,
                                 arguments_.seams, number_, component, first, stride, values);
    }
  }

  [[nodiscard]] WEFT_FUNCTION Factors<Real> factors(int node) const {
    Real weight = 1;
    WEFT_UNROLL
    for (int a = 0; a < Dim; ++a) weight *= arguments_.basis.weights[index_along(a, node)];
    return {weight * arguments_.factor, weight * arguments_.mass_factor};
  }

  [[nodiscard]] WEFT_FUNCTION ElementShape shape() const {
    return arguments_.records[number_].shape;
  }
  [[nodiscard]] WEFT_FUNCTION const Real* geometry() const {
    return arguments_.element_data + arguments_.records[number_].offset;
  }
  // How many values that holds.
  template <class Stored>
  static WEFT_FUNCTION constexpr int geometry_size(ElementShape shape) {
    if (shape == ElementShape::trilinear) return TrilinearLine<Real, Dim>::values;
    return Stored::values * (shape == ElementShape::curved ? nodes : 1);
  }

  // Gives work(geometry at the node), from `values`: the element's geometry, or a copy of it.
  template <class Stored>
  WEFT_FUNCTION auto with_geometry(ElementShape kind, const Real* values, int node,
                                   auto work) const {
    if (kind == ElementShape::trilinear) {
      Array<Real, Dim> r;
      WEFT_UNROLL
      for (int a = 0; a < Dim; ++a) r[a] = arguments_.basis.nodes[index_along(a, node)];
      return work(TrilinearLine<Real, Dim>([&](int k) { return values[k]; }, r).at(r[0]));
    }
    const bool varies = kind == ElementShape::curved;
    const Real* first = values + (varies ? node : 0);
    const int stride = varies ? nodes : 1;
    return work(Stored::load([&](int k) { return first[k * stride]; }));
  }

  static WEFT_FUNCTION int index_along(int axis, int node) {
    return static_cast<int>(static_cast<unsigned>(node) / power_of(Points, axis) % Points);
  }

  [[nodiscard]] WEFT_FUNCTION bool is_idle() const { return is_idle_; }
  template <bool IsLocal, class Value>
  [[nodiscard]] WEFT_FUNCTION Value* address(FieldView<Value> field, int component,
                                             int node) const {
    Value* values = field.values + component * field.stride;
    if constexpr (IsLocal) {
      return values + Index{field.nodes != nullptr ? field.nodes[number_] : number_} * nodes + node;
    } else {
      return values + field.nodes[Index{number_} * nodes + node];
    }
  }

 private:
  const ElementArguments<Real>& arguments_;
  bool is_idle_;
  int number_;
};

}  // namespace weft::kernel
