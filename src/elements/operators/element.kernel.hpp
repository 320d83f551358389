// The way to the data of a few elements, for operators that work in phases over lines of nodes.
//
// Elements come in batches of Lanes, whose data is interleaved. An operator works on a slice of a
// batch at a time, one element in each lane of its number type.
#pragma once

#include "elements/operators/arguments.kernel.hpp"
#include "elements/operators/prism.kernel.hpp"
#include "kernel/pack.hpp"

namespace weft::kernel {

// Points is the order plus one. Per-element data is interleaved by PackLanes. With Prisms, every
// pack that is not called curved has its geometry in that form.
template <class RealType, int Dim, int Points, int Lanes, int PackLanes, int Width, bool ByHalves,
          bool Prisms = false>
class Slice {
 public:
  using Real = RealType;
  using Pack = Simd<Real, Width>;
  using T = typename Pack::Pack;
  using Line = Array<T, Points>;
  template <int Axis>
  using Along = Lines<Points, power_of(Points, Axis)>;

  static constexpr int dim = Dim;
  static constexpr int points = Points;
  static constexpr int lines = power_of(Points, Dim - 1);
  static constexpr int nodes = lines * Points;
  static constexpr int lanes = Lanes;
  static constexpr int width = Width;
  static constexpr bool has_prisms = Prisms;
  // The lines of the first two axes that are finished together: on a CPU those of one plane, which
  // stays in its nearest cache, and on a GPU all.
  static constexpr int block = Dim == 3 && sub_group_width == 0 ? Points : lines;

  WEFT_FUNCTION Slice(const ElementArguments<Real>& all, int batch, int lane)
      : arguments(all), basis(all.basis), batch_(batch), lane_(lane) {}

  template <int Rows = Points, int Parity, int Columns>
  static WEFT_FUNCTION Array<T, Rows> apply(LineMatrix<Real, Parity> matrix,
                                            const Array<T, Columns>& x) {
    if constexpr (ByHalves) {
      return matrix.template times_by_halves<Rows>(x);
    } else {
      return matrix.template times<Rows>(x);
    }
  }

  template <class Direction, bool IsLocal = false>
  [[nodiscard]] WEFT_FUNCTION auto read(int component, int line) const {
    return read_from<Direction, IsLocal>(arguments.input, component, line);
  }

  template <class Direction, bool IsLocal = false>
  [[nodiscard]] WEFT_FUNCTION auto read_from(const FieldView<const Real>& field, int component,
                                             int line) const {
    Array<T, Direction::length> result;
    if constexpr (IsLocal) {
      WEFT_UNROLL
      for (int i = 0; i < Points; ++i) {
        result[i] = Pack::load(local(field, component, Direction::node(line, i)));
      }
    } else {
      const Real* values = field.values + component * field.stride;
      visit_nodes<Direction>(
          field.nodes, line,
          [&](int i, const int* indices) { result[i] = Pack::gather(values, indices); },
          [&](int i, Index first) { result[i] = Pack::load(values + first); });
    }
    return result;
  }

  // Adds to the output, unless that is local.
  template <class Direction, bool IsLocal = false>
  WEFT_FUNCTION void write(int component, int line,
                           const Array<T, Direction::length>& result) const {
    if constexpr (IsLocal) {
      WEFT_UNROLL
      for (int i = 0; i < Points; ++i) {
        Pack::store(local(arguments.output, component, Direction::node(line, i)), result[i]);
      }
    } else if constexpr (sub_group_width > 0) {
      add_at_points<Dim, Points>(arguments.output.values + component * arguments.output.stride,
                                 arguments.output.nodes, arguments.seams, batch_, component,
                                 Direction::node(line, 0), Direction::stride, result);
    } else {
      Real* values = arguments.output.values + component * arguments.output.stride;
      visit_nodes<Direction>(
          arguments.output.nodes, line,
          [&](int i, const int* indices) { Pack::scatter_add(values, indices, result[i]); },
          [&](int i, Index first) { Pack::add(values + first, result[i]); });
    }
  }

