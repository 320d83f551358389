// The weft case that a case of Nek5000's or nekRS's is becoming, and the parts that write it.
#pragma once

#include "formats/nek/nek_mesh.hpp"
#include "solvers/incompressible/foreign/draft.hpp"
#include "solvers/incompressible/nek5000/parameters.hpp"
#include "solvers/incompressible/nek5000/user_code.hpp"

namespace weft::incompressible::nek5000 {

using foreign::flag_of, foreign::list_of, foreign::value_of;

// The velocity or a scalar.
struct Unknown {
  // From its own section, or else from the one that all scalars share.
  Entry operator[](const std::string& key) const { return section[key] | shared[key]; }

  std::string name;
  Entry section;
  Entry shared;
  int field = 1;  // As Nek5000 counts: the velocity is 1, and the temperature 2.
  bool is_solved = true;
  bool is_in_solids = false;
};

// Its body is the whole file.
struct Draft : foreign::Draft {
  [[nodiscard]] Entry general(const std::string& key) const { return body["general"][key]; }
  [[nodiscard]] Entry problem(const std::string& key) const { return body["problemtype"][key]; }
  // Sets the key to a number or a vector if all its parts are known, and else asks for it.
  void give(const std::vector<std::string>& keys, const std::vector<UserValue>& parts,
            const std::string& what, bool skips_zero = false);
  // Those of x, y and z that the mesh has, and then any swirl.
  [[nodiscard]] std::vector<UserValue> components(std::vector<UserValue> parts,
                                                  const UserValue& of_swirl) const;

  Unknown velocity;
  std::vector<Unknown> carried;
  // Nek5000 keeps the swirl in the temperature's place.
  std::optional<Unknown> swirl;

  bool is_nekrs = false;
  UserCode code;
  std::optional<nek::ReaSettings> rea;
  std::optional<nek::BoundaryMarks> marks;  // If the mesh is Nek5000's.
  bool is_axisymmetric = false;
  bool has_solids = false;
  bool is_still = false;  // Nothing is carried, whatever the velocity.
  double order = 7;
};

// In the order in which they are called.
void find_unknowns(Draft& draft);
void add_fluid(Draft& draft);
void add_scalars(Draft& draft);
void add_boundaries(Draft& draft);
void add_start(Draft& draft, const Communicator& ranks);
void add_time(Draft& draft);
void add_filter(Draft& draft);
void add_tolerances(Draft& draft);
void add_outputs(Draft& draft);

}  // namespace weft::incompressible::nek5000
