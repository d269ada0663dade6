#include "site/software_query.hpp"

#include "base/pattern.hpp"
#include "base/version.hpp"
#include "recipes/plan/filter.hpp"

namespace kiln::site {
namespace {

std::string without_v(const std::string& version) {
  static const Pattern tag(R"(^[vV](\d))");
  return tag.replace(version, R"(\1)");
}

bool can_be_ordered(const std::string& version) {
  static const Pattern numbered(R"(v?\d[\w.+!-]*)");
  static const Pattern commit(R"(\d*[a-f][\da-f]{5,})");
  return numbered.matches(version) && !commit.matches(version);
}

// Folds all but the wildcards' brackets, where a hyphen or a dot means something else.
std::string folded_pattern(const std::string& name) {
  std::string folded;
  bool in_brackets = false;
  for (const char c : lower(name)) {
    in_brackets = c == '[' || (in_brackets && c != ']');
    const bool separates = !in_brackets && has(std::string_view("-_.:"), c);
    if (!separates || !folded.ends_with("-")) folded += separates ? '-' : c;
  }
  return trim(folded.substr(0, folded.find_last_not_of('-') + 1));
}

}  // namespace

Result<> SoftwareQuery::take_comparisons(const std::string& text) {
  static const Pattern comparison(R"(^\s*(<=?|>=?|==?|!=)\s*(\S+)\s*$)");
  for (const auto& part : split(text, ",")) {
    const Strings found = comparison.groups(part);
    if (found.empty() || !can_be_ordered(found[2]))
      return fail("'{}' is no comparison like <1.3", trim(part));
    static const Pattern toolchain("-[A-Za-z]");
    static const Pattern early("-(alpha|beta|rc|pre|dev)[^-]*$");
    if (toolchain.found_in(early.replace(found[2], "")))
      return fail("'{}' has more than a version, and only NAME/VERSION takes a toolchain", trim(part));
    const std::string& sign = found[1];
    const bool unequal = sign == "!=";
    bounds_.push_back(
        {found[2], unequal || sign[0] == '<', !unequal && sign.back() == '=', unequal || sign[0] == '>'});
  }
  return {};
}

Result<> SoftwareQuery::take_interval(const std::string& text) {
  const auto filter = recipes::DependencyFilter::parse("name" + text);
  if (!filter || !contains(text, ":")) return fail("'{}' is no range like =[1.2:1.3[", text);
  if (!filter->lowest.empty())
    KILN_TRY(take_comparisons((filter->with_lowest ? ">=" : ">") + filter->lowest));
  if (!filter->highest.empty())
    KILN_TRY(take_comparisons((filter->with_highest ? "<=" : "<") + filter->highest));
  return {};
}

Result<SoftwareQuery> SoftwareQuery::parse(const std::string& text) {
  // A letter, a wildcard, or a closed set of letters.
  static const std::string letter = R"((?:[\w.+~*?\x80-\xff-]|\[[!^]?[\w-]+\]))";
  static const Pattern form(R"(^((?:)" + letter + R"(|::)+)(?:/()" + letter + R"(+)|\s*([<>=!].*))?$)");
  const auto refuse = [&](const std::string& why) {
    return fail("--depends-on: {}; write it like zlib, 'zlib/1.2.*', 'zlib>=1.2,<1.3' or 'zlib=[1.2:1.3['",
                why);
  };
  const Strings found = form.groups(trim(text));
  // In requests[socks] the brackets are an extra, and in zlib~=1.2 the tilde is half a sign.
  static const Pattern misread(R"(\[[A-Za-z]{3,}\]$|~$)");
  if (found.empty() || misread.found_in(found[1]))
    return refuse(fmt::format("kiln does not understand '{}'", printable(text)));
  SoftwareQuery query;
  query.name_ = folded_pattern(found[1]);
  query.spelling_ =
      lower(found[2].substr(found[2].starts_with(".") ? 1 : 0));  // a hidden module has that dot
  const std::string& range = found[3];
  const Result<> taken =
      range.find_first_of(":[]") == range.npos ? query.take_comparisons(range) : query.take_interval(range);
  if (!taken) return refuse(taken.error().message);
  for (const Bound& low : query.bounds_) {
    for (const Bound& high : query.bounds_) {
      // Perl orders its versions otherwise.
      if (!low.before && !high.after &&
          compare_versions(without_v(low.version), without_v(high.version)) > 0 &&
          store::compare_package_versions(store::Package::Kind::cpan, low.version, high.version) > 0)
        return refuse(fmt::format("no version is in '{}'", range));
    }
  }
  return query;
}

bool SoftwareQuery::has_name(const std::string& name) const {
  return glob_matches(name_, store::folded_name(name));
}

bool SoftwareQuery::covers(const std::string& name, const std::string& version,
                           std::optional<store::Package::Kind> kind) const {
  // An advisory may write zlib-1.2.13.
  if (!has_name(name))
    return spelling_.empty() && bounds_.empty() && name_.starts_with(store::folded_name(name) + "-") &&
           (version.empty() ? can_be_ordered(name_.substr(store::folded_name(name).size() + 1))
                            : has_name(name + "-" + version));
  const auto order = [&](const std::string& other) {
    return kind ? store::compare_package_versions(*kind, version, other)
                : compare_versions(without_v(version), without_v(other));
  };
  if (!spelling_.empty())
    return version.empty() || glob_matches(spelling_, lower(version)) ||
           glob_matches(spelling_ + "-*", lower(version)) ||
           (can_be_ordered(spelling_) && order(spelling_) == 0);
  return !can_be_ordered(version) || std::all_of(bounds_.begin(), bounds_.end(), [&](const Bound& bound) {
    const int found = order(bound.version);
    return found < 0 ? bound.before : found > 0 ? bound.after : bound.equal;
  });
}

bool SoftwareQuery::covers_module(const std::string& module) const {
  const std::size_t slash = std::min(module.find('/'), module.size());
  const std::string name = module.substr(0, slash);
  const std::string whole = module.substr(std::min(slash + 1, module.size()));
  // A toolchain or a suffix starts with a letter.
  static const Pattern label("-[A-Za-z].*");
  return covers(name, label.replace(whole, "")) || (bounds_.empty() && covers(name, whole));
}

}  // namespace kiln::site
