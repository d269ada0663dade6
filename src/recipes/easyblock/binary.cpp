#include "base/pattern.hpp"
#include "base/sha256.hpp"
#include "recipes/easyblock/make.hpp"
#include "recipes/recipe/document.hpp"

namespace kiln::recipes {
namespace {

constexpr FlagSetting kExtractSources{"extract_sources", Stage::sources,
                                      "Unpacks the sources, as PackedBinary always does"};
constexpr TextsSetting kInstallCmds{"install_cmds", Stage::install, "Commands that replace the copy"};
constexpr TextsSetting kPrependToPath{"prepend_to_path", Stage::environment,
                                      "Folders of the install for `PATH`; its top by default"};

// Copies `from`, unless the recipe has commands of its own, which run in `dir`.
Result<Actions> install_binaries(const Context& c, const fs::path& from, const fs::path& dir) {
  Strings commands = c.recipe.get(kInstallCmds);
  append(commands, c.recipe.value_of(kInstallCmd).as_texts());
  if (commands.empty()) return Actions{action::CopyContents{from, c.install_dir, c.recipe.keeps_links}};
  Actions actions;
  for (const auto& command : commands)
    append(actions, KILN_TRY(c.run(c.around(c.recipe.install, command), dir)));
  return actions;
}

// The top folders are merged, so a file may take the place of another.
Actions judge_merge(const Context& c) {
  std::map<fs::path, fs::path> placed;
  Strings lost;
  bool loses_program = false;
  for (const auto& entry : unpacked_entries(c.build_dir)) {
    for (const auto& file : is_dir(entry) ? list_tree(entry) : std::vector{entry}) {
      if (!is_file(file)) continue;
      const fs::path name = file == entry ? file.filename() : file.lexically_relative(entry);
      const fs::path earlier = std::exchange(placed[name], file);
      const auto excuses = [&](const std::string& glob) { return glob_matches(glob, name); };
      if (earlier.empty() || std::ranges::any_of(c.recipe.sanity.excused, excuses) ||
          sha256_of_file(earlier).value_or("") == sha256_of_file(file).value_or(""))
        continue;
      lost.push_back(printable(fmt::format("{} replaces {}", file.lexically_relative(c.build_dir).native(),
                                           earlier.lexically_relative(c.build_dir).native())));
      loses_program = loses_program || is_program(earlier);
    }
  }
  if (lost.empty()) return {};
  const std::string advice =
      "the easyblock Tarball keeps the folders apart; or add the file to the recipe's `excused`";
  if (loses_program && !is_easyconfig(c.recipe.file))
    return {action::Stop{
        {Cause::unknown, "PackedBinary merges the top folders, and " + first_few(lost, 5), advice}}};
  return {action::Warn{"top folders", "ones that can be merged", first_few(lost, 5), advice}};
}

Result<Actions> install_each_unpacked(const Context& c) {
  const auto compute = [c](const action::Aftermath& /*after*/) -> Result<Actions> {
    const bool copies =
        c.recipe.get(kInstallCmds).empty() && c.recipe.value_of(kInstallCmd).as_texts().empty();
    Actions actions = copies ? judge_merge(c) : Actions{};
    for (const auto& entry : unpacked_entries(c.build_dir)) {
      if (is_dir(entry)) {
        append(actions, KILN_TRY(install_binaries(c, entry, c.build_dir)));
      } else {
        actions.emplace_back(action::Copy{entry, c.install_dir / entry.filename(), c.recipe.keeps_links});
      }
    }
    return actions;
  };
  const Actions example = KILN_TRY(install_binaries(c, "FOLDER", c.build_dir));
  return Actions{action::Later{"for each FOLDER that was unpacked: " + describe(example[0]), compute}};
}

Easyblock as_it_is(const Recipe& recipe) {
  Easyblock block{.install = [](const Context& c) { return install_binaries(c, c.start_dir, c.start_dir); }};
  block.prebuilt = true;
  block.unpacks = recipe.is_on(kExtractSources);
  block.program_dirs = recipe.value_of(kPrependToPath).is_null() ? Strings{""} : recipe.get(kPrependToPath);
  return block;
}

Easyblock unpacked_first(const Recipe& recipe) {
  Easyblock block = as_it_is(recipe);
  block.unpacks = true;
  block.installs_from = [](const Context& c) { return c.build_dir; };
  block.install = install_each_unpacked;
  return block;
}

}  // namespace

EasyblockKind binary() {
  return {"Binary", as_it_is, {&kInstallCmd, &kExtractSources, &kInstallCmds, &kPrependToPath}};
}
EasyblockKind packed_binary() { return {"PackedBinary", unpacked_first, binary().parameters}; }

}  // namespace kiln::recipes
