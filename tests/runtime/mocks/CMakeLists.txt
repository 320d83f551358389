add_compile_options(${mock_options})

# A mock of a vendor's library is built where its headers are installed.
find_path(WEFT_cuda_HEADERS nvrtc.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
          PATH_SUFFIXES include)
find_path(WEFT_hip_HEADERS hip/hiprtc.h HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)

foreach(vendor cuda hip)
  if(NOT WEFT_${vendor}_HEADERS)
    message(STATUS "Without the headers of ${vendor}, its driver's tests are skipped")
    continue()
  endif()
  add_library(mock_${vendor} MODULE ${vendor}.cpp)
  target_include_directories(mock_${vendor} SYSTEM PRIVATE ${WEFT_${vendor}_HEADERS})
  target_include_directories(mock_${vendor} PRIVATE ${PROJECT_SOURCE_DIR}/src
                             ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(mock_${vendor} PRIVATE __HIP_PLATFORM_AMD__)
  target_compile_options(mock_${vendor} PRIVATE -O0)
  weft_set_warnings(mock_${vendor})
  add_dependencies(test_runtime mock_${vendor})
endforeach()

find_path(WEFT_cufft_HEADERS cufft.h HINTS ${WEFT_cuda_HEADERS})
if(WEFT_cufft_HEADERS)
  add_library(mock_cufft MODULE cufft.cpp)
  target_include_directories(mock_cufft SYSTEM PRIVATE ${WEFT_cufft_HEADERS})
  target_include_directories(mock_cufft PRIVATE ${PROJECT_SOURCE_DIR}/src
                             ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(mock_cufft PRIVATE -O0)
  weft_set_warnings(mock_cufft)
  add_dependencies(test_grids mock_cufft)
endif()
