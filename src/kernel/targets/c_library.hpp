// The functions of the C library that not every compiler has built in. They go by names of their
// own, so that they cannot clash with a platform's declarations.
#pragma once

namespace weft::kernel::c_library {

[[gnu::const]] double j0(double) __asm__("j0");
[[gnu::const]] double j1(double) __asm__("j1");
[[gnu::const]] double y0(double) __asm__("y0");
[[gnu::const]] double y1(double) __asm__("y1");

}  // namespace weft::kernel::c_library
