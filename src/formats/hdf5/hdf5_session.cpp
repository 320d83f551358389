#include "formats/hdf5/hdf5_session.hpp"

#include <hdf5.h>

namespace weft {

void keep_hdf5_open() {
  H5dont_atexit();
  H5open();
}

}  // namespace weft
