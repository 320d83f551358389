// Fields on elements, in whichever file a run of weft, Neko or Nek5000 left them.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// Reading is collective, and takes any elements in any order. A fault is an InputError on all
// ranks.
class StoredFlow {
 public:
  using Ids = std::span<const std::int64_t>;
  virtual ~StoredFlow() = default;

  // Element by element. Empty if the file has no geometry.
  [[nodiscard]] virtual std::vector<Point> points(Ids ids) const = 0;
  [[nodiscard]] virtual bool has(const std::string& field) const = 0;
  // Element by element; within each, component by component.
  [[nodiscard]] virtual std::vector<double> read(const std::string& field, Ids ids) const = 0;

  int dimension = 3;
  int order = 1;
  std::int64_t elements = 0;
  double time = 0;
  bool has_geometry = false;
  // If not, the fields are called "u", "p", and then by scalar_slot.
  bool has_names = false;
};

// What Nek's files call the scalars: T, S01, S02 and so on.
std::string scalar_slot(int index);

// Collective. A name such as field0.f00012 stands for all its parts. Without coordinates of its
// own, it takes those of the file `coordinates` or, if that is empty, of the first of its series.
std::unique_ptr<StoredFlow> open_nek_fields(const std::filesystem::path& path,
                                            const Communicator& ranks,
                                            const std::filesystem::path& coordinates = {});
bool is_nek_field_name(const std::filesystem::path& path);

// Collective. A .chkp file, which has no geometry.
std::unique_ptr<StoredFlow> open_neko_checkpoint(const std::filesystem::path& path,
                                                 const Communicator& ranks);

}  // namespace weft
