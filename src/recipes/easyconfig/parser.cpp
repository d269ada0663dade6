#include <array>

#include "recipes/easyconfig/syntax.hpp"

namespace kiln::recipes::python {
namespace {

using Children = std::pmr::vector<const Node*>;

bool is_reserved(std::string_view word) {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"and",    "as",   "assert", "async",  "await",  "break",   "class",    "continue",
       "def",    "del",  "elif",   "else",   "except", "finally", "for",      "from",
       "global", "if",   "import", "in",     "is",     "lambda",  "nonlocal", "not",
       "or",     "pass", "raise",  "return", "try",    "while",   "with",     "yield"});
  return has(kWords, word);
}

class Parser {
 public:
  Parser(std::vector<Token> tokens, Arena& arena, std::size_t& made, int depth)
      : tokens_(std::move(tokens)), arena_(arena), made_(made), depth_(depth) {}

  const Node* statements(Token::Kind until) {
    Node* block = make(Node::Kind::block);
    while (!take(until)) statement(block->children);
    return block;
  }

 private:
  using enum Node::Kind;

  struct Nested {
    explicit Nested(Parser& parser) : depth(parser.depth_) {
      if (++depth > kMaxEasyconfigDepth)
        throw ReadFault{parser.next().line,
                        fmt::format("nested deeper than the limit of {}", kMaxEasyconfigDepth)};
    }
    Nested(const Nested&) = delete;
    ~Nested() { --depth; }
    int& depth;
  };

  const Token& next(std::size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }
  bool is(std::string_view text, std::size_t ahead = 0) const {
    const Token& token = next(ahead);
    return token.kind != Token::Kind::string && token.text == text;
  }
  bool take(std::string_view text) { return is(text) && ++at_ > 0; }
  bool take(Token::Kind kind) { return next().kind == kind && ++at_ > 0; }
  void expect(std::string_view text) {
    if (!take(text)) unexpected(fmt::format("'{}'", text));
  }

  [[noreturn]] void unexpected(const std::string& wanted) const {
    const Token& token = next();
    if (token.kind == Token::Kind::indent) throw ReadFault{token.line, "this line is indented for no reason"};
    if (token.kind == Token::Kind::name && is_reserved(token.text) && !is("in") && !is("else") && !is("for"))
      throw ReadFault{token.line,
                      fmt::format("'{}' is not in the part of Python that kiln reads", token.text)};
    const std::string found = token.kind == Token::Kind::string ? "a string"
                              : token.text.empty()              ? "the end of the line"
                                                                : "'" + printable(token.text, 40) + "'";
    throw ReadFault{token.line, fmt::format("expected {}, and found {}", wanted, found)};
  }

  Node* make(Node::Kind kind, std::string_view text = {}, std::initializer_list<const Node*> children = {}) {
    if (++made_ > kMaxEasyconfigTokens)
      throw ReadFault{next().line, fmt::format("more than the limit of {} tokens", kMaxEasyconfigTokens)};
    const int line = children.size() == 0 ? next().line : (*children.begin())->line;
    return new (arena_.allocate(sizeof(Node), alignof(Node)))
        Node{kind, line, text, Children(children, &arena_)};
  }

  std::string_view kept(const std::string& text) {
    auto* copy = static_cast<char*>(arena_.allocate(text.size() + 1, 1));
    return {copy, text.copy(copy, text.size())};
  }

  void statement(Children& into) {
    if (take("if")) return into.push_back(if_statement());
    if (take("for")) {
      Node* node = loop_head([&] { return expressions(); });
      node->children.push_back(suite());
      return into.push_back(node);
    }
    do {
      if (!take("pass")) into.push_back(simple_statement());
    } while (take(";") && next().kind != Token::Kind::newline);
    if (!take(Token::Kind::newline)) unexpected("the end of the line");
  }

  const Node* if_statement() {
    const Nested nested(*this);
    Node* node = make(branch, "", {expression()});
    node->children.push_back(suite());
    node->children.push_back(take("elif") ? if_statement() : take("else") ? suite() : make(block));
    return node;
  }

  const Node* suite() {
    const Nested nested(*this);
    expect(":");
    if (take(Token::Kind::newline)) {
      if (!take(Token::Kind::indent)) throw ReadFault{next().line, "this line should be indented"};
      return statements(Token::Kind::dedent);
    }
    Node* node = make(block);
    statement(node->children);
    return node;
  }

