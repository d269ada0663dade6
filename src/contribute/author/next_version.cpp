#include "contribute/author/next_version.hpp"

#include "base/pattern.hpp"
#include "recipes/recipe/document.hpp"
#include "recipes/recipe/parts.hpp"

namespace kiln::contribute {
namespace {

std::string quoted_pattern(const std::string& text) { return "\\Q" + text + "\\E"; }

// Only where it stands whole, so that 1.2 is found neither in 11.2 nor in 1.2.3.
std::string with_number(const std::string& text, const std::string& old, const std::string& version) {
  return Pattern("(^|[^\\d.])" + quoted_pattern(old) + "($|[^\\d.]|\\.\\D)")
      .replace(text, "\\1" + version + "\\2");
}

// Also with other separators, as in demo_1_2_3.tar.gz or demo123.zip.
bool spells_version(const std::string& name, const std::string& version) {
  Strings parts = split(version, ".");
  const std::string separator = parts.size() > 2 ? "[-_]?" : "[-_]";
  std::transform(parts.begin(), parts.end(), parts.begin(), quoted_pattern);
  return with_number(name, version, "") != name ||
         (parts.size() > 1 &&
          Pattern("(^|[^\\d_])_?" + join(parts, separator) + "($|[^\\d_-]|[-_]\\D)").found_in(name));
}

// Comments stay as they are. `to` goes between the two groups of `place`.
std::string rewrite_code(const std::string& text, const Pattern& place, const std::string& to) {
  static const Pattern code(R"(^(?:"[^"\n]*"|'[^'\n]*'|[^#\n\s]#*|[^\S\n])*)");
  std::string changed;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size() - 1) + 1;
    const std::string line = text.substr(start, end - start);
    const std::size_t length = code.length_at_start(line);
    changed += place.replace(line.substr(0, length), "\\1" + replace_all(to, "\\", "\\\\") + "\\2") +
               line.substr(length);
    start = end;
  }
  return changed;
}

std::string replace_in_code(const std::string& text, const std::string& from, const std::string& to) {
  return from == to ? text
                    : rewrite_code(text, Pattern("(^|[^\\w.-])" + quoted_pattern(from) + "($|[^\\w.-])"), to);
}

// Only where it is the value after `word`, as in `tag: v1.2` or `('demo', '1.2')`.
std::string replace_after(const std::string& text, const std::string& word, const std::string& from,
                          const std::string& to) {
  return rewrite_code(text,
                      Pattern(R"(((?:^|[^\w.-]))" + quoted_pattern(word) + R"(["']?\s*[,:=]\s*["']?))" +
                              quoted_pattern(from) + R"(($|[^\w.-]))"),
                      to);
}

std::vector<const recipes::Source*> archives_of(const recipes::Recipe& recipe) {
  std::vector<const recipes::Source*> sources;
  for (const recipes::Recipe* one : recipes::with_its_parts(recipe)) {
    for (const recipes::Source& source : one->sources) {
      if (source.folder.empty()) sources.push_back(&source);
    }
  }
  return sources;
}

// Another crate has its version only by chance.
bool may_follow_version(const recipes::Source& source, const recipes::Recipe& recipe) {
  return source.folder.empty() && (source.crate.empty() || source.crate == lower(recipe.name));
}

// What decides which file a download gives. The name that it is kept under does not.
std::string address_of(const recipes::Source& source) {
  if (source.git) return join({source.git->url, source.git->name, source.git->tag, source.git->commit}, " ");
  return join(source.urls, " ") + " " + source.download_filename;
}

// The commit that a repository, or a forge's archive of it, is taken at. Empty if it names none.
std::string commit_of(const recipes::Source& source) {
  static const Pattern in_name(R"((?:^|[/=_-])([0-9a-f]{7,40})(?:\.tar|\.tgz|\.zip|$))");
  static const Pattern in_url(R"(/(?:archive|tarball|zipball|tar\.gz|zip)/([0-9a-f]{7,40})\b)");
  if (source.git) return source.git->commit;
  for (const Strings& found : {in_name.groups(source.download_filename), in_url.groups(address_of(source))}) {
    if (!found.empty() && found[1].find_first_of("abcdef") != std::string::npos) return found[1];
  }
  return "";
}

bool differs(const recipes::Source& one, const recipes::Source& other) {
  return one.filename != other.filename || address_of(one) != address_of(other);
}

