#include "solvers/cosmology/settings/class_physics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "base/text.hpp"
#include "solvers/cosmology/settings/dialect.hpp"

namespace weft::cosmology {
namespace {

using input::IniEntry;

constexpr std::string_view table_keys = "Tk file, mPk file, particle file";

struct StandIn {
  std::string_view class_keys;
  std::string_view own_keys;
};

constexpr std::array<StandIn, 2> read_by_both{
    {{"sigma8", "A_s"}, {"Omega_m, omega_m", "Omega_cdm, omega_cdm"}}};

constexpr std::array<StandIn, 4> stand_ins{{
    {"H0, 100*theta_s, theta_s_100", "h"},
    {"Omega_ncdm, omega_ncdm", "m_ncdm"},
    {"Neff", "N_ur, N_eff, Omega_ur, omega_ur"},
    {"S8, ln10^{10}A_s, ln_A_s_1e10", "A_s, sigma8, mPk file, particle file"},
}};

struct Extension {
  std::string_view keys;
  std::string_view plain;  // The value that asks for nothing.
  std::string_view physics;
};

constexpr std::array<Extension, 16> extensions{{
    {"Omega_Lambda", "", "another cosmological constant than the one that makes space flat"},
    {"Omega_scf, Omega_EDE", "0", "this dark energy"},
    {"fluid_equation_of_state", "CLP", "this dark energy"},
    {"Omega_dcdmdr, omega_dcdmdr, Omega_ini_dcdm, omega_ini_dcdm, Gamma_dcdm, tau_dcdm", "0",
     "decaying dark matter"},
    {"Omega_idm, omega_idm, f_idm, Omega_idm_dr, omega_idm_dr, f_idm_dr, a_idm_dr, a_dark, "
     "Gamma_0_nadm, cross_idm_b, cross_idm_g, u_idm_g",
     "0", "interacting dark matter"},
    {"N_idr, N_dg, xi_idr", "0", "interacting dark radiation"},
    {"ceff2_ur, cvis2_ur", "0.3333", "interacting neutrinos"},
    {"ksi_ncdm, use_ncdm_psd_files", "0", "other distributions of neutrinos"},
    {"annihilation, decay, DM_annihilation_efficiency, DM_annihilation_cross_section, "
     "DM_decay_fraction, PBH_accretion_fraction, PBH_evaporation_fraction",
     "0", "exotic heating of the gas"},
    {"varying_fundamental_constants", "none", "varying constants"},
    {"varying_alpha, varying_me", "1", "varying constants"},
    {"a_today, curvature_ini", "1", "other normalisations"},
    {"P_k_ini type, Pk_ini_type", "analytic_Pk",
     "other primordial spectra than A_s, n_s and alpha_s give"},
    {"ic", "ad", "isocurvature"},
    {"special iso, special_iso", "", "isocurvature"},
    {"modes", "s", "primordial vectors and tensors"},
}};

bool is_plain(const std::string& value, std::string_view plain) {
  const std::optional<double> expected = number_in(plain);
  return std::ranges::all_of(input::split_at_commas(value), [&](const std::string& item) {
    const std::optional<double> number = number_in(item);
    return number && expected ? std::abs(*number - *expected) <= 2e-3 * *expected : item == plain;
  });
}

void refuse_stand_ins(const std::vector<IniEntry>& entries, bool has_table) {
  for (const auto& [class_keys, own_keys] : stand_ins) {
    for (const std::string& key : input::split_at_commas(class_keys)) {
      const IniEntry* entry = find_any(entries, key);
      if (entry == nullptr || (has_table && find_any(entries, own_keys) != nullptr)) continue;
      if (key.ends_with("_ncdm") && is_plain(entry->value, "0")) continue;
      const std::string own = input::split_at_commas(own_keys).front();
      throw InputError(entry->place,
                       fmt::format("only CLASS reads this, so it would not change '{}'", own),
                       fmt::format("give '{}' instead", own));
    }
  }
}

}  // namespace

std::vector<std::string> keys_for_class_alone(const std::vector<IniEntry>& entries) {
  std::vector<std::string> keys;
  if (find_any(entries, table_keys) == nullptr) return keys;
  for (const auto& [class_keys, own_keys] : read_by_both) {
    const IniEntry* entry = find_any(entries, class_keys);
    if (entry != nullptr && entry->origin == input::Origin::file &&
        find_any(entries, own_keys) != nullptr)
      keys.push_back(entry->place.key);
  }
  return keys;
}

void refuse_class_physics(const std::vector<IniEntry>& entries) {
  const bool has_table = find_any(entries, table_keys) != nullptr;
  refuse_stand_ins(entries, has_table);
  if (has_table) return;
  for (const auto& [keys, plain, physics] : extensions) {
    const std::vector<std::string> names = input::split_at_commas(keys);
    for (const IniEntry& entry : entries) {
      if (std::ranges::count(names, entry.place.key) == 0 || is_plain(entry.value, plain)) continue;
      throw InputError(entry.place, fmt::format("weft's linear theory does not hold {}", physics),
                       "remove the key, or have CLASS write a 'Tk file' with it");
    }
  }
}

}  // namespace weft::cosmology
