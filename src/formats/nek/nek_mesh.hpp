// A mesh of Nek5000's, in a .re2 or a .rea file. Vertices have no numbers, so corners are merged by
// position.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "formats/nek/nek_element.hpp"

namespace weft::nek {

using Letters = std::array<char, 3>;
std::string code_of(const Letters& letters);

// A curve or a condition.
struct Record {
  std::int64_t element = 0;
  std::int64_t index = 0;  // In its block.
  int side = 0;            // The edge or the face, from 0, as the file numbers them.
  std::array<double, 5> parameters{};
  Letters letters{};
  std::int64_t partner = 0;  // If periodic.

  [[nodiscard]] std::string code() const { return code_of(letters); }
  [[nodiscard]] bool marks_its_face() const { return !code().empty() && code() != "E"; }
  // By a converter.
  [[nodiscard]] bool is_numbered() const { return code() == "EXO" || code() == "MSH"; }
  // A velocity, a value, a flux, or the surroundings of a Robin condition.
  [[nodiscard]] bool has_constants() const {
    return code().size() == 1 && code().find_first_of("VTFCR") == 0;
  }
};

// Block 0 of its records holds the curves, and each further one the conditions of a field.
class MeshFile : public BinaryFile {
 public:
  using Run = std::ranges::iota_view<std::int64_t, std::int64_t>;
  using TakeRecord = std::function<void(const Record&)>;

  using BinaryFile::BinaryFile;
  virtual ~MeshFile() = default;

  [[nodiscard]] virtual std::vector<Outline> corners(Run run) const = 0;
  [[nodiscard]] virtual std::int64_t count(int block) const = 0;  // 0 if there is no such block.
  virtual void read_records(int block, Run run, const TakeRecord& take) const = 0;

  // weft's number for one of the file's, which count from 1.
  [[nodiscard]] int face(double number) const;
  [[nodiscard]] std::int64_t whole(double number, std::int64_t least, std::int64_t most) const;

  int dimension = 0;
  std::int64_t elements = 0;
  std::int64_t fluid_elements = 0;  // These come first.
  std::int64_t kept_elements = 0;
};

// By its extension. Null for a mesh of another program's.
std::unique_ptr<MeshFile> open_mesh(const std::filesystem::path& path, bool with_solids);
std::unique_ptr<MeshFile> open_re2(const std::filesystem::path& path, bool with_solids);
std::unique_ptr<MeshFile> open_rea(const std::filesystem::path& path, bool with_solids);

// What one block says of a face.
struct Mark {
  Letters letters{};
  std::array<double, 3> constants{};
  double id = 0;

  friend auto operator<=>(const Mark&, const Mark&) = default;
};

// Those that occur on a boundary, for each block.
struct Marks {
  std::map<int, std::set<Mark>> on_fluid;
  std::map<int, std::set<Mark>> on_solid;
};

// Collective. By the names that read_mesh gives, for the blocks from 1 to `blocks`. The empty name
// has the marks of faces that are on no boundary.
using BoundaryMarks = std::map<std::string, Marks>;
BoundaryMarks boundary_marks(const MeshFile& file, int blocks, const Communicator& ranks);

}  // namespace weft::nek
