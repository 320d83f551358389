// What the .usr, .udf and .oudf files of a case do that its parameters do not show.
#pragma once

#include <span>

#include "solvers/incompressible/nek5000/fortran.hpp"
#include "solvers/incompressible/nek5000/udf.hpp"

namespace weft::incompressible::nek5000 {

// Each `std::string` answer says where the code does that, and is empty if it does not.
class UserCode {
 public:
  UserCode() = default;
  UserCode(bool is_nekrs, std::span<const std::filesystem::path> fortran_files,
           std::span<const std::filesystem::path> cpp_files);

  // nekRS can do without a .usr file.
  explicit operator bool() const { return is_nekrs_ ? !cpp_name_.empty() : bool(fortran_); }

  // Known if the routines that prepare a run always give it one value, which for .true. is 1.
  [[nodiscard]] std::optional<double> fixed(const std::string& variable) const;
  // Of a variable of one of Nek5000's routines, or of what takes its place in nekRS.
  [[nodiscard]] UserValue initial(const std::string& variable) const;
  [[nodiscard]] UserValue on_boundary(const std::string& variable) const;
  [[nodiscard]] UserValue force(const std::string& variable) const;
  [[nodiscard]] UserValue source() const;

  [[nodiscard]] std::string moves_the_mesh() const;
  [[nodiscard]] std::string changes_the_velocity() const;
  [[nodiscard]] std::string changes_the_scalars() const;
  [[nodiscard]] std::string sets_fluid_properties() const;
  [[nodiscard]] std::string sets_scalar_properties() const;
  [[nodiscard]] std::string sets_flow_rate() const;
  [[nodiscard]] std::string sets_the_step() const;
  [[nodiscard]] std::string sets_the_restart() const;
  // Those of nekRS, which act on the flow only through a source.
  [[nodiscard]] std::string tracks_particles() const;
  // Fields count from 1, the velocity.
  [[nodiscard]] std::string sets_conditions(int field) const;

  struct Feature {
    std::string name;
    std::string where;
  };
  // The first that it uses.
  [[nodiscard]] std::optional<Feature> lacking_feature() const;
  // Those that do anything, besides the ones above.
  [[nodiscard]] std::vector<std::string> other_routines() const;

  // From `call setbc(id, field, 'W  ')`.
  [[nodiscard]] std::map<double, std::string> codes_of_ids(int field) const;
  // From `if (cbc(f, e, field) .eq. 'W  ') boundaryID(f, e) = id`, with boundaryIDt for field 2.
  struct Numbering {
    std::map<std::string, double> ids;
    std::string unclear;  // Where it numbers them in any other way.
  };
  [[nodiscard]] Numbering numbering(int field) const;

 private:
  [[nodiscard]] Fortran::Names entries() const;
  [[nodiscard]] std::string changes(const Fortran::Names& variables) const;
  [[nodiscard]] std::string calls(std::initializer_list<const char*> fragments) const;
  [[nodiscard]] std::string mentions(std::initializer_list<const char*> fragments) const;
  [[nodiscard]] std::string changes_arrays(std::initializer_list<const char*> members) const;
  [[nodiscard]] std::string sets_option(std::string_view fragments) const;
  [[nodiscard]] std::optional<Feature> unknown_override() const;
  [[nodiscard]] UserValue zero_unless(const std::string& where) const;

  bool is_nekrs_ = false;
  Fortran fortran_;
  std::string cpp_name_;
  Udf udf_;
};

}  // namespace weft::incompressible::nek5000
