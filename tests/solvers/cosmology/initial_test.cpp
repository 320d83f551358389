// The settings, and the parts of the initial conditions that need no universe.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <regex>

#include "formats/scratch.hpp"
#include "simulation/case/loop_options.hpp"
#include "solvers/cosmology/cosmology.hpp"
#include "solvers/cosmology/initial/noise.hpp"
#include "solvers/cosmology/initial/tiling.hpp"
#include "solvers/cosmology/initial/transfers.hpp"
#include "solvers/cosmology/linear/spline.hpp"
#include "support/gpu_compilers.hpp"
#include "support/idle_gpu.hpp"

namespace weft::cosmology {
namespace {

using testing::ElementsAre, testing::HasSubstr;

class SettingsFile : public ScratchTest {
 protected:
  // The text is on line 4 and below.
  input::Case load(const std::string& text, const std::vector<std::string>& changes = {}) {
    return load_whole("boxsize = 200\nNgrid = 24\ninitial redshift = 99\n" + text, changes);
  }
  input::Case load_whole(const std::string& text, const std::vector<std::string>& changes = {}) {
    const input::Keys solver{{"solver", input::Type::string}};
    return {import_settings(save("run.ini", text), changes),
            solver + loop_keys() + cosmology_keys()};
  }
  Settings read(const std::string& text, const std::vector<std::string>& changes = {}) {
    return read_settings(load(text, changes));
  }
};

class UniverseOnGpus : public SettingsFile {
 protected:
  void expect_compiles(const std::string& architecture, const std::vector<std::string>& changes,
                       bool on_rods = false) {
    input::Case input = load(
        "m_ncdm = 0.1\nT_cmb = 2.7\nOmega_cdm = 0.3\nPk redshifts = 0\nPk outputs = hij, delta\n"
        "snapshot redshifts = 0\nsnapshot outputs = Gadget2\ntracer factor = 2\nlightcone vertex = "
        "0, 0, 0\n"
        "lightcone outputs = Gadget2, phi",
        changes);
    const auto set_up = [&](Engine& engine) {
      cosmology_solver().make(input, engine)->set_initial_state();
    };
    std::vector<KernelRequest> kernels = kernels_asked_for(architecture, Survey::none, set_up);
    for (KernelRequest& kernel : kernels) {
      std::string& type = kernel.source.type;
      if (on_rods) type = std::regex_replace(type, std::regex("(, 24), 1\\b"), "$1, 5");
    }
    expect_compiles_for_gpus(kernels, architecture, Spills::forbidden);
  }
};

TEST_F(UniverseOnGpus, CompilesForNvidia) { expect_compiles("sm_90", {}); }

TEST_F(UniverseOnGpus, SlowlyCompilesForAmd) { expect_compiles("gfx90a", {}); }

TEST_F(UniverseOnGpus, SlowlyCompilesWithOtherMethods) {
  expect_compiles("sm_80", {"precision=single", "gravity theory=Newton", "gradient order=2"});
}

TEST_F(UniverseOnGpus, SlowlyCompilesOnRodsWithAPatchAndItsVelocity) {
  for (const char* architecture : {"sm_90", "gfx90a"})
    expect_compiles(architecture,
                    {"m_ncdm=", "IC generator=LTB", "Omega_k=-0.1", "Pk outputs=v, hij"}, true);
}

TEST_F(SettingsFile, HasGevolutionsDefaults) {
  const Settings settings = read("lightcone vertex = 0, 50, 100");
  EXPECT_EQ(settings.model.omega_cdm, 1);
  EXPECT_EQ(settings.model.omega_photons + settings.model.omega_massless, 0);
  EXPECT_TRUE(settings.method.relativistic && !settings.method.elliptic);
  EXPECT_EQ(settings.method.relaxation_redshift, 99);
  EXPECT_EQ(settings.method.move_limit, 24);
  EXPECT_EQ(settings.spectra.base + settings.snapshots.base + settings.hibernation.base,
            "pksnapshotrestart");
  const ConeSettings& cone = settings.cones.at(0);
  EXPECT_EQ(cone.base, "lightcone");
  EXPECT_THAT(cone.vertex, ElementsAre(0, 0.25, 0.5));
  EXPECT_EQ(cone.most_nside, 32);
  EXPECT_EQ(cone.covering, 6);
  EXPECT_EQ(cone.cosine_of_opening, -1);
}

TEST_F(SettingsFile, TakesOtherNamesAndFirstLetters) {
  const Settings settings = read(
      "h = .5\nomega_cdm = 0.05\nOmega_b = 4d-2\nT_cmb = 2.7\nN_eff = 2\nm_ncdm = 0.1, 0.2, 9\n"
      "N_ncdm = 2\ndeg_ncdm = 2\ngravity theory = Newtonian\nvector method = E\n"
      "baryon treatment = s\ntracer factor = 8, 0\nswitch B ncdm = 3\nPk redshifts = 0, 3, 1,\n"
      "Pk outputs = GW, D_s, hij, Pot, cross\nsnapshot outputs = gadget, multi-gadget, P\n"
      "Omega_fld = 0.5\nw0_fld = -0.9\nradiation treatment = ignore\nz_pk = 3\nz_pk = 4");
  const Model& model = settings.model;
  EXPECT_DOUBLE_EQ(model.omega_cdm, 0.2);
  EXPECT_EQ(model.omega_baryons, 0.04);
  EXPECT_NEAR(model.omega_massless / model.omega_photons, 2 * 0.22711, 1e-5);
  EXPECT_EQ(model.omega_fluid, 0.5);
  ASSERT_EQ(model.neutrinos.size(), 2);
  EXPECT_EQ(model.neutrinos[0].degeneracy - model.neutrinos[1].degeneracy, 1);
  EXPECT_TRUE(!settings.method.relativistic && settings.method.elliptic);
  EXPECT_EQ(settings.method.neutrino_switches.at(1).energy, 0);
  EXPECT_EQ(settings.method.neutrino_switches.at(1).momentum, 0.25);
  EXPECT_THAT(settings.tracer_factors, ElementsAre(8, 0, 1, 1));
  EXPECT_THAT(settings.spectra.redshifts, ElementsAre(3, 1, 0));
  EXPECT_THAT(settings.spectra.outputs, ElementsAre("hij", "delta", "psiN", "X-spectra"));
  EXPECT_THAT(settings.snapshots.outputs, ElementsAre("multi-Gadget2", "p"));
}

TEST_F(SettingsFile, KeysOfClassActOrAskForNothing) {
  const Settings settings = read(
      "Omega_cdm = 0.2\nOmega_b = 0.05\nA_s = 1e-9\nalpha_s = 0.01\nOmega_fld = 0.7\nwa_fld = 0.2\n"
      "YHe = BBN\nOmega_scf = 0.\nic = ad\ncvis2_ur = 0.333\ntau_reio = 0.05\nfluid treatment = c",
      {"Omega_m=0.3", "sigma8=0.7"});
  EXPECT_DOUBLE_EQ(settings.model.omega_cdm, 0.25);
  EXPECT_EQ(settings.model.wa, 0.2);
  EXPECT_EQ(settings.sigma8, 0.7);
  EXPECT_EQ(settings.primordial.running, 0.01);
  EXPECT_EQ(settings.method.linear.fluid, true);
  EXPECT_EQ(settings.method.linear.radiation, std::nullopt);
}

TEST_F(SettingsFile, KeysOfClassPassBesideTheTableThatTheyMade) {
  const Settings settings = read(
      "Tk file = a\nh = 0.7\nH0 = 70\nA_s = 1e-9\nsigma8 = 0.7\nOmega_cdm = 0.2\nOmega_m = 0.2\nic "
      "= cdi");
  EXPECT_EQ(settings.sigma8, std::nullopt);
}

constexpr const char* two_cones =
    "lightcone outputs = phi\nlightcone Nside = 8\nlightcone 0 vertex = 0, 0, 0\n"
    "lightcone 1 vertex = 2, 2, 2\nlightcone 1 outputs = B\nlightcone 1 direction = 90, 90\n"
    "lightcone 1 distance = 300, 100\n";

TEST_F(SettingsFile, NumberedConesInheritWhatTheyRecord) {
  const std::vector<ConeSettings> cones = read(two_cones).cones;
  ASSERT_EQ(cones.size(), 2);
  EXPECT_THAT(cones[0].outputs, ElementsAre("phi"));
  EXPECT_THAT(cones[1].outputs, ElementsAre("B"));
  EXPECT_EQ(cones[1].base, "lightcone1");
  EXPECT_EQ(cones[1].least_nside * cones[1].most_nside, 64);
  EXPECT_EQ(cones[1].direction[1], 1);
  EXPECT_EQ(cones[1].nearest, 0.5);
  EXPECT_EQ(cones[1].farthest, 1.5);
}

TEST_F(SettingsFile, TheCommandLineReplacesRemovesAndMends) {
  const input::Case input =
      load("Omega_cdm = 0.9\nOmega_smg = 0.1\nTk file = a\nhibernation wallclock limit = 90",
           {"omega_cdm=0.1", "h=0.5", "Omega_smg=0", "Tk file=", "Pk redshifts=3, 1",
            "time.steps=5", "output.checkpoint={every_steps=10}", "Ngrid=8", "Ngrid=12"});
  const Settings settings = read_settings(input);
  EXPECT_EQ(settings.model.omega_cdm, 0.4);
  EXPECT_EQ(settings.side, 12);
  EXPECT_THAT(settings.spectra.redshifts, ElementsAre(3, 1));
  EXPECT_FALSE(input["cosmology.Tk file"]);
  EXPECT_EQ(input["time.steps"].integer(), 5);
  EXPECT_EQ(input["time.wall_minutes"].real(), 1.5);
  EXPECT_EQ(input["output.checkpoint.every_steps"].integer(), 10);
}

TEST_F(SettingsFile, PathsArePrefixesFromItsFolder) {
  const input::Case input = load("output path = out/x_\nhibernation path = ../sleep/");
  EXPECT_EQ(named_output_folder(input), folder / "out");
  EXPECT_EQ(read_settings(input).spectra.base, "x_pk");
  EXPECT_EQ(read_settings(input).hibernation.base, folder / "../sleep/restart");
  EXPECT_EQ(named_output_folder(load("output path = x_")), "");
  EXPECT_EQ(read("output path = o/\nhibernation path = o/").hibernation.base, "restart");
}

TEST_F(SettingsFile, ItsTextReadsBackTheSame) {
  const std::string text = settings_text(
      load(std::string(two_cones) + "seed = 1\nA_s = 1.2345678901234e-9\ntemplate file = a, b\n"
                                    "legacy modes = y\nhibernation wallclock limit = 90"),
      {{"seed", ""}, {"cycle", "3"}});
  EXPECT_THAT(text, HasSubstr(fmt::format("template file = {0}/a, {0}/b\n", folder.string())));
  EXPECT_THAT(text, HasSubstr("A_s = 1.2345678901234e-09\n"));
  EXPECT_THAT(text, HasSubstr("lightcone 1 distance = 300, 100\n"));
  EXPECT_THAT(text, testing::Not(HasSubstr("seed")));
  EXPECT_EQ(settings_text(load_whole(text), {{"cycle", "3"}}), text);
}

TEST_F(SettingsFile, OfGevolutionsHibernationPointIsMended) {
  const std::string text =
      "# automatically generated settings for restart after hibernation\nboxsize = 200\n"
      "Ngrid = 8\ninitial redshift = 9\nIC generator = restart\nOmega_cdm = 0.3\nN_ncdm = 1\n"
      "m_cdm = 0.1\nlightcone vertex = 0.5, 0, 0\n";
  const Settings settings = read_settings(load_whole(text + "lightcone distance = 0.25, 1.5"));
  EXPECT_EQ(settings.model.neutrinos.at(0).mass, 0.1);
  EXPECT_EQ(settings.cones.at(0).vertex[0], 0.5);
  EXPECT_EQ(settings.cones.at(0).farthest, 1.5);
  EXPECT_EQ(read_settings(load_whole(text + "lightcone distance = 300")).cones.at(0).farthest, 1.5);
}

TEST_F(SettingsFile, MistakesAreNamedWithTheirLine) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"Courant factr = 3", "4: Courant factr: unknown key\n  fix: rename it to 'Courant factor'"},
      {"lightcone 2 vertx = 0", "rename it to 'lightcone 2 vertex'"},
      {"P_k_max_h/mpc = 3", "rename it to 'P_k_max_h/Mpc'"},
      {"Ngrid = 24", "4: Ngrid: line 2 gives this key too"},
      {"seed 4", "4: 'seed 4' is not KEY = VALUE"},
      {"seed =", "4: seed: the value is missing"},
      {"seed = 1.5", "4: seed: must be an integer"},
      {"h = 0,7", "4: h: must be one number"},
      {"h = 67", "4: h: 67 is out of range"},
      {"A_s = 2.1", "4: A_s: 2.1 is out of range"},
      {"A_s = nan", "4: A_s: 'nan' is not a number"},
      {"Pk redshifts = 3 1", "4: Pk redshifts: '3 1' is not a number"},
      {"gravity theory = nonsense", "4: gravity theory: \"nonsense\" is not among"},
      {"gravity theory = Galileon", "\"Galileon\" is not among"},
      {"legacy modes = nearly", "'nearly' is neither yes nor no"},
      {"Pk outputs = Gadget2", "4: Pk outputs: \"Gadget2\" is not among"},
      {"lightcone outputs = phi, velocity", "4: lightcone outputs: \"v\" is not among"},
      {"IC generator = prevolution", "does not support the generator prevolution"},
      {"IC generator = RELIC", "does not support the generator RELIC"},
      {"IC generator = L\nOmega_cdm = 0.3", "a patch must be closed"},
      {"Omega_smg = 0.7", "4: Omega_smg: weft does not support hi_class"},
      {"radiation treatment = CAMB", "4: radiation treatment: \"CAMB\" is not among"},
      {"h = 0.7\nH0 = 60", "5: H0: only CLASS reads this"},
      {"A_s = 2e-9\nsigma8 = 0.8", "5: sigma8: 'A_s' says the same"},
      {"Omega_b = 0.1\nOmega_m = 0.05", "5: Omega_m: the baryons and the massive neutrinos alone"},
      {"Omega_Lambda = 0.6", "4: Omega_Lambda: weft's linear theory does not hold"},
      {"ic = ad, cdi", "4: ic: weft's linear theory does not hold isocurvature"},
      {"ksi_ncdm = 0, 0.1", "4: ksi_ncdm: weft's linear theory does not hold"},
      {"ceff2_ur = 0.3", "4: ceff2_ur: weft's linear theory does not hold"},
      {"wa_fld = 0.2", "4: wa_fld: there is no dark energy"},
      {"N_ur = 4", "4: N_ur: neutrinos are counted against the photons"},
      {"H0 = 70", "4: H0: only CLASS reads this"},
      {"T_cmb = 2.7", "Omega_cdm: matter and radiation add up to"},
      {"Omega_b = 0.1\nomega_b = 0.02", "5: omega_b: 'Omega_b' says the same"},
      {"w0_fld = -0.9", "4: w0_fld: there is no dark energy"},
      {"N_ncdm = 2\nm_ncdm = 0.1", "4: N_ncdm: m_ncdm gives 1 of 2 masses"},
      {"m_ncdm = 0.1", "add T_cmb"},
      {"downgrade factor = 5", "4: downgrade factor: 5 does not divide"},
      {"lightcone vertex = 0, 0, 200", "4: lightcone vertex: 200 is outside the box"},
      {"lightcone 1 vertex = 0, 0, 0", "4: lightcone 1 vertex: cone 0 has no vertex"},
      {"lightcone 0 vertex = 0, 0", "4: lightcone 0 vertex: has 2 numbers"},
      {"lightcone Nside = 12", "12 is not a power of two"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(refusal([&] { read(mistake.first); }), HasSubstr(mistake.second));
  }
  EXPECT_THAT(refusal([&] { load_whole("Ngrid = 8"); }), HasSubstr("run.ini: boxsize: missing"));
  EXPECT_THAT(refusal([&] { load("", {"ngrid=8"}); }), HasSubstr("--set: ngrid: unknown key"));
}

