#include "recipes/easyconfig/easyconfig.hpp"

#include "recipes/easyconfig/evaluator.hpp"
#include "recipes/easyconfig/values.hpp"

namespace kiln::recipes {
namespace {

using python::Heap;
using python::Object;
using python::ReadFault;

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
  python::Arena nodes;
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
    for (const auto& variable : evaluator.variables()) {
      if (is_local_name(variable.name)) continue;
      Value& value = result.keys.items.emplace_back();
      value.key = variable.name;
      convert(heap, *variable.value, where, 1, value);
      value.where.line = variable.line;
      if (variable.read) result.read_back.push_back(value.key);
    }
    result.keys.spell_out();  // as in YAML, a value gets its type from its key
    return result;
  } catch (const ReadFault& fault) {
    return tl::unexpected(Problem({where.file, fault.line}, fault.message));
  }
}

}  // namespace kiln::recipes
