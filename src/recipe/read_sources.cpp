#include "recipe/read_sources.hpp"

namespace kiln {
namespace {

Source source_named(const std::string& name, const Value& entry, const Recipe& recipe, Problems& problems) {
  Source source{.filename = name, .urls = recipe.texts("source_urls"), .where = entry.where};
  if (contains(name, "://")) {
    source.urls = {name.substr(0, name.rfind('/'))};
    source.filename = name.substr(name.rfind('/') + 1);
  }
  source.download_filename =
      entry["download_filename"].is_text() ? entry["download_filename"].text : source.filename;
  if (contains(name, "://")) source.filename = source.filename.substr(0, source.filename.find_first_of("?#"));
  Strings own_urls = entry["source_urls"].as_texts();
  source.urls.insert(source.urls.begin(), own_urls.begin(), own_urls.end());
  if (source.filename.empty()) problems.emplace_back(entry.where, "this entry names no file");
  return source;
}

Source read_source(const Value& entry, const Recipe& recipe, Problems& problems) {
  if (!entry.is_map()) return source_named(entry.text, entry, recipe, problems);
  const std::size_t before = problems.size();
  check_keys(entry, {"filename", "download_filename", "source_urls", "extract_cmd", "path"}, problems);
  if (problems.size() > before) return {};
  if (const Value& path = entry["path"]; path.is_text()) {
    const fs::path folder = absolute_path(recipe.file.parent_path() / path.text);
    return {.filename = folder.filename(), .folder = folder, .where = entry.where};
  }
  Source source = source_named(entry["filename"].text, entry, recipe, problems);
  source.extract_cmd = entry["extract_cmd"].text;
  return source;
}

Patch read_patch(const Value& entry, const Recipe& recipe, Problems& problems) {
  Patch patch;
  std::string name = entry.text;
  std::string level;
  if (entry.is_map()) {
    check_keys(entry, {"name", "level", "sourcepath", "copy"}, problems);
    name = entry["name"].text;
    level = entry["level"].text;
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

void add_checksums(const Value& entry, Source& file, Problems& problems) {
  for (const auto& sum : entry.as_list()) {
    const std::string digits = lower(trim(sum.text.starts_with("sha256:") ? sum.text.substr(7) : sum.text));
    if (digits.size() != 64 || digits.find_first_not_of("0123456789abcdef") != digits.npos) {
      problems.emplace_back(
          sum.where,
          fmt::format("'{}' is not a SHA-256 checksum, which has 64 hexadecimal digits", sum.text));
    }
    file.checksums.push_back(digits);
  }
}

void read_checksums(Recipe& recipe, Problems& problems) {
  std::vector<Source*> files;
  Strings names;
  for (auto& source : recipe.sources) {
    if (source.folder.empty()) files.push_back(&source);
  }
  for (auto& patch : recipe.patches) files.push_back(&patch.file);
  for (const Source* file : files) names.push_back(file->filename);

  std::size_t position = 0;
  for (const auto& entry : recipe.keys["checksums"].items) {
    if (entry.is_map()) {
      check_keys(entry, names, problems);
      for (Source* file : files) add_checksums(entry[file->filename], *file, problems);
    } else if (position < files.size()) {
      add_checksums(entry, *files[position], problems);
    } else {
      problems.emplace_back(
          entry.where,
          fmt::format("there are more checksums than source and patch files ({})", files.size()));
    }
    ++position;
  }
}

}  // namespace

void read_sources(Recipe& recipe, Problems& problems) {
  for (const auto& entry : recipe.keys["sources"].items)
    recipe.sources.push_back(read_source(entry, recipe, problems));
  for (const auto& entry : recipe.keys["patches"].items)
    recipe.patches.push_back(read_patch(entry, recipe, problems));
  read_checksums(recipe, problems);
}

}  // namespace kiln
