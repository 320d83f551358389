#include "solvers/incompressible/nek5000/udf.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft::incompressible::nek5000 {
namespace {

namespace fs = std::filesystem;

// How far from a name its statement is searched.
constexpr std::size_t statement_reach = 1000;

bool is_among(std::string_view word, std::string_view words) {
  return std::ranges::count(words_of(words), word) > 0;
}

bool comes_with_nekrs(const fs::path& file) {
  return file.parent_path() == "plugins" ||
         is_among(file.string(),
                  "RANSktau.hpp avm.hpp bcMap.hpp elliptic.h linAlg.hpp linspaceVector.hpp "
                  "lowMach.hpp lpm.hpp math.h mpi.h nekAscent.hpp nekInterfaceAdapter.hpp nrs.hpp "
                  "opSEM.hpp platform.hpp pointInterpolation.hpp postProcessing.hpp "
                  "randomVector.hpp tavg.hpp udf.hpp velRecycling.hpp");
}

bool is_in_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

std::string name_before(const std::string& code, std::size_t end) {
  std::size_t start = end;
  while (start > 0 && is_in_name(code[start - 1])) --start;
  return code.substr(start, end - start);
}

// With its quotes.
std::size_t length_of_literal(std::string_view rest) {
  std::size_t at = 1;
  while (at < rest.size() && rest[at] != rest[0] && rest[at] != '\n')
    at += rest[at] == '\\' ? 2 : 1;
  return std::min(at + 1, rest.size());
}

// What follows the bracket at its start, and all that this holds.
std::string_view past_brackets(std::string_view rest) {
  int depth = 0;
  for (std::size_t at = 0; at < rest.size(); ++at) {
    depth +=
        (rest[at] == '(' || rest[at] == '[' ? 1 : 0) - (rest[at] == ')' || rest[at] == ']' ? 1 : 0);
    if (depth == 0) return rest.substr(at + 1);
  }
  return {};
}

bool starts_assignment(std::string_view rest) {
  if (rest.starts_with("++") || rest.starts_with("--")) return true;
  if (rest.find_first_of("+-*/") == 0) rest.remove_prefix(1);
  return rest.starts_with('=') && !rest.starts_with("==");
}

}  // namespace

// ci.inc holds nekRS's own tests, which a run leaves out.
void Udf::read(const fs::path& file) {
  if (!seen_.insert(file.lexically_normal()).second) return;
  const std::string text = with_plain_spaces(read_text(file));
  const auto include = [&](const fs::path& name, std::size_t at) {
    if (name.filename() == "ci.inc") return;
    if (std::error_code ignored; fs::is_regular_file(file.parent_path() / name, ignored))
      return read(file.parent_path() / name);
    if (comes_with_nekrs(name)) return;
    const auto line = std::ranges::count(std::string_view(text).substr(0, at), '\n') + 1;
    throw InputError(
        {file.string(), static_cast<int>(line)},
        fmt::format("it includes '{}', which is not there, so weft cannot tell what the code does",
                    name.string()),
        "put that file beside this one, or remove the line if it sets nothing");
  };
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = std::string_view(text).substr(at);
    if (rest.starts_with("//") || rest.starts_with("/*")) {
      const std::string_view end = rest[1] == '/' ? "\n" : "*/";
      at = std::min(text.find(end, at + 2), text.size()) + end.size();
    } else if (rest[0] == '"' || rest.starts_with("'\"'")) {
      const std::string_view quoted = rest.substr(0, length_of_literal(rest));
      code_.ends_with("#include") ? include(trimmed(quoted, "\""), at) : void(code_ += quoted);
      at += quoted.size();
    } else {
      code_ += trimmed(text.substr(at++, 1), " \t\n");
    }
  }
}

