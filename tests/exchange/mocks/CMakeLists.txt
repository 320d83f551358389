add_compile_options(${mock_options})

# The mock of a GPU's library is built where its headers are installed.
find_path(WEFT_nccl_HEADERS nccl.h HINTS ${WEFT_cuda_HEADERS})
find_path(WEFT_nvshmem_HEADERS nvshmem_host.h HINTS ENV NVSHMEM_HOME PATH_SUFFIXES include)

set(mocks shmem utofu)
foreach(library nccl nvshmem)
  if(WEFT_cuda_HEADERS AND WEFT_${library}_HEADERS)
    list(APPEND mocks ${library})
  else()
    message(STATUS "Without the headers of ${library}, its transport's test is skipped")
  endif()
endforeach()

foreach(library IN LISTS mocks)
  add_library(mock_${library} MODULE ${library}.cpp)
  if(WEFT_${library}_HEADERS)
    target_include_directories(mock_${library} SYSTEM PRIVATE ${WEFT_${library}_HEADERS}
                               ${WEFT_cuda_HEADERS} ${WEFT_cuda_HEADERS}/cccl)
  endif()
  target_include_directories(mock_${library} PRIVATE ${PROJECT_SOURCE_DIR}/src
                             ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(mock_${library} PRIVATE MPI::MPI_CXX)
  target_compile_options(mock_${library} PRIVATE -O0)
  weft_set_warnings(mock_${library})
  add_dependencies(test_exchange mock_${library})
endforeach()
