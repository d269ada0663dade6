#include "base/pattern.hpp"
#include "recipes/easyconfig/operations.hpp"

namespace kiln::recipes::python {
namespace {

std::string padded(Heap& heap, std::string text, const std::string& width, char fill, bool to_left) {
  const auto wanted = static_cast<std::size_t>(parse_integer(width).value_or(0));
  if (wanted <= text.size()) return text;
  heap.spend_bytes(wanted);
  const std::size_t after_sign = fill == '0' && text.starts_with("-") ? 1 : 0;
  return text.insert(to_left ? text.size() : after_sign, wanted - text.size(), fill);
}

// What follows a % and its key: flags, width and type.
std::string percent_field(Heap& heap, const Object& value, std::string_view how) {
  const char type = how.back();
  if (!has(std::string_view("srdi"), type))
    heap.fault(fmt::format("kiln formats %s, %r and %d, not '%{}'; write %% for a percent sign",
                           printable(how, 20)));
  std::string text = type == 's'   ? heap.str(value)
                     : type == 'r' ? heap.repr(value)
                                   : std::to_string(heap.number_of(value, "%d"));
  if (how.size() == 1) return text;
  const bool to_left = how[0] == '-';
  return padded(heap, std::move(text),
                std::string(how.substr(to_left ? 1 : 0, how.size() - (to_left ? 2 : 1))),
                how[0] == '0' && type != 's' && type != 'r' ? '0' : ' ', to_left);
}

}  // namespace

std::string percent_format(Heap& heap, std::string_view format, Object& values) {
  heap.spend_steps(format.size() / 16);
  const Objects all = values.kind == Object::Kind::tuple ? heap.elements(values) : Objects{&values};
  std::size_t used = 0;
  std::string result;
  for (std::size_t at = 0; (at = format.find('%')) != format.npos;) {
    result += format.substr(0, at);
    format.remove_prefix(at + 1);
    const Object* value = nullptr;
    if (const std::size_t close = format.starts_with("(") ? format.find(')') : format.npos;
        close != format.npos) {
      const std::string key(format.substr(1, close - 1));
      if (values.kind != Object::Kind::dict)
        heap.fault(
            fmt::format("%({0}) needs a dict after the %; write %%({0}) for a template", printable(key, 40)));
      value = item_at(heap, values, *heap.string(key));
      format.remove_prefix(close + 1);
    }
    const std::size_t type = format.find_first_not_of("0123456789", format.starts_with("-") ? 1 : 0);
    if (type == format.npos) heap.fault("this format ends in the middle of a %");
    if (format[type] == '%') {
      result += '%';
    } else {
      if (value == nullptr && used == all.size()) heap.fault("this format has more fields than values");
      result += percent_field(heap, value != nullptr ? *value : *all[used++], format.substr(0, type + 1));
    }
    format.remove_prefix(type + 1);
  }
  if (used < all.size() && values.kind != Object::Kind::dict && values.kind != Object::Kind::list)
    heap.fault("this format has fewer fields than values");
  return result += format;
}

std::string format_field(Heap& heap, const Object& value, std::string_view how) {
  if (how.empty()) return heap.str(value);
  static const Pattern form(R"((![rs])?(?::([<>]?)(0?)(\d{0,6})([sd]?))?)");
  if (!form.matches(how)) heap.fault(fmt::format("kiln does not read the format '{}'", printable(how, 40)));
  const Strings parts = form.groups(how);
  if (parts[5] == "d") heap.number_of(value, "the format d");
  return padded(heap, parts[1] == "!r" ? heap.repr(value) : heap.str(value), parts[4],
                parts[3].empty() ? ' ' : '0', parts[2] == "<" || (parts[2].empty() && !value.is_whole()));
}

std::string brace_format(Heap& heap, std::string_view format, const Arguments& arguments) {
  heap.spend_steps(format.size() / 4);
  std::int64_t automatic = 0;
  std::string result;
  for (std::size_t at = 0; (at = format.find_first_of("{}")) != format.npos;) {
    const bool doubled = at + 1 < format.size() && format[at + 1] == format[at];
    result += format.substr(0, at + (doubled ? 1 : 0));
    const std::size_t close = doubled ? at + 1 : format.find('}', at);
    if (close == format.npos || close == at)
      heap.fault("a brace in this format has no partner; write it twice");
    const std::string_view field = format.substr(at + 1, close - at - 1);
    format.remove_prefix(close + 1);
    if (doubled) continue;
    const std::string name(field.substr(0, field.find_first_of("!:")));
    const std::int64_t position = name.empty() ? automatic++ : parse_integer(name).value_or(-1);
    const bool by_position = position >= 0 && position < std::ssize(arguments.positional);
    if (!by_position && !arguments.named.contains(name))
      heap.fault(fmt::format("format() has no value for {{{}}}", printable(name, 40)));
    result += format_field(heap, by_position ? *arguments.positional[position] : *arguments.named.at(name),
                           field.substr(name.size()));
  }
  return result += format;
}

}  // namespace kiln::recipes::python
