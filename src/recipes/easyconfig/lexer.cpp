#include <array>
#include <charconv>

#include "recipes/easyconfig/syntax.hpp"

namespace kiln::recipes::python {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) { return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

class Lexer {
 public:
  Lexer(std::string_view text, int line, int brackets) : text_(text), line_(line), outer_(brackets) {}

  std::vector<Token> run() {
    if (outer_ == 0) start_line();
    while (at_ < text_.size()) read_token();
    if (!open_.empty())
      throw ReadFault{open_.back().line, fmt::format("this '{}' is never closed", open_.back().text)};
    end_line();
    for (; indents_.size() > 1; indents_.pop_back()) add(Token::Kind::dedent, 0);
    add(Token::Kind::end, 0);
    return std::move(tokens_);
  }

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }

  Token& add(Token::Kind kind, std::size_t length) {
    if (tokens_.size() >= kMaxEasyconfigTokens)
      throw ReadFault{line_, fmt::format("more than the limit of {} tokens", kMaxEasyconfigTokens)};
    tokens_.push_back({kind, text_.substr(at_, length), line_});
    at_ += length;
    return tokens_.back();
  }

  void read_token() {
    const char c = peek();
    if (c == ' ' || c == '\t' || c == '\f') {
      ++at_;
    } else if (c == '#') {
      at_ = std::min(text_.find('\n', at_), text_.size());
    } else if (c == '\n') {
      const bool ends_statement = open_.empty() && outer_ == 0;
      if (ends_statement) end_line();
      ++at_;
      ++line_;
      if (ends_statement) start_line();
    } else if (c == '\\' && peek(1) == '\n') {
      at_ += 2;
      ++line_;
    } else if (c == '"' || c == '\'') {
      read_string("");
    } else if (is_word(c)) {
      read_word();
    } else {
      read_symbol();
    }
  }

  void end_line() {
    if (!tokens_.empty() && tokens_.back().kind != Token::Kind::newline) add(Token::Kind::newline, 0);
  }

  void start_line() {
    std::size_t width = 0;
    for (; peek() == ' ' || peek() == '\t'; ++at_) width = peek() == '\t' ? (width / 8 + 1) * 8 : width + 1;
    if (at_ == text_.size() || peek() == '\n' || peek() == '#') return;
    if (width > indents_.back()) {
      indents_.push_back(width);
      add(Token::Kind::indent, 0);
    }
    for (; width < indents_.back(); indents_.pop_back()) add(Token::Kind::dedent, 0);
    if (width != indents_.back()) throw ReadFault{line_, "this line's indentation matches no line above it"};
  }

  void read_word() {
    const bool number = is_digit(peek());
    std::size_t length = 1;
    while (is_word(peek(length)) || (number && peek(length) == '.')) ++length;
    if (length <= 2 && (peek(length) == '"' || peek(length) == '\'')) {
      const std::string prefix = lower(std::string(text_.substr(at_, length)));
      if (prefix.find_first_not_of("rfu") == prefix.npos) {
        at_ += length;
        return read_string(prefix);
      }
    }
    add(number ? Token::Kind::number : Token::Kind::name, length);
  }

  void read_string(std::string_view prefix) {
    const char quote = peek();
    const std::size_t quotes = peek(1) == quote && peek(2) == quote ? 3 : 1;
    at_ += quotes;
    std::size_t length = 0;
    int lines = 0;
    for (;; ++length) {
      const char c = peek(length);
      if (c == quote && (quotes == 1 || (peek(length + 1) == quote && peek(length + 2) == quote))) break;
      if (c == '\0' || (c == '\n' && quotes == 1))
        throw ReadFault{line_, "the quote that opens here is never closed"};
      if (c == '\\') ++length;
      lines += peek(length) == '\n' ? 1 : 0;
    }
    Token& token = add(Token::Kind::string, length);
    token.raw = has(prefix, 'r');
    token.formatted = has(prefix, 'f');
    at_ += quotes;
    line_ += lines;
  }

