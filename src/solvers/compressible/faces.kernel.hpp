// The flux through each face, once, and the boundary conditions.
#pragma once

#include "solvers/compressible/arguments.kernel.hpp"
#include "solvers/compressible/fluxes.kernel.hpp"
#include "solvers/compressible/open_end.kernel.hpp"

namespace weft::kernel::gas {

// A team takes a run of the face nodes, which count by batch and node. The viscous flux is the mean
// of the two sides'.
template <class P, Flux Surface>
struct FaceFluxes : FlowArguments {
  using T = typename P::T;
  static constexpr int count = P::dim + 2;
  static constexpr int team_size = face_nodes_per_team;
  // A CPU overlaps the divisions of several nodes if each loop is short.
  static constexpr int together = sub_group_width == 0 && uses_logs(Surface) ? 16 : 1;
  struct Local {};

  WEFT_FUNCTION void operator()(Team team, Local& /*local*/) const {
    team.phase<team_size / together>([&](int i) {
      const Index first = first_face_node + team.item * team_size + i * together;
      const auto size = static_cast<int>(smaller<Index>(together, end_face_node - first));
      if constexpr (together > 1) {
        in_passes(first, size);
      } else if (size > 0) {
        prefetch(first + 8);
        finish(first, surface_flux<Surface>(side(first, 0), side(first, 1), normal(first), gas));
      }
    });
  }

 private:
  WEFT_FUNCTION void in_passes(Index first, int size) const {
    Array<Halves<T, P::dim>, 2 * together> nodes;
    Array<LogMeans<T>, together> means;
    WEFT_ROLLED
    for (int i = 0; i < 2 * size; ++i) {
      static_cast<Primitive<T, P::dim>&>(nodes[i]) = halves(side(first, i), gas);
    }
    WEFT_ROLLED
    for (int i = 0; i < size; ++i) {
      prefetch(first + i + together);
      means[i] = lone_log_means(nodes[2 * i], nodes[2 * i + 1]);
    }
    WEFT_ROLLED
    for (int i = 0; i < size; ++i) {
      finish(first + i, symmetric_flux<Surface>(nodes[2 * i], nodes[2 * i + 1], means[i],
                                                normal(first + i), gas));
    }
  }

  WEFT_FUNCTION void prefetch(Index node) const {
    const int* places = faces.slots + 2 * smaller(node, end_face_node - 1) * P::lanes;
    P::template prefetch<count>(state, stride, places);
    P::template prefetch<count>(state, stride, places + P::lanes);
  }
  [[nodiscard]] WEFT_FUNCTION Conserved<T, P::dim> side(Index node, int which) const {
    return P::template fetch<count>(state, stride, faces.slots + (2 * node + which) * P::lanes);
  }
  [[nodiscard]] WEFT_FUNCTION typename P::Vector normal(Index node) const {
    const Index place = P::is_curved ? node : node / P::lines;
    return P::template load<P::dim>(faces.normals + place * P::dim * P::lanes, P::lanes);
  }

  WEFT_FUNCTION void finish(Index node, Conserved<T, P::dim> flux) const {
    if (stresses != nullptr) {
      const int* places = faces.face_slots + 2 * node * P::lanes;
      const auto out = P::template fetch<count - 1>(stresses, stress_stride, places);
      const auto in = P::template fetch<count - 1>(stresses, stress_stride, places + P::lanes);
      WEFT_UNROLL
      for (int c = 1; c < count; ++c) flux[c] -= 0.5 * (out[c - 1] - in[c - 1]);
    }
    P::store(fluxes + node * P::lanes, flux_stride, flux);
  }
};

template <int Dim>
struct AtBoundary : BoundaryArguments {
  using Points = Packs<Dim, 1, 1, Mapping::curved>;
  using Vector = Array<double, Dim>;
  using Node = Primitive<double, Dim>;

  [[nodiscard]] WEFT_FUNCTION Conserved<double, Dim> state_at(Index point) const {
    return Points::template load<Dim + 2>(state + places[point].slot, stride);
  }
  [[nodiscard]] WEFT_FUNCTION Vector normal_at(Index point) const {
    return Points::template load<Dim>(normals + point, count);
  }
  static WEFT_FUNCTION Vector normal_part(const Vector& vector, const Vector& normal) {
    return scaled(dot(vector, normal) / dot(normal, normal), normal);
  }

