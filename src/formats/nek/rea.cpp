// Reads Nek5000's .rea files: parameters, switches, the elements' corners, the curves, and for each
// field a condition on every face. The scale factors above the mesh only serve Nek's own editor.
#include "formats/nek/rea.hpp"

#include <fmt/format.h>

#include "base/letter_case.hpp"
#include "base/text.hpp"
#include "formats/nek/nek_mesh.hpp"
#include "formats/nek/rea_text.hpp"

namespace weft::nek {
namespace {

bool mentions(const std::string& line, std::string_view text) {
  return line.find(text) != std::string::npos;
}

ReaSettings::Switch read_switch(ReaLines& lines) {
  constexpr double most_values = 1000;
  std::string line = lower_case(lines.next("its logical switches"));
  std::ranges::replace(line, ',', ' ');
  ReaSettings::Switch found{.name = mentions(line, "ifadvc") ? "ifadvc" : ""};
  for (const std::string_view word : words_of(line)) {
    // Fortran writes ten of them as 10*F.
    const std::size_t star = word.find('*');
    const double times =
        star == std::string_view::npos ? 1 : number_in(word.substr(0, star)).value_or(0);
    const std::string_view bare = trimmed(word.substr(star + 1), ".");
    if (!(times >= 1 && times <= most_values) || bare.find_first_of("tf") != 0) {
      if (found.name.empty()) found.name = word.substr(0, word.find_first_of("(:"));
      break;
    }
    found.values.insert(found.values.end(), static_cast<std::size_t>(times), bare[0] == 't');
  }
  if (found.values.empty() || found.name.empty())
    lines.fail("expected T or F, and then the name of a switch", "check the number of switches");
  found.place = lines.place(decoded(found.name));
  return found;
}

// Where the numbers of a record stand, which depends on how many elements there are.
struct Columns {
  std::size_t first = 0;
  std::size_t width = 14;
};

class ReaFile : public MeshFile {
 public:
  // Up to the count of elements.
  explicit ReaFile(const std::filesystem::path& path) : MeshFile(path) {
    if (text(0, size()).starts_with("#v00"))
      fail("this is a binary mesh of Nek5000's", "give it the extension .re2");
    lines_ = ReaLines(path.string(), text(0, size()), storage_);
    settings.file = path.string();
    read_parameters();
    read_counts();
  }

  void find_blocks() {
    first_element_ = lines_;
    lines_.skip(elements * lines_per_element(), "the last of its elements");
    skip_heading("curve", "CURVED SIDE DATA");
    const std::int64_t curves = lines_.count("the number of curved sides");
    blocks_.push_back({lines_, curves});
    lines_.skip(curves, "the last of its curved sides");
    skip_heading("boundary", "BOUNDARY CONDITIONS");
    while (mentions(lines_.peek(), "boundary")) {
      const bool is_given = !mentions(lower_case(lines_.next("")), "no ");
      settings.blocks.push_back(is_given ? static_cast<int>(blocks_.size()) : 0);
      if (is_given) find_conditions();
    }
    if (settings.blocks.empty()) skip_heading("boundary", "FLUID BOUNDARY CONDITIONS");
  }

  // Files differ in what follows, and Nek5000 uses no more of it than this.
  void read_the_end() {
    for (std::string line; !(line = lines_.peek()).empty();) {
      if (mentions(line, "restart") && !leading_numbers(line).empty()) {
        for (std::int64_t left = lines_.count("the number of restart files"); left > 0; --left) {
          const std::string_view given = lines_.next("the last of its restart files");
          settings.restarts.push_back({decoded(trimmed(given)), lines_.place("restart")});
        }
      } else if (mentions(line, "packets")) {
        const bool has_some = lines_.count("the number of packets") > 0;
        settings.has_property_packets = {has_some, lines_.place()};
      } else {
        lines_.skip(1, "");
      }
    }
  }

  [[nodiscard]] std::vector<Outline> corners(Run run) const override {
    std::vector<Outline> outlines(run.size());
    ReaLines lines = first_element_;
    lines.skip(*run.begin() * lines_per_element(), "");
    for (Outline& outline : outlines) {
      lines.skip(1, "");
      for (int row = 0; row < lines_per_element() - 1; ++row) {
        const int axis = row % dimension;
        for (int corner = row / dimension * 4;
             const double x : lines.numbers(4, "a coordinate of four corners"))
          outline.points[file_corner[corner++]][axis] = x;
      }
    }
    return outlines;
  }

