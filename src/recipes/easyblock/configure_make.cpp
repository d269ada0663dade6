
#include "base/pattern.hpp"
#include "recipes/easyblock/make.hpp"

namespace kiln::recipes {
namespace {

constexpr TextSetting kConfigurePrefix{"configure_cmd_prefix", Stage::configure,
                                       "Put directly before that command"};
constexpr TextSetting kPrefixOption{"prefix_opt", Stage::configure, "Replaces `--prefix=`"};
constexpr TextSetting kHostType{"host_type", Stage::configure, "For `--host`"};
constexpr FlagSetting kTarOptions{"tar_config_opts", Stage::configure,
                                  "Keeps `configure` from testing `tar`, which hangs for large user ids"};
constexpr TextSetting kUnrecognized{"unrecognized_configure_options", Stage::configure,
                                    "`error` fails when `configure` warns of one; `warn` and `ignore` go on",
                                    "error"};

Result<Actions> refuse_unrecognized_options(const action::Aftermath& after) {
  static const Pattern warning("(?m)^configure: WARNING: (unrecognized options: .*)");
  const Strings found = warning.groups(read_tail(after.log, 64 * kKiB));  // it is said again at the end
  if (found.empty()) return Actions{};
  return Actions{action::Stop{{Cause::unknown, printable(found[1]),
                               "correct configopts, or set unrecognized_configure_options to warn"}}};
}

Result<Actions> run_configure(const Context& c) {
  const Recipe& recipe = c.recipe;
  Strings words;
  // Autoconf's own test of tar hangs on a user id that ustar cannot hold.
  if (recipe.is_on(kTarOptions))
    words.emplace_back(
        R"(am__tar='tar chf - "$$tardir"' am__untar='tar xf -' am_cv_prog_tar_ustar=untested)");
  // In these two a blank at the end counts.
  words.push_back(recipe.value_of(kConfigurePrefix).text + recipe.get(kConfigureCmd, "./configure"));
  if (const Value& option = recipe.value_of(kPrefixOption); !recipe.is_on(kWithoutInstallDir))
    words.push_back((option.is_text() ? option.text : "--prefix=") + "%(installdir)s");
  if (!recipe.get(kBuildType).empty()) words.push_back("--build=" + recipe.get(kBuildType));
  if (!recipe.get(kHostType).empty()) words.push_back("--host=" + recipe.get(kHostType));
  Actions actions = KILN_TRY(c.run(c.around(recipe.configure, join(words, " "))));
  if (recipe.get(kUnrecognized) == "error")
    actions.emplace_back(
        action::Later{"fail if configure did not know an option", refuse_unrecognized_options});
  return actions;
}

}  // namespace

std::vector<const Parameter*> configure_parameters() {
  return {&kConfigureCmd, &kConfigurePrefix, &kPrefixOption, &kWithoutInstallDir, &kHostType, &kTarOptions,
          &kUnrecognized, &kBuildType,       &kBuildCmd,     &kBuildTargets,      &kTestCmd,  &kBareTest};
}

Easyblock configure_and_make(const Recipe& recipe) {
  Easyblock block = make_steps(recipe, [](const Context& c) { return c.start_dir; });
  block.configure = run_configure;
  return block;
}

EasyblockKind configure_make() {
  return {"ConfigureMake", configure_and_make, joined(configure_parameters(), {&kInstallCmd})};
}

}  // namespace kiln::recipes