  void read_symbol() {
    constexpr std::string_view kOpeners = "([{";
    constexpr std::string_view kClosers = ")]}";
    const char c = peek();
    if (c < '!' || c > '~') throw ReadFault{line_, stray_character()};
    const bool paired =
        (peek(1) == '=' && has(std::string_view("=!<>+-*%/"), c)) || (peek(1) == c && (c == '/' || c == '*'));
    const Token& token = add(Token::Kind::symbol, paired ? 2 : 1);
    if (has(kOpeners, c)) {
      open_.push_back(token);
    } else if (const std::size_t kind = kClosers.find(c); kind != kClosers.npos) {
      if (open_.empty()) throw ReadFault{line_, fmt::format("this '{}' closes nothing", c)};
      if (open_.back().text[0] != kOpeners[kind]) {
        throw ReadFault{line_, fmt::format("this '{}' does not close the '{}' of line {}", c,
                                           open_.back().text, open_.back().line)};
      }
      open_.pop_back();
    }
  }

  std::string stray_character() const {
    const std::string_view rest = text_.substr(at_);
    if (rest.starts_with("\u00a0")) return "this line holds a no-break space; type a plain one";
    for (const std::string_view quote : {"\u2018", "\u2019", "\u201c", "\u201d"}) {
      if (rest.starts_with(quote)) return "this line holds a curly quote; type a plain one";
    }
    return "outside quotes and comments, only printable ASCII may stand";
  }

  std::string_view text_;
  std::size_t at_ = 0;
  int line_;
  int outer_;
  std::vector<Token> tokens_;
  std::vector<Token> open_;
  std::vector<std::size_t> indents_{0};
};

}  // namespace

std::vector<Token> tokenize(std::string_view text, int line, int brackets) {
  return Lexer(text, line, brackets).run();
}

std::string utf8_of(std::int64_t code_point, int line) {
  if (code_point <= 0 || code_point > 0x10ffff)
    throw ReadFault{line, "this is no character that text can hold"};
  const int more = code_point < 0x80 ? 0 : code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  std::string bytes(1,
                    static_cast<char>(std::array{0, 0xc0, 0xe0, 0xf0}.at(more) | (code_point >> (6 * more))));
  for (int i = more - 1; i >= 0; --i) bytes += static_cast<char>(0x80 | ((code_point >> (6 * i)) & 0x3f));
  return bytes;
}

std::string unescape(std::string_view text, int line) {
  constexpr std::string_view kNames = "\\'\"abfnrtv";
  constexpr std::string_view kValues = "\\'\"\a\b\f\n\r\t\v";
  std::string result;
  for (std::size_t at = 0; (at = text.find('\\')) != text.npos && at + 1 < text.size();) {
    result += text.substr(0, at);
    const char c = text[at + 1];
    text.remove_prefix(at + 1);
    std::size_t used = 1;
    std::uint32_t code = 0;
    if (has(kNames, c)) {
      result += kValues[kNames.find(c)];
    } else if (c >= '0' && c <= '7') {
      const std::string_view digits = text.substr(0, 3);
      used = std::from_chars(digits.begin(), digits.end(), code, 8).ptr - digits.begin();
      result += utf8_of(code, line);
    } else if (c == 'x' || c == 'u' || c == 'U') {
      used = c == 'x' ? 3 : c == 'u' ? 5 : 9;
      if (text.size() < used ||
          std::from_chars(&text[1], text.data() + used, code, 16).ptr != text.data() + used)
        throw ReadFault{line, fmt::format("\\{} needs {} hexadecimal digits", c, used - 1)};
      result += utf8_of(code, line);
    } else if (c != '\n') {
      result.append("\\") += c;
    }
    text.remove_prefix(used);
  }
  return result += text;
}

}  // namespace kiln::recipes::python
