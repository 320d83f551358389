// Ways of reading the table [cosmology] that several files share.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "solvers/cosmology/settings.hpp"

namespace weft::cosmology {

// Of this key and those that say the same thing, the one that is given; else this one, absent.
input::Value key_or_synonym(const input::Value& table, const std::string& name);
// Whether the file's key gives way to such a one from --set.
bool is_displaced(const input::Value& table, const input::Value& key);

// Of a list with an item for each species, whose last one repeats. It must not be empty.
template <class T>
const T& for_species(const std::vector<T>& items, std::size_t species) {
  return items[std::min(species, items.size() - 1)];
}

// Whether baryons have particles of their own.
bool samples_baryons(const input::Value& table);

// The settings hold the case's model and its start. With a patch, this puts those of the flat
// universe in their place.
void read_curvature(Settings& settings, const input::Value& table);

// The settings hold the box and the method. Each cone's base begins with `base`.
std::vector<ConeSettings> read_cones(const input::Value& table, const Settings& settings,
                                     const std::string& base);

// A list of outputs, which may be absent, with each name once.
std::vector<std::string> read_outputs(const input::Value& list);

}  // namespace weft::cosmology
