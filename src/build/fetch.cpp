#include "build/fetch.hpp"

#include <fcntl.h>

#include "base/http.hpp"
#include "base/interrupt.hpp"
#include "base/pattern.hpp"
#include "base/sha256.hpp"
#include "build/handover.hpp"
#include "recipe/parts.hpp"

namespace kiln {
namespace {

using FetchLog = std::function<void(const std::string&)>;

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

void add_needs(const Recipe& recipe, std::vector<Source>& files) {
  append(files, recipe.sources);
  for (const auto& patch : recipe.patches) files.push_back(patch.file);
}

bool is_web_page(const fs::path& file) {
  const std::string text = lower(trim(read_head(file, 256)));
  return text.starts_with("<!doctype html") || text.starts_with("<html");
}

Result<> verify_checksum(const fs::path& file, const Source& source, const std::string& origin) {
  if (source.checksums.empty()) return {};
  const std::string actual = KILN_TRY(sha256_of_file(file));
  if (has(source.checksums, actual)) return {};
  return fail("checksum mismatch for {}: expected {}, actual {}, from {}{}", source.filename,
              join(source.checksums, " or "), actual, origin,
              is_web_page(file) ? ", which is an HTML page" : "");
}

Result<> download_with_retries(const std::string& url, const fs::path& to, int attempts,
                               const FetchLog& log) {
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

Fetcher::Fetcher(const Recipe& recipe, const Store& store, const BuildOptions& options)
    : recipe_(recipe), store_(store), options_(options) {}

std::vector<Source> Fetcher::needs() const {
  std::vector<Source> files;
  add_needs(recipe_, files);
  const Parts parts = parts_of(recipe_);
  for (const auto& part : parts.components) add_needs(part, files);
  for (const auto& part : parts.extensions) add_needs(part, files);
  if (reasons_for_handover(recipe_, store_).empty()) return files;
  // EasyBuild's easyblocks have more ways to come by a file, and values for more templates.
  std::erase_if(files, [&](const Source& file) {
    return contains(file.filename + join(file.urls, ""), "%(") ||
           (file.urls.empty() && recipe_.text("download_instructions").empty());
  });
  return files;
}

fs::path Fetcher::cache_dir(const fs::path& root) const {
  return root / letter_folder(recipe_.name) / recipe_.name;
}

std::vector<fs::path> Fetcher::local_copies(const Source& source) const {
  if (!source.folder.empty())
    return path_exists(source.folder) ? std::vector{source.folder} : std::vector<fs::path>{};
  std::vector<fs::path> dirs{recipe_.file.parent_path()};
  for (const auto& root : store_.sources)
    append(dirs, {cache_dir(root), cache_dir(root) / "extensions", root / recipe_.name, root});
  // A site's copy of a recipe uses the collection's patches, and one piece of software may use another's.
  const std::string& owner = source.alt_location.empty() ? recipe_.name : source.alt_location;
  std::vector<fs::path> roots =
      recipe_.follows_easybuild || owner != recipe_.name ? options_.recipe_path : std::vector<fs::path>{};
  if (owner != recipe_.name) append(roots, store_.sources);
  for (const auto& root : roots) append(dirs, {root / letter_folder(owner) / owner, root / owner});
  std::vector<fs::path> copies;
  for (const auto& dir : dirs) {
    if (is_file(dir / source.filename) && !has(copies, dir / source.filename))
      copies.push_back(dir / source.filename);
  }
  return copies;
}

Strings Fetcher::urls(const Source& source) const {
  Strings all;
  if (options_.offline || !source.folder.empty()) return all;
  const auto add = [&](const std::string& base, const std::string& name) {
    add_once(all, replace_all(base + (base.ends_with("/") ? "" : "/") + name, " ", "%20"));
  };
  for (const auto& mirror : options_.mirrors) {
    add(mirror, cache_dir("") / source.filename);
    add(mirror, source.filename);
  }
  for (const auto& base : source.urls) {
    add(base, source.download_filename);
    for (const auto& url : python_index_urls(base, source.download_filename)) add_once(all, url);
  }
  return all;
}

std::string Fetcher::advice(const Source& source) const {
  if (!source.folder.empty()) return "correct 'path', which is relative to the recipe";
  std::string text = fmt::format("put it beside the recipe or in {}", cache_dir(store_.sources[0]).string());
  if (!source.urls.empty()) text += ", or run `kiln fetch` where there is a network";
  const std::string instructions = trim(recipe_.text("download_instructions"));
  return instructions.empty() ? text : instructions + "\n" + text;
}

tl::expected<fs::path, FetchError> Fetcher::obtain(const Source& source, const FetchLog& log) const {
  Strings mismatches;
  Strings faults;
  for (const auto& copy : local_copies(source)) {
    const auto verified = verify_checksum(copy, source, copy);
    log(verified ? "using " + copy.string() : verified.error().message);
    if (verified) return copy;
    mismatches.push_back(verified.error().message);
  }
  const fs::path cached = cache_dir(store_.sources[0]) / fs::path(source.filename).filename();
  const auto attempt = [&](const std::string& url) -> Result<bool> {
    const ScratchDir scratch = KILN_TRY(ScratchDir::create(cached.parent_path(), ".download-"));
    const fs::path draft = scratch.path() / "file";
    KILN_TRY(download_with_retries(url, draft, options_.download_attempts, log));
    if (const auto verified = verify_checksum(draft, source, without_password(url)); !verified) {
      mismatches.push_back(verified.error().message);
      return false;
    }
    if (source.checksums.empty() && !contains(source.filename, ".htm") && is_web_page(draft)) {
      return fail("{}: the server sent an HTML page, not the file", without_password(url));
    }
    KILN_TRY(move_path(draft, cached));
    return true;
  };
  for (const auto& url : urls(source)) {
    const auto kept = attempt(url);
    if (kept && *kept) return cached;
    if (!kept) faults.push_back(kept.error().message);
    if (interrupted()) break;
  }
  if (!mismatches.empty()) {
    return tl::unexpected(
        FetchError{"checksum", join(mismatches, "; "),
                   "find out why the file differs before you change the recipe's checksum"});
  }
  if (faults.empty())
    faults.emplace_back(options_.offline ? "it is not here, and --offline forbids a download"
                                         : "it is not here, and has no URL");
  return tl::unexpected(FetchError{
      "download", fmt::format("cannot get {}: {}", source.filename, join(faults, "; ")), advice(source)});
}

}  // namespace kiln