  // Of a field that is stored element by element, with `count` values for each.
  template <class Value>
  [[nodiscard]] WEFT_FUNCTION Value* local(FieldView<Value> field, int component, int node,
                                           int count = nodes) const {
    const Index place = field.nodes != nullptr ? field.nodes[batch_] : batch_;
    return field.values + component * field.stride + (place * count + node) * Lanes + lane_;
  }

  [[nodiscard]] WEFT_FUNCTION ElementShape shape() const { return record().shape; }
  [[nodiscard]] WEFT_FUNCTION bool is_prism() const {
    return Prisms && shape() != ElementShape::curved;
  }

  // A function from k to the kth of the elements' own values, counted from `first`.
  [[nodiscard]] WEFT_FUNCTION auto element_data(int first = 0) const {
    const Real* data =
        arguments.element_data + record().offset + first * PackLanes + lane_ % PackLanes;
    return [data](int k) { return Pack::load(data + k * PackLanes); };
  }

  [[nodiscard]] WEFT_FUNCTION Factors<Real> factors(Real weight) const {
    return {weight * arguments.factor, weight * arguments.mass_factor};
  }

  // The quadrature weight of a line, along whichever axis.
  [[nodiscard]] WEFT_FUNCTION Real line_weight(int line) const {
    return Dim == 2 ? basis.weights[line]
                    : basis.weights[line % Points] * basis.weights[line / Points];
  }

  // Calls work(i, geometry) for each node of a line of the first axis. Stored is what the table
  // holds.
  template <class Stored>
  WEFT_FUNCTION void for_each_geometry(int line, auto work) const {
    if (shape() == ElementShape::curved) {
      // A CPU reads a node's values together; a GPU's threads each read one value of their own
      // nodes.
      constexpr int node_stride = PackLanes > 1 ? Stored::values : 1;
      constexpr int value_stride = PackLanes > 1 ? 1 : nodes;
      const auto value = element_data(line * Points * node_stride);
      for (int i = 0; i < Points; ++i) {
        work(i, Stored::load([&](int k) { return value(i * node_stride + k * value_stride); }));
      }
    } else if constexpr (Prisms) {
      for_each_prism<Stored>(line, work);
    } else if (shape() == ElementShape::trilinear) {
      Array<Real, Dim> r{{0, basis.nodes[line % Points]}};
      if constexpr (Dim == 3) r[2] = basis.nodes[line / Points];
      const TrilinearLine<T, Dim> tangents(element_data(), r);
      for (int i = 0; i < Points; ++i) work(i, tangents.at(basis.nodes[i]));
    } else {
      const Stored geometry = Stored::load(element_data());
      for (int i = 0; i < Points; ++i) work(i, geometry);
    }
  }

  template <class Stored>
  WEFT_FUNCTION void for_each_prism(int line, auto work) const {
    using Prism = OfPrism<Stored>;
    const int stride = shape() > ElementShape::affine ? Prism::values : 0;
    const auto value = element_data(line % Points * Points * stride);
    WEFT_UNROLL
    for (int i = 0; i < Points; ++i)
      work(i, Prism::load([&](int k) { return value(i * stride + k); }));
  }

  // Of an affine element.
  template <class Stored>
  [[nodiscard]] WEFT_FUNCTION auto uniform_geometry() const {
    if constexpr (Prisms) {
      return OfPrism<Stored>::load(element_data());
    } else {
      return Stored::load(element_data());
    }
  }

  // The one that usually comes after this. The last is its own.
  [[nodiscard]] WEFT_FUNCTION Slice next() const {
    const int first = batch_ * Lanes + lane_ + Width;
    return first < arguments.elements ? Slice(arguments, first / Lanes, first % Lanes) : *this;
  }