TEST(Spline, IsNaturalAndOfFourthOrder) {
  const auto error_with = [](int intervals) {
    std::vector<double> x;
    std::vector<double> y;
    for (int i = 0; i <= intervals; ++i) {
      x.push_back(std::numbers::pi * std::pow(1. * i / intervals, 1.5));
      y.push_back(std::sin(x.back()));
    }
    const Spline spline(x, y);
    double error = 0;
    for (int i = 0; i <= 314; ++i) {
      error = std::max(error, std::abs(spline(0.01 * i) - std::sin(0.01 * i)));
    }
    return error;
  };
  EXPECT_LT(error_with(20), 1e-5);
  EXPECT_NEAR(std::log2(error_with(20) / error_with(40)), 4, 0.3);
}

// The power that a real field keeps in the plane n_x = 0, off the axis n_y = 0, and in the next.
std::array<double, 2> power_in_planes(const Noise& noise) {
  constexpr int most = 50;
  std::array<double, 2> power{};
  for (int z = -most; z < most; ++z) {
    for (int y = 1; y <= most; ++y) {
      std::array<std::complex<double>, 2> row;
      std::array<std::complex<double>, 2> opposite;
      noise.draw_row(y, z, row);
      noise.draw_row(-y, -z, opposite);
      power[0] += std::norm((row[0] + std::conj(opposite[0])) / 2.) / (4 * most * most);
      power[1] += std::norm(row[1]) / (4 * most * most);
    }
  }
  return power;
}

