#include "build/source/git_archive.hpp"

#include <fcntl.h>

#include <numeric>

#include "base/pattern.hpp"
#include "base/process.hpp"
#include "base/secrets.hpp"
#include "build/source/unpack.hpp"

namespace kiln::build {
namespace {

constexpr std::size_t kTarBlock = 512;
// A file that a checkout leaves beside its settings if it needed git-lfs, and there was none.
constexpr const char* kMetLfs = "met-lfs";

constexpr const char* kUpdateBelowLocal =
    "case $(git config remote.origin.url) in /*|file://*) allow=always;; *) allow=user;; esac; "
    "git -c protocol.file.allow=$allow submodule --quiet update --init";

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

std::string in_git_quotes(const std::string& text) {
  return '"' + replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n") + '"';
}

// The user's settings that say how to reach a server, as the text of a config file. Any other may change the
// files: line ends, filters, hooks, or which submodules come.
Result<std::string> settings_for_transport(const Environment& user) {
  static const Pattern kept(
      R"((url|http|credential|protocol|ssh|safe)\..*|core\.(sshcommand|askpass|gitproxy))");
  const std::string listed = KILN_TRY(
      output_of({.argv = split("git config --list --null"), .environment = user, .working_dir = "/"}));
  std::string text;
  for (const auto& entry : split(listed, std::string_view("\0", 1))) {
    const std::string key = entry.substr(0, entry.find('\n'));
    if (!kept.matches(key)) continue;
    const std::size_t first = key.find('.');
    const std::size_t last = key.rfind('.');
    text += fmt::format("[{}{}]\n{}{}\n", key.substr(0, first),
                        first == last ? "" : " " + in_git_quotes(key.substr(first + 1, last - first - 1)),
                        key.substr(last + 1),
                        key == entry ? "" : " = " + in_git_quotes(entry.substr(key.size() + 1)));
  }
  return text;
}

// An environment in which git has no settings but those of a file that this writes in `scratch`.
Result<Environment> with_own_git_settings(Environment environment, const fs::path& scratch) {
  std::string settings = "[core]\nattributesFile = /dev/null\n[http]\n";
  // git reads none of these variables, which hold for other downloads. The last line wins.
  for (const auto& [variable, key] : {std::pair{"SSL_CERT_DIR", "sslCAPath"},
                                      {"SSL_CERT_FILE", "sslCAInfo"},
                                      {"CURL_CA_BUNDLE", "sslCAInfo"}}) {
    if (const std::string path = value_of(environment, variable); !path.empty())
      settings += fmt::format("{} = {}\n", key, in_git_quotes(absolute_path(path)));
  }
  if (environment.contains("HTTP_PROXY")) environment.emplace("http_proxy", environment.at("HTTP_PROXY"));
  settings += KILN_TRY(settings_for_transport(environment));
  settings += "[filter \"lfs\"]\n";
  settings +=
      find_program("git-lfs", value_of(environment, "PATH")).empty()
          ? "smudge = " + in_git_quotes(fmt::format("echo >{}; cat",
                                                    replace_all(shell_quote(scratch / kMetLfs), "%", "%%")))
          : "required = true\nprocess = git-lfs filter-process";
  settings += "\n";
  KILN_TRY(write_file(scratch / ".gitconfig", settings));
  std::erase_if(environment, [](const auto& variable) { return variable.first.starts_with("GIT_CONFIG"); });
  environment["GIT_CONFIG_GLOBAL"] = scratch / ".gitconfig";
  environment["GIT_CONFIG_NOSYSTEM"] = environment["GIT_ATTR_NOSYSTEM"] = "1";
  // Before 2.32, git looks only in HOME. A newer one keeps the user's, where passwords may be.
  const Captured read = KILN_TRY(capture({.argv = split("git config --global --list --show-origin"),
                                          .environment = environment,
                                          .working_dir = "/"}));
  if (!contains(read.out, scratch.filename().string())) environment["HOME"] = scratch;
  return environment;
}

Result<> clone(const recipes::GitSource& git, const fs::path& folder, const Environment& environment) {
  const auto run = [&](const Strings& words, const fs::path& dir) -> Result<> {
    Strings argv{"git"};
    for (const auto& setting : git.settings) append(argv, {"-c", setting});
    append(argv, words);
    const Captured ran = KILN_TRY(capture({.argv = argv, .environment = environment, .working_dir = dir}));
    if (ran.outcome.ok()) return {};
    // Its last line is only the end of some general advice.
    return fail("git {} {}: {}", words[words[0] == "-c" ? 2 : 0], ran.outcome.describe(),
                printable(without_url_secrets(join(split(ran.err, "\r\n"), " ")), 2000));
  };
  KILN_TRY(make_dirs(folder.parent_path()));
  std::string url = repository_url(git);
  if (const fs::path local = local_repository(git); !local.empty() && local.extension() != ".git")
    url.resize(url.size() - std::string_view(".git").size());
  KILN_TRY(run({"clone", "--quiet", "--no-checkout", "--", url, folder}, folder.parent_path()));
  KILN_TRY(
      run({"checkout", "--quiet", git.commit.empty() ? "refs/tags/" + git.tag : git.commit, "--"}, folder));
  if (!git.recursive && git.submodules.empty()) return {};
  Strings update{"submodule", "--quiet", "update", "--init"};
  update.emplace_back("--");
  for (const auto& path : git.submodules) update.push_back(":" + path);
  // git takes no local submodule unless it is told to. One that a local repository names is as local as that.
  if (!local_repository(git).empty() &&
      !run({"config", "--get-regexp", R"(^protocol\.(file\.)?allow$)"}, folder)) {
    Strings allowed{"-c", "protocol.file.allow=always"};
    append(allowed, update);
    KILN_TRY(run(allowed, folder));
    if (git.recursive)
      KILN_TRY(run({"submodule", "--quiet", "foreach", "--recursive", kUpdateBelowLocal}, folder));
  }
  if (git.recursive) update.insert(std::ranges::find(update, "--"), "--recursive");
  return run(update, folder);
}

}  // namespace

std::string repository_url(const recipes::GitSource& git) {
  return git.url + (git.url.ends_with("/") ? "" : "/") + git.name +
         (git.name.ends_with(".git") ? "" : ".git");
}

bool names_a_commit(const recipes::GitSource& git) {
  static const Pattern id("[0-9a-fA-F]{4,64}");
  return id.matches(git.commit);
}

fs::path local_repository(const recipes::GitSource& git) {
  std::string path = repository_url(git);
  if (path.starts_with("file://")) path.erase(0, path.find("//") + 2);
  if (!path.starts_with("/")) return {};
  for (const fs::path& folder : {fs::path(path), fs::path(path).replace_extension()}) {
    if (is_dir(folder)) return folder;
  }
  return {};
}

recipes::Source kept_off_the_network(recipes::Source source) {
  Strings& settings = source.git->settings;
  for (const auto& protocol : split("http https ftp ftps ssh git"))
    settings.push_back(fmt::format("protocol.{}.allow=never", protocol));
  settings.push_back("lfs.url=file://" + local_repository(*source.git).string());
  return source;
}

Result<> check_archive_is_whole(const recipes::GitSource& git, const fs::path& archive) {
  if (!git.recursive && git.submodules.empty() && !git.keeps_git_folder) return {};
  Strings names = KILN_TRY(names_in_archive(archive));
  std::sort(names.begin(), names.end());
  bool has_git_folder = false;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string& name = names[i];
    const bool is_of_git = contains(name, "/.git/");
    has_git_folder = has_git_folder || is_of_git;
    // git keeps no empty folder, so one stands for a submodule that was not checked out.
    if (is_of_git || !name.ends_with("/") || (i + 1 < names.size() && names[i + 1].starts_with(name)))
      continue;
    const std::string path = fs::path(name).parent_path().lexically_relative(git.folder);
    if (git.submodules.empty() ? git.recursive : has(git.submodules, path))
      return fail("it lacks the submodule {}", path);
  }
  if (git.keeps_git_folder && !has_git_folder) return fail("it lacks the .git folder");
  return {};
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
  // Others may read the source path, and settings may hold a token.
  const ScratchDir secret = KILN_TRY(ScratchDir::create(archive.parent_path(), "settings-"));
  fs::permissions(secret.path(), fs::perms::owner_all);
  KILN_TRY(clone(git, folder, KILN_TRY(with_own_git_settings(environment, secret.path()))));
  // Each such file is only a few lines that point to it. A checksum says whether the recipe means that.
  if (source.checksums.empty() && path_exists(secret.path() / kMetLfs))
    return fail("{} keeps files in Git LFS; install git-lfs", git.name);
  for (const auto& file : git.keeps_git_folder ? list_tree(folder / ".git") : std::vector<fs::path>{}) {
    if (file.filename() == "config" && is_file(file))
      KILN_TRY(write_file(file, without_url_secrets(KILN_TRY(read_file(file)))));
  }
  KILN_TRY(write_plain_tar(folder, archive, git.keeps_git_folder ? GitFolders::kept : GitFolders::left_out));
  const std::string suffix = fs::path(source.filename).extension();
  if (suffix == ".tar") return {};
  Strings argv = split(suffix == ".xz" ? "xz -6 --threads=1" : "gzip --no-name");
  argv.push_back(archive);
  KILN_TRY(output_of({.argv = argv, .environment = environment}));
  return move_path(archive.string() + suffix, archive);
}

}  // namespace kiln::build
