#include "pictures/font.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace weft {
namespace {

// Each glyph is its character and then its paths, apart by spaces. A point is two hexadecimal
// digits, x and y: descenders reach down to y = 0, the baseline is at 3, small letters reach up to
// a and capitals to d. A point after ~ is a corner that the pen rounds with a quarter of an
// ellipse.
// clang-format off
constexpr auto glyphs = std::to_array<std::string_view>({
    "a 19~1a3a~5a5853 57~070504~033344~5556", "b 0d03 07~0a~6a~63~0306", "c 59~4a3a~0a~0333~4354",
    "d 6d63 67~6a~0a~03~6366", "e 0767~6a~0a~0333~5364", "f 4d~2d2b23 0a4a",
    "g 6a62~6030~1001 67~6a~0a~03~6366", "h 0d03 07~0a3a~5a5853", "i 0a03 0d0d",
    "j 2a22~2000 2d2d", "k 0d03 5a05 2753", "l 0d05~0323", "m 0a03 08~0a2a~4a4843 48~4a6a~8a8883",
    "n 0a03 07~0a3a~5a5853", "o 3a~6a~63~03~0a3a", "p 0a00 07~0a~6a~63~0306",
    "q 6a60 67~6a~0a~03~6366", "r 0a03 07~0a3a4a", "s 59~4a3a2a~0a08~072636~5655~533323~1304",
    "t 2c25~2343 0a4a", "u 0a05~0323~5356 5a53", "v 0a336a", "w 0a234a638a", "x 0a53 5a03",
    "y 0a33 6a21~2000", "z 0a5a0353",
    "A 034d83 1676", "B 030d3d~6d~683808 38~78~733303", "C 7b~6d4d~0d~0343~6375",
    "D 030d3d~7d~733303", "E 6d0d0363 0858", "F 6d0d03 0858", "G 7b~6d4d~0d~0343~838858",
    "H 0d03 7d73 0878", "I 0d03", "J 4d46~43~0305", "K 0d03 7d06 2873", "L 0d0363",
    "M 030d458d83", "N 030d737d", "O 4d~8d~83~03~0d4d", "P 030d3d~6d~673707",
    "Q 4d~8d~83~03~0d4d 5582", "R 030d3d~6d~683808 3863", "S 6b~6d3d~0d~0938~67~6333~0305",
    "T 0d8d 4d43", "U 0d07~03~73777d", "V 0d438d", "W 0d235c83ad", "X 0d73 7d03",
    "Y 0d488d 4843", "Z 0d7d0373",
    "0 3d~6d6967~63~030709~0d3d", "1 1b3d33 1353", "2 0b~0d3d~6d6a~68470363",
    "3 0b~0d3d~6d~683828 38~68~6333~0305", "4 535d0666", "5 6d1d08~1939~69~6333~0304",
    "6 5d4d~0d06~03~63~69~0906", "7 0d6d23", "8 38~68~6d~0d~0838~68~63~03~0838",
    "9 1323~636a~6d~0d~07~676a",
    ". 0304141303", ", 1401", ": 0303 0909", "; 1401 1919", "- 0747", "+ 0767 3a34", "= 0969 0565",
    "_ 0161", "* 2d29 0c4a 0a4c", "/ 024e", "\\ 0e42", "^ 0a2d4a", "| 0e01", "! 0d06 0303",
    "? 0b~0d~5d5a~592726 2323", "( 2e~0b08~0421", ") 0e~2b28~2401", "[ 2e0e0121", "] 0e2e2101",
    "{ 3e~1e1c19071513~1131", "} 0e~2e2c29372523~2101", "< 6a0764", "> 0a6704", "' 0d0a",
    "\" 0d0a 2d2a", "` 0d2b", "% 037d 0b0b 7575", "# 2d13 6d53 0a7a 0676", "~ 07~1a38~5669",
    "& 731a~1d~5d5a07~0333~6377", "$ 6b~6d3d~0d~0938~67~6333~0305 3f31",
    "@ 67~69~29~25~6567 6965~8588~8c~0c~024262",
    "α 7a~5333~03~0a3a~5a6573", "β 000b~0d3d~5d~5838~68~6333~0305", "γ 0a333033 336a",
    "δ 5d2d~0d1b4a~69~63~03~0a3a", "ε 59~5a3a~0a~0737~07~0333~5354", "η 0a03 07~0a3a~5a5850",
    "θ 3d~6d~63~03~0d3d 0868", "κ 0a03 5a06 2753", "λ 0d~2d3a63 3a03", "μ 0a00 05~0323~5356 5a53",
    "µ 0a00 05~0323~5356 5a53", "ν 0a33~676a", "ρ 0007~0a~6a~63~0306", "σ 7a3a~0a~03~63~6a3a",
    "τ 0a6a 3a35~3353", "φ 4a~8a~83~03~0a4a 4d40", "χ 0a60 6a00", "ψ 0a07~03~83878a 4d40",
    "ω 1a~0806~03~4347~43~8386~887a", "Δ 034d8303", "Ω 033335~0509~0d~8d89~855553 5383", "° 2d~4d~49~09~0d2d"});
// clang-format on

constexpr double baseline = 3;
constexpr double capital = 10;
constexpr double gap = 2.6;

struct Knot {
  double x, y;
  bool is_corner = false;
};

Knot midway(const Knot& a, const Knot& b) { return {(a.x + b.x) / 2, (a.y + b.y) / 2}; }

std::vector<Knot> parse_path(std::string_view path) {
  const auto digit = [](char c) { return c <= '9' ? c - '0' : c - 'a' + 10.0; };
  std::vector<Knot> knots;
  while (!path.empty()) {
    const bool is_corner = path.starts_with('~');
    path.remove_prefix(is_corner ? 1 : 0);
    knots.push_back({digit(path[0]), digit(path[1]), is_corner});
    path.remove_prefix(2);
  }
  return knots;
}

// Between two corners, the pen passes midway.
std::vector<Knot> round_corners(const std::vector<Knot>& knots) {
  constexpr int steps = 6;
  std::vector<Knot> line;
  for (std::size_t i = 0; i < knots.size(); ++i) {
    const Knot& knot = knots[i];
    if (!knot.is_corner) {
      line.push_back(knot);
      continue;
    }
    const Knot from = line.back();
    const Knot to = knots[i + 1].is_corner ? midway(knot, knots[i + 1]) : knots[i + 1];
    for (int step = 1; step <= steps; ++step) {
      const double angle = std::numbers::pi / 2 * step / steps;
      const double before = 1 - std::sin(angle);
      const double after = 1 - std::cos(angle);
      line.push_back({knot.x + before * (from.x - knot.x) + after * (to.x - knot.x),
                      knot.y + before * (from.y - knot.y) + after * (to.y - knot.y)});
    }
  }
  return line;
}

// The letter without its accent, for those of western Europe.
std::string_view unaccented(std::string_view character) {
  constexpr std::string_view from_c0 =
      "AAAAAAACEEEEIIIIDNOOOOOxOUUUUY?saaaaaaaceeeeiiiidnooooo/ouuuuy?y";
  const bool is_latin = character.size() == 2 && character[0] == '\xC3';
  return is_latin ? from_c0.substr(character[1] & 0x3f, 1) : character;
}

std::string_view paths_of(std::string_view character) {
  const auto* glyph = std::ranges::find(
      glyphs, character, [](std::string_view g) { return g.substr(0, g.find(' ')); });
  return glyph == glyphs.end() ? paths_of("?") : glyph->substr(character.size());
}

}  // namespace

Lettering letter(std::string_view text) {
  Lettering lettering;
  double left = 0;
  while (!text.empty()) {
    const auto* end =
        std::find_if(text.begin() + 1, text.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
    const std::string_view character = unaccented({text.begin(), end});
    text = {end, text.end()};
    double width = character == " " ? 2 : 0;
    for (std::string_view paths = character == " " ? "" : paths_of(character); !paths.empty();) {
      const std::string_view path = paths.substr(1, paths.find(' ', 1) - 1);
      paths.remove_prefix(path.size() + 1);
      const std::vector<Knot> line = round_corners(parse_path(path));
      for (std::size_t i = 1; i < line.size(); ++i) {
        lettering.strokes.push_back(
            {(left + line[i - 1].x) / capital, (line[i - 1].y - baseline) / capital,
             (left + line[i].x) / capital, (line[i].y - baseline) / capital});
        width = std::max({width, line[i - 1].x, line[i].x});
      }
    }
    lettering.width = (left + width) / capital;
    left += width + gap;
  }
  return lettering;
}

}  // namespace weft
