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

// Comments stay as they are.
std::string replace_in_code(const std::string& text, const std::string& from, const std::string& to) {
  static const Pattern code(R"(^(?:"[^"\n]*"|'[^'\n]*'|[^#\n\s]#*|[^\S\n])*)");
  const Pattern whole("(^|[^\\w.-])" + quoted_pattern(from) + "($|[^\\w.-])");
  std::string changed;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size() - 1) + 1;
    const std::string line = text.substr(start, end - start);
    const std::size_t length = code.length_at_start(line);
    changed += whole.replace(line.substr(0, length), "\\1" + replace_all(to, "\\", "\\\\") + "\\2") +
               line.substr(length);
    start = end;
  }
  return changed;
}

std::vector<const recipes::Source*> archives_of(const recipes::Recipe& recipe) {
  std::vector<const recipes::Recipe*> all{&recipe};
  append(all, recipes::parts_of(recipe).in_order());
  for (const recipes::Recipe& part : recipes::parts_of(recipe).foreign) all.push_back(&part);
  std::vector<const recipes::Source*> sources;
  for (const recipes::Recipe* one : all) {
    for (const recipes::Source& source : one->sources) {
      if (source.folder.empty()) sources.push_back(&source);
    }
  }
  return sources;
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

Result<std::string> with_checksums(std::string text, const recipes::Recipe& old, const recipes::Recipe& draft,
                                   const build::Fetcher& fetcher, const build::Fetcher::Log& log,
                                   Strings& notes) {
  const std::vector<const recipes::Source*> before = archives_of(old);
  const std::vector<const recipes::Source*> after = archives_of(draft);
  if (before.size() != after.size())
    return fail("{}: the new version has another number of sources; write it by hand", old.file.string());
  Strings unlisted;
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (before[i]->filename == after[i]->filename &&
        before[i]->download_filename == after[i]->download_filename && before[i]->urls == after[i]->urls)
      continue;
    if (after[i]->git && !after[i]->git->commit.empty())
      return fail("{}: it names a commit, which kiln cannot know of the new version", old.file.string());
    recipes::Source unverified = *after[i];
    unverified.checksums.clear();
    const auto file = fetcher.obtain(unverified, log);
    if (!file) return fail("{}\n{}", file.error().summary, file.error().advice);
    if (build::is_web_page(file->path) && !contains(unverified.filename, ".htm"))
      return fail("{} is an HTML page, not the source", file->path.string());
    if (has(before[i]->checksums, file->sha256))
      return fail("{} is the same file as the old version's", file->path.string());
    for (const auto& sum : before[i]->checksums) {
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
  Strings names;
  for (const recipes::Source& source : old.sources) {
    if (!source.crate.empty() && source.crate != lower(old.name)) continue;
    append(names, {source.filename, source.download_filename});
    for (const auto& url : source.urls) append(names, {url, url + "/", url + "/" + source.download_filename});
  }
  auto text = with_version(KILN_TRY(read_file(old.file)), old.version, version, names);
  if (!text) return fail("{}: {}", old.file.string(), text.error().message);

  const ScratchDir scratch = KILN_TRY(ScratchDir::create(fs::temp_directory_path(), "kiln-bump-"));
  const recipes::Recipe draft = KILN_TRY(read_draft(old, *text, scratch.path()));
  // A checksum may be listed under its file's name, which need not hold the version as it is.
  const std::vector<const recipes::Source*> before = archives_of(old);
  const std::vector<const recipes::Source*> after = archives_of(draft);
  bool moves = false;
  for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    *text = replace_in_code(*text, before[i]->filename, after[i]->filename);
    moves = moves || before[i]->download_filename != after[i]->download_filename ||
            before[i]->urls != after[i]->urls ||
            (before[i]->git && before[i]->filename != after[i]->filename);
  }
  if (!moves && !old.sources.empty())
    return fail(
        "{}: none of its sources changes with its version, so the new recipe would build the old ones",
        old.file.string());

  NextRecipe next{draft.module(),
                  fmt::format("{}-{}{}", draft.name, draft.full_version(), old.file.extension().string())};
  next.text =
      KILN_TRY(with_checksums(*text, old, draft, build::Fetcher(draft, store, options), log, next.notes));
  KILN_TRY(read_draft(old, next.text, scratch.path()));
  if (!draft.patches.empty())
    next.notes.push_back(
        fmt::format("it keeps {}, which may no longer apply", counted(draft.patches.size(), "patch file")));
  if (!draft.document["crates"].items.empty())
    next.notes.emplace_back("it keeps its crates; `kiln new` lists those of the new archive");
  return next;
}

}  // namespace kiln::contribute