TEST(Noise, HasFullPowerInEveryPlaneUnlessItIsLegacy) {
  const auto near = [](double value) { return testing::DoubleNear(value, 0.05 * value); };
  EXPECT_THAT(power_in_planes({.seed = 3}), ElementsAre(near(1), near(1)));
  EXPECT_THAT(power_in_planes({.seed = 3, .legacy = true}), ElementsAre(near(0.5), near(1)));
}

TEST(Tiling, BothResponsesAgreeWhereEveryCellIsAlike) {
  for (const int tiles : {4, 8, 12}) {
    const Tiling lattice(4, tiles);
    const Stencil mean = lattice.mean_response(16);
    const Stencil corner = lattice.corner_response(16).value_or(Stencil{});
    for (int i = 0; i < 27; ++i) {
      EXPECT_NEAR(mean[i / 9][i / 3 % 3][i % 3], corner[i / 9][i / 3 % 3][i % 3], 1e-14);
    }
  }
  EXPECT_FALSE(Tiling(4, 1).corner_response(16));
}

// The comoving one, at k in h/Mpc.
double fitted_contrast(const Model& model, double redshift, double k) {
  const Transfers transfers = fitted_transfers({.model = model,
                                                .side = 256,
                                                .initial_redshift = redshift,
                                                .method = {.relativistic = false}});
  return -Spline(transfers.k, transfers.cdm.count)(k * model.boxsize);
}

