find_path(FABRIC_INCLUDE_DIR rdma/fabric.h)

if(WEFT_PORTABLE)
  file(GLOB transports RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} transports/*.cpp)
  weft_layer(exchange USES runtime EXCLUDE route_mpi.cpp without_fabric.cpp ${transports})
  return()
endif()

if(FABRIC_INCLUDE_DIR)
  set(left_out without_fabric.cpp)
else()
  message(STATUS "Without libfabric's headers: there is no transport `fabric`")
  set(left_out transports/fabric.cpp)
endif()
weft_layer(exchange USES runtime LIBRARIES MPI::MPI_CXX ${CMAKE_DL_LIBS}
           EXCLUDE without_mpi.cpp ${left_out} REPLACED route_mpi.cpp)
if(FABRIC_INCLUDE_DIR)
  target_include_directories(weft_exchange SYSTEM PRIVATE ${FABRIC_INCLUDE_DIR})
endif()
# Open MPI's OpenSHMEM shares all memory up to this symbol. Without the program's own it would take
# its library's, and crash on mappings that differ from rank to rank.
target_link_options(weft_exchange INTERFACE LINKER:--undefined=_end,--export-dynamic-symbol=_end)
