// The arguments that all operators on elements take.
#pragma once

#include "elements/operators/lines.kernel.hpp"
#include "elements/space/metric.kernel.hpp"
#include "elements/space/seams.kernel.hpp"

namespace weft::kernel {

// The per-element data of as many elements as fill a pack, interleaved, is at `offset`.
struct PackRecord {
  Index offset;
  ElementShape shape;
};

template <class Real>
struct FieldView {
  Real* values;
  Index stride;  // Between components.
  // By batch, node and lane. For a field that is stored element by element: each batch's place, or
  // null if all are there, in order.
  const int* nodes;
};

template <class Real>
struct BasisView {
  const Real* nodes;
  const Real* weights;
  LineMatrix<Real, -1> derivative;
  LineMatrix<Real, -1> derivative_transposed;
  LineMatrix<Real, 1> stiffness;  // Divided by the weights.
  // To and from the operator's second set of points, if it has one.
  LineMatrix<Real, 1> interpolation;
  LineMatrix<Real, -1> slope;
  LineMatrix<Real, 1> projection;
  LineMatrix<Real, -1> derivative_there;  // On those points.
};

template <class Real>
struct ElementArguments {
  // Team t works through batches[run_starts[t]] up to batches[run_starts[t + 1]]. For a kernel in
  // groups, `batches` has just the launch's `runs`.
  const int* run_starts;
  const int* batches;
  int runs;
  int elements;
  int components;
  FieldView<const Real> input;
  FieldView<Real> output;
  FieldView<const Real> coefficient;  // A further field, such as a viscosity or a wind.
  const PackRecord* records;
  const Real* element_data;
  BasisView<Real> basis;
  Real factor;
  Real mass_factor;
  SeamView<Real> seams;  // Of the output, on a GPU.
};

// The operator's two factors, each times a quadrature weight.
template <class Real>
struct Factors {
  Real plain;
  Real mass;
};

}  // namespace weft::kernel
