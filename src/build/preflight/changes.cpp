#include "build/preflight/changes.hpp"

#include "base/sha256.hpp"
#include "build/preflight/work.hpp"
#include "build/source/fetch.hpp"
#include "probes/cpu.hpp"

namespace kiln::build {
namespace {

// As it was computed for an install that has no Inputs.
std::string files_digest(const recipes::Recipe& recipe) {
  std::vector<recipes::Source> files = recipe.sources;
  for (const auto& patch : recipe.patches) files.push_back(patch.file);
  std::string all;
  for (const auto& file : files) {
    if (file.folder.empty() && file.checksums.empty())
      all += sha256_of_file(recipe.file.parent_path() / file.filename).value_or("");
    for (const auto& [name, fingerprint] :
         file.folder.empty() ? store::Manifest{} : store::manifest_of(file.folder)) {
      if (!name.starts_with(".git/")) all += name + fingerprint;
    }
  }
  return sha256_of_text(all);
}

// A run that is silent on one of these does not ask for a change in it. A site file says all that it wants,
// but this node may not have told its GPUs or its Python.
bool was_not_asked(const recipes::InputChange& change, const BuildOptions& options) {
  const recipes::Input& input = change.input;
  if (!options.site_file.empty())
    return input.value.empty() &&
           (input.name == recipes::kCapabilitiesInput || input.name == recipes::kPythonInput);
  return input.value.empty() &&
         (input.kind == recipes::InputKind::variable || has(recipes::kOptionalFlags, input.name));
}

// EasyBuild may have built it before kiln had its easyblock. Then only what the recipe itself says can have
// changed. Its parts and crates follow from its keys, and kiln's revisions have not touched it.
void drop_what_the_easyblock_added(const std::vector<recipes::InputChange>& stated,
                                   std::vector<recipes::InputChange>& changes) {
  std::erase_if(changes, [&](const recipes::InputChange& change) {
    const recipes::Input& input = change.input;
    if (input.kind == recipes::InputKind::revision) return true;
    if (input.kind == recipes::InputKind::file) return change.before.empty() || input.value.empty();
    const auto is_it = [&](const recipes::InputChange& one) {
      return one.input.part.empty() && one.input.name == input.name;
    };
    return input.kind == recipes::InputKind::key &&
           (!input.part.empty() || std::none_of(stated.begin(), stated.end(), is_it));
  });
}

class OutdatedSearch {
 public:
  OutdatedSearch(const recipes::Plan& plan, const store::Store& store, const BuildOptions& options,
                 const recipes::BuildChoices& choices, const OutdatedQuery& query)
      : store_(store), options_(options), choices_(choices), query_(query), to_be_(store, plan) {}

  void visit(const recipes::PlannedModule& planned) {
    if (query_.current.contains(planned.module) || planned.foreign) return;
    if (planned.recipe && store_.has_tree(planned.module)) {
      if (Outdated entry = judge(planned); !entry.reasons.empty()) found.push_back(std::move(entry));
    } else if (planned.recipe && !planned.installed) {
      const Fetcher fetcher(*planned.recipe, store_, options_);
      const recipes::Inputs none;
      const recipes::Inputs own =
          recipes::own_inputs_of(*planned.recipe, choices_.with(planned.own), fetcher.contents_since(none));
      to_be_.expect(planned.module, to_be_.complete(own, *planned.recipe, planned.all_dependencies()),
                    planned.dependencies);
      to_come_.insert(planned.module);
    }
    to_be_.look_at(planned.module);
  }

  std::vector<Outdated> found;

 private:
  Outdated judge(const recipes::PlannedModule& planned) {
    Outdated entry{planned.module};
    const auto record = store::load_record(store_.tree(planned.module));
    bool spreads = true;
    if (!record) {
      entry.reasons = {"its record cannot be read"};
    } else if (record->inputs.empty()) {
      if (recipe_has_changed(*planned.recipe, *record)) entry.reasons = {"its recipe has changed"};
    } else if (const auto changes = changes_since_install(planned, *record, store_, options_,
                                                          choices_.with(planned.own), to_be_)) {
      recipes::Stage first = recipes::Stage::description;
      spreads = false;
      for (const recipes::InputChange& change : *changes) {
        const std::string reason = reason_for(change, planned);
        if (reason.empty()) continue;
        add_once(entry.reasons, reason);
        spreads = spreads || change.input.reaches_dependents();
        first = std::min(first, change.input.stage);
      }
      if (first >= recipes::Stage::environment && record->foreign_module.empty())
        entry.redo = recipes::Redo::module;
    } else {
      entry.reasons = {"its Inputs cannot be read"};
    }
    if (!entry.reasons.empty() && spreads) {
      to_be_.expect_change(planned.module, planned.dependencies);
      spreading_.insert(planned.module);
    }
    return entry;
  }

