#include "check/finding.hpp"

#include "base/json.hpp"

namespace kiln {
namespace {
constexpr std::array<std::string_view, 4> kStatusNames{"passed", "warning", "failed", "unknown"};
}

std::string status_name(Status status) { return std::string(kStatusNames.at(static_cast<int>(status))); }

void to_json(Json& json, const Status& value) { json = status_name(value); }

void from_json(const Json& json, Status& value) {
  const auto* last = kStatusNames.end() - 1;
  value = static_cast<Status>(std::find(kStatusNames.begin(), last, json.get<std::string>()) -
                              kStatusNames.begin());
}

KILN_JSON(Finding, name, status, expected, found, advice, needed_by)

std::string Finding::summary() const {
  return fmt::format("{}: expected {}, found {}", name, expected, found);
}

Finding verdict(std::string name, bool met, std::string expected, std::string found, std::string advice) {
  return {std::move(name), met ? Status::passed : Status::failed, std::move(expected), std::move(found),
          met ? "" : std::move(advice)};
}

std::size_t count_status(const Findings& findings, Status status) {
  return std::count_if(findings.begin(), findings.end(),
                       [&](const Finding& one) { return one.status == status; });
}

}  // namespace kiln
