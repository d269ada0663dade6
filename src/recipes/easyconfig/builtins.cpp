#include "recipes/easyconfig/operations.hpp"

namespace kiln::recipes::python {
namespace {

using Kind = Object::Kind;

// One call of a function or a method.
struct Call {
  Heap& heap;
  const std::string& name;
  Object& self;
  const Arguments& arguments;

  std::size_t count() const { return arguments.positional.size(); }
  Object& operator[](std::size_t i) const { return *arguments.positional.at(i); }
  bool given(std::size_t i) const { return i < count() && (*this)[i].kind != Kind::none; }
  const std::string& text(std::size_t i) const { return heap.text_of((*this)[i], name + "()"); }
  std::int64_t number(std::size_t i) const { return heap.number_of((*this)[i], name + "()"); }
};

struct Builtin {
  Kind of;  // none for a function
  std::string_view name;
  std::size_t least;
  std::size_t most;
  Object* (*run)(const Call&);
};
constexpr std::size_t kAnyArguments = kMaxEasyconfigTokens;  // these take named ones too
const std::string kBlanks = " \t\n\r\f\v";

Object* join_items(const Call& call) {
  Strings parts;
  for (const Object* item : call.heap.elements(call[0])) {
    call.heap.spend_bytes(item->text.size() + call.self.text.size());
    parts.push_back(call.heap.text_of(*item, "join()"));
  }
  return call.heap.string(join(parts, call.self.text));
}

// At most `cuts` times, or everywhere if that is negative.
Objects cut_at(Heap& heap, std::string_view text, const std::string& separator, std::int64_t cuts) {
  if (separator.empty()) heap.fault("the text to look for is empty");
  heap.spend_steps(text.size() * (1 + separator.size() / 64) / 16);
  Objects parts;
  for (std::size_t at = 0; cuts-- != 0 && (at = text.find(separator)) != text.npos;
       text.remove_prefix(at + separator.size()))
    parts.push_back(heap.string(std::string(text.substr(0, at))));
  parts.push_back(heap.string(std::string(text)));
  return parts;
}

Object* split_text(const Call& call) {
  std::int64_t cuts = call.given(1) ? call.number(1) : -1;
  if (call.given(0)) return call.heap.make(Kind::list, cut_at(call.heap, call.self.text, call.text(0), cuts));
  Objects words;
  const std::string& text = call.self.text;
  for (std::size_t at = 0, end = 0; (at = text.find_first_not_of(kBlanks, end)) != text.npos;) {
    end = cuts-- == 0 ? text.npos : text.find_first_of(kBlanks, at);
    words.push_back(call.heap.string(text.substr(at, end - at)));
  }
  return call.heap.make(Kind::list, words);
}

Object* split_from_right(const Call& call) {
  const auto reversed = [](const std::string& text) { return std::string(text.rbegin(), text.rend()); };
  Objects parts = cut_at(call.heap, reversed(call.self.text), reversed(call.text(0)),
                         call.given(1) ? call.number(1) : -1);
  for (Object* part : parts) part->text = reversed(part->text);
  return call.heap.make(Kind::list, {parts.rbegin(), parts.rend()});
}

Object* replace_text(const Call& call) {
  Object* parts = call.heap.make(
      Kind::list, cut_at(call.heap, call.self.text, call.text(0), call.given(2) ? call.number(2) : -1));
  return join_items({call.heap, call.name, *call.heap.string(call.text(1)), {{parts}}});
}

Object* strip_text(const Call& call) {
  const std::string& unwanted = call.given(0) ? call.text(0) : kBlanks;
  call.heap.spend_steps(call.self.text.size() * (1 + unwanted.size() / 64) / 16);
  std::string text = call.self.text;
  if (call.name != "lstrip") text.erase(text.find_last_not_of(unwanted) + 1);
  if (call.name != "rstrip") text.erase(0, text.find_first_not_of(unwanted));
  return call.heap.string(std::move(text));
}

Object* has_affix(const Call& call) {
  const Objects affixes = call[0].kind == Kind::tuple ? call.heap.elements(call[0]) : Objects{&call[0]};
  return call.heap.boolean(std::any_of(affixes.begin(), affixes.end(), [&](const Object* affix) {
    const std::string& text = call.heap.text_of(*affix, call.name + "()");
    call.heap.spend_steps(text.size() / 256);
    return call.name == "startswith" ? call.self.text.starts_with(text) : call.self.text.ends_with(text);
  }));
}

Object* extend_list(const Call& call) {
  for (Object* item : call.name == "append" ? Objects{&call[0]} : call.heap.elements(call[0]))
    call.heap.add(call.self, item);
  return call.heap.none();
}

Object* view_dict(const Call& call) {
  Objects all;
  const Objects& items = call.self.items;
  call.heap.spend_steps(items.size());
  for (std::size_t i = 0; i < items.size(); i += 2) {
    all.push_back(call.name == "items" ? call.heap.make(Kind::tuple, {items[i], items[i + 1]})
                                       : items[i + (call.name == "values" ? 1 : 0)]);
  }
  return call.heap.make(Kind::list, all);
}

Object* get_value(const Call& call) {
  Object* found = call.heap.get(call.self, call[0]);
  return found != nullptr ? found : call.count() > 1 ? &call[1] : call.heap.none();
}

Object* update_dict(const Call& call) {
  if (call[0].kind != Kind::dict) call.heap.fault("update() takes a dict");
  const Objects items = call[0].items;
  for (std::size_t i = 0; i < items.size(); i += 2) call.heap.put(call.self, items[i], items[i + 1]);
  return call.heap.none();
}

Object* to_integer(const Call& call) {
  if (call[0].is_whole()) return call.heap.integer(call[0].number);
  call.heap.spend_steps(call.text(0).size() / 16);
  const auto number = parse_integer(call.text(0));
  if (!number) call.heap.fault(fmt::format("'{}' is not a whole number", printable(call.text(0), 40)));
  return call.heap.integer(*number);
}

Object* make_range(const Call& call) {
  const std::int64_t stop = call.number(call.count() == 1 ? 0 : 1);
  const std::int64_t step = call.count() == 3 ? call.number(2) : 1;
  if (step == 0) call.heap.fault("a range's step cannot be 0");
  Object* all = call.heap.make(Kind::list);
  for (std::int64_t at = call.count() == 1 ? 0 : call.number(0); step > 0 ? at < stop : at > stop; at += step)
    call.heap.add(*all, call.heap.integer(at));
  return all;
}

const std::vector<Builtin>& builtins() {
  using enum Object::Kind;
  static const std::vector<Builtin> table{
      {string, "join", 1, 1, join_items},
      {string, "split", 0, 2, split_text},
      {string, "rsplit", 1, 2, split_from_right},
      {string, "replace", 2, 3, replace_text},
      {string, "format", 0, kAnyArguments,
       [](const Call& call) {
         return call.heap.string(brace_format(call.heap, call.self.text, call.arguments));
       }},
      {string, "lower", 0, 0, [](const Call& call) { return call.heap.string(lower(call.self.text)); }},
      {string, "upper", 0, 0, [](const Call& call) { return call.heap.string(upper(call.self.text)); }},
      {string, "strip", 0, 1, strip_text},
      {string, "lstrip", 0, 1, strip_text},
      {string, "rstrip", 0, 1, strip_text},
      {string, "startswith", 1, 1, has_affix},
      {string, "endswith", 1, 1, has_affix},
      {list, "append", 1, 1, extend_list},
      {list, "extend", 1, 1, extend_list},
      {dict, "get", 1, 2, get_value},
      {dict, "items", 0, 0, view_dict},
      {dict, "keys", 0, 0, view_dict},
      {dict, "values", 0, 0, view_dict},
      {dict, "update", 1, 1, update_dict},
      {none, "chr", 1, 1,
       [](const Call& call) { return call.heap.string(utf8_of(call.number(0), call.heap.line)); }},
      {none, "int", 1, 1, to_integer},
      {none, "str", 1, 1, [](const Call& call) { return call.heap.string(call.heap.str(call[0])); }},
      {none, "len", 1, 1,
       [](const Call& call) { return call.heap.integer(std::ssize(call.heap.elements(call[0]))); }},
      {none, "list", 1, 1,
       [](const Call& call) { return call.heap.make(list, call.heap.elements(call[0])); }},
      {none, "tuple", 1, 1,
       [](const Call& call) { return call.heap.make(tuple, call.heap.elements(call[0])); }},
      {none, "range", 1, 3, make_range},
  };
  return table;
}

Object* run_builtin(const Call& call) {
  Strings others;
  call.heap.spend_steps(call.self.text.size() / 64);
  for (const Builtin& builtin : builtins()) {
    if (builtin.of != call.self.kind) continue;
    if (builtin.name != call.name) {
      others.emplace_back(builtin.name);
    } else if (call.count() < builtin.least || call.count() > builtin.most ||
               (builtin.most != kAnyArguments && !call.arguments.named.empty())) {
      call.heap.fault(fmt::format("{}() takes {} to {} arguments, without names", call.name, builtin.least,
                                  builtin.most));
    } else {
      return builtin.run(call);
    }
  }
  call.heap.fault(fmt::format("kiln has no {}(){}{}", printable(call.name, 40),
                              call.self.kind == Kind::none ? "" : fmt::format(" for {}", call.self.type()),
                              others.empty() ? "" : "; it has " + join(others, ", ")));
}

}  // namespace

Object* call_function(Heap& heap, const std::string& name, const Arguments& arguments) {
  return run_builtin({heap, name, *heap.none(), arguments});
}

Object* call_method(Heap& heap, Object& object, const std::string& name, const Arguments& arguments) {
  if (object.kind == Kind::none) heap.fault("None has no methods");
  return run_builtin({heap, name, object, arguments});
}

}  // namespace kiln::recipes::python
