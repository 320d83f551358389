// Runs a matrix-free operator over a space's elements, in the variant that the tuner chose.
#pragma once

#include "elements/operators/variants.hpp"
#include "runtime/kernel.hpp"

namespace weft {

// Of a Space::local_field.
template <class Real>
kernel::FieldView<const Real> local_view(const Vector<Real>& field) {
  return {field.data(), field.layout().stride(), nullptr};
}

// Collective to construct.
template <class Real>
class ElementOperator {
 public:
  // `own_data` is for an operator that reads something other than geometry.
  ElementOperator(Space& space, OperatorSpec spec,
                  std::shared_ptr<ElementData<Real>> own_data = {});

  // Collective. output += factor × the operator on `input`; Helmholtz also takes a mass factor.
  void add(Vector<Real>& output, double factor, const Vector<Real>& input,
           double mass_factor = 0) const;
  void add(Vector<Real>& output, double factor, kernel::FieldView<const Real> input,
           double mass_factor = 0) const;
  // The next calls read this field as their coefficient. Without one, the input stands in.
  void set_coefficient(const Vector<Real>& field) { coefficient_ = &field; }
  // From now on nothing is added at these nodes, if the space has seams.
  void leave_out(std::span<const int> nodes);
  // On some batches, with no exchange.
  void run(const BatchOrder& batch_order, kernel::FieldView<Real> output,
           kernel::FieldView<const Real> input) const;

  [[nodiscard]] kernel::FieldView<const Real> view_of(const Vector<Real>& input) const;

 private:
  struct Compiled {
    Variant variant;
    Kernel<kernel::ElementArguments<Real>> kernel;
    std::shared_ptr<ElementData<Real>> data;
  };

  struct Inputs {
    kernel::FieldView<const Real> input;
    kernel::FieldView<const Real> coefficient;
  };

  [[nodiscard]] Inputs with_coefficient(kernel::FieldView<const Real> input) const;
  [[nodiscard]] Compiled compile(const Variant& variant) const;
  [[nodiscard]] Variant choose() const;
  void launch(const Compiled& compiled, const BatchOrder& batch_order,
              kernel::FieldView<Real> output, Inputs inputs, double factor, double mass_factor,
              Buffer<Real>* slots = nullptr) const;

  Space& space_;
  OperatorSpec spec_;
  std::shared_ptr<ElementData<Real>> own_data_;
  DeviceTables tables_;
  kernel::BasisView<Real> basis_;
  std::shared_ptr<NodeExchange<Real>> exchange_;
  std::shared_ptr<Buffer<Real>> slots_;
  std::shared_ptr<const Seams> own_seams_;
  const Vector<Real>* coefficient_ = nullptr;
  Compiled chosen_;
};

}  // namespace weft
