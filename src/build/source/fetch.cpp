#include "build/source/fetch.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/http.hpp"
#include "base/interrupt.hpp"
#include "base/pattern.hpp"
#include "base/sha256.hpp"
#include "build/source/git_archive.hpp"
#include "recipes/recipe/parts.hpp"

namespace kiln::build {
namespace {

std::string without_password(const std::string& url) {
  static const Pattern credentials("://[^/@]+@");
  return credentials.replace(url, "://***@");
}

// A Python package index files a wheel under its tag, and a newer archive under a name in lower case with _.
Strings python_index_urls(const std::string& base, const std::string& file) {
  if (!contains(base, "/packages/source/") || !contains(file, "-")) return {};
  const Strings parts = split(file, "-");
  if (file.ends_with(".whl") && parts.size() >= 5)
    return {replace_all(base, "/source/", "/" + parts[parts.size() - 3] + "/") + "/" + file};
  const std::size_t version = file.rfind('-');
  return {base + "/" + lower(replace_all(replace_all(file.substr(0, version), "-", "_"), ".", "_")) +
          file.substr(version)};
}

void add_needs(const recipes::Recipe& recipe, std::vector<const recipes::Source*>& files) {
  for (const auto& source : recipe.sources) files.push_back(&source);
  for (const recipes::Patch* patch : recipe.all_patches()) files.push_back(&patch->file);
}

// A URL that ends in = takes the name as a query's value.
std::string joined_url(const std::string& base, const std::string& name) {
  return replace_all(base + (base.ends_with("/") || base.ends_with("=") ? "" : "/") + name, " ", "%20");
}

Strings origins_of(const recipes::Source& source) {
  if (const auto& git = source.git)
    return {sha256_of_text(
        join({without_password(repository_url(*git)), git->commit, git->tag, git->folder}, " "))};
  Strings origins;
  for (const auto& base : source.urls)
    origins.push_back(sha256_of_text(without_password(joined_url(base, source.download_filename))));
  return origins;
}

// Beside each download lies a note of the URLs that it stands for.
fs::path origin_note(const fs::path& file) { return file.parent_path() / ".origins" / file.filename(); }

bool came_from_elsewhere(const recipes::Source& source, const fs::path& copy) {
  if (!source.checksums.empty() || (source.urls.empty() && !source.git)) return false;
  const Strings noted = split(read_value(origin_note(copy)));
  const Strings origins = origins_of(source);
  return !noted.empty() &&
         std::find_first_of(noted.begin(), noted.end(), origins.begin(), origins.end()) == noted.end();
}

// As 1.83.0, 1_83_0 or 1830.
bool holds_version(const std::string& text, const std::string& version) {
  static const Pattern separators("[._-]");
  return contains(separators.replace(text, ""), separators.replace(version, ""));
}

// Only its URL tells it from another version's file.
bool has_ambiguous_name(const recipes::Source& source, const std::string& version) {
  static const Pattern server("://[^/]*");
  if (!source.checksums.empty()) return false;
  const std::string where = server.replace(join(source.urls, " "), "") + " " + source.download_filename;
  const auto only_there = [&](const std::string& part) {
    return holds_version(where, part) && !holds_version(source.filename, part);
  };
  return only_there(version) || only_there(version.substr(0, version.find('.')));
}

fs::path cached_name(const recipes::Source& source) {
  return stays_inside(source.filename) ? fs::path(source.filename) : fs::path(source.filename).filename();
}

// For a file whose name is taken by another: a folder for each checksum, or else for each URL.
Strings spare_folders(const recipes::Source& source) {
  Strings folders = source.checksums.empty() ? origins_of(source) : source.checksums;
  for (auto& folder : folders) folder = "same-name/" + folder.substr(0, 16);
  return folders;
}

std::string stamp_of(const fs::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return "gone";
  return S_ISDIR(status.st_mode) ? "folder"
                                 : fmt::format("{} {} {}.{}", status.st_ino, status.st_size,
                                               status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::string digest_of_folder(const fs::path& folder) {
  std::string all;
  for (const auto& [name, fingerprint] : store::manifest_of(folder)) {
    if (!name.starts_with(".git/")) all += name + '\0' + fingerprint + '\0';
  }
  return sha256_of_text(all);
}

// Returns its SHA-256.
Result<std::string> verify_checksum(const fs::path& file, const recipes::Source& source,
                                    const std::string& origin) {
  std::string actual = KILN_TRY(sha256_of_file(file));
  if (source.checksums.empty() || has(source.checksums, actual)) return actual;
  return fail("checksum mismatch for {}: expected {}, actual {}, from {}{}", source.filename,
              join(source.checksums, " or "), actual, origin,
              is_web_page(file) ? ", which is an HTML page" : "");
}

Result<> download_with_retries(const std::string& url, const fs::path& to, int attempts,
                               const Fetcher::Log& log) {
  for (int attempt = 1;; ++attempt) {
    log("downloading " + without_password(url));
    const auto done = download(url, KILN_TRY(open_file(to, O_WRONLY | O_CREAT | O_TRUNC)));
    if (done) return {};
    log(done.error().message);
    if (!done.error().transient || attempt >= attempts || !pause_for(Seconds(0.5 * attempt * attempt))) {
      return fail("{}: {}", without_password(url), done.error().message);
    }
  }
}

}  // namespace

bool is_web_page(const fs::path& file) {
  const std::string text = lower(trim(read_head(file, 256)));
  return text.starts_with("<!doctype html") || text.starts_with("<html");
}

Fetcher::Fetcher(const recipes::Recipe& recipe, const store::Store& store, const BuildOptions& options)
    : recipe_(recipe), store_(store), options_(options) {}

bool Obtained::is_unchanged() const { return stamp == stamp_of(path); }

std::vector<const recipes::Source*> Fetcher::needs() const {
  std::vector<const recipes::Source*> files;
  add_needs(recipe_, files);
  const recipes::Parts& parts = recipes::parts_of(recipe_);
  for (const recipes::Recipe* part : parts.in_order()) add_needs(*part, files);
  for (const recipes::Recipe& part : parts.foreign) add_needs(part, files);
  return files;
}

std::vector<const recipes::Source*> Fetcher::needs_before_building(bool handed_over) const {
  std::vector<const recipes::Source*> files = needs();
  if (!handed_over) return files;
  std::erase_if(files, [&](const recipes::Source* file) {
    return contains(file->filename + join(file->urls, ""), "%(") ||
           (file->urls.empty() && recipe_.download_instructions.empty());
  });
  return files;
}

fs::path Fetcher::cache_dir(const fs::path& root) const {
  return root / recipes::letter_folder(recipe_.name) / recipe_.name;
}

std::vector<fs::path> Fetcher::local_copies(const recipes::Source& source) const {
  if (!source.folder.empty())
    return path_exists(source.folder) ? std::vector{source.folder} : std::vector<fs::path>{};
  std::vector<fs::path> dirs{recipe_.file.parent_path()};
  for (const auto& root : store_.sources) {
    for (const auto& spare : spare_folders(source)) dirs.push_back(cache_dir(root) / spare);
    append(dirs, {cache_dir(root), cache_dir(root) / "extensions", root / recipe_.name, root});
  }
  // A site's copy of a recipe uses the collection's patches, and one piece of software may use another's.
  const std::string& owner = source.alt_location.empty() ? recipe_.name : source.alt_location;
  std::vector<fs::path> roots =
      source.in_collection || owner != recipe_.name ? options_.recipe_path : std::vector<fs::path>{};
  if (owner != recipe_.name) append(roots, store_.sources);
  for (const auto& root : roots) append(dirs, {root / recipes::letter_folder(owner) / owner, root / owner});
  std::vector<fs::path> copies;
  const auto add = [&](const fs::path& file) {
    if (is_file(file) && !has(copies, file) && !came_from_elsewhere(source, file)) copies.push_back(file);
  };
  for (const auto& dir : dirs) add(dir / source.filename);
  // A name may hold folders of the server, which a copy made by hand lacks.
  for (const auto& dir :
       contains(source.filename, "/") && !source.urls.empty() ? dirs : std::vector<fs::path>{})
    add(dir / fs::path(source.filename).filename());
  return copies;
}

bool Fetcher::is_only_named(const recipes::Source& source, const fs::path& copy) const {
  return source.checksums.empty() && source.folder.empty() && !source.urls.empty() &&
         !path_exists(origin_note(copy)) && !holds_version(source.filename, recipe_.version) &&
         copy != recipe_.file.parent_path() / source.filename;
}

Strings Fetcher::urls(const recipes::Source& source) const {
  Strings all;
  if (options_.offline || !source.folder.empty()) return all;
  const auto add = [&](const std::string& base, const std::string& name) {
    add_once(all, joined_url(base, name));
  };
  for (const auto& mirror : has_ambiguous_name(source, recipe_.version) ? Strings{} : options_.mirrors) {
    add(mirror, cache_dir("") / source.filename);
    add(mirror, source.filename);
  }
  for (const auto& base : source.urls) {
    add(base, source.download_filename);
    for (const auto& url : python_index_urls(base, source.download_filename)) add_once(all, url);
  }
  if (source.git) all.push_back(repository_url(*source.git));
  // Only with a checksum: the mirror knows a file by its name alone.
  if (source.in_collection && (!source.urls.empty() || source.git) && !source.checksums.empty() &&
      !options_.fallback_mirror.empty())
    add(options_.fallback_mirror, cache_dir("") / source.filename);
  return all;
}

std::string Fetcher::advice(const recipes::Source& source) const {
  if (!source.folder.empty()) return "correct 'path', which is relative to the recipe";
  std::string text = fmt::format("put it beside the recipe or in {}", cache_dir(store_.sources[0]).string());
  if (!source.urls.empty() || source.git) text += ", or run `kiln fetch` where there is a network";
  if (!options_.mirrors.empty() && has_ambiguous_name(source, recipe_.version))
    text += "; its name lacks the version, so a mirror is asked only if it has a checksum";
  const std::string instructions = trim(recipe_.download_instructions);
  return instructions.empty() ? text : instructions + "\n" + text;
}

std::string Fetcher::content_of(const recipes::Source& source, const std::string& earlier) const {
  if (source.checksums.size() == 1) return source.checksums[0];
  if (has(source.checksums, earlier)) return earlier;
  for (const auto& copy : local_copies(source)) {
    if (is_dir(copy)) return digest_of_folder(copy);
    if (const auto digest = verify_checksum(copy, source, copy)) return *digest;
  }
  if (!source.checksums.empty()) return source.checksums[0];
  return earlier.empty() ? sha256_of_text(join(origins_of(source), " ")) : earlier;
}

recipes::ContentOf Fetcher::contents_since(const recipes::Inputs& earlier) const {
  return [this, &earlier](const std::string& part, const recipes::Source& source) {
    return content_of(source, source.checksums.size() == 1
                                  ? ""
                                  : earlier.value_of(recipes::InputKind::file, part, source.filename));
  };
}

// Another build may be using a file that has the name already, so that one stays.
Result<fs::path> Fetcher::keep(const recipes::Source& source, const fs::path& draft,
                               const std::string& sha256) const {
  KILN_TRY(sync_path(draft));
  const fs::path dir = cache_dir(store_.sources[0]);
  const Strings spare =
      source.checksums.empty() ? spare_folders(source) : spare_folders({.checksums = {sha256}});
  fs::path file = dir / cached_name(source);
  KILN_TRY(make_dirs(file.parent_path()));
  // Unlike a rename, a link fails if the name is taken, on NFS too.
  if (link(draft.c_str(), file.c_str()) != 0) {
    if (errno == EEXIST || path_exists(file))
      file = dir / (spare.empty() ? "same-name" : spare[0]) / cached_name(source);
    KILN_TRY(make_dirs(file.parent_path()));
    KILN_TRY(move_path(draft, file));
  }
  if (!source.urls.empty() || source.git)
    KILN_TRY(write_file(origin_note(file), join(origins_of(source), "\n") + "\n"));
  return file;
}

tl::expected<Obtained, Fault> Fetcher::obtain(const recipes::Source& source, const Log& log) const {
  Strings mismatches;
  Strings faults;
  std::optional<Obtained> last_resort;
  for (const auto& copy : local_copies(source)) {
    const std::string stamp = stamp_of(copy);
    const auto verified = is_dir(copy) ? "" : verify_checksum(copy, source, copy);
    if (verified && is_only_named(source, copy) && has_ambiguous_name(source, recipe_.version)) {
      last_resort = last_resort.value_or(Obtained{copy, *verified, stamp});
      continue;
    }
    log(verified ? "using " + copy.string() : verified.error().message);
    if (verified) return Obtained{copy, *verified, stamp};
    mismatches.push_back(verified.error().message);
  }
  const auto attempt = [&](const std::string& url) -> Result<std::optional<Obtained>> {
    const ScratchDir scratch = KILN_TRY(ScratchDir::create(cache_dir(store_.sources[0]), ".download-"));
    const fs::path draft = scratch.path() / "file";
    const bool clones = source.git && url == repository_url(*source.git);
    if (clones) log("cloning " + without_password(url));
    KILN_TRY(clones ? archive_repository(source, draft, options_.for_git)
                    : download_with_retries(url, draft, options_.download_attempts, log));
    const auto verified = verify_checksum(draft, source, without_password(url));
    if (!verified) {
      mismatches.push_back(verified.error().message);
      return std::nullopt;
    }
    if (source.checksums.empty() && !contains(source.filename, ".htm") && is_web_page(draft))
      return fail("{}: the server sent an HTML page, not the file", without_password(url));
    const fs::path file = KILN_TRY(keep(source, draft, *verified));
    return Obtained{file, *verified, stamp_of(file)};
  };
  const bool has_templates = contains(source.filename, "%(");
  for (const auto& url : has_templates ? Strings{} : urls(source)) {
    const auto kept = attempt(url);
    if (!kept) faults.push_back(kept.error().message);
    if (const auto file = kept.value_or(std::nullopt)) return *file;
    if (interrupted()) break;
  }
  if (last_resort && !interrupted()) {
    log("using " + last_resort->path.string());
    return *last_resort;
  }
  if (!mismatches.empty())
    return tl::unexpected(Fault{Cause::checksum, join(mismatches, "; "),
                                "find out why the file differs before you change the recipe's checksum"});
  if (faults.empty())
    faults.emplace_back(has_templates      ? "kiln has no value for a template in its name"
                        : options_.offline ? "it is not here, and --offline forbids a download"
                                           : "it is not here, and has no URL");
  return tl::unexpected(Fault{Cause::download,
                              fmt::format("cannot get {}: {}", source.filename, join(faults, "; ")),
                              advice(source)});
}

}  // namespace kiln::build
