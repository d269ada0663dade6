#include "site/site_file.hpp"

#include "base/yaml.hpp"
#include "recipes/plan/recipe_path.hpp"
#include "recipes/recipe/document.hpp"
#include "site/cpu_targets.hpp"

namespace kiln::site {
namespace {

const Strings kEntryOptions =
    split("optarch cuda-compute-capabilities disable-rpath tier filter-deps try-toolchain");
// These hold for the whole run, wherever they stand.
const StringMap kCommonOptions{{"accept-eula-for", "accept-eula-for"},
                               {"robot-paths", "robot"},
                               {"robot", "robot"},
                               {"hide-deps", "hide-deps"}};
// These change how EasyBuild works, and not what it installs.
const Strings kIdleOptions = split(
    "debug trace info experimental force rebuild skip enforce-checksums ignore-locks wait-on-lock-limit "
    "download-timeout "
    "logtostdout silence-deprecation-warnings github-user job job-cores job-max-walltime");
// A rule that sets this key says the same.
const StringMap kOptionsAsKeys{
    {"hidden", "hidden"}, {"parallel", "maxparallel"}, {"max-parallel", "maxparallel"}};

Value with_hyphens(Value map) {
  for (auto& item : map.items) item.key = replace_all(item.key, "_", "-");
  return map;
}

class SiteReader {
 public:
  SiteReader(SiteFile& site, const Strings& settings) : site_(site), settings_(settings) {}

  void read(const Value& top) {
    Strings known = settings_;
    append(known, {"modules", "easyconfigs", "targets"});
    check_keys(top, known, problems);
    for (const auto& item : top.items) {
      if (has(settings_, item.key)) site_.settings.set(item.key, item);
    }
    for (const char* key : {"modules", "easyconfigs"}) {
      const Value& list = top[key];
      if (!list.is_null() && !list.is_list())
        problems.emplace_back(list.where, fmt::format("'{}' is a list, with '- ' before each entry", key));
      for (const auto& item : list.is_list() ? list.items : std::vector<Value>{})
        read_entry(item, list.key == "easyconfigs");
    }
    if (!top["targets"].is_null() && !top["targets"].is_map())
      return complain(top["targets"], "'targets' has a line like 'zen3: {}' for each");
    for (const auto& item : top["targets"].items) read_target(item);
  }

  Problems problems;

 private:
  void complain(const Value& value, std::string text) { problems.emplace_back(value.where, std::move(text)); }

  void read_entry(const Value& item, bool is_easyconfig) {
    if (item.is_map() ? item.items.size() != 1 : item.text.empty())
      return complain(item,
                      "an entry is a recipe, or 'RECIPE:' with its 'options' indented further below it");
    SiteEntry entry{item.is_map() ? item.items[0].key : item.text, item.where};
    if (is_easyconfig && !recipes::has_recipe_extension(entry.recipe)) entry.recipe += ".eb";
    if (recipes::has_recipe_extension(entry.recipe) &&
        (is_file(site_.folder() / entry.recipe) || contains(entry.recipe, "/")))
      entry.recipe = absolute_path(site_.folder() / entry.recipe);
    const Value details = item.is_map() ? item.items[0] : Value();
    if (!details.is_null() && !details.is_map())
      return complain(details, fmt::format("a version goes after a slash, as in {}/{}", entry.recipe,
                                           details.is_text() ? details.text : "1.0"));
    check_keys(details, {"options", "rules", "default"}, problems);
    entry.rules = Value::list_of(details["rules"].as_list(), details.where);
    if (!details["default"].is_null()) entry.is_default = truth_of(details["default"]);
    if (!details["options"].is_null() && !details["options"].is_map())
      return complain(details["options"], "'options' are 'name: value' lines");
    for (const auto& option : with_hyphens(details["options"]).items) read_option(option, entry);
    site_.entries.push_back(std::move(entry));
  }

  bool truth_of(const Value& value) {
    if (!value.as_bool()) complain(value, fmt::format("'{}' takes true or false", value.key));
    return value.as_bool().value_or(false);
  }

