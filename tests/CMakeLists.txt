find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Assertions expand to much code, which is not worth the optimiser's time.
add_compile_options($<$<CONFIG:Release>:-Og>)

add_library(weft_test_support STATIC support/main.cpp)
target_include_directories(weft_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weft_test_support PUBLIC weft_ranks GTest::gtest GTest::gmock rapidcheck)
target_compile_definitions(weft_test_support PUBLIC WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
weft_set_warnings(weft_test_support)

add_library(weft_gpu_compilers STATIC support/gpu_compilers.cpp)
target_link_libraries(weft_gpu_compilers PUBLIC weft_runtime weft_test_support)
weft_set_warnings(weft_gpu_compilers)

set(WEFT_TEST_CACHE ${PROJECT_BINARY_DIR}/kernel-cache CACHE PATH "The kernel cache of the tests")
set(test_environment WEFT_CACHE=${WEFT_TEST_CACHE} OMPI_ALLOW_RUN_AS_ROOT=1
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_btl=self,vader OMPI_MCA_memory=^patcher UCX_TLS=sm,self)

if(NOT WEFT_PORTABLE)
  add_library(yield_when_idle MODULE support/yield_when_idle.cpp)
  weft_set_warnings(yield_when_idle)
  set_target_properties(yield_when_idle PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
  if(NOT WEFT_SANITIZE)
    set(on_ranks_environment LD_PRELOAD=$<TARGET_FILE:yield_when_idle>)
  endif()
  # MPICH can take each rank for a node of its own.
  if(MPI_C_LIBRARY_VERSION_STRING MATCHES "MPICH")
    set(node_settings MPIR_CVAR_NOLOCAL=1)
  endif()
endif()

# Beside another test, a rank that waits would lose a whole time slice to it at every message.
function(weft_test_on_ranks name ranks program filter)
  foreach(setting "" ${node_settings})
    set(test ${name})
    if(setting)
      set(test ${name}_as_nodes)
    endif()
    add_test(NAME ${test} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
             $<TARGET_FILE:${program}> --gtest_filter=${filter} --gtest_brief=1 ${ARGN})
    set_tests_properties(${test} PROPERTIES LABELS ranks PROCESSORS ${ranks} TIMEOUT 900
                         ENVIRONMENT "${test_environment};${on_ranks_environment};${setting}")
  endforeach()
endfunction()

# Each layer's folder of tests is one program. Suites whose names end in OnRanks also run on 3 ranks.
# Tests whose names begin with Slowly run only under `ctest -C Full`.
foreach(layer IN LISTS WEFT_LAYERS)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${layer}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  get_filename_component(name ${layer} NAME)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE weft_${name} weft_test_support)
  if(NOT name MATCHES "^(base|ranks|expression|input)$")
    target_link_libraries(test_${name} PRIVATE weft_gpu_compilers)
  endif()
  weft_set_warnings(test_${name})
  weft_join_sources(test_${name})
  add_test(NAME ${name} COMMAND test_${name} --gtest_filter=-*.Slowly*)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 2400)

  set(marks "")
  foreach(source IN LISTS sources)
    file(STRINGS ${source} lines REGEX "OnRanks|Slowly")
    list(APPEND marks ${lines})
  endforeach()
  if(marks MATCHES Slowly)
    add_test(NAME ${name}_slowly COMMAND test_${name} --gtest_filter=*.Slowly* CONFIGURATIONS Full)
    set_tests_properties(${name}_slowly PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 7200)
  endif()
  if(marks MATCHES OnRanks AND NOT WEFT_PORTABLE)
    weft_test_on_ranks(${name}_on_ranks 3 test_${name} *OnRanks*-*.Slowly*)
  endif()
endforeach()

set_tests_properties(elements PROPERTIES COST 100)  # The longest, which should start first.

if(WEFT_SANITIZE)
  # weft declares a vendor's enums and handles as plain integers and pointers, and mocks do not.
  set(mock_options -fno-sanitize=function)
endif()
add_subdirectory(runtime/mocks)
add_subdirectory(fuzz)

if(WEFT_PORTABLE)
  set_source_files_properties(exchange/device_mpi_test.cpp exchange/transport_test.cpp
                              PROPERTIES HEADER_FILE_ONLY ON)
  set_source_files_properties(api/communicator_test.cpp formats/hdf5_test.cpp
                              PROPERTIES HEADER_FILE_ONLY ON)
else()
  target_link_libraries(test_formats PRIVATE HDF5::HDF5 MPI::MPI_CXX)
  target_link_libraries(test_api PRIVATE MPI::MPI_CXX)
  add_subdirectory(exchange/mocks)
  # With the 3 above, which the crystal router splits unevenly: a pair, and a power of two.
  foreach(ranks 2 4)
    weft_test_on_ranks(transports_on_${ranks} ${ranks} test_exchange *RandomInterleaved*)
  endforeach()
  foreach(ranks 5 6 7 8)
    weft_test_on_ranks(transports_on_${ranks} ${ranks} test_exchange *RandomInterleaved*
                       CONFIGURATIONS Full)
  endforeach()
  weft_test_on_ranks(rods_on_6 6 test_grids FourierOnRanks.Slowly* CONFIGURATIONS Full)
  weft_test_on_ranks(large_checkpoint 2 test_formats *OnRanks.Slowly* CONFIGURATIONS Full)
endif()

# It runs on every device that there is, and checks its own results.
weft_set_warnings(own_kernels)
weft_set_warnings(own_program)
add_test(NAME own_kernels COMMAND own_kernels)
set_tests_properties(own_kernels PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 900)

# The portable build's own sources, linked ahead of those that they replace. This compiles, lints and
# tests them without a second whole build, and fails to link if they lack a function.
if(NOT WEFT_PORTABLE)
  file(GLOB_RECURSE stand_ins CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/without_*.cpp)
  add_executable(weft_without_options ${PROJECT_SOURCE_DIR}/src/app/main.cpp ${stand_ins})
  target_link_libraries(weft_without_options PRIVATE weft_app)
  weft_set_warnings(weft_without_options)
  add_test(NAME without_options COMMAND weft_without_options run
           ${PROJECT_SOURCE_DIR}/examples/ethier/ethier.toml --overwrite --device cpu --threads 1
           --set mesh.order=4 --set time.steps=2)
  set_tests_properties(without_options PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 900
                       PASS_REGULAR_EXPRESSION "built without checkpoints.*Finished at step 2")
endif()
