#include "build/module_job.hpp"

#include "base/installation.hpp"
#include "base/json.hpp"
#include "base/secrets.hpp"
#include "base/yaml.hpp"
#include "build/closed_recipe.hpp"
#include "build/preflight/work.hpp"
#include "build/step/disk.hpp"
#include "build/step/environment.hpp"
#include "recipes/recipe/parts.hpp"
#include "store/built_on.hpp"
#include "store/installed_inputs.hpp"
#include "store/kept_files.hpp"

namespace kiln::build {
namespace {

// What an install keeps of its recipe is as readable as the install. A token may stand in a URL, and by
// itself in the constant that the URL was made from.
class UrlSecrets {
 public:
  explicit UrlSecrets(const recipes::Recipe& recipe) : values_(url_secrets_in(yaml_text(recipe.document))) {
    std::erase_if(values_, [&](const std::string& value) { return contains(recipe.module(), value); });
  }

  std::string mask(std::string text) const {
    for (const auto& value : values_) text = replace_all(std::move(text), value, "***");
    return without_url_secrets(std::move(text));
  }
  Value mask(Value keys) const {
    keys.text = mask(std::move(keys.text));
    for (Value& item : keys.items) item = mask(std::move(item));
    return keys;
  }

 private:
  Strings values_;
};

// The keys that say what an install holds, which audits read, and none that says how it was made.
Value naming_keys_of(Value keys) {
  static const Strings naming = split(
      "name version versionsuffix toolchain easyblock description homepage moduleclass software_license "
      "exts_list exts_defaultclass exts_default_options components default_component_specs crates sources "
      "source_tmpl source_urls filename download_filename git_config");
  if (keys.is_map()) std::erase_if(keys.items, [](const Value& key) { return !has(naming, key.key); });
  for (Value& item : keys.items) item = naming_keys_of(std::move(item));
  return keys;
}

}  // namespace

ModuleJob::ModuleJob(const Session& session, const recipes::PlannedModule& planned,
                     report::ModuleResult& result)
    : session(session),
      planned(planned),
      recipe(*planned.recipe),
      recipe_text(UrlSecrets(recipe).mask(read_file(recipe.file).value_or(""))),
      block(recipes::easyblock_for(recipe)),
      handed_over(!reasons_for_handover(planned, session.store).empty()),
      runner(session, result) {}

Result<> ModuleJob::obtain_files() {
  const Fetcher fetcher(recipe, session.store, session.options);
  for (const recipes::Source* source : fetcher.needs_before_building(handed_over)) {
    if (const Obtained* known = files.find(*source); known != nullptr && known->is_unchanged()) continue;
    auto file = fetcher.obtain(*source, [&](const std::string& line) { runner.log(line); });
    if (!file && handed_over && !session.options.offline) continue;  // EasyBuild knows more servers
    if (!file) return runner.failed(file.error());
    files.add(*source, *std::move(file));
  }
  return {};
}

recipes::Inputs ModuleJob::inputs(const recipes::Inputs& earlier) const {
  const Fetcher fetcher(recipe, session.store, session.options);
  const recipes::ContentOf on_disk = fetcher.contents_since(earlier);
  const auto content_of = [&](const std::string& part, const recipes::Source& source) {
    const Obtained* file = files.find(source);
    return file == nullptr || file->sha256.empty() ? on_disk(part, source) : file->sha256;
  };
  store::InstalledInputs installed(session.store, planned.recipes);
  recipes::Inputs now = installed.complete(recipes::own_inputs_of(recipe, session.choices, content_of),
                                           recipe, planned.all_dependencies(), earlier);
  installed.note_installs(now);
  fetcher.note_origins(now);
  return now;
}

Result<recipes::Context> ModuleJob::first_context(Environment environment) const {
  const fs::path dir = recipe.builds_in_tree ? tree() : build_dir();
  recipes::Context context{.recipe = recipe,
                           .install_dir = tree(),
                           .build_dir = dir,
                           .source_dir = dir,
                           .start_dir = dir,
                           .environment = std::move(environment)};
  KILN_TRY(set_up_context(context, session, planned, block));
  return context;
}

std::string ModuleJob::text_to_keep(const Value& keys) const {
  return yaml_text(
      UrlSecrets(recipe).mask(has_closed_file(recipe, session.store) ? naming_keys_of(keys) : keys));
}

Result<StringMap> ModuleJob::provenance(const recipes::Inputs& inputs) const {
  constexpr Bytes kLargestKept = 64 * kMiB;  // of a larger one, the checksum must do
  const auto place = [&](const fs::path& name, const fs::path& original) {
    return store::kept_name(session.store, "recipe" / name, original);
  };
  StringMap kept{{store::kInputsFile, document_text(inputs)},
                 {"resolved.yaml", text_to_keep(recipe.document)},
                 {place(recipe.file.filename(), recipe.file), recipe_text}};
  const Fetcher fetcher(recipe, session.store, session.options);
  for (const recipes::Recipe* one : recipes::with_its_parts(recipe)) {
    for (const recipes::Patch* patch : one->all_patches()) {
      // EasyBuild finds its patches by itself.
      const std::vector<fs::path> copies = files.find(patch->file) == nullptr
                                               ? fetcher.local_copies(patch->file)
                                               : std::vector{KILN_TRY(files.path_of(patch->file))};
      const fs::path name = patch->file.filename;
      if (!copies.empty() && static_cast<Bytes>(fs::file_size(copies[0])) <= kLargestKept)
        kept[place(stays_inside(name) ? name : name.filename(), copies[0])] = KILN_TRY(read_file(copies[0]));
    }
  }
  return kept;
}

bool ModuleJob::is_hidden() const {
  // Users must find what a site file lists.
  const bool is_listed = planned.requested && !session.options.site_file.empty();
  return recipe.hidden.value_or(planned.hidden ||
                                (!is_listed && session.store.name_to_load(planned.module) != planned.module));
}

store::InstallRecord ModuleJob::new_record(const recipes::Inputs& inputs) const {
  const bool known = !inputs.items.empty();
  return {.module = planned.module,
          .installed_at = timestamp_now(),
          .kiln_version = kiln_version(),
          .host = session.facts.host,
          .microarchitecture = session.facts.cpu.microarchitecture,
          .recipe_file = recipe.file,
          .site_file = session.options.site_file,
          .recipe_digest = recipes::document_digest(recipe.document),
          .inputs = known ? inputs.digest() : "",
          .inputs_for_dependents = known ? inputs.digest_for_dependents() : "",
          .inputs_algorithm = inputs.algorithm,
          .install_dir = tree(),
          .optarch = recipe.toolchain.is_system() && !recipe.toolchain_request().sets_flags()
                         ? ""
                         : session.choices.optarch,
          .build_dependencies = planned.build_dependencies,
          .cuda_compute_capabilities = session.choices.capabilities_for(recipe),
          .module_class = recipe.modulefile.class_folder,
          .hidden = is_hidden(),
          .place = planned.place,
          .spec = {.name = recipe.name, .version = recipe.version, .dependencies = planned.dependencies},
          .built_on = known ? std::optional(store::built_on(session.store, planned.all_dependencies()))
                            : std::nullopt};
}

}  // namespace kiln::build
