option(WEFT_SCOTCH "Use PT-Scotch, if it is installed, to partition meshes" ON)
find_path(PTSCOTCH_INCLUDE_DIR ptscotch.h PATH_SUFFIXES scotch)
find_library(PTSCOTCH_LIBRARY ptscotch)
find_library(PTSCOTCH_ERROR_LIBRARY ptscotcherr)
find_library(SCOTCH_LIBRARY scotch)
set(scotch_has_contexts "")
if(PTSCOTCH_INCLUDE_DIR)
  file(STRINGS ${PTSCOTCH_INCLUDE_DIR}/ptscotch.h scotch_has_contexts REGEX SCOTCH_contextBindDgraph)
endif()

if(WEFT_SCOTCH AND NOT WEFT_PORTABLE AND scotch_has_contexts AND PTSCOTCH_LIBRARY)
  weft_layer(mesh USES exchange EXCLUDE without_scotch.cpp REPLACED scotch.cpp
             LIBRARIES ${PTSCOTCH_LIBRARY} ${SCOTCH_LIBRARY} ${PTSCOTCH_ERROR_LIBRARY} MPI::MPI_CXX)
  set_source_files_properties(scotch.cpp PROPERTIES COMPILE_OPTIONS
                              "-isystem;${PTSCOTCH_INCLUDE_DIR}")
else()
  message(STATUS "Without PT-Scotch 7: meshes will be partitioned by their coordinates alone")
  weft_layer(mesh USES exchange EXCLUDE scotch.cpp)
endif()
