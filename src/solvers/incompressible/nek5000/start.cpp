// Where a case starts: from a field file, from user code, or from both.
#include <fmt/format.h>

#include <algorithm>

#include "base/letter_case.hpp"
#include "base/text.hpp"
#include "domains/on_elements/initial.hpp"
#include "solvers/incompressible/nek5000/draft.hpp"

namespace weft::incompressible::nek5000 {
namespace {

struct Restart {
  [[nodiscard]] bool wants(const std::string& word) const {
    return chosen.empty() || chosen.contains(word);
  }

  std::string file;
  std::optional<double> time;
  std::set<std::string> chosen;  // Of x, u, p, t, s and s1, s2 and so on. All if it is empty.
};

void add_option(Restart& restart, const Entry& key, const std::string& word) {
  const auto number = word.size() > 1 ? literal_in(word.substr(1)) : std::nullopt;
  if (word.starts_with("time=")) {
    restart.time = number_of(key, word.substr(5));
  } else if (word.starts_with('s') && number) {
    restart.chosen.insert(fmt::format("s{}", *number));
  } else if (word.find_first_not_of("xupts") == std::string::npos) {
    for (const char letter : word) restart.chosen.emplace(1, letter);
  } else if (word != "int") {
    key.refuse(fmt::format("'{}' is not among its options", word),
               "after the file's name give any of X, U, P, T, S1, INT and TIME=...");
  }
}

// Spaces divide Nek5000's options, and plus signs nekRS's.
std::optional<Restart> restart_of(const Draft& draft) {
  const Entry key = draft.general("startfrom");
  std::string text(trimmed(key.text_or("")));
  if (text.empty() || text == "0" || draft.is_wished("initial.from")) return std::nullopt;
  if (lower_case(text).find("presolv") != std::string::npos)
    key.refuse_feature("a start from a steady solution (PRESOLVE)", "remove it");
  if (text.find(',') != std::string::npos)
    key.refuse_feature("a start from several files", "name one, or give --set initial.from=...");
  if (text.find('+') != std::string::npos && text.starts_with('"') &&
      text.find('"', 1) > text.find('+'))
    std::erase(text, '"');
  const std::size_t end =
      std::min(text.starts_with('"') ? text.find('"', 1) : text.find_first_of(" +"), text.size());
  Restart restart{.file = std::string(trimmed(text.substr(0, end), "\""))};
  if (restart.file.find('.') == std::string::npos) restart.file += ".fld";
  std::string options;
  for (const char letter : lower_case(text.substr(end))) {
    const bool divides = letter == '"' || (letter == '+' && !options.ends_with('e'));
    while (letter == '=' && options.ends_with(' ')) options.pop_back();
    if (letter != ' ' || !options.ends_with('=')) options += divides ? ' ' : letter;
  }
  for (const std::string_view word : words_of(options)) add_option(restart, key, std::string(word));
  return restart;
}

class Start {
 public:
  Start(Draft& draft, const Communicator& ranks) : draft_(draft), restart_(restart_of(draft)) {
    const Entry key = draft.general("startfrom");
    if (restart_) draft.set("initial.from", value_of(restart_->file), key);
    const auto file = draft.existing_file("initial.from", ranks);
    if (!restart_ || !file) return;
    stored_ = open_stored_flow(*file, ranks);
    if (const double time = restart_->time.value_or(stored_->time); time != 0)
      draft.set("time.start", value_of(time), key);
  }

  void add_velocity() {
    const UserCode& code = draft_.code;
    if (draft_.is_still) {
      if (restart_ || draft_.is_wished("initial.from"))
        draft_.give({"initial.u"}, draft_.components({{0}, {0}, {0}}, {0}), "");
      return;
    }
    if (restart_ && draft_.swirl) {
      draft_.general("startfrom")
          .refuse_feature("a start from a file that has the swirl as its temperature",
                          "remove it, and give initial.u");
    }
    add("u", is_stored("u", restart_ && restart_->wants("u")), code.changes_the_velocity(),
        draft_.components({code.initial("ux"), code.initial("uy"), code.initial("uz")},
                          code.initial("temp")));
  }

  void add_scalar(const Unknown& scalar) {
    const int index = scalar.field - 2;
    const std::string slot = scalar_slot(draft_.is_nekrs ? slot_in_nekrs(scalar) : index);
    const bool is_wanted =
        restart_ && (restart_->wants("s") || restart_->wants(fmt::format("s{}", index)) ||
                     (scalar.name == "T" && restart_->wants("t")));
    const bool is_there = is_stored(slot, is_wanted);
    if (is_there && stored_)
      draft_.set("initial.stored_as", value_of(slot), draft_.general("startfrom"), scalar.name);
    // User code keeps its own results in the scalars that are not solved for.
    add(scalar.name, is_there, scalar.is_solved ? draft_.code.changes_the_scalars() : "",
        {scalar.is_solved || draft_.code ? draft_.code.initial("temp") : UserValue{0}});
  }

 private:
  // Only its later versions keep the first slot for a temperature that the case may not have.
  [[nodiscard]] int slot_in_nekrs(const Unknown& scalar) const {
    if (scalar.name == "T") return 0;
    const std::vector<Unknown>& all = draft_.carried;
    const auto before = std::ranges::count_if(
        all, [&](const Unknown& other) { return other.field < scalar.field && other.name != "T"; });
    const bool is_first_taken =
        std::ranges::count(all, "T", &Unknown::name) > 0 || (stored_ && !stored_->has("T"));
    return static_cast<int>(before) + (is_first_taken ? 1 : 0);
  }

  bool is_stored(const std::string& field, bool is_wanted) {
    if (!is_wanted || !stored_ || stored_->has(field)) return is_wanted;
    draft_.warn(
        draft_.general("startfrom"),
        fmt::format("the file has no {}, so that starts as it would without a file", field));
    return false;
  }

  void add(const std::string& name, bool is_read, const std::string& changed_in,
           std::vector<UserValue> values) {
    const std::vector<std::string> keys{"initial." + name, "initial.from"};
    const std::string what = "the initial " + (name == "u" ? "velocity" : name);
    if (!changed_in.empty() && is_read) {
      draft_.warn(
          draft_.general("startfrom"),
          fmt::format("{} comes from this file, though {} may change it", what, changed_in));
    }
    if (is_read) return;
    if (!changed_in.empty())
      std::ranges::fill(
          values, UserValue{.where = changed_in + "; weft cannot repeat that in later steps"});
    draft_.give(keys, values, what, !restart_);
  }

  Draft& draft_;
  std::optional<Restart> restart_;
  std::unique_ptr<StoredFlow> stored_;
};

}  // namespace

void add_start(Draft& draft, const Communicator& ranks) {
  if (const std::string where = draft.code.sets_the_restart(); !where.empty()) {
    draft.needs.push_back(
        {{"initial.from", "initial.u"}, "the file to start from is chosen in " + where, "PATH"});
  }
  Start start(draft, ranks);
  start.add_velocity();
  for (const Unknown& scalar : draft.carried) start.add_scalar(scalar);
}

}  // namespace weft::incompressible::nek5000