  void read_option(const Value& option, SiteEntry& entry) {
    const std::string& name = option.key;
    if (has(kEntryOptions, name)) {
      entry.options.set(name, option);
    } else if (name == "skip-test-step") {
      entry.wants_tests = !truth_of(option);
      if (!entry.wants_tests) entry.options.set("tier", Value::of("none", option.where));
    } else if (name == "rpath") {
      entry.options.set("disable-rpath", Value::of(truth_of(option) ? "false" : "true", option.where));
    } else if (name == "set-default-module") {
      entry.is_default = truth_of(option);
    } else if (kOptionsAsKeys.contains(name)) {
      Value& rule = entry.rules.items.emplace_back();
      Value keys;
      keys.set(kOptionsAsKeys.at(name), option);
      // A recipe's lower limit stands: it may be that of a makefile which cannot run in parallel.
      if (name != "hidden" && parse_integer(option.text))
        rule.set("when", Value::of(fmt::format("not maxparallel <= {}", option.text)));
      rule.set("set", keys);
      rule.place_at(option.where);
    } else if (kCommonOptions.contains(name)) {
      Value list = Value::list_of(site_.settings[kCommonOptions.at(name)].as_list(), option.where);
      if (!option.as_bool()) append(list.items, option.as_list());
      site_.settings.set(kCommonOptions.at(name), list);
    } else if (has(kIdleOptions, name)) {
      add_once(site_.notes, fmt::format("the option '{}' means nothing to kiln", name));
    } else if (contains(name, "from-pr") || contains(name, "from-commit")) {
      complain(option, fmt::format("kiln takes no files from a pull request or a commit; put them on the "
                                   "recipe path, and delete '{}'",
                                   name));
    } else {
      complain(option,
               fmt::format("an entry cannot have the option '{}'{}", name, suggestion(name, kEntryOptions)));
    }
  }

  void read_target(const Value& item) {
    SiteTarget target{item.key, item["cpu"].is_text() ? item["cpu"].text : item.key, with_hyphens(item),
                      item.where};
    if (!item.is_null() && !item.is_map()) return complain(item, "a target has 'name: value' lines, or {}");
    Strings known = settings_;
    std::erase_if(
        known, [](const std::string& name) { return name == "prefix" || name.starts_with("installpath-"); });
    known.emplace_back("cpu");
    check_keys(target.settings, known, problems);
    std::erase_if(target.settings.items, [](const Value& setting) { return setting.key == "cpu"; });
    if (!recipes::module_part_fault(target.name).empty() || target.name == "sources")
      return complain(item, fmt::format("'{}' cannot be the name of a target's folder", target.name));
    const auto flags = compiler_flags_for(target.cpu);
    if (!flags) return complain(item, flags.error().message);
    if (target.settings["optarch"].is_null()) target.settings.set("optarch", Value::of(*flags, item.where));
    // A compiler that its own flags leave out would compile for the build node.
    for (const std::string family : {"GCC:", "Intel:", "LLVM:", "NVHPC:"}) {
      const Value& stated = target.settings["optarch"];
      if (contains(stated.text, ":") && !contains(stated.text, family))
        target.settings.set("optarch", Value::of(stated.text + ";" + family + *flags, stated.where));
    }
    site_.targets.push_back(std::move(target));
  }

  SiteFile& site_;
  const Strings& settings_;
};

}  // namespace

Strings SiteTarget::capabilities() const {
  return split(join(settings["cuda-compute-capabilities"].as_texts(), ","), ",; ");
}

bool looks_like_site_file(const fs::path& file) {
  const Value keys =
      is_file(file) && !recipes::is_easyconfig(file) ? read_yaml(file).value_or(Value()) : Value();
  const auto lists_entries = [](const Value& item) {
    return item.key == "modules" || item.key == "easyconfigs";
  };
  return keys["version"].is_null() && std::any_of(keys.items.begin(), keys.items.end(), lists_entries);
}

Result<SiteFile> read_site_file(const fs::path& file, const Strings& settings) {
  const auto document = read_yaml(file);
  if (!document) return fail_with({document.error()});
  // With --prune, a file that was cut short or misread must not stand for an empty site.
  if ((*document)["modules"].is_null() && (*document)["easyconfigs"].is_null()) {
    Strings keys;
    for (const auto& item : document->items) keys.push_back(item.key);
    const std::string near = nearest_of("modules", keys) + nearest_of("easyconfigs", keys);
    return fail("{}:1: it lists no 'modules' or 'easyconfigs'{}", file.string(),
                near.empty() || near == "modules" || near == "easyconfigs" ? "" : ", but has '" + near + "'");
  }
  SiteFile site{absolute_path(file)};
  SiteReader reader(site, settings);
  reader.read(with_hyphens(*document));
  if (!reader.problems.empty()) return fail_with(reader.problems);
  return site;
}

}  // namespace kiln::site
