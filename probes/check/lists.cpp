#include "probes/check/lists.hpp"

namespace kiln::probes {
namespace {

// "free: 10%" compares a percentage.
bool is_percentage(const ListKind::Field& field, const Value& wanted) {
  return field.key.starts_with("free") && wanted.text.ends_with("%");
}

Result<Constraint> constraint_of(const ListKind::Field& field, const Value& wanted) {
  if (wanted.is_map() || (wanted.is_list() && field.quantity != Quantity::words))
    return fail("it takes one value");
  std::string text = join(wanted.as_texts(), ",");
  if (field.key == "mode" && text.size() > 3 && text[0] == '0') text.erase(0, 1);
  if (is_percentage(field, wanted)) return Constraint::parse(Quantity::percent, replace_all(text, "%", ""));
  return Constraint::parse(field.quantity, text);
}

}  // namespace

const ListKind* find_list_kind(const std::string& name) {
  const auto found = std::find_if(list_kinds().begin(), list_kinds().end(),
                                  [&](const ListKind& kind) { return kind.name == name; });
  return found == list_kinds().end() ? nullptr : &*found;
}

std::string subject_in(const ListKind& kind, const Value& entry) {
  const std::string& subject = entry.is_map() ? entry[kind.subject].text : entry.text;
  return kind.subject == "path" && subject.starts_with("/") ? absolute_path(subject).string() : subject;
}

void check_list(const ListKind& kind, const Value& entries, Problems& problems) {
  Strings keys{kind.subject};
  for (const auto& field : kind.fields) keys.push_back(field.key);
  for (const auto& entry : entries.as_list()) {
    if (entry.is_map()) check_keys(entry, keys, problems);
    const std::string subject = subject_in(kind, entry);
    if (subject.empty() || (kind.subject == "path" && subject[0] != '/') ||
        (kind.subject == "port" && !parse_integer(subject))) {
      problems.emplace_back(entry.where,
                            fmt::format("each of '{}' needs {} '{}'", kind.name,
                                        kind.subject == "path" ? "an absolute" : "a", kind.subject));
    }
    bool can_fail = kind.name != "processes";
    for (const auto& field : kind.fields) {
      const Value& wanted = entry[field.key];
      if (wanted.is_null()) continue;
      can_fail = can_fail || field.quantity != Quantity::selector;
      if (const auto parsed = constraint_of(field, wanted); !parsed)
        problems.emplace_back(wanted.where, field.key + ": " + parsed.error().message);
    }
    if (!can_fail)
      problems.emplace_back(entry.where, "each of 'processes' needs a condition, such as running: false");
  }
}

Finding judge_entry(const ListKind& kind, const Value& entry, const Facts& facts) {
  const std::string subject = subject_in(kind, entry);
  const Observation seen = kind.observe(subject, entry, facts);
  Strings expected = kind.expected.empty() ? Strings{} : Strings{kind.expected};
  std::map<Status, Strings> found;
  for (const auto& field : kind.fields) {
    const Value wanted =
        field.key == "exit_code" && entry[field.key].is_null() ? Value::of("0") : entry[field.key];
    if (wanted.is_null() || field.quantity == Quantity::selector) continue;
    const Constraint constraint = constraint_of(field, wanted).value();
    const auto value = seen.values.find(
        !field.reads.empty() ? field.reads : field.key + (is_percentage(field, wanted) ? "%" : ""));
    expected.push_back(field.key + " " +
                       constraint.describe(value == seen.values.end() ? "" : value->second));
    if (value == seen.values.end()) {
      const std::string why = value_of(seen.values, "why not " + field.reads);
      found[Status::unknown].push_back(field.key + " unknown" + (why.empty() ? "" : " (" + why + ")"));
      continue;
    }
    const std::string by = value_of(seen.values, field.key + " by");
    add_once(found[constraint.admits(value->second) ? Status::passed : Status::failed],
             (field.reads.empty() ? field.key + " " : "") + constraint.show(value->second) +
                 (by.empty() ? "" : " (" + by + ")"));
  }
  if (!seen.error.empty()) found = {{seen.unreadable ? Status::unknown : Status::failed, {seen.error}}};
  const Status status = found.contains(Status::failed)    ? Status::failed
                        : found.contains(Status::unknown) ? Status::unknown
                                                          : Status::passed;
  const std::string label =
      kind.subject == "run" && entry["name"].is_text() ? entry["name"].text : printable(subject, 80);
  return {kind.noun + " " + label, status, join(expected, ", "),
          found[status].empty() ? kind.expected : join(found[status], ", "),
          status == Status::failed ? kind.advice : ""};
}

}  // namespace kiln::probes
