#include "solvers/cosmology/settings/class_keys.hpp"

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

// The parameters and precision settings of CLASS 2.7, 2.9 and 3.3, but for those that weft reads.
constexpr const char* class_names =
    "100*theta_s,A_L,Alpha_inf hyrec file,DM_annihilation_cross_section,DM_annihilation_efficiency,"
    "DM_annihilation_f_halo,DM_annihilation_fraction,DM_annihilation_mass,"
    "DM_annihilation_variation,DM_annihilation_z,DM_annihilation_z_halo,DM_annihilation_zmax,"
    "DM_annihilation_zmin,DM_decay_Gamma,DM_decay_fraction,Gamma_0_nadm,Gamma_dcdm,H0,"
    "HMcode_version,HSR_0,HSR_1,HSR_2,HSR_3,HSR_4,H_0,H_1,H_2,H_3,H_4,M_nfsm_threshold,Maximum q,"
    "Maximum_q,N_dg,N_idr,N_star,Nbody gauge transfer functions,Neff,Number of momentum bins,"
    "Omega0_cdm_min_synchronous,Omega_EDE,Omega_Lambda,Omega_dcdmdr,Omega_idm,Omega_idm_dr,"
    "Omega_ini_dcdm,Omega_ncdm,Omega_scf,PBH_accretion_ADAF_delta,PBH_accretion_eigenvalue,"
    "PBH_accretion_fraction,PBH_accretion_mass,PBH_accretion_recipe,"
    "PBH_accretion_relative_velocities,PBH_evaporation_fraction,PBH_evaporation_mass,PSR_0,PSR_1,"
    "PSR_2,PSR_3,PSR_4,P_k_ini type,P_k_max_1/Mpc,P_k_max_h/Mpc,P_{II}^1,P_{II}^2,P_{RI}^1,"
    "P_{RR}^1,P_{RR}^2,Pk_ini_type,Quadrature strategy,R_0,R_1,R_2,R_3,R_4,R_inf hyrec file,S8,V_0,"
    "V_1,V_2,V_3,V_4,Vparam0,Vparam1,Vparam2,Vparam3,Vparam4,a_dark,a_idm_dr,"
    "a_ini_over_a_today_default,a_today,accurate_lensing,ainit_for_growtab,alpha_ad_bi,"
    "alpha_ad_cdi,alpha_ad_nid,alpha_ad_niv,alpha_bi,alpha_bi_ad,alpha_bi_cdi,alpha_bi_nid,"
    "alpha_bi_niv,alpha_cdi,alpha_cdi_ad,alpha_cdi_bi,alpha_cdi_nid,alpha_cdi_niv,alpha_dark,"
    "alpha_idm_dr,alpha_nid,alpha_nid_ad,alpha_nid_bi,alpha_nid_cdi,alpha_nid_niv,alpha_niv,"
    "alpha_niv_ad,alpha_niv_bi,alpha_niv_cdi,alpha_niv_nid,alpha_t,amax_for_growtab,"
    "analytic_nowiggle,annihilation,annihilation_f_halo,annihilation_variation,annihilation_z,"
    "annihilation_z_halo,annihilation_zmax,annihilation_zmin,attractor_ic_scf,b_dark,b_idr,"
    "back_integration_stepsize,background_Nloga,background_evolver,background_integration_stepsize,"
    "background_verbose,base_path,bbn_alpha_sensitivity,beta_dark,beta_idr,bias,binned_reio_num,"
    "binned_reio_step_sharpness,binned_reio_xe,binned_reio_z,c_ad_bi,c_ad_cdi,c_ad_nid,c_ad_niv,"
    "c_bi_ad,c_bi_cdi,c_bi_nid,c_bi_niv,c_cdi_ad,c_cdi_bi,c_cdi_nid,c_cdi_niv,"
    "c_gamma_k_H_square_max,c_gamma_over_c_fld,c_min,c_nid_ad,c_nid_bi,c_nid_cdi,c_nid_niv,"
    "c_niv_ad,c_niv_bi,c_niv_cdi,c_niv_nid,ceff2_ur,chi_file,chi_type,chi_z_Galli,command,"
    "compute damping scale,compute_damping_scale,cross_idm_b,cross_idm_g,curvature_ini,custom1,"
    "custom10,custom2,custom3,custom4,custom5,custom6,custom7,custom8,custom9,cvis2_ur,"
    "dNdz_evolution,dNdz_selection,decay,delta_l_max,distortions_verbose,early/late isw redshift,"
    "early_late_isw_redshift,entropy_ini,eta_0,evolver,extra metric transfer functions,"
    "extra_metric_transfer_functions,extrapolation_method,f_bi,f_cdi,f_eff,f_eff_file,f_eff_type,"
    "f_idm,f_idm_dr,f_nid,f_niv,feedback model,feedback_model,fluid_equation_of_state,format,"
    "fourier_verbose,full_potential,gauge,get_perturbations_in_current_gauge,gw_ini,"
    "halofit_k_per_decade,halofit_min_k_max,halofit_min_k_nonlinear,halofit_sigma_precision,"
    "halofit_tol_sigma,harmonic_verbose,headers,helium_fullreio_redshift,helium_fullreio_width,"
    "hmcode version,hmcode_max_k_extra,hmcode_min_k_max,hmcode_tol_sigma,hmcode_version,"
    "hyper_flat_approximation_nu,hyper_nu_sampling_step,hyper_phi_min_abs,"
    "hyper_sampling_curved_high_nu,hyper_sampling_curved_low_nu,hyper_sampling_flat,hyper_x_min,"
    "hyper_x_tol,hyrec_path,hyrec_verbose,ic,idm_dr_tight_coupling_trigger_tau_c_over_tau_h,"
    "idm_dr_tight_coupling_trigger_tau_c_over_tau_k,idm_soundspeed,idmdr_boost_k_per_decade_for_pk,"
    "idr_nature,idr_streaming_approximation,idr_streaming_trigger_tau_c_over_tau,"
    "idr_streaming_trigger_tau_over_tau_k,include_SZ_effect,inflation_behavior,input_verbose,k1,k2,"
    "k_bao_center,k_bao_width,k_max_acc_diss,k_max_for_pk_sigma8_max,k_max_for_pk_sigma8_min,"
    "k_max_limber_over_l_max_scalars,k_max_tau0_over_l_max,k_min_acc_diss,k_min_tau0,"
    "k_output_values,k_per_decade_for_bao,k_per_decade_for_pk,k_per_decade_primordial,"
    "k_scalar_bao_center,k_scalar_bao_width,k_scalar_k_per_decade_for_bao,"
    "k_scalar_k_per_decade_for_pk,k_scalar_max_tau0_over_l_max,k_scalar_min_tau0,k_scalar_step_sub,"
    "k_scalar_step_super,k_scalar_step_transition,k_step_sub,k_step_super,k_step_super_reduction,"
    "k_step_trans,k_step_trans_scalars,k_step_trans_tensors,k_step_transition,ksi_ncdm,l_linstep,"
    "l_logstep,l_max_dr,l_max_g,l_max_g_ten,l_max_idr,l_max_lss,l_max_ncdm,l_max_pol_g,"
    "l_max_pol_g_ten,l_max_scalars,l_max_tensors,l_max_ur,l_max_vectors,l_switch_limber,"
    "l_switch_limber_for_cl_density_over_z,l_switch_limber_for_nc_local_over_z,"
    "l_switch_limber_for_nc_los_over_z,lcmb_pivot,lcmb_rescale,lcmb_tilt,lensing,lensing_verbose,"
    "ln10^{10}A_s,ln_A_s_1e10,ln_aH_ratio,log10T_heat_hmcode,m_dm,m_idm,many_tanh_num,"
    "many_tanh_width,many_tanh_xe,many_tanh_z,matter_source_in_current_gauge,mmax_for_p1h_integral,"
    "mmin_for_p1h_integral,modes,n_ad_bi,n_ad_cdi,n_ad_nid,n_ad_niv,n_bi,n_bi_ad,n_bi_cdi,n_bi_nid,"
    "n_bi_niv,n_cdi,n_cdi_ad,n_cdi_bi,n_cdi_nid,n_cdi_niv,n_hmcode_tables,n_index_idm_b,"
    "n_index_idm_dr,n_index_idm_g,n_nid,n_nid_ad,n_nid_bi,n_nid_cdi,n_nid_niv,n_niv,n_niv_ad,"
    "n_niv_bi,n_niv_cdi,n_niv_nid,n_t,nbody_gauge_transfer_functions,ncdm_N_momentum_bins,"
    "ncdm_fluid_approximation,ncdm_fluid_trigger_tau_over_tau_k,ncdm_maximum_q,ncdm_psd_filenames,"
    "ncdm_psd_parameters,ncdm_quadrature_strategy,neglect_CMB_sources_below_visibility,nindex_dark,"
    "nindex_idm_dr,nk_wiggle,non linear,non_diagonal,non_linear,noninjection_Nk_acc_diss,"
    "noninjection_Nz_log,nonlinear_min_k_max,nonlinear_verbose,nsteps_for_p1h_integral,"
    "num_mu_minus_lmax,number count contributions,number_count_contributions,numerical_nowiggle,"
    "omega_dcdmdr,omega_idm,omega_idm_dr,omega_ini_dcdm,omega_ncdm,on the spot,output,"
    "output_verbose,overwrite_root,perturb_integration_stepsize,perturb_sampling_stepsize,"
    "perturbations_integration_stepsize,perturbations_sampling_boost_above_age_fraction,"
    "perturbations_sampling_stepsize,perturbations_verbose,perturbed recombination,"
    "perturbed_recombination,phi_end,pk_eq,pk_eq_Nzlog,pk_eq_tol,pk_eq_z_max,pk_only_cdm_bar,"
    "potential,primordial_P_k_max_1/Mpc,primordial_P_k_max_h/Mpc,primordial_black_hole_Nz,"
    "primordial_inflation_aH_ini_target,primordial_inflation_attractor_maxit,"
    "primordial_inflation_attractor_precision_initial,"
    "primordial_inflation_attractor_precision_pivot,primordial_inflation_bg_stepsize,"
    "primordial_inflation_end_dphi,primordial_inflation_end_logstep,"
    "primordial_inflation_extra_efolds,primordial_inflation_phi_ini_maxit,"
    "primordial_inflation_pt_stepsize,primordial_inflation_ratio_max,"
    "primordial_inflation_ratio_min,primordial_inflation_small_epsilon,"
    "primordial_inflation_small_epsilon_tol,primordial_inflation_tol_curvature,"
    "primordial_inflation_tol_integration,primordial_verbose,q_linstep,q_linstep_trans,"
    "q_logstep_limber,q_logstep_open,q_logstep_spline,q_logstep_trans,q_logstep_trapzd,"
    "q_numstep_transition,r,radiation_streaming_approximation,"
    "radiation_streaming_trigger_tau_c_over_tau,radiation_streaming_trigger_tau_over_tau_k,"
    "recfast_AGauss1,recfast_AGauss2,recfast_H_frac,recfast_Heswitch,recfast_Hswitch,recfast_Nz0,"
    "recfast_delta_fudge_H,recfast_delta_z_He_1,recfast_delta_z_He_2,recfast_delta_z_He_3,"
    "recfast_delta_z_early_H_recombination,recfast_delta_z_full_H_recombination,"
    "recfast_delta_z_reio,recfast_fudge_H,recfast_fudge_He,recfast_photoion_dependence,"
    "recfast_wGauss1,recfast_wGauss2,recfast_x_H0_trigger,recfast_x_H0_trigger2,"
    "recfast_x_H0_trigger_delta,recfast_x_He0_trigger,recfast_x_He0_trigger2,"
    "recfast_x_He0_trigger_delta,recfast_zGauss1,recfast_zGauss2,recfast_z_He_1,recfast_z_He_2,"
    "recfast_z_He_3,recfast_z_early_H_recombination,recfast_z_full_H_recombination,"
    "recfast_z_initial,recfast_z_switch_late,recombination,reio_inter_num,reio_inter_xe,"
    "reio_inter_z,reio_parametrization,reionization_exponent,reionization_optical_depth_tol,"
    "reionization_sampling,reionization_start_factor,reionization_width,reionization_z_start_max,"
    "rmax_for_sigtab,rmin_for_sigtab,root,sBBN file,sBBN_file,s_bias,safe_phi_scf,scf_parameters,"
    "scf_shooting_parameter,scf_tuning_index,sd_PCA_size,sd_add_mu,sd_add_y,sd_branching_approx,"
    "sd_detector_bin_number,sd_detector_delta_Ic,sd_detector_file,sd_detector_name,"
    "sd_detector_nu_delta,sd_detector_nu_max,sd_detector_nu_min,sd_external_path,"
    "sd_include_g_distortion,sd_only_exotic,sd_reio_type,sd_x_max,sd_x_min,sd_x_size,sd_z_max,"
    "sd_z_min,sd_z_size,selection,selection_bias,selection_cut_at_sigma,"
    "selection_magnification_bias,selection_mean,selection_sampling,selection_sampling_bessel,"
    "selection_sampling_bessel_los,selection_tophat_edge,selection_width,sigma_k_per_decade,"
    "special iso,special_iso,spectra_verbose,start_large_k_at_tau_h_over_tau_k,"
    "start_small_k_at_tau_c_over_tau_h,start_sources_at_tau_c_over_tau_h,stat_f_idr,tau_dcdm,"
    "tau_reio,temperature contributions,temperature_contributions,tensor method,tensor_method,"
    "thermo_Nz_lin,thermo_Nz_log,thermo_evolver,thermo_integration_stepsize,"
    "thermo_rate_smoothing_radius,thermo_z_initial,thermo_z_initial_if_idm,thermo_z_linear,"
    "thermodynamics_verbose,theta_s_100,tight_coupling_approximation,"
    "tight_coupling_trigger_tau_c_over_tau_R_idm_b,tight_coupling_trigger_tau_c_over_tau_dmu_idm_g,"
    "tight_coupling_trigger_tau_c_over_tau_h,tight_coupling_trigger_tau_c_over_tau_k,tol_M_ncdm,"
    "tol_background_integration,tol_fraction_accuracy,tol_gauss_legendre,tol_initial_Omega_r,"
    "tol_ncdm,tol_ncdm_bg,tol_ncdm_initial_w,tol_ncdm_newtonian,tol_ncdm_synchronous,"
    "tol_perturb_integration,tol_perturbations_integration,tol_sd_detector,tol_shooting_deltaF,"
    "tol_shooting_deltax,tol_shooting_deltax_rel,tol_tau_approx,tol_tau_eq,tol_thermo_integration,"
    "transfer_neglect_delta_k_S_e,transfer_neglect_delta_k_S_t0,transfer_neglect_delta_k_S_t1,"
    "transfer_neglect_delta_k_S_t2,transfer_neglect_delta_k_T_b,transfer_neglect_delta_k_T_e,"
    "transfer_neglect_delta_k_T_t2,transfer_neglect_delta_k_V_b,transfer_neglect_delta_k_V_e,"
    "transfer_neglect_delta_k_V_t1,transfer_neglect_delta_k_V_t2,transfer_neglect_late_source,"
    "transfer_verbose,two_photon_tables hyrec file,u_idm_g,ur_fluid_approximation,"
    "ur_fluid_trigger_tau_over_tau_k,use_ncdm_psd_files,use_ppf,varying_alpha,"
    "varying_fundamental_constants,varying_me,varying_transition_redshift,want_lcmb_full_limber,"
    "write background,write distortions,write exotic injection,write noninjection,write parameters,"
    "write primordial,write thermodynamics,write warnings,write_background,write_distortions,"
    "write_exotic_injection,write_noninjection,write_parameters,write_primordial,"
    "write_thermodynamics,write_warnings,xi_idr,z_end_reco_test,z_infinity,z_max_pk,z_pk,z_reio,"
    "z_start_chi_approx,z_wkb_acc_diss,|P_{RI}^2|,";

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
    {"Omega_Lambda", "",
     "another cosmological constant than the one that makes the densities add up to 1"},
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
  for (const auto& [their_keys, own_keys] : stand_ins) {
    for (const std::string& key : input::split_at_commas(their_keys)) {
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

std::vector<std::string> class_keys() { return input::split_at_commas(class_names); }

std::vector<std::string> keys_for_class_alone(const std::vector<IniEntry>& entries) {
  std::vector<std::string> keys;
  if (find_any(entries, table_keys) == nullptr) return keys;
  for (const auto& [their_keys, own_keys] : read_by_both) {
    const IniEntry* entry = find_any(entries, their_keys);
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
