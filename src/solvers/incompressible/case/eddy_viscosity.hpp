// The eddy viscosities of large-eddy simulation, as expressions of the velocity's gradient.
#pragma once

#include "elements/space/space.hpp"
#include "input/value.hpp"

namespace weft::incompressible {

inline constexpr const char* eddy_viscosity_name = "nu_t";
// The field that they take their length from. No expression of a user's can name it.
inline constexpr const char* filter_width_name = "filter width";

std::vector<std::string> eddy_viscosity_models();

// `les` is the case's table of that name.
expression::Scalar eddy_viscosity(const input::Value& les, const expression::Scope& scope);

// Collective. At each node, the geometric mean of the spacings along the elements' axes.
std::vector<double> filter_widths(const Space& space);

}  // namespace weft::incompressible
