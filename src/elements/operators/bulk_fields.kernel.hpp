// Moves a group's input and output between global and local memory in bulk, as far as they are
// contiguous: an element's inner nodes, or all of a field that is stored element by element.
#pragma once

#include "elements/operators/arguments.kernel.hpp"
#include "kernel/bulk_copy.hpp"

namespace weft::kernel {

// Of one component of one element, the values that a bulk copy can take: whole units of 16 bytes.
template <class E, bool IsLocal, class Value>
class ContiguousRun {
 public:
  static constexpr int side = IsLocal ? E::points : E::points - 2;
  static constexpr int most = power_of(side, E::dim);
  static constexpr int unit = 16 / sizeof(Value);
  struct alignas(16) Room : Array<typename E::Real, most> {};

  // It is empty if the space numbers its nodes otherwise, as a discontinuous one does.
  WEFT_FUNCTION ContiguousRun(const E& element, FieldView<Value> field, int component)
      : first_(element.template address<IsLocal>(field, component, corner)),
        skipped_(static_cast<int>(-reinterpret_cast<unsigned long>(first_) % 16 / sizeof(Value))) {
    const Value* last = element.template address<IsLocal>(field, component, E::nodes - 1 - corner);
    if (last - first_ == most - 1 && skipped_ < most) size_ = (most - skipped_) / unit * unit;
  }

  [[nodiscard]] WEFT_FUNCTION Value* begin() const { return first_ + skipped_; }
  [[nodiscard]] WEFT_FUNCTION int bytes() const { return size_ * static_cast<int>(sizeof(Value)); }
  // Negative if the node is not in it.
  [[nodiscard]] WEFT_FUNCTION int place_of(int node) const {
    int place = 0;
    WEFT_UNROLL
    for (int a = E::dim - 1; a >= 0; --a) {
      const int i = E::index_along(a, node) - (IsLocal ? 0 : 1);
      if (i < 0 || i >= side) return -1;
      place = place * side + i;
    }
    return place - skipped_ < size_ ? place - skipped_ : -1;
  }

 private:
  static constexpr int corner = IsLocal ? 0 : (E::nodes - 1) / (E::points - 1);

  Value* first_;
  int skipped_;
  int size_ = 0;
};

// Lives in a kernel's Local. Each work-item reads and writes its own nodes.
template <class F, class E, int Count, bool InBulk>
struct GroupFields {
  WEFT_FUNCTION void start(const auto& /*group*/, WorkItem /*item*/) {}
  WEFT_FUNCTION void read(const auto& group, WorkItem item, int pass, auto& values) {
    group.for_each_node(item, [&](const E& element, int, int node, int place) {
      WEFT_UNROLL
      for (int c = 0; c < F::inputs; ++c)
        values[c][place] = element.template read<F::input_is_local>(pass * F::inputs + c, node);
    });
  }
  WEFT_FUNCTION void write(const auto& /*group*/, const E& element, int /*slot*/, int component,
                           int node, typename E::Real value) {
    element.template write<F::output_is_local>(component, node, value);
  }
  WEFT_FUNCTION void flush(const auto& /*group*/, WorkItem /*item*/, int /*pass*/) {}
};

// Or only those outside the runs. A pass's runs come while the pass before it works.
template <class F, class E, int Count>
struct GroupFields<F, E, Count, true> {
  using Real = typename E::Real;
  using In = ContiguousRun<E, F::input_is_local, const Real>;
  using Out = ContiguousRun<E, F::output_is_local, Real>;

  Array<Array<typename In::Room, F::inputs>, Count> inputs;
  Array<Array<typename Out::Room, F::outputs>, Count> outputs;
  BulkCopies copies;

  WEFT_FUNCTION void start(const auto& group, WorkItem item) {
    if (item.local() == 0) {
      copies.initialise();
      fetch(group, item, 0);
    }
    item.barrier();
  }

  WEFT_FUNCTION void read(const auto& group, WorkItem item, int pass, auto& values) {
    const auto take = [&](bool from_runs) {
      group.for_each_node(item, [&](const E& element, int slot, int node, int place) {
        WEFT_UNROLL
        for (int c = 0; c < F::inputs; ++c) {
          const int component = pass * F::inputs + c;
          const int in_run = In(element, group.input, component).place_of(node);
          if (from_runs != (in_run >= 0)) continue;
          values[c][place] = from_runs ? inputs[slot][c][in_run]
                                       : element.template read<F::input_is_local>(component, node);
        }
      });
    };
    take(false);
    copies.wait(pass % 2);
    take(true);
    item.barrier();  // Both the inputs' room and the outputs' are then free.
    if (item.local() == 0 && (pass + 2) * F::inputs <= group.components)
      fetch(group, item, pass + 1);
  }

  WEFT_FUNCTION void write(const auto& group, const E& element, int slot, int component, int node,
                           Real value) {
    const int in_run = Out(element, group.output, component).place_of(node);
    if (in_run >= 0) {
      outputs[slot][component % F::outputs][in_run] = value;
    } else {
      element.template write<F::output_is_local>(component, node, value);
    }
  }

  // No other element has a run's nodes, so sums still repeat.
  WEFT_FUNCTION void flush(const auto& group, WorkItem item, int pass) {
    barrier_for_bulk_stores(item);
    if (item.local() != 0) return;
    for (int slot = 0; slot < Count; ++slot) {
      const E element = group.elements_of(item)(slot);
      for (int c = 0; c < F::outputs && !element.is_idle(); ++c) {
        const Out run(element, group.output, pass * F::outputs + c);
        if (run.bytes() == 0) continue;
        if constexpr (F::output_is_local) {
          bulk_store(run.begin(), outputs[slot][c].values, run.bytes());
        } else {
          bulk_add(run.begin(), outputs[slot][c].values, run.bytes());
        }
      }
    }
    wait_for_bulk_stores();
  }

 private:
  WEFT_FUNCTION void fetch(const auto& group, WorkItem item, int pass) {
    const auto for_each_run = [&](auto work) {
      for (int slot = 0; slot < Count; ++slot) {
        for (int c = 0; c < F::inputs; ++c) {
          const In run(group.elements_of(item)(slot), group.input, pass * F::inputs + c);
          if (run.bytes() > 0) work(run, inputs[slot][c].values);
        }
      }
    };
    int total = 0;
    for_each_run([&](const In& run, Real*) { total += run.bytes(); });
    copies.expect(total);
    for_each_run([&](const In& run, Real* room) { copies.start(room, run.begin(), run.bytes()); });
  }
};

}  // namespace weft::kernel
