#include "solvers/incompressible/flow.hpp"

namespace weft::incompressible {
namespace {

std::vector<Field> room_for(std::size_t count, const Space& space, int components) {
  std::vector<Field> fields(count);
  for (Field& field : fields) field = space.field(components);
  return fields;
}

}  // namespace

Carried::Carried(OnElements& domain, std::string field, int components, const std::string& saved_as,
                 const std::string& tendency_saved_as)
    : name(std::move(field)),
      values(domain.keep({name, saved_as, room_for(known_values + 1, domain.space(), components)})),
      tendencies(domain.keep(
          {"", tendency_saved_as, room_for(known_values, domain.space(), components)})) {
  domain.evaluator().add_field(name_before(name), before());
}

Flow::Flow(OnElements& domain, const Problem& problem)
    : velocity(domain, "u", domain.space().dimension(), "u", "acceleration"),
      pressure(domain.keep({"p", "p", room_for(1, domain.space(), 1)}).front()) {
  for (const ScalarProblem& scalar : problem.scalars) {
    const std::string saved_as = saved_name(scalar.name);
    scalars.emplace_back(domain, scalar.name, 1, saved_as, saved_as + ".tendency");
  }
}

}  // namespace weft::incompressible
