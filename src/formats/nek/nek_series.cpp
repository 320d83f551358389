#include "formats/nek/nek_series.hpp"

#include <fmt/format.h>

#include <cmath>
#include <fstream>

#include "base/text.hpp"
#include "formats/files/binary_file.hpp"
#include "formats/files/joint_file.hpp"
#include "formats/nek/stored_flow.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t header_length = 132;
constexpr double time_precision = 1e-12;  // A header has 14 digits of it.

fs::path file_of(const fs::path& folder, int number) {
  return folder / fmt::format("field0.f{:05}", number);
}

// Not a number if the file is not there.
double time_of(const fs::path& file) {
  std::string header(header_length, ' ');
  std::ifstream(file, std::ios::binary).read(header.data(), std::ssize(header));
  const std::vector<std::string_view> words = words_of(header);
  return number_in(words.size() > 7 ? words[7] : "").value_or(std::nan(""));
}

void write_index(Ledger& ledger, int count) {
  const fs::path path = ledger.claim(ledger.folder() / "field0.nek5000");
  ledger.on_root([&] {
    if (count == 0) return ledger.remove(path);
    constexpr auto index = "filetemplate: field%01d.f%05d\nfirsttimestep: 0\nnumtimesteps: {}\n";
    write_atomically(path, fmt::format(index, count), Flush::later);
  });
}

// Removes the files from the first whose time is not below `limit`, and returns how many are left.
int keep_before(Ledger& ledger, double limit) {
  const fs::path& folder = ledger.folder();
  int before = 0;
  while (ledger.holds(file_of(folder, before))) ++before;
  int count = before;
  while (count > 0 && !(time_of(file_of(folder, count - 1)) < limit)) --count;
  count = ledger.ranks().max(count);
  if (ledger.ranks().any(count < before)) write_index(ledger, count);
  ledger.on_root([&] {
    for (int number = before; number-- > count;) ledger.remove(file_of(folder, number));
  });
  return count;
}

std::string header_of(const Mesh& mesh, const NekSnapshot& snapshot, int number) {
  const auto scalars = std::ssize(snapshot.values) - mesh.dimension - 1;
  const std::string code = fmt::format("{}UP{}{}", number == 0 ? "X" : "", scalars > 0 ? "T" : "",
                                       scalars > 1 ? fmt::format("S{:02}", scalars - 1) : "");
  const int side = mesh.order + 1;
  std::string header =
      fmt::format("#std {0} {1:2} {1:2} {2:2} {3:10} {3:10} {4:20.13E} {5:9} {6:6} {7:6} {8}",
                  snapshot.in_single ? 4 : 8, side, mesh.dimension == 3 ? side : 1,
                  mesh.total_elements, snapshot.time, number, 0, 1, code);
  header.resize(header_length, ' ');
  return header;
}

template <class T>
std::span<const std::byte> bytes_of(const T& values) {
  return std::as_bytes(std::span(values));
}

// Writes one block after another, each of them element by element in the order of their ids.
class Writer {
 public:
  Writer(JointFile& file, const Mesh& mesh, std::int64_t place)
      : file_(file), mesh_(mesh), place_(place) {}

  // `append` adds so many of an element's values to a vector.
  template <class T>
  void add_block(std::int64_t per_element, const auto& append) {
    const auto bytes = per_element * std::int64_t{sizeof(T)};
    std::vector<T> run;  // Of elements that follow each other in the file.
    for (std::size_t element = 0; element < mesh_.elements.size(); ++element) {
      append(run, element);
      const std::int64_t next = mesh_.elements[element].id + 1;
      const bool goes_on = element + 1 < mesh_.elements.size() &&
                           mesh_.elements[element + 1].id == next && run.size() < longest_run;
      if (goes_on) continue;
      file_.write(place_ + next * bytes - std::ssize(bytes_of(run)), bytes_of(run));
      run.clear();
    }
    place_ += mesh_.total_elements * bytes;
  }

  template <class Real>
  void add_values(std::span<const std::vector<double>> components) {
    add_block<Real>(std::ssize(components) * mesh_.nodes_per_element(),
                    [&](std::vector<Real>& run, std::size_t element) {
                      for (const auto& component : components) {
                        for (const double x : of(component, element))
                          run.push_back(static_cast<Real>(x));
                      }
                    });
  }

  void add_ranges(std::span<const std::vector<double>> components) {
    add_block<float>(2 * std::ssize(components), [&](std::vector<float>& run, std::size_t element) {
      for (const auto& component : components) {
        const auto [least, most] = std::ranges::minmax(of(component, element));
        run.insert(run.end(), {static_cast<float>(least), static_cast<float>(most)});
      }
    });
  }

 private:
  static constexpr std::size_t longest_run = 1 << 20;

  [[nodiscard]] std::span<const double> of(std::span<const double> values,
                                           std::size_t element) const {
    return values.subspan(element * mesh_.nodes_per_element(), mesh_.nodes_per_element());
  }

  JointFile& file_;
  const Mesh& mesh_;
  std::int64_t place_;
};

}  // namespace

void add_to_nek_series(Ledger& ledger, const Mesh& mesh, const NekSnapshot& snapshot) {
  const Communicator& ranks = ledger.ranks();
  const int number = keep_before(ledger, snapshot.time * (1 - time_precision));
  std::vector<std::vector<double>> coordinates(number == 0 ? mesh.dimension : 0);
  for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
    for (const Point& point : mesh.points) coordinates[axis].push_back(point[axis]);
  }
  std::vector<std::span<const std::vector<double>>> fields;
  if (number == 0) fields.emplace_back(coordinates);
  fields.push_back(snapshot.values.first(mesh.dimension));
  for (const auto& scalar : snapshot.values.subspan(mesh.dimension))
    fields.emplace_back(&scalar, 1);

  JointFile file(ledger.claim(file_of(ledger.folder(), number)), ranks);
  if (ranks.is_root()) {
    file.write(0, bytes_of(header_of(mesh, snapshot, number)));
    file.write(header_length, bytes_of(std::array{nek_order_mark}));
  }
  Writer writer(file, mesh, header_length + 4);
  writer.add_block<std::int32_t>(1, [&](std::vector<std::int32_t>& run, std::size_t element) {
    run.push_back(static_cast<std::int32_t>(mesh.elements[element].id + 1));
  });
  for (const auto& field : fields) {
    snapshot.in_single ? writer.add_values<float>(field) : writer.add_values<double>(field);
  }
  if (mesh.dimension == 3) {
    for (const auto& field : fields) writer.add_ranges(field);
  }
  file.commit();
  write_index(ledger, number + 1);
}

void trim_nek_series(Ledger& ledger, double time) {
  keep_before(ledger, time * (1 + time_precision) + std::numeric_limits<double>::min());
}

}  // namespace weft