Model planck() {
  constexpr double h = 0.67556;
  const double photons = omega_of_photons(2.7255, h);
  return {.boxsize = 1000,
          .h = h,
          .omega_cdm = 0.12038 / (h * h),
          .omega_baryons = 0.022032 / (h * h),
          .omega_photons = photons,
          .omega_massless = 3.046 * 0.22711 * photons};
}

TEST(FittingFormula, IsNearWhatClassGives) {
  for (const auto& [k, contrast] : {std::pair{0.01, 9.025},
                                    {0.02, 27.18},
                                    {0.05, 78.92},
                                    {0.1, 150.9},
                                    {0.2, 258.2},
                                    {1, 553.6}}) {
    EXPECT_NEAR(fitted_contrast(planck(), 100, k) / contrast, 1, 0.025) << k;
  }
}

TEST(FittingFormula, GrowsAsTheBackgroundDemands) {
  const auto growth = [](const Model& model) {
    return fitted_contrast(model, 0, 0.1) / fitted_contrast(model, 99, 0.1) / 100;
  };
  EXPECT_NEAR(growth({.boxsize = 1000}), 1, 1e-5);
  // The hypergeometric function 2F1(1/3, 1; 11/6; -7/3).
  EXPECT_NEAR(growth({.boxsize = 1000, .omega_cdm = 0.3}), 0.77898, 1e-5);
}

