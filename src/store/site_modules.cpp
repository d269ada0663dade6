#include "store/site_modules.hpp"

#include "base/json.hpp"
#include "base/pattern.hpp"

namespace kiln::store {
namespace {

constexpr std::string_view kSignature = "Written by kiln";

// module_version("Java/11.0.2", "11") or module-version Java/11.0.2 11
bool defines_alias(const std::string& line, const std::string& version) {
  const Strings words = split(line, " \t(),\"'");
  return words.size() > 2 && (words[0] == "module_version" || words[0] == "module-version") &&
         words[2] == version;
}

bool makes_default(const std::string& line, const std::string& target) {
  return defines_alias(line, "default") && split(line, " \t(),\"'")[1] == target;
}

std::vector<fs::path> alias_files(const fs::path& dir, const fs::path& alias) {
  return {dir / alias.parent_path() / ".modulerc.lua", dir / alias.parent_path() / ".modulerc"};
}

Strings lines_without_alias(const fs::path& file, const fs::path& alias) {
  Strings lines = split(read_file(file).value_or(""), "\n");
  std::erase_if(lines, [&](const std::string& line) { return defines_alias(line, alias.filename()); });
  return lines;
}

Result<> write_alias_in(const fs::path& file, const std::string& alias, const std::string& target) {
  const bool in_lua = file.extension() == ".lua";
  Strings lines = lines_without_alias(file, alias);
  if (lines.empty() && !in_lua) lines.emplace_back("#%Module");
  const std::string version = fs::path(alias).filename();
  lines.push_back(in_lua ? fmt::format(R"(module_version("{}", "{}") -- {})", target, version, kSignature)
                         : fmt::format("module-version {} {} ;# {}", target, version, kSignature));
  // Lmod follows a default to an alias only if it has read that alias before.
  std::stable_partition(lines.begin(), lines.end(), [](const std::string& line) {
    return !contains(line, R"("default") -- )") && !contains(line, " default ;# ");
  });
  return write_file(file, join(lines, "\n") + "\n", Executable::no, Durable::yes);
}

std::string with_paths_joined(const std::string& lua) {
  static const Pattern joining(R"(pathJoin\(\s*["']([^"']+)["']\s*,\s*["']([^"']+)["']\s*\))");
  return joining.replace(lua, R"("\1/\2")");
}

}  // namespace

ModuleTool ModuleTool::of(const Environment& user) {
  ModuleTool tool{value_of(user, "LMOD_CMD")};
  if (tool.command.empty()) tool.command = value_of(user, "MODULES_CMD");
  if (tool.command.empty()) tool.command = find_program("modulecmd", value_of(user, "PATH"));
  for (const auto& dir : split(value_of(user, "MODULEPATH"), ":"))
    tool.module_path.push_back(absolute_path(dir));
  return tool;
}

std::string ModuleTool::path_with(const fs::path& first) const {
  Strings dirs{first};
  for (const auto& dir : module_path) add_once(dirs, dir);
  return join(dirs, ":");
}

Result<> ModuleTool::load(const Strings& modules, const fs::path& first, Environment& environment) const {
  if (command.empty())
    return fail("{} needs a module tool; set LMOD_CMD, or put modulecmd on the PATH", modules.at(0));
  // Both tools print shell code that ends in a false command when they fail.
  Command shell{
      .argv = {"bash", "-c", R"sh(code=$("$0" bash load "$@") && eval "$code" >&2 && env -0)sh", command},
      .environment = environment,
      .timeout = std::chrono::minutes(10)};
  append(shell.argv, modules);
  shell.environment["MODULEPATH"] = path_with(first);
  // A stale cache would hide a new module, and 1.2 must not stand for 1.2.3.
  const Environment settings{
      {"LMOD_IGNORE_CACHE", "1"}, {"LMOD_EXTENDED_DEFAULT", "no"}, {"MODULES_EXTENDED_DEFAULT", "0"}};
  shell.environment.insert(settings.begin(), settings.end());
  const Captured loaded = KILN_TRY(capture(shell));
  if (!loaded.outcome.ok())
    return fail("cannot load {}: {}", join(modules, " "), printable(join(split(loaded.err), " "), 600));
  environment.clear();
  for (const auto& entry : split(loaded.out, std::string_view("\0", 1))) {
    const std::string name = entry.substr(0, entry.find('='));
    if (!has(Strings{"_", "PWD", "SHLVL"}, name))
      environment[name] = entry.substr(std::min(name.size() + 1, entry.size()));
  }
  return {};
}

Result<> ModuleTool::refresh_cache(const fs::path& first, Environment user) const {
  const fs::path updater = command.parent_path() / "update_lmod_system_cache_files";
  if (!is_file(updater)) return fail("LMOD_CMD does not lead to Lmod");
  user["MODULEPATH"] = path_with(first);
  const auto run = [&](const Strings& argv) {
    return output_of({.argv = argv, .environment = user, .timeout = std::chrono::hours(1)});
  };
  const Captured config = KILN_TRY(
      capture({.argv = {command, "bash", "--config-json"}, .environment = user, .timeout = Seconds(60)}));
  const Json settings = Json::parse(config.err, nullptr, false);
  for (const Json& cache : settings.is_object() ? settings.value("cache", Json::array()) : Json::array())
    KILN_TRY(run({updater, "-d", cache.at(0), "-t", cache.at(1), user["MODULEPATH"]}));
  KILN_TRY(run({command, "bash", "--ignore_cache", "--terse", "spider"}));
  return {};
}

