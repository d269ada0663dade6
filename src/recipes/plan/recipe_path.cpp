#include "recipes/plan/recipe_path.hpp"

#include <unistd.h>

#include "base/version.hpp"
#include "base/yaml.hpp"
#include "recipes/recipe/document.hpp"

namespace kiln::recipes {
namespace {

const Strings kRecipeExtensions{".yaml", ".yml", ".eb"};

bool is_recipe_file(const fs::path& file) {
  return has_recipe_extension(file) && file.stem() != "constants" && file.filename() != "revisions.yaml";
}

bool is_older(const RecipePtr& a, const RecipePtr& b) {
  // YAML goes before an .eb file, however new.
  const auto standing = [](const RecipePtr& recipe) {
    return std::pair{!recipe->only_by_version, !is_easyconfig(recipe->file)};
  };
  if (standing(a) != standing(b)) return standing(a) < standing(b);
  const auto plain = [](const RecipePtr& recipe) { return recipe->versionsuffix.empty(); };
  if (plain(a) != plain(b)) return plain(b);
  const int order = compare_versions(a->version, b->version);
  return order != 0 ? order < 0 : compare_versions(a->toolchain.version, b->toolchain.version) < 0;
}

// Even a recipe with a fault in it has a name, so that the fault is reported and not "no such recipe".
std::string name_stated_in(const fs::path& file, Strings& unreadable) {
  if (access(file.c_str(), R_OK) != 0) add_once(unreadable, fail_errno(file).value().message);
  if (is_easyconfig(file)) {
    const Strings words = split(field_of(read_file(file, kMiB).value_or(""), "name", '='), " \"'");
    return words.empty() ? "" : words[0];
  }
  if (const auto document = read_yaml(file)) return (*document)["name"].text;
  const Strings words = split(field_of(read_file(file, kMiB).value_or(""), "name", ':'), " \"'");
  return words.empty() ? "" : words[0];
}

}  // namespace

bool has_recipe_extension(const fs::path& file) { return has(kRecipeExtensions, lower(file.extension())); }

std::vector<fs::path> recipe_files_in(const fs::path& folder, Strings& unreadable) {
  if (const std::string fault = unreadable_folder(folder); !fault.empty()) add_once(unreadable, fault);
  std::map<std::string, bool> is_folder;  // sorted by name
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored))
    is_folder[entry.path().filename()] = !entry.is_symlink(ignored) && entry.is_directory(ignored);
  std::vector<fs::path> files;
  for (const auto& [name, descend] : is_folder) {
    // Local sources, node profiles and easyblocks hold YAML that is no recipe, and EasyBuild keeps outdated
    // files apart.
    if (name.starts_with(".") || name == "src" || name == "profiles" || name == "easyblocks" ||
        name == "__archive__")
      continue;
    if (descend) {
      for (auto& file : recipe_files_in(folder / name, unreadable)) files.push_back(std::move(file));
    } else if (is_recipe_file(name)) {
      files.push_back(folder / name);
    }
  }
  return files;
}

RecipePath::RecipePath(std::vector<fs::path> folders, std::vector<fs::path> shallow,
                       std::shared_ptr<const EasyblockSet> easyblocks)
    : folders_(std::move(folders)), shallow_(std::move(shallow)), easyblocks_(std::move(easyblocks)) {}

Result<RecipePtr> RecipePath::load(const fs::path& file) {
  RecipePtr& cached = loaded_[absolute_path(file)];
  if (!cached) {
    auto recipe = read_recipe(file, constants(), *easyblocks_);
    if (!recipe) return fail_with(recipe.error());
    cached = std::make_shared<const Recipe>(*std::move(recipe));
  }
  return cached;
}

Result<RecipePtr> RecipePath::retarget(const RecipePtr& recipe, const Toolchain& toolchain) {
  if (recipe->toolchain == toolchain) return recipe;
  RecipePtr& cached = loaded_[recipe->file.native() + " with " + toolchain.module()];
  if (!cached) {
    auto moved = read_recipe(recipe->file, constants(), *easyblocks_, toolchain);
    if (!moved) return fail_with(moved.error());
    moved->written_toolchain = recipe->toolchain;
    cached = std::make_shared<const Recipe>(*std::move(moved));
  }
  return cached;
}

Result<RecipePtr> RecipePath::read_again(const Recipe& recipe, const EasyblockSet* easyblocks,
                                         std::optional<Toolchain> instead) {
  if (instead == recipe.toolchain) instead.reset();
  auto read =
      read_recipe(recipe.file, constants(), easyblocks == nullptr ? *easyblocks_ : *easyblocks, instead);
  if (!read) return fail_with(read.error());
  if (instead) read->written_toolchain = recipe.toolchain;
  const auto made = std::make_shared<const Recipe>(*std::move(read));
  return requested_[made->module()] = made;
}

