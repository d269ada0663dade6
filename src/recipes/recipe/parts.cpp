#include "recipes/recipe/parts.hpp"

#include <mutex>

#include "recipes/recipe/easyblock_set.hpp"
#include "recipes/recipe/keys.hpp"
#include "recipes/recipe/policy.hpp"
#include "recipes/recipe/read.hpp"

namespace kiln::recipes {

struct PartsSource {
  Dialect dialect = Dialect::kiln;
  Value inherited;
  std::once_flag made;
  Parts parts;
};

namespace {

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
void translate_extension(Value& keys, Problems& problems) {
  check_booleans(keys, {"nosource"}, problems);
  const Value file = taken(keys, "source_tmpl");
  const bool has_source = !taken(keys, "nosource").as_bool().value_or(false);
  if (!has_source) {
    taken(keys, "sources");
  } else if (keys["sources"].is_null()) {
    keys.set("sources", file.is_null() ? Value::of("%(name)s-%(version)s.tar.gz", keys.where) : file);
  }
  Value options = keys["options"];
  options.kind = Value::Kind::map;
  if (const Value name = taken(keys, "modulename"); !name.is_null()) options.set("modulename", name);
  keys.set("options", options);
}

std::string easyblock_of_part(const Value& keys, const Recipe& whole, PartRole role) {
  if (keys["easyblock"].is_text()) return keys["easyblock"].text;
  const std::string& name = keys["name"].text;
  if (whole.parts->dialect == Dialect::easybuild &&
      (has_own_easyblock(name) || whole.easyblocks->has_own(name)))
    return own_easyblock_of(name);
  std::string stated =
      role == PartRole::component ? whole.get(kComponentEasyblock) : whole.document["exts_defaultclass"].text;
  if (!stated.empty()) return stated;
  return whole.kind == nullptr || whole.kind->part_easyblock.empty()
             ? own_easyblock_of(name)
             : std::string(whole.kind->part_easyblock);
}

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
                           "job_peaks",
                           "osdependencies",
                           "exts_filter",
                           "crates",
                           "postinstallpatches",
                           "before_step",
                           "instead_of_step",
                           "after_step",
                           "more_checks",
                           "enhance_sanity_check",
                           "whatis",
                           "buildininstalldir",
                           "group",
                           "eula",
                           "hidden",
                           "hiddendependencies",
                           "test_scripts",
                           "provides_python"};
  return !has(own, key) && !key.starts_with("mod") && !describes_parts(key);
}

bool has_rounds(const Value& value) {
  const Parameter* parameter = general_key(value.key);
  return value.is_list() && parameter != nullptr && parameter->shape == Shape::rounds;
}

// Returns the names of the keys that it takes.
Strings inherit(Value& keys, const EasyblockKind* kind, const Recipe& whole, PartRole role) {
  const Value& inherited = whole.parts->inherited;
  Strings names;
  for (const auto& value : inherited.items) {
    if (!keys[value.key].is_null() || !part_inherits(role, kind, value)) continue;
    keys.set(value.key, value);
    names.push_back(value.key);
  }
  if (whole.kind != nullptr && !whole.kind->part_easyblock.empty() && keys["source_urls"].is_null())
    keys.set("source_urls", inherited["source_urls"]);
  return names;
}

// What is done once for the whole tree is not done for a part.
void settle_part(Recipe& part, PartRole role, Dialect dialect) {
  part.post_install.follows_install = part.post_install.links_library_folders =
      part.post_install.opens_to_readers = false;
  if (dialect == Dialect::kiln) {
    part.unpacking.folder = ".extensions/" + part.name;
    return;
  }
  // Recipes name the folders of their extensions as EasyBuild does.
  part.unpacking.folder = part.name;
  std::erase_if(part.unpacking.folder, [](unsigned char c) { return !std::isalnum(c) && c != '_'; });
  // EasyBuild has no such step for components, so only a site's rule can give them one.
  const auto adds_the_step = [](const RuleEdit& edit) {
    const Parameter* key = general_key(edit.key);
    return edit.by == RuleEdit::By::policy && key != nullptr && key->stage == Stage::post_install;
  };
  if (role == PartRole::component && std::none_of(part.edits.begin(), part.edits.end(), adds_the_step))
    part.post_install = {};
}

// EasyBuild fetches a bundle's components among the bundle's own sources, and X11's recipes count on that.
void fall_back_on_urls_of(const Recipe& whole, Recipe& component) {
  for (Source& source : component.sources) {
    if (source.urls.empty() && source.folder.empty() && !source.git)
      source.urls = whole.document["source_urls"].as_texts();
  }
}

