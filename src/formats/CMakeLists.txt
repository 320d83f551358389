set(with_hdf5 hdf5_array.cpp checkpoint.cpp grid_hdf5.cpp hdf5_session.cpp lattice_hdf5.cpp)
if(WEFT_PORTABLE)
  weft_layer(formats USES mesh particles LIBRARIES PNG::PNG PkgConfig::xxhash EXCLUDE ${with_hdf5})
else()
  weft_layer(formats USES mesh particles LIBRARIES PNG::PNG PkgConfig::xxhash EXCLUDE without_hdf5.cpp
             OPTIONAL ${with_hdf5} NEEDING HDF5::HDF5 MPI::MPI_CXX)
endif()
