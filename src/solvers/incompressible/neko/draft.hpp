// The weft case that a Neko case is becoming, and the parts that write it.
#pragma once

#include <optional>

#include "solvers/incompressible/neko/entry.hpp"
#include "solvers/incompressible/neko/user_file.hpp"

namespace weft::incompressible::neko {

// An expression for each of x, y and z. An empty one is zero.
using Formulas = std::array<std::string, 3>;

// Something that a Neko case leaves to Fortran, or to a file that is not there.
struct Need {
  std::vector<std::string> keys;  // Context any of these meets it. The first is suggested.
  std::string reason;
  std::string sample = "...";
};

input::Node value_of(double number);
input::Node value_of(const std::string& text);
input::Node flag_of(bool flag);
input::Node list_of(std::vector<input::Node> items);
// A number, if that is all it is.
input::Node expression_of(const std::string& formula);

// Leaves out a term of zero, and a factor of one.
void add_term(std::string& sum, double factor, const std::string& term = "");

// By its dotted key, or null.
const input::Node* find(const input::Node& root, const std::string& key);

struct Draft {
  [[nodiscard]] bool is_wished(const std::string& key) const {
    return find(wishes, key) != nullptr;
  }
  // `key` is dotted, and `name`, if given, follows it as it is. Messages will point to `source`.
  void set(const std::string& key, input::Node value, const Entry& source,
           const std::string& name = "");
  // In 2D the third must be zero.
  [[nodiscard]] input::Node vector_of(const Formulas& formulas, const Entry& source) const;
  [[nodiscard]] input::Node vector_of(const Triple& numbers, const Entry& source) const;
  // Of one of Neko's fields, by its name there.
  [[nodiscard]] std::string formula_of_field(const Entry& name) const;
  void warn(const Entry& source, const std::string& text);
  void ask_for_fortran(Need need);
  // That of Neko 0.8 and 0.9.
  [[nodiscard]] bool is_old_dialect() const { return !body["time"]; }

  Entry body;          // The file's "case".
  input::Node wishes;  // What --set says.
  input::Node tree;
  std::vector<Need> needs;
  std::vector<std::string> warnings;

  UserFile user_file;
  // Whether the case shows that it has one.
  bool has_fortran_inside = false;
  bool has_fortran_on_boundaries = false;

  int dimension = 3;
  std::optional<std::vector<std::string>> boundaries;  // If the mesh is there.
  std::vector<std::string> inner_labels;               // Those of them that lie wholly inside it.
  double density = 1;
  std::vector<std::string> scalars;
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
