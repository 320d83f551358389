#include "solvers/incompressible/nek5000/boundary_codes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/letter_case.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"

namespace weft::incompressible::nek5000 {
namespace {

// A code, and the words for it in the versions of both programs.
using Vocabulary = std::vector<std::pair<std::string, std::string_view>>;

Vocabulary words_for(bool is_velocity) {
  Vocabulary words{{"", "none e"},
                   {"P", "p periodic"},
                   {"A", "a axis"},
                   {"int", "int interpolated interpolation"}};
  if (is_velocity) {
    words.insert(words.end(),
                 {{"W", "w wall zerovalue zerodirichlet"},
                  {"v", "v inlet dirichlet fixedvalue codedfixedvalue udfdirichlet"},
                  {"mv", "mv codedfixedvalue+moving udfdirichlet+moving"},
                  {"O", "o outlet outflow fixedgradient zerogradient zeroneumann"},
                  {"o", "pressure"},
                  {"ON", "on onx ony onz"},
                  {"SYM", "sym symx symy symz symmetry slip slipx slipy slipz"},
                  {"shl", "shl shlx shly shlz traction tractionx tractiony tractionz"}});
  } else {
    words.insert(
        words.end(),
        {{"t", "t inlet dirichlet fixedvalue codedfixedvalue udfdirichlet"},
         {"f", "f flux neumann fixedgradient codedfixedgradient udfneumann"},
         {"I", "i o insulated outlet outflow sym symmetry zeroflux zerogradient zeroneumann"},
         {"c", "c convection robin udfrobin"},
         {"r", "r radiation"}});
  }
  return words;
}

// nekRS names the components that are held at zero, and then what holds for the others.
std::optional<std::string> code_of_compound(const std::string& word) {
  const std::size_t slash = word.find('/');
  if (slash == std::string::npos || !word.starts_with("zero")) return std::nullopt;
  std::string held = word.substr(4, slash - 4);
  if (held.starts_with("dirichlet")) held.erase(0, 9);
  if (held.ends_with("value")) held.resize(held.size() - 5);
  if (held.empty() || held.size() > 2 || held.find_first_not_of("xyznt") != std::string::npos)
    return std::nullopt;
  const bool is_free = word.substr(slash + 1).starts_with("zero");
  if (held.size() == 1 && held != "t") return is_free ? "SYM" : "shl";
  return is_free || word.ends_with("/fixedgradient") ? std::optional("ON") : std::nullopt;
}

std::string code_of_word(const Draft& draft, const Unknown& unknown, const std::string& given) {
  const bool is_velocity = unknown.field == 1;
  // In Nek5000 a small letter asks the user's routine.
  const std::set<std::string> as_written{"o",   "on",  "s",  "sl",  "sh", "vl",
                                         "wsl", "mvn", "ms", "msi", "mm"};
  if (!draft.is_nekrs && is_velocity && as_written.contains(given)) return given;
  std::string word = lower_case(given);
  std::erase(word, ' ');
  std::vector<std::string> known;
  for (const auto& [code, words] : words_for(is_velocity)) {
    for (const std::string_view each : words_of(words)) {
      if (each == word) return code;
      known.emplace_back(each);
    }
  }
  if (const auto code = code_of_compound(word); code && is_velocity) return *code;
  unknown["boundarytypemap"].refuse(fmt::format("'{}' is not a type of boundary", given),
                                    suggest_name(word, known));
}

std::map<double, std::string> codes_by_id(const Draft& draft, const Unknown& unknown) {
  const Entry mesh = draft.body["mesh"];
  const Entry of_fluid = mesh["boundaryidmapfluid"] | mesh["boundaryidmapv"];
  const Entry id_map = of_fluid && !unknown.is_in_solids ? of_fluid : mesh["boundaryidmap"];
  const std::vector<std::string> ids = items_of(id_map);
  const std::vector<std::string> types = items_of(unknown["boundarytypemap"]);
  if (id_map && !types.empty() && ids.size() != types.size()) {
    unknown["boundarytypemap"].refuse(fmt::format("it has {} types, but {} has {} ids",
                                                  types.size(), id_map.place().key, ids.size()),
                                      "give a type for each id");
  }
  std::map<double, std::string> codes = draft.code.codes_of_ids(unknown.field);
  for (std::size_t i = 0; i < types.size(); ++i) {
    codes.try_emplace(id_map ? number_of(id_map, ids[i]) : static_cast<double>(i + 1),
                      code_of_word(draft, unknown, types[i]));
  }
  return codes;
}

// Where the mesh file has a field's conditions, or 0.
int block_of(const Draft& draft, int field) {
  if (draft.rea && draft.rea->has_own_mesh && !draft.is_wished("mesh.file"))
    return field <= std::ssize(draft.rea->blocks) ? draft.rea->blocks[field - 1] : 0;
  const Entry first = draft.body["mesh"]["firstbcfieldindex"];
  const Entry count = draft.body["mesh"]["numberofbcfields"];
  const double start = first && number_of(first) > 0 ? number_of(first)
                       : draft.velocity.section      ? 1
                                                     : 2;
  const double block = field - start + 1;
  const bool is_read = !count || number_of(count) <= 0 || block <= number_of(count) ||
                       (field == 2 && draft.has_solids);
  return block > 0 && is_read ? static_cast<int>(block) : 0;
}

std::set<nek::Mark> marks_on(const Draft& draft, const std::string& boundary, int block,
                             bool with_solids) {
  if (!draft.marks) return {{.letters = {'M', 'S', 'H'}, .id = literal_in(boundary).value_or(0)}};
  const auto found = draft.marks->find(boundary);
  std::set<nek::Mark> marks;
  if (found == draft.marks->end()) return marks;
  for (const auto* part : {&found->second.on_fluid, &found->second.on_solid}) {
    if (part->contains(block) && (with_solids || part == &found->second.on_fluid))
      marks.insert(part->at(block).begin(), part->at(block).end());
  }
  return marks;
}

// Nothing if no face has an id that the case gives a type.
std::optional<BoundaryCode> code_by_id(const Draft& draft, const std::string& boundary,
                                       const Unknown& unknown) {
  const std::map<double, std::string> codes = codes_by_id(draft, unknown);
  if (codes.empty()) return std::nullopt;
  const bool with_solids = unknown.is_in_solids && draft.has_solids;
  // Nek5000 has used its maps by the time that user code numbers the faces.
  const UserCode::Numbering numbering =
      draft.is_nekrs ? draft.code.numbering(with_solids ? 2 : 1) : UserCode::Numbering();
  if (!numbering.unclear.empty()) return {{.unclear = "its id comes from " + numbering.unclear}};
  std::set<std::optional<std::string>> found;
  for (const nek::Mark& mark :
       marks_on(draft, boundary, with_solids ? block_of(draft, 2) : 1, with_solids)) {
    const auto renumbered = numbering.ids.find(nek::code_of(mark.letters));
    const auto code = codes.find(renumbered != numbering.ids.end() ? renumbered->second : mark.id);
    found.insert(code != codes.end() ? std::optional(code->second) : std::nullopt);
  }
  if (found.size() > 1) return {{.unclear = "its faces have ids of different types"}};
  if (!found.empty() && *found.begin()) return {{.code = **found.begin()}};
  if (!draft.is_nekrs || boundary.empty()) return std::nullopt;
  return {{.unclear = "it has no id that boundaryTypeMap lists"}};
}

}  // namespace

UserValue BoundaryCode::constant(int index) const {
  std::set<double> values;
  for (const auto& each : constants) values.insert(each[index]);
  if (values.size() == 1) return {*values.begin()};
  return {.where = fmt::format("the mesh file, where its faces have {}", fmt::join(values, ", "))};
}

BoundaryCode code_on(const Draft& draft, const std::string& boundary, const Unknown& unknown) {
  // With a map, nekRS needs only the codes from which the ids may come.
  const bool is_mapped = draft.is_nekrs && unknown["boundarytypemap"];
  const int field = !is_mapped ? unknown.field : unknown.is_in_solids && draft.has_solids ? 2 : 1;
  if (const std::string where = draft.code.sets_conditions(field); !where.empty())
    return {.unclear = "conditions are set in " + where};
  if (std::optional<BoundaryCode> mapped = code_by_id(draft, boundary, unknown)) return *mapped;
  std::set<std::string> codes;
  BoundaryCode found;
  for (const nek::Mark& mark :
       marks_on(draft, boundary, block_of(draft, unknown.field), unknown.is_in_solids)) {
    const std::string code = nek::code_of(mark.letters);
    const bool is_insulated = unknown.field > 1 && (code.empty() || code == "O" || code == "o" ||
                                                    code == "ON" || code == "on" || code == "SYM");
    found.code = is_insulated ? "I" : code;
    codes.insert(found.code);
    found.constants.insert(mark.constants);
  }
  if (codes.size() > 1)
    found.unclear = fmt::format("its faces have the codes {}",
                                decoded(fmt::format("{}", fmt::join(codes, ", "))));
  if (found.code == "MSH" || found.code == "EXO")
    found.unclear = "no boundaryTypeMap gives its id a type";
  return found;
}

}  // namespace weft::incompressible::nek5000
