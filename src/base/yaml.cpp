#include "base/yaml.hpp"

#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <sstream>

#include "base/pattern.hpp"

namespace kiln {
namespace {

constexpr Bytes kMaxYamlBytes = 4 * kMiB;
constexpr std::size_t kMaxYamlDepth = 64;
constexpr std::size_t kMaxYamlNodes = 200'000;
constexpr std::ptrdiff_t kMaxYamlPunctuation = 400'000;

// Builds a Value from the parser's events. yaml-cpp's own tree keeps duplicate keys, does not merge, and
// admits alias bombs and cycles. Faults leave through the parser as a thrown Problem.
class ValueBuilder : public YAML::EventHandler {
 public:
  ValueBuilder(Position file, std::string_view text) : file_(std::move(file)), text_(text) {
    if (text_.starts_with("\xef\xbb\xbf")) text_.remove_prefix(3);  // the parser does not count it
  }
  Value root;
  Position last_quoted;  // the start of the latest quoted scalar, if nothing has followed it

  void OnDocumentStart(const YAML::Mark& mark) override {
    second_document_ = std::exchange(started_, true) ? at(mark) : Position{};
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!second_document_.file) finish({.where = at(mark)}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw Problem(at(mark), "this alias refers to a value that contains it");
    count(found->second, at(mark), open_.size());
    finish(found->second, YAML::NullAnchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    Value value = Value::of(text, at(mark));
    value.plain = tag == "?";
    check_nothing_is_dropped(mark, tag, anchor);
    if (text.find('\0') != text.npos) throw Problem(at(mark), "this value holds a NUL character");
    count(value, at(mark), open_.size());
    last_quoted = value.plain ? Position{} : at(mark);
    finish(std::move(value), anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    begin(Value::Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    begin(Value::Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { end(); }
  void OnMapEnd() override { end(); }

 private:
  struct Open {
    Value value;
    YAML::anchor_t anchor;
    std::optional<Value> key;
    std::map<std::string, int> key_lines;
    std::vector<Value> merged;
  };

  Position at(const YAML::Mark& mark) const { return {file_.file, mark.line + 1}; }

  // YAML takes the start of `! grep x` for a tag, and that of `&& make` for an anchor.
  void check_nothing_is_dropped(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) const {
    const std::string_view start = text_.substr(std::min<std::size_t>(mark.pos, text_.size()), 2);
    if (tag.starts_with("!") && (tag != "!" || start == "! "))
      throw Problem(at(mark), "a value that starts with ! must be in quotes");
    if (anchor != YAML::NullAnchor && (start == "&&" || start == "&>"))
      throw Problem(at(mark), "a value that starts with & must be in quotes");
  }

  void count(const Value& value, const Position& where, std::size_t depth) {
    if (second_document_.file)
      throw Problem(second_document_, "a second YAML document starts here; a file holds one");
    if (depth > kMaxYamlDepth)
      throw Problem(where, fmt::format("nested deeper than the limit of {}", kMaxYamlDepth));
    bytes_ += std::ssize(value.text) + std::ssize(value.key);
    if (++nodes_ > kMaxYamlNodes || bytes_ > 4 * kMaxYamlBytes) {
      throw Problem(where, fmt::format("more than the limit of {} values or {}, with aliases expanded",
                                       kMaxYamlNodes, format_size(4 * kMaxYamlBytes)));
    }
    for (const auto& item : value.items) count(item, where, depth + 1);
  }

  void begin(Value::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    open_.push_back({.value = {.kind = kind, .where = at(mark)}, .anchor = anchor});
    count(open_.back().value, at(mark), open_.size());
  }

  void end() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (const auto& source : done.merged) {
      if (!source.is_map()) throw Problem(source.where, "'<<' takes a mapping or a list of mappings");
      for (const auto& item : source.items) {
        if (done.key_lines.emplace(item.key, 0).second) done.value.items.push_back(item);
      }
    }
    finish(std::move(done.value), done.anchor);
  }

  void finish(Value value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = value;
    if (open_.empty()) {
      root = std::move(value);
    } else if (Open& parent = open_.back(); parent.value.is_list()) {
      value.key.clear();
      parent.value.items.push_back(std::move(value));
    } else if (!parent.key) {
      if (!value.is_text()) throw Problem(value.where, "a key must be text");
      parent.key = std::move(value);
    } else {
      add_entry(parent, *std::exchange(parent.key, std::nullopt), std::move(value));
    }
  }

  static void add_entry(Open& map, const Value& key, Value value) {
    if (key.text == "<<" && key.plain) return append(map.merged, value.as_list());
    if (const auto [first, added] = map.key_lines.emplace(key.text, key.where.line); !added) {
      throw Problem(key.where,
                    fmt::format("duplicate key '{}'; it is also on line {}", key.text, first->second));
    }
    value.key = key.text;
    value.where = key.where;
    map.value.items.push_back(std::move(value));
  }

  Position file_;
  std::string_view text_;
  Position second_document_;
  bool started_ = false;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  std::size_t nodes_ = 0;
  Bytes bytes_ = 0;
};

// yaml-cpp says "illegal map value" and the like; the line itself usually shows the real cause.
Problem explain_syntax_error(const YAML::Exception& error, const std::string& text, Position where) {
  const Strings lines = split_lines(text);
  where.line = std::clamp(error.mark.line + 1, 1, std::max(1, static_cast<int>(lines.size())));
  const std::string line = lines.empty() ? "" : lines[where.line - 1];
  // The parser may stumble only on the next line.
  for (int number = std::max(where.line - 1, 1); number <= where.line && !lines.empty(); ++number) {
    if (contains(lines[number - 1], "\u00a0"))
      return {{where.file, number}, "this line holds a no-break space; type a plain one"};
  }

  if (line.starts_with("```")) return {where, "this line is a Markdown fence, not YAML"};
  if (Pattern("^ *\t").found_in(line) || contains(error.msg, "tab")) {
    return {where, "a tab indents this line; YAML takes only spaces"};
  }
  if (Pattern(R"((: |- |[\[,]) *%)").found_in(line))
    return {where, "a value that starts with % must be in quotes"};
  if (Pattern(R"(: [^"'\[{]*: )").found_in(line)) return {where, "a value that holds ': ' must be in quotes"};
  return {where, "not valid YAML: " + error.msg};
}

// An unclosed quote makes yaml-cpp take the rest of the file as one value, with no error. A closed one
// leaves a comment after it alone; an open one swallows that too.
bool ends_inside_quotes(const std::string& text, const Position& file) {
  ValueBuilder builder(file, text);
  std::istringstream input(text + "\n#kiln-end-of-file\n");
  YAML::Parser(input).HandleNextDocument(builder);
  const Value* last = &builder.root;
  while (!last->items.empty()) last = &last->items.back();
  return contains(last->text, "#kiln-end-of-file");
}

void emit(YAML::Emitter& out, const Value& value) {
  // Quotes keep text that looks like a constant, a number, a boolean or null from being read as one.
  static const Pattern special(R"([A-Z][A-Z0-9_]*|[-+0-9.:_eE]+|(?i:null|~|true|false|yes|no|on|off))");
  if (value.is_null()) {
    out << YAML::Null;
  } else if (value.is_scalar()) {
    if (!value.plain && special.matches(value.text)) out << YAML::DoubleQuoted;
    out << value.text;
  } else {
    const auto brief = [](const Value& item) { return item.is_scalar() && item.text.size() < 30; };
    if (value.items.size() < 6 && std::all_of(value.items.begin(), value.items.end(), brief))
      out << YAML::Flow;
    out << (value.is_map() ? YAML::BeginMap : YAML::BeginSeq);
    for (const auto& item : value.items) {
      if (value.is_map()) out << item.key;
      emit(out, item);
    }
    out << (value.is_map() ? YAML::EndMap : YAML::EndSeq);
  }
}

}  // namespace

tl::expected<Value, Problem> parse_yaml(const std::string& text, const std::string& file) {
  const Position where{std::make_shared<const std::string>(file)};
  if (contains(trim(text), "\r") && !contains(text, "\n")) {
    return tl::unexpected(
        Problem({where.file, 1}, "its lines end in a bare carriage return; save it with LF or CRLF"));
  }
  // yaml-cpp scans a whole [...] before it reports any of it, at 250 bytes a token, so the other limits come
  // too late.
  const auto is_punctuation = [](char c) { return has(std::string_view("[]{},:\"'&*!?"), c); };
  if (std::ssize(text) > kMaxYamlPunctuation &&
      std::count_if(text.begin(), text.end(), is_punctuation) > kMaxYamlPunctuation)
    return tl::unexpected(Problem(
        where,
        fmt::format("more than the limit of {} brackets, commas, colons and quotes", kMaxYamlPunctuation)));
  ValueBuilder builder(where, text);
  try {
    std::istringstream input(text);
    YAML::Parser parser(input);
    // Twice at most: on some input the parser finds documents without end.
    if (parser.HandleNextDocument(builder)) parser.HandleNextDocument(builder);
    if (builder.last_quoted.file && ends_inside_quotes(text, where)) {
      throw Problem(builder.last_quoted, "the quote that opens here is never closed");
    }
  } catch (const Problem& problem) {
    return tl::unexpected(problem);
  } catch (const YAML::Exception& error) {
    return tl::unexpected(explain_syntax_error(error, text, where));
  }
  return std::move(builder.root);
}

tl::expected<Value, Problem> read_yaml(const fs::path& file) {
  const auto text = read_file(file, kMaxYamlBytes);
  if (!text)
    return tl::unexpected(Problem({std::make_shared<const std::string>(file)}, text.error().message));
  return parse_yaml(*text, file);
}

std::string yaml_text(const Value& value) {
  YAML::Emitter out;
  emit(out, value);
  return std::string(out.c_str()) + "\n";
}

}  // namespace kiln
