weft_layer(runtime USES kernel ranks
           LIBRARIES Threads::Threads PkgConfig::xxhash Boost::context ${CMAKE_DL_LIBS})

file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.kernel.hpp)
file(GLOB_RECURSE language CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/kernel/*.hpp)
weft_embed(weft_runtime FUNCTION kernel_files ROOT ${PROJECT_SOURCE_DIR}/src
           FILES ${language} ${kernels})
