// Takes the place of the cgns*.cpp files where the CGNS library is not installed.
#include "base/errors.hpp"
#include "formats/meshes/mesh_file.hpp"

namespace weft {

FileMesh read_cgns(const std::filesystem::path& path, int /*order*/, const Communicator& /*ranks*/,
                   const AdmitMesh& /*admit*/) {
  throw InputError({.file = path.string()}, "this weft was built without the CGNS library",
                   "install it (on Debian, libcgns-dev) and build weft again, not as the portable "
                   "preset; or save the mesh in another format");
}

}  // namespace weft
