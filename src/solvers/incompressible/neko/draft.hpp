// The weft case that a Neko case is becoming, and the parts that write it.
#pragma once

#include <optional>

#include "solvers/incompressible/foreign/draft.hpp"
#include "solvers/incompressible/neko/user_file.hpp"

namespace weft::incompressible::neko {

using foreign::add_term, foreign::expression_of, foreign::find, foreign::flag_of, foreign::list_of,
    foreign::value_of;
using foreign::CaseText, foreign::Entry, foreign::Formulas, foreign::Need, foreign::Triple;

// Its body is the file's "case".
struct Draft : foreign::Draft {
  // Of one of Neko's fields, by its name there.
  [[nodiscard]] std::string formula_of_field(const Entry& name) const;
  void ask_for_fortran(Need need);
  // That of Neko 0.8 and 0.9.
  [[nodiscard]] bool is_old_dialect() const { return !body["time"]; }

  UserFile user_file;
  // Whether the case shows that it has one.
  bool has_fortran_inside = false;
  bool has_fortran_on_boundaries = false;

  std::vector<Entry> advanced;                  // The tables of the fields that are not frozen.
  std::string eddy_viscosity;                   // Its name in Neko.
  std::optional<input::Node> initial_velocity;  // If the case spells it out.
  std::vector<std::string> keeping_it;          // The boundaries that hold that velocity.
};

// From one of Neko's expressions, and from a list of three.
std::string translated_formula(const Draft& draft, const Entry& source);
Formulas translated_vector(const Draft& draft, const Entry& source);
// The condition that is 1 inside one of the case's point zones.
std::string zone_formula(const Draft& draft, const Entry& name);
Formulas blasius_profile(const Entry& parameters);
// For the fluid and for a scalar alike.
void start_from_field_file(Draft& draft, const Entry& start);
void reject_stabilisation(const Entry& field);

// In the order in which they are called.
void reject_lacking_flows(const Entry& fluid);
void add_fluid(Draft& draft);
void add_boundaries(Draft& draft);
void add_scalars(Draft& draft);
void add_forces(Draft& draft);
void add_filter(Draft& draft);
void add_outputs(Draft& draft);
void add_probes(Draft& draft, const Entry& component);

// Limits a term to the times that its source gives.
std::string while_active(const std::string& term, const Entry& source);

}  // namespace weft::incompressible::neko
