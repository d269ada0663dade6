#include "base/value.hpp"

#include "base/json.hpp"

namespace kiln {

Problem::Problem(const Position& where, std::string text)
    : file(where.file ? *where.file : ""), line(where.line), message(std::move(text)) {}

std::string Problem::describe() const {
  if (message.starts_with(file + ":") || file.empty()) return message;
  return line > 0 ? fmt::format("{}:{}: {}", file, line, message) : fmt::format("{}: {}", file, message);
}

tl::unexpected<Error> fail_with(const Problems& problems) {
  Strings lines;
  for (const auto& problem : problems) lines.push_back(problem.describe());
  Error error(join(lines, "\n"));
  error.problems = problems;
  return tl::unexpected(std::move(error));
}

std::optional<bool> parse_bool(const std::string& text) {
  const std::string word = lower(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return std::nullopt;
}

Problems problems_of(const Error& error, const Position& where) {
  return error.problems.empty() ? Problems{{where, error.message}} : error.problems;
}

Value Value::of(std::string text, Position where) {
  return {.kind = Kind::text, .text = std::move(text), .where = std::move(where)};
}

Value Value::of_bool(bool truth) {
  return {.kind = Kind::boolean, .text = truth ? "true" : "false", .plain = true};
}

Value Value::of_number(std::int64_t number) {
  return {.kind = Kind::number, .text = std::to_string(number), .plain = true};
}

Value Value::list_of(std::vector<Value> items, Position where) {
  return {.kind = Kind::list, .items = std::move(items), .where = std::move(where)};
}

const Value& Value::operator[](std::string_view name) const {
  static const Value absent;
  if (!is_map()) return absent;
  const auto found =
      std::find_if(items.begin(), items.end(), [&](const Value& item) { return item.key == name; });
  return found == items.end() ? absent : *found;
}

void Value::set(const std::string& name, Value value) {
  kind = Kind::map;
  value.key = name;
  const auto found =
      std::find_if(items.begin(), items.end(), [&](const Value& item) { return item.key == name; });
  (found == items.end() ? items.emplace_back() : *found) = std::move(value);
}

void Value::place_at(const Position& place) {
  where = place;
  for (Value& item : items) item.place_at(place);
}

void Value::spell_out() {
  if (is_scalar()) kind = Kind::text;
  for (Value& item : items) item.spell_out();
}

std::vector<Value> Value::as_list() const { return is_list() || is_null() ? items : std::vector{*this}; }

Strings Value::as_texts() const {
  Strings texts;
  if (!is_list() && !is_null()) return {text};
  for (const auto& item : items) texts.push_back(item.text);
  return texts;
}

void to_json(Json& json, const Value& value) {
  json = value.is_scalar() ? Json(value.text) : value.is_map() ? Json::object() : Json();
  if (value.is_list()) json = value.items;
  if (!value.is_map()) return;
  for (const auto& item : value.items) json[item.key] = item;
}

void from_json(const Json& json, Value& value) {
  value = {};
  if (json.is_array()) {
    value = Value::list_of(json.get<std::vector<Value>>());
  } else if (json.is_object()) {
    value.kind = Value::Kind::map;
    for (const auto& entry : json.items()) value.set(entry.key(), entry.value().get<Value>());
  } else if (!json.is_null()) {
    value = Value::of(json.is_string() ? json.get<std::string>() : json.dump());
  }
}

void check_keys(const Value& map, const Strings& known, Problems& problems) {
  for (const auto& item : map.items) {
    if (&map[item.key] != &item && map.is_map())  // as in a-b and a_b
      problems.emplace_back(item.where, fmt::format("'{}' is there twice", printable(item.key)));
    if (has(known, item.key)) continue;
    const std::string hint = suggestion(item.key, known);
    const bool list_all = hint.empty() && known.size() <= 16;
    problems.emplace_back(item.where,
                          fmt::format("unknown key '{}'{}", printable(item.key),
                                      list_all ? "; the keys here are " + join(known, ", ") : hint));
  }
}

void check_booleans(const Value& map, const Strings& keys, Problems& problems) {
  for (const auto& key : keys) {
    if (const Value& value = map[key]; !value.is_null() && !value.as_bool())
      problems.emplace_back(value.where, fmt::format("'{}' takes true or false", key));
  }
}

}  // namespace kiln