std::vector<fs::path> RecipePath::files_in(const fs::path& folder) {
  std::vector<fs::path> files =
      has(shallow_, folder) ? list_dir(folder) : recipe_files_in(folder, unreadable_);
  std::erase_if(files, [](const fs::path& file) { return !is_recipe_file(file); });
  return files;
}

std::vector<fs::path> RecipePath::all_files() {
  std::vector<fs::path> files;
  for (const auto& folder : folders_) append(files, files_in(folder));
  return files;
}

fs::path RecipePath::conventional_easyconfig(const std::string& file_name) {
  // Any hyphen may be the one that ends the software's name.
  const std::string stem = fs::path(file_name).stem();
  for (std::size_t end = 0; is_easyconfig(file_name) && (end = stem.find('-', end + 1)) != stem.npos;) {
    for (const auto& file : conventional_files(stem.substr(0, end), stem.substr(end + 1))) {
      if (file.filename() == file_name) return file;
    }
  }
  return {};
}

Result<fs::path> RecipePath::find_file(const std::string& file_name) {
  if (fs::path file = conventional_easyconfig(file_name); !file.empty()) return file;
  Strings names;
  for (const auto& folder : folders_) {
    for (const auto& file : recipe_files_in(folder, unreadable_)) {
      if (file.filename() == file_name) return file;
      names.push_back(file.filename());
    }
  }
  const std::string hint = suggestion(file_name, names, 4);
  return fail("{}: no such file, here or on the recipe path{}", file_name,
              hint.empty() ? "; --robot adds a folder" : hint);
}

Result<RecipePtr> RecipePath::resolve(const std::string& request) {
  if (has_recipe_extension(request) || (path_exists(request) && !is_dir(request) && !is_program(request))) {
    RecipePtr recipe = KILN_TRY(load(
        path_exists(request) || contains(request, "/") ? fs::path(request) : KILN_TRY(find_file(request))));
    const RecipePtr& first = requested_.emplace(recipe->module(), recipe).first->second;
    if (first->file != recipe->file)
      return fail("{} and {} both define {}", first->file.string(), recipe->file.string(), recipe->module());
    return recipe;
  }
  const std::size_t slash = request.find('/');
  const std::string name = request.substr(0, slash);
  RecipePtr recipe = KILN_TRY(find(name, slash == request.npos ? "" : request.substr(slash + 1)));
  if (!recipe) return fail("no recipe for '{}'{}", request, alternatives(name));
  return recipe;
}

const Strings& RecipePath::names_in(const std::string& dir) {
  const auto [entry, added] = listings_.try_emplace(dir);
  if (!added) return entry->second;
  std::error_code error;
  for (const auto& file : fs::directory_iterator(dir, error)) entry->second.push_back(file.path().filename());
  if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory)
    add_once(unreadable_, dir + ": " + error.message());
  std::sort(entry->second.begin(), entry->second.end());
  return entry->second;
}

std::vector<fs::path> RecipePath::conventional_files(const std::string& name,
                                                     const std::string& full_version) {
  std::vector<fs::path> files;
  if (!module_part_fault(name).empty()) return files;
  const std::string stem = name + "-" + full_version;
  const std::string letter = letter_folder(name);
  const auto listed = [&](const std::string& dir, const std::string& entry) {
    const Strings& names = names_in(dir);
    return std::binary_search(names.begin(), names.end(), entry);
  };
  for (const auto& folder : folders_) {
    Strings dirs{folder};
    if (listed(folder, name)) dirs.push_back(dirs[0] + "/" + name);
    if (listed(folder, letter)) dirs.push_back(dirs[0] + "/" + letter + "/" + name);
    for (const auto& dir : dirs) {
      const Strings& names = names_in(dir);
      const auto first = std::lower_bound(names.begin(), names.end(), stem);
      for (const auto& extension : kRecipeExtensions) {
        for (auto file = first; file != names.end() && file->starts_with(stem); ++file) {
          if (file->ends_with(extension) &&
              (full_version.empty() || file->size() == stem.size() + extension.size()))
            files.emplace_back(dir + "/" + *file);
        }
      }
    }
  }
  return files;
}

const RecipePath::FilesByName& RecipePath::files_by_content(const fs::path& folder) {
  const auto [entry, added] = by_content_.try_emplace(folder);
  for (const auto& file : added ? files_in(folder) : std::vector<fs::path>{}) {
    if (!is_easyconfig(file)) entry->second.emplace(name_stated_in(file, unreadable_), file);
  }
  return entry->second;
}

