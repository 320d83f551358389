// The kernels that can apply an operator on a given device, among which the tuner chooses.
#pragma once

#include <string>
#include <vector>

#include "elements/operators/element_data.hpp"
#include "runtime/device.hpp"

namespace weft {

struct OperatorSpec {
  std::string family;  // The tuner's name for it. Without one, it has only its default variant.
  // A form, or else a type with a static apply(team, slice, local). Either may be in `file`.
  std::string form;
  int fine_points = 0;  // If the form is a Convection.
  std::string type;
  std::string file;
  std::string
      type_in_groups;  // For a GPU: the same, as elements/operators/in_groups.kernel.hpp has it.

  std::string batched_form;  // The form for all components at once, if `form` takes one at a time.
  int inputs = 1;            // Components.
  int outputs = 1;
  int coefficients = 0;
  bool is_local = false;  // Input and output are stored element by element.
  bool coefficient_is_local = false;
  double flops_per_point = 0;
  std::optional<Geometry> geometry;
  SecondPoints second;
  const Space* input_space = nullptr;  // If it is not the output's.
};

struct Variant {
  std::string name;
  KernelSource source;
  Stored stored = Stored::if_curved;
  // For a kernel that is launched in groups, and not in teams.
  int elements_per_group = 0;
  int group_size = 0;
};

// Of the tuner's choice among them.
template <class Real>
std::string choice_name(const OperatorSpec& spec, const Space& space);

// Collective. The reference first, and the default last. `has_trilinear` is of the whole mesh.
template <class Real>
std::vector<Variant> variants_of(const OperatorSpec& spec, const Space& space, bool has_trilinear);

}  // namespace weft