  // Asks the caches for one of Parts equal shares of a curved element's geometry.
  template <class Stored, int Parts>
  WEFT_FUNCTION void fetch_geometry(int part) const {
    if (shape() != ElementShape::curved) return;
    fetch<Stored::values * nodes * PackLanes, Parts>(arguments.element_data + record().offset,
                                                     part);
  }
  // Whether to ask for what the next batches read and write. A small mesh stays in the caches.
  [[nodiscard]] WEFT_FUNCTION bool looks_ahead() const {
    constexpr int fewest_points = 100'000;
    return Width > 1 && Points > 2 && arguments.elements > fewest_points / nodes &&
           (batch_ + 2) * Lanes < arguments.elements;
  }
  // Only then, these two ask for a line's share of a table of nodes, and of the values at the nodes
  // that are new in the next batch. Those follow its first inner node.
  WEFT_FUNCTION void fetch_table(int line) const {
    fetch_share<nodes * Lanes>(arguments.output.nodes + Index{batch_ + 2} * nodes * Lanes, line);
  }
  template <class Value>
  WEFT_FUNCTION void fetch_values(const FieldView<Value>& field, int component, int line) const {
    constexpr int first_inner = 1 + Points + (Dim == 3 ? Points * Points : 0);
    const int start = field.nodes[(Index{batch_ + 1} * nodes + first_inner) * Lanes];
    fetch_share<power_of(Points - 1, Dim) * Lanes>(field.values + component * field.stride + start,
                                                   line);
  }

  const ElementArguments<Real>& arguments;
  const BasisView<Real>& basis;

 private:
  static WEFT_FUNCTION void ask_for([[maybe_unused]] const void* address) {
    if constexpr (sub_group_width == 0) {
      asm volatile("");  // Else g++ takes the callers for idle.
      __builtin_prefetch(address, 0, 2);
    }
  }
  template <int Count, int Parts, class Value>
  static WEFT_FUNCTION void fetch(const Value* values, int part) {
    constexpr int share = (Count + Parts - 1) / Parts;
    constexpr int apart = 64 / sizeof(Value);
    WEFT_UNROLL
    for (int i = 0; i < share; i += apart) ask_for(values + part * share + i);
  }

  template <int Count>
  WEFT_FUNCTION void fetch_share(const auto* values, int line) const {
    fetch<Count, lines * Lanes / Width>(values, lane_ / Width * lines + line);
  }

  [[nodiscard]] WEFT_FUNCTION PackRecord record() const {
    return arguments.records[(batch_ * Lanes + lane_) / PackLanes];
  }

  // The inner nodes of a full batch are numbered by node and lane, so a line needs only its first.
  template <class Direction>
  WEFT_FUNCTION void visit_nodes(const int* table, int line, auto scattered, auto adjacent) const {
    constexpr int length = Direction::length;
    const int* first =
        table + (Index{batch_} * power_of(length, Dim) + Direction::node(line, 0)) * Lanes + lane_;
    const auto indices = [&](int i) { return first + Direction::node(0, i) * Lanes; };
    const auto is_inner = [](int i) { return i > 0 && i < length - 1; };

    scattered(0, indices(0));
    if (Width > 1 && (batch_ + 1) * Lanes <= arguments.elements && is_inner(line % length) &&
        (Dim == 2 || is_inner(line / length))) {
      constexpr int inner = length - 2;
      constexpr int stride =
          Direction::stride == 1 ? 1 : (Direction::stride == length ? inner : inner * inner);
      const Index start = *indices(1);
      WEFT_UNROLL
      for (int i = 0; i < inner; ++i) adjacent(i + 1, start + i * stride * Lanes);
    } else {
      WEFT_UNROLL
      for (int i = 1; i < length - 1; ++i) scattered(i, indices(i));
    }
    scattered(length - 1, indices(length - 1));
  }

  int batch_;
  int lane_;
};

// The kernel that calls Operator::apply(team, slice, local) on every slice of a team's batches.
template <class Operator, class S>
struct OverElements : ElementArguments<typename S::Real> {
  using Local = typename Operator::template Local<S>;
  static constexpr int team_size = S::lines;

  WEFT_FUNCTION void operator()(Team team, Local& local) const {
    for (int i = this->run_starts[team.item]; i < this->run_starts[team.item + 1]; ++i) {
      const int batch = this->batches[i];
      const int filled = this->elements - batch * S::lanes;
      for (int lane = 0; lane < S::lanes && lane < filled; lane += S::width) {
        Operator::apply(team, S(*this, batch, lane), local);
      }
    }
  }
};

template <class S>
using LastAxis = typename S::template Along<S::dim - 1>;

// The Local of an operator that needs none.
struct Nothing {};

// Values at an element's nodes. The spare ones keep such arrays out of each other's cache sets.
template <class S>
using Nodal = Array<typename S::T, S::nodes + 2>;

}  // namespace weft::kernel
