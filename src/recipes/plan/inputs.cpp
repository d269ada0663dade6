#include "recipes/plan/inputs.hpp"

#include "base/json.hpp"
#include "base/sha256.hpp"
#include "base/shell_text.hpp"
#include "recipes/easyblock/easyblock.hpp"
#include "recipes/plan/first_algorithm.hpp"
#include "recipes/plan/key_inputs.hpp"
#include "recipes/recipe/read.hpp"

namespace kiln::recipes {
namespace {

std::string identity_of(const Input& input) {
  return name_of(input.kind) + '\0' + input.part + '\0' + input.name;
}

std::string digest_of_items(const std::vector<Input>& items, int algorithm) {
  Strings lines;
  for (const auto& input : items) lines.push_back(identity_of(input) + '\0' + input.value + '\0');
  std::sort(lines.begin(), lines.end());
  return sha256_of_text((algorithm == kFirstAlgorithm ? "" : fmt::format("{}\n", algorithm)) +
                        join(lines, ""));
}

void add_files(const Recipe& recipe, const std::string& part, Stage fixed, Stage renewable,
               const ContentOf& content_of, std::vector<Input>& items) {
  const auto add = [&](const Source& source, Stage stage) {
    items.push_back({InputKind::file, part, source.filename, content_of(part, source), stage});
  };
  for (const auto& source : recipe.sources) add(source, source.folder.empty() ? fixed : renewable);
  for (const auto& patch : recipe.patches) add(patch.file, renewable);
  for (const auto& patch : recipe.post_install.patches)
    add(patch.file, part.empty() ? Stage::post_install : fixed);
}

// Each rise is an input of its own, because each reaches its own stage.
void add_revisions(const Revisions& revisions, std::vector<Input>& items) {
  for (const Revision& revision : revisions)
    items.push_back(
        {InputKind::revision, "", fmt::format("revision {} of {}", revision.number, revision.subject),
         std::to_string(revision.number), revision.reaches, revision.subject + " " + revision.reason});
}

// These reach only the few YAML recipes that they concern.
Revisions revisions_of_dialect(const Recipe& recipe) {
  Revisions all;
  if (recipe.implied["bare_test"].as_bool() == false && parse_bool(recipe.runtest) == true)
    all.push_back({"`runtest: true`", 2, Stage::test, "now runs `make test`"});
  const auto has_comment = [&](const char* key) {
    const std::string text = trim(join(recipe.document[key].as_texts(), " "));
    return contains(text, "\n") && without_comments(text) != text;
  };
  if (dialect_of(recipe.document) == Dialect::kiln &&
      (has_comment("configopts") || has_comment("buildopts") || has_comment("testopts") ||
       has_comment("installopts")))
    all.push_back({"a comment among options", 2, Stage::configure, "now ends with its line"});
  return all;
}

// One task does all the steps of a part, at `stage`.
void add_revisions_of_part(const Recipe& whole, const Recipe& part, Stage stage, std::vector<Input>& items) {
  if (part.kind == nullptr) return;
  std::vector<Input> own;
  add_revisions(part.kind->revisions, own);
  add_revisions(revisions_of_dialect(part), own);
  if (part.toolchain_options.stated != whole.toolchain_options.stated)
    add_revisions({{"a part's own `toolchainopts`", 2, Stage::configure, "now reach its compilers"}}, own);
  for (Input& input : own) {
    input.part = part.name;
    if (input.stage != Stage::test && input.stage < Stage::environment) input.stage = stage;
  }
  append(items, own);
}

void add_flags(const Recipe& recipe, const BuildChoices& choices, std::vector<Input>& items) {
  const auto add = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) items.push_back({InputKind::flag, "", name, value});
  };
  const Easyblock block = easyblock_for(recipe);
  const CpuTarget cpu = cpu_target(recipe.toolchain_request(), choices.optarch);
  add("the architecture", recipe.architecture);
  add("--optarch", cpu.native ? fmt::format("{} on {}", cpu.flags, choices.microarchitecture) : cpu.flags);
  // kiln does not know the flags of a toolchain that only EasyBuild has.
  if (!recipe.toolchain.is_system() && !toolchain_kind(recipe.toolchain).compiler &&
      recipe.names_system_compilers)
    add("--optarch", choices.optarch.empty() ? "native on " + choices.microarchitecture : choices.optarch);
  add("RPATH", choices.uses_rpath(recipe) ? "on" : "");
  if (block.compiles_for_gpus || (recipe.kind == nullptr && recipe.depends_on("CUDA")))
    add(kCapabilitiesInput, join(choices.capabilities_for(recipe), ","));
  if (block.needs_python && !recipe.depends_on("Python")) add(kPythonInput, choices.python);
  add(kToolPathInput, choices.tool_path);
  for (const auto& [name, value] : choices.variables)
    items.push_back({InputKind::variable, "", name, sha256_of_text(value)});
}

}  // namespace

void to_json(Json& json, const Input& input) {
  json = {{"kind", input.kind},
          {"part", input.part},
          {"name", input.name},
          {"value", input.value},
          {"stage", input.stage}};
  if (!input.note.empty()) json["note"] = input.note;
}

