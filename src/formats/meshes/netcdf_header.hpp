// Checks the header of a classic netCDF file against the file's size.
//
// netCDF itself allocates whatever a damaged header asks for, and reads zeros beyond the end of a
// file that is cut short.
#pragma once

#include <filesystem>

namespace weft {

// Of a file that starts with "CDF". Throws an InputError.
void check_netcdf_header(const std::filesystem::path& path);

}  // namespace weft