  std::string reason_for(const recipes::InputChange& change, const recipes::PlannedModule& planned) const {
    const recipes::Input& input = change.input;
    if (input.kind == recipes::InputKind::flag && has(query_.flags_to_ignore, input.name)) return "";
    const bool stays = !change.before.empty() && !input.value.empty();
    if (input.kind == recipes::InputKind::dependency && stays) {
      if (spreading_.contains(input.name)) return input.name + " is outdated";
      const bool is_gone = !store_.has_tree(input.name) && !store_.is_on_site(input.name) &&
                           !store_.has_foreign(input.name) && !to_come_.contains(input.name);
      if (is_gone) return has(planned.dependencies, input.name) ? input.name + " is not installed" : "";
    }
    if (input.kind == recipes::InputKind::revision)
      return input.value.empty() ? "it was built with " + change.describe() : input.note;
    if (input.kind == recipes::InputKind::dependency || input.kind == recipes::InputKind::flag)
      return change.describe();
    const bool is_a_part = input.kind == recipes::InputKind::key && input.name == "keys";
    return (is_a_part ? input.part : change.describe()) + (stays                   ? " has changed"
                                                           : change.before.empty() ? " is new"
                                                                                   : " is gone");
  }

  const store::Store& store_;
  const BuildOptions& options_;
  const recipes::BuildChoices& choices_;
  const OutdatedQuery& query_;
  store::InstalledInputs to_be_;
  std::set<std::string> spreading_;  // outdated in a way that reaches their dependents
  std::set<std::string> to_come_;
};

}  // namespace

bool recipe_has_changed(const recipes::Recipe& recipe, const store::InstallRecord& record) {
  return record.recipe_digest != recipes::document_digest(recipe.document) ||
         (!record.files_digest.empty() && record.files_digest != files_digest(recipe));
}

Result<std::vector<recipes::InputChange>> changes_since_install(
    const recipes::PlannedModule& planned, const store::InstallRecord& record, const store::Store& store,
    const BuildOptions& options, recipes::BuildChoices choices, store::InstalledInputs& installed) {
  const recipes::Recipe& recipe = *planned.recipe;
  const recipes::Inputs before = KILN_TRY(store::load_inputs(store.tree(planned.module)));
  if (before.algorithm > recipes::kInputsAlgorithm) return fail("a newer kiln built it");
  if (!options.python_named && options.site_file.empty()) choices.python.clear();
  // What was compiled for an older node serves this one too.
  if (probes::descends_from(choices.microarchitecture, record.microarchitecture))
    choices.microarchitecture = record.microarchitecture;
  const Fetcher fetcher(recipe, store, options);
  const auto changes_of = [&](const recipes::Recipe& read) {
    const recipes::Inputs own = recipes::own_inputs_of(read, choices, fetcher.contents_since(before));
    return recipes::changes_between(before,
                                    installed.complete(own, read, planned.all_dependencies(), before));
  };
  std::vector<recipes::InputChange> changes = changes_of(recipe);
  if (!record.foreign_module.empty() && !changes.empty())
    drop_what_the_easyblock_added(
        changes_of(recipes::reread(recipe, *recipe.easyblocks, recipes::EasyblockRules::left_out)), changes);
  std::erase_if(changes, [&](const recipes::InputChange& change) { return was_not_asked(change, options); });
  return changes;
}

std::vector<Outdated> outdated_in(const recipes::Plan& plan, const store::Store& store,
                                  const BuildOptions& options, const recipes::BuildChoices& choices,
                                  const OutdatedQuery& query) {
  OutdatedSearch search(plan, store, options, choices, query);
  for (const auto& planned : plan) search.visit(planned);
  return std::move(search.found);
}

}  // namespace kiln::build
