set(with_hdf5 hdf5/hdf5_array.cpp hdf5/checkpoint.cpp hdf5/grid_hdf5.cpp hdf5/hdf5_files.cpp
              hdf5/hdf5_session.cpp)
if(WEFT_PORTABLE)
  weft_layer(formats USES mesh grids LIBRARIES PkgConfig::xxhash EXCLUDE ${with_hdf5})
else()
  weft_layer(formats USES mesh grids LIBRARIES PkgConfig::xxhash EXCLUDE without_hdf5.cpp
             OPTIONAL ${with_hdf5} NEEDING HDF5::HDF5 MPI::MPI_CXX)
endif()
