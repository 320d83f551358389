// The sections and keys of a .par file, and the forms that their values take.
#pragma once

#include <filesystem>

#include "formats/nek/rea.hpp"
#include "solvers/incompressible/foreign/entry.hpp"

namespace weft::incompressible::nek5000 {

using foreign::Entry;

// A table of strings for each section. Names are in lower case, and [FLUID VELOCITY] and
// [FLUID PRESSURE] lose their first word.
input::Node read_par(const std::filesystem::path& file);
// The .par file that would mean the same to Nek5000.
input::Node parameters_of(const nek::ReaSettings& rea);

// Without spaces, quotes and capitals. Empty if it is absent.
std::string word_of(const Entry& entry);
// Of those given, or else an InputError. `otherwise` is for an absent one.
std::string choice_of(const Entry& entry, const std::vector<std::string>& choices,
                      const std::string& otherwise);
bool is_yes(const Entry& entry, bool otherwise = false);
// nekRS takes formulas, such as 1/sqrt(7e8).
double number_of(const Entry& entry, const std::string& text);
inline double number_of(const Entry& entry) { return number_of(entry, entry.text()); }
// One that is negative stands for its reciprocal, such as a Reynolds number.
double diffusion_of(const Entry& entry);
// What lies between commas.
std::vector<std::string> items_of(const Entry& entry);

// As in `hpfrt + nModes=1 + scalingCoeff=10`. A part whose name is not known is an InputError.
using Options = std::map<std::string, std::string>;
Options options_of(const Entry& entry, const std::vector<std::string>& known);

}  // namespace weft::incompressible::nek5000
