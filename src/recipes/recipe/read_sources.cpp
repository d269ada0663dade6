#include "recipes/recipe/read_sources.hpp"

#include "base/pattern.hpp"
#include "base/secrets.hpp"
#include "recipes/recipe/easyblock_set.hpp"
#include "recipes/recipe/read.hpp"

namespace kiln::recipes {
namespace {

// A file's name is shown and kept in many places. What ends like an archive is no secret, as in ?key=a.zip.
std::string without_secret_parameters(const std::string& name) {
  static const Pattern archive(R"(=[^&]*\.(tar|t?gz|t?bz2|t?xz|zst|zip|whl)$)");
  static const Pattern masked(R"([?&][\w.-]*=\*\*\*)");
  const std::size_t end = archive.found_in(name) ? name.find_last_of("?&") : name.size();
  const std::string plain = masked.replace(without_url_secrets(name.substr(0, end)), "");
  // The first parameter that stays takes the place of one that went.
  std::string whole = plain + name.substr(std::min(end, name.size()));
  if (const std::size_t query = name.find('?'); query < whole.size() && whole[query] == '&')
    whole[query] = '?';
  return whole;
}

Source source_named(const std::string& name, const Value& entry, const Recipe& recipe, Problems& problems) {
  Source source{.filename = name, .urls = recipe.document["source_urls"].as_texts(), .where = entry.where};
  if (contains(name, "://")) {
    source.urls = {name.substr(0, name.rfind('/'))};
    source.filename = name.substr(name.rfind('/') + 1);
  }
  source.download_filename =
      entry["download_filename"].is_text() ? entry["download_filename"].text : source.filename;
  if (const std::size_t query = name.find('?'); query != name.npos) {
    const std::size_t start = contains(name, "://") ? name.rfind('/', query) + 1 : 0;
    source.filename = without_secret_parameters(name.substr(start));
    if (contains(name, "://")) source.filename.erase(0, source.filename.rfind('/') + 1);
  }
  if (contains(name, "://")) source.filename = source.filename.substr(0, source.filename.find_first_of("?#"));
  source.alt_location = entry["alt_location"].text;
  Strings own_urls = entry["source_urls"].as_texts();
  source.urls.insert(source.urls.begin(), own_urls.begin(), own_urls.end());
  if (source.filename.empty()) problems.emplace_back(entry.where, "this entry names no file");
  return source;
}

GitSource read_git_source(const Value& keys, const std::string& filename, Recipe& recipe,
                          Problems& problems) {
  static const Strings known = split(
      "url repo_name commit tag recursive keep_git_dir clone_into recurse_submodules extra_config_params");
  for (const Value& key : keys.items) {
    if (!has(known, key.key))
      add_once(recipe.unsupported, fmt::format("'{}' in git_config", printable(key.key)));
  }
  check_booleans(keys, {"recursive", "keep_git_dir"}, problems);
  GitSource git{keys["url"].text,
                keys["repo_name"].text,
                keys[keys["clone_into"].is_text() ? "clone_into" : "repo_name"].text,
                keys["commit"].text,
                keys["tag"].text,
                keys["recursive"].as_bool() == true,
                keys["keep_git_dir"].as_bool() == true,
                keys["recurse_submodules"].as_texts(),
                keys["extra_config_params"].as_texts()};
  if (git.url.empty() || git.name.empty() || git.commit.empty() == git.tag.empty()) {
    problems.emplace_back(keys.where, "git_config needs url, repo_name, and either commit or tag");
  } else if (!stays_inside(git.folder) || git.url.starts_with("-") || git.commit.starts_with("-") ||
             git.tag.starts_with("-")) {
    problems.emplace_back(keys.where, "in git_config, nothing may start with '-' or lead out of the archive");
  }
  if (!filename.ends_with(".tar.gz") && !filename.ends_with(".tar.xz") && !filename.ends_with(".tar"))
    add_once(recipe.unsupported, "a source from 'git_config' that is no .tar, .tar.gz or .tar.xz");
  return git;
}

// [name, version, repository, commit].
Source crate_in_repository(const Strings& words, const Position& where, Problems& problems) {
  static const Pattern address(R"([\w/].*/[\w-][^/]*/?)");
  static const Pattern commit("[0-9a-f]{7,64}");
  if (!address.matches(words[2]) || !commit.matches(words[3])) {
    problems.emplace_back(where,
                          "a crate from git is [name, version, the repository's URL, the commit's hash]");
    return {};
  }
  const fs::path url = words[2].ends_with("/") ? words[2].substr(0, words[2].size() - 1) : words[2];
  const std::string name = url.extension() == ".git" ? url.stem() : url.filename();
  return {
      .filename = fmt::format("{}-{}-{}.tar.xz", words[0], words[1], words[3].substr(0, 8)),
      .git =
          GitSource{
              .url = url.parent_path(), .name = name, .folder = name, .commit = words[3], .recursive = true},
      .where = where};
}

// A recipe with no other source is that of its first crate.
void read_crates(Recipe& recipe, Problems& problems) {
  for (const Value& entry : recipe.document["crates"].items) {
    const Strings words = entry.as_texts();
    if ((words.size() != 2 && words.size() != 4) || !module_part_fault(words[0]).empty()) {
      problems.emplace_back(entry.where, "a crate is [name, version]");
      continue;
    }
    Source source = words.size() == 4
                        ? crate_in_repository(words, entry.where, problems)
                        : Source{.filename = fmt::format("{}-{}.tar.gz", words[0], words[1]),
                                 .download_filename = fmt::format("{}/{}/download", words[0], words[1]),
                                 .urls = {recipe.easyblocks->constants().text_of("CRATES_SOURCE")},
                                 .alt_location = "crates.io",  // where EasyBuild keeps all crates
                                 .where = entry.where};
    if (!recipe.sources.empty() || recipe.parts != nullptr) source.crate = words[0];
    recipe.sources.push_back(std::move(source));
  }
}

Source read_source(const Value& entry, Recipe& recipe, Problems& problems) {
  if (!entry.is_map()) return source_named(entry.text, entry, recipe, problems);
  const std::size_t before = problems.size();
  static const Strings known =
      split("filename download_filename source_urls extract_cmd path alt_location git_config");
  check_keys(entry, known, problems);
  if (problems.size() > before) return {};
  if (const Value& path = entry["path"]; path.is_text()) {
    const fs::path folder = absolute_path(recipe.file.parent_path() / path.text);
    return {.filename = folder.filename(), .folder = folder, .where = entry.where};
  }
  Source source = source_named(entry["filename"].text, entry, recipe, problems);
  source.extract_cmd = entry["extract_cmd"].text;
  if (!entry["git_config"].is_null())
    source.git = read_git_source(entry["git_config"], source.filename, recipe, problems);
  if (source.git) source.urls.clear();
  return source;
}

Patch read_patch(const Value& entry, const Recipe& recipe, Problems& problems) {
  Patch patch;
  std::string name = entry.text;
  std::string level;
  if (entry.is_map()) {
    check_keys(entry, {"name", "level", "sourcepath", "copy", "alt_location", "opts"}, problems);
    name = entry["name"].text;
    level = entry["level"].text;
    patch.options = entry["opts"].text;
    patch.copy = entry["copy"].is_text();
    patch.folder = entry[patch.copy ? "copy" : "sourcepath"].text;
  } else if (entry.items.size() == 2) {
    name = entry.items[0].text;
    (parse_integer(entry.items[1].text) ? level : patch.folder) = entry.items[1].text;
    patch.copy = level.empty() && !contains(name, ".patch") && !name.ends_with(".diff");
  }
  if (const auto number = parse_integer(level); number && *number >= 0 && *number < 100) {
    patch.level = static_cast<int>(*number);
  } else if (!level.empty()) {
    problems.emplace_back(entry.where,
                          fmt::format("the patch level '{}' is not a small whole number", level));
  }
  patch.file = source_named(name, entry, recipe, problems);
  return patch;
}

void add_checksums(const Value& entry, Source& file, Recipe& recipe, Dialect dialect, Problems& problems) {
  static const Strings other_kinds{"md5", "sha1", "sha512", "adler32", "crc32", "size"};
  if (entry.is_null()) return;
  if (entry.is_map()) return add_checksums(entry[file.filename], file, recipe, dialect, problems);
  const std::string& kind = entry.items.size() == 2 ? entry.items[0].text : entry.key;
  if (entry.is_list() && kind == "sha256")
    return add_checksums(entry.items[1], file, recipe, dialect, problems);
  if (dialect == Dialect::easybuild &&
      (entry.text.size() == 32 || (entry.is_list() && has(other_kinds, kind))))
    return add_once(recipe.unsupported, "a checksum that is not SHA-256");
  for (const auto& alternative : entry.items) add_checksums(alternative, file, recipe, dialect, problems);
  if (entry.is_list()) return;
  std::string digits =
      lower(trim(std::string_view(entry.text).substr(entry.text.starts_with("sha256:") ? 7 : 0)));
  if (digits.size() != 64 ||
      !std::all_of(digits.begin(), digits.end(), [](unsigned char c) { return std::isxdigit(c); })) {
    problems.emplace_back(
        entry.where,
        fmt::format("'{}' is not a SHA-256 checksum, which has 64 hexadecimal digits", entry.text));
  }
  file.checksums.push_back(std::move(digits));
}

void read_checksums(Recipe& recipe, Dialect dialect, Problems& problems) {
  std::vector<Source*> files;
  Strings names;
  for (auto& source : recipe.sources) {
    if (source.folder.empty()) files.push_back(&source);
  }
  for (auto& patch : recipe.patches) files.push_back(&patch.file);
  for (auto& patch : recipe.post_install.patches) files.push_back(&patch.file);
  std::multimap<std::string, Source*> by_name;
  for (Source* file : files) {
    names.push_back(file->filename);
    by_name.emplace(file->filename, file);
  }
  for (Source* file : files) {
    if (without_url_secrets(file->download_filename) == file->download_filename) continue;
    names.push_back(file->download_filename);
    by_name.emplace(file->download_filename, file);
  }

  std::size_t position = 0;
  for (const auto& entry : recipe.document["checksums"].items) {
    if (entry.is_map()) {
      // An .eb file lists the sources of every architecture.
      if (dialect == Dialect::kiln) check_keys(entry, names, problems);
      for (const Value& sums : entry.items) {
        for (auto [file, end] = by_name.equal_range(sums.key); file != end; ++file)
          add_checksums(sums, *file->second, recipe, dialect, problems);
      }
      if (dialect == Dialect::easybuild && position < files.size() && files[position]->checksums.empty() &&
          std::none_of(entry.items.begin(), entry.items.end(),
                       [&](const Value& sum) { return sum.key == names[position]; }))
        add_once(recipe.unsupported, fmt::format("checksums that leave out {}", names[position]));
    } else if (position < files.size()) {
      add_checksums(entry, *files[position], recipe, dialect, problems);
    } else if (dialect == Dialect::kiln) {
      problems.emplace_back(
          entry.where,
          fmt::format("there are more checksums than source and patch files ({})", files.size()));
    }
    ++position;
  }
}

}  // namespace

void read_sources(Recipe& recipe, Dialect dialect, Problems& problems) {
  for (const auto& entry : recipe.document["sources"].items)
    recipe.sources.push_back(read_source(entry, recipe, problems));
  if (recipe.kind != nullptr) read_crates(recipe, problems);
  for (const auto& entry : recipe.document["patches"].items)
    recipe.patches.push_back(read_patch(entry, recipe, problems));
  for (const auto& entry : recipe.document["postinstallpatches"].items)
    recipe.post_install.patches.push_back(read_patch(entry, recipe, problems));
  read_checksums(recipe, dialect, problems);
}

}  // namespace kiln::recipes