// The file that is named after its module goes before a copy of it. A faulty one counts only with that name.
Result<RecipePtr> RecipePath::find_by_content(const fs::path& folder, const std::string& name,
                                              const std::string& full_version) {
  std::vector<RecipePtr> found;
  for (auto [entry, end] = files_by_content(folder).equal_range(name); entry != end; ++entry) {
    const bool has_its_name = entry->second.stem() == name + "-" + full_version;
    Result<RecipePtr> recipe = load(entry->second);
    if (has_its_name && (!recipe || (*recipe)->full_version() == full_version)) return recipe;
    if (recipe && (*recipe)->full_version() == full_version) found.push_back(*recipe);
  }
  if (found.size() > 1)
    return fail("{} and {} both define {}", found[0]->file.string(), found[1]->file.string(),
                found[0]->module());
  return found.empty() ? nullptr : found[0];
}

Result<std::vector<RecipePtr>> RecipePath::all_versions(const std::string& name) {
  std::vector<RecipePtr> recipes;
  for (auto entry = requested_.lower_bound(name + "/");
       entry != requested_.end() && entry->second->name == name; ++entry) {
    recipes.push_back(entry->second);
  }
  std::vector<fs::path> files;
  for (const auto& folder : folders_) {
    for (auto [entry, end] = files_by_content(folder).equal_range(name); entry != end; ++entry)
      files.push_back(entry->second);
  }
  for (const auto& file : conventional_files(name, "")) {
    // NAME-2.yaml that states no name is a recipe with a slip in it. To pass it over would go back a version.
    const std::string stated = name_stated_in(file, unreadable_);
    const bool has_version = has(std::string_view("0123456789"), file.filename().string()[name.size() + 1]);
    if (stated == name || (stated.empty() && has_version && access(file.c_str(), R_OK) == 0 &&
                           KILN_TRY(load(file))->name == name))
      files.push_back(file);
  }
  for (const auto& file : files) recipes.push_back(KILN_TRY(load(file)));
  return recipes;
}

Result<RecipePtr> RecipePath::find(const std::string& name, const std::string& full_version, Search how) {
  const std::string module = name + "/" + full_version;
  if (const auto named = requested_.find(module); named != requested_.end()) return named->second;
  if (const auto known = found_.find(module); known != found_.end()) return known->second;
  if (!full_version.empty()) {
    RecipePtr named;
    for (const auto& file : conventional_files(name, full_version)) {
      if (const RecipePtr recipe = named ? nullptr : KILN_TRY(load(file));
          recipe && recipe->module() == module)
        named = recipe;
    }
    if (!named && how == Search::by_file_name) return nullptr;
    // An earlier folder wins, wherever in it the file lies.
    for (const auto& folder : folders_) {
      const std::vector<fs::path> usual{folder, folder / name, folder / letter_folder(name) / name};
      if (named && has(usual, named->file.parent_path())) break;
      if (const RecipePtr own = KILN_TRY(find_by_content(folder, name, full_version)))
        return found_[module] = own;
    }
    if (named) return found_[module] = named;
  }
  const std::string chosen = value_of(chosen_versions, name);
  const auto goes_after = [&](const RecipePtr& a, const RecipePtr& b) {
    const bool is_chosen = b->full_version() == chosen;
    return is_chosen == (a->full_version() == chosen) ? is_older(a, b) : is_chosen;
  };
  RecipePtr best;
  for (const auto& recipe : KILN_TRY(all_versions(name))) {
    if (recipe->module() == module) return recipe;
    if (full_version.empty() && (!best || goes_after(best, recipe))) best = recipe;
  }
  if (best) {
    chosen_versions[name] = best->full_version();
    names_alone.insert(name);
    return find(name, best->full_version());
  }
  return nullptr;
}

std::string RecipePath::alternatives(const std::string& name) {
  Strings versions;
  for (const auto& recipe : all_versions(name).value_or(std::vector<RecipePtr>{}))
    add_once(versions, recipe->module());
  constexpr std::size_t kMostShown = 12;
  if (versions.size() > kMostShown)
    return fmt::format("; `kiln search {}` lists its {} recipes", name, versions.size());
  if (!versions.empty()) return "; there is " + join(versions, ", ");
  Strings names;
  for (const auto& folder : folders_) {
    for (const auto& entry : files_by_content(folder)) names.push_back(entry.first);
  }
  for (const auto& folder : module_part_fault(name).empty() ? folders_ : std::vector<fs::path>{}) {
    for (const auto& dir : list_dir(folder / letter_folder(name))) names.push_back(dir.filename());
  }
  const std::string hint = suggestion(name, names);
  return hint.empty() ? "; add its folder to the recipe path with --robot" : hint;
}

}  // namespace kiln::recipes
