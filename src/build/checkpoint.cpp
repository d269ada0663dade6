#include "build/checkpoint.hpp"

#include <span>

#include "base/json.hpp"
#include "base/sha256.hpp"

namespace kiln {
namespace {

// The earliest stage that reads a key; empty for those that only the sanity check, tests or module read.
std::string stage_reading(const std::string& key) {
  static const std::map<std::string, Strings> readers{
      {"unpack",
       {"sources", "patches", "checksums", "start_dir", "easyblock", "toolchain", "dependencies",
        "builddependencies", "components", "default_component_specs", "unpack_options"}},
      {"build", {"prebuildopts", "buildopts", "build_cmd"}},
      {"runtest", {"runtest", "pretestopts", "testopts"}},
      {"install",
       {"preinstallopts", "installopts", "install_cmd", "files_to_copy", "adopt_programs", "pytorch_tests"}},
      {"postinstall", {"postinstallcmds"}},
      {"",
       {"description",
        "homepage",
        "moduleclass",
        "requires",
        "osdependencies",
        "tests",
        "sanity_check_paths",
        "sanity_check_commands",
        "modextravars",
        "modextrapaths",
        "modloadmsg",
        "maxparallel",
        "source_urls",
        "download_instructions",
        "options",
        "exts_list",
        "exts_default_options",
        "exts_filter",
        "known_failures",
        "only_by_version",
        "largest_job"}}};
  for (const auto& [stage, keys] : readers) {
    if (has(keys, key)) return stage;
  }
  return "configure";
}

// A small file goes by its content: a checkout that only touches a patch must not cost hours of compiling.
std::string identity_of(const fs::path& file) {
  std::error_code ignored;
  if (is_dir(file)) return file.filename().string() + "/\n";
  if (fs::file_size(file, ignored) <= 4 * kMiB)
    return fmt::format("{} {}\n", file.filename().string(), sha256_of_file(file).value_or(""));
  return fmt::format("{} {} {}\n", file.string(), fs::file_size(file, ignored),
                     fs::last_write_time(file, ignored).time_since_epoch().count());
}

std::string identity_of_files(std::span<const fs::path> files, const Recipe& recipe) {
  std::string identity;
  for (const auto& file : files) {
    if (!is_dir(file)) identity += identity_of(file);
    // Edits in a local folder are copied over the build, unless they would undo a patch.
    for (const auto& inner : recipe.patches.empty() ? std::vector<fs::path>{} : list_tree(file))
      identity += identity_of(inner);
  }
  return identity;
}

std::string keys_read_by(const std::string& stage, const Recipe& recipe, const Strings& left_out = {}) {
  std::string text;
  for (const auto& value : recipe.keys.items) {
    if (stage_reading(value.key) == stage && !has(left_out, value.key)) text += value.key + json_text(value);
  }
  return text;
}

}  // namespace

KILN_JSON(Checkpoint, stages, start_dir, source_dir, adopted, unpatched, patched)

Result<Checkpoint> Checkpoint::load(const fs::path& build_dir) {
  return exists(build_dir) ? load_document<Checkpoint>(file_in(build_dir)) : Checkpoint{};
}

Result<> Checkpoint::save(const fs::path& build_dir) const {
  return save_document(file_in(build_dir), *this);
}

void Checkpoint::forget_from(const std::string& name) {
  stages.erase(std::find_if(stages.begin(), stages.end(),
                            [&](const std::string& stage) { return contains(stage, name + " "); }),
               stages.end());
}

std::string inputs_of(const std::string& stage, const Workspace& workspace) {
  std::string inputs = keys_read_by(stage, workspace.recipe);
  if (stage == "configure") inputs += json_text(workspace.templates);
  if (stage == "unpack") inputs += identity_of_files(workspace.files, workspace.recipe);
  return inputs;
}

std::string identity_of_patches(const Recipe& part, const std::vector<fs::path>& files) {
  return identity_of_files(std::span(files).last(part.patches.size()), part);
}

std::string digest_without_patches(const Workspace& workspace) {
  const Recipe& recipe = workspace.recipe;
  return sha256_of_text(keys_read_by("unpack", recipe, {"patches", "checksums"}) +
                        identity_of_files(std::span(workspace.files).first(recipe.sources.size()), recipe));
}

}  // namespace kiln
