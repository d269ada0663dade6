#include "easyconfig/easyconfig.hpp"

#include "easyconfig/evaluator.hpp"

namespace kiln {
namespace {

using python::Heap;
using python::Object;
using python::ReadFault;

Object* object_of(Heap& heap, const Value& value) {
  if (value.is_null()) return heap.none();
  if (value.is_text()) return heap.string(value.text);
  // To a file, an OS_PKG_* constant is a tuple of package names.
  if (const Value& packages = value["packages"]; !packages.is_null()) {
    Strings names;
    for (const auto& group : packages.is_map() ? packages.items : packages.as_list()) {
      for (const auto& name : group.as_texts()) add_once(names, name);
    }
    Object* tuple = heap.make(Object::Kind::tuple);
    for (const auto& name : names) heap.add(*tuple, heap.string(name));
    return tuple;
  }
  Object* collection = heap.make(value.is_map() ? Object::Kind::dict : Object::Kind::list);
  for (const auto& item : value.items) {
    if (value.is_map()) heap.add(*collection, heap.string(item.key));
    heap.add(*collection, object_of(heap, item));
  }
  return collection;
}

void convert(Heap& heap, const Object& object, const Position& file, int depth, Value& value) {
  heap.line = object.line;
  heap.check_depth(depth);
  heap.spend_bytes(sizeof(Value) + object.text.size());  // a list that is used twice is written out twice
  value.where = {file.file, object.line};
  if (object.kind == Object::Kind::none) return;
  if (object.constant != nullptr || object.kind <= Object::Kind::string) {
    value.kind = Value::Kind::text;
    value.plain = object.constant != nullptr || object.is_whole();
    value.text = object.constant != nullptr ? *object.constant
                 : object.is_whole()        ? lower(heap.repr(object))
                                            : object.text;
    return;
  }
  const bool is_dict = object.kind == Object::Kind::dict;
  value.kind = is_dict ? Value::Kind::map : Value::Kind::list;
  value.items.reserve(std::min<std::size_t>(object.items.size() / (is_dict ? 2 : 1), 4096));
  for (std::size_t i = 0; i < object.items.size(); ++i) {
    Value& item = value.items.emplace_back();
    if (is_dict) item.key = heap.str(*object.items[i++]);
    convert(heap, *object.items[i], file, depth + 1, item);
  }
}

// As EasyBuild tells them from parameters.
bool is_local_name(std::string_view name) {
  return name.size() == 1 || name.starts_with("local_") || name[0] == '_';
}

void normalise(std::string& text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw ReadFault{1, "it is saved as UTF-16; save it as UTF-8"};
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (contains(text, "\r")) text = replace_all(replace_all(std::move(text), "\r\n", "\n"), "\r", "\n");
  if (const std::size_t at = text.find('\0'); at != text.npos) {
    const std::string_view before = std::string_view(text).substr(0, at);
    throw ReadFault{1 + static_cast<int>(std::count(before.begin(), before.end(), '\n')),
                    "this line holds a NUL character"};
  }
}

}  // namespace

tl::expected<Easyconfig, Problem> evaluate_easyconfig(std::string text, const std::string& file,
                                                      const ConstantLookup& constants) {
  const Position where{std::make_shared<const std::string>(file), 1};
  python::Arena nodes(16 * kKiB);
  Heap heap;
  python::Evaluator evaluator(heap, [&](const std::string& name) {
    const Value value = constants(name);
    if (value.is_null()) {
      Strings names;
      for (const auto& variable : evaluator.variables()) names.emplace_back(variable.name);
      heap.fault(fmt::format("'{}' is neither assigned above nor a constant{}", printable(name, 80),
                             names.size() + name.size() < 500 ? suggestion(name, names) : ""));
    }
    Object* object = object_of(heap, value);
    if (value.plain) object->constant = &heap.string(value.key)->text;
    return object;
  });
  try {
    normalise(text);
    evaluator.run(*python::parse(text, nodes));
    Easyconfig result{.keys = {.kind = Value::Kind::map, .where = where}};
    result.keys.items.reserve(evaluator.variables().size() + 2);
    for (const auto& variable : evaluator.variables()) {
      if (is_local_name(variable.name)) continue;
      Value& value = result.keys.items.emplace_back();
      value.key = variable.name;
      convert(heap, *variable.value, where, 1, value);
      value.where.line = variable.line;
      if (variable.read) result.read_back.push_back(value.key);
    }
    return result;
  } catch (const ReadFault& fault) {
    return tl::unexpected(Problem({where.file, fault.line}, fault.message));
  }
}

}  // namespace kiln
