// Recognises a run's files in a folder that has no ledger, as those of the first release have not.
#pragma once

#include <filesystem>

#include "formats/files/ledger.hpp"

namespace weft {

// For the root. Unless its monitors, its summary or a checkpoint show that weft has run there,
// nothing is adopted. A relative `hibernation path` is taken from `case_folder`.
void adopt_unlisted_run(Ledger& ledger, const std::filesystem::path& case_folder = {});

}  // namespace weft
