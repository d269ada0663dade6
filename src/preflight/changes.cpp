#include "preflight/changes.hpp"

#include "base/sha256.hpp"
#include "preflight/work.hpp"
#include "probes/cpu.hpp"
#include "source/fetch.hpp"

namespace kiln {
namespace {

// As it was computed for an install that has no Inputs.
std::string files_digest(const Recipe& recipe) {
  std::vector<Source> files = recipe.sources;
  for (const auto& patch : recipe.patches) files.push_back(patch.file);
  std::string all;
  for (const auto& file : files) {
    if (file.folder.empty() && file.checksums.empty())
      all += sha256_of_file(recipe.file.parent_path() / file.filename).value_or("");
    for (const auto& [name, fingerprint] : file.folder.empty() ? Manifest{} : manifest_of(file.folder)) {
      if (!name.starts_with(".git/")) all += name + fingerprint;
    }
  }
  return sha256_of_text(all);
}

// A run that is silent on one of these does not ask for a change in it.
bool was_not_asked(const InputChange& change) {
  return change.input.value.empty() &&
         (change.input.kind == InputKind::variable || has(kOptionalFlags, change.input.name));
}

// EasyBuild may have built it before kiln had its easyblock. Then only what the recipe itself says can have
// changed. Its parts and crates follow from its keys, and kiln's revisions have not touched it.
void drop_what_the_easyblock_added(const std::vector<InputChange>& stated,
                                   std::vector<InputChange>& changes) {
  std::erase_if(changes, [&](const InputChange& change) {
    const Input& input = change.input;
    if (input.kind == InputKind::revision) return true;
    if (input.kind == InputKind::file) return change.before.empty() || input.value.empty();
    const auto is_it = [&](const InputChange& one) {
      return one.input.part.empty() && one.input.name == input.name;
    };
    return input.kind == InputKind::key &&
           (!input.part.empty() || std::none_of(stated.begin(), stated.end(), is_it));
  });
}

class OutdatedSearch {
 public:
  OutdatedSearch(const Plan& plan, const Store& store, const BuildOptions& options, const Targets& targets,
                 const OutdatedQuery& query)
      : store_(store), options_(options), targets_(targets), query_(query), to_be_(store, plan) {}

  void visit(const PlanStep& step) {
    if (query_.current.contains(step.module) || step.foreign) return;
    if (step.recipe && store_.has_tree(step.module)) {
      if (Outdated entry = judge(step); !entry.reasons.empty()) found.push_back(std::move(entry));
    } else if (step.recipe && !step.installed) {
      const Fetcher fetcher(*step.recipe, store_, options_);
      const Inputs none;
      const Inputs own = own_inputs_of(*step.recipe, targets_.with(step.own), fetcher.contents_since(none));
      to_be_.expect(step.module, to_be_.complete(own, *step.recipe, step.all_dependencies()),
                    step.dependencies);
      to_come_.insert(step.module);
    }
    to_be_.look_at(step.module);
  }

  std::vector<Outdated> found;

 private:
  Outdated judge(const PlanStep& step) {
    Outdated entry{step.module};
    const auto record = load_record(store_.tree(step.module));
    bool spreads = true;
    if (!record) {
      entry.reasons = {"its record cannot be read"};
    } else if (record->inputs.empty()) {
      if (recipe_has_changed(*step.recipe, *record)) entry.reasons = {"its recipe has changed"};
    } else if (const auto changes =
                   changes_since_install(step, *record, store_, options_, targets_.with(step.own), to_be_)) {
      Stage first = Stage::description;
      spreads = false;
      for (const InputChange& change : *changes) {
        const std::string reason = reason_for(change, step);
        if (reason.empty()) continue;
        add_once(entry.reasons, reason);
        spreads = spreads || change.input.reaches_dependents();
        first = std::min(first, change.input.stage);
      }
      if (first >= Stage::environment && record->foreign_module.empty()) entry.redo = Redo::module;
    } else {
      entry.reasons = {"its Inputs cannot be read"};
    }
    if (!entry.reasons.empty() && spreads) {
      to_be_.expect_change(step.module, step.dependencies);
      spreading_.insert(step.module);
    }
    return entry;
  }

  std::string reason_for(const InputChange& change, const PlanStep& step) const {
    const Input& input = change.input;
    if (input.kind == InputKind::flag && has(query_.flags_to_ignore, input.name)) return "";
    const bool stays = !change.before.empty() && !input.value.empty();
    if (input.kind == InputKind::dependency && stays) {
      if (spreading_.contains(input.name)) return input.name + " is outdated";
      const bool is_gone = !store_.has_tree(input.name) && !store_.is_on_site(input.name) &&
                           !store_.has_foreign(input.name) && !to_come_.contains(input.name);
      if (is_gone) return has(step.dependencies, input.name) ? input.name + " is not installed" : "";
    }
    if (input.kind == InputKind::revision)
      return input.value.empty() ? "it was built with " + change.describe() : input.note;
    if (input.kind == InputKind::dependency || input.kind == InputKind::flag) return change.describe();
    const bool is_a_part = input.kind == InputKind::key && !input.part.empty();
    return (is_a_part ? input.part : change.describe()) + (stays                   ? " has changed"
                                                           : change.before.empty() ? " is new"
                                                                                   : " is gone");
  }

  const Store& store_;
  const BuildOptions& options_;
  const Targets& targets_;
  const OutdatedQuery& query_;
  InstalledInputs to_be_;
  std::set<std::string> spreading_;  // outdated in a way that reaches their dependents
  std::set<std::string> to_come_;
};

}  // namespace

bool recipe_has_changed(const Recipe& recipe, const InstallRecord& record) {
  return record.recipe_digest != document_digest(recipe.document) ||
         (!record.files_digest.empty() && record.files_digest != files_digest(recipe));
}

Result<std::vector<InputChange>> changes_since_install(const PlanStep& step, const InstallRecord& record,
                                                       const Store& store, const BuildOptions& options,
                                                       Targets targets, InstalledInputs& installed) {
  const Recipe& recipe = *step.recipe;
  const Inputs before = KILN_TRY(load_inputs(store.tree(step.module)));
  if (before.algorithm > kInputsAlgorithm) return fail("a newer kiln built it");
  if (!options.python_named) targets.python.clear();
  // What was compiled for an older node serves this one too.
  if (descends_from(targets.microarchitecture, record.microarchitecture))
    targets.microarchitecture = record.microarchitecture;
  const Fetcher fetcher(recipe, store, options);
  const auto changes_of = [&](const Recipe& read) {
    const Inputs own = own_inputs_of(read, targets, fetcher.contents_since(before));
    return changes_between(before, installed.complete(own, read, step.all_dependencies(), before));
  };
  std::vector<InputChange> changes = changes_of(recipe);
  if (!record.foreign_module.empty() && !changes.empty())
    drop_what_the_easyblock_added(changes_of(reread(recipe, *recipe.catalogue, EasyblockRules::left_out)),
                                  changes);
  std::erase_if(changes, was_not_asked);
  return changes;
}

std::vector<Outdated> outdated_in(const Plan& plan, const Store& store, const BuildOptions& options,
                                  const Targets& targets, const OutdatedQuery& query) {
  OutdatedSearch search(plan, store, options, targets, query);
  for (const auto& step : plan) search.visit(step);
  return std::move(search.found);
}

}  // namespace kiln
