if(WEFT_PORTABLE)
  weft_layer(ranks USES base EXCLUDE communicator.cpp)
else()
  weft_layer(ranks USES base LIBRARIES MPI::MPI_CXX EXCLUDE without_mpi.cpp
             REPLACED communicator.cpp)
endif()
