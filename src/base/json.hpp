#pragma once

// Heavy: include it from .cpp files only. Headers use base/json_fwd.hpp.

#include <nlohmann/json.hpp>
#include <optional>

#include "base/files.hpp"
#include "base/json_fwd.hpp"

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(kiln::Json& json, const std::optional<T>& value) {
    json = value ? kiln::Json(*value) : kiln::Json();
  }
  static void from_json(const kiln::Json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional<T>(json.get<T>());
  }
};
#include "base/names.hpp"

// A word from a later release becomes `unknown`, or else the enum's first value.
template <kiln::Named Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(kiln::Json& json, Enum value) { json = kiln::name_of(value); }
  static void from_json(const kiln::Json& json, Enum& value) {
    if constexpr (requires { Enum::unknown; }) {
      value = kiln::named<Enum>(json.get<std::string>()).value_or(Enum::unknown);
    } else {
      value = kiln::named<Enum>(json.get<std::string>()).value_or(Enum{});
    }
  }
};

namespace kiln {

// The version of every stored document and of --json output. New fields do not raise it.
inline constexpr int kSchema = 1;

std::string json_text(const Json& json, int indent = -1);

// `body` with "schema" as its first field.
Json with_schema(const Json& body);

// A JSON object whose schema this kiln knows.
Result<Json> read_json_document(const fs::path& file);

template <typename T>
Result<T> load_document(const fs::path& file) {
  const Json json = KILN_TRY(read_json_document(file));
  try {
    return json.get<T>();
  } catch (const Json::exception& error) {
    return fail("{}: not what kiln wrote: {}", file.string(), error.what());
  }
}

// It is whole, and a later kiln wrote it.
bool is_newer_document(const fs::path& file);
// What save_document() writes.
std::string document_text(const Json& body);
Result<> save_document(const fs::path& file, const Json& body, Durable durable = Durable::no);

// Leaves `field` as it is when the key is absent, so documents from older releases still open.
template <typename T>
void read_field(const Json& json, const char* key, T& field) {
  if (const auto found = json.find(key); found != json.end()) found->get_to(field);
}

}  // namespace kiln

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KILN_JSON_WRITE(field) json[#field] = value.field;
#define KILN_JSON_READ(field) ::kiln::read_field(json, #field, value.field);
#define KILN_JSON(Type, ...)                                                \
  void to_json(Json& json, const Type& value) {                             \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(KILN_JSON_WRITE, __VA_ARGS__)) \
  }                                                                         \
  void from_json(const Json& json, Type& value) {                           \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(KILN_JSON_READ, __VA_ARGS__))  \
  }
// NOLINTEND(bugprone-macro-parentheses)
