#include "solvers/cosmology/settings.hpp"

namespace weft::cosmology {
namespace {

using input::above, input::at_least, input::between, input::one_of;
using input::Key, input::Keys, input::no_default, input::required, input::Type;

Keys start_keys() {
  return {
      {"IC generator", Type::choice,
       "Draws the universe from a seed, with `LTB` as a curved patch, or reads it from files",
       "basic", one_of({"basic", "read from disk", "restart", "LTB"})},
      {"LTB radius", Type::real,
       "Of the curved patch, in Mpc/h; half the box less 1.5 cells by default", no_default,
       at_least(0)},
      {"template file", Type::strings,
       "For each species, a Gadget-2 file of evenly spread particles; else a lattice of 4³"},
      {"tiling factor", Type::integers,
       "For each species, templates along an edge: 1, or with no file a particle for each cell",
       no_default, between(0, 65536)},
      {"Tk file", Type::path,
       "CLASS's transfer functions at the initial redshift; else weft computes them"},
      {"mPk file", Type::path,
       "The matter power spectrum, there or at its header's redshift, in place of `Tk file`"},
      {"baryon treatment", Type::choice, "How baryons start; `blend` by default", no_default,
       one_of({"ignore", "sample", "blend", "hybrid"})},
      {"seed", Type::integer, "Of the random numbers", "0", between(-2147483648., 4294967295.)},
      {"correct displacement", Type::boolean,
       "Allows for the template's pattern in the displacements", "false"},
      {"k-domain", Type::choice, "The shape that the initial modes fill", "cube",
       one_of({"cube", "sphere"})},
      {"legacy modes", Type::boolean,
       "As in gevolution, modes with k_x = 0 have half their power, and `switch delta_ncdm` holds "
       "whatever the noise",
       "false"},
      {"A_s", Type::real, "Amplitude of the primordial spectrum", "2.215e-9", between(0, 1)},
      {"sigma8", Type::real,
       "Today's linear contrast of matter in spheres of 8 Mpc/h, in place of `A_s`", no_default,
       between(0, 100)},
      {"n_s", Type::real, "The primordial spectrum's index", "0.9619", between(-10, 10)},
      {"alpha_s", Type::real, "Its running, d n_s / d ln k; 0 by default", no_default,
       between(-1, 1)},
      {"k_pivot", Type::real, "Its pivot, in 1/Mpc", "0.05", above(0)},
      {"particle file", Type::strings, "For each species, a Gadget-2 or HDF5 file to start from"},
      {"metric file", Type::strings, "φ to start from; of a hibernation point also χ and B"},
      {"restart redshift", Type::real, "Of the particle files, if not the initial redshift",
       no_default, above(-1)},
      {"cycle", Type::integer, "Of a hibernation point: the last one before it", no_default,
       at_least(0)},
      {"tau", Type::real, "Its conformal time, in boxes", no_default, at_least(0)},
      {"dtau", Type::real, "Its last step, in boxes", no_default, at_least(0)},
  };
}

Keys model_keys() {
  Keys keys{
      {"h",
       Type::real,
       "Hubble constant, over 100 km/s/Mpc",
       "0.67556",
       {.least = 0, .most = 10, .excludes_least = true}},
      {"T_cmb", Type::real, "Temperature of the photons, in K", no_default, at_least(0)},
      {"N_ur", Type::real, "Number of massless neutrinos; 3.046 by default", no_default,
       at_least(0)},
      {"N_eff", Type::real, "The same", no_default, at_least(0)},
      {"YHe", Type::real, "Helium's share of the baryons' mass; 0.245 by default", no_default,
       between(0, 0.9)},
  };
  for (const auto& [part, help] :
       {std::pair<std::string, std::string>{"cdm", "cold dark matter; 1"},
        {"m", "all matter, with massive neutrinos, in place of the cold; their sum"},
        {"b", "baryons; 0"},
        {"g", "photons, in place of `T_cmb`; 0"},
        {"ur", "massless neutrinos; from `N_ur`"},
        {"fld", "dark energy with w = w0 + wa (1 - a); 0"}}) {
    keys.push_back(
        {"Omega_" + part, Type::real, "Ω of " + help + " by default", no_default, between(0, 1)});
    keys.push_back({"omega_" + part, Type::real, "The same, times h²", no_default, at_least(0)});
  }
  return keys +
         Keys{
             {"Omega_k", Type::real,
              "Ω of the curvature, negative where space is closed; 0 by default", no_default,
              between(-1, 1)},
             {"w0_fld", Type::real, "w0", "-1"},
             {"wa_fld", Type::real, "wa", "0"},
             {"cs2_fld", Type::real, "The square of its speed of sound; 1 by default", no_default,
              at_least(0)},
             {"N_ncdm", Type::integer, "Number of massive neutrinos; by default, of masses",
              no_default, at_least(0)},
             {"m_ncdm", Type::reals, "Their masses, in eV", no_default, at_least(0)},
             {"T_ncdm", Type::reals, "Their temperatures over the photons'; 0.71611 by default",
              no_default, above(0)},
             {"deg_ncdm", Type::reals, "Their degeneracies; 1 by default", no_default, above(0)},
         };
}

Keys method_keys() {
  return {
      {"boxsize", Type::real, "Side of the box, in Mpc/h", required, above(0)},
      {"Ngrid", Type::integer, "Cells along it", required, between(4, 32768)},
      {"initial redshift", Type::real, "At which the run starts", required, above(-1)},
      {"Courant factor", Type::real, "Longest step, in the times that light takes to cross a cell",
       "1", above(0)},
      {"time step limit", Type::real, "Longest step, in Hubble times", "0.04", above(0)},
      {"move limit", Type::real,
       "Cells that a massive neutrino may cross in a sub-step; `Ngrid` by default", no_default,
       above(0)},
      {"relaxation redshift", Type::real, "Until which particles do not feel B", no_default,
       above(-1)},
      {"gravity theory", Type::choice, "General relativity, or Newton's", "GR",
       one_of({"GR", "Newton"})},
      {"vector method", Type::choice, "The equation for B", "parabolic",
       one_of({"parabolic", "elliptic"})},
      {"gradient order", Type::integer, "Of the differences that give the force", "1",
       between(1, 2)},
      {"precision", Type::choice, "Of particles and fields", "double",
       one_of({"double", "single"})},
      {"ranks along y", Type::integer,
       "The most in the grid of ranks, where 1 gives slabs; by default, what leaves a rank least "
       "to do",
       no_default, at_least(1)},
      {"radiation treatment", Type::choice,
       "`CLASS` lets radiation cluster, by linear theory; the default where that gives the start",
       no_default, one_of({"background", "CLASS"})},
      {"fluid treatment", Type::choice, "Likewise for the dark energy of `Omega_fld`", no_default,
       one_of({"background", "CLASS"})},
      {"switch delta_rad", Type::real, "The redshift from which radiation's density is smooth",
       no_default, above(-1)},
      {"switch delta_ncdm", Type::reals,
       "For each massive neutrino, the earliest redshift at which its particles add to T00; their "
       "noise may put that off",
       no_default, above(-1)},
      {"switch B ncdm", Type::reals,
       "Likewise to T0i; by default once they are as slow as cold matter", no_default, above(-1)},
      {"switch linear chi", Type::real, "Likewise to Tij; it also ends the stress of radiation",
       no_default, above(-1)},
  };
}

Keys output_keys() {
  return {
      {"output path", Type::string, "Start of all file names; its folder is the output folder"},
      {"generic file base", Type::string, "Start of the name of the background table"},
      {"Pk file base", Type::string, "Start of the names of power spectra", "pk"},
      {"Pk redshifts", Type::reals, "At which they are written", no_default, above(-1)},
      {"Pk outputs", Type::strings, "Of what", no_default,
       one_of(
           {"phi", "chi", "B", "hij", "T00", "delta", "rhoN", "deltaN", "psiN", "v", "X-spectra"})},
      {"Pk bins", Type::integer, "Bins in k", "64", between(1, 1000000)},
      {"snapshot file base", Type::string, "Start of the names of snapshots", "snapshot"},
      {"snapshot redshifts", Type::reals, "At which they are written", no_default, above(-1)},
      {"snapshot outputs", Type::strings, "Of what", no_default,
       one_of({"phi", "chi", "B", "hij", "T00", "Tij", "p", "v", "rhoN", "psiN", "pcls", "Gadget2",
               "multi-Gadget2"})},
      {"tracer factor", Type::integers,
       "For each species, particles are written if this divides their ID; none if it is 0",
       no_default, at_least(0)},
      {"downgrade factor", Type::integer, "Fields are averaged over so many cells along each axis",
       "1", at_least(1)},
      {"hibernation path", Type::string, "Like `output path`, for hibernation points"},
      {"hibernation file base", Type::string, "Start of their names", "restart"},
      {"hibernation redshifts", Type::reals, "At which they are written", no_default, above(-1)},
      {"lightcone file base", Type::string, "Start of the names of light cones", "lightcone"},
  };
}

// Each is declared for the one cone, and for each of several, which are numbered.
Keys cone_keys() {
  const Keys parts{
      {"vertex", Type::reals, "The observer's position, in Mpc/h; without it there is no cone"},
      {"outputs", Type::strings, "What the cone records", no_default,
       one_of({"Gadget2", "phi", "chi", "B", "hij"})},
      {"redshift", Type::real, "The observer's; 0 by default", no_default, above(-1)},
      {"distance", Type::reals,
       "Farthest, or nearest and farthest, in Mpc/h; half a box by default", no_default,
       at_least(0)},
      {"direction", Type::reals, "A vector, or polar angle and azimuth in degrees; z by default"},
      {"opening half-angle",
       Type::real,
       "In degrees; 180 by default",
       no_default,
       {.least = 0, .most = 180, .excludes_least = true}},
      {"Nside", Type::integers, "Least and greatest of the maps; from 2 to `Ngrid` by default",
       no_default, between(2, 8192)},
      {"pixel factor", Type::real, "Least pixels for the area of a cell; 0.5 by default",
       no_default, above(0)},
      {"shell factor", Type::real, "Maps for the length of a cell; 1 by default", no_default,
       above(0)},
      {"covering", Type::real, "Depth of a cycle's maps, in steps", no_default, above(0)},
  };
  Keys single = parts;
  Keys numbered = parts;
  for (Key& key : single) key.path = "lightcone " + key.path;
  for (Key& key : numbered) {
    key.help = "The same for cone 0, 1, ...; in a settings.ini, `lightcone 0 " + key.path + "`";
    key.path = "lightcone.*." + key.path;
  }
  return single + numbered;
}

}  // namespace

input::Keys cosmology_keys() {
  Keys keys = method_keys() + model_keys() + start_keys() + output_keys() + cone_keys();
  for (Key& key : keys) key.path = "cosmology." + key.path;
  return keys;
}

}  // namespace weft::cosmology
