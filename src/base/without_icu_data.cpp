// Takes the place of ICU's 30 MB of tables in a static build. Unicode's own encodings need none.
#include <unicode/utypes.h>

extern "C" {
alignas(16) char U_ICUDATA_ENTRY_POINT[64] = {};
}
