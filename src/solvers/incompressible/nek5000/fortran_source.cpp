#include "solvers/incompressible/nek5000/fortran_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "base/errors.hpp"
#include "base/letter_case.hpp"
#include "base/text.hpp"

namespace weft::incompressible::nek5000 {
namespace {

namespace fs = std::filesystem;

// What these hold only runs if it is called.
bool comes_with_nek(const std::string& file) {
  const auto own = words_of(
      "ADJOINT AVG BCDICT CTIMER CVODE DEALIAS DOMAIN DPROCMAP DXYZ EIGEN ESOLV FDMH1 GEOM GFLDR "
      "GMRES HEADER HSMG INPUT IXYZ LPM MASS MVGEOM NEKINTF NEKNEK NEKUSE NONCON OBJDATA OPCTR "
      "ORTHOP ORTHOSTRS ORTHOT PARALLEL PARDICT RANS_KOMG RESTART SCRCT SEMHAT SIZE SIZE.inc SOLN "
      "STEADY TOPOL TOTAL TSTEP VPROJ WZ WZF ZPER lpm.h mpif.h");
  return file.starts_with("experimental/") || std::ranges::count(own, file) > 0;
}

std::size_t end_of_word(std::string_view text, std::size_t at) {
  while (at < text.size() &&
         (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_'))
    ++at;
  return at;
}

class Macros {
 public:
  // Takes a directive without its #.
  void follow(std::string_view directive) {
    open_conditions_ +=
        (directive.starts_with("if") ? 1 : 0) - (directive.starts_with("endif") ? 1 : 0);
    if (!directive.starts_with("define")) return;
    const std::string_view rest = trimmed(directive.substr(6, directive.find("/*") - 6), " \t");
    const std::size_t end = end_of_word(rest, 0);
    const auto [macro, is_new] = macros_.try_emplace(std::string(rest.substr(0, end)));
    const std::string_view body = trimmed(rest.substr(end), " \t");
    // A name that stands for a number hides nothing.
    macro->second.is_number &=
        body.find_first_not_of("0123456789.+-*/() eEdD") == std::string::npos;
    macro->second.is_plain &= (is_new || macro->second.body == body) && open_conditions_ == 0 &&
                              !rest.substr(end).starts_with('(') && !body.ends_with('\\');
    macro->second.body = body;
  }

  [[nodiscard]] std::string expanded(std::string line, const Place& place) const {
    constexpr int most_macros = 100;
    int count = 0;
    for (std::size_t at = 0; at < std::min(line.size(), line.find('!'));) {
      const std::size_t end = end_of_word(line, at);
      const auto macro = macros_.find(line.substr(at, end - at));
      if (end == at || macro == macros_.end() || macro->second.is_number ||
          (!macro->second.is_plain && line.find('=') < at)) {
        at = end + 1;
      } else if (macro->second.is_plain && ++count < most_macros) {
        line.replace(at, end - at, macro->second.body);
      } else {
        throw InputError(place,
                         fmt::format("weft cannot tell what the macro {} does", macro->first),
                         "write it out here");
      }
    }
    return line;
  }

 private:
  struct Macro {
    std::string body;
    bool is_number = true;
    bool is_plain = true;  // It has no arguments, and one meaning.
  };
  std::map<std::string, Macro> macros_;
  int open_conditions_ = 0;
};

constexpr std::size_t last_column = 72;

// Old files number their lines after the last column.
std::string_view without_card_number(std::string_view line) {
  if (line.size() <= last_column || line[last_column - 1] != ' ') return line;
  const std::string_view tail = trimmed(line.substr(last_column));
  const bool is_number =
      end_of_word(tail, 0) == tail.size() && tail.find_last_of("0123456789") == tail.size() - 1;
  return is_number ? line.substr(0, last_column) : line;
}

// Joins continued lines and splits those with semicolons.
class SourceReader {
 public:
  void read(const fs::path& file) {
    open_.push_back(file.lexically_normal());
    const std::string text = with_plain_spaces(read_text(file));
    int number = 0;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
      end = std::min(text.find('\n', start), text.size());
      add(std::string_view(text).substr(start, end - start), {file.string(), ++number});
    }
    open_.pop_back();
  }

  std::vector<SourceLine> lines;

 private:
  void add(std::string_view line, const Place& place) {
    const std::string_view bare = trimmed(line, " \t#");
    const std::string start = lower_case(bare.substr(0, 8));
    if (trimmed(line).empty() || line.find_first_of("cC*") == 0) return;
    if (start.starts_with("include") && start.find_first_of(" \t'\"<") == 7)
      return include(line, place);
    if (!line.starts_with('#'))
      return add_code(macros_.expanded(std::string(without_card_number(line)), place),
                      without_card_number(line), place);
    macros_.follow(bare);
    if (start.starts_with("if") || start.starts_with("endif")) add_code(line, "", place);
  }

  void add_code(std::string_view line, std::string_view as_written, const Place& where) {
    // A mark in column 6, or after a tab, or at the end of the line before.
    const bool has_tab =
        line.size() > 1 && line[0] == '\t' && line.find_first_of("123456789$&") == 1;
    const bool has_mark = line.find_first_not_of(' ') == 5 && line[5] != '0' && line[5] != '\t';
    if (trimmed(line).empty() || (!has_mark && trimmed(line).starts_with('!'))) return;
    const std::string place =
        fmt::format("{}:{}", fs::path(where.file).filename().string(), where.line);
    if (lines.empty() || !(has_tab || has_mark || lines.back().text.ends_with('&')))
      lines.push_back({"", place});
    if (lines.back().text.ends_with('&')) lines.back().text.pop_back();
    add_letters(line.substr(has_tab ? 2 : has_mark ? 6 : 0), place);
    lines.back().is_long |=
        as_written.substr(0, as_written.find('!', 6)).find_first_not_of(" \t", last_column) !=
        std::string::npos;
  }

  void add_letters(std::string_view letters, const std::string& place) {
    char quote = 0;
    for (const char letter : letters) {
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

  void include(std::string_view line, const Place& place) {
    constexpr int most_includes = 5000;
    const std::size_t start = line.find_first_of("'\"<") + 1;
    const std::string name(line.substr(start, line.find_first_of("'\">", start) - start));
    const fs::path file = (fs::path(place.file).parent_path() / name).lexically_normal();
    if (std::error_code ignored; !fs::is_regular_file(file, ignored)) {
      if (comes_with_nek(name)) return;
      throw InputError(
          place,
          fmt::format(
              "it includes '{}', which is not there, so weft cannot tell what the code does", name),
          "put that file beside this one, or remove the line if it sets nothing");
    }
    if (++includes_ > most_includes)
      throw InputError(place, fmt::format("there are over {} includes", most_includes),
                       "join the files");
    if (std::ranges::count(open_, file) == 0) read(file);
  }

  Macros macros_;
  std::vector<fs::path> open_;
  int includes_ = 0;
};

}  // namespace

std::vector<SourceLine> read_fortran(const fs::path& file) {
  SourceReader reader;
  reader.read(file);
  return std::move(reader.lines);
}

}  // namespace weft::incompressible::nek5000
