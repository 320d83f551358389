if(WEFT_PORTABLE)
  weft_layer(cosmology USES simulation particles EXCLUDE formats/lattice_hdf5.cpp)
else()
  weft_layer(cosmology USES simulation particles EXCLUDE without_hdf5.cpp
             OPTIONAL formats/lattice_hdf5.cpp NEEDING HDF5::HDF5 MPI::MPI_CXX)
endif()
target_include_directories(weft_cosmology SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
