// Keeps the HDF5 library from shutting down at exit, which crashes it once a write has failed.
#pragma once

namespace weft {

// Must come before MPI starts, whose end HDF5 would otherwise take for its own.
void keep_hdf5_open();

}  // namespace weft
