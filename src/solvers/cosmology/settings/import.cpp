#include <fmt/format.h>

#include <algorithm>

#include "base/spelling.hpp"
#include "base/text.hpp"
#include "input/ini.hpp"
#include "input/schema.hpp"
#include "input/settings.hpp"
#include "solvers/cosmology/settings.hpp"
#include "solvers/cosmology/settings/class_keys.hpp"
#include "solvers/cosmology/settings/dialect.hpp"

namespace weft::cosmology {
namespace {

using input::IniEntry, input::Node, input::Origin, input::Schema;

constexpr const char* wall_limit = "hibernation wallclock limit";

// The number in `lightcone 0 vertex`, and what follows it.
struct ConeKey {
  std::string number;
  std::string part;
};

std::optional<ConeKey> cone_key_in(const std::string& key) {
  const std::vector<std::string_view> words = words_of(key);
  if (words.size() < 3 || !trimmed(words[1], "0123456789").empty()) return std::nullopt;
  return ConeKey{std::string(words[1]), key.substr(words[0].size() + words[1].size() + 2)};
}

Node& table_in(Node& parent, const std::string& name, const Place& place) {
  if (Node* table = parent.find(name)) return *table;
  return parent.children.emplace_back(Node{.name = name, .place = place});
}

// In place of any entry of that name. With no node, it only removes that.
void put(Node& table, const std::string& name, std::optional<Node> node) {
  std::erase_if(table.children, [&](const Node& entry) { return entry.name == name; });
  if (!node) return;
  node->name = name;
  table.children.push_back(std::move(*node));
}

bool is_removal(const IniEntry& entry) {
  return entry.origin != Origin::file && entry.value.empty();
}

class Importer {
 public:
  explicit Importer(const std::string& file)
      : top_{.file = file},
        schema_(input::schema_of(keys_).children.front()),
        root_{.place = top_} {
    put(root_, "solver", Node{.kind = input::Kind::string, .place = top_, .string = "cosmology"});
    table_in(root_, "cosmology", top_);
  }

  // Whether the key is one that weft reads.
  bool add(const IniEntry& entry) {
    const std::string& key = entry.place.key;
    const std::optional<ConeKey> cone = cone_key_in(key);
    if (key == "YHe" && (entry.value == "BBN" || entry.value == "bbn")) {
      remove(key);  // CLASS's word for the default.
    } else if (key == wall_limit) {
      add_wall_limit(entry);
    } else if (const Schema* declared = schema_.match(key); declared && !declared->is_table()) {
      put(table(), key, node_of(entry, *declared));
    } else if (cone && key.starts_with("lightcone ") && cone_schema().match(cone->part)) {
      Node& cones = table_in(table(), "lightcone", {.file = top_.file, .key = "lightcone"});
      put(table_in(cones, cone->number, entry.place), cone->part,
          node_of(entry, *cone_schema().match(cone->part)));
    } else if (std::ranges::count(class_keys_, key) > 0 || is_removal(entry)) {
      if (std::ranges::count(known_keys(key), key) == 0) refuse_unknown(entry);
      return false;
    } else if (!asks_for_nothing(entry)) {
      refuse_unknown(entry);
    }
    return true;
  }

  void remove(const std::string& key) { put(table(), key, std::nullopt); }
  Node& root() { return root_; }

 private:
  Node& table() { return *root_.find("cosmology"); }
  [[nodiscard]] const Schema& cone_schema() const {
    return *schema_.match("lightcone")->match("*");
  }

  static std::optional<Node> node_of(const IniEntry& entry, const Schema& declared) {
    if (is_removal(entry)) return std::nullopt;
    return input::typed_node(with_main_names(entry), *declared.key);
  }

  void add_wall_limit(const IniEntry& entry) {
    std::optional<Node> limit;
    if (!is_removal(entry)) limit = input::typed_node(entry, {.type = input::Type::real});
    if (limit && limit->real <= 0) limit.reset();
    if (limit) limit->real /= 60;
    put(table_in(root_, "time", {.file = top_.file, .key = "time"}), "wall_minutes", limit);
  }

  // Of a numbered cone, those with the number in `typed`.
  [[nodiscard]] std::vector<std::string> known_keys(const std::string& typed) const {
    std::vector<std::string> known;
    if (const std::optional<ConeKey> cone = cone_key_in(typed)) {
      for (const std::string& part : cone_schema().names()) {
        known.push_back(fmt::format("lightcone {} {}", cone->number, part));
      }
    }
    for (const auto& more : {schema_.names(), {wall_limit}, undeclared_keys(), class_keys_}) {
      known.insert(known.end(), more.begin(), more.end());
    }
    std::erase(known, "lightcone");
    return known;
  }

  [[noreturn]] void refuse_unknown(const IniEntry& entry) const {
    const auto guess = closest_spelling(entry.place.key, known_keys(entry.place.key));
    throw InputError(entry.place, "unknown key",
                     guess ? fmt::format("rename it to '{}'", *guess)
                           : "remove it: it is neither gevolution's nor CLASS's; `weft keys` lists "
                             "weft's");
  }

  Place top_;  // With no key, so that messages give keys as the file has them.
  input::Keys keys_ = cosmology_keys();
  std::vector<std::string> class_keys_ = class_keys();
  Schema schema_;
  Node root_;
};

}  // namespace

Node import_settings(const std::filesystem::path& path, std::span<const std::string> settings) {
  input::IniFile file = input::read_ini(path);
  mend_hibernation_settings(file);
  std::vector<IniEntry> changes;
  for (const std::string& setting : settings) {
    changes.push_back(input::parse_ini_entry(setting, {.file = "--set"}, Origin::replaced));
  }
  const auto key_of = [](const IniEntry& entry) { return entry.place.key; };

  Importer importer(path.string());
  std::vector<IniEntry> entries;
  for (const IniEntry& entry : file.entries) {
    // So --set can mend a line that would be refused.
    if (std::ranges::count(changes, key_of(entry), key_of) > 0) continue;
    const auto earlier = std::ranges::find(entries, key_of(entry), key_of);
    if (importer.add(entry) && earlier != entries.end()) {
      throw InputError(entry.place, fmt::format("line {} gives this key too", earlier->place.line),
                       "keep one of them");
    }
    entries.push_back(entry);
  }
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const std::string key = key_of(changes[i]);
    if (key.find('.') != std::string::npos || key == "statistics") {
      input::apply_setting(importer.root(), settings[i]);
    } else {
      importer.add(changes[i]);
      if (!is_removal(changes[i])) entries.push_back(changes[i]);
    }
  }
  for (const std::string& key : keys_for_class_alone(entries)) importer.remove(key);
  refuse_class_physics(entries);
  return std::move(importer.root());
}

}  // namespace weft::cosmology
