option(WEFT_FFTW "Link FFTW, if it is installed, which puts the program under the GPL" ON)
pkg_check_modules(fftw QUIET IMPORTED_TARGET fftw3 fftw3f)

if(WEFT_FFTW AND NOT WEFT_PORTABLE AND fftw_FOUND)
  weft_layer(grids USES exchange expression
             LIBRARIES Eigen3::Eigen PkgConfig::fftw EXCLUDE without_fftw.cpp
             REPLACED transforms/fftw.cpp)
else()
  message(STATUS "Without FFTW: weft's own kernels do every Fourier transform on a CPU")
  weft_layer(grids USES exchange expression LIBRARIES Eigen3::Eigen EXCLUDE transforms/fftw.cpp)
endif()
