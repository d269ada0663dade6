#include "build/source/fetch.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>

#include "base/http.hpp"
#include "base/interrupt.hpp"
#include "base/pattern.hpp"
#include "base/secrets.hpp"
#include "base/sha256.hpp"
#include "build/source/git_archive.hpp"
#include "build/source/origin.hpp"
#include "build/step/closed_folders.hpp"
#include "recipes/recipe/parts.hpp"
#include "store/install_record.hpp"
#include "store/kept_files.hpp"

namespace kiln::build {
namespace {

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

// Those that stand for the source's URL `base`.
Strings urls_below(const std::string& base, const recipes::Source& source) {
  Strings urls{joined_url(base, source.download_filename)};
  append(urls, python_index_urls(base, source.download_filename));
  return urls;
}

// For the note of a download from `url`. It has no address that answered if that is a mirror's.
Origin origin_of_download(const recipes::Source& source, const std::string& url) {
  Origin origin = Origin::of(source);
  for (std::size_t i = 0; i < origin.addresses.size(); ++i) {
    if (source.git ? url != repository_url(*source.git) : !has(urls_below(source.urls[i], source), url))
      continue;
    origin.answered = origin.addresses[i];
    origin.addresses.resize(i + 1);
  }
  return origin;
}

// As 1.83.0, 1_83_0 or 1830.
bool holds_version(const std::string& text, const std::string& version) {
  static const Pattern separators("[._-]");
  return contains(separators.replace(text, ""), separators.replace(version, ""));
}

fs::path cached_name(const recipes::Source& source) {
  return stays_inside(source.filename) ? fs::path(source.filename) : fs::path(source.filename).filename();
}

constexpr const char* kSpareFolders = "same-name";

// For a file whose name is taken by another. `digest` is its checksum or its origin's.
fs::path spare_folder(const std::string& digest) { return fs::path(kSpareFolders) / digest.substr(0, 16); }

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

// Preflight, the Inputs and the build all ask, and a large file takes long to read.
Result<std::string> remembered_sha256(const fs::path& file) {
  static std::mutex mutex;
  static StringMap digests;
  struct stat status {};
  if (stat(file.c_str(), &status) != 0 || status.st_size < 16 * kMiB) return sha256_of_file(file);
  const std::string key = fmt::format("{} {} {}.{}", file.string(), stamp_of(file), status.st_ctim.tv_sec,
                                      status.st_ctim.tv_nsec);
  std::unique_lock lock(mutex);
  if (digests.contains(key)) return digests.at(key);
  lock.unlock();
  const std::string digest = KILN_TRY(sha256_of_file(file));
  lock.lock();
  return digests[key] = digest;
}

// Returns its SHA-256.
Result<std::string> verify_checksum(const fs::path& file, const recipes::Source& source,
                                    const std::string& origin) {
  std::string actual = KILN_TRY(remembered_sha256(file));
  if (source.checksums.empty() || has(source.checksums, actual)) return actual;
  return fail("checksum mismatch for {}: expected {}, actual {}, from {}{}", source.filename,
              join(source.checksums, " or "), actual, origin,
              is_web_page(file) ? ", which is an HTML page" : "");
}

// The same, for a file that is here. An archive of a repository must show what no note or checksum says.
Result<std::string> verify_copy(const fs::path& copy, const recipes::Source& source) {
  if (is_dir(copy)) return "";
  if (source.git && source.checksums.empty() && Origin::noted_for(copy).checkout.empty()) {
    if (const auto whole = check_archive_is_whole(*source.git, copy); !whole)
      return fail("{} does not fit its git_config: {}", copy.string(), whole.error().message);
  }
  return verify_checksum(copy, source, copy);
}

Result<> download_with_retries(const std::string& url, const fs::path& to, int attempts,
                               const Fetcher::Log& log) {
  log("downloading " + without_url_secrets(url));
  const auto done = download(url, KILN_TRY(open_file(to, O_WRONLY | O_CREAT | O_TRUNC)), kUnlimited,
                             {.attempts = attempts, .only_if_invited = false, .log = log});
  if (done) return {};
  log(done.error().message);
  return fail("{}: {}", without_url_secrets(url), done.error().message);
}

void keep_to_owner(const fs::path& path) {
  std::error_code not_ours;
  fs::permissions(path, fs::perms(0077), fs::perm_options::remove, not_ours);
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

std::vector<fs::path> Fetcher::folders_for(const recipes::Source& source) const {
  std::vector<fs::path> folders;
  for (const auto& name : {source.alt_location, recipe_.name}) {
    const fs::path folder = fs::path(recipes::letter_folder(name)) / name;
    if (!name.empty() && stays_inside(name) && !has(folders, folder)) folders.push_back(folder);
  }
  return folders;
}

std::vector<fs::path> Fetcher::files_named_like(const recipes::Source& source) const {
  if (!source.folder.empty())
    return path_exists(source.folder) ? std::vector{source.folder} : std::vector<fs::path>{};
  Origin origin = Origin::of(source);
  origin.version = version_to_note(source);
  // kiln 0.1.0 named a spare folder after one address.
  Strings spares{origin.digest()};
  append(spares, source.checksums.empty() ? origin.addresses : source.checksums);
  std::vector<fs::path> dirs{recipe_.file.parent_path()};
  for (const auto& root : store_.sources) {
    for (const auto& folder : folders_for(source)) {
      for (const auto& spare : spares) dirs.push_back(root / folder / spare_folder(spare));
      append(dirs, {root / folder, root / folder / "extensions"});
    }
    append(dirs, {root / recipe_.name, root});
  }
  // A site's copy of a recipe uses the collection's patches, and one piece of software may use another's.
  const std::string& owner = source.alt_location.empty() ? recipe_.name : source.alt_location;
  std::vector<fs::path> roots =
      source.in_collection || owner != recipe_.name ? options_.recipe_path : std::vector<fs::path>{};
  if (owner != recipe_.name) append(roots, store_.sources);
  for (const auto& root : roots) append(dirs, {root / recipes::letter_folder(owner) / owner, root / owner});
  std::vector<fs::path> copies;
  const auto add = [&](const fs::path& file) {
    if (is_file(file) && !has(copies, file)) copies.push_back(file);
  };
  for (const auto& dir : dirs) add(dir / source.filename);
  // A name may hold folders of the server, which a copy made by hand lacks.
  for (const auto& dir :
       contains(source.filename, "/") && !source.urls.empty() ? dirs : std::vector<fs::path>{})
    add(dir / fs::path(source.filename).filename());
  // A file may have been kept before the recipe had its checksum, or for another URL.
  const auto has_checksum = [&](const fs::path& file) {
    return has(source.checksums, remembered_sha256(file).value_or(""));
  };
  for (const auto& root : source.checksums.empty() ? std::vector<fs::path>{} : store_.sources) {
    for (const auto& folder : folders_for(source)) {
      for (const auto& spare : list_dir(root / folder / kSpareFolders)) {
        const fs::path file = spare / cached_name(source);
        if (!is_file(file) || has(copies, file)) continue;
        if (std::ranges::any_of(
                copies, [&](const fs::path& copy) { return has_checksum(copy) && fits(source, copy); }))
          return copies;
        if (has_checksum(file)) add(file);
      }
    }
  }
  return copies;
}

std::vector<fs::path> Fetcher::local_copies(const recipes::Source& source) const {
  std::vector<fs::path> files = files_named_like(source);
  std::erase_if(files, [&](const fs::path& file) { return !fits(source, file); });
  return files;
}

std::vector<fs::path> Fetcher::namesakes(const recipes::Source& source) const {
  std::vector<fs::path> files = files_named_like(source);
  std::erase_if(files, [&](const fs::path& file) { return fits(source, file); });
  return files;
}

const recipes::Recipe& Fetcher::owner_of(const recipes::Source& source) const {
  for (const recipes::Recipe* part : recipes::parts_of(recipe_).with_foreign()) {
    for (const recipes::Source& own : part->sources) {
      if (&own == &source) return *part;
    }
  }
  return recipe_;
}

std::string Fetcher::version_to_note(const recipes::Source& source) const {
  static const Pattern no_version(R"(\.(t?bz2|tb2|7z)$|x86[_-]64|(amd|arm|aarch|linux|ppc)64)");
  static const Pattern leading_numbers(R"(^\d+(\.\d+)+)");
  static const Pattern some_version(R"(\d[._-]\d|[0-9a-f]{7}|\d{4})");
  const recipes::Recipe& owner = owner_of(source);
  const auto is_it = [&](const recipes::Source& one) { return &one == &source; };
  if ((!source.checksums.empty() && (source.git || source.urls.empty())) || !source.folder.empty() ||
      (source.git && names_a_commit(*source.git)) ||
      std::none_of(owner.sources.begin(), owner.sources.end(), is_it))
    return "";
  const std::string name = no_version.replace(source.filename, "");
  const Strings release = leading_numbers.groups(owner.version);  // 2.1-p1 may be built from a-2.1.tar.gz
  if (holds_version(name, release.empty() ? owner.version : release[0])) return "";
  // A further source may be other software, with a version of its own.
  return is_it(owner.sources[0]) || !some_version.found_in(name) ? sha256_of_text(owner.version) : "";
}

// Its note tells, unless someone has replaced the file since. Failing that, the other installs do.
bool Fetcher::is_of_another_version(const recipes::Source& source, const fs::path& copy) const {
  const std::string version = version_to_note(source);
  if (version.empty()) return false;
  const Origin noted = Origin::noted_for(copy);
  // Versions may share a file with a checksum. But one that has a new URL may have been left the old
  // checksum.
  const bool has_checksum = !source.checksums.empty();
  const Strings wanted = Origin::of(source).addresses;
  if (has_checksum &&
      (noted.addresses.empty() || std::ranges::find_first_of(wanted, noted.addresses) != wanted.end()))
    return false;
  const std::string content = remembered_sha256(copy).value_or("");
  if (has_checksum && !has(source.checksums, content)) return false;
  if (!noted.version.empty() && noted.content == content) return noted.version != version;
  const bool comes_with_recipe =
      source.urls.empty() && !source.git && copy == recipe_.file.parent_path() / source.filename;
  if (comes_with_recipe || &source != recipe_.sources.data()) return false;
  Strings versions;
  for (const auto& tree : glob_paths(store_.tree(recipe_.module()).parent_path(), "*")) {
    const recipes::Inputs inputs = store::load_inputs(tree).value_or(recipes::Inputs{});
    if (inputs.value_of(recipes::InputKind::file, "", source.filename) != content) continue;
    if (const auto record = store::load_record(tree)) versions.push_back(record->spec.version);
  }
  return !versions.empty() && !has(versions, recipe_.version);
}

bool Fetcher::fits(const recipes::Source& source, const fs::path& copy) const {
  return Origin::noted_for(copy).serves(source) && !is_of_another_version(source, copy);
}

// A main source that someone has put on the source path belongs to the first version that takes it.
void Fetcher::claim_for_version(const recipes::Source& source, const Obtained& copy) const {
  const std::string version = version_to_note(source);
  if (version.empty() || !source.checksums.empty() || &source != owner_of(source).sources.data() ||
      !is_within(copy.path, store_.sources[0]) || copy.path == recipe_.file.parent_path() / source.filename)
    return;
  Origin origin = Origin::noted_for(copy.path);
  origin.version = version;
  if (std::exchange(origin.content, copy.sha256) != copy.sha256)
    (void)write_file(note_of(copy.path), origin.note());  // the source path may be read-only
}

// Only its URL tells it from another version's file.
bool Fetcher::has_ambiguous_name(const recipes::Source& source) const {
  static const Pattern server("://[^/]*");
  if (!source.checksums.empty()) return false;
  const std::string& version = owner_of(source).version;
  const std::string where =
      server.replace(join(source.urls, " "), "") + " " + source.download_filename +
      (source.git && !names_a_commit(*source.git) ? " " + source.git->tag + source.git->commit : "");
  const auto only_there = [&](const std::string& part) {
    return holds_version(where, part) && !holds_version(source.filename, part);
  };
  return only_there(version) || only_there(version.substr(0, version.find('.')));
}

bool Fetcher::is_only_named(const recipes::Source& source, const fs::path& copy) const {
  return source.checksums.empty() && (source.git ? !names_a_commit(*source.git) : !source.urls.empty()) &&
         Origin::noted_for(copy).addresses.empty() &&
         !holds_version(source.filename, owner_of(source).version) &&
         copy != recipe_.file.parent_path() / source.filename;
}

bool Fetcher::has_closed_origin(const recipes::Source& source) const {
  std::vector<fs::path> origins;
  if (const fs::path repository = source.git ? local_repository(*source.git) : ""; !repository.empty())
    origins = {repository, repository / ".git"};
  Strings bases = source.urls;
  append(bases, options_.mirrors);
  for (const auto& base : bases) {
    if (!base.starts_with("file://")) continue;
    const fs::path dir = replace_all(base.substr(base.find("//") + 2), "%20", " ");
    append(origins, {dir / source.download_filename, dir / folders_for(source)[0] / source.filename});
  }
  return std::ranges::any_of(origins,
                             [&](const fs::path& one) { return store::is_closed_to_readers(store_, one); });
}

bool Fetcher::is_closed(const recipes::Source& source) const {
  return has_closed_origin(source) || std::ranges::any_of(local_copies(source), [&](const fs::path& copy) {
           return store::is_closed_to_readers(store_, copy);
         });
}

Strings Fetcher::urls(const recipes::Source& source) const {
  Strings all;
  if (options_.offline && source.git && !local_repository(*source.git).empty())
    return {repository_url(*source.git)};
  if (options_.offline || !source.folder.empty()) return all;
  const auto add = [&](const std::string& base, const std::string& name) {
    add_once(all, joined_url(base, name));
  };
  const std::vector<fs::path> folders = folders_for(source);
  for (const auto& mirror :
       options_.mirrors.empty() || has_ambiguous_name(source) ? Strings{} : options_.mirrors) {
    for (const auto& folder : folders) add(mirror, folder / source.filename);
    add(mirror, source.filename);
  }
  for (const auto& base : source.urls) {
    for (const auto& url : urls_below(base, source)) add_once(all, url);
  }
  if (source.git) all.push_back(repository_url(*source.git));
  // Only with a checksum: the mirror knows a file by its name alone.
  if (source.in_collection && (!source.urls.empty() || source.git) && !source.checksums.empty() &&
      !options_.fallback_mirror.empty()) {
    for (const auto& folder : folders) add(options_.fallback_mirror, folder / source.filename);
  }
  return all;
}

std::string Fetcher::advice(const recipes::Source& source) const {
  if (!source.folder.empty()) return "correct 'path', which is relative to the recipe";
  const std::vector<fs::path> others = namesakes(source);
  const bool by_version =
      source.checksums.empty() && !others.empty() && is_of_another_version(source, others[0]);
  std::string text =
      by_version ? others[0].string() +
                       " is that of another version; give the recipe a checksum, or replace the file"
      : others.empty()
          ? "put it beside the recipe or in " + (store_.sources[0] / folders_for(source)[0]).string()
          : fmt::format("{} is from another {}; put the right file beside the recipe", others[0].string(),
                        source.git ? "git_config" : "URL");
  if (!source.urls.empty() || source.git) text += ", or run `kiln fetch` where there is a network";
  if (!options_.mirrors.empty() && has_ambiguous_name(source))
    text += "; its name lacks the version, so a mirror is asked only if it has a checksum";
  const std::string instructions = trim(recipe_.download_instructions);
  return instructions.empty() ? text : instructions + "\n" + text;
}

std::string Fetcher::content_of(const recipes::Source& source, const recipes::Input* earlier) const {
  if (earlier != nullptr && has(source.checksums, earlier->value)) return earlier->value;
  for (const auto& copy : local_copies(source)) {
    if (is_dir(copy)) return digest_of_folder(copy);
    if (const auto digest = verify_checksum(copy, source, copy)) return *digest;
  }
  if (!source.checksums.empty()) return source.checksums[0];
  const Strings addresses = Origin::of(source).addresses;
  const auto is_from_another_url = [&](const fs::path& file) {
    const Strings noted = Origin::noted_for(file).addresses;
    return !has(noted, addresses[0]) && remembered_sha256(file).value_or("") == earlier->value;
  };
  const auto still_stands = [&] {
    if (addresses.empty()) return true;
    if (!earlier->note.empty()) return join(addresses, " ").starts_with(earlier->note);
    // A lock has no note, and neither have the Inputs of kiln 0.1.0. The source path may still tell.
    const std::vector<fs::path> others = namesakes(source);
    return std::none_of(others.begin(), others.end(), is_from_another_url);
  };
  return earlier != nullptr && !earlier->value.empty() && still_stands()
             ? earlier->value
             : sha256_of_text(join(addresses, " "));
}

recipes::ContentOf Fetcher::contents_since(const recipes::Inputs& earlier) const {
  return [this, &earlier](const std::string& part, const recipes::Source& source) {
    return source.checksums.size() == 1
               ? source.checksums[0]
               : content_of(source, earlier.find(recipes::InputKind::file, part, source.filename));
  };
}

void Fetcher::note_origins(recipes::Inputs& inputs) const {
  for (const recipes::Recipe* one : recipes::with_its_parts(recipe_)) {
    std::vector<const recipes::Source*> files;
    add_needs(*one, files);
    for (const recipes::Source* file : files) {
      if (!file->checksums.empty()) continue;
      for (recipes::Input& input : inputs.items) {
        if (input.kind == recipes::InputKind::file && input.name == file->filename &&
            input.part == (one == &recipe_ ? "" : one->name))
          input.note = join(Origin::of(*file).addresses, " ");
      }
    }
  }
}

// A mirror knows a file by its name alone. One that is a copy of a source path has the file's note too.
Result<> Fetcher::check_mirrors_copy(const recipes::Source& source, const std::string& url,
                                     const fs::path& file) const {
  if (!source.checksums.empty() || (source.urls.empty() && !source.git)) return {};
  const fs::path note = file.parent_path() / "note";
  const bool has_note =
      download(note_of(url), KILN_TRY(open_file(note, O_WRONLY | O_CREAT)), kMiB).has_value();
  const Origin origin = Origin::from_note(has_note ? read_value(note) : "");
  if (!origin.version.empty() && !version_to_note(source).empty() &&
      origin.version != version_to_note(source))
    return fail("it is that of another version, and has no checksum");
  if (origin.addresses.empty() ? !namesakes(source).empty() : !origin.serves(source))
    return fail("it may be from another {}, and has no checksum", source.git ? "git_config" : "URL");
  return source.git && origin.checkout.empty() ? check_archive_is_whole(*source.git, file) : Result<>();
}

// Another build may be using a file that has the name already, so that one stays.
Result<fs::path> Fetcher::keep(const recipes::Source& source, const std::string& url, const fs::path& draft,
                               const std::string& sha256) const {
  // What someone outside the group could download is no secret of the group's.
  if (const auto group = store::group_named(recipe_.group); !recipe_.group.empty() && group)
    KILN_TRY(close_to_others(draft, *group));
  KILN_TRY(sync_path(draft));
  const fs::path dir = store_.sources[0] / folders_for(source)[0];
  Origin wanted = Origin::of(source);
  Origin got = origin_of_download(source, url);
  wanted.version = got.version = version_to_note(source);
  if (!got.version.empty()) got.content = sha256;
  const fs::path spare =
      spare_folder(source.checksums.empty() || source.git || !got.version.empty() ? wanted.digest() : sha256);
  fs::path file = dir / cached_name(source);
  KILN_TRY(make_dirs(file.parent_path()));
  // Unlike a rename, a link fails if the name is taken, on NFS too.
  if (link(draft.c_str(), file.c_str()) != 0) {
    if (errno == EEXIST || path_exists(file)) file = dir / spare / cached_name(source);
    KILN_TRY(make_dirs(file.parent_path()));
    KILN_TRY(move_path(draft, file));
  }
  if (!source.urls.empty() || source.git || !got.version.empty())
    KILN_TRY(write_file(note_of(file), got.note()));
  return file;
}

tl::expected<Obtained, Strings> Fetcher::verified_copy(const recipes::Source& source) const {
  Strings mismatches;
  std::optional<Obtained> doubtful;
  for (const auto& copy : local_copies(source)) {
    const std::string stamp = stamp_of(copy);
    const auto verified = verify_copy(copy, source);
    if (!verified)
      mismatches.push_back(verified.error().message);
    else if (!is_only_named(source, copy) || !has_ambiguous_name(source))
      return Obtained{copy, *verified, stamp};
    else if (!doubtful)
      doubtful = Obtained{copy, *verified, stamp};
  }
  if (doubtful) return *doubtful;
  return tl::unexpected(mismatches);
}

tl::expected<Obtained, Fault> Fetcher::obtain(const recipes::Source& source, const Log& log) const {
  const auto copy = verified_copy(source);
  const bool is_private = recipe_.group.empty() && has_closed_origin(source);
  const auto use_copy = [&] {
    if (is_private && is_within(copy->path, store_.sources[0]) &&
        !Origin::noted_for(copy->path).addresses.empty())
      keep_to_owner(copy->path);
    log("using " + copy->path.string());
    claim_for_version(source, *copy);
    return *copy;
  };
  // A copy that may be another version's is the last resort.
  if (copy && !(is_only_named(source, copy->path) && has_ambiguous_name(source))) return use_copy();
  Strings faults = copy ? Strings{} : copy.error();
  for (const auto& fault : faults) log(fault);
  Strings mismatches = source.checksums.empty() ? Strings{} : faults;
  const auto attempt = [&](const std::string& url) -> Result<std::optional<Obtained>> {
    const ScratchDir scratch =
        KILN_TRY(ScratchDir::create(store_.sources[0] / folders_for(source)[0], ".download-"));
    if (is_private || !recipe_.group.empty()) keep_to_owner(scratch.path());
    const fs::path draft = scratch.path() / "file";
    const bool clones = source.git && url == repository_url(*source.git);
    if (clones) log("cloning " + without_url_secrets(url));
    KILN_TRY(clones ? archive_repository(options_.offline ? kept_off_the_network(source) : source, draft,
                                         options_.for_git)
                    : download_with_retries(url, draft, options_.download_attempts, log));
    const auto verified = verify_checksum(draft, source, without_url_secrets(url));
    if (!verified) {
      mismatches.push_back(verified.error().message);
      return std::nullopt;
    }
    if (source.checksums.empty() && read_head(draft, 1).empty())
      return fail("{}: the server sent nothing", without_url_secrets(url));
    if (source.checksums.empty() && !contains(source.filename, ".htm") && is_web_page(draft))
      return fail("{}: the server sent an HTML page, not the file", without_url_secrets(url));
    if (origin_of_download(source, url).answered.empty()) {
      if (const auto fits = check_mirrors_copy(source, url, draft); !fits)
        return fail("{}: {}", without_url_secrets(url), fits.error().message);
    }
    if (is_private) keep_to_owner(draft);
    const fs::path file = KILN_TRY(keep(source, url, draft, *verified));
    return Obtained{file, *verified, stamp_of(file)};
  };
  const bool has_templates = contains(source.filename, "%(");
  for (const auto& url : has_templates ? Strings{} : urls(source)) {
    const auto kept = attempt(url);
    if (!kept) faults.push_back(without_url_secrets(kept.error().message));
    if (const auto file = kept.value_or(std::nullopt)) return *file;
    if (interrupted()) break;
  }
  if (copy && !interrupted()) return use_copy();
  if (!mismatches.empty())
    return tl::unexpected(Fault{Cause::checksum, join(mismatches, "; "), kMismatchAdvice});
  if (faults.empty())
    faults.emplace_back(has_templates      ? "kiln has no value for a template in its name"
                        : options_.offline ? "it is not here, and --offline forbids a download"
                                           : "it is not here, and has no URL");
  return tl::unexpected(Fault{Cause::download,
                              fmt::format("cannot get {}: {}", source.filename, join(faults, "; ")),
                              advice(source)});
}

}  // namespace kiln::build
