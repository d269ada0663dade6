#include <thread>

#include "base/yaml.hpp"
#include "build/preview.hpp"
#include "build/setup/build_options.hpp"
#include "build/setup/open_store.hpp"
#include "build/setup/planning.hpp"
#include "cli/commands.hpp"
#include "recipes/recipe/parts.hpp"
#include "recipes/recipe/policy.hpp"
#include "site/site_file.hpp"

namespace kiln::cli {
namespace {

Json described_files(const recipes::Recipe& recipe) {
  Json files = Json::array();
  const auto add = [&](const recipes::Source& file, const char* role) {
    files.push_back(
        {{"role", role}, {"filename", file.filename}, {"urls", file.urls}, {"checksums", file.checksums}});
  };
  for (const auto& source : recipe.sources) add(source, "source");
  for (const auto& patch : recipe.patches) add(patch.file, "patch");
  return files;
}

// The keys in the order of the reference, with the defaults that matter and packages as plain names.
Value shown_keys(const recipes::Recipe& recipe) {
  Value keys = recipe.document;
  keys.set("easyblock", Value::of(recipe.easyblock));
  Value toolchain;
  toolchain.set("name", Value::of(recipe.toolchain.name));
  toolchain.set("version", Value::of(recipe.toolchain.version));
  keys.set("toolchain", toolchain);
  std::vector<Value> packages;
  for (const auto& dependency : recipe.os_dependencies) {
    Value names = Value::list_of({});
    for (const auto& name : dependency.packages) names.items.push_back(Value::of(name));
    packages.push_back(names.items.size() == 1 ? names.items[0] : names);
  }
  if (!packages.empty()) keys.set("osdependencies", Value::list_of(packages));
  const Strings& order = recipe.easyblocks->parameter_names();
  const auto rank_of = [&](const std::string& key) { return std::find(order.begin(), order.end(), key); };
  std::stable_sort(keys.items.begin(), keys.items.end(),
                   [&](const Value& a, const Value& b) { return rank_of(a.key) < rank_of(b.key); });
  return keys;
}

// The edits of the rules, of the recipe and then of its parts, that hold `text`.
void gather_edits(const recipes::Recipe& recipe, const std::string& text, Json& edits, std::string& lines) {
  for (const recipes::RuleEdit& edit : recipe.edits) {
    const Value& value = edit.value;
    const std::string shown = value.is_text() ? trim(value.text) : json_text(value);
    if (!contains(edit.key + " " + shown, text)) continue;
    const std::string part = recipe.role == recipes::PartRole::whole ? "" : recipe.name;
    const Problem place(value.where, fmt::format("{} {}{}: {}", edit.action, edit.key,
                                                 part.empty() ? "" : " of " + part, shown));
    edits.push_back({{"file", place.file},
                     {"line", place.line},
                     {"part", part},
                     {"action", edit.action},
                     {"key", edit.key},
                     {"value", value}});
    lines += place.describe() + "\n";
  }
  for (const recipes::Recipe* part : recipes::parts_of(recipe).in_order())
    gather_edits(*part, text, edits, lines);
}

Result<Reply> show_commands(const build::Settings& settings, build::World& /*world*/,
                            const recipes::Recipe& recipe) {
  if (const Problems refusals = recipes::refusals_in(recipe); !refusals.empty()) return fail_with(refusals);
  if (const Strings lacking = recipes::unsupported_in(recipe); !lacking.empty())
    return fail("{}: only EasyBuild can say what would run, because kiln lacks {}", recipe.file.string(),
                first_few(lacking, 3));
  const store::Store store = KILN_TRY(build::store_of(settings));
  build::BuildOptions options = KILN_TRY(build::build_options(settings, store));
  options.jobs = settings.jobs.value_or(static_cast<int>(std::max(1U, std::thread::hardware_concurrency())));
  Json commands = Json::array();
  std::string text;
  std::string heading;
  const build::Preview preview = KILN_TRY(build::preview_build(recipe, store, options));
  for (const auto& command : preview.commands) {
    commands.push_back({{"step", command.step}, {"run", command.run}, {"dir", command.dir.string()}});
    const std::string own = fmt::format("== {}{}\n", command.step.text(),
                                        command.dir.empty() ? "" : ", in " + command.dir.string());
    text += (std::exchange(heading, own) == own ? "" : own) + command.run + "\n";
  }
  Json edits = Json::array();
  std::string reasons;
  gather_edits(recipe, settings.why, edits, reasons);
  if (reasons.empty()) reasons = fmt::format("No rule has '{}'.\n", settings.why);
  return Reply{
      {{"module", recipe.module()},
       {"commands", commands},
       {"sanity_paths", {{"files", preview.sanity_paths.files}, {"dirs", preview.sanity_paths.dirs}}},
       {"variables", preview.variables},
       {"search_paths", preview.search_paths},
       {"rules", edits}},
      !settings.why.empty() ? reasons : text};
}

Result<Reply> run_show(const build::Settings& settings, build::World& world) {
  if (site::looks_like_site_file(settings.operands[0]))
    return fail("{0} is a site file; `kiln plan {0}` and `kiln settings {0}` show it", settings.operands[0]);
  recipes::RecipePath recipe_path = KILN_TRY(build::open_recipe_path(
      settings, world, is_file(settings.operands[0]) ? settings.operands : Strings{}));
  Result<recipes::RecipePtr> found = recipe_path.resolve(settings.operands[0]);
  world.warn_of_unreadable(recipe_path.unreadable());
  const recipes::RecipePtr recipe = KILN_TRY(std::move(found));
  if (settings.commands || !settings.why.empty()) return show_commands(settings, world, *recipe);
  const Value keys = shown_keys(*recipe);
  Json object = keys;
  object["module"] = recipe->module();
  object["file"] = recipe->file.string();
  object["files"] = described_files(*recipe);
  object["parts"] = Json::array();
  for (const recipes::Recipe* part : recipes::parts_of(*recipe).in_order())
    object["parts"].push_back(
        {{"name", part->name}, {"version", part->version}, {"files", described_files(*part)}});
  object["unsupported"] = recipes::unsupported_in(*recipe);
  return Reply{object, yaml_text(keys)};
}

}  // namespace

CommandSpec show_command() {
  return {"show",
          "RECIPE",
          "Print a recipe with its constants and templates resolved",
          "kiln show gloo-allreduce",
          "commands why jobs tier " + build::kTargetOptions + build::kRecipeOptions + build::kStoreOptions,
          run_show,
          "commands why robot"};
}

}  // namespace kiln::cli