  [[nodiscard]] std::int64_t count(int block) const override {
    return block < std::ssize(blocks_) ? blocks_[block].count : 0;
  }

  void read_records(int block, Run run, const TakeRecord& take) const override {
    if (run.empty()) return;
    ReaLines lines = blocks_[block].start;
    lines.skip(run.front(), "");
    for (const std::int64_t index : run)
      take(block == 0 ? read_curve(lines, index) : read_condition(lines, index));
  }

  ReaSettings settings;

 private:
  struct Block {
    ReaLines start;
    std::int64_t count = 0;
  };

  [[nodiscard]] int lines_per_element() const { return dimension == 2 ? 3 : 7; }

  void read_parameters() {
    lines_.skip(2, "its parameters");
    const std::vector<double> given = leading_numbers(lines_.next("its parameters"));
    if (given.empty() || (given[0] != 2 && given[0] != 3)) {
      lines_.fail("this is not a .rea file of Nek5000's, whose third line gives the dimension",
                  "check the path, or start that line with 2 or 3");
    }
    settings.dimension = dimension = static_cast<int>(given[0]);
    for (std::int64_t left = lines_.count("the number of parameters"); left > 0; --left) {
      const std::string name = fmt::format("p{}", settings.parameters.size() + 1);
      const double value = lines_.numbers(1, "the parameter " + name)[0];
      settings.parameters.push_back({value, lines_.place(name)});
    }
    const std::int64_t rows = lines_.count("the number of lines of passive scalar data");
    for (std::int64_t row = 0; row < rows; ++row) {
      auto& values = 2 * row < rows ? settings.scalar_conductivities : settings.scalar_capacities;
      for (const double value : leading_numbers(lines_.next("its passive scalar data")))
        values.push_back({value, lines_.place()});
    }
    for (std::int64_t left = lines_.count("the number of logical switches"); left > 0; --left)
      settings.switches.push_back(read_switch(lines_));
  }

  void read_counts() {
    lines_.skip(2, "its mesh");
    if (mentions(lines_.peek(), "restart"))
      lines_.fail("this file holds parameters, but no mesh",
                  "name the file that genbox made from it");
    const std::vector<double> counts = lines_.numbers(3, "the mesh's NEL, NDIM and NELV");
    const double all = std::abs(counts[0]);
    settings.has_own_mesh = counts[0] > 0;
    if (counts[1] != dimension || counts[2] < 1 || counts[2] > all || all != std::floor(all) ||
        counts[2] != std::floor(counts[2])) {
      lines_.fail(fmt::format("these are not the counts of a {}D mesh", dimension),
                  "give the number of elements, the dimension and the number of fluid elements");
    }
    if (!settings.has_own_mesh) return;
    if (all * lines_per_element() > static_cast<double>(lines_.bytes_left())) {
      lines_.fail(fmt::format("the file is too short for {} elements", all),
                  "copy it again; or, if the mesh is in a .re2 file, make this number negative");
    }
    elements = static_cast<std::int64_t>(all);
    fluid_elements = static_cast<std::int64_t>(counts[2]);
  }

  void skip_heading(std::string_view word, const char* heading) {
    if (mentions(lower_case(lines_.next(heading)), word)) return;
    lines_.fail(fmt::format("expected the heading {}", heading),
                "check the count of what stands above it");
  }

  void find_conditions() {
    Block& block = blocks_.emplace_back(lines_);
    const auto is_at_end = [&] {
      const std::string line = lines_.peek();
      return line.empty() || mentions(line, "conditions") || mentions(line, "restart");
    };
    for (; !is_at_end(); ++block.count) lines_.skip(1, "");
    const std::int64_t faces = 2 * std::int64_t{dimension};
    if (block.count == faces * fluid_elements || block.count == faces * elements) return;
    block.start.fail(fmt::format("{} conditions follow, but {} elements have {} faces", block.count,
                                 fluid_elements, faces * fluid_elements),
                     "give a line for each face of each element");
  }

  static void read_numbers(const ReaLines& lines, Columns columns, Record& record) {
    for (double& number : record.parameters) {
      number = lines.real_in_columns(columns.first, columns.width);
      columns.first += columns.width;
    }
  }

