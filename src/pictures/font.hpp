// A small font of pen strokes, for labelling pictures at any size.
#pragma once

#include <string_view>
#include <vector>

namespace weft {

// In units of a capital's height, rightwards and upwards from the start of the baseline.
struct Stroke {
  double x0, y0, x1, y1;
};

struct Lettering {
  std::vector<Stroke> strokes;
  double width = 0;
};

// It has ASCII and the usual Greek letters. Accents are dropped, and any other character appears as
// a question mark.
Lettering letter(std::string_view text);

}  // namespace weft
