// What a .rea file of Nek5000's says besides its mesh.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/errors.hpp"

namespace weft::nek {

struct ReaSettings {
  template <class T>
  struct Line {
    T value{};
    Place place;
  };
  struct Switch {
    std::string name;  // In lower case, such as "ifflow".
    std::vector<bool> values;
    Place place;
  };

  // Counts from 1, and is zero if the file has fewer.
  [[nodiscard]] Line<double> parameter(std::size_t number) const;
  // Of a line with several values, the one at `index`.
  [[nodiscard]] bool is_on(const std::string& name, std::size_t index = 0) const;
  [[nodiscard]] bool is_axisymmetric() const { return dimension == 2 && is_on("ifaxis"); }

  std::string file;
  int dimension = 0;
  std::vector<Line<double>> parameters;
  std::vector<Line<double>> scalar_conductivities;
  std::vector<Line<double>> scalar_capacities;
  std::vector<Switch> switches;
  bool has_own_mesh = true;  // Or else it is in the .re2 file of the same name.
  // For the velocity, the temperature and each further scalar, its block of conditions or 0.
  std::vector<int> blocks;
  std::vector<Line<std::string>> restarts;
  Line<bool> has_property_packets;
};

ReaSettings read_rea_settings(const std::filesystem::path& path);

// Whether it is a .rea file that says so.
bool is_axisymmetric_rea(const std::filesystem::path& path);

}  // namespace weft::nek
