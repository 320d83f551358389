// What the outputs that go with [output.fields] have in common.
#pragma once

#include "outputs/output.hpp"

namespace weft {

Schedule fields_schedule(const Subject& subject);
// The solver's fields, and then the extra ones.
NamedFields written_fields(const Subject& subject);
// The schedule of the fields if the case writes them in this format, and else never.
Schedule schedule_for_format(const Subject& subject, std::string_view format);

}  // namespace weft
