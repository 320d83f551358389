// Applies an operator on a GPU with whole elements in local memory, and one work-item for each
// node. Its contractions run on the work-items themselves, or on the device's matrix units.
#pragma once

#include "elements/operators/bulk_fields.kernel.hpp"
#include "elements/operators/contractions.kernel.hpp"
#include "elements/operators/forms.kernel.hpp"
#include "elements/operators/gpu_element.kernel.hpp"
#include "kernel/bulk_copy.hpp"

namespace weft::kernel {

// Calls work(Axis<a>{}) for each axis in turn.
template <int Number>
struct Axis {
  static constexpr int number = Number;
};
template <int Dim>
WEFT_FUNCTION void for_each_axis(auto work) {
  work(Axis<0>{});
  work(Axis<1>{});
  if constexpr (Dim == 3) work(Axis<2>{});
}

// A group's geometry, read where it lies.
template <class E, class Stored, int Count, bool Staged>
struct GroupGeometry {
  WEFT_FUNCTION void start(WorkItem /*item*/, auto /*element*/) {}
  WEFT_FUNCTION void wait() {}
  [[nodiscard]] WEFT_FUNCTION auto* of(const E& element, int /*slot*/) const {
    return element.geometry();
  }
};

// Or copied to local memory in bulk, while the group gathers and differentiates its input. The host
// pads each element's geometry to the 16 bytes that such copies move at a time.
template <class E, class Stored, int Count>
struct GroupGeometry<E, Stored, Count, true> {
  using Real = typename E::Real;
  static WEFT_FUNCTION constexpr int bytes(ElementShape shape) {
    return (E::template geometry_size<Stored>(shape) * static_cast<int>(sizeof(Real)) + 15) / 16 *
           16;
  }
  static constexpr int most_bytes = bytes(ElementShape::curved) > bytes(ElementShape::trilinear)
                                        ? bytes(ElementShape::curved)
                                        : bytes(ElementShape::trilinear);

  alignas(16) Array<Array<Real, most_bytes / sizeof(Real)>, Count> values;
  BulkCopies copies;

  WEFT_FUNCTION void start(WorkItem item, auto element) {
    if (item.local() == 0) copies.initialise();
    item.barrier();
    if (item.local() != 0) return;
    int total = 0;
    for (int slot = 0; slot < Count; ++slot) total += bytes(element(slot).shape());
    copies.expect(total);
    for (int slot = 0; slot < Count; ++slot) {
      copies.start(values[slot].values, element(slot).geometry(), bytes(element(slot).shape()));
    }
  }
  WEFT_FUNCTION void wait() { copies.wait(0); }
  [[nodiscard]] WEFT_FUNCTION const Real* of(const E& /*element*/, int slot) const {
    return values[slot].values;
  }
};

// A group takes Count elements, laid end to end so that their lines are contracted together.
template <class E, class Way, int Count>
struct GroupOfElements : ElementArguments<typename E::Real> {
  static constexpr int group_size = Way::group_size;
  static constexpr int nodes = Count * E::nodes;

  [[nodiscard]] WEFT_FUNCTION auto elements_of(WorkItem item) const {
    return [this, first = static_cast<int>(item.group()) * Count](int slot) {
      return E(*this, first + slot);
    };
  }

  // Calls work(element, its slot, its node, the place in the group's arrays).
  WEFT_FUNCTION void for_each_node(WorkItem item, auto work) const {
    for (int place = item.local(); place < nodes; place += group_size) {
      const int slot = Count == 1 ? 0 : place / E::nodes;
      work(elements_of(item)(slot), slot, place - slot * E::nodes, place);
    }
  }
};

template <class F, class E, class Way, int Count, bool Staged, bool FieldsInBulk = false>
struct ByNodes : GroupOfElements<E, Way, Count> {
  using Real = typename E::Real;
  using Stored = typename F::template Stored<Real, E::dim>;
  using Values = Array<Real, Count * E::nodes>;
  template <int Axis, bool Adds>
  using Along =
      Contraction<E::points, E::points, power_of(E::points, Axis), Count * E::lines, Adds>;

  struct Local {
    GroupGeometry<E, Stored, Count, Staged> geometry;
    GroupFields<F, E, Count, FieldsInBulk> fields;
    Array<Values, work_components<F>> value;
    Array<Array<Values, E::dim>, F::reads_slopes ? work_components<F> : F::outputs> slope;
  };

  WEFT_FUNCTION void operator()(WorkItem item, Local& local) const {
    local.fields.start(*this, item);
    local.geometry.start(item, this->elements_of(item));
    for (int pass = 0; pass < this->components / F::inputs; ++pass) {
      local.fields.read(*this, item, pass, local.value);
      if constexpr (F::reads_slopes) take_slopes(item, local);
      local.geometry.wait();
      this->for_each_node(item, [&](const E& element, int slot, int node, int place) {
        apply_form(local, element, slot, pass, node, place);
      });
      if constexpr (F::tests_slopes) test_fluxes(item, local, pass);
      local.fields.flush(*this, item, pass);
    }
  }

  WEFT_FUNCTION void take_slopes(WorkItem item, Local& local) const {
    item.barrier();
    for (int c = 0; c < F::inputs; ++c) {
      for_each_axis<E::dim>([&]<int A>(Axis<A>) {
        Way::template contract<Along<A, false>>(item, this->basis.derivative.entries,
                                                local.value[c].values, local.slope[c][A].values);
      });
    }
    item.barrier();
  }

  WEFT_FUNCTION void apply_form(Local& local, const E& element, int slot, int pass, int node,
                                int place) const {
    Jet<Real, E::dim, F::inputs> in{};
    WEFT_UNROLL
    for (int c = 0; c < F::inputs; ++c) {
      in.value[c] = local.value[c][place];
      WEFT_UNROLL
      for (int a = 0; a < E::dim && F::reads_slopes; ++a) in.slope[c][a] = local.slope[c][a][place];
    }
    WEFT_UNROLL
    for (int c = 0; c < F::coefficients; ++c)
      in.coefficient[c] = element.template coefficient<F::coefficient_is_local>(c, node);
    const auto out = element.template with_geometry<Stored>(
        element.shape(), local.geometry.of(element, slot), node,
        [&](const auto& here) { return F::at(in, here, element.factors(node)); });
    WEFT_UNROLL
    for (int c = 0; c < F::outputs; ++c) {
      if constexpr (F::tests_slopes) {
        local.value[c][place] = out.value[c];
        WEFT_UNROLL
        for (int a = 0; a < E::dim; ++a) local.slope[c][a][place] = out.slope[c][a];
      } else {
        local.fields.write(*this, element, slot, pass * F::outputs + c, node, out.value[c]);
      }
    }
  }

  WEFT_FUNCTION void test_fluxes(WorkItem item, Local& local, int pass) const {
    for_each_axis<E::dim>([&]<int A>(Axis<A>) {
      item.barrier();
      for (int c = 0; c < F::outputs; ++c) {
        Way::template contract<Along<A, true>>(item, this->basis.derivative_transposed.entries,
                                               local.slope[c][A].values, local.value[c].values);
      }
    });
    item.barrier();
    this->for_each_node(item, [&](const E& element, int slot, int node, int place) {
      WEFT_UNROLL
      for (int c = 0; c < F::outputs; ++c)
        local.fields.write(*this, element, slot, pass * F::outputs + c, node,
                           local.value[c][place]);
    });
  }
};

}  // namespace weft::kernel
