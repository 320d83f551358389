// The operations on fields and modes that Einstein's equations are made of, and their work space.
#pragma once

#include <vector>

#include "solvers/cosmology/linear/response.hpp"
#include "solvers/cosmology/matter.hpp"
#include "solvers/cosmology/modes.kernel.hpp"

namespace weft::cosmology {

using Modes = std::vector<CubeModes*>;

// All members are collective.
class Operators {
 public:
  // The universe must outlive it.
  Operators(Universe& universe, bool needs_tensor);

  // Asks for the kernels that linear species need, before they are first used.
  void prepare_response();

  // Work space. The scalar is the vector's first component.
  [[nodiscard]] Fields scalar() { return {vector_.data()}; }
  [[nodiscard]] Fields vector() { return grids::each_of(vector_); }
  [[nodiscard]] Fields tensor() { return grids::each_of(tensor_); }
  [[nodiscard]] Modes vector_modes() { return {modes_.data(), &modes_[1], &modes_[2]}; }
  [[nodiscard]] Modes scalar_modes() { return {&modes_[3]}; }

  double mean(const CubeField& field);
  void add(const Fields& to, const Fields& from, double factor);
  // Leaves the ghosts unfilled.
  void backward(const Modes& modes, const Fields& fields);

  // Turns T00 in the scalar into the right side of φ's equation. The fields are filled in here.
  void phi_source(kernel::PhiSourceArguments<void> terms);
  // Solves (∇² - screening) solution = factor × the scalar, with the linear species' share in φ if
  // it is given, and fills the ghosts.
  void poisson(const Fields& solution, double factor, double screening, const Gains& share = {},
               bool keeps_mean = true);
  // These two add what linear species make of φ, and spoil the tensor and the scalar's modes.
  void add_slip(const Fields& chi, const Gains& gains);
  void add_density(const Fields& density, const LinearDensity& linear);

  // From Tij in the tensor, these two take Sij = coupling × Tij + 2 ∂ᵢφ ∂ⱼφ. The first leaves the
  // divergence of its traceless part in the vector. The second lends the modes of the solution of
  // ∇²h = -2 × its transverse, traceless part.
  void stress_divergence(double coupling);
  void transverse_traceless(double coupling, const std::function<void(const Modes&)>& use);

  // Leaves `transverse` × the source's transverse part / K² in the vector's modes, and
  // `longitudinal` × its divergence / K⁴ in the scalar's.
  void split(const Fields& source, double transverse, double longitudinal = 0);

 private:
  using ModeArguments = kernel::ModeArguments<void>;
  using StressArguments = kernel::StressArguments<void>;
  using FieldArguments = kernel::FieldArguments<void>;

  void prepare_tensor();
  const void* uploaded(const Gains& gains);
  void add_response(const Fields& to, const ModeArguments& arguments);
  [[nodiscard]] StressArguments stress_arguments(double coupling);
  template <class Arguments>
  void on_mesh(const Kernel<Arguments>& kernel, Arguments arguments);
  void in_modes(const Kernel<ModeArguments>& kernel, const Modes& modes, ModeArguments arguments);
  void forward(const Fields& fields, const Modes& modes);

  Universe& universe_;
  grids::Cube& cube_ = universe_.cube;
  Timers& timers_ = cube_.engine().timers;
  std::vector<CubeField> vector_;
  std::vector<CubeField> tensor_;
  std::vector<CubeModes> modes_;
  Reals differences_;
  Reals gains_;

  Kernel<kernel::PhiSourceArguments<void>> phi_source_;
  Kernel<StressArguments> stress_divergence_;
  Kernel<StressArguments> effective_stress_;
  Kernel<FieldArguments> add_field_;
  Kernel<FieldArguments> sum_field_;
  Kernel<ModeArguments> poisson_;
  Kernel<ModeArguments> assisted_poisson_;
  Kernel<ModeArguments> respond_;
  Kernel<ModeArguments> split_vector_;
  Kernel<ModeArguments> transverse_traceless_;
};

}  // namespace weft::cosmology
