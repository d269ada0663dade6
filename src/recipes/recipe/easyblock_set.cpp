#include "recipes/recipe/easyblock_set.hpp"

#include "base/yaml.hpp"
#include "recipes/recipe/dialect.hpp"
#include "recipes/recipe/easyblock_file.hpp"
#include "recipes/recipe/keys.hpp"
#include "recipes/recipe/rule_names.hpp"

namespace kiln::recipes {

const Parameter* EasyblockKind::parameter(std::string_view key) const {
  const auto found = std::find_if(parameters.begin(), parameters.end(), [&](const Parameter* one) {
    return one->name == key && !one->meaning.empty();
  });
  return found == parameters.end() ? nullptr : *found;
}

EasyblockSet::EasyblockSet(std::vector<EasyblockKind> kinds, const std::vector<fs::path>& folders,
                           Constants constants)
    : kinds_(std::move(kinds)), folders_(folders), constants_(std::move(constants)) {
  read_built_in_revisions();
  for (const auto& folder : folders) {
    // EasyBuild's users file theirs under letters, and start their names with EB_.
    std::vector<fs::path> dirs = glob_paths(folder, "[a-z0]");
    dirs.insert(dirs.begin(), folder);
    dirs.push_back(folder / "generic");
    for (const fs::path& dir : dirs) {
      for (const auto& file : list_dir(dir)) {
        const std::string name = file.stem();
        if (file.extension() == ".yaml" || file.extension() == ".yml")
          files_[name.starts_with("EB_") ? software_of_easyblock(name) : name].push_back(
              {file, &dir == &dirs.back()});
      }
    }
  }
  const auto add = [&](const Parameter* parameter) {
    if (parameter->meaning.empty() || !by_name_.emplace(parameter->name, parameter).second) return;
    parameters_.push_back(parameter);
    parameter_names_.emplace_back(parameter->name);
  };
  for (const auto& key : general_keys()) add(&key);
  for (const auto& kind : kinds_) {
    std::for_each(kind.parameters.begin(), kind.parameters.end(), add);
  }
}

// They lie beside kiln's own folder. A fault there must not pass for revision 1, so it spoils every
// easyblock.
void EasyblockSet::read_built_in_revisions() {
  const fs::path file = folders_.empty() ? fs::path() : folders_.back().parent_path() / "revisions.yaml";
  if (!is_file(file)) return;
  built_in_revisions_ = BuiltInRevisions::read(file);
  for (EasyblockKind& kind : kinds_) {
    kind.revisions = built_in_revisions_.easyblocks[kind.name];
    kind.problems = built_in_revisions_.problems;
  }
}

const EasyblockSet& EasyblockSet::with_own_files_from(const fs::path& folder) const {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<EasyblockSet>& variant = variants_[folder];
  if (variant) return *variant;
  std::vector<fs::path> folders = folders_;
  if (!folders.empty()) folders.back() = folder;
  variant = std::make_shared<EasyblockSet>(kinds_, folders, constants_);
  variant->has_easybuild = has_easybuild;
  variant->site_rules_ = site_rules_;
  return *variant;
}

const EasyblockKind* EasyblockSet::find(const std::string& easyblock) const {
  return find_below(easyblock, {});
}

// A file may extend the one of its own name that it hides.
const EasyblockKind* EasyblockSet::find_below(const std::string& name, const fs::path& above) const {
  const bool is_own = name.starts_with("EB_");
  const auto built_in = std::find_if(kinds_.begin(), kinds_.end(),
                                     [&](const EasyblockKind& kind) { return kind.name == name; });
  const EasyblockKind* last = built_in == kinds_.end() ? nullptr : &*built_in;
  const auto found = files_.find(is_own ? software_of_easyblock(name) : name);
  if (found == files_.end()) return last;
  const std::vector<File>& files = found->second;
  auto file = std::find_if(files.begin(), files.end(), [&](const File& one) { return one.path == above; });
  file = file == files.end() ? files.begin() : file + 1;
  if (file == files.end() || (is_own && file->is_generic)) return last;
  // One in C++ goes after a site's files, and before kiln's own.
  return last != nullptr && is_within(file->path, folders_.back()) ? last : &read(file->path);
}

const EasyblockKind& EasyblockSet::read(const fs::path& file) const {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = loaded_.try_emplace(file);
  if (is_new) {
    const bool is_kilns = !folders_.empty() && is_within(file, folders_.back());
    entry->second =
        read_easyblock_file(file, is_kilns ? Author::kiln : Author::site, constants_, names(), owned_,
                            [&](const std::string& base) { return find_below(base, file); });
  }
  return entry->second;
}

bool EasyblockSet::has_own(const std::string& software) const {
  const auto found = files_.find(software);
  return found != files_.end() && !found->second[0].is_generic;
}

Strings EasyblockSet::names() const {
  Strings names;
  for (const auto& kind : kinds_) names.push_back(kind.name);
  for (const auto& entry : files_) add_once(names, entry.first);
  return names;
}

std::pair<Rules, Problems> EasyblockSet::read_site_rules(const fs::path& file) const {
  auto document = read_yaml(file);
  if (!document) return {Rules(), Problems{document.error()}};
  const Position top{std::make_shared<const std::string>(file), 1};
  if ((*document)["rules"].is_null())
    return {Rules(), Problems{Problem(top, "it has no 'rules', which is a list")}};
  Problems problems;
  check_keys(*document, {"rules"}, problems);
  Rules rules = read_rules((*document)["rules"], problems);
  return {std::move(rules), problems};
}

Problems EasyblockSet::add_site_rules(Value list) {
  Problems problems;
  site_rules_.push_back(read_rules(std::move(list), problems));
  return problems;
}

Rules EasyblockSet::read_rules(Value list, Problems& problems) const {
  constants_.resolve(list, problems);
  const auto parameters = [this](const std::string& key, const Choices& choices) {
    return parameters_named(key, choices);
  };
  return Rules::read(std::move(list), {parameters, names(), true}, problems);
}

std::vector<const Parameter*> EasyblockSet::parameters_named(const std::string& key,
                                                             const Choices& choices) const {
  if (const Parameter* general = general_key(key)) return {general};
  if (has(rule_variables(), key)) return {};
  // An easyblock that kiln lacks may have any parameter.
  const auto is_known = [&](const std::string& name) {
    const EasyblockKind* kind = find(name);
    return kind != nullptr && kind->problems.empty();
  };
  const auto chosen = choices.find("easyblock");
  const bool is_narrowed =
      chosen != choices.end() && std::all_of(chosen->second.begin(), chosen->second.end(), is_known);
  const bool only_extensions = choices.contains("role") && choices.at("role") == Strings{"extension"};
  std::vector<const Parameter*> found;
  for (const auto& name : is_narrowed ? chosen->second : names()) {
    const EasyblockKind* kind = find(name);
    const Parameter* parameter = parameter_for(kind, key);
    if (parameter != nullptr && (kind->builds_extensions || !only_extensions)) found.push_back(parameter);
  }
  return found;
}

Problems EasyblockSet::add_site_rules(const fs::path& file) {
  auto [rules, problems] = read_site_rules(file);
  site_rules_.push_back(std::move(rules));
  return problems;
}

const Parameter* EasyblockSet::parameter(std::string_view key) const {
  const auto found = by_name_.find(key);
  return found == by_name_.end() ? nullptr : found->second;
}

Strings EasyblockSet::easyblocks_with(std::string_view key) const {
  Strings names;
  for (const auto& kind : kinds_) {
    if (kind.parameter(key) != nullptr) names.emplace_back(kind.name);
  }
  return names;
}

const Parameter* parameter_for(const EasyblockKind* kind, std::string_view key) {
  const Parameter* general = general_key(key);
  return general != nullptr || kind == nullptr ? general : kind->parameter(key);
}

}  // namespace kiln::recipes