void add_part(const Value& entry, const Recipe& whole, PartRole role, Parts& parts) {
  const Dialect dialect = whole.parts->dialect;
  const std::string noun = role == PartRole::component ? "component" : "extension";
  if (role == PartRole::extension && (entry.is_text() || entry.items.size() == 1)) {
    return parts.only_checked.push_back(entry.as_texts()[0]);
  }
  if (!entry.is_list() || entry.items.size() < 2 || entry.items.size() > 3) {
    parts.problems.emplace_back(entry.where,
                                fmt::format("each {} is [name, version] or [name, version, {{keys}}]", noun));
    return;
  }
  Value keys = stated_keys(entry, role == PartRole::component ? whole.value_of(kComponentDefaults)
                                                              : whole.document["exts_default_options"]);
  for (const Value& key : keys.items) {
    if ((key.key == "group" && key.text != whole.group) || (dialect == Dialect::kiln && key.key == "tests"))
      parts.problems.emplace_back(
          key.where, fmt::format("'{}' is for the whole install, and not for one {}", key.key, noun));
  }
  const std::string easyblock = easyblock_of_part(keys, whole, role);
  const EasyblockKind* kind = whole.easyblocks->find(easyblock);
  keys.set("easyblock", Value::of(easyblock, entry.where));
  if (role == PartRole::extension) translate_extension(keys, parts.problems);
  if (kind != nullptr && kind->parameter("options") == nullptr && keys["options"].items.empty())
    taken(keys, "options");
  const Strings inherited = inherit(keys, kind, whole, role);
  Recipe part{.file = whole.file,
              .architecture = whole.architecture,
              .role = role,
              .easyblocks = whole.easyblocks,
              .planned_versions = whole.planned_versions,
              .document = std::move(keys),
              .easyblock_rules = whole.easyblock_rules};
  const auto read = [&](Problems& problems) {
    if (!choose_easyblock(part, dialect, problems)) return;
    apply_policy_to_part(part, whole, inherited, parts.policy_faults);
    read_keys(part, dialect, problems);
  };
  if (kind == nullptr || (role == PartRole::extension ? !kind->builds_extensions
                                                      : kind->parameter(kComponents.name) != nullptr)) {
    add_once(parts.unsupported, fmt::format("the easyblock {} for {}s", easyblock, noun));
    Problems for_its_own_easyblock;
    read(for_its_own_easyblock);
    parts.foreign.push_back(std::move(part));
    return;
  }
  for (const auto& value : part.document.items) {
    if (role == PartRole::extension && value.key.starts_with("mod"))
      add_once(parts.unsupported, fmt::format("this use of '{}' for extensions", value.key));
  }
  read(parts.problems);
  if (dialect == Dialect::kiln) check_values(part, parts.problems);
  settle_part(part, role, dialect);
  if (role == PartRole::component) fall_back_on_urls_of(whole, part);
  for (const auto& what : part.unsupported)
    add_once(parts.unsupported, fmt::format("{} for {}s", what, noun));
  for (const auto& value : part.document.items) {
    if (has_rounds(value) || value.key == "exts_list")
      add_once(parts.unsupported, fmt::format("this use of '{}' for {}s", value.key, noun));
  }
  (role == PartRole::component ? parts.components : parts.extensions).push_back(std::move(part));
}

}  // namespace

std::vector<const Recipe*> Parts::in_order() const {
  std::vector<const Recipe*> all;
  for (const auto* list : {&components, &extensions}) {
    for (const Recipe& part : *list) all.push_back(&part);
  }
  return all;
}

std::vector<const Recipe*> Parts::with_foreign() const {
  std::vector<const Recipe*> all = in_order();
  for (const Recipe& part : foreign) all.push_back(&part);
  return all;
}

std::vector<const Recipe*> with_its_parts(const Recipe& recipe) {
  std::vector<const Recipe*> all{&recipe};
  append(all, parts_of(recipe).with_foreign());
  return all;
}

std::vector<const Recipe*> with_its_components(const Recipe& recipe) {
  std::vector<const Recipe*> all;
  for (const Recipe& part : parts_of(recipe).components) all.push_back(&part);
  all.push_back(&recipe);
  return all;
}

bool describes_parts(const std::string& key) {
  return (key.starts_with("exts_") && key != "exts_filter") || key == kComponents.name ||
         key == kComponentDefaults.name;
}

bool part_can_have(PartRole role, const std::string& key) {
  static const Strings of_the_whole = split(
      "versionprefix versionsuffix toolchain dependencies builddependencies hiddendependencies "
      "osdependencies "
      "requires largest_job job_peaks buildininstalldir group hidden tests test_scripts whatis modloadmsg "
      "moduleclass");
  return role == PartRole::whole ||
         !(has(of_the_whole, key) || describes_parts(key) ||
           (role == PartRole::extension && key.starts_with("mod") && key != "modulename"));
}

bool is_for_each_part(const EasyblockKind* kind, const Value& entry) {
  return is_inherited_by_parts(entry.key) && parameter_for(kind, entry.key) != nullptr && !has_rounds(entry);
}

bool part_inherits(PartRole role, const EasyblockKind* kind, const Value& entry) {
  const Strings not_inherited =
      role == PartRole::component ? Strings{"source_urls", "runtest"} : Strings{"start_dir", "skipsteps"};
  return is_for_each_part(kind, entry) && !has(not_inherited, entry.key);
}

void remember_parts(Recipe& recipe, Dialect dialect) {
  const Value& keys = recipe.document;
  if (keys["exts_list"].is_null() && keys[kComponents.name].is_null()) return;
  recipe.parts = std::make_shared<PartsSource>();
  recipe.parts->dialect = dialect;
  Value& inherited = recipe.parts->inherited = {.kind = Value::Kind::map};
  std::copy_if(keys.items.begin(), keys.items.end(), std::back_inserter(inherited.items),
               [](const Value& value) { return !value.is_null() && is_inherited_by_parts(value.key); });
}

const Parts& parts_of(const Recipe& recipe) {
  static const Parts none;
  if (!recipe.parts) return none;
  Parts& parts = recipe.parts->parts;
  std::call_once(recipe.parts->made, [&] {
    for (const auto& entry : recipe.value_of(kComponents).items)
      add_part(entry, recipe, PartRole::component, parts);
    for (const auto& entry : recipe.document["exts_list"].items)
      add_part(entry, recipe, PartRole::extension, parts);
  });
  return parts;
}

}  // namespace kiln::recipes
