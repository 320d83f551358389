option(WEFT_HYPRE "Use hypre, if it is installed, for large coarse problems" ON)
find_path(HYPRE_INCLUDE_DIR HYPRE_parcsr_ls.h PATH_SUFFIXES hypre)
find_library(HYPRE_LIBRARY libHYPRE${CMAKE_SHARED_LIBRARY_SUFFIX})

if(WEFT_HYPRE AND NOT WEFT_PORTABLE AND HYPRE_INCLUDE_DIR AND HYPRE_LIBRARY)
  weft_layer(coarse USES exchange LIBRARIES Eigen3::Eigen EXCLUDE without_hypre.cpp
             OPTIONAL boomer_amg.cpp NEEDING MPI::MPI_CXX ${CMAKE_DL_LIBS})
  target_include_directories(weft_coarse_optional SYSTEM PRIVATE ${HYPRE_INCLUDE_DIR})
  # Loaded when first needed, not linked: it brings in twenty other libraries.
  file(REAL_PATH ${HYPRE_LIBRARY} hypre_path)
  set_source_files_properties(boomer_amg.cpp PROPERTIES
                              COMPILE_DEFINITIONS WEFT_HYPRE_LIBRARY="${hypre_path}")
else()
  message(STATUS "Without hypre: every coarse problem will be factored, however large")
  weft_layer(coarse USES exchange LIBRARIES Eigen3::Eigen EXCLUDE boomer_amg.cpp)
endif()
