// Applies an operator on a GPU with a plane of work-items that marches through each element. A
// work-item keeps its column along the last axis in registers, and the fluxes within a plane pass
// through local memory.
#pragma once

#include "elements/operators/forms.kernel.hpp"
#include "elements/operators/gpu_element.kernel.hpp"

namespace weft::kernel {

// Σⱼ row[j] values[j * stride]
template <int Length, class Real>
WEFT_FUNCTION Real row_times(const Real* row, const Real* values, int stride = 1) {
  Real sum = 0;
  WEFT_UNROLL
  for (int j = 0; j < Length; ++j) sum += row[j] * values[j * stride];
  return sum;
}

// A group takes Count elements. In 2D a plane is a line.
template <class F, class E, int Count>
struct ByPlanes : ElementArguments<typename E::Real> {
  using Real = typename E::Real;
  using Plane = Array<Real, E::lines>;
  using Column = Array<Real, E::points>;
  static constexpr int n = E::points;
  static constexpr int last = E::dim - 1;
  static constexpr int group_size = Count * E::lines;
  // Enough loads under way to hide the latency of memory, where the registers allow it.
  static constexpr bool is_light = F::inputs == 1 && F::coefficients == 0 && n <= 8;
  static constexpr int resident_items =
      is_light ? (F::outputs == 1 || F::output_is_local ? 512 : 384) : 0;

  struct Planes {
    // The input, and behind the march what has been found of the result.
    Array<Array<Plane, n>, F::reads_slopes ? work_components<F> : F::outputs> value;
    // Planes take turns at these, so that one barrier for each is enough.
    Array<Array<Array<Plane, last>, F::outputs>, 2> flux;
  };
  struct Local {
    // By columns, so that neighbouring work-items use different banks.
    Array<Real, n * n> derivative;
    Array<Planes, Count> planes;
  };

  WEFT_FUNCTION void operator()(WorkItem item, Local& local) const {
    const int slot = item.local() / E::lines;
    const E element(*this, static_cast<int>(item.group()) * Count + slot);
    for (int i = item.local(); i < n * n; i += group_size) {
      local.derivative[i] = this->basis.derivative_transposed.entries[i];
    }
    WEFT_ROLLED
    for (int pass = 0; pass < this->components / F::inputs; ++pass) {
      march(item, local.derivative.values, local.planes[slot], element, pass);
      item.barrier();
    }
  }

  WEFT_FUNCTION void march(WorkItem item, const Real* derivative, Planes& planes, const E& element,
                           int pass) const {
    const int place = item.local() % E::lines;
    const auto read = [&](int c, int k) {
      return element.template read<F::input_is_local>(pass * F::inputs + c, k * E::lines + place);
    };
    const ElementShape shape = element.shape();
    const Real* geometry = element.geometry();
    Array<Column, F::inputs> column;
    Array<Column, F::outputs> result{};
    if constexpr (F::reads_slopes) {
      WEFT_UNROLL
      for (int c = 0; c < F::inputs; ++c) {
        WEFT_UNROLL
        for (int k = 0; k < n; ++k) planes.value[c][k][place] = column[c][k] = read(c, k);
      }
    }
    item.barrier();

    // Unrolled, this would tempt the compiler to fill its registers with later planes' data.
    WEFT_ROLLED
    for (int k = 0; k < n; ++k) {
      Jet<Real, E::dim, F::inputs> in{};
      WEFT_UNROLL
      for (int c = 0; c < F::inputs; ++c) {
        if constexpr (F::reads_slopes) {
          in.value[c] = planes.value[c][k][place];
          in.slope[c][last] = row_times<n>(column[c].values, derivative + k, n);
          WEFT_UNROLL
          for (int a = 0; a < last; ++a)
            in.slope[c][a] = across<false>(derivative, planes.value[c][k], a, place);
        } else {
          in.value[c] = read(c, k);
        }
      }
      const int node = k * E::lines + place;
      WEFT_UNROLL
      for (int c = 0; c < F::coefficients; ++c)
        in.coefficient[c] = element.template coefficient<F::coefficient_is_local>(c, node);
      const auto out = element.template with_geometry<typename F::template Stored<Real, E::dim>>(
          shape, geometry, node,
          [&](const auto& here) { return F::at(in, here, element.factors(node)); });

      if constexpr (F::tests_slopes) {
        test_fluxes(item, derivative, planes, out, result, k);
      } else if constexpr (F::output_is_local) {
        WEFT_UNROLL
        for (int c = 0; c < F::outputs; ++c)
          element.template write<true>(pass * F::outputs + c, node, out.value[c]);
      } else {
        // Indexed by k itself, the columns would leave the registers.
        WEFT_UNROLL
        for (int i = 0; i < F::outputs * n; ++i) {
          if (i % n == k) result[i / n][i % n] = out.value[i / n];
        }
      }
    }
    if constexpr (F::tests_slopes || !F::output_is_local) {
      WEFT_UNROLL
      for (int c = 0; c < F::outputs; ++c) {
        WEFT_UNROLL
        for (int k = 0; k < n && F::tests_slopes; ++k) result[c][k] += planes.value[c][k][place];
        element.template write_line<F::output_is_local>(pass * F::outputs + c, place, E::lines,
                                                        result[c]);
      }
    }
  }

