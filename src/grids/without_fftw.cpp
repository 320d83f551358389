// Takes the place of transforms/fftw.cpp in a build without FFTW.
#include "grids/cube/transforms/transforms.hpp"

namespace weft::grids {

TransformEngine fftw_engine(const Device& /*device*/) { return {}; }

}  // namespace weft::grids