TEST(FittingFormula, LosesToNeutrinosWhatCambDoes) {
  Model model = planck();
  model.neutrinos = {{.mass = 0.1, .degeneracy = 3}};
  model.omega_cdm -= Background(model).omega_of(model.neutrinos[0]);
  model.omega_massless *= 0.00641 / 3.046;
  for (const auto& [k, ratio] : {std::pair{0.02, 1.0023}, {0.1, 0.9806}, {1, 0.9697}}) {
    EXPECT_NEAR(fitted_contrast(model, 100, k) / fitted_contrast(planck(), 100, k), ratio, 3e-3);
  }
}

// At k in h/Mpc, at redshift 100 and today.
std::vector<Mode> modes_of(const Model& model, double k) {
  const Background background(model);
  return Boltzmann(background, 1).follow(k * model.boxsize, std::array{1 / 101., 1.});
}

// The values here and below are those of CLASS 3.4, in the Newtonian gauge.
TEST(Boltzmann, GivesClassTransferFunctions) {
  for (const auto& [k, cdm, baryons, phi] : {std::array{0.005, -3.6566, -3.6351, 0.42403},
                                             {0.02, -28.578, -24.651, 0.27686},
                                             {0.05, -83.788, -54.117, 0.12798},
                                             {0.1, -159.95, -101.9, 0.061172},
                                             {0.2, -269.01, -201.21, 0.026209},
                                             {2, -732.21, -520.7, 0.00070921}}) {
    const std::vector<Mode> modes = modes_of(planck(), k);
    EXPECT_NEAR(modes[0].cdm.contrast / cdm, 1, 3e-3) << k;
    EXPECT_NEAR(modes[0].baryons.contrast / baryons, 1, 4e-3) << k;
    EXPECT_NEAR(modes[1].phi / phi, 1, 3e-3) << k;
  }
}