std::string hidden_name(const std::string& module) {
  const std::size_t slash = module.rfind('/');
  return slash == module.npos ? module : std::string(module).insert(slash + 1, ".");
}

std::string plain_name(const std::string& name) { return replace_all(name, "/.", "/"); }

ModuleOrigin module_origin(const fs::path& dir, const std::string& module) {
  const ModuleOrigin plain = origin_of_name(dir, module);
  return plain != ModuleOrigin::none ? plain : origin_of_name(dir, hidden_name(module));
}

std::vector<fs::path> module_files_in(const fs::path& dir) {
  static const Pattern other(R"(\.(\..*|version|modulerc.*|.*\.aside)?)");
  std::vector<fs::path> files = glob_paths(dir, "*/*");
  std::erase_if(files, [](const fs::path& file) { return file.filename() == "default"; });
  for (const auto& file : glob_paths(dir, "*/.*")) {
    if (!other.matches(file.filename().string())) files.push_back(file);
  }
  return files;
}

ModuleOrigin origin_of_name(const fs::path& dir, const std::string& module) {
  const auto origin = [](const std::string& text) {
    return contains(text, kSignature) ? ModuleOrigin::kiln : ModuleOrigin::other;
  };
  if (!is_dir(dir / fs::path(module).parent_path())) return ModuleOrigin::none;
  if (is_file(dir / (module + ".lua"))) return origin(read_head(dir / (module + ".lua"), 200));
  if (const std::string head = read_head(dir / module, 200); head.starts_with("#%Module"))
    return origin(head);
  if (!contains(module, "/"))
    return list_dir(dir / module).empty() ? ModuleOrigin::none : ModuleOrigin::other;
  for (const auto& file : alias_files(dir, module)) {
    for (const auto& line : split(read_file(file).value_or(""), "\n")) {
      if (defines_alias(line, fs::path(module).filename())) return origin(line);
    }
  }
  return ModuleOrigin::none;
}

Result<> write_alias(const fs::path& dir, const std::string& alias, const std::string& target, bool in_lua) {
  // Lmod reads only the Lua file where there are both, and Environment Modules never does.
  const auto files = alias_files(dir, alias);
  if (is_file(files[0]) || (in_lua && !is_file(files[1]))) KILN_TRY(write_alias_in(files[0], alias, target));
  return !in_lua || is_file(files[1]) ? write_alias_in(files[1], alias, target) : Result<>();
}

Result<> remove_alias(const fs::path& dir, const std::string& alias) {
  for (const auto& file : alias_files(dir, alias)) {
    if (is_file(file))
      KILN_TRY(write_file(file, join(lines_without_alias(file, alias), "\n") + "\n", Executable::no,
                          Durable::yes));
  }
  return {};
}

Strings words_of_module_file(const fs::path& file) {
  return split(with_paths_joined(read_file(file, 4 * kMiB).value_or("")), " \t\n\"'(){},");
}

bool is_default_version(const fs::path& dir, const std::string& target) {
  for (const char* other : {"default", ".version"}) {
    if (path_exists((dir / target).replace_filename(other))) return false;
  }
  const auto files = alias_files(dir, target);
  const Strings lines = split(read_value(files[is_file(files[0]) ? 0 : 1]), "\n");
  return std::any_of(lines.begin(), lines.end(),
                     [&](const std::string& line) { return makes_default(line, target); });
}

bool is_default_in_tcl(const fs::path& dir, const std::string& target) {
  const Strings lines = split(read_value(alias_files(dir, target)[1]), "\n");
  return std::any_of(lines.begin(), lines.end(),
                     [&](const std::string& line) { return makes_default(line, target); });
}

Result<> unset_default(const fs::path& dir, const std::string& target) {
  for (const auto& file : alias_files(dir, target)) {
    Strings lines = split(read_file(file).value_or(""), "\n");
    const auto is_default = [&](const std::string& line) { return makes_default(line, target); };
    if (std::erase_if(lines, is_default) > 0)
      KILN_TRY(write_file(file, join(lines, "\n") + "\n", Executable::no, Durable::yes));
  }
  return {};
}

Strings modules_loaded_in(const std::string& code) {
  static const Pattern loading(
      R"(^(?:if .*?(?:then|\{))?\s*(?:module\s+)?(?:always[_-])?(?:load|depends[_-]on|prereq)(?:[_-]any)?[ (]+([^)}#;]+))");
  Strings loaded;
  for (const auto& line : split(with_paths_joined(code), "\n")) {
    const Strings found = loading.groups(line);
    for (const auto& name : found.empty() ? found : split(found[1], " \t\r\"',{")) {
      if (stays_inside(name) && !name.starts_with("-")) add_once(loaded, plain_name(name));
    }
  }
  return loaded;
}

Strings modules_loaded_by(const fs::path& dir, const std::string& module) {
  const std::string name = origin_of_name(dir, module) == ModuleOrigin::none ? hidden_name(module) : module;
  const fs::path file = dir / (is_file(dir / (name + ".lua")) ? name + ".lua" : name);
  return modules_loaded_in(read_file(file, 4 * kMiB).value_or(""));
}

}  // namespace kiln::store
