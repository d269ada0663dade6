#include "recipe/parts.hpp"

#include "recipe/dialect.hpp"
#include "recipe/parameters.hpp"
#include "recipe/read.hpp"

namespace kiln {
namespace {

enum class Role { component, extension };

// The defaults for all parts, then the entry's own keys.
Value stated_keys(const Value& entry, const Value& defaults) {
  Value keys{.kind = Value::Kind::map, .where = entry.where};
  for (const Value* source : {&defaults, entry.items.size() > 2 ? &entry.items[2] : &entry["keys"]}) {
    for (const auto& value : source->items) keys.set(usual_parameter_name(value.key), value);
  }
  keys.set("name", entry.items[0]);
  keys.set("version", entry.items[1]);
  return keys;
}

Value taken(Value& keys, const std::string& key) {
  Value value = keys[key];
  std::erase_if(keys.items, [&](const Value& item) { return item.key == key; });
  return value;
}

// An extension has its own words for its source and for what it is imported as.
void translate_extension(Value& keys) {
  const Value file = taken(keys, "source_tmpl");
  const bool has_source = !taken(keys, "nosource").as_bool().value_or(false);
  if (!has_source) {
    taken(keys, "sources");
  } else if (keys["sources"].is_null()) {
    keys.set("sources", file.is_null() ? Value::of("%(name)s-%(version)s.tar.gz", keys.where) : file);
  }
  Value options{.kind = Value::Kind::map};
  if (const Value name = taken(keys, "modulename"); !name.is_null()) options.set("modulename", name);
  keys.set("options", options);
}

std::string easyblock_of_part(const Value& keys, const Recipe& whole, Role role) {
  if (keys["easyblock"].is_text()) return keys["easyblock"].text;
  const std::string& name = keys["name"].text;
  if (whole.follows_easybuild && has_own_easyblock(name)) return own_easyblock_of(name);
  const std::string& stated = whole.text(role == Role::component ? "default_easyblock" : "exts_defaultclass");
  return !stated.empty()                     ? stated
         : whole.easyblock == "PythonBundle" ? "PythonPackage"
                                             : own_easyblock_of(name);
}

void inherit(Value& keys, const Recipe& whole, Role role) {
  const Strings not_inherited =
      role == Role::component ? Strings{"source_urls", "runtest"} : Strings{"start_dir", "skipsteps"};
  for (const auto& value : whole.written.items) {
    const Parameter* parameter = find_parameter(value.key);
    const bool has_rounds = repeats_the_build(value.key) && value.is_list();
    if (parameter != nullptr && parameter->is_for(keys["easyblock"].text) && keys[value.key].is_null() &&
        !has(not_inherited, value.key) && !has_rounds)
      keys.set(value.key, value);
  }
  if (whole.easyblock == "PythonBundle" && keys["source_urls"].is_null())
    keys.set("source_urls", whole.written["source_urls"]);
}

void add_part(const Value& entry, const Recipe& whole, Role role, Parts& parts) {
  const std::string noun = role == Role::component ? "component" : "extension";
  if (role == Role::extension && (entry.is_text() || entry.items.size() == 1)) {
    return add_once(parts.unsupported, "an extension with no version");
  }
  if (!entry.is_list() || entry.items.size() < 2 || entry.items.size() > 3) {
    parts.problems.emplace_back(entry.where,
                                fmt::format("each {} is [name, version] or [name, version, {{keys}}]", noun));
    return;
  }
  Value keys = stated_keys(
      entry, whole.keys[role == Role::component ? "default_component_specs" : "exts_default_options"]);
  const std::string easyblock = easyblock_of_part(keys, whole, role);
  const bool builds = role == Role::extension ? easyblock == "PythonPackage"
                                              : has(easyblock_names(), easyblock) &&
                                                    !find_parameter("components")->is_for(easyblock);
  if (!builds) return add_once(parts.unsupported, fmt::format("the easyblock {} for {}s", easyblock, noun));
  keys.set("easyblock", Value::of(easyblock, entry.where));
  if (role == Role::extension) translate_extension(keys);
  inherit(keys, whole, role);
  Recipe part{.file = whole.file,
              .keys = std::move(keys),
              .architecture = whole.architecture,
              .follows_easybuild = whole.follows_easybuild};
  read_keys(part, parts.problems);
  for (const auto& what : part.unsupported)
    add_once(parts.unsupported, fmt::format("{} for {}s", what, noun));
  for (const auto& value : part.keys.items) {
    if ((repeats_the_build(value.key) && value.is_list()) || value.key.starts_with("mod") ||
        value.key == "exts_list")
      add_once(parts.unsupported, fmt::format("this use of '{}' for {}s", value.key, noun));
  }
  (role == Role::component ? parts.components : parts.extensions).push_back(std::move(part));
}

}  // namespace

bool is_inherited_by_parts(const std::string& key) {
  static const Strings own{"easyblock",
                           "sources",
                           "patches",
                           "checksums",
                           "postinstallcmds",
                           "postinstallmsgs",
                           "description",
                           "sanity_check_paths",
                           "sanity_check_commands",
                           "tests",
                           "requires",
                           "largest_job",
                           "osdependencies"};
  return !has(own, key) && !key.starts_with("mod");
}

Parts parts_of(const Recipe& recipe) {
  Parts parts;
  for (const auto& entry : recipe.keys["components"].items) add_part(entry, recipe, Role::component, parts);
  for (const auto& entry : recipe.keys["exts_list"].items) add_part(entry, recipe, Role::extension, parts);
  return parts;
}

}  // namespace kiln
