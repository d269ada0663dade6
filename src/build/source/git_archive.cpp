#include "build/source/git_archive.hpp"

#include <fcntl.h>

#include <numeric>

#include "base/process.hpp"

namespace kiln::build {
namespace {

constexpr std::size_t kTarBlock = 512;

std::string padded_to(std::string text, std::size_t unit) {
  text.resize((text.size() + unit - 1) / unit * unit, '\0');
  return text;
}

// In GNU tar's format. libarchive's differs from Python's in fields that mean nothing, and a checksum sees
// them.
std::string tar_header(const std::string& name, char type, unsigned mode, std::size_t size,
                       const std::string& target) {
  constexpr std::size_t kNameField = 100;
  std::string before;
  for (const auto& [text, mark] : {std::pair{target, 'K'}, {name, 'L'}}) {
    if (text.size() > kNameField)
      before += tar_header("././@LongLink", mark, 0, text.size() + 1, "") + padded_to(text + '\0', kTarBlock);
  }
  std::string header(kTarBlock, '\0');
  const auto put = [&](std::size_t at, std::string_view text) { text.copy(&header[at], kNameField); };
  put(0, name);
  put(100, fmt::format("{0:07o}{3}0000000{3}0000000{3}{1:011o}{3}00000000000{3}        {2}", mode, size, type,
                       '\0'));
  put(157, target);
  put(257, "ustar  ");
  const auto add = [](unsigned sum, unsigned char byte) { return sum + byte; };
  put(148, fmt::format("{:06o}", std::accumulate(header.begin(), header.end(), 0U, add)) + '\0');
  return before + header;
}

Result<> clone(const recipes::GitSource& git, const fs::path& folder, const Environment& environment) {
  const auto run = [&](const Strings& words, const fs::path& dir) -> Result<> {
    Strings argv{"git"};
    for (const auto& setting : git.settings) append(argv, {"-c", setting});
    append(argv, words);
    KILN_TRY(output_of({.argv = argv, .environment = environment, .working_dir = dir}));
    return {};
  };
  KILN_TRY(make_dirs(folder.parent_path()));
  KILN_TRY(
      run({"clone", "--quiet", "--no-checkout", "--", repository_url(git), folder}, folder.parent_path()));
  KILN_TRY(
      run({"checkout", "--quiet", git.commit.empty() ? "refs/tags/" + git.tag : git.commit, "--"}, folder));
  if (!git.recursive && git.submodules.empty()) return {};
  Strings update{"submodule", "--quiet", "update", "--init"};
  if (git.recursive) update.emplace_back("--recursive");
  update.emplace_back("--");
  for (const auto& path : git.submodules) update.push_back(":" + path);
  return run(update, folder);
}

}  // namespace

std::string repository_url(const recipes::GitSource& git) {
  return git.url + (git.url.ends_with("/") ? "" : "/") + git.name +
         (git.name.ends_with(".git") ? "" : ".git");
}

Result<> write_plain_tar(const fs::path& folder, const fs::path& file, GitFolders git_folders) {
  Strings names{folder.filename()};
  for (const auto& path : list_tree(folder)) {
    const std::string name = path.lexically_relative(folder.parent_path());
    if (git_folders == GitFolders::kept || !contains(name + "/", "/.git/")) names.push_back(name);
  }
  std::sort(names.begin(), names.end());
  const Fd out = KILN_TRY(open_file(file, O_WRONLY | O_CREAT | O_TRUNC));
  std::size_t written = 0;
  for (const auto& name : names) {
    const fs::path path = folder.parent_path() / name;
    const fs::file_status status = fs::symlink_status(path);
    const unsigned own = static_cast<unsigned>(status.permissions()) >> 6 & 7;
    const unsigned mode = own << 6 | (own & 5) << 3 | (own & 5);
    const std::string content = fs::is_regular_file(status) ? KILN_TRY(read_file(path, 8 * kGiB - 1)) : "";
    const std::string entry = fs::is_symlink(status) ? tar_header(name, '2', mode, 0, fs::read_symlink(path))
                              : fs::is_directory(status) ? tar_header(name + "/", '5', mode, 0, "")
                                                         : tar_header(name, '0', mode, content.size(), "") +
                                                               padded_to(content, kTarBlock);
    KILN_TRY(write_all(out, entry));
    written += entry.size();
  }
  constexpr std::size_t kRecord = 20 * kTarBlock;
  return write_all(out,
                   std::string((written + 2 * kTarBlock + kRecord - 1) / kRecord * kRecord - written, '\0'));
}

Result<> archive_repository(const recipes::Source& source, const fs::path& archive,
                            const Environment& environment) {
  const recipes::GitSource& git = *source.git;
  const fs::path folder = archive.parent_path() / "clone" / git.folder;
  KILN_TRY(clone(git, folder, environment));
  KILN_TRY(write_plain_tar(folder, archive, git.keeps_git_folder ? GitFolders::kept : GitFolders::left_out));
  const std::string suffix = fs::path(source.filename).extension();
  if (suffix == ".tar") return {};
  Strings argv = split(suffix == ".xz" ? "xz -6 --threads=1" : "gzip --no-name");
  argv.push_back(archive);
  KILN_TRY(output_of({.argv = argv, .environment = environment}));
  return move_path(archive.string() + suffix, archive);
}

}  // namespace kiln::build
