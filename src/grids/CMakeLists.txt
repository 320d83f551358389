option(WEFT_FFTW "Link FFTW, if it is installed, which puts the program under the GPL" ON)
pkg_check_modules(fftw QUIET IMPORTED_TARGET fftw3 fftw3f)

if(WEFT_FFTW AND NOT WEFT_PORTABLE AND fftw_FOUND)
  weft_layer(grids USES exchange expression EXCLUDE without_fftw.cpp
             OPTIONAL cube/transforms/fftw.cpp NEEDING PkgConfig::fftw)
else()
  message(STATUS "Without FFTW: weft's own kernels do every Fourier transform on a CPU")
  weft_layer(grids USES exchange expression EXCLUDE cube/transforms/fftw.cpp)
endif()
