#include "site/site_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "base/json.hpp"

namespace kiln::site {
namespace {

std::string how_locked_differs(const build::PlannedInputs& locked, const build::PlannedInputs& now,
                               const build::InputsDigests& digests_now) {
  if (locked.digests.own.empty() != digests_now.own.empty())
    return "kiln builds it on one of the two machines, and the other has it from elsewhere";
  for (const auto& [name, reason] : now.revisions) {
    if (!locked.revisions.contains(name)) return reason;
  }
  for (const auto& entry : locked.revisions) {
    if (!now.revisions.contains(entry.first))
      return "it needs " + entry.first + ", which this kiln does not have";
  }
  recipes::Inputs before;
  recipes::Inputs after;
  for (const auto& [planned, inputs] : {std::pair{&locked, &before}, {&now, &after}}) {
    for (const auto& [name, value] : planned->flags)
      inputs->items.push_back({recipes::InputKind::flag, "", name, value});
    for (const auto& [name, value] : planned->loose_files)
      inputs->items.push_back({recipes::InputKind::file, "", name, value});
  }
  if (const auto changes = recipes::changes_between(before, after); !changes.empty())
    return "it differs in " + recipes::describe(changes);
  return locked.digests.own == digests_now.own ? "a dependency differs"
                                               : "its recipe, rules or easyblock differ";
}

Json json_of_tree(const std::string& target, const LockedTree& tree) {
  Json modules = Json::array();
  for (const auto& [module, planned] : tree.modules) {
    Json& entry = modules.emplace_back(
        Json{{"module", module}, {"inputs", planned.digests.whole}, {"own_inputs", planned.digests.own}});
    if (!planned.flags.empty()) entry["flags"] = planned.flags;
    if (!planned.loose_files.empty()) entry["files"] = planned.loose_files;
    if (!planned.revisions.empty()) entry["revisions"] = planned.revisions;
  }
  return {{"target", target},
          {"algorithm", tree.algorithm},
          {"versions", tree.versions},
          {"modules", std::move(modules)}};
}

}  // namespace

std::map<std::string, StringMap> LockedTree::loose_files() const {
  std::map<std::string, StringMap> files;
  for (const auto& [module, planned] : modules) {
    if (!planned.loose_files.empty()) files[module] = planned.loose_files;
  }
  return files;
}

Strings LockedTree::differences_to(const LockedTree& now) const {
  Strings lines;
  for (const auto& [module, planned] : now.modules) {
    const auto locked = modules.find(module);
    if (locked == modules.end()) {
      lines.push_back(module + ": it is not in the lock");
      continue;
    }
    const build::InputsDigests digests =
        algorithm == now.algorithm ? planned.digests : planned.first_digests();
    if (locked->second.digests.whole != digests.whole)
      lines.push_back(module + ": " + how_locked_differs(locked->second, planned, digests));
  }
  for (const auto& entry : modules) {
    if (!now.modules.contains(entry.first)) lines.push_back(entry.first + ": it is only in the lock");
  }
  return lines;
}

Result<SiteLock> read_site_lock(const fs::path& file) {
  const auto json = read_json_document(file);
  if (!json && is_newer_document(file)) return tl::unexpected(json.error());
  const auto damaged = [](const std::string& why) {
    return fail("{}\ntake it from version control again, or delete it to start a new one", why);
  };
  if (!json) return damaged(json.error().message);
  SiteLock lock;
  try {
    for (const Json& stored : json->at("trees")) {
      LockedTree& tree = lock[stored.at("target")];
      tree.algorithm = stored.value("algorithm", recipes::kFirstAlgorithm);
      if (tree.algorithm > recipes::kInputsAlgorithm) return fail("{}: a newer kiln wrote it", file.string());
      stored.at("versions").get_to(tree.versions);
      for (const Json& entry : stored.at("modules")) {
        build::PlannedInputs& planned = tree.modules[entry.at("module")];
        planned.digests = {entry.at("inputs"), entry.at("own_inputs")};
        read_field(entry, "revisions", planned.revisions);
        read_field(entry, "flags", planned.flags);
        read_field(entry, "files", planned.loose_files);
      }
    }
  } catch (const Json::exception& error) {
    return damaged(fmt::format("{}: not what kiln wrote: {}", file.string(), error.what()));
  }
  return lock;
}

Result<> update_site_lock(const fs::path& file, const std::string& target, const LockedTree& tree,
                          const Strings& targets) {
  // Nodes of different targets may sync at once. Where a folder cannot be locked, the next sync mends a loss.
  const Fd folder = KILN_TRY(open_file(file.parent_path(), O_RDONLY));
  flock(folder.get(), LOCK_EX);
  SiteLock lock = path_exists(file) ? KILN_TRY(read_site_lock(file)) : SiteLock{};
  lock[target] = tree;
  Json trees = Json::array();
  for (const auto& [name, each] : lock) {
    if (has(targets, name)) trees.push_back(json_of_tree(name, each));
  }
  const std::string text = document_text({{"trees", std::move(trees)}});
  return read_file(file).value_or("") == text ? Result<>() : write_user_file(file, text);
}

}  // namespace kiln::site
