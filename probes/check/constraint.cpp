#include "probes/check/constraint.hpp"

#include "base/pattern.hpp"
#include "base/value.hpp"
#include "base/version.hpp"
#include "probes/cpu.hpp"

namespace kiln::probes {
namespace {

Result<std::string> parse_operand(Quantity quantity, const std::string& text) {
  switch (quantity) {
    case Quantity::size:
      if (const double bare = parse_number(text).value_or(0); bare > 0 && bare < kMiB)
        return fail("'{0}' needs a unit, like {0}M or {0}G", text);
      return std::to_string(KILN_TRY(parse_size(text)));
    case Quantity::rate:
      return fmt::format("{:g}", KILN_TRY(parse_rate(text)));
    case Quantity::count:
    case Quantity::errors:
      if (lower(text) == "unlimited") return std::to_string(kUnlimited);
      if (parse_integer(text).value_or(-1) < 0) return fail("'{}' is not a whole number", text);
      return std::to_string(*parse_integer(text));
    case Quantity::duration:
      return fmt::format("{}", KILN_TRY(parse_duration(text)).count());
    case Quantity::percent:
    case Quantity::number:
      if (!parse_number(text)) return fail("'{}' is not a number", text);
      return text;
    case Quantity::microarchitecture:
      if (has(microarchitecture_names(), text)) return text;
      return fail("unknown microarchitecture '{}'{}", text, suggestion(text, microarchitecture_names()));
    default:
      if (!Pattern(R"(\d[\w.+~-]*)").matches(text)) return fail("'{}' is not a version", text);
      return text;
  }
}

bool is_textual(Quantity quantity) { return quantity >= Quantity::glob; }

Result<std::string> parse_textual(Quantity quantity, const std::string& text) {
  if (quantity == Quantity::flag) {
    const auto truth = Value::of(text).as_bool();
    if (!truth) return fail("'{}' is not true or false", text);
    return *truth ? "true" : "false";
  }
  const std::string error =
      quantity == Quantity::regex || quantity == Quantity::absent_regex ? Pattern(text).error() : "";
  if (!error.empty()) return fail("not a regular expression: {}", error);
  return text;
}

bool text_admits(Quantity quantity, const std::string& wanted, const std::string& found) {
  if (quantity == Quantity::substring) return contains(found, wanted);
  if (quantity == Quantity::regex || quantity == Quantity::absent_regex)
    return Pattern("(?m)" + wanted).found_in(found) == (quantity == Quantity::regex);
  if (quantity == Quantity::name) return glob_matches(lower(wanted), lower(found));
  if (quantity != Quantity::words) return found == wanted || glob_matches(wanted, found);
  const Strings words = split(wanted, ", ");
  return std::all_of(words.begin(), words.end(),
                     [&](const std::string& word) { return has(split(found, ","), word); });
}

}  // namespace

Result<Constraint> Constraint::parse(Quantity quantity, const std::string& text) {
  static const Pattern form(R"((?s)^\s*(==|!=|>=|<=|>|<|=)?\s*(.*?)\s*$)");
  Constraint constraint;
  constraint.quantity_ = quantity;
  if (is_textual(quantity)) {
    constraint.terms_.push_back({"", KILN_TRY(parse_textual(quantity, text))});
    return constraint;
  }
  for (const auto& part : split(text, ",")) {
    const Strings term = form.groups(part);
    // "1,5G" and "4,096" must not pass as two terms.
    if (term[1].empty() && contains(text, ",")) {
      return fail(
          "'{}' is ambiguous: write a decimal point, no thousands separator, and a range as '>=1, <2'", text);
    }
    if (quantity == Quantity::microarchitecture && !term[1].empty() && term[1] != "==" && term[1] != ">=") {
      return fail("a microarchitecture takes only == or >=, not {}", term[1]);
    }
    constraint.terms_.push_back({term[1].empty()  ? (quantity == Quantity::errors ? "<=" : ">=")
                                 : term[1] == "=" ? "=="
                                                  : term[1],
                                 KILN_TRY(parse_operand(quantity, term[2]))});
  }
  if (constraint.terms_.empty()) return fail("it needs a value");
  return constraint;
}

bool Constraint::admits(const std::string& found) const {
  return std::all_of(terms_.begin(), terms_.end(), [&](const Term& term) {
    const auto& [comparison, operand] = term;
    if (is_textual(quantity_)) return text_admits(quantity_, operand, found);
    if (quantity_ == Quantity::microarchitecture)
      return comparison == "==" ? found == operand : descends_from(found, operand);
    const double order = quantity_ == Quantity::version
                             ? compare_versions(found, operand)
                             : parse_number(found).value_or(0) - parse_number(operand).value_or(0);
    if (comparison == "!=") return order != 0;
    return contains(comparison, order == 0  ? "="
                                : order < 0 ? "<"
                                            : ">") &&
           (order != 0 || comparison.ends_with('='));
  });
}

std::string Constraint::describe(const std::string& found) const {
  static const StringMap words{{">=", "at least "}, {"<=", "at most "},  {"==", "exactly "},
                               {">", "more than "}, {"<", "less than "}, {"!=", "not "}};
  if (is_textual(quantity_)) return terms_[0].operand;
  Strings parts;
  for (const auto& [comparison, operand] : terms_) {
    if (quantity_ == Quantity::microarchitecture && comparison == ">=") {
      parts.push_back(operand + " or a descendant");
    } else {
      parts.push_back((show(operand) == "unlimited" ? "" : value_of(words, comparison)) +
                      show_beside(operand, admits(found) ? "" : found));
    }
  }
  return join(parts, " and ");
}

std::string Constraint::show(const std::string& found) const {
  std::string plain = show_beside(found, "");
  for (const Term& term : is_textual(quantity_) || admits(found) ? std::vector<Term>{} : terms_) {
    if (std::string closer = show_beside(found, term.operand); closer != plain) return closer;
  }
  return plain;
}

std::string Constraint::show_beside(const std::string& found, const std::string& other) const {
  if (found == std::to_string(kUnlimited)) return "unlimited";
  if (quantity_ == Quantity::size) {
    const Bytes bytes = parse_integer(found).value_or(0);
    return format_size_beside(bytes, parse_integer(other).value_or(bytes));
  }
  if (quantity_ == Quantity::percent) return found + "%";
  if (quantity_ == Quantity::duration) {
    const double seconds = parse_number(found).value_or(0);
    const double beside = parse_number(other).value_or(seconds);
    return seconds != beside && format_duration(seconds) == format_duration(beside)
               ? fmt::format("{:.10g} s", seconds)
               : format_duration(seconds);
  }
  if (quantity_ >= Quantity::substring) {
    // Only the line that matches: the rest may be secret.
    const Pattern wanted(quantity_ == Quantity::substring ? "\\Q" + terms_[0].operand : terms_[0].operand);
    const Strings lines = split(found, "\n");
    const auto match = std::find_if(lines.begin(), lines.end(),
                                    [&](const std::string& line) { return wanted.found_in(line); });
    return match != lines.end() ? "'" + printable(*match, 120) + "'"
                                : fmt::format("no such text in {}", counted(lines.size(), "line"));
  }
  return quantity_ == Quantity::rate ? found + " Gb/s" : found;
}

}  // namespace kiln::probes
