#include "build/source/crates.hpp"

#include <unistd.h>

#include "base/pattern.hpp"
#include "base/sha256.hpp"
#include "build/source/unpack.hpp"
#include "recipes/easyblock/action.hpp"

namespace kiln::build {
namespace {

// No file is listed, so that a patch may change any. `sum` is JSON.
Result<> write_checksum(const fs::path& crate, const std::string& sum) {
  return write_file(crate / ".cargo-checksum.json", fmt::format(R"({{"files": {{}}, "package": {}}})", sum));
}

// Of several with that name, such as copies for tests, the topmost.
Result<fs::path> folder_of_crate(const std::string& name, const fs::path& repository) {
  static const Pattern package(R"((?ms)^\[package\].*?^\s*name\s*=\s*["']([^"']+))");
  std::optional<fs::path> best;
  const auto depth = [](const fs::path& path) { return std::distance(path.begin(), path.end()); };
  for (const auto& file : list_tree(repository)) {
    if (file.filename() != "Cargo.toml" || (best && depth(file.parent_path()) >= depth(*best))) continue;
    if (const Strings found = package.groups(read_value(file)); !found.empty() && found[1] == name)
      best = file.parent_path();
  }
  if (!best) return fail("no Cargo.toml of its repository is that of the crate {}", name);
  return *best;
}

// A crate may take its version and its dependencies from a workspace above it. cargo looks for that above
// `link`, where there is none, unless the manifest says where it is.
Result<> point_at_workspace(const fs::path& crate, const fs::path& link, const fs::path& repository) {
  static const Pattern is_root(R"((?m)^\s*\[workspace[\].])");
  static const Pattern inherits(R"(workspace\s*=\s*true)");
  static const Pattern pointer(R"((?m)^[ \t]*workspace\s*=\s*["']([^"']+)["'])");
  static const Pattern package(R"((?m)^\[package\].*$)");
  const std::string manifest = KILN_TRY(read_file(crate / "Cargo.toml"));
  if (is_root.found_in(manifest) || !inherits.found_in(manifest)) return {};
  const Strings stated = pointer.groups(manifest);
  for (fs::path root = stated.empty() ? crate : absolute_path(crate / stated[1]); is_within(root, repository);
       root = root.parent_path()) {
    if (!is_root.found_in(read_value(root / "Cargo.toml"))) continue;
    return write_file(
        crate / "Cargo.toml",
        package.replace(pointer.replace(manifest, ""),
                        fmt::format("[package]\nworkspace = '{}'", root.lexically_relative(link).string())));
  }
  return {};
}

// COMMIT/crates is what cargo reads. It has a link to each crate.
Result<> unpack_repository(const recipes::Source& source, const fs::path& archive, const fs::path& build_dir,
                           Bytes limit) {
  const fs::path top = build_dir / recipes::kGitCratesFolder / source.git->commit;
  const fs::path repository = top / "repository";
  const fs::path links = top / "crates";
  if (!is_dir(links)) {
    KILN_TRY(make_dirs(repository));
    KILN_TRY(unpack(archive, repository, limit));
    KILN_TRY(make_dirs(links));
  }
  const fs::path link = links / source.crate;
  if (is_dir(link)) return {};  // another extension has it too
  const fs::path crate = KILN_TRY(folder_of_crate(source.crate, repository));
  if (symlink(crate.lexically_relative(links).c_str(), link.c_str()) != 0)
    return fail_errno("cannot link " + link.string());
  KILN_TRY(point_at_workspace(crate, link, repository));
  return write_checksum(crate, "null");
}

// cargo replaces a repository only under the very branch, tag or revision that asks for it. The lock files
// say which that is.
std::string replacements_of_repositories(const fs::path& build_dir, const fs::path& source_dir) {
  static const Pattern locked(R"re(source = "(git\+([^?#"]+)(?:\?(branch|tag|rev)=([^#"]+))?)#(\w+)")re");
  const std::vector<fs::path> commits = list_dir(build_dir / recipes::kGitCratesFolder);
  StringMap sections;
  for (const auto& file : commits.empty() ? commits : list_tree(source_dir)) {
    for (const auto& line : file.filename() == "Cargo.lock" ? split_lines(read_value(file)) : Strings{}) {
      const Strings found = locked.groups(line);
      for (const auto& folder : commits) {
        const std::string commit = folder.filename();
        if (found.empty() || !found[5].starts_with(commit)) continue;
        sections[commit] =
            fmt::format("[source.{0}]\ndirectory = \"{1}/{0}/crates\"\n", commit, recipes::kGitCratesFolder);
        sections[found[1]] = fmt::format(
            "[source.\"{}\"]\ngit = \"{}\"\n{}replace-with = \"{}\"\n", found[1], found[2],
            found[3].empty() ? "" : fmt::format("{} = \"{}\"\n", found[3], replace_all(found[4], "%2F", "/")),
            commit);
      }
    }
  }
  std::string text;
  for (const auto& section : sections) text += section.second;
  return text;
}

}  // namespace

Result<> unpack_crate(const recipes::Source& source, const fs::path& archive, const fs::path& build_dir,
                      Bytes limit) {
  const fs::path crates = build_dir / recipes::kCratesFolder;
  KILN_TRY(make_dirs(crates));
  if (source.git) return unpack_repository(source, archive, build_dir, limit);
  const fs::path folder = crates / fs::path(source.filename).stem().stem();
  if (is_dir(folder)) return {};  // another extension has it too
  KILN_TRY(unpack(archive, crates, limit));
  const std::string sha256 =
      source.checksums.size() == 1 ? source.checksums[0] : KILN_TRY(sha256_of_file(archive));
  return write_checksum(folder, '"' + sha256 + '"');
}

Result<> point_cargo_at_crates(const fs::path& build_dir, const fs::path& source_dir) {
  if (!is_dir(build_dir / recipes::kCratesFolder)) return {};
  return write_file(build_dir / recipes::kCargoHome / "config.toml",
                    fmt::format("[net]\noffline = true\n[source.crates-io]\nreplace-with = \"kiln\"\n"
                                "[source.kiln]\ndirectory = \"{}\"\n{}",
                                recipes::kCratesFolder, replacements_of_repositories(build_dir, source_dir)));
}

}  // namespace kiln::build
