#include "solvers/incompressible/nek5000/fortran.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "solvers/incompressible/nek5000/fortran_source.hpp"

namespace weft::incompressible::nek5000 {
namespace {

namespace fs = std::filesystem;
constexpr std::size_t absent = std::string::npos;
constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyz0123456789_";

// The place after the bracket that closes the one at `open`.
std::size_t after_brackets(const std::string& text, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < text.size(); ++at) {
    depth += (text[at] == '(' ? 1 : 0) - (text[at] == ')' ? 1 : 0);
    if (depth == 0) return at + 1;
  }
  return text.size();
}

// Where its = is, if it is an assignment.
std::size_t equals_of(const std::string& text) {
  std::size_t at = name_in(text).size();
  if (at > 0 && text[at] == '(') at = after_brackets(text, at);
  return at > 0 && text[at] == '=' ? at : absent;
}

// Follows which conditions the statements of a routine are under.
class Branches {
 public:
  // Nothing for a line that only opens or closes a branch.
  std::optional<Statement> take(std::string text) {
    const bool is_assignment = equals_of(text) != absent;
    const auto starts = [&](const char* word) { return !is_assignment && text.starts_with(word); };
    std::optional<std::string> own;
    if (starts("if(") || starts("elseif(")) {
      const std::size_t open = text.find('(');
      const std::size_t end = after_brackets(text, open);
      own = text.substr(open + 1, end - open - 2);
      if (starts("elseif(") && !open_.empty()) open_.pop_back();
      text.erase(0, end);
    }
    if (text == "then" || starts("#if") || starts("selectcase")) {
      open_.push_back(own.value_or(""));
    } else if (starts("endif") || starts("#endif") || starts("endselect")) {
      if (!open_.empty()) open_.pop_back();
    } else if (starts("else")) {
      if (!open_.empty()) open_.back().clear();
    } else {
      const int depth = static_cast<int>(open_.size()) + (own ? 1 : 0) + (may_have_left_ ? 1 : 0);
      may_have_left_ |= text == "return" || text.starts_with("goto");
      return Statement{.text = text,
                       .depth = depth,
                       .condition = own.value_or(open_.empty() ? "" : open_.back())};
    }
    // Its condition may call a function.
    return own ? std::optional(Statement{.text = "(" + *own + ")"}) : std::nullopt;
  }

 private:
  std::vector<std::string> open_;
  bool may_have_left_ = false;
};

void take_apart(Statement& statement) {
  const std::string& text = statement.text;
  if (const std::size_t equals = equals_of(text); equals != absent) {
    statement.target = text.substr(0, equals);
    statement.value = text.substr(equals + 1);
  } else if (text.starts_with("call")) {
    statement.callee = name_in(text).substr(4);
    statement.arguments = arguments_in(text);
  }
}

std::vector<std::string> names_in(const std::string& text) {
  std::vector<std::string> names;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find_first_not_of(name_letters, start), text.size());
    if (end > start) names.push_back(text.substr(start, end - start));
  }
  return names;
}

// What a statement other than an assignment or a call may give a value.
std::vector<std::string> filled_by(const std::string& text) {
  if (text.starts_with("read(")) {
    const std::string items = text.substr(after_brackets(text, 4));
    std::vector<std::string> names;
    for (const std::string& item : arguments_in("(" + items + ")")) {
      const std::vector inner =
          item.starts_with('(') ? names_in(item) : std::vector{name_in(item), item};
      names.insert(names.end(), inner.begin(), inner.end());
    }
    return names;
  }
  for (const std::string_view word : {"read", "data", "equivalence", "namelist"}) {
    if (text.starts_with(word)) return names_in(text.substr(word.size()));
  }
  return {};
}

// What follows `subroutine` or `function`, if the line starts one.
std::optional<std::string> heading_in(const std::string& text, bool is_between_routines) {
  if (equals_of(text) != absent) return std::nullopt;
  if (text.starts_with("subroutine")) return text.substr(10);
  const std::size_t function = text.find("function");
  if (is_between_routines && function != absent) return text.substr(function + 8);
  return std::nullopt;
}

}  // namespace

