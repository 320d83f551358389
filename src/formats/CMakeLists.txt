if(WEFT_PORTABLE)
  weft_layer(formats USES mesh particles LIBRARIES PNG::PNG EXCLUDE hdf5_array.cpp checkpoint.cpp grid_hdf5.cpp
             hdf5_session.cpp lattice_hdf5.cpp)
else()
  weft_layer(formats USES mesh particles LIBRARIES PNG::PNG HDF5::HDF5 MPI::MPI_CXX PkgConfig::xxhash
             EXCLUDE without_hdf5.cpp)
endif()
