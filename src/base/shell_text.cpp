#include "base/shell_text.hpp"

#include "base/pattern.hpp"

namespace kiln {
namespace {

enum class Place {
  command,
  brackets,
  backticks,
  single_quotes,
  double_quotes,
  dollar_quotes,
  document,
  literal_document
};

// Follows a script far enough to know where it ends.
class ShellReader {
 public:
  explicit ShellReader(std::string_view script) : script_(script) {
    while (at_ < script_.size()) advance();
  }

  Place place() const { return places_.back(); }

 private:
  struct Document {
    std::string end;
    bool literal;
  };

  bool take(std::string_view text) {
    const bool found = script_.substr(at_).starts_with(text);
    if (found) at_ += text.size();
    return found;
  }

  bool enter(std::string_view opener, Place inside) {
    const bool found = take(opener);
    if (found) places_.push_back(inside);
    return found;
  }

  bool leave(std::string_view closer) {
    const bool found = take(closer);
    if (found) places_.pop_back();
    return found;
  }

  // Bash finds the closing backtick first, whatever quotes are open inside.
  bool backticks() {
    if (script_[at_] != '`') return false;
    static const Pattern closed(R"((?s)^`(?:\\.|[^\\`])*`)");
    const Strings found = closed.groups(script_.substr(at_));
    return found.empty() ? enter("`", Place::backticks) : take(found[0]);
  }

  bool substitution() { return enter("$(", Place::brackets) || backticks(); }

  bool escape() {
    const bool found = take("\\");
    if (found) ++at_;
    return found;
  }

  std::string_view rest_of_line() const { return script_.substr(at_, script_.find('\n', at_) - at_); }

  bool comment() {
    if (script_[at_] != '#' || (at_ > 0 && !has(std::string_view(" \t\n;&|("), script_[at_ - 1])))
      return false;
    at_ += rest_of_line().size();
    return true;
  }

  bool document_mark() {
    if (take("<<<")) return true;
    if (!take("<<")) return false;
    static const Pattern mark(R"(^-?[ \t]*(['"\\]?)([A-Za-z_][\w.-]*)['"]?)");
    if (const Strings found = mark.groups(rest_of_line()); !found.empty()) {
      documents_.push_back({found[2], !found[1].empty()});
      at_ += found[0].size();
    }
    return true;
  }

  bool document_start() {
    return !documents_.empty() &&
           enter("\n", documents_[0].literal ? Place::literal_document : Place::document);
  }

  bool document_end() {
    if (script_[at_ - 1] != '\n' || trim(rest_of_line()) != documents_[0].end) return false;
    documents_.erase(documents_.begin());
    return leave(rest_of_line());
  }

  bool in_command() {
    return escape() || comment() || document_mark() || document_start() || substitution() ||
           enter("(", Place::brackets) || enter("$'", Place::dollar_quotes) ||
           enter("'", Place::single_quotes) || enter("\"", Place::double_quotes);
  }

  bool special() {
    switch (place()) {
      case Place::command:
      case Place::backticks:
        return in_command();
      case Place::brackets:
        return leave(")") || in_command();

      case Place::single_quotes:
        return leave("'");
      case Place::dollar_quotes:
        return escape() || leave("'");
      case Place::double_quotes:
        return escape() || leave("\"") || substitution();
      case Place::document:
        return !documents_.empty() && (document_end() || escape() || substitution());
      case Place::literal_document:
        return !documents_.empty() && document_end();
    }
    return false;
  }

  void advance() {
    if (!special()) ++at_;
  }

  std::string_view script_;
  std::size_t at_ = 0;
  std::vector<Place> places_{Place::command};
  std::vector<Document> documents_;  // announced, and not yet ended
};

std::string with_backslashes(const std::string& word, std::string_view special) {
  std::string escaped;
  for (const char c : word) escaped.append(has(special, c) ? "\\" : "") += c;
  return escaped;
}

// Whether that character is outside all quotes and substitutions.
bool is_bare(std::string_view script, std::size_t at) {
  return (at == 0 || script[at - 1] != '\\') && ShellReader(script.substr(0, at)).place() == Place::command;
}

}  // namespace

std::string without_comments(std::string script) {
  for (std::size_t at = 0; (at = script.find('#', at)) != script.npos; ++at) {
    if ((at == 0 || std::isspace(script[at - 1]) != 0) && is_bare(script, at))
      script.erase(at, script.find('\n', at) - at);
  }
  return script;
}

std::size_t end_of_first_command(std::string_view script) {
  for (std::size_t at = 0; (at = script.find_first_of("&|;", at)) != script.npos; ++at) {
    const bool redirects = script.substr(at).starts_with("&>") || (at > 0 && script[at - 1] == '>');
    if (!redirects && is_bare(script, at)) return at;
  }
  return script.size();
}

std::size_t start_of_last_command(std::string_view script) {
  std::size_t start = 0;
  for (std::size_t end = 0; (end = start + end_of_first_command(script.substr(start))) < script.size();)
    start = end + 1;
  return start;
}

std::size_t start_of_last_statement(std::string_view script) {
  if (!is_bare(script, script.size())) return script.size();
  std::size_t start = start_of_last_command(script);
  for (std::size_t at = start; (at = script.find('\n', at)) != script.npos; ++at) {
    if (is_bare(script, at)) start = at + 1;
  }
  return start;
}

bool ends_with_document(std::string_view script) {
  const Place place = ShellReader(script.substr(0, script.rfind('\n') + 1)).place();
  return (place == Place::document || place == Place::literal_document) && is_bare(script, script.size());
}

std::string quoted_after(std::string_view before, const std::string& word) {
  if (shell_quote(word) == word) return word;
  switch (ShellReader(before).place()) {
    case Place::single_quotes:
      return replace_all(word, "'", "'\\''");
    case Place::dollar_quotes:
      return with_backslashes(word, "\\'");
    case Place::double_quotes:
      return with_backslashes(word, "\\\"$`");
    case Place::document:
      return with_backslashes(word, "\\$`");
    case Place::literal_document:
      return word;
    case Place::backticks:
      return with_backslashes(shell_quote(word), "\\`");
    default:
      return shell_quote(word);
  }
}

}  // namespace kiln
