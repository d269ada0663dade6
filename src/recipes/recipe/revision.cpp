#include "recipes/recipe/revision.hpp"

#include "base/yaml.hpp"

namespace kiln::recipes {
namespace {

Stage stage_reached_by_revision(const Value& reaches, Problems& problems) {
  static const Strings stages = split("configure build test install environment checks");
  if (has(stages, reaches.text)) return named<Stage>(reaches.text).value_or(Stage::sources);
  if (!reaches.is_null())
    problems.emplace_back(reaches.where, "'reaches' takes one of " + join(stages, ", "));
  return Stage::sources;
}

}  // namespace

Revisions read_revisions(const Value& keys, const std::string& subject, Problems& problems) {
  const Value& stated = keys["revision"];
  const Value& reasons = keys["reasons"];
  const std::int64_t last = stated.is_null() ? 1 : parse_integer(stated.text).value_or(0);
  if (last < 1) {
    problems.emplace_back(stated.where, "'revision' takes a whole number above 0");
    return {};
  }
  Revisions revisions;
  for (int number = 2; number <= last; ++number) {
    const Value& entry = reasons[std::to_string(number)];
    const std::string why = trim((entry.is_map() ? entry["why"] : entry).text);
    if (why.empty()) {
      problems.emplace_back(
          stated.where,
          fmt::format("revision {0} needs its reason, as in 'reasons: {{{0}: now ...}}'", number));
      return {};
    }
    if (entry.is_map()) check_keys(entry, {"why", "reaches"}, problems);
    revisions.push_back({subject, number, stage_reached_by_revision(entry["reaches"], problems), why});
  }
  if (reasons.as_list().size() > revisions.size() || reasons.items.size() > revisions.size())
    problems.emplace_back(reasons.where, fmt::format("there are more reasons than revision {} needs", last));
  return revisions;
}

BuiltInRevisions BuiltInRevisions::read(const fs::path& file) {
  const auto document = read_yaml(file);
  if (!document) return {.problems = {document.error()}};
  BuiltInRevisions all;
  const auto read_entry = [&](const Value& entry, const std::string& subject) {
    check_keys(entry, {"revision", "reasons"}, all.problems);
    return read_revisions(entry, subject, all.problems);
  };
  check_keys(*document, {"toolchain_tables", "rpath_wrapper", "easyblocks"}, all.problems);
  all.toolchain_tables = read_entry((*document)["toolchain_tables"], "the toolchain tables");
  all.rpath_wrapper = read_entry((*document)["rpath_wrapper"], "the RPATH wrapper");
  for (const Value& entry : (*document)["easyblocks"].items)
    all.easyblocks[entry.key] = read_entry(entry, easyblock_as_subject(entry.key));
  return all;
}

}  // namespace kiln::recipes
