// Dealiased convection on a GPU, with one field at a time on the fine points in local memory.
// Each work-item keeps the wind and the running sum of its own fine points in registers.
#pragma once

#include "elements/operators/by_nodes.kernel.hpp"

namespace weft::kernel {

template <class K, class E, class Way, int Count, bool Staged>
struct ConvectionByNodes : GroupOfElements<E, Way, Count> {
  using Real = typename E::Real;
  static constexpr int dim = E::dim;
  static constexpr int fine_points = Count * power_of(K::fine, dim);
  static constexpr int chunks = (fine_points + Way::group_size - 1) / Way::group_size;
  using Own = Array<Real, chunks>;

  struct Local {
    GroupGeometry<E, Metric<Real, dim>, Count, Staged> geometry;
    Array<Array<Real, Count * E::nodes>, K::carried> carried;
    Array<Array<Real, Count * E::nodes>, dim> wind;
    Array<Array<Real, fine_points>, 2> work;
  };

  WEFT_FUNCTION void operator()(WorkItem item, Local& local) const {
    gather(item, local);
    Array<Own, dim> wind;
    WEFT_UNROLL
    for (int a = 0; a < dim; ++a) {
      refine(item, local, local.wind[a].values);
      for_own_points(item, [&](int chunk, int point) { wind[a][chunk] = local.work[0][point]; });
    }
    for (int c = 0; c < K::carried; ++c) {
      refine(item, local, local.carried[c].values);
      Own sum{};
      for_each_axis<dim>([&]<int A>(Axis<A>) {
        using Slope = Contraction<K::fine, K::fine, power_of(K::fine, A), fine_points / K::fine>;
        Way::template contract<Slope>(item, this->basis.derivative_there.entries,
                                      local.work[0].values, local.work[1].values);
        item.barrier();
        for_own_points(item, [&](int chunk, int point) {
          sum[chunk] += wind[A][chunk] * local.work[1][point];
        });
        item.barrier();
      });
      for_own_points(item, [&](int chunk, int point) { local.work[0][point] = sum[chunk]; });
      resample<E::points, K::fine>(item, this->basis.projection.entries, local.work[0].values,
                                   local, 1);
      this->for_each_node(item, [&](const E& element, int, int node, int place) {
        element.write(c, node, local.work[dim % 2][place]);
      });
    }
  }

  WEFT_FUNCTION void gather(WorkItem item, Local& local) const {
    local.geometry.start(item, this->elements_of(item));
    this->for_each_node(item, [&](const E& element, int, int node, int place) {
      WEFT_UNROLL
      for (int c = 0; c < K::carried; ++c) local.carried[c][place] = element.read(c, node);
    });
    local.geometry.wait();
    this->for_each_node(item, [&](const E& element, int slot, int node, int place) {
      Array<Real, dim> velocity;
      WEFT_UNROLL
      for (int c = 0; c < dim; ++c)
        velocity[c] = K::is_own_wind ? local.carried[c][place] : element.coefficient(c, node);
      const auto wind = element.template with_geometry<Metric<Real, dim>>(
          element.shape(), local.geometry.of(element, slot), node,
          [&](const auto& metric) { return this->factor * metric.contravariant(velocity); });
      WEFT_UNROLL
      for (int a = 0; a < dim; ++a) local.wind[a][place] = wind[a];
    });
  }

  // Leaves the values on the fine points in work[0].
  WEFT_FUNCTION void refine(WorkItem item, Local& local, const Real* values) const {
    resample<K::fine, E::points>(item, this->basis.interpolation.entries, values, local,
                                 (dim + 1) % 2);
  }

  // Applies a matrix along every axis, into each array of work in turn. It begins and ends with a
  // barrier.
  template <int To, int From>
  static WEFT_FUNCTION void resample(WorkItem item, const Real* matrix, const Real* in,
                                     Local& local, int first) {
    for_each_axis<dim>([&]<int A>(Axis<A>) {
      using Step = Contraction<To, From, power_of(To, A),
                               Count * power_of(To, A) * power_of(From, dim - 1 - A)>;
      Real* out = local.work[(first + A) % 2].values;
      item.barrier();
      Way::template contract<Step>(item, matrix, in, out);
      in = out;
    });
    item.barrier();
  }

  static WEFT_FUNCTION void for_own_points(WorkItem item, auto work) {
    WEFT_UNROLL
    for (int chunk = 0; chunk < chunks; ++chunk) {
      const int point = chunk * Way::group_size + static_cast<int>(item.local());
      if (point < fine_points) work(chunk, point);
    }
  }
};

}  // namespace weft::kernel
