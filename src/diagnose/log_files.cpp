#include "base/pattern.hpp"
#include "diagnose/diagnose.hpp"

namespace kiln::diagnose {
namespace {

// A job's folder also holds its scripts, settings and checkpoints, and a script may have any words.
bool may_be_a_log(const fs::path& file) {
  static const Pattern known(R"(\.(log|out|err|txt|gz|[oe]\d+)$|^std(out|err)$)");
  static const Pattern other(
      R"(\.(py|ipynb|sh|bash|sbatch|slurm|pbs|ya?ml|toml|json|eb|md|rst|html|csv|tsv|[ch](pp)?|cc|cu|[fF](90)?|jl|R|rs|tar\.gz)$|^(CMakeLists|requirements)\.txt$)");
  const std::string name = file.filename();
  if (other.found_in(name) || !is_file(file)) return false;
  return known.found_in(name) || read_head(file, 512).find('\0') == std::string::npos;
}

}  // namespace

Result<std::vector<LogSource>> logs_in(const Strings& paths) {
  std::vector<LogSource> logs;
  for (const auto& path : paths) {
    if (!is_dir(path)) {
      logs.push_back({path});
      continue;
    }
    if (const std::string fault = unreadable_folder(path); !fault.empty()) return fail("{}", fault);
    const std::size_t before = logs.size();
    for (const auto& file : list_tree(path)) {
      if (may_be_a_log(file) && !contains(file.native().substr(path.size()), "/.")) logs.push_back({file});
    }
    if (logs.size() == before) return fail("{}: no log in this folder", path);
  }
  return logs;
}

}  // namespace kiln::diagnose
