#include "solvers/incompressible/nek5000/fortran.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/letter_case.hpp"
#include "base/text.hpp"

namespace weft::incompressible::nek5000 {
namespace {

namespace fs = std::filesystem;
constexpr std::size_t absent = std::string::npos;
constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyz0123456789_";

struct SourceLine {
  std::string text;
  std::string place;
};

// Joins continued lines and splits those with semicolons.
class SourceReader {
 public:
  void read(const fs::path& file) {
    if (!seen_.insert(file.lexically_normal()).second) return;
    const std::string text = with_plain_spaces(read_text(file));
    int number = 0;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
      end = std::min(text.find('\n', start), text.size());
      add(std::string_view(text).substr(start, end - start), file, ++number);
    }
  }

  std::vector<SourceLine> lines;

 private:
  void add(std::string_view line, const fs::path& file, int number) {
    const std::string start = lower_case(trimmed(line, " \t#").substr(0, 8));
    if (trimmed(line).empty() || line.find_first_of("cC*") == 0) return;
    if (start.starts_with("include") && start.find_first_of(" '\"") == 7)
      return include(line, file);
    // A mark in column 6, or after a tab, or at the end of the line before.
    const bool has_tab =
        line.size() > 1 && line[0] == '\t' && line.find_first_of("123456789$&") == 1;
    const bool has_mark = line.find_first_not_of(' ') == 5 && line[5] != '0' && line[5] != '\t';
    if (!has_mark && trimmed(line).starts_with('!')) return;
    const std::string place = fmt::format("{}:{}", file.filename().string(), number);
    if (lines.empty() || !(has_tab || has_mark || lines.back().text.ends_with('&')))
      lines.push_back({"", place});
    if (lines.back().text.ends_with('&')) lines.back().text.pop_back();
    char quote = 0;
    for (const char letter : line.substr(has_tab ? 2 : has_mark ? 6 : 0)) {
      std::string& text = lines.back().text;
      if (quote != 0 || letter == '\'' || letter == '"') {
        const bool is_quote = quote == 0 || letter == quote;
        text += is_quote ? '\'' : letter;
        if (is_quote) quote = quote == 0 ? letter : '\0';
      } else if (letter == '!') {
        break;
      } else if (letter == ';') {
        lines.push_back({"", place});
      } else if (letter != ' ' && letter != '\t' &&
                 !(text.empty() && letter >= '0' && letter <= '9')) {
        text += lower_case({&letter, 1});
      }
    }
  }

  // Nek5000's own files are not beside the case, and what they hold only runs if it is called.
  void include(std::string_view line, const fs::path& from) {
    const std::size_t start = line.find_first_of("'\"") + 1;
    const fs::path file =
        from.parent_path() / line.substr(start, line.find_first_of("'\"", start) - start);
    if (std::error_code ignored; fs::is_regular_file(file, ignored)) read(file);
  }

  std::set<fs::path> seen_;
};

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
  SourceReader source;
  source.read(file);
  std::string name;
  Branches branches;
  for (const auto& [text, place] : source.lines) {
    if (const auto heading = heading_in(text, name.empty())) {
      name = name_in(*heading);
      routines_[name].dummies = arguments_in(*heading);
      branches = {};
    } else if (text == "end" || text.starts_with("endsubroutine") ||
               text.starts_with("endfunction")) {
      name.clear();
    } else if (std::optional<Statement> statement = branches.take(text)) {
      statement->where = fmt::format("{}, {}", name, place);
      take_apart(*statement);
      routines_[name].statements.push_back(std::move(*statement));
    }
  }
  find_changes();
}

// Nek5000's own routines put their result first, and those for vectors in three arguments.
std::vector<std::string> Fortran::changed_by(const Statement& statement) const {
  if (!statement.target.empty()) return {name_in(statement.target), statement.target};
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

UserValue Fortran::value_after(const std::string& routine, const std::string& variable,
                               std::optional<double> before) const {
  UserValue known{.where = routine};
  bool is_sure = false;
  for (const Statement* statement : run_by({routine})) {
    if (std::ranges::count(statement->arguments, variable) > 0) return {.where = statement->where};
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
