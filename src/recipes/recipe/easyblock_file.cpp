#include "recipes/recipe/easyblock_file.hpp"

#include "base/installation.hpp"
#include "base/version.hpp"
#include "base/yaml.hpp"
#include "recipes/recipe/document.hpp"
#include "recipes/recipe/keys.hpp"
#include "recipes/recipe/rule_edits.hpp"
#include "recipes/recipe/rule_names.hpp"

namespace kiln::recipes {
namespace {

// Without a default, any value will do.
Shape shape_like(const Value& usual) {
  if (usual.is_list()) return Shape::list;
  if (usual.is_map()) return Shape::mapping;
  if (usual.is_null()) return Shape::special;
  if (!usual.plain) return Shape::text;
  if (lower(usual.text) == "true" || lower(usual.text) == "false") return Shape::flag;
  if (const auto number = parse_integer(usual.text))
    return usual.text.size() < 10 && std::to_string(*number) == usual.text ? Shape::number : Shape::text;
  // `no` may be one of several words, as in --with-threads=no.
  return usual.as_bool() ? Shape::flag_or_text : Shape::text;
}

Shape declared_shape(const Value& declared, Problems& problems) {
  static const std::map<std::string, Shape> types{
      {"boolean", Shape::flag}, {"number", Shape::number},
      {"text", Shape::text},    {"boolean or text", Shape::flag_or_text},
      {"list", Shape::list},    {"mapping", Shape::mapping}};
  const Value& type = declared["type"];
  if (types.contains(type.text)) return types.at(type.text);
  if (!type.is_null())
    problems.emplace_back(type.where, "a type is boolean, number, text, 'boolean or text', list or mapping");
  return shape_like(declared["default"]);
}

void declare(const Value& declared, std::deque<OwnedParameter>& owned, EasyblockKind& kind) {
  static const Strings known{"type", "default", "help", "unused", "judges_tests"};
  if (!declared["help"].is_text())
    return void(kind.problems.emplace_back(declared.where, "a parameter is NAME: {default: ..., help: ...}"));
  check_keys(declared, known, kind.problems);
  check_booleans(declared, {"unused", "judges_tests"}, kind.problems);
  if (general_key(declared.key) != nullptr || has(rule_variables(), declared.key))
    kind.problems.emplace_back(declared.where, fmt::format("'{}' has a meaning already", declared.key));
  OwnedParameter& own = owned.emplace_back(OwnedParameter{declared.key, declared["help"].text});
  own.parameter = {own.name, declared_shape(declared, kind.problems), Stage::sources, own.meaning};
  if (const auto usual = value_in_rules(own.parameter, declared["default"]); !usual)
    kind.problems.push_back(usual.error());
  kind.parameters.insert(kind.parameters.begin(), &own.parameter);
  kind.defaults.set(declared.key, declared["default"]);
  if (declared["judges_tests"].as_bool() == true) kind.test_limits.push_back(declared.key);
}

bool is_kilns_own_constant(const std::string& name, const Value& constant) {
  static const fs::path file = data_path("recipes/constants.yaml");
  if (constant.where.file && *constant.where.file == file) return true;
  Constants own;  // a copy of that file may be on the recipe path
  return own.load(file) && own.find(name) != nullptr &&
         document_digest(*own.find(name)) == document_digest(constant);
}

// A site may define a constant anew that one of kiln's own easyblocks names.
void note_site_constants(const Value& value, const Constants& constants, EasyblockKind& kind) {
  for (const Value& item : value.items) note_site_constants(item, constants, kind);
  const Value* constant = value.plain ? constants.find(value.text) : nullptr;
  if (constant != nullptr && !is_kilns_own_constant(value.text, *constant))
    kind.site_values.set(value.text, *constant);
}

void note_site_file(const Value& document, const EasyblockKind& base, EasyblockKind& kind) {
  kind.site_rule_count = base.site_rule_count + 1;
  if (kind.site_values["extends"].is_null()) kind.site_values.set("extends", Value::of(base.name));
  for (const Value& declared : document["parameters"].items) {
    if (base.parameter(declared.key) != nullptr) kind.site_values.set(declared.key, declared["default"]);
  }
}

// The recipe's own checks replace the easyblock's, unless it asks for both.
void settle_checks(const Value& checks, Value& keys) {
  const bool wants_both = keys["enhance_sanity_check"].as_bool() == true;
  const auto take = [&](const char* key, const Value& own, Shape shape) {
    if (own.is_null() || (!wants_both && !keys[key].items.empty())) return;
    keys.set(key, edited(keys[key], Edit::prepend, own, shape).value_or(keys[key]));
  };
  Value paths = checks;
  std::erase_if(paths.items, [](const Value& item) { return item.key == "commands"; });
  take("sanity_check_paths", paths.items.empty() ? Value() : paths, Shape::special);
  take("sanity_check_commands", checks["commands"], Shape::texts);
}

std::string policy_behind(const Recipe& recipe, const std::string& key) {
  for (const RuleEdit& edit : recipe.edits) {
    if (edit.by == RuleEdit::By::policy && edit.key == key)
      return fmt::format(" ({})", Problem(edit.value.where, "this rule gives it").describe());
  }
  return "";
}

// A step that the rules have replaced takes only what they pass on.
void refuse_what_is_ignored(const Value& stated, Recipe& recipe) {
  static const StringMap stems{
      {"configure", "config"}, {"build", "build"}, {"test", "test"}, {"install", "install"}};
  const auto is_read = [&](const std::string& key) {
    return std::any_of(recipe.kind->rules.begin(), recipe.kind->rules.end(),
                       [&](const auto& rules) { return rules->names_read.contains(key); });
  };
  for (const Value& step : recipe.document["instead_of_step"].items) {
    const std::string script = join(step.as_texts(), "\n");
    const std::string options = value_of(stems, step.key) + "opts";
    for (const Value& value : stated.items) {
      const Parameter* own = recipe.kind->parameter(value.key);
      const bool is_lost = value.key == options           ? !contains(script, "%(opts)s")
                           : value.key == "pre" + options ? !contains(script, "%(preopts)s")
                                                          : own != nullptr && name_of(own->stage) == step.key;
      if (is_lost && (!trim(value.text).empty() || !value.items.empty()) && !is_read(value.key))
        add_once(recipe.unsupported,
                 fmt::format("the parameter '{}'{}", value.key, policy_behind(recipe, value.key)));
    }
  }
}

}  // namespace

EasyblockKind read_easyblock_file(const fs::path& file, Author author, const Constants& constants,
                                  Strings easyblocks, std::deque<OwnedParameter>& owned,
                                  const FindBase& find_base) {
  static const Strings known =
      split("extends revision reasons oldest untried parameters builds_extensions part_easyblock rules");
  EasyblockKind broken{.name = file.stem(), .file = file};
  const auto refuse = [&](Problems problems) {
    broken.problems = std::move(problems);
    return broken;
  };
  auto document = read_yaml(file);
  if (!document) return refuse({document.error()});
  const Value& extends = (*document)["extends"];
  if (!extends.is_text())
    return refuse({Problem({std::make_shared<const std::string>(file), 1},
                           "an easyblock needs 'extends', like ConfigureMake")});
  const EasyblockKind* base = find_base(extends.text);
  if (base == nullptr)
    return refuse({Problem(extends.where, fmt::format("unknown easyblock '{}'", printable(extends.text)))});
  if (!base->problems.empty()) return refuse(base->problems);
  if (base->make == nullptr)
    return refuse({Problem(extends.where, fmt::format("{} extends this one in turn", extends.text))});

  EasyblockKind kind = *base;
  kind.name = broken.name;
  kind.file = file;
  kind.is_untried = (*document)["untried"].as_bool() == true;
  check_keys(*document, known, kind.problems);
  append(kind.revisions, read_revisions(*document, easyblock_as_subject(kind.name), kind.problems));
  if (author == Author::kiln) note_site_constants(*document, constants, kind);
  constants.resolve(*document, kind.problems);
  check_booleans(*document, {"untried", "builds_extensions"}, kind.problems);
  if (const Value& oldest = (*document)["oldest"]; oldest.is_text()) kind.oldest = oldest.text;
  if (const Value& part = (*document)["part_easyblock"]; part.is_text()) kind.part_easyblock = part.text;
  kind.builds_extensions = (*document)["builds_extensions"].as_bool().value_or(kind.builds_extensions);
  const Value& parameters = (*document)["parameters"];
  for (const Value& declared : parameters.is_map() ? parameters.items : parameters.as_list())
    declare(declared, owned, kind);
  const auto own_parameter = [&](const std::string& key, const Choices& /*choices*/) {
    const Parameter* parameter = parameter_for(&kind, key);
    return parameter == nullptr ? std::vector<const Parameter*>{} : std::vector{parameter};
  };
  easyblocks.push_back(kind.name);
  const auto rules = std::make_shared<const Rules>(
      Rules::read((*document)["rules"], {own_parameter, std::move(easyblocks)}, kind.problems));
  kind.rules.insert(kind.rules.begin(), rules);
  // One of kiln's own that extends a site's can steer that one's rules, so it counts as the site's.
  if (author == Author::site || base->site_rule_count > 0) note_site_file(*document, *base, kind);
  for (const Value& declared : parameters.items) {
    if (kind.problems.empty() && !rules->names_read.contains(declared.key) &&
        base->parameter(declared.key) == nullptr && declared["unused"].as_bool() != true)
      kind.problems.emplace_back(declared.where,
                                 fmt::format("no rule reads '{}', so it would be ignored", declared.key));
  }
  return kind.problems.empty() ? kind : refuse(kind.problems);
}

void apply_easyblock_rules(Recipe& recipe, Problems& problems) {
  if (recipe.kind == nullptr || recipe.kind->rules.empty() ||
      recipe.easyblock_rules == EasyblockRules::left_out)
    return;
  const EasyblockKind& kind = *recipe.kind;
  if (recipe.easyblock_rules == EasyblockRules::with_usual_limits)
    std::erase_if(recipe.document.items, [&](const Value& key) { return has(kind.test_limits, key.key); });
  RuleResults results;
  const auto apply_first = [&](std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t earlier = recipe.edits.size();
      apply_rules(*kind.rules[i], recipe, results, problems);
      for (std::size_t k = earlier; i < kind.site_rule_count && k < recipe.edits.size(); ++k)
        recipe.edits[k].by = RuleEdit::By::site_easyblock;
    }
    settle_checks(results.checks, recipe.document);
  };
  if (recipe.easyblock_rules == EasyblockRules::only_of_site) return apply_first(kind.site_rule_count);
  if (const std::string& version = recipe.document["version"].text;
      !kind.oldest.empty() && !contains(version, "%(") && compare_versions(version, kind.oldest) < 0)
    return add_once(recipe.unsupported, fmt::format("{} before {}", kind.name, kind.oldest));
  if (kind.is_untried && recipe.easyblocks->has_easybuild && is_easyconfig(recipe.file))
    return add_once(recipe.unsupported, "the untried easyblock " + kind.name);
  Value stated{.kind = Value::Kind::map};
  for (const Value& value : recipe.document.items) {
    if (value.key.ends_with("opts") || kind.parameter(value.key) != nullptr) stated.items.push_back(value);
  }
  apply_first(kind.rules.size());
  for (const Value& lacking : results.refusals) add_once(recipe.unsupported, trim(lacking.text));
  refuse_what_is_ignored(stated, recipe);
}

}  // namespace kiln::recipes
