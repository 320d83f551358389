#include "solvers/incompressible/foreign/draft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/text.hpp"
#include "domains/on_elements/mesh_input.hpp"

namespace weft::incompressible::foreign {

namespace fs = std::filesystem;
using input::Kind;
using input::Node;

namespace {

void place_at(Node& node, const Place& place) {
  node.place = place;
  for (Node& child : node.children) place_at(child, place);
}

// So that the printed case finds them from any folder.
void make_given_paths_absolute(Node& tree) {
  for (const auto& [name, key] : {std::pair("mesh", "file"),
                                  {"initial", "from"},
                                  {"initial", "coordinates_from"},
                                  {"probes", "file"},
                                  {"output", "folder"}}) {
    Node* table = tree.find(name);
    Node* node = table != nullptr ? table->find(key) : nullptr;
    if (node != nullptr && node->origin != input::Origin::file && !node->string.empty())
      node->string = fs::absolute(node->string).lexically_normal().string();
  }
}

// Each also leaves a mark in the tree, so that a printed case cannot run without it.
std::vector<std::string> list_unmet_needs(Draft& draft) {
  std::vector<std::string> lines;
  for (const Need& need : draft.needs) {
    const bool is_met =
        need.sample != "PATH" && std::ranges::any_of(need.keys, [&](const std::string& key) {
          return draft.is_wished(key);
        });
    if (is_met) continue;
    if (need.sample != "PATH") draft.set(need.keys.front(), value_of("STILL_NEEDED"), draft.body);
    const std::string line =
        fmt::format("--set '{}={}'  ({})", need.keys.front(), need.sample, need.reason);
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  }
  return lines;
}

}  // namespace

Node value_of(double number) {
  const bool is_whole = number == std::floor(number) && std::abs(number) < 1e9;
  return {.kind = is_whole ? Kind::integer : Kind::real,
          .integer = is_whole ? std::llround(number) : 0,
          .real = number};
}

Node value_of(const std::string& text) { return {.kind = Kind::string, .string = text}; }

Node flag_of(bool flag) { return {.kind = Kind::boolean, .boolean = flag}; }

Node list_of(std::vector<Node> items) { return {.kind = Kind::list, .children = std::move(items)}; }

Node expression_of(const std::string& formula) {
  const std::optional<double> number = formula.empty() ? 0 : number_in(formula);
  return number && std::isfinite(*number) ? value_of(*number) : value_of(formula);
}

void add_term(std::string& sum, double factor, const std::string& term) {
  if (factor == 0) return;
  sum += sum.empty() ? (factor < 0 ? "-" : "") : (factor < 0 ? " - " : " + ");
  if (term.empty() || std::abs(factor) != 1)
    sum += fmt::format("{}{}", std::abs(factor), term.empty() ? "" : " * ");
  sum += term;
}

const Node* find(const Node& root, const std::string& key) {
  const Node* node = &root;
  for (const std::string& name : input::split_key(key)) {
    node = node != nullptr ? node->find(name) : nullptr;
  }
  return node;
}

void Draft::set(const std::string& key, Node value, const Entry& source, const std::string& name) {
  std::vector<std::string> path = input::split_key(key);
  if (!name.empty()) path.push_back(name);
  Node* node = &tree;
  for (const std::string& part : path) {
    const Place place{source.place().file, source.place().line, node->place_of(part).key};
    Node* entry = node->find(part);
    node =
        entry != nullptr ? entry : &node->children.emplace_back(Node{.name = part, .place = place});
  }
  place_at(value, {source.place().file, source.place().line, node->place.key});
  value.name = path.back();
  *node = std::move(value);
}

Node Draft::vector_of(const Formulas& formulas, const Entry& source) const {
  if (dimension == 2 && !formulas[2].empty())
    source.refuse_feature("a component along z on a 2D mesh", "extrude the mesh, or make it zero");
  std::vector<Node> items;
  for (const std::string& formula : std::span(formulas).first(dimension)) {
    items.push_back(expression_of(formula));
  }
  return list_of(std::move(items));
}

Node Draft::vector_of(const Triple& numbers, const Entry& source) const {
  Formulas formulas;
  for (int axis = 0; axis < 3; ++axis) add_term(formulas[axis], numbers[axis]);
  return vector_of(formulas, source);
}

void Draft::warn(const Entry& source, const std::string& text) {
  warnings.push_back(prefix_for(source.place()) + text);
}

std::optional<fs::path> Draft::existing_file(const std::string& key, const Communicator& ranks) {
  const Node* node = find(is_wished(key) ? wishes : tree, key);
  if (node == nullptr) return std::nullopt;
  const expression::Scope no_names;
  fs::path path = input::Value(*node, no_names).path();
  if (std::error_code ignored; !ranks.any(!fs::is_regular_file(path, ignored))) return path;
  needs.push_back({{key}, fmt::format("there is no file '{}'", path.string()), "PATH"});
  return std::nullopt;
}

void Draft::look_at_mesh(const Communicator& ranks) {
  if (!existing_file("mesh.file", ranks)) return;

  Draft outline{.body = body, .tree = {.children = {*find(tree, "mesh")}}};
  if (const Node* regions = tree.find("region")) outline.tree.children.push_back(*regions);
  outline.set("mesh.order", value_of(2), body);
  for (const char* key : {"file", "extrude", "periodic", "surfaces"}) {
    const Node* wish = find(wishes, std::string("mesh.") + key);
    if (wish == nullptr) continue;
    std::vector<Node>& entries = outline.tree.children[0].children;
    std::erase_if(entries, [&](const Node& entry) { return entry.name == key; });
    entries.push_back(*wish);
  }
  input::Case mesh_case(std::move(outline.tree), mesh_keys());
  const Mesh mesh = lay_out_mesh(mesh_case, [](int, int) { return 0.0; }, ranks);
  dimension = mesh.dimension;
  boundaries = mesh.boundary_names;
  for (auto name = mesh.boundary_names.begin(); const FaceCount& faces : count_faces(mesh, ranks)) {
    if (faces.outer == 0) inner_labels.push_back(*name);
    ++name;
  }
}

Translation Draft::finish() {
  make_given_paths_absolute(tree);
  std::vector<std::string> unmet = list_unmet_needs(*this);
  return {std::move(tree), std::move(warnings), std::move(unmet)};
}

}  // namespace weft::incompressible::foreign