std::optional<double> literal_in(const std::string& text) {
  const std::size_t sign = text.find_first_of("+-", 1);
  if (text.find(',') != absent || (sign != absent && text.find_first_of("ed") != sign - 1))
    return std::nullopt;
  const std::optional<double> number = number_in(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::string name_in(const std::string& reference) {
  return reference.substr(0, reference.find_first_not_of(name_letters));
}

std::vector<std::string> arguments_in(const std::string& reference) {
  std::vector<std::string> arguments;
  const std::size_t open = name_in(reference).size();
  if (reference[open] != '(') return arguments;
  arguments.emplace_back();
  for (std::size_t at = open + 1; at < reference.size() && reference[at] != ')';) {
    const std::size_t next = reference[at] == '(' ? after_brackets(reference, at) : at + 1;
    reference[at] == ',' ? arguments.emplace_back()
                         : arguments.back().append(reference, at, next - at);
    at = next;
  }
  return arguments;
}

void Fortran::read(const fs::path& file) {
  std::string name;
  Branches branches;
  for (const auto& [text, place, is_long] : read_fortran(file)) {
    if (const auto heading = heading_in(text, name.empty())) {
      name = name_in(*heading);
      routines_[name].dummies = arguments_in(*heading);
      branches = {};
    } else if (text == "end" || text.starts_with("endsubroutine") ||
               text.starts_with("endfunction")) {
      name.clear();
    } else if (text.starts_with("entry") && equals_of(text) == absent) {
      routines_[name_in(text).substr(5)].statements.push_back(
          {.where = fmt::format("{}, {}", name, place), .depth = 1, .callee = name});
    } else if (std::optional<Statement> statement = branches.take(text)) {
      statement->where = fmt::format("{}, {}", name, place);
      take_apart(*statement);
      if (is_long) statement->value += '?';
      routines_[name].statements.push_back(std::move(*statement));
    }
  }
  find_changes();
}

// Nek5000's own routines put their result first, and those for vectors in three arguments.
std::vector<std::string> Fortran::changed_by(const Statement& statement) const {
  if (!statement.target.empty()) return {name_in(statement.target), statement.target};
  if (statement.callee.empty()) return filled_by(statement.text);
  const auto own = routines_.find(statement.callee);
  const std::size_t results = statement.callee.starts_with("out")  ? 0
                              : statement.callee.starts_with("op") ? 3
                                                                   : 1;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < statement.arguments.size(); ++i) {
    const bool is_changed = own == routines_.end()
                                ? i < results
                                : i < own->second.dummies.size() &&
                                      own->second.changed.contains(own->second.dummies[i]);
    if (is_changed)
      names.insert(names.end(), {name_in(statement.arguments[i]), statement.arguments[i]});
  }
  return names;
}

void Fortran::find_changes() {
  constexpr int deepest_calls = 32;
  bool has_grown = true;
  for (int round = 0; has_grown && round < deepest_calls; ++round) {
    has_grown = false;
    for (auto& [name, routine] : routines_) {
      for (const Statement& statement : routine.statements) {
        for (const std::string& variable : changed_by(statement))
          has_grown |= routine.changed.insert(variable).second;
      }
    }
  }
}

std::vector<const Statement*> Fortran::run_by(const Names& routines) const {
  std::vector<const Statement*> statements;
  Names seen;
  const auto enter = [&](const std::string& name) {
    const auto routine = routines_.find(name);
    if (name.empty() || routine == routines_.end() || !seen.insert(name).second) return;
    for (const Statement& statement : routine->second.statements) statements.push_back(&statement);
  };
  for (const std::string& name : routines) enter(name);
  for (std::size_t next = 0; next < statements.size();) {
    const Statement& statement = *statements[next++];
    enter(statement.callee);
    const std::string& text = statement.text;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
      end = std::min(text.find_first_not_of(name_letters, start), text.size());
      if (text[end] == '(') enter(text.substr(start, end - start));
    }
  }
  return statements;
}

std::vector<const Statement*> Fortran::changes(const Names& routines,
                                               const Names& variables) const {
  std::vector<const Statement*> statements = run_by(routines);
  std::erase_if(statements, [&](const Statement* statement) {
    return std::ranges::none_of(changed_by(*statement),
                                [&](const std::string& name) { return variables.contains(name); });
  });
  return statements;
}

// Nek5000 hands the values of a point over in a common block, which any routine can reach.
bool Fortran::may_hide_change(const Statement& statement, const std::string& variable) const {
  const std::string& text = statement.text;
  if (!statement.callee.empty()) {
    return std::ranges::count(statement.arguments, variable) > 0 ||
           !(routines_.contains(statement.callee) || statement.callee.starts_with("exit"));
  }
  if (statement.target.empty() &&
      (text.starts_with("external") || text.starts_with("common/nekuse/") ||
       std::ranges::count(filled_by(text), variable) > 0))
    return true;
  const std::vector<std::string> read = names_in(statement.target.empty() ? text : statement.value);
  return std::ranges::count(read, variable) > 0 &&
         std::ranges::any_of(read, [&](const std::string& name) { return has(name); });
}

UserValue Fortran::value_after(const std::string& routine, const std::string& variable,
                               std::optional<double> before) const {
  UserValue known{.where = routine};
  bool is_sure = false;
  for (const Statement* statement : run_by({routine})) {
    if (may_hide_change(*statement, variable)) return {.where = statement->where};
    if (name_in(statement->target) != variable) continue;
    const std::optional<double> number = literal_in(statement->value);
    if (!number || (known.number && number != known.number)) return {.where = statement->where};
    known = {number, statement->where};
    is_sure |= statement->depth == 0 && statement->where.starts_with(routine + ",");
  }
  if (!is_sure) known.number = !known.number || known.number == before ? before : std::nullopt;
  return known;
}

std::optional<double> Fortran::parameter(const std::string& name) const {
  for (const auto& [ignored, routine] : routines_) {
    for (const Statement& statement : routine.statements) {
      if (name_in(statement.text) != "parameter" || statement.depth > 0) continue;
      for (const std::string& given : arguments_in(statement.text)) {
        if (given.starts_with(name + "=")) return literal_in(given.substr(name.size() + 1));
      }
    }
  }
  return std::nullopt;
}

}  // namespace weft::incompressible::nek5000
