#include "build/sanity.hpp"

#include "build/parts_build.hpp"

namespace kiln {
namespace {

// Shell, because only a command sees the new tree at its final path, where its absolute links lead.
Result<std::string> path_checks(const Workspace& workspace, const Value& entries, const char* test,
                                const char* noun) {
  std::string script;
  for (const auto& entry : entries.as_list()) {
    Strings names;
    for (const auto& name : entry.as_texts()) names.push_back(KILN_TRY(workspace.expand(name)));
    for (const auto& name : names)
      script += fmt::format("{} {} || ", test, shell_quote(name.empty() ? "." : name));
    script += fmt::format("missing {}\n", shell_quote(fmt::format("{} {}", noun, join(names, " or "))));
  }
  return script;
}

Strings import_check(const Recipe& recipe, const std::string& name, const Strings& filter) {
  if (name.empty()) return {};
  if (filter.empty()) return {"%(python)s -c " + shell_quote("import " + name)};
  const auto filled = [&](const std::string& text) {
    return replace_all(replace_all(text, "%(ext_name)s", name), "%(ext_version)s", recipe.version);
  };
  if (filter.size() < 2 || filter[1].empty()) return {filled(filter[0])};
  return {fmt::format("{{ {}\n}} <<<{}", filled(filter[0]), shell_quote(filled(filter[1])))};
}

}  // namespace

Result<> check_sanity(const Workspace& workspace, const Easyblock& block, const Environment& environment) {
  Value paths = workspace.recipe.keys["sanity_check_paths"];
  if (paths.is_null() && block.installs_files) {
    paths.set("dirs",
              Value::list_of({Value::list_of({Value::of("bin"), Value::of("lib"), Value::of("lib64")})}));
  }
  if (workspace.recipe.follows_easybuild && workspace.recipe.keys["sanity_check_paths"].is_null() &&
      block.installs_files)
    paths.set("dirs",
              Value::list_of({Value::of("bin"), Value::list_of({Value::of("lib"), Value::of("lib64")})}));
  std::string checks = KILN_TRY(path_checks(workspace, paths["files"], "test -f", "file"));
  checks += KILN_TRY(path_checks(workspace, paths["dirs"], "filled", "non-empty folder"));
  if (!checks.empty()) {
    KILN_TRY(workspace.runner.shell(
        {"filled() { [ -d \"$1\" ] && [ -n \"$(ls -A -- \"$1\")\" ]; }\n"
         "missing() { echo \"sanity check failed: the install has no $1\"; status=1; }\n" +
             checks + "exit ${status:-0}",
         workspace.install_dir, environment}));
  }
  Strings commands = block.sanity_commands;
  append(commands, import_check(workspace.recipe, block.imported_name, {}));
  const Parts parts = parts_of(workspace.recipe);
  for (const auto& extension : parts.extensions) {
    append(commands, import_check(extension, easyblock_for(extension).imported_name,
                                  workspace.recipe.easyblock == "PythonBundle"
                                      ? Strings{}
                                      : workspace.recipe.texts("exts_filter")));
    append(commands, extension.texts("sanity_check_commands"));
  }
  for (const auto& component : parts.components) {
    if (workspace.recipe.flag("sanity_check_all_components") ||
        has(workspace.recipe.texts("sanity_check_components"), component.name))
      KILN_TRY(check_sanity(KILN_TRY(part_workspace(workspace, parts, component, {})),
                            easyblock_for(component), environment));
  }
  append(commands, workspace.recipe.texts("sanity_check_commands"));
  for (const auto& script : commands) {
    // Away from the sources, where an import or a relative path could succeed by accident.
    const ScratchDir scratch = KILN_TRY(ScratchDir::create(workspace.build_dir, ".sanity-"));
    ShellCommand command = KILN_TRY(workspace.command(workspace.strictly(script), scratch.path()));
    command.environment = environment;
    command.jobs = Supervision::Jobs::measured;
    command.timeout = std::chrono::minutes(30);
    KILN_TRY(workspace.runner.shell(command));
  }
  return {};
}

}  // namespace kiln
