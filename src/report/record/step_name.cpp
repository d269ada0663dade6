#include "report/record/step_name.hpp"

#include "base/json.hpp"

namespace kiln::report {

std::string StepName::text() const { return subject.empty() ? name_of(kind) : name_of(kind) + " " + subject; }

void to_json(Json& json, const StepName& value) { json = value.text(); }

void from_json(const Json& json, StepName& value) {
  const auto text = json.get<std::string>();
  const std::size_t blank = text.find(' ');
  const auto kind = named<Step>(text.substr(0, blank));
  value = {kind.value_or(Step::prepare), !kind ? text : blank == text.npos ? "" : text.substr(blank + 1)};
}

}  // namespace kiln::report