  template <typename Iterable>
  Node* loop_head(const Iterable& iterable) {
    const Node* target = sequence([&] { return postfix(); });
    expect("in");
    return make(Node::Kind::loop, "", {target, iterable()});
  }

  const Node* simple_statement() {
    const Node* first = expressions();
    if (is("+=") || is("-=") || is("*=") || is("%=")) {
      const std::string_view symbol = tokens_[at_++].text.substr(0, 1);
      return make(augment, symbol, {first, expressions()});
    }
    if (!is("=")) return first;
    Node* node = make(assign, "", {first});
    while (take("=")) node->children.push_back(expressions());
    return node;
  }

  // One item, or several as a tuple.
  template <typename Item>
  const Node* sequence(const Item& item) {
    const Node* first = item();
    if (!is(",")) return first;
    Node* node = make(Node::Kind::tuple, "", {first});
    while (take(",") && next().kind != Token::Kind::newline && !is("=") && !is("in") && !is(";") && !is(":"))
      node->children.push_back(item());
    return node;
  }
  const Node* expressions() {
    return sequence([&] { return expression(); });
  }

  const Node* expression() {
    const Nested nested(*this);
    const Node* value = operation(0);
    if (!take("if")) return value;
    const Node* test = operation(0);
    expect("else");
    return make(conditional, "", {test, value, expression()});
  }

  static constexpr int kNot = 3;
  static constexpr int kComparison = 4;
  static constexpr int kSign = 7;

  // 0 when no operator is next.
  int precedence() const {
    if (next().kind == Token::Kind::name)
      return is("or")                                             ? 1
             : is("and")                                          ? 2
             : is("in") || is("is") || (is("not") && is("in", 1)) ? kComparison
                                                                  : 0;
    if (next().kind != Token::Kind::symbol) return 0;
    if (is("+") || is("-")) return 5;
    if (is("%") || is("*") || is("//")) return 6;
    return is("==") || is("!=") || is("<") || is(">") || is("<=") || is(">=") ? kComparison : 0;
  }

  const Node* operation(int above) {
    const Node* left = nullptr;
    if (is("not") || is("-")) {
      const Nested nested(*this);
      const std::string_view symbol = tokens_[at_++].text;
      left = make(unary, symbol, {operation(symbol == "not" ? kNot : kSign)});
    } else {
      left = postfix();
    }
    for (int level = 0; (level = precedence()) > above;) {
      std::string_view symbol = tokens_[at_++].text;
      if (symbol == "not" && take("in")) symbol = "not in";
      if (symbol == "is" && take("not")) symbol = "is not";
      left = make(binary, symbol, {left, operation(level)});
      if (level == kComparison && precedence() == kComparison)
        throw ReadFault{next().line, "kiln does not read chained comparisons; join them with 'and'"};
    }
    return left;
  }

  const Node* postfix() {
    const Node* value = atom();
    for (;;) {
      if (take("[")) {
        value = index(value);
      } else if (take(".")) {
        const Token& name = next();
        if (!take(Token::Kind::name)) unexpected("a method's name");
        if (!take("("))
          throw ReadFault{name.line,
                          fmt::format("'.{}' is an attribute; kiln reads only method calls", name.text)};
        value = arguments(make(method, name.text, {value}));
      } else if (is("(")) {
        if (value->kind != name)
          throw ReadFault{next().line, "this value cannot be called; is a comma missing before it?"};
        ++at_;
        value = arguments(make(call, value->text));
      } else {
        return value;
      }
    }
  }

  const Node* index(const Node* object) {
    Node* node = make(subscript, "", {object});
    node->children.push_back(is(":") ? nullptr : expression());
    while (node->children.size() < 4 && take(":")) {
      node->kind = slice;
      node->children.push_back(is(":") || is("]") ? nullptr : expression());
    }
    if (node->kind == slice) node->children.resize(4);
    expect("]");
    return node;
  }

  const Node* arguments(Node* node) {
    while (!take(")")) {
      if (next().kind == Token::Kind::name && is("=", 1)) {
        const std::string_view word = next().text;
        at_ += 2;
        node->children.push_back(make(keyword, word, {expression()}));
      } else {
        const Node* value = expression();
        node->children.push_back(is("for") ? clauses(make(list, "", {value})) : value);
      }
      if (!is(")")) expect(",");
    }
    return node;
  }

