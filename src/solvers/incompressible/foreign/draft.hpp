// The weft case that another program's case is becoming.
#pragma once

#include <filesystem>
#include <optional>

#include "simulation/solver_kind.hpp"
#include "solvers/incompressible/foreign/entry.hpp"

namespace weft::incompressible::foreign {

// An expression for each of x, y and z. An empty one is zero.
using Formulas = std::array<std::string, 3>;

// Something that a case leaves to its user's code, or to a file that is not there.
struct Need {
  std::vector<std::string> keys;  // Giving any of these meets it. The first is suggested.
  std::string reason;
  std::string sample = "...";
};

input::Node value_of(double number);
input::Node value_of(const std::string& text);
input::Node flag_of(bool flag);
input::Node list_of(std::vector<input::Node> items);
// A number, if that is all it is.
input::Node expression_of(const std::string& formula);

// Leaves out a term of zero, and a factor of one.
void add_term(std::string& sum, double factor, const std::string& term = "");

// By its dotted key, or null.
const input::Node* find(const input::Node& root, const std::string& key);

struct Draft {
  [[nodiscard]] bool is_wished(const std::string& key) const {
    return find(wishes, key) != nullptr;
  }
  // `key` is dotted, and `name`, if given, follows it as it is. Messages will point to `source`.
  void set(const std::string& key, input::Node value, const Entry& source,
           const std::string& name = "");
  // In 2D the third must be zero.
  [[nodiscard]] input::Node vector_of(const Formulas& formulas, const Entry& source) const;
  [[nodiscard]] input::Node vector_of(const Triple& numbers, const Entry& source) const;
  void warn(const Entry& source, const std::string& text);

  // Collective. The file that a key names in the end, if it is there. If not, the key becomes a
  // need.
  std::optional<std::filesystem::path> existing_file(const std::string& key,
                                                     const Communicator& ranks);
  // Collective. Finds the dimension and the boundaries, if the mesh is there.
  void look_at_mesh(const Communicator& ranks);
  // The last step, once the settings have been applied to the tree.
  Translation finish();

  Entry body;
  input::Node wishes;  // What --set says.
  input::Node tree;
  std::vector<Need> needs;
  std::vector<std::string> warnings;

  int dimension = 3;
  std::optional<std::vector<std::string>> boundaries;  // If the mesh is there.
  std::vector<std::string> inner_labels;               // Those of them that lie wholly inside it.
  double density = 1;
  std::vector<std::string> scalars;
};

}  // namespace weft::incompressible::foreign