// Moves the recipe's version, that of each part that has the same, and the names of their sources.
Result<std::string> text_with_version(const recipes::Recipe& old, const std::string& version) {
  std::string text = KILN_TRY(read_file(old.file));
  Strings names;
  for (const recipes::Recipe* one : recipes::with_its_parts(old)) {
    if (one->version != old.version) continue;
    text = replace_after(text, one->name, old.version, version);
    if (one->name == old.name) text = replace_after(text, "name", old.version, version);  // Python's variable
    for (const recipes::Source& source : one->sources) {
      if (!may_follow_version(source, *one)) continue;
      if (!source.crate.empty()) text = replace_after(text, source.crate, old.version, version);
      if (source.git && !source.git->tag.empty())
        text =
            replace_after(text, "tag", source.git->tag, with_number(source.git->tag, old.version, version));
      append(names, {source.filename, source.download_filename});
      for (const auto& url : source.urls)
        append(names, {url, url + "/", url + "/" + source.download_filename});
    }
  }
  auto changed = with_version(text, old.version, version, names);
  if (!changed) return fail("{}: {}", old.file.string(), changed.error().message);
  return changed;
}

// The first, unless only a later one is plainly the software's archive.
std::size_t main_source_of(const recipes::Recipe& recipe) {
  const std::string name = "(?i)^" + quoted_pattern(recipe.name);
  if (Pattern(name).found_in(recipe.sources[0].filename)) return 0;
  const Pattern plain(name + "[-_]?v?" + quoted_pattern(recipe.version) + R"(\.(tar|t.z|zip))");
  for (std::size_t i = 0; i < recipe.sources.size(); ++i) {
    if (plain.found_in(recipe.sources[i].filename)) return i;
  }
  return 0;
}

// Of a local source. The folders that hold the recipe too do not count.
bool names_only_old_version(const fs::path& before, const fs::path& after, const recipes::Recipe& old,
                            const recipes::Recipe& next) {
  return !before.empty() && spells_version(before.lexically_relative(old.file.parent_path()), old.version) &&
         spells_version(after, old.version) && !spells_version(after, next.version);
}

// Whether `next`, which was `old` before, would really build another version. Says whether a source has
// moved.
Result<bool> check_sources_move(const recipes::Recipe& old, const recipes::Recipe& next,
                                const fs::path& file) {
  bool moves = false;
  for (std::size_t i = 0; i < old.sources.size(); ++i) {
    const recipes::Source& before = old.sources[i];
    const recipes::Source& after = next.sources[i];
    if (i == 0 && names_only_old_version(before.folder, after.folder, old, next))
      return fail("{}:{}: the folder {} keeps the old version in its path; write that with %(version)s",
                  file.string(), before.where.line, before.folder.string());
    if (!may_follow_version(before, old)) continue;
    const auto refuse = [&](const std::string& why) {
      return fail("{}:{}: {} {}", file.string(), before.where.line, before.filename, why);
    };
    // A further source at a commit may be other software, unless it is named after this version.
    const std::string commit = commit_of(after);
    if (!commit.empty() && (after.git || commit == commit_of(before)) && (i == 0 || differs(before, after)))
      return refuse("names a commit, which kiln cannot know of the new version");
    const bool is_elsewhere = address_of(before) != address_of(after);
    if (!is_elsewhere && differs(before, after) && before.git)
      return refuse("would still come from the tag " + before.git->tag);
    const std::string name = after.git ? after.git->tag : after.download_filename;
    if (!is_elsewhere && spells_version(name, old.version))
      return refuse("keeps the old version in its name; write that with %(version)s");
    if (!is_elsewhere && i == 0 && differs(before, after) && old.sources.size() > 1)
      return refuse("would be the old download under a new name");
    moves = moves || is_elsewhere;
  }
  if (!moves) return false;
  const std::size_t main = main_source_of(old);
  if (const recipes::Source& source = old.sources[main];
      may_follow_version(source, old) && address_of(source) == address_of(next.sources[main]))
    return fail("{}:{}: {} does not change with the version, so the new recipe would build the old one",
                file.string(), source.where.line, source.filename);
  return true;
}

bool is_namesake(const recipes::Recipe& part, const recipes::Recipe& recipe) {
  return replace_all(lower(part.name), "_", "-") == replace_all(lower(recipe.name), "_", "-");
}