// From its opening brace to the one that closes it.
std::string Udf::body_of(const std::string& function) const {
  const std::size_t start = code_.find('{', code_.rfind("void" + function + "("));
  int depth = 0;
  for (std::size_t at = start; at < code_.size(); ++at) {
    depth += (code_[at] == '{' ? 1 : 0) - (code_[at] == '}' ? 1 : 0);
    if (depth == 0) return code_.substr(start + 1, at - start - 1);
  }
  return "";
}

// Where each `->member` starts.
std::vector<std::size_t> Udf::uses_of(const std::string& member) const {
  std::vector<std::size_t> uses;
  const std::string use = "->" + member;
  for (std::size_t at = code_.find(use); at != std::string::npos; at = code_.find(use, at + 1)) {
    if (!is_in_name(code_[at + use.size()])) uses.push_back(at);
  }
  return uses;
}

// It is one if nekRS's function only reads its arrays, or if the file's own declares it const.
bool Udf::is_read_only_argument(std::size_t at) const {
  const std::size_t first = at - std::min(at, statement_reach);
  int commas = 0;
  for (int depth = 0; depth >= 0;) {
    if (at == first || code_[--at] == ';') return false;
    depth += (code_[at] == ')' ? 1 : 0) - (code_[at] == '(' ? 1 : 0);
    commas += depth == 0 && code_[at] == ',' ? 1 : 0;
  }
  const std::string callee = name_before(code_, at);
  const std::size_t own = code_.find("void" + callee + "(");
  if (own == std::string::npos) {
    return is_among(callee,
                    "min max amax sum norm2 innerProd weightedNorm2 weightedNorm2Many "
                    "weightedInnerProd copyFrom malloc strongGrad strongGradVec strongCurl "
                    "addVariable registerInterpField writeFld");
  }
  std::string_view rest = std::string_view(code_).substr(own, statement_reach);
  rest.remove_prefix(std::min(rest.find('('), rest.size()));
  rest = rest.substr(0, rest.find(')'));
  for (; commas > 0 && !rest.empty(); --commas)
    rest.remove_prefix(std::min(rest.find(',', 1), rest.size()));
  rest = rest.substr(0, rest.find(',', 1));
  // A const occa::memory is only a handle.
  return rest.find("const") < rest.find('*') && rest.find('*') != std::string::npos;
}

bool Udf::may_change(const std::string& member) const {
  return std::ranges::any_of(uses_of(member), [&](std::size_t at) {
    // Particles and the points of a boundary have members of the same names.
    const std::string owner = name_before(code_, at);
    const auto is_type = [&](const char* type) {
      return !owner.empty() && std::ranges::any_of(std::string_view(",);="), [&](char next) {
        return mentions(type + owner + next);
      });
    };
    if (owner.ends_with("bc") || is_type("bcData*") || is_type("lpm_t*")) return false;
    std::string_view rest = std::string_view(code_).substr(at + 2 + member.size(), statement_reach);
    if (rest.starts_with(".slice(")) rest = past_brackets(rest.substr(6));
    if (rest.starts_with('[')) {
      const std::size_t start = code_.find_last_of(";{}(,", at) + 1;
      return starts_assignment(past_brackets(rest)) ||
             std::string_view(code_).substr(start, at - start).find('&') != std::string::npos;
    }
    if (rest.starts_with('.')) return !rest.starts_with(".copyTo(") && !rest.starts_with(".size(");
    return !is_read_only_argument(at);
  });
}

std::vector<std::string> Udf::changed_options() const {
  std::vector<std::string> names;
  for (const std::string_view call : {"setArgs(", "removeArgs("}) {
    for (std::size_t at = code_.find(call); at != std::string::npos;
         at = code_.find(call, at + 1)) {
      const std::string_view rest =
          std::string_view(code_).substr(at + call.size(), statement_reach);
      const std::size_t length = length_of_literal(rest);
      const bool is_plain = rest.starts_with('"') && rest.find_first_of(",)", length) == length;
      names.emplace_back(is_plain ? rest.substr(1, length - 2) : "");
    }
  }
  return names;
}

}  // namespace weft::incompressible::nek5000