// Without CLASS's fluid approximation, which is wrong by up to 2.7 times for these.
TEST(Boltzmann, GivesClassNeutrinos) {
  Model model = planck();
  model.neutrinos = {{.mass = 0.1, .degeneracy = 3}};
  model.omega_massless *= 0.00641 / 3.046;
  const double density = Background(model).density_of(model.neutrinos[0], 1);
  for (const auto& [k, cdm, neutrinos] :
       {std::array{0.005, -201.44, -181.91}, {0.05, -5851.7, -1981.2}, {0.5, -30697, -549.32}}) {
    const Mode today = modes_of(model, k)[1];
    EXPECT_NEAR(today.cdm.contrast / cdm, 1, 2e-3) << k;
    EXPECT_NEAR(today.parts[first_neutrino_part].energy / density / neutrinos, 1, 5e-3) << k;
  }
}

TEST(Boltzmann, DarkEnergyCrossesMinusOne) {
  Model model = planck();
  model.omega_fluid = 0.68;
  model.w0 = -0.8;
  model.wa = -0.5;
  EXPECT_NEAR(modes_of(model, 0.005)[1].phi / 0.41899, 1, 2e-3);
  // Beyond the horizon it must stay adiabatic.
  const Mode far = modes_of(model, 1e-5)[1];
  EXPECT_NEAR(far.parts[fluid_part].energy / far.parts[fluid_part].enthalpy / far.cdm.contrast, 1,
              0.01);
}

}  // namespace
}  // namespace weft::cosmology
