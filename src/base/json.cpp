#include "base/json.hpp"

namespace kiln {

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json with_schema(const Json& body) {
  Json document{{"schema", kSchema}};
  document.update(body);
  return document;
}

Result<Json> read_json_document(const fs::path& file) {
  const std::string text = KILN_TRY(read_file(file));
  Json json;
  try {
    json = Json::parse(text);
  } catch (const Json::exception& error) {
    return fail("{}: not JSON: {}", file.string(), printable(error.what()));
  }
  if (!json.is_object() || !json["schema"].is_number_integer()) {
    return fail("{}: not a kiln document: it has no \"schema\" number", file.string());
  }
  if (json["schema"] > kSchema) {
    return fail("{}: format {} is newer than this kiln's ({}); use a newer kiln", file.string(),
                json["schema"].dump(), kSchema);
  }
  return json;
}

bool is_newer_document(const fs::path& file) {
  Json json = Json::parse(read_file(file).value_or(""), nullptr, false);
  return json.is_object() && json["schema"].is_number_integer() && json["schema"] > kSchema;
}

std::string document_text(const Json& body) { return json_text(with_schema(body), 1) + "\n"; }

Result<> save_document(const fs::path& file, const Json& body, Durable durable) {
  return write_file(file, document_text(body), Executable::no, durable);
}

}  // namespace kiln