  const Node* clauses(const Node* entry) {
    Node* node = make(comprehension, "", {entry});
    while (is("for") || is("if")) {
      const auto operand = [&] { return operation(0); };
      const Nested nested(*this);
      node->children.push_back(tokens_[at_++].text == "for" ? loop_head(operand)
                                                            : make(branch, "", {operand()}));
    }
    return node;
  }

  const Node* atom() {
    const Token& token = next();
    if (token.kind == Token::Kind::string) return strings();
    if (token.kind == Token::Kind::number || (token.kind == Token::Kind::name && !is_reserved(token.text))) {
      const Node* node = make(token.kind == Token::Kind::name ? name : number, token.text);
      ++at_;
      return node;
    }
    if (is("(")) return collection(tuple, ")");
    if (is("[")) return collection(list, "]");
    if (is("{")) return collection(dict, "}");
    unexpected("a value");
  }

  const Node* collection(Node::Kind kind, std::string_view closer) {
    Node* node = make(kind);
    ++at_;
    for (bool first = true; !take(closer); first = false) {
      node->children.push_back(expression());
      if (first && kind == dict && !is(":")) node->kind = set;
      if (node->kind == dict) {
        expect(":");
        node->children.push_back(expression());
      }
      if (first && is("for")) {
        if (kind == tuple) node->kind = list;
        const Node* whole = clauses(node);
        expect(closer);
        return whole;
      }
      if (first && kind == tuple && take(closer)) return node->children[0];
      if (!is(closer)) expect(",");
    }
    return node;
  }

  // Neighbouring strings are one.
  const Node* strings() {
    if (const Token& token = next(); !token.formatted && next(1).kind != Token::Kind::string) {
      const Node* node = make(string, literal(token, token.text));
      ++at_;
      return node;
    }
    Node* node = make(joined);
    for (; next().kind == Token::Kind::string; ++at_) {
      const Token& token = next();
      token.formatted ? add_fields(token, node->children)
                      : node->children.push_back(make(string, literal(token, token.text)));
    }
    return node;
  }

  std::string_view literal(const Token& token, std::string_view text) {
    return token.raw || !contains(text, "\\") ? text : kept(unescape(text, token.line));
  }

  void add_fields(const Token& token, Children& parts) {
    std::string_view rest = token.text;
    for (std::size_t at = 0; (at = rest.find_first_of("{}")) != rest.npos;) {
      const bool doubled = at + 1 < rest.size() && rest[at + 1] == rest[at];
      parts.push_back(make(string, literal(token, rest.substr(0, at + (doubled ? 1 : 0)))));
      if (!doubled && rest[at] == '}') throw ReadFault{token.line, "in an f-string, write '}}' for a '}'"};
      rest.remove_prefix(at + (doubled ? 2 : 1));
      if (doubled) continue;
      const std::size_t end = end_of_expression(rest);
      const std::size_t close = rest.find('}', end);
      if (close == rest.npos) throw ReadFault{token.line, "a '{' in this f-string is never closed"};
      Parser inner(tokenize(rest.substr(0, end), token.line, 1), arena_, made_, depth_);
      parts.push_back(make(field, rest.substr(end, close - end), {inner.expressions()}));
      if (!inner.take(Token::Kind::newline)) inner.unexpected("'}'");
      rest.remove_prefix(close + 1);
    }
    parts.push_back(make(string, literal(token, rest)));
  }

  static std::size_t end_of_expression(std::string_view text) {
    int open = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
      const char c = text[at];
      if (open == 0 && (c == '}' || c == ':' || (c == '!' && !text.substr(at).starts_with("!=")))) return at;
      if ((c == '"' || c == '\'') && (at = text.find(c, at + 1)) == text.npos) break;
      open += has(std::string_view("([{"), c) ? 1 : has(std::string_view(")]}"), c) ? -1 : 0;
    }
    return text.npos;
  }

  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  Arena& arena_;
  std::size_t& made_;  // nodes, with those of f-strings
  int depth_;
};

}  // namespace

const Node* parse(std::string_view text, Arena& arena) {
  std::size_t made = 0;
  return Parser(tokenize(text), arena, made, 0).statements(Token::Kind::end);
}

}  // namespace kiln::recipes::python