  [[nodiscard]] Record read_curve(ReaLines& lines, std::int64_t index) const {
    const std::string_view line = lines.next("");
    const std::size_t edge_width = elements < 1000 ? 3 : 2;
    Columns columns{elements < 1000 ? 6U : elements < 1'000'000 ? 8U : 14U};
    // Nek's tools write wider numbers than Nek5000 itself reads.
    if (columns.first == 14 && line.size() == 14 + 5 * 18 + 2) columns.width = 18;
    Record record{
        .element = lines.whole_in_columns(edge_width, columns.first - edge_width, elements) - 1,
        .index = index,
        .side = static_cast<int>(lines.whole_in_columns(0, edge_width, 12)) - 1,
        .letters = {' '}};
    read_numbers(lines, columns, record);
    const std::size_t kind = columns.first + 5 * columns.width + 1;
    if (line.size() <= kind || line[kind] == ' ') {
      lines.fail(fmt::format("column {} does not hold the kind of curve", kind + 1),
                 "put C, m or s there");
    }
    record.letters[0] = line[kind];
    return record;
  }

  // Its place in the block tells the face, whatever numbers it shows.
  [[nodiscard]] Record read_condition(ReaLines& lines, std::int64_t index) const {
    lines.next("");
    const int faces = 2 * dimension;
    Record record{
        .element = index / faces, .index = index, .side = static_cast<int>(index % faces)};
    const std::string_view code = lines.columns(1, 3);
    const auto is_plain = [](unsigned char letter) { return letter >= ' ' && letter <= '~'; };
    if (!std::ranges::all_of(lines.columns(0, 4), is_plain) ||
        (lines.columns(0, 1) != " " && code.starts_with(' '))) {
      lines.fail("the code of the condition does not stand in columns 2 to 4",
                 "start the line with one space");
    }
    code.copy(record.letters.data(), 3);
    if (!record.marks_its_face()) return record;
    read_numbers(lines, elements < 1'000'000 ? Columns{10} : Columns{16, 18}, record);
    if (record.code() != "P") return record;
    const auto [partner, face] = std::pair(record.parameters[0], record.parameters[1]);
    if (partner < 1 || partner > static_cast<double>(elements) || face < 1 || face > faces ||
        partner != std::floor(partner) || face != std::floor(face)) {
      lines.fail(fmt::format("the mesh has no face {} of an element {}", face, partner),
                 "give the element and the face that this one is periodic with");
    }
    record.partner = static_cast<std::int64_t>(partner) - 1;
    return record;
  }

  std::string storage_;
  ReaLines lines_;
  ReaLines first_element_;
  std::vector<Block> blocks_;
};

}  // namespace

ReaSettings::Line<double> ReaSettings::parameter(std::size_t number) const {
  if (number <= parameters.size()) return parameters[number - 1];
  return {0, {.file = file, .key = fmt::format("p{}", number)}};
}

bool ReaSettings::is_on(const std::string& name, std::size_t index) const {
  bool is_set = false;
  for (const Switch& given : switches) {
    if (given.name == name) is_set = index < given.values.size() && given.values[index];
  }
  return is_set;
}

std::unique_ptr<MeshFile> open_rea(const std::filesystem::path& path, bool with_solids) {
  auto file = std::make_unique<ReaFile>(path);
  if (file->settings.has_own_mesh) {
    file->kept_elements = with_solids ? file->elements : file->fluid_elements;
    file->find_blocks();
    return file;
  }
  const auto binary = std::filesystem::path(path).replace_extension(".re2");
  if (std::error_code ignored; !std::filesystem::is_regular_file(binary, ignored)) {
    file->fail(fmt::format("its negative count of elements says that the mesh is in '{}', but "
                           "there is no such file",
                           binary.string()),
               "put it there");
  }
  return open_re2(binary, with_solids);
}

ReaSettings read_rea_settings(const std::filesystem::path& path) {
  ReaFile file(path);
  if (file.settings.has_own_mesh) file.find_blocks();
  file.read_the_end();
  return std::move(file.settings);
}

bool is_axisymmetric_rea(const std::filesystem::path& path) {
  return lower_case(path.extension().string()) == ".rea" &&
         ReaFile(path).settings.is_axisymmetric();
}

}  // namespace weft::nek