// It fails if `draft` would build anything of the old version. Returns notes on the parts.
Result<Strings> check_all_moves(const recipes::Recipe& old, const recipes::Recipe& draft) {
  const std::vector<const recipes::Recipe*> before = recipes::with_its_parts(old);
  const std::vector<const recipes::Recipe*> after = recipes::with_its_parts(draft);
  const auto as_many_sources = [](const recipes::Recipe* one, const recipes::Recipe* other) {
    return one->sources.size() == other->sources.size();
  };
  const std::string file = old.file;
  if (!std::equal(before.begin(), before.end(), after.begin(), after.end(), as_many_sources))
    return fail("{}: the new version has another number of sources; write it by hand", file);
  Strings moved;
  Strings notes;
  bool moves = false;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const recipes::Recipe& part = *before[i];
    if (after[i]->version == old.version)
      return fail("{}: {} would stay at {}; write its version on the line of its name", file, part.name,
                  old.version);
    if (after[i]->version == part.version) {
      if (is_namesake(part, old)) notes.push_back(fmt::format("{} stays at {}", part.name, part.version));
      continue;
    }
    const bool has_moved = KILN_TRY(check_sources_move(part, *after[i], old.file));
    // The recipe's own sources may be only the crates of its parts.
    const auto is_own = [&](const recipes::Source& source) { return source.crate.empty(); };
    if (!has_moved && std::any_of(part.sources.begin(), part.sources.end(), is_own))
      return fail(
          "{}: none of the sources of {} changes with its version, so the new recipe would build the old "
          "ones",
          file, part.name);
    moves = moves || has_moved;
    if (i > 0) moved.push_back(part.name);
  }
  if (!moves && !notes.empty())
    return fail("{}: {}, so the new recipe would build the old version", file, notes[0]);
  if (!moved.empty()) notes.push_back(fmt::format("{} moved too", join(moved, ", ")));
  if (moved.empty() && !moves && before.size() > 1)
    notes.emplace_back("none of its parts had its version, so all stay as they are");
  return notes;
}

// As if it lay where the old one does, so that its patches and local sources are found.
Result<recipes::Recipe> read_draft(const recipes::Recipe& old, const std::string& text,
                                   const fs::path& scratch) {
  const fs::path file = scratch / old.file.filename();
  KILN_TRY(write_file(file, text));
  auto recipe = recipes::read_recipe(file, old.easyblocks->constants(), *old.easyblocks);
  if (!recipe)
    return fail("with the new version, {}",
                replace_all(fail_with(recipe.error()).value().message, file.string(), old.file.string()));
  recipe->file = old.file;
  return *std::move(recipe);
}

// `digests` gets the SHA-256 of each of the draft's archives that has moved, and is empty for the others.
Result<std::string> with_checksums(std::string text, const recipes::Recipe& old, const recipes::Recipe& draft,
                                   const build::Fetcher& fetcher, const build::Fetcher::Log& log,
                                   Strings& digests, Strings& notes) {
  const std::vector<const recipes::Source*> before = archives_of(old);
  const std::vector<const recipes::Source*> after = archives_of(draft);
  digests.resize(after.size());
  Strings unlisted;
  Strings replaced;  // several parts may be built from one archive
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (!differs(*before[i], *after[i])) continue;
    recipes::Source unverified = *after[i];
    unverified.checksums.clear();
    const auto file = fetcher.obtain(unverified, log);
    if (!file) return fail("{}\n{}", file.error().summary, file.error().advice);
    if (build::is_web_page(file->path) && !contains(unverified.filename, ".htm"))
      return fail("{} is an HTML page, not the source", file->path.string());
    if (has(before[i]->checksums, file->sha256))
      return fail("{} is the same file as the old version's", file->path.string());
    digests[i] = file->sha256;
    for (const auto& sum : before[i]->checksums) {
      if (has(replaced, sum)) continue;
      replaced.push_back(sum);
      const Pattern stated("(?i)" + sum);
      if (!stated.found_in(text))
        return fail("{}: the checksum of {} is not written out in it", old.file.string(),
                    before[i]->filename);
      text = stated.replace(text, file->sha256);
    }
    if (before[i]->checksums.empty() && i < draft.sources.size())
      unlisted.push_back(fmt::format("{{'{}': '{}'}}", after[i]->filename, file->sha256));
    if (before[i]->checksums.empty() && i >= draft.sources.size())
      notes.push_back(fmt::format("{} has the checksum {}", after[i]->filename, file->sha256));
  }
  if (unlisted.empty()) return text;
  if (!old.document["checksums"].is_null())
    return fail("{}: its checksums lack a SHA-256 of each source; add those first", old.file.string());
  const std::string newline = contains(text, "\r\n") ? "\r\n" : "\n";
  return fmt::format("{}{}checksums{} [{}]{}", text, text.ends_with("\n") ? "" : newline,
                     recipes::is_easyconfig(old.file) ? " =" : ":", join(unlisted, ", "), newline);
}

