#include "plan/library.hpp"

#include "base/version.hpp"
#include "base/yaml.hpp"

namespace kiln {
namespace {

const Strings kRecipeExtensions{".yaml", ".yml"};

bool is_recipe_file(const fs::path& file) { return has_recipe_extension(file) && file.stem() != "constants"; }

bool is_older(const RecipePtr& a, const RecipePtr& b) {
  const auto plain = [](const RecipePtr& recipe) { return recipe->text("versionsuffix").empty(); };
  if (plain(a) != plain(b)) return plain(b);
  const int order = compare_versions(a->version, b->version);
  return order != 0 ? order < 0 : compare_versions(a->toolchain.version, b->toolchain.version) < 0;
}

// Even a recipe with a fault in it has a name, so that the fault is reported and not "no such recipe".
std::string name_stated_in(const fs::path& file) {
  if (const auto document = read_yaml(file)) return (*document)["name"].text;
  const Strings words = split(field_of(read_file(file, kMiB).value_or(""), "name", ':'), " \"'");
  return words.empty() ? "" : words[0];
}

}  // namespace

bool has_recipe_extension(const fs::path& file) { return has(kRecipeExtensions, lower(file.extension())); }

std::vector<fs::path> recipe_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const auto& entry : list_dir(folder)) {
    const std::string name = entry.filename();
    // Local sources and node profiles hold YAML that is no recipe.
    if (name.starts_with(".") || name == "src" || name == "profiles") continue;
    if (is_recipe_file(entry)) {
      files.push_back(entry);
    } else if (std::error_code ignored; fs::is_directory(fs::symlink_status(entry, ignored))) {
      append(files, recipe_files_in(entry));
    }
  }
  return files;
}

Library::Library(std::vector<fs::path> folders, std::vector<fs::path> shallow, Constants constants)
    : folders_(std::move(folders)), shallow_(std::move(shallow)), constants_(std::move(constants)) {}

Result<RecipePtr> Library::load(const fs::path& file) {
  RecipePtr& cached = loaded_[absolute_path(file)];
  if (!cached) {
    auto recipe = read_recipe(file, constants_);
    if (!recipe) return fail_with(recipe.error());
    cached = std::make_shared<const Recipe>(*std::move(recipe));
  }
  return cached;
}

Result<RecipePtr> Library::resolve(const std::string& request) {
  if (has_recipe_extension(request) || (path_exists(request) && !is_dir(request) && !is_program(request))) {
    fs::path file = request;
    for (const auto& folder :
         path_exists(file) || file.has_parent_path() ? std::vector<fs::path>{} : folders_) {
      for (const auto& found : recipe_files_in(folder)) {
        if (found.filename() == request && !path_exists(file)) file = found;
      }
    }
    RecipePtr recipe = KILN_TRY(load(file));
    const RecipePtr& first = requested_.emplace(recipe->module(), recipe).first->second;
    if (first != recipe)
      return fail("{} and {} both define {}", first->file.string(), recipe->file.string(), recipe->module());
    return recipe;
  }
  const std::size_t slash = request.find('/');
  const std::string name = request.substr(0, slash);
  RecipePtr recipe = KILN_TRY(find(name, slash == request.npos ? "" : request.substr(slash + 1)));
  if (!recipe) return fail("no recipe for '{}'{}", request, alternatives(name));
  return recipe;
}

// NAME-VERSION.yaml in FOLDER, FOLDER/NAME or FOLDER/n/NAME; with no version, every such file.
std::vector<fs::path> Library::conventional_files(const std::string& name,
                                                  const std::string& full_version) const {
  std::vector<fs::path> files;
  if (!module_part_fault(name).empty()) return files;
  for (const auto& folder : folders_) {
    for (const auto& dir : {folder, folder / name, folder / letter_folder(name) / name}) {
      for (const auto& extension : kRecipeExtensions) {
        const std::string file =
            fmt::format("{}-{}{}", name, full_version.empty() ? "*" : full_version, extension);
        if (full_version.empty()) append(files, glob_paths(dir, file));
        if (!full_version.empty() && path_exists(dir / file)) files.push_back(dir / file);
      }
    }
  }
  return files;
}

const std::multimap<std::string, fs::path>& Library::files_by_content() {
  if (by_content_) return *by_content_;
  by_content_.emplace();
  for (const auto& folder : folders_) {
    for (const auto& file : has(shallow_, folder) ? list_dir(folder) : recipe_files_in(folder)) {
      if (is_recipe_file(file)) by_content_->emplace(name_stated_in(file), file);
    }
  }
  return *by_content_;
}

Result<std::vector<RecipePtr>> Library::all_versions(const std::string& name) {
  std::vector<RecipePtr> recipes;
  for (auto entry = requested_.lower_bound(name + "/");
       entry != requested_.end() && entry->second->name == name; ++entry) {
    recipes.push_back(entry->second);
  }
  std::vector<fs::path> files;
  for (auto [entry, end] = files_by_content().equal_range(name); entry != end; ++entry)
    files.push_back(entry->second);
  for (const auto& file : conventional_files(name, "")) {
    if (name_stated_in(file) == name) files.push_back(file);
  }
  for (const auto& file : files) recipes.push_back(KILN_TRY(load(file)));
  return recipes;
}

Result<RecipePtr> Library::find(const std::string& name, const std::string& full_version) {
  const std::string module = name + "/" + full_version;
  if (const auto named = requested_.find(module); named != requested_.end()) return named->second;
  if (!full_version.empty()) {
    for (const auto& file : conventional_files(name, full_version)) {
      RecipePtr recipe = KILN_TRY(load(file));
      if (recipe->module() == module) return recipe;
    }
  }
  RecipePtr best;
  for (const auto& recipe : KILN_TRY(all_versions(name))) {
    if (recipe->module() == module) return recipe;
    if (full_version.empty() && (!best || is_older(best, recipe))) best = recipe;
  }
  return best;
}

std::string Library::alternatives(const std::string& name) {
  Strings versions;
  for (const auto& recipe : all_versions(name).value_or(std::vector<RecipePtr>{}))
    add_once(versions, recipe->module());
  if (!versions.empty()) return "; there is " + join(versions, ", ");
  Strings names;
  for (const auto& entry : files_by_content()) names.push_back(entry.first);
  const std::string hint = suggestion(name, names);
  return hint.empty() ? "; add its folder to the recipe path with --robot" : hint;
}

}  // namespace kiln
