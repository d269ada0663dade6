#include "recipes/recipe/schema.hpp"

#include "base/json.hpp"
#include "probes/check/classes.hpp"
#include "probes/check/health.hpp"
#include "probes/check/lists.hpp"
#include "probes/check/measures.hpp"

namespace kiln::recipes {
namespace {

// To an editor, an unquoted 1.10 is a number; and any scalar may name a constant.
const Strings kScalarTypes{"string", "number", "boolean", "null"};

Json typed(const Strings& more) {
  Strings types = kScalarTypes;
  append(types, more);
  return {{"type", types}};
}

Json closed_map(const Json& properties) {
  Json schema = typed({"object"});
  schema["properties"] = properties;
  schema["properties"]["<<"] = Json::object();
  schema["additionalProperties"] = false;
  return schema;
}

Json schema_of(Shape shape) {
  Json texts = typed({"array"});
  texts["items"] = typed({});
  if (shape == Shape::texts || shape == Shape::rounds) return texts;
  if (shape == Shape::list || shape == Shape::special) return Json::object();
  if (shape == Shape::mapping) return typed({"object"});
  if (shape != Shape::text_map && shape != Shape::list_map) return typed({});
  Json map = typed({"object"});
  map["additionalProperties"] = shape == Shape::text_map ? typed({}) : texts;
  return map;
}

Json requirements_schema() {
  Json top = closed_map({{"programs", schema_of(Shape::texts)}});
  for (const auto& kind : probes::list_kinds())
    top["properties"][kind.name] = {{"description", "Each must be " + kind.expected}};
  const auto describe = [&](const std::string& name, const std::string& meaning, const Strings& types) {
    Json* level = &top;
    for (const auto& key : split(name, ".")) {
      if (level->is_null()) *level = closed_map(Json::object());
      level = &(*level)["properties"][key];
    }
    *level = typed(types);
    (*level)["description"] = meaning;
  };
  for (const auto& measure : probes::measures()) describe(measure.name, measure.meaning, {});
  for (const auto& inspection : probes::inspections()) describe(inspection.name, inspection.meaning, {});
  for (const auto& kind : probes::class_kinds())
    describe(kind.name, fmt::format("Classes, each with a count of {}s", kind.noun), {"array", "object"});
  return top;
}

Json tests_schema() {
  Json keys;
  for (const auto& key : test_keys()) keys[key] = Json::object();
  keys["requires"] = {{"$ref", "#/definitions/requires"}};
  const Json test = closed_map(keys);
  return {{"anyOf", Json::array({test, {{"type", "array"}, {"items", test}}})}};
}

// Two easyblocks may each have a key of one name, with its own meaning and shape.
Json keys_of_easyblock_files(const EasyblockSet& easyblocks) {
  std::map<std::string, std::map<const Parameter*, Strings>> owners;
  for (const auto& name : easyblocks.names()) {
    for (const Parameter* parameter : easyblocks.find(name)->parameters) {
      if (!parameter->meaning.empty() && easyblocks.parameter(parameter->name) == nullptr)
        owners[std::string(parameter->name)][parameter].push_back(name);
    }
  }
  Json keys;
  for (const auto& [name, parameters] : owners) {
    std::map<std::string, Json> forms;
    for (const auto& [parameter, takers] : parameters)
      forms[fmt::format("For {}: {}", join(takers, ", "), parameter->meaning)] = schema_of(parameter->shape);
    Strings meanings;
    for (const auto& [meaning, form] : forms) {
      meanings.push_back(meaning);
      keys[name]["anyOf"].push_back(form);
    }
    keys[name]["description"] = join(meanings, "\n");
  }
  return keys;
}

}  // namespace

Json recipe_schema(const EasyblockSet& easyblocks) {
  Json keys = keys_of_easyblock_files(easyblocks);
  for (const Parameter* known : easyblocks.parameters()) {
    const Parameter& parameter = *known;
    const Strings takers = easyblocks.easyblocks_with(parameter.name);
    Json& key = keys[std::string(parameter.name)] =
        parameter.name == "tests" ? tests_schema() : schema_of(parameter.shape);
    if (parameter.name == "requires") key = {{"allOf", Json::array({{{"$ref", "#/definitions/requires"}}})}};
    if (parameter.name == "easyblock") key["examples"] = easyblocks.names();
    key["description"] =
        fmt::format("{}{}", parameter.meaning, takers.empty() ? "" : ". For " + join(takers, ", "));
  }
  // What was imported from an .eb file may have any of EasyBuild's parameters and forms.
  return {{"$schema", "http://json-schema.org/draft-07/schema#"},
          {"title", "kiln recipe"},
          {"type", "object"},
          {"required", Strings{"name", "version"}},
          {"if", {{"required", Strings{"dialect"}}}},
          {"else", closed_map(keys)},
          {"definitions", {{"requires", requirements_schema()}}}};
}

}  // namespace kiln::recipes
