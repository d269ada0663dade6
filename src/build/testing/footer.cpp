#include "build/testing/footer.hpp"

#include "base/pattern.hpp"
#include "store/verify/module_files.hpp"

namespace kiln::build {
namespace {

// A footer may be meant to refuse some users or nodes.
bool may_be_meant(const std::string& footer, const std::string& complaint) {
  static const Pattern refuses(R"(\b(LmodError|LmodBreak|error|break|exit)\b)");
  static const Pattern of_code(
      R"(near ['<]|attempt to |bad argument|invalid command|wrong # args|missing (close|")|can't read ")");
  return refuses.found_in(footer) && !of_code.found_in(complaint);
}

}  // namespace

Result<> check_footer(StepRunner& runner, store::InstallRecord record, TestPlace place) {
  const store::Store& store = runner.session().store;
  const std::string footer = store::footer_in(store.syntax, record.spec);
  const std::string key = store.syntax == store::ModuleSyntax::lua ? "modluafooter" : "modtclfooter";
  if (footer.empty() || !record.spec.alias_of.empty() || !store::tool_reads(store, store.syntax) ||
      has(record.excused, key))
    return {};
  const store::ModulePlace trial{place.scratch_root / "modules", store.place_of(record).name};
  Strings names = store::names_to_load(store, record);
  names.pop_back();
  const std::string load = shell_quote(store.tool.command) + " bash load ";
  std::string script = "exec 2>&1\n";
  if (!names.empty()) script += fmt::format("eval \"$({}{})\"\n", load, shell_join(names));
  script += fmt::format("code=$(MODULEPATH={}:$MODULEPATH {}{}) && eval \"$code\"", shell_quote(trial.dir),
                        load, shell_quote(trial.name));
  place.environment["MODULEPATH"] = store.tool.path_with(store.module_entry());
  place.environment["LMOD_IGNORE_CACHE"] = "1";
  const auto try_loading = [&]() -> Result<Answer> {
    const fs::path file = store::module_file_at(trial, store.syntax);
    KILN_TRY(make_dirs(file.parent_path()));
    KILN_TRY(write_file(file, KILN_TRY(store.module_text(record, store.syntax))));
    return ask(runner, script, place);
  };
  const Answer whole = KILN_TRY(try_loading());
  if (whole.watched.outcome.ok()) return {};
  const std::string complaint = printable(join(split(join(whole.lines, " ")), " "), 600);
  // The tool itself, or a dependency, may be at fault.
  record.spec.lua_footer = record.spec.tcl_footer = "";
  const Answer bare = KILN_TRY(try_loading());
  const std::string advice = fmt::format("mend the recipe's `{0}`; or add `{0}` to its `excused`", key);
  if (bare.watched.outcome.ok() && !may_be_meant(footer, complaint))
    return runner.failed({Cause::unknown, "its module does not load with its footer: " + complaint, advice});
  runner.warn({"module", probes::Status::warning, "one that loads", complaint, advice});
  return {};
}

}  // namespace kiln::build
