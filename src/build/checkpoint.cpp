#include "build/checkpoint.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>

#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/pattern.hpp"
#include "build/preflight/work.hpp"
#include "build/source/stamps.hpp"
#include "build/step/disk.hpp"
#include "build/step/environment.hpp"

namespace kiln::build {
namespace {

// A file server's clock may differ from this node's.
std::int64_t clock_of(const fs::path& dir) {
  struct stat status {};
  return utimensat(AT_FDCWD, dir.c_str(), nullptr, 0) == 0 && stat(dir.c_str(), &status) == 0
             ? nanoseconds(status.st_mtim)
             : 0;
}

// A folder's own time says nothing: Python's caches and kiln's notes change that too.
bool is_written_since(const fs::path& path, const fs::path& dir, std::int64_t clock) {
  const std::string name = path.native().substr(dir.native().size());
  struct stat status {};
  return !name.starts_with("/.kiln") && !contains(name, "/__pycache__") &&
         lstat(path.c_str(), &status) == 0 && !S_ISDIR(status.st_mode) && nanoseconds(status.st_ctim) > clock;
}

// make leaves those half written when it is interrupted. Automake marks only the makefile itself so.
bool has_precious_targets(const fs::path& build_dir) {
  static const Pattern makefile(R"((?i)(GNU)?makefile.*|.*\.mk)");
  static const Pattern precious(R"((?m)^\.PRECIOUS *:)");
  const std::vector<fs::path> paths = list_tree(build_dir);
  return std::any_of(paths.begin(), paths.end(), [](const fs::path& file) {
    return makefile.matches(file.filename().string()) && is_file(file) &&
           precious.found_in(replace_all(read_value(file) + "\n", ".PRECIOUS: Makefile\n", ""));
  });
}

std::string this_host() { return read_value("/proc/sys/kernel/hostname"); }
std::string this_boot() { return read_value("/proc/sys/kernel/random/boot_id"); }

}  // namespace

KILN_JSON(Checkpoint, inputs, effective_keys, named_files, dependencies, done, circumstances, skipped_tests,
          failed_targets, cut_off, source_dir, start_dir, last_dir, adopted, renewable, patched_components,
          install_begun, tree_used_early, tree_clock, host, boot)

fs::path Checkpoint::file_in(const fs::path& build_dir) { return build_dir / kCheckpointFile; }

Checkpoint Checkpoint::load(const fs::path& build_dir) {
  return load_document<Checkpoint>(file_in(build_dir)).value_or(Checkpoint{});
}

Result<> Checkpoint::save(const fs::path& build_dir, const fs::path& tree) {
  static const std::pair node{this_host(), this_boot()};
  std::tie(host, boot) = node;
  KILN_TRY(make_dirs(build_dir));
  tree_clock = clock_of(tree);
  return save_document(file_in(build_dir), *this);
}

Result<> Checkpoint::note_failure(const fs::path& build_dir, const report::Failure& failure) {
  static const Pattern failed(R"(make(?:\[\d+\])?: \*\*\* \[(?:.*: )?(?:\.\.?/)*([^\]]+)\] )");
  failed_targets.clear();
  for (const auto& line : split(read_tail(failure.log, 4 * kMiB), "\n")) {
    if (const Strings found = failed.groups(line); !found.empty())
      add_once(failed_targets, found[1].starts_with("/") ? found[1] : "/" + found[1]);
  }
  // make exits with 2. If its output went elsewhere, nothing tells which file it was writing.
  cut_off = failure.exit_code == 128 + SIGKILL ||
            (failure.exit_code == 2 && !contains(read_tail(failure.log, 4 * kMiB), "*** ")) ||
            (interrupted() && has_precious_targets(build_dir));
  return save_document(file_in(build_dir), *this);
}

Result<> Checkpoint::make_durable(const fs::path& build_dir, const fs::path& tree) {
  KILN_TRY(sync_tree(build_dir));
  if (is_dir(tree)) KILN_TRY(sync_tree(tree));
  boot.clear();
  return save_document(file_in(build_dir), *this, Durable::yes);
}

bool Checkpoint::has_changed(const fs::path& tree) const {
  const std::vector<fs::path> paths = list_tree(tree);
  return !is_dir(tree) || std::any_of(paths.begin(), paths.end(), [&](const fs::path& path) {
    return is_written_since(path, tree, tree_clock);
  });
}

bool Checkpoint::has_node_restarted() const {
  return !boot.empty() && host == this_host() && boot != this_boot();
}

// All tools of a name count, since the first may only pass its work on, as ccache does. A package gives its
// files the same times on every node.
StringMap circumstances_of(const Session& session) {
  static const Strings names =
      split("cc c++ gcc g++ gfortran clang clang++ flang as ld nvcc hipcc rustc go javac mpicc");
  StringMap all{{"the umask", fmt::format("{:04o}", current_umask())}};
  if (const auto& group = session.store.sharing.group) all["the store's group"] = std::to_string(*group);
  for (const fs::path dir : split(step_environment(session)["PATH"], ":")) {
    for (const auto& name : names) {
      if (struct stat status{}; stat((dir / name).c_str(), &status) == 0)
        all[dir / name] = fmt::format("{} {}", status.st_size, nanoseconds(status.st_mtim));
    }
  }
  return all;
}

}  // namespace kiln::build