  // The flux along the march adds to the whole column, and the others to the plane's own nodes.
  static WEFT_FUNCTION void test_fluxes(WorkItem item, const Real* derivative, Planes& planes,
                                        const auto& out, auto& columns, int k) {
    const int place = item.local() % E::lines;
    auto& flux = planes.flux[k % 2];
    WEFT_UNROLL
    for (int c = 0; c < F::outputs; ++c) {
      WEFT_UNROLL
      for (int a = 0; a < last; ++a) flux[c][a][place] = out.slope[c][a];
      WEFT_UNROLL
      for (int m = 0; m < n; ++m) columns[c][m] += derivative[m * n + k] * out.slope[c][last];
    }
    item.barrier();
    WEFT_UNROLL
    for (int c = 0; c < F::outputs; ++c) {
      Real sum = out.value[c];
      WEFT_UNROLL
      for (int a = 0; a < last; ++a) sum += across<true>(derivative, flux[c][a], a, place);
      planes.value[c][k][place] = sum;
    }
  }

  // The derivative, or its transpose, along an axis within the plane.
  template <bool Transposed>
  static WEFT_FUNCTION Real across(const Real* derivative, const Plane& plane, int axis,
                                   int place) {
    const int index = E::index_along(axis, place);
    const int stride = power_of(n, axis);
    Real sum = 0;
    WEFT_UNROLL
    for (int j = 0; j < n; ++j) {
      sum += derivative[Transposed ? index * n + j : j * n + index] *
             plane[place + (j - index) * stride];
    }
    return sum;
  }
};

// Dealiased convection in 3D, where the plane that marches is one of fine points.
template <class K, class E, int Count>
struct ConvectionByPlanes : ElementArguments<typename E::Real> {
  using Real = typename E::Real;
  static constexpr int n = E::points;
  static constexpr int fine = K::fine;
  static constexpr int carried = K::carried;
  static constexpr int plane_size = fine * fine;
  static constexpr int group_size = Count * plane_size;

  // Each holds the wind, and then the carried field, its slope along z and its slope along y.
  struct Fields {
    Array<Array<Real, E::nodes>, 3 + carried> coarse;
    Array<Array<Real, n * n>, 3 + 2 * carried> plane;
    Array<Array<Real, n * fine>, 3 + 3 * carried> rows;  // Fine along y.
    Array<Array<Real, plane_size>, carried> product;
  };
  using Local = Array<Fields, Count>;

  WEFT_FUNCTION void operator()(WorkItem item, Local& local) const {
    const int slot = static_cast<int>(item.local()) / plane_size;
    const int place = static_cast<int>(item.local()) % plane_size;
    const E element(*this, static_cast<int>(item.group()) * Count + slot);
    const Real* projection = this->basis.projection.entries;
    Fields& fields = local[slot];
    gather(fields, element, place);

    Array<Array<Real, n>, carried> result{};
    for (int k = 0; k < fine; ++k) {
      convect_plane(item, fields, k, place);
      WEFT_UNROLL
      for (int c = 0; c < carried && place < n * fine; ++c) {
        fields.rows[c][place] =
            row_times<fine>(projection + place % n * fine, &fields.product[c][place / n * fine]);
      }
      item.barrier();
      WEFT_UNROLL
      for (int c = 0; c < carried && place < n * n; ++c) {
        const Real value =
            row_times<fine>(projection + place / n * fine, &fields.rows[c][place % n], n);
        WEFT_UNROLL
        for (int m = 0; m < n; ++m) result[c][m] += projection[m * fine + k] * value;
      }
    }
    if (place >= n * n) return;
    WEFT_UNROLL
    for (int c = 0; c < carried; ++c) element.write_line(c, place, n * n, result[c]);
  }

  WEFT_FUNCTION void gather(Fields& fields, const E& element, int place) const {
    for (int node = place; node < E::nodes; node += plane_size) {
      const Array<Real, 3> velocity{{element.coefficient(0, node), element.coefficient(1, node),
                                     element.coefficient(2, node)}};
      const auto wind = element.template with_geometry<Metric<Real, 3>>(
          element.shape(), element.geometry(), node,
          [&](const auto& metric) { return this->factor * metric.contravariant(velocity); });
      WEFT_UNROLL
      for (int a = 0; a < 3; ++a) fields.coarse[a][node] = wind[a];
      WEFT_UNROLL
      for (int c = 0; c < carried; ++c)
        fields.coarse[3 + c][node] = K::is_own_wind ? velocity[c] : element.read(c, node);
    }
  }

  // Leaves w·∇u on fine plane k in fields.product, after a barrier.
  WEFT_FUNCTION void convect_plane(WorkItem item, Fields& fields, int k, int place) const {
    const Real* value = this->basis.interpolation.entries;
    const Real* slope = this->basis.slope.entries;
    constexpr int along_z = 3 + carried;
    constexpr int along_y = 3 + 2 * carried;
    item.barrier();
    for (int i = place; i < along_y * n * n; i += plane_size) {
      const int f = i / (n * n);
      const int at = i % (n * n);
      fields.plane[f][at] = row_times<n>((f < along_z ? value : slope) + k * n,
                                         &fields.coarse[f < along_z ? f : f - carried][at], n * n);
    }
    item.barrier();
    for (int i = place; i < (along_y + carried) * n * fine; i += plane_size) {
      const int f = i / (n * fine);
      const int at = i % (n * fine);
      fields.rows[f][at] =
          row_times<n>((f < along_y ? value : slope) + at / n * n,
                       &fields.plane[f < along_y ? f : f - 2 * carried][at % n], n);
    }
    item.barrier();
    const auto refine = [&](const Real* matrix, int f) {
      return row_times<n>(matrix + place % fine * n, &fields.rows[f][place / fine * n]);
    };
    const Array<Real, 3> wind{{refine(value, 0), refine(value, 1), refine(value, 2)}};
    WEFT_UNROLL
    for (int c = 0; c < carried; ++c) {
      fields.product[c][place] = wind[0] * refine(slope, 3 + c) +
                                 wind[1] * refine(value, along_y + c) +
                                 wind[2] * refine(value, along_z + c);
    }
    item.barrier();
  }
};

}  // namespace weft::kernel
