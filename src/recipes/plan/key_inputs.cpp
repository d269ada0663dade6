#include "recipes/plan/key_inputs.hpp"

#include "base/sha256.hpp"
#include "recipes/plan/local_folder.hpp"
#include "recipes/recipe/easyblock_set.hpp"
#include "recipes/recipe/parts.hpp"
#include "recipes/recipe/read.hpp"

namespace kiln::recipes {
namespace {

bool holds_step_scripts(const std::string& key) {
  return key == "before_step" || key == "instead_of_step" || key == "after_step";
}

// A rule may carry a late key, such as a description, into any step.
Stage stage_of_stated_key(const std::string& key, const Recipe& recipe) {
  const Stage stage = stage_of_key(key, recipe);
  if (stage < Stage::environment || recipe.kind == nullptr) return stage;
  const auto reads_it = [&](const auto& rules) { return rules->names_read.contains(key); };
  return std::any_of(recipe.kind->rules.begin(), recipe.kind->rules.end(), reads_it) ? Stage::sources : stage;
}

// `no` and `False` make the same build.
void spell_booleans_alike(Value& value) {
  if (value.is_bool()) value.text = Value::of_bool(value.as_bool() == true).text;
  for (Value& item : value.items) spell_booleans_alike(item);
}

// The document, with what a site's easyblock gives to kiln's own other than by its rules.
Value keys_with_site_values(const Recipe& recipe) {
  Value keys = recipe.document;
  spell_booleans_alike(keys);
  if (recipe.kind == nullptr || recipe.easyblock_rules == EasyblockRules::left_out) return keys;
  for (const Value& value : recipe.kind->site_values.items) {
    if (keys[value.key].is_null()) keys.set(value.key, value);
  }
  return keys;
}

// The document, less the parameters that only rules read.
Value keys_for_steps(const Recipe& recipe) {
  Value keys = recipe.document;
  if (recipe.kind == nullptr) return keys;
  std::erase_if(keys.items, [&](const Value& key) {
    return recipe.kind->parameter(key.key) != nullptr && recipe.easyblocks->parameter(key.key) == nullptr;
  });
  if (const Value& base = recipe.kind->site_values["extends"]; !base.is_null()) keys.set("extends", base);
  return keys;
}

std::vector<Input> inputs_for_keys(const Recipe& recipe, const Strings& left_out,
                                   Value (*keys_of)(const Recipe&),
                                   Stage (*stage_of)(const std::string&, const Recipe&)) {
  std::vector<Input> items;
  const auto add = [&](const std::string& name, const std::string& digest, Stage stage) {
    items.push_back({InputKind::key, "", name, digest, stage});
  };
  // Each part that kiln can read is an input of its own, which leaves its checks to the list.
  const bool parts_known = recipe.kind != nullptr && parts_of(recipe).unsupported.empty();
  for (const Value& key : keys_of(recipe).items) {
    if (holds_step_scripts(key.key) && key.is_map()) {
      for (const Value& script : key.items)
        add(key.key + "." + script.key, document_digest(script),
            named<Stage>(script.key).value_or(Stage::sources));
    } else if (key.key != "easyblock" && key.key != "toolchain") {
      add(key.key, document_digest(key),
          parts_known && describes_parts(key.key) ? Stage::checks : stage_of(key.key, recipe));
    }
  }
  // The same whether they are stated or are the default.
  add("easyblock", sha256_of_text(recipe.easyblock), Stage::sources);
  add("toolchain", sha256_of_text(recipe.toolchain.module()), Stage::sources);
  for_each_part(recipe, left_out, [&](const Recipe& part, std::size_t position, Stage stage) {
    items.push_back(
        {InputKind::key, part.name, "keys", digest_of_part(part, keys_of(part), position), stage});
  });
  return items;
}

// The scripts of the test and the install, whatever limits the tests are held to.
std::vector<Input> scripts_without_limits(const Recipe& recipe) {
  const Value keys = recipe.kind == nullptr || recipe.kind->test_limits.empty()
                         ? recipe.document
                         : reread(recipe, *recipe.easyblocks, EasyblockRules::with_usual_limits).document;
  std::vector<Input> items;
  for (const Stage stage : {Stage::test, Stage::install}) {
    const std::string step = name_of(stage);
    for (const Value& key : keys.items) {
      if (holds_step_scripts(key.key) && !key[step].is_null())
        items.push_back(
            {InputKind::key, "", kWorkOfScript + key.key + "." + step, document_digest(key[step]), stage});
    }
  }
  return items;
}

// These count as keys, because the first algorithm has no place for them.
void add_links_of_folders(const Recipe& recipe, const Strings& left_out, std::vector<Input>& items) {
  const auto add = [&](const Recipe& one, const std::string& part, Stage stage) {
    for (const Source& source : one.sources) {
      if (const std::string digest = source.folder.empty() ? "" : beyond_the_files_of(source.folder);
          !digest.empty())
        items.push_back(
            {InputKind::key, part, "a link or an empty folder in " + source.filename, digest, stage});
    }
  };
  add(recipe, "", Stage::patches);
  for_each_part(recipe, left_out, [&](const Recipe& part, std::size_t /*position*/, Stage stage) {
    add(part, part.name, stage);
  });
}

}  // namespace

std::vector<Input> stated_keys_of(const Recipe& recipe, const Strings& left_out) {
  const bool may_have_rules = recipe.parts || (recipe.kind != nullptr && !recipe.kind->rules.empty());
  std::vector<Input> items =
      !may_have_rules || recipe.easyblock_rules != EasyblockRules::applied
          ? inputs_for_keys(recipe, left_out, keys_with_site_values, stage_of_stated_key)
          : inputs_for_keys(reread(recipe, *recipe.easyblocks, EasyblockRules::only_of_site), left_out,
                            keys_with_site_values, stage_of_stated_key);
  append(items, edits_of_parts(recipe, left_out, {RuleEdit::By::policy, RuleEdit::By::site_easyblock}));
  for (const Recipe* one : with_its_parts(recipe)) {
    if (one != &recipe && has(left_out, one->name)) continue;
    for (const auto& [key, names] : one->policy.overruled)
      items.push_back({InputKind::key, one == &recipe ? "" : one->name,
                       "what the policy takes from the easyblock's " + key, sha256_of_text(join(names, "\n")),
                       one == &recipe ? stage_of_key(key, recipe) : Stage::sources});
  }
  add_links_of_folders(recipe, left_out, items);
  std::string programs;
  for (const auto& program : recipe.sanity.programs)
    programs += sha256_of_file(recipe.file.parent_path() / program).value_or("none");
  if (!programs.empty())
    items.push_back(
        {InputKind::key, "", "the content of test_scripts", sha256_of_text(programs), Stage::checks});
  return items;
}

std::vector<Input> effective_keys_of(const Recipe& recipe) {
  std::vector<Input> items = inputs_for_keys(recipe, {}, keys_for_steps, stage_of_key);
  append(items, scripts_without_limits(recipe));
  add_links_of_folders(recipe, {}, items);
  return items;
}

// What a key of another tool's easyblock reaches is not known.
Stage stage_of_key(const std::string& key, const Recipe& recipe) {
  // Its parts are built as if its module were loaded.
  if (key == "modextravars" || key == "modextrapaths") {
    if (!parts_of(recipe).components.empty()) return Stage::sources;
    if (!parts_of(recipe).extensions.empty()) return Stage::extensions;
  }
  const Parameter* parameter = parameter_for(recipe.kind, key);
  return parameter == nullptr ? Stage::sources : parameter->stage;
}

std::string digest_of_part(const Recipe& part, Value keys, std::size_t position) {
  std::erase_if(keys.items,
                [&](const Value& key) { return stage_of_key(key.key, part) > Stage::environment; });
  keys.set("position", Value::of(std::to_string(position)));
  return document_digest(keys);
}

std::vector<Input> edits_of_parts(const Recipe& recipe, const Strings& left_out,
                                  const std::vector<RuleEdit::By>& authors) {
  std::vector<Input> items;
  for_each_part(recipe, left_out, [&](const Recipe& part, std::size_t /*position*/, Stage stage) {
    std::string of_build;
    std::string of_checks;
    for (const RuleEdit& edit : part.edits) {
      const bool is_late = edit.action == "check" || stage_of_key(edit.key, part) > Stage::environment;
      if (has(authors, edit.by))
        (is_late ? of_checks : of_build) +=
            fmt::format("{} {} {}\n", edit.action, edit.key, document_digest(edit.value));
    }
    if (!of_build.empty())
      items.push_back({InputKind::key, part.name, "a rule", sha256_of_text(of_build), stage});
    if (!of_checks.empty())
      items.push_back({InputKind::key, part.name, "a check", sha256_of_text(of_checks), Stage::checks});
  });
  return items;
}

void for_each_part(const Recipe& recipe, const Strings& left_out,
                   const std::function<void(const Recipe&, std::size_t, Stage)>& visit) {
  const Parts& parts = parts_of(recipe);
  for (const auto* list : {&parts.components, &parts.extensions, &parts.foreign}) {
    std::size_t position = 0;
    for (const Recipe& part : *list) {
      if (!has(left_out, part.name))
        visit(part, position++, list == &parts.extensions ? Stage::extensions : Stage::sources);
    }
  }
}

}  // namespace kiln::recipes
