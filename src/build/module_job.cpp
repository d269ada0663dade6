#include "build/module_job.hpp"

#include "base/installation.hpp"
#include "base/json.hpp"
#include "base/yaml.hpp"
#include "preflight/work.hpp"
#include "recipe/parts.hpp"
#include "step/environment.hpp"
#include "store/installed_inputs.hpp"

namespace kiln {

ModuleJob::ModuleJob(const Session& session, const PlanStep& step, ModuleResult& result)
    : session(session),
      step(step),
      recipe(*step.recipe),
      recipe_text(read_file(recipe.file).value_or("")),
      block(easyblock_for(recipe)),
      handed_over(!reasons_for_handover(step, session.store).empty()),
      runner(session, result) {}

Result<> ModuleJob::obtain_files() {
  const Fetcher fetcher(recipe, session.store, session.options);
  for (const Source* source : fetcher.needs_before_building(handed_over)) {
    if (const Obtained* known = files.find(*source); known != nullptr && known->is_unchanged()) continue;
    auto file = fetcher.obtain(*source, [&](const std::string& line) { runner.log(line); });
    if (!file && handed_over && !session.options.offline) continue;  // EasyBuild knows more servers
    if (!file) return runner.failed(file.error());
    files.add(*source, *std::move(file));
  }
  return {};
}

Inputs ModuleJob::inputs(const Inputs& earlier) const {
  const Fetcher fetcher(recipe, session.store, session.options);
  const ContentOf on_disk = fetcher.contents_since(earlier);
  const auto content_of = [&](const std::string& part, const Source& source) {
    const Obtained* file = files.find(source);
    return file == nullptr || file->sha256.empty() ? on_disk(part, source) : file->sha256;
  };
  InstalledInputs installed(session.store, step.recipes);
  Inputs now = installed.complete(own_inputs_of(recipe, session.targets, content_of), recipe,
                                  step.all_dependencies(), earlier);
  installed.note_installs(now);
  return now;
}

Result<Context> ModuleJob::first_context(Environment environment) const {
  const fs::path dir = recipe.builds_in_tree ? tree() : build_dir();
  Context context{.recipe = recipe,
                  .install_dir = tree(),
                  .build_dir = dir,
                  .source_dir = dir,
                  .start_dir = dir,
                  .environment = std::move(environment)};
  KILN_TRY(set_up_context(context, session, step, block));
  return context;
}

Result<StringMap> ModuleJob::provenance(const Inputs& inputs) const {
  constexpr Bytes kLargestKept = 64 * kMiB;  // of a larger one, the checksum must do
  StringMap kept{{kInputsFile, document_text(inputs)},
                 {"resolved.yaml", yaml_text(recipe.document)},
                 {"recipe" / recipe.file.filename(), recipe_text}};
  const Fetcher fetcher(recipe, session.store, session.options);
  std::vector<const Recipe*> all = parts_of(recipe).in_order();
  all.push_back(&recipe);
  for (const Recipe* one : all) {
    for (const Patch* patch : one->all_patches()) {
      // EasyBuild finds its patches by itself.
      const std::vector<fs::path> copies = files.find(patch->file) == nullptr
                                               ? fetcher.local_copies(patch->file)
                                               : std::vector{KILN_TRY(files.path_of(patch->file))};
      const fs::path name = patch->file.filename;
      if (!copies.empty() && static_cast<Bytes>(fs::file_size(copies[0])) <= kLargestKept)
        kept["recipe" / (stays_inside(name) ? name : name.filename())] = KILN_TRY(read_file(copies[0]));
    }
  }
  return kept;
}

bool ModuleJob::is_hidden() const {
  return recipe.hidden.value_or(step.hidden || session.store.name_to_load(step.module) != step.module);
}

InstallRecord ModuleJob::new_record(const Inputs& inputs) const {
  const bool known = !inputs.items.empty();
  return {.module = step.module,
          .installed_at = timestamp_now(),
          .kiln_version = kiln_version(),
          .host = session.facts.host,
          .microarchitecture = session.facts.cpu.microarchitecture,
          .recipe_file = recipe.file,
          .recipe_digest = document_digest(recipe.document),
          .inputs = known ? inputs.digest() : "",
          .inputs_for_dependents = known ? inputs.digest_for_dependents() : "",
          .inputs_algorithm = inputs.algorithm,
          .install_dir = tree(),
          .optarch = recipe.toolchain.is_system() && !recipe.toolchain_request().sets_flags()
                         ? ""
                         : session.targets.optarch,
          .build_dependencies = step.build_dependencies,
          .cuda_compute_capabilities = session.targets.capabilities_for(recipe),
          .module_class = recipe.modulefile.class_folder,
          .hidden = is_hidden(),
          .place = step.place,
          .spec = {.name = recipe.name, .version = recipe.version, .dependencies = step.dependencies}};
}

}  // namespace kiln
