#include "diagnose/site_rules.hpp"

#include "base/pattern.hpp"
#include "base/yaml.hpp"

namespace kiln::diagnose {
namespace {

void check_site_pattern(const Value& entry, Problems& problems) {
  if (entry.is_map())
    check_keys(entry, {"cause", "contains", "matches", "unless", "echo", "advice"}, problems);
  for (const Value& item : entry.is_map() ? entry.items : std::vector<Value>{}) {
    if (!item.is_text())
      problems.emplace_back(item.where, fmt::format("'{}' takes one value; put it in quotes", item.key));
  }
  if (entry["contains"].text.empty() && entry["matches"].text.empty())
    problems.emplace_back(entry.where, "each pattern needs 'contains' or 'matches'");
  if (const std::string& cause = entry["cause"].text; !named<Cause>(cause)) {
    const auto names = names_of(Cause{});
    problems.emplace_back(entry["cause"].is_null() ? entry.where : entry["cause"].where,
                          cause.empty() ? "each pattern needs a 'cause'"
                                        : fmt::format("unknown cause '{}'{}", cause,
                                                      suggestion(cause, {names.begin(), names.end()})));
  }
  for (const char* key : {"matches", "unless"}) {
    if (const std::string error = Pattern(entry[key].text).error(); !error.empty())
      problems.emplace_back(entry[key].where, "not a regular expression: " + error);
  }
  if (!entry["echo"].is_null() && !entry["echo"].as_bool())
    problems.emplace_back(entry["echo"].where, "'echo' is true or false");
  if (!entry["contains"].is_null() && !entry["matches"].is_null())
    problems.emplace_back(entry.where, "a pattern takes 'contains' or 'matches', not both");
}

}  // namespace

Result<SiteRules> SiteRules::load(const std::vector<fs::path>& files) {
  SiteRules site;
  site.texts_ = std::make_shared<std::deque<std::string>>();
  const auto keep = [&](std::string text) {
    return std::string_view(site.texts_->emplace_back(std::move(text)));
  };
  Problems problems;
  for (const auto& file : files) {
    const auto document = read_yaml(file);
    if (!document) return fail_with({document.error()});
    if (document->is_map()) check_keys(*document, {"patterns"}, problems);
    if (!(*document)["patterns"].is_list())
      problems.emplace_back(Position{std::make_shared<const std::string>(file), 1},
                            "it needs a list 'patterns'");
    for (const Value& entry : (*document)["patterns"].as_list()) {
      check_site_pattern(entry, problems);
      const std::string text = lower(entry["contains"].text);
      const bool indexed = text.size() >= 5 && !contains(text, "|");
      const Cause cause = named<Cause>(entry["cause"].text).value_or(Cause::unknown);
      site.rules.push_back({.cause = cause,
                            .sign = cause == Cause::none              ? Sign::noted
                                    : entry["echo"].as_bool() == true ? Sign::echo
                                                                      : Sign::ruling,
                            .phrases = keep(indexed ? text : ""),
                            .also = keep(text.empty() ? entry["matches"].text
                                         : indexed    ? ""
                                                      : "\\Q" + text),
                            .unless = keep(entry["unless"].text),
                            .advice = keep(trim(entry["advice"].text))});
    }
  }
  if (!problems.empty()) return fail_with(problems);
  return site;
}

}  // namespace kiln::diagnose