// One checksum in the text may have stood for a source that has moved, and for one that has not.
Result<> check_checksums(const recipes::Recipe& old, const recipes::Recipe& next, const Strings& digests) {
  const std::vector<const recipes::Source*> before = archives_of(old);
  const std::vector<const recipes::Source*> after = archives_of(next);
  for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    const Strings& sums = after[i]->checksums;
    if (digests[i].empty() ? sums != before[i]->checksums || differs(*before[i], *after[i])
                           : !before[i]->checksums.empty() && !has(sums, digests[i]))
      return fail(
          "{}:{}: kiln cannot tell the name or the checksum of {} from another source's; write it by hand",
          old.file.string(), before[i]->where.line, before[i]->filename);
  }
  return {};
}

// The numbers of the lines that hold the old version, other than in a comment or as a dependency's.
Strings lines_with_old_version(std::string text, const recipes::Recipe& old, const std::string& version) {
  text = Pattern("[0-9a-fA-F]{32,}").replace(text, "");
  if (contains(version, old.version)) text = replace_all(text, version, "");
  for (const recipes::Dependency& dependency : old.dependencies) {
    text = replace_after(text, dependency.name, old.version, "");
    text = replace_all(text, dependency.name + "/" + old.version, "");
  }
  const Pattern whole(R"((^|[^\w.]|[_v]))" + quoted_pattern(old.version) + R"(($|[^\d.]|\.\D))");
  const Strings lines = split_lines(text);
  Strings numbers;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (rewrite_code(lines[i], whole, "") != lines[i]) numbers.push_back(std::to_string(i + 1));
  }
  return numbers;
}

}  // namespace

Result<std::string> with_version(const std::string& text, const std::string& old, const std::string& version,
                                 const Strings& files) {
  const Pattern stated(R"((?m)^((?:\xEF\xBB\xBF)?(?:\w+\s*=\s*)*version\s*[=:]\s*["']?))" +
                       quoted_pattern(old) + R"((["'\s]|\z))");
  if (!stated.found_in(text)) return fail("no line plainly says that its version is {}", old);
  std::string changed = stated.replace(text, "\\1" + version + "\\2");
  for (const auto& file : files) {
    if (const std::string next = with_number(file, old, version); next != file)
      changed = replace_in_code(changed, file, next);
  }
  return changed;
}

Result<NextRecipe> next_version(const recipes::Recipe& old, const std::string& version,
                                const store::Store& store, const build::BuildOptions& options,
                                const build::Fetcher::Log& log) {
  if (const std::string fault = recipes::module_part_fault(version);
      !fault.empty() || contains(version, "\\"))
    return fail("'{}' cannot be a version: {}", version, fault);
  if (version == old.version) return fail("{} is version {} already", old.file.string(), version);
  std::string text = KILN_TRY(text_with_version(old, version));
  const ScratchDir scratch = KILN_TRY(ScratchDir::create(fs::temp_directory_path(), "kiln-bump-"));
  const recipes::Recipe draft = KILN_TRY(read_draft(old, text, scratch.path()));
  NextRecipe next{draft.module(),
                  fmt::format("{}-{}{}", draft.name, draft.full_version(), old.file.extension().string())};
  next.notes = KILN_TRY(check_all_moves(old, draft));
  // A checksum may be listed under its file's name, which need not hold the version as it is.
  const std::vector<const recipes::Source*> before = archives_of(old);
  const std::vector<const recipes::Source*> after = archives_of(draft);
  for (std::size_t i = 0; i < before.size(); ++i)
    text = replace_in_code(text, before[i]->filename, after[i]->filename);
  Strings digests;
  next.text = KILN_TRY(
      with_checksums(text, old, draft, build::Fetcher(draft, store, options), log, digests, next.notes));
  KILN_TRY(check_checksums(old, KILN_TRY(read_draft(old, next.text, scratch.path())), digests));
  if (!draft.patches.empty())
    next.notes.push_back(
        fmt::format("it keeps {}, which may no longer apply", counted(draft.patches.size(), "patch file")));
  if (!draft.document["crates"].items.empty())
    next.notes.emplace_back("it keeps its crates; `kiln new` lists those of the new archive");
  if (const Strings lines = lines_with_old_version(next.text, old, version); !lines.empty())
    next.notes.push_back(fmt::format("{} is still on {} {}", old.version,
                                     lines.size() == 1 ? "line" : "lines", join(lines, ", ")));
  return next;
}

}  // namespace kiln::contribute
