#include "store/verify/audience.hpp"

#include <grp.h>
#include <sys/stat.h>

#include "base/yaml.hpp"
#include "store/verify/checks.hpp"

namespace kiln::store {
namespace {

// Whether a class of users, as S_IRWXG or S_IRWXO, cannot enter that folder or read that file.
bool keeps_out(const fs::path& path, mode_t users) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 &&
         (status.st_mode & users & (S_ISDIR(status.st_mode) ? 0111 : 0444)) == 0;
}

// `path`, or a folder above it, whichever keeps those users out. Empty if none does.
fs::path barrier_for(fs::path path, mode_t users) {
  while (path.has_relative_path() && !keeps_out(path, users)) path = path.parent_path();
  return path.has_relative_path() ? path : "";
}

probes::Finding judge_group(const fs::path& tree, const std::string& module) {
  const std::string name = group_of(tree);
  struct stat status {};
  Strings faults;
  if (!name.empty() && stat(tree.c_str(), &status) == 0) {
    const struct group* entry = getgrnam(name.c_str());
    const std::int64_t id = entry != nullptr ? entry->gr_gid : parse_integer(name).value_or(status.st_gid);
    if ((status.st_mode & (S_IROTH | S_IXOTH)) != 0) faults.emplace_back("it is open to everyone");
    if (status.st_gid != id) faults.push_back(fmt::format("it belongs to the group {}", status.st_gid));
  }
  return finding_of("group", "an install that only " + printable(name) + " can read", faults, {}, "it is",
                    "kiln build --module-only " + module + "  # closes it again");
}

probes::Finding judge_reach(const Store& store, const InstallRecord& record, const Strings& loads) {
  constexpr mode_t kAnyone = S_IRWXG | S_IRWXO;
  const fs::path tree = store.tree(record.module);
  // The record has the rights that the build's umask gave. A private store is meant to keep others out.
  const auto is_meant_for = [&](mode_t users) {
    return !keeps_out(record_file(tree), users) && !keeps_out(tree, users) &&
           barrier_for(store.software, users).empty() && !has(record.excused, std::string("."));
  };
  struct {
    Strings faults;
    Strings doubts;
  } open, licensed;
  for (const auto& module : is_meant_for(kAnyone) ? loads : Strings{}) {
    std::vector<fs::path> needed = store.module_files(module);
    needed.push_back(store.tree(module));
    for (const auto& path : needed) {
      if (!path_exists(path)) continue;
      const auto kind_of = [&](const fs::path& closed) {
        return closed == store.tree(module) && !group_of(closed).empty() ? &licensed : &open;
      };
      if (const fs::path closed = barrier_for(path, kAnyone); !closed.empty())
        add_once(kind_of(closed)->faults, printable(closed.native()) + " is for its owner alone");
      if (const fs::path closed = barrier_for(path, S_IRWXO); !closed.empty() && is_meant_for(S_IRWXO))
        add_once(kind_of(closed)->doubts, printable(closed.native()) + " is only for its group");
    }
  }
  const bool may_open = !open.faults.empty() || (licensed.faults.empty() && !open.doubts.empty());
  const auto& [faults, doubts] = may_open ? open : licensed;
  return finding_of("reach", "an install and a module that its users can get to", faults, doubts, "they can",
                    may_open ? "open that with `chmod go+rX`"
                    : faults.empty()
                        ? "its recipe has a `group`, so leave it closed; give this recipe the same one"
                        : "its recipe has a `group`; open it to that alone, with `chmod g+rX`");
}

}  // namespace

std::string group_of(const fs::path& tree) {
  if (const auto kept = read_file(record_file(tree).replace_filename(kGroupFile))) return trim(*kept);
  const Value keys = read_yaml(record_file(tree).replace_filename("resolved.yaml")).value_or(Value());
  const Strings words = keys["group"].as_texts();  // EasyBuild's may have a message too
  return words.empty() ? "" : words[0];
}

probes::Findings judge_audience(const Store& store, const InstallRecord& record, const Strings& loads) {
  probes::Findings findings{judge_group(store.tree(record.module), record.module),
                            judge_reach(store, record, loads)};
  std::erase_if(findings, [](const probes::Finding& one) { return one.status == probes::Status::passed; });
  return findings;
}

}  // namespace kiln::store
