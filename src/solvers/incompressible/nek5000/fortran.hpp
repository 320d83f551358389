// What the fixed-form Fortran of a .usr or a SIZE file does, as far as can be told without running
// it.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace weft::incompressible::nek5000 {

// In lower case and without blanks, but for what stands in quotes.
struct Statement {
  std::string text;
  std::string where;  // As in "usrdat2, pipe.usr:120".
  // 0 if it is sure to run. Else how many conditions it is under, and the innermost, if it is
  // known.
  int depth = 0;
  std::string condition;

  std::string target;  // Of an assignment, with any indices.
  std::string value;
  std::string callee;
  std::vector<std::string> arguments;
};

// A number that user code gives, or else why it is not known.
struct UserValue {
  std::optional<double> number;
  std::string where;
};

class Fortran {
 public:
  using Names = std::set<std::string>;

  // Also reads the files that it includes.
  void read(const std::filesystem::path& file);
  explicit operator bool() const { return !routines_.empty(); }

  [[nodiscard]] bool has(const std::string& routine) const { return routines_.contains(routine); }

  // Those of these routines, and of all that they call.
  [[nodiscard]] std::vector<const Statement*> run_by(const Names& routines) const;
  // Of those, the ones that change a variable. It may be named with its indices, as in param(2).
  [[nodiscard]] std::vector<const Statement*> changes(const Names& routines,
                                                      const Names& variables) const;
  // Known if the routine always gives the variable one number, or leaves it at `before`.
  [[nodiscard]] UserValue value_after(const std::string& routine, const std::string& variable,
                                      std::optional<double> before) const;
  // From a `parameter` statement.
  [[nodiscard]] std::optional<double> parameter(const std::string& name) const;

 private:
  struct Routine {
    std::vector<std::string> dummies;
    std::vector<Statement> statements;
    Names changed;
  };

  [[nodiscard]] std::vector<std::string> changed_by(const Statement& statement) const;
  [[nodiscard]] bool may_hide_change(const Statement& statement, const std::string& variable) const;
  void find_changes();

  std::map<std::string, Routine> routines_;
};

// Of a plain number, and not of a formula.
std::optional<double> literal_in(const std::string& text);
// "cbc(f,e,1)" has the name "cbc" and three arguments.
std::string name_in(const std::string& reference);
std::vector<std::string> arguments_in(const std::string& reference);

}  // namespace weft::incompressible::nek5000
