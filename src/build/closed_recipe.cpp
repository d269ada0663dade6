#include "build/closed_recipe.hpp"

#include "base/installation.hpp"
#include "base/sha256.hpp"
#include "build/source/origin.hpp"
#include "build/step/closed_folders.hpp"
#include "build/step/disk.hpp"
#include "recipes/recipe/easyblock_set.hpp"
#include "recipes/recipe/parts.hpp"
#include "store/clean.hpp"
#include "store/kept_files.hpp"

namespace kiln::build {
namespace {

// The recipe may name other files by now.
std::vector<fs::path> sources_of_earlier_install(const ModuleJob& job) {
  const recipes::Inputs inputs = store::load_inputs(job.tree()).value_or(recipes::Inputs{});
  const std::string& name = job.recipe.name;
  std::vector<fs::path> files = list_tree(job.session.store.sources[0] / recipes::letter_folder(name) / name);
  std::erase_if(files, [&](const fs::path& file) {
    return std::ranges::none_of(inputs.items, [&](const recipes::Input& input) {
      return input.kind == recipes::InputKind::file && fs::path(input.name).filename() == file.filename() &&
             sha256_of_file(file).value_or("") == input.value;
    });
  });
  return files;
}

std::vector<fs::path> leftovers_and_downloads(const ModuleJob& job) {
  const store::Store& store = job.session.store;
  std::vector<fs::path> paths = store::leftovers_of(store, job.planned.module);
  const fs::path unknown = store.beside_tree(job.planned.module, "unknown-*");
  append(paths, glob_paths(unknown.parent_path(), unknown.filename()));
  std::vector<fs::path> copies = sources_of_earlier_install(job);
  const Fetcher fetcher(job.recipe, store, job.session.options);
  for (const recipes::Source* source : fetcher.needs()) append(copies, fetcher.local_copies(*source));
  for (const auto& copy : copies) {
    // Elsewhere, a file with no note is the user's own.
    if (is_within(copy, store.sources[0]) && !fs::is_symlink(copy) && is_file(copy) &&
        (is_within(copy, store.prefix / "sources") || path_exists(note_of(copy))))
      paths.push_back(copy);
  }
  return paths;
}

bool quotes(const Value& keys, const Value& constant) {
  return (!constant.text.empty() && contains(keys.text, constant.text.substr(0, constant.text.find("%(")))) ||
         std::ranges::any_of(keys.items, [&](const Value& key) { return quotes(key, constant); }) ||
         (keys.items.empty() &&
          std::ranges::any_of(constant.items, [&](const Value& item) { return quotes(keys, item); }));
}

}  // namespace

bool has_closed_file(const recipes::Recipe& recipe, const store::Store& store) {
  static const fs::path shipped = data_path("recipes");
  std::map<std::string, bool> known;
  const auto is_closed = [&](const std::string& file) {
    const auto [entry, added] = known.try_emplace(file);
    if (added) entry->second = !is_within(file, shipped) && store::is_closed_to_readers(store, file);
    return entry->second;
  };
  const auto is_from_closed = [&](const Value& value) {
    return value.where.file && is_closed(*value.where.file);
  };
  if (is_closed(recipe.file)) return true;
  for (const recipes::Recipe* one : recipes::with_its_parts(recipe)) {
    for (const recipes::RuleEdit& edit : one->edits) {
      if (is_from_closed(edit.value)) return true;
    }
    if (std::ranges::any_of(one->policy.templates, is_from_closed) ||
        (one->kind != nullptr && std::ranges::any_of(one->kind->defaults.items, is_from_closed)))
      return true;
  }
  const recipes::Constants& constants = recipe.easyblocks->constants();
  return std::ranges::any_of(constants.names(), [&](const std::string& name) {
    const Value& constant = *constants.find(name);
    return is_from_closed(constant) && quotes(recipe.document, constant);
  });
}

bool is_for_its_builder(const Session& session, const recipes::Recipe& recipe) {
  if (!recipe.group.empty()) return false;
  const Fetcher fetcher(recipe, session.store, session.options);
  return has_closed_file(recipe, session.store) ||
         std::ranges::any_of(fetcher.needs(),
                             [&](const recipes::Source* source) { return fetcher.is_closed(*source); });
}

Result<> close_logs(const Session& session, const recipes::PlannedModule& planned) {
  const recipes::Recipe& recipe = *planned.recipe;
  if (recipe.group.empty() && !is_for_its_builder(session, recipe)) return {};
  const fs::path logs = session.options.log_dir / planned.module;
  KILN_TRY(make_dirs(logs));
  if (const Result<gid_t> group = store::group_named(recipe.group)) return close_to_others(logs, *group);
  std::error_code not_ours;
  fs::permissions(logs, fs::perms(0077), fs::perm_options::remove, not_ours);
  return {};
}

void close_earlier_traces(ModuleJob& job, gid_t group) {
  const store::Store& store = job.session.store;
  Strings still_open;
  const auto close = [&](const fs::path& path, fs::perms taken) {
    std::error_code not_ours;
    if (closed_for(path) == group) return;
    fs::permissions(path, taken, fs::perm_options::remove, not_ours);
    if (!close_to_others(path, group)) still_open.push_back(path);
  };
  // The right to write is for the store's admins.
  const fs::perms write = store.sharing.group == group ? fs::perms::none : fs::perms::group_write;
  for (const auto& path : leftovers_and_downloads(job)) close(path, write);
  // A run's reports quote its logs. One that also built another group's software is for neither.
  const fs::path runs = store.state() / "runs";
  for (const auto& run : list_dir(runs)) {
    if (const fs::path logs = run / job.planned.module;
        run == job.session.options.log_dir || !is_dir(logs) || closed_for(logs) == group)
      continue;
    close(run, closed_within(run, runs) ? fs::perms::group_all : write);
  }
  if (!still_open.empty())
    job.runner.warn({"earlier builds of " + job.planned.module, probes::Status::warning,
                     "files that only " + job.recipe.group + " can read", first_few(still_open, 5),
                     "have their owner close or delete them"});
}

}  // namespace kiln::build
