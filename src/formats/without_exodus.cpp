// Takes the place of exodus.cpp where the Exodus II library is not installed.
#include "base/errors.hpp"
#include "formats/meshes/mesh_file.hpp"

namespace weft {

FileMesh read_exodus(const std::filesystem::path& path, int /*order*/,
                     const Communicator& /*ranks*/, const AdmitMesh& /*admit*/) {
  throw InputError({.file = path.string()}, "this weft was built without the Exodus II library",
                   "install it (on Debian, libexodusii-dev) and build weft again, not as the "
                   "portable preset; or save the mesh in another format");
}

}  // namespace weft