void from_json(const Json& json, Input& input) {
  input = {json.at("kind"),  json.at("part"),  json.at("name"),
           json.at("value"), json.at("stage"), json.value("note", "")};
}

void to_json(Json& json, const Inputs& value) {
  json = {{"algorithm", value.algorithm}, {"items", value.items}};
}

void from_json(const Json& json, Inputs& value) {
  value.algorithm = json.value("algorithm", kFirstAlgorithm);
  read_field(json, "items", value.items);
}

// A recipe's test options are shell text that may change any file. A revision says what it reaches.
bool Input::reaches_dependents() const {
  return stage <= Stage::environment && (kind != InputKind::revision || stage != Stage::test);
}

std::string Inputs::digest() const { return digest_of_items(items, algorithm); }

std::string Inputs::digest_for_dependents() const {
  std::vector<Input> reaching = items;
  std::erase_if(reaching, [](const Input& input) { return !input.reaches_dependents(); });
  return digest_of_items(reaching, algorithm);
}

const Input* Inputs::find(InputKind kind, const std::string& part, const std::string& name) const {
  const auto found = std::find_if(items.begin(), items.end(), [&](const Input& one) {
    return one.kind == kind && one.name == name && one.part == part;
  });
  return found == items.end() ? nullptr : &*found;
}

std::string Inputs::value_of(InputKind kind, const std::string& part, const std::string& name) const {
  const Input* found = find(kind, part, name);
  return found == nullptr ? "" : found->value;
}

BuildChoices BuildChoices::with(const Overrides& own) const {
  BuildChoices changed = *this;
  changed.optarch = own.optarch.value_or(optarch);
  changed.disable_rpath = own.disable_rpath.value_or(disable_rpath);
  if (!own.cuda_compute_capabilities.empty())
    changed.cuda_compute_capabilities = own.cuda_compute_capabilities;
  return changed;
}

Strings BuildChoices::capabilities_for(const Recipe& recipe) const {
  if (!cuda_compute_capabilities.empty()) return cuda_compute_capabilities;
  return recipe.cuda_compute_capabilities.empty() ? node_capabilities : recipe.cuda_compute_capabilities;
}

Inputs own_inputs_of(const Recipe& recipe, const BuildChoices& choices, const ContentOf& content_of) {
  std::vector<Input> items = stated_keys_of(recipe);
  add_files(recipe, "", Stage::sources, Stage::patches, content_of, items);
  add_flags(recipe, choices, items);
  const BuiltInRevisions& built_in = recipe.easyblocks->built_in_revisions();
  if (recipe.kind != nullptr) add_revisions(recipe.kind->revisions, items);
  add_revisions(revisions_of_dialect(recipe), items);
  if (recipe.toolchain_request().sets_flags()) add_revisions(built_in.toolchain_tables, items);
  if (choices.uses_rpath(recipe)) add_revisions(built_in.rpath_wrapper, items);
  for_each_part(recipe, {}, [&](const Recipe& part, std::size_t /*position*/, Stage stage) {
    add_files(part, part.name, stage, stage, content_of, items);
    add_revisions_of_part(recipe, part, stage, items);
  });
  return {std::move(items)};
}

std::string InputChange::describe() const {
  const std::string whose = input.part.empty() ? "" : " of " + input.part;
  switch (input.kind) {
    case InputKind::file:
      return fmt::format("{}{}{}", before.empty() || input.value.empty() ? "" : "the content of ", input.name,
                         whose);
    case InputKind::flag:
      return fmt::format("{} (was {}, is {})", input.name, before.empty() ? "none" : before,
                         input.value.empty() ? "none" : input.value);
    case InputKind::variable:
      return "$" + input.name;
    case InputKind::dependency:
      return input.name + (before.empty()        ? " (new)"
                           : input.value.empty() ? " (gone)"
                                                 : " (built again from other inputs)");
    case InputKind::revision:
      return input.value.empty() ? input.name + " (which this kiln does not have)"
                                 : fmt::format("revision {} ({})", input.value, input.note);
    default:
      return input.name + whose;
  }
}

std::vector<InputChange> changes_between(const Inputs& before, const Inputs& now) {
  // One name may stand twice, as when a bundle installs two versions of an extension.
  std::map<std::string, InputChange> all;
  const auto entry_for = [&](const Input& input) -> InputChange& {
    InputChange& entry =
        all.try_emplace(identity_of(input),
                        InputChange{{input.kind, input.part, input.name, "", input.stage, input.note}})
            .first->second;
    entry.input.stage = std::min(entry.input.stage, input.stage);
    return entry;
  };
  for (const auto& input : before.items) entry_for(input).before += input.value;
  for (const auto& input : now.items) entry_for(input).input.value += input.value;
  std::vector<InputChange> changes;
  for (auto& [identity, change] : all) {
    if (change.before != change.input.value) changes.push_back(std::move(change));
  }
  return changes;
}

std::string describe(const std::vector<InputChange>& changes) {
  Strings texts;
  for (const auto& change : changes) add_once(texts, change.describe());
  return first_few(texts, 5);
}

}  // namespace kiln::recipes
