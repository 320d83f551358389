#include "outputs/surface_record.hpp"

#include <fmt/format.h>

#include "base/axes.hpp"
#include "base/spelling.hpp"
#include "domains/on_elements/wall_values.hpp"
#include "expression/tokens.hpp"
#include "formats/files/joint_file.hpp"
#include "outputs/averaged.hpp"
#include "outputs/wall_chart.hpp"

namespace weft {
namespace {

std::string group_named(const input::Value& table, const Mesh& mesh) {
  const std::vector<std::string> names = group_names(mesh);
  if (std::ranges::count(names, table.name()) == 0) {
    table.refuse(fmt::format("the mesh has no boundary or surface '{}'", table.name()),
                 names.empty() ? "remove the table" : suggest_name(table.name(), names));
  }
  return table.name();
}

// The name as it is, but with %XX for each byte that could lead out of the folder or hide the
// file, or make its folder of snapshots pass for another surface's file.
std::string file_stem_for(const input::Value& table) {
  constexpr std::size_t longest = 240;  // File systems allow 255 bytes.
  const std::string_view name = table.name();
  std::string stem;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const auto byte = static_cast<unsigned char>(name[i]);
    const std::string_view rest = name.substr(i);
    const bool is_ending = rest == ".csv" || rest == ".pvd" || rest == ".png" || rest == ".draft";
    const bool is_special = byte < ' ' || byte == '/' || byte == '\\' || byte == '%' ||
                            (byte == '.' && i == 0) || is_ending;
    stem += is_special ? fmt::format("%{:02X}", byte) : std::string(1, name[i]);
  }
  if (stem.size() > longest)
    table.refuse("this name is too long for a file", "shorten it here and in the mesh");
  return surfaces_folder + stem;
}

NamedFields read_record(const input::Value& table, const expression::Scope& scope,
                        const NamedFields& fields) {
  NamedFields quantities;
  for (const input::Value& entry : table["record"].entries()) {
    const std::string& name = entry.name();
    if (!expression::is_name(name))
      entry.refuse("this name cannot head a column", "choose another, of letters, digits and _");
    if (name.size() == 1 && axis_names.find(name) != axis_names.npos)
      entry.refuse("is the name of a coordinate, which is written anyway", "choose another name");
    quantities.push_back({name, scope.compile(entry.formula(), on_a_boundary)});
  }
  return quantities.empty() ? fields : quantities;
}

// Each rank has a run of the rows.
void write_rows(const std::filesystem::path& path, const Surface& surface,
                const NamedFields& quantities, const OwnValues& columns,
                const Communicator& ranks) {
  const int dimension = surface.faces().mesh().dimension;
  std::string text;
  if (ranks.is_root()) {
    text = fmt::to_string(fmt::join(axis_names.substr(0, dimension), ","));
    for (const NamedField& quantity : quantities) {
      for (int c = 0; c < std::ssize(quantity.value.components); ++c)
        text += "," + component_name(quantity, c);
    }
    text += '\n';
  }
  for (std::size_t row = 0; const Point& position : surface.positions()) {
    text += fmt::to_string(fmt::join(std::span(position).first(dimension), ","));
    for (const std::vector<double>& column : columns) text += fmt::format(",{}", column[row]);
    text += '\n';
    ++row;
  }
  JointFile file(path, ranks);
  file.write(ranks.sum_before(std::ssize(text)), std::as_bytes(std::span(text)));
  file.commit();
}

}  // namespace

SurfaceRecord::SurfaceRecord(const input::Case& input, OnElements& domain,
                             const input::Value& table,
                             const std::optional<std::array<bool, 3>>& over)
    : input_(input),
      table_(table),
      stem_(file_stem_for(table)),
      quantities_(read_record(table, input.scope(), domain.fields)),
      written_(quantities_),
      surface_(domain.space(), group_named(table, domain.mesh())),
      sample_(domain.evaluator().prepare_boundary(components_of(quantities_), table.name())) {
  if (surface_.total_faces() == 0)
    table.refuse("no face of the mesh has this name", "remove the table");
  if (const input::Value along = table["along"]) {
    if (domain.mesh().dimension != 2) along.refuse("only a wall in 2D has a plot", "remove it");
    abscissa_ = prepare_on_faces(
        domain, along.expression(expression::Shape::scalar, on_a_boundary).components,
        table.name());
  }
  if (!over) return;

  for (const NamedField& quantity : quantities_) {
    moments_.emplace_back(domain.space().device(), surface_, std::ssize(quantity.value.components));
    for (const char* ending : {"_mean", "_rms"}) {
      const std::string name = quantity.name + ending;
      if (std::ranges::count(quantities_, name, &NamedField::name) > 0) {
        table["record"].entry(name).refuse(
            fmt::format("the statistics of '{}' take this name", quantity.name), "choose another");
      }
      written_.push_back({name, quantity.value});
    }
  }
  if (*over != std::array<bool, 3>{}) average_.emplace(surface_.average_along(*over));
}