  // What the gas is on the boundary itself.
  [[nodiscard]] WEFT_FUNCTION Node imposed(Index point, Node node) const {
    const Vector normal = normal_at(point);
    const auto pressure = [&] { return given[(Dim + 1) * count + point]; };
    if (type == BoundaryType::state) {
      node = {given[point], Points::template load<Dim>(given + count + point, count), pressure()};
    } else if (type == BoundaryType::outflow) {
      const auto outside =
          primitive(Points::template load<Dim + 2>(beyond + places[point].slot, stride), gas);
      node = at_open_end(node, outside, scaled(1 / sqrt(dot(normal, normal)), normal),
                         has_pressure ? given + (Dim + 1) * count + point : nullptr, gas);
    } else {
      if (type == BoundaryType::wall) {
        node.velocity = Points::template load<Dim>(given + count + point, count);
        if (has_pressure) node.pressure = node.density * pressure();
      }
      add_scaled(node.velocity, -1, normal_part(node.velocity, normal));
    }
    node.temperature = node.pressure / node.density;
    return node;
  }
};

// For gradients: sets each ghost so that its mean with the inside has the boundary's velocity and
// temperature. An open end keeps the inside's, or they would jump whenever the flow turns.
template <int Dim>
struct BoundaryGhosts : AtBoundary<Dim> {
  WEFT_FUNCTION void operator()(Index point) const {
    const auto inside = primitive(this->state_at(point), this->gas);
    const bool is_open = this->type == BoundaryType::outflow;
    auto ghost = times(2, is_open ? inside : this->imposed(point, inside));
    add_scaled(ghost.velocity, -1, inside.velocity);
    ghost.density = 1;
    ghost.pressure = ghost.temperature - inside.temperature;
    AtBoundary<Dim>::Points::store(this->state + this->places[point].ghost_slot, this->stride,
                                   conserved(ghost, this->gas));
  }
};

template <int Dim, Flux Surface>
struct BoundaryFluxes : AtBoundary<Dim> {
  using Points = typename AtBoundary<Dim>::Points;
  using Vector = Array<double, Dim>;

  WEFT_FUNCTION void operator()(Index point) const {
    const Gas& fluid = this->gas;
    const Vector normal = this->normal_at(point);
    const auto own = this->state_at(point);
    const auto inside = primitive(own, fluid);
    const auto boundary = this->imposed(point, inside);

    Conserved<double, Dim> flux;
    if (is_closed()) {  // Only the pressure against the gas's mirror image acts.
      auto mirror = inside;
      add_scaled(mirror.velocity, -2, this->normal_part(inside.velocity, normal));
      flux = surface_flux<Surface>(own, conserved(mirror, fluid), normal, fluid);
      flux[0] = flux[Dim + 1] = 0;
    } else if (this->type == BoundaryType::outflow) {
      flux = euler_flux(boundary, normal, fluid);
    } else {  // A flux with fewer waves would impose a density and a shear on gas that leaves.
      flux = surface_flux<Flux::hllc>(own, conserved(boundary, fluid), normal, fluid);
    }
    if (this->stresses != nullptr)
      subtract_viscous(flux, point, inside.velocity, boundary.velocity);
    Points::store(this->fluxes + this->places[point].flux, this->flux_stride, flux);
  }

 private:
  [[nodiscard]] WEFT_FUNCTION bool is_closed() const {
    return this->type == BoundaryType::slip || this->type == BoundaryType::wall;
  }

  // The inside's stress and heat flux, as far as the boundary bears them.
  WEFT_FUNCTION void subtract_viscous(Conserved<double, Dim>& flux, Index point,
                                      const Vector& inside, const Vector& boundary) const {
    const double* first = this->stresses + this->places[point].face_slot;
    Vector traction = Points::template load<Dim>(first, this->stress_stride);
    const double heat = first[Dim * this->stress_stride] - dot(traction, inside);
    if (this->type == BoundaryType::slip)
      traction = this->normal_part(traction, this->normal_at(point));
    WEFT_UNROLL
    for (int i = 0; i < Dim; ++i) flux[1 + i] -= traction[i];
    flux[Dim + 1] -= dot(traction, boundary) + (!is_closed() || this->has_pressure ? heat : 0);
  }
};

}  // namespace weft::kernel::gas
