#include "store/contents/shell_commands.hpp"

#include <utility>

#include "base/pattern.hpp"

namespace kiln::store {
namespace {

std::size_t end_of_piece(std::string_view text, std::size_t at, bool in_quotes, int depth) {
  constexpr int kDeepest = 50;
  const std::string_view rest = text.substr(at);
  if (depth > kDeepest) return text.size();
  if (rest[0] == '\\') return std::min(at + 2, text.size());
  if (rest[0] == '`' || (rest[0] == '\'' && !in_quotes))
    return std::min(text.find(rest[0], at + 1), text.size() - 1) + 1;
  const bool is_brace = rest.starts_with("${");
  const bool is_bracket = rest.starts_with("$(") || (rest[0] == '(' && depth > 0 && !in_quotes);
  if (!is_brace && !is_bracket && rest[0] != '"') return at + 1;
  const char closer = is_brace ? '}' : is_bracket ? ')' : '"';
  for (at += rest[0] == '$' ? 2 : 1; at < text.size() && text[at] != closer;)
    at = end_of_piece(text, at, !is_bracket, depth + 1);
  return std::min(at + 1, text.size());
}

class CommandSplitter {
 public:
  explicit CommandSplitter(std::string_view script) : script_(script) {}

  std::vector<SimpleCommand> all() {
    static const Pattern redirection(R"((?:\d*(?:<<<|<<-?|>>|[<>][&|]?)|&>>?)[ \t]*)");
    static const Pattern separator(R"(&&|\|\||[;&|()\n])");
    while (at_ < script_.size()) {
      const std::string_view rest = script_.substr(at_);
      if (rest[0] == ' ' || rest[0] == '\t' || rest.starts_with("\\\n")) {
        at_ = end_of_shell_piece(script_, at_);
      } else if (rest[0] == '#') {
        at_ = script_.find('\n', at_);
      } else if (const std::size_t arrow = redirection.length_at_start(rest)) {
        at_ += arrow;
        redirect(rest.substr(0, arrow), word());
      } else if (const std::size_t length = separator.length_at_start(rest)) {
        at_ += length;
        finish(rest[0] == '\n' ? ";" : rest.substr(0, length));
        if (rest[0] == '\n') skip_documents();
      } else {
        current_.words.push_back(word());
      }
    }
    finish(";");
    return commands_;
  }

 private:
  std::string word() {
    const std::size_t start = at_;
    while (at_ < script_.size() && !has(std::string_view(" \t\n;&|()<>"), script_[at_]))
      at_ = end_of_shell_piece(script_, at_);
    return std::string(script_.substr(start, at_ - start));
  }

  void redirect(std::string_view arrow, const std::string& target) {
    if (arrow.starts_with("2>") || arrow.starts_with("&>")) current_.hides_errors = true;
    if (contains(arrow, "<<") && !contains(arrow, "<<<"))
      documents_.push_back(join(split(target, "'\"\\"), ""));
  }

  void skip_documents() {
    for (const auto& last_line : std::exchange(documents_, {})) {
      for (bool ended = false; !ended && at_ < script_.size();) {
        const std::size_t end = std::min(script_.find('\n', at_), script_.size());
        ended = trim(script_.substr(at_, end - at_)) == last_line;
        at_ = end + 1;
      }
    }
  }

  void finish(std::string_view end) {
    current_.end = end;
    if (!current_.words.empty() || end != ";") commands_.push_back(current_);
    current_ = {};
  }

  std::string_view script_;
  std::size_t at_ = 0;
  SimpleCommand current_;
  Strings documents_;  // their last lines
  std::vector<SimpleCommand> commands_;
};

}  // namespace

std::vector<SimpleCommand> simple_commands_of(std::string_view script) {
  return CommandSplitter(script).all();
}

std::size_t end_of_shell_piece(std::string_view text, std::size_t at) {
  return end_of_piece(text, at, false, 0);
}

}  // namespace kiln::store