NamePatterns SurfaceRecord::file_names() const {
  return {{stem_ + ".", surface_.faces().mesh().dimension == 2 ? "@(pvd|csv|png)" : "@(pvd|csv)"},
          {stem_ + "/", "+([0-9]).vtu"}};
}

void SurfaceRecord::add_to_means(double weight, double time) {
  const double* sample = sample_(time).data();
  for (auto moments = moments_.begin(); const NamedField& quantity : quantities_) {
    (moments++)->add(sample, weight);
    sample += quantity.value.components.size() * surface_.faces().points().size();
  }
}

void SurfaceRecord::write(Ledger& ledger, double time) const {
  OwnValues values = by_component(sample_(time), components_of(quantities_).size());
  for (const SurfaceMoments& moments : moments_)
    std::ranges::move(moments.results(average_), std::back_inserter(values));

  std::vector<PointArray> arrays = as_arrays(written_, values);
  for (PointArray& array : arrays) array.is_on_faces = true;
  for (std::size_t rms = quantities_.size() + 1; rms < arrays.size(); rms += 2)
    arrays[rms].is_square = true;
  VtkSeries(ledger, stem_ + ".pvd").write(time, surface_.faces(), arrays);

  for (std::vector<double>& component : values) component = surface_.column(component);
  write_rows(ledger.claim(ledger.folder() / (stem_ + ".csv")), surface_, written_, values,
             ledger.ranks());

  if (surface_.faces().mesh().dimension != 2 || !has_pictures()) return;
  const std::vector<double> abscissa =
      abscissa_ ? surface_.column(abscissa_(time).front()) : std::vector<double>();
  const std::filesystem::path picture = ledger.claim(ledger.folder() / (stem_ + ".png"));
  ledger.on_root([&] {
    Chart chart = wall_chart(surface_, quantities_, values, abscissa);
    chart.title = table_.name();
    chart.caption = fmt::format("t = {:g}", time);
    if (abscissa_) chart.x_label = table_["along"].formula().text;
    write_chart(picture, chart);
  });
}

std::string SurfaceRecord::saved_name(const NamedField& quantity) const {
  return fmt::format("surfaces.{}.record.{}", table_.name(), quantity.name);
}

std::string SurfaceRecord::formula_of(const NamedField& quantity) const {
  const input::Value entry = table_["record"].entry(quantity.name);
  return entry ? text_of(entry.formula()) : quantity.name;
}

void SurfaceRecord::save(CheckpointWriter& checkpoint) const {
  for (std::size_t i = 0; i < moments_.size(); ++i) {
    if (moments_[i].duration() == 0) continue;
    checkpoint.write_text(saved_name(quantities_[i]) + ".formula", formula_of(quantities_[i]));
    moments_[i].save(checkpoint, saved_name(quantities_[i]));
  }
}

std::vector<std::string> SurfaceRecord::restore(const Restart& restart) {
  const CheckpointReader& checkpoint = restart.checkpoint;
  std::vector<std::string> carried;
  for (std::size_t i = 0; i < moments_.size(); ++i) {
    const std::string name = saved_name(quantities_[i]);
    const input::Value entry = table_["record"].entry(quantities_[i].name);
    if (checkpoint.has(name + ".formula") &&
        checkpoint.read_text(name + ".formula") == formula_of(quantities_[i]) &&
        (!entry || change_behind(entry, input_.scope(), restart) == nullptr) &&
        moments_[i].restore(checkpoint, name))
      carried.push_back(name);
  }
  return carried;
}

}  // namespace weft
