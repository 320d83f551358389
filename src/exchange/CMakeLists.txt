find_path(FABRIC_INCLUDE_DIR rdma/fabric.h)
file(GLOB transports CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} transports/*.cpp)

if(WEFT_PORTABLE)
  weft_layer(exchange USES runtime EXCLUDE point_to_point.cpp without_fabric.cpp ${transports})
  return()
endif()

if(FABRIC_INCLUDE_DIR)
  set(left_out without_fabric.cpp)
else()
  message(STATUS "Without libfabric's headers: there is no transport `fabric`")
  set(left_out transports/fabric.cpp)
  list(REMOVE_ITEM transports ${left_out})
endif()
weft_layer(exchange USES runtime EXCLUDE without_mpi.cpp ${left_out}
           OPTIONAL point_to_point.cpp ${transports} NEEDING MPI::MPI_CXX ${CMAKE_DL_LIBS})
if(FABRIC_INCLUDE_DIR)
  target_include_directories(weft_exchange_optional SYSTEM PRIVATE ${FABRIC_INCLUDE_DIR})
endif()
# Open MPI's OpenSHMEM shares all memory up to this symbol. Without the program's own it would take
# its library's, and crash on mappings that differ from rank to rank.
target_link_options(weft_exchange INTERFACE LINKER:--undefined=_end,--export-dynamic-symbol=_end)
# Sandia's also asks where that memory starts.
target_link_options(weft_exchange INTERFACE LINKER:--export-dynamic-symbol=__data_start)
