#include "build/source/sources.hpp"

#include <zlib.h>

#include "base/pattern.hpp"
#include "build/source/crates.hpp"
#include "build/source/only_in.hpp"
#include "build/source/patch_hunks.hpp"
#include "build/source/patch_level.hpp"
#include "build/source/patched_files.hpp"
#include "build/source/unpack.hpp"
#include "build/source/unused_files.hpp"
#include "build/step/disk.hpp"
#include "recipes/easyblock/easyblock.hpp"
#include "recipes/easyblock/tarball.hpp"

namespace kiln::build {
namespace {

// To all below `dir`.
Result<> apply_umask(const fs::path& dir) {
  const auto denied = static_cast<fs::perms>(current_umask());
  for (const auto& path : list_tree(dir)) {
    std::error_code error;
    const fs::file_status status = fs::symlink_status(path, error);
    if (!error && !fs::is_symlink(status) && (status.permissions() & denied) != fs::perms::none)
      fs::permissions(path, denied, fs::perm_options::remove, error);
    if (error) return fail("cannot change {}: {}", path.string(), error.message());
  }
  return {};
}

// libarchive does not look at gzip's own checksum. A file that is not compressed so passes.
bool passes_gzip_check(const fs::path& file) {
  if (!read_head(file, 2).starts_with("\x1f\x8b")) return true;
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> reader(gzopen(file.c_str(), "rbe"), gzclose);
  std::vector<char> block(kMiB);
  int count = 0;
  while (reader && (count = gzread(reader.get(), block.data(), block.size())) > 0) continue;
  return count == 0;
}

Result<> unpack_source(const recipes::Context& context, StepRunner& runner, const recipes::Source& source,
                       const fs::path& file, const fs::path& dir) {
  runner.log("unpacking " + file.string());
  if (is_dir(file)) {
    if (is_within(context.build_dir, file))
      return fail("the build folder {} is inside the source folder; choose another with --buildpath",
                  context.build_dir.string());
    KILN_TRY(make_folders_like(fs::canonical(file), dir / source.filename));
    return copy_tree(fs::canonical(file), dir / source.filename);
  }
  if (source.checksums.empty() && !passes_gzip_check(file))
    return fail("cannot unpack {}: it is damaged", file.string());
  const std::string options = trim(context.recipe.unpacking.options);
  if (source.extract_cmd.empty() && options.empty())
    return unpack(file, dir, runner.session().options.max_unpacked);
  const std::string command = !source.extract_cmd.empty()  ? source.extract_cmd
                              : file.extension() == ".zip" ? "unzip -qq %s"
                                                           : "tar xf %s";
  const std::string script = KILN_TRY(context.expand(
      trim(replace_all(command, "%s", shell_quote(file)) + " " + options), recipes::Quoting::shell));
  // Run by root, tar would restore the packer's owner and modes. unzip restores the modes for anyone.
  Environment environment = context.environment;
  environment["TAR_OPTIONS"] =
      trim("--no-same-owner --no-same-permissions " + value_of(environment, "TAR_OPTIONS"));
  KILN_TRY(runner.shell({script, dir, environment}));
  return apply_umask(dir);
}

// The one folder that an archive has put in `dir`.
fs::path top_folder(const recipes::Recipe& recipe, const fs::path& dir) {
  auto entries = recipes::unpacked_entries(dir);
  std::erase_if(entries, [](const fs::path& entry) { return entry.filename().string().starts_with("."); });
  if (entries.size() != 1 || !is_dir(entries[0])) return dir;
  return recipe.unpacking.descends && !fs::is_symlink(entries[0]) ? top_folder(recipe, entries[0])
                                                                  : entries[0];
}

ShellCommand patch_command(const recipes::Patch& patch, const fs::path& file, int level, ShellCommand place) {
  place.script = trim(fmt::format("patch --batch --forward --no-backup-if-mismatch -p{} -i {} {}", level,
                                  shell_quote(file), patch.options));
  return place;
}

// A line that stands for a change which the patch does not hold. git writes one only for a file that it
// tracks. diff also writes one for litter, such as an editor's swap file, which the sources in `dir` do not
// have.
std::string first_binary_change(const std::string& patch, const fs::path& dir, int level) {
  static const Pattern binary(R"re(^Binary files "?(.+?)"? and "?(.+?)"? differ$)re");
  const auto is_source = [&](const std::string& name) {
    const Strings parts = split(name, "/");
    const int stripped = std::max(0, level - (name.starts_with('/') ? 1 : 0));
    return stripped < std::ssize(parts) &&
           is_file(dir / join(Strings(parts.begin() + stripped, parts.end()), "/"));
  };
  const Strings lines = split(patch, "\r\n");
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const Strings names = binary.groups(lines[i]);
    if (!names.empty() &&
        ((i > 0 && lines[i - 1].starts_with("index ")) || is_source(names[1]) || is_source(names[2])))
      return lines[i];
  }
  return "";
}

// `dir` has the files that the patch will meet, and `place` says where its command runs.
Result<int> level_of(const recipes::Patch& patch, const fs::path& file, const fs::path& dir,
                     const std::string& software, const ShellCommand& place, StepRunner& runner) {
  if (patch.level) return *patch.level;
  const std::vector<int> levels = possible_levels(KILN_TRY(read_file(file)), dir, software);
  if (levels.size() == 1) return levels[0];
  std::vector<int> fitting;
  for (const int level : levels) {
    ShellCommand trial = patch_command(patch, file, level, place);
    trial.script += " --dry-run";
    if (KILN_TRY(runner.run(trial)).outcome.ok()) fitting.push_back(level);
  }
  if (fitting.size() == 1) return fitting[0];
  const std::string& name = patch.file.filename;
  const std::string why = levels.empty()
                              ? "it only adds files, and its paths do not show where"
                              : fmt::format("it names files at both {} and {}, and applies at {}", levels[0],
                                            levels[1], fitting.empty() ? "neither" : "both");
  return runner.failed(
      {Cause::patch, fmt::format("the level of {} is in doubt: {}", name, why),
       fmt::format("state how many folders to strip from its paths, as in {{'name': '{}', 'level': 1}}",
                   name)});
}

bool has_word(const Value& value, const std::string& word) {
  return has(split(value.text, " \t\n/'\"<>|&;()=`"), word) ||
         std::any_of(value.items.begin(), value.items.end(),
                     [&](const Value& item) { return has_word(item, word); });
}

// Whether a command of the recipe may make, remove or read a file of that name.
bool is_named_by(const recipes::Recipe& recipe, const fs::path& file) {
  static const Pattern of_commands(".*(opts|cmds?|_step|_commands|_map)|runtest|tests");
  const std::string name = file.filename();
  return replace_all(lower(recipe.name), "-", "_") != lower(name) &&
         std::any_of(recipe.document.items.begin(), recipe.document.items.end(),
                     [&](const Value& key) { return of_commands.matches(key.key) && has_word(key, name); });
}

// `left_out` has the files that patches only name, by their whole paths.
Result<> check_none_is_left_out(const std::vector<std::pair<std::string, OnlyIn>>& left_out,
                                const recipes::Recipe& recipe, StepRunner& runner) {
  for (const auto& [patch, file] : left_out) {
    std::error_code absent;
    if (fs::exists(fs::symlink_status(file.path, absent)) == file.is_added ||
        !is_dir(file.path.parent_path()) || is_named_by(recipe, file.path))
      continue;
    return runner.failed({Cause::patch, fmt::format("{} only says: {}", patch, printable(file.line)),
                          fmt::format("make it again with `diff -ruN` to {} that file, or delete that line",
                                      file.is_added ? "add" : "remove")});
  }
  return {};
}

}  // namespace

const Obtained* SourceFiles::find(const recipes::Source& source) const {
  const auto found = files_.find(&source);
  return found == files_.end() ? nullptr : &found->second;
}

Bytes SourceFiles::size() const {
  Bytes total = 0;
  for (const auto& [source, file] : files_) {
    std::error_code no_file;
    if (const auto size = fs::file_size(file.path, no_file); !no_file) total += static_cast<Bytes>(size);
  }
  return total;
}

bool SourceFiles::are_unchanged() const {
  return std::all_of(files_.begin(), files_.end(),
                     [](const auto& entry) { return entry.second.is_unchanged(); });
}

Result<fs::path> SourceFiles::path_of(const recipes::Source& source) const {
  const Obtained& file = files_.at(&source);
  if (!file.is_unchanged()) return fail("{} has changed since this build began", file.path.string());
  return file.path;
}

Result<std::vector<fs::path>> SourceFiles::sources_of(const recipes::Recipe& recipe) const {
  std::vector<fs::path> paths;
  paths.reserve(recipe.sources.size());
  for (const auto& source : recipe.sources) paths.push_back(KILN_TRY(path_of(source)));
  return paths;
}

Result<fs::path> unpack_sources(const recipes::Context& context, StepRunner& runner, const fs::path& dir,
                                Extract extract) {
  const recipes::Recipe& recipe = context.recipe;
  KILN_TRY(make_dirs(dir));
  fs::path first = dir;
  const bool may_lose_one = recipe.sources.size() > 1 && recipe.role != recipes::PartRole::component &&
                            recipes::installs_only_start_folder(recipe);
  std::map<std::string, Strings> written;
  for (std::size_t i = 0; i < recipe.sources.size(); ++i) {
    const fs::path& file = context.sources[i];
    if (!recipe.sources[i].crate.empty()) {
      KILN_TRY(
          unpack_crate(recipe.sources[i], file, context.build_dir, runner.session().options.max_unpacked));
    } else if (extract == Extract::yes || is_dir(file)) {
      const auto unpack_it = [&] { return unpack_source(context, runner, recipe.sources[i], file, dir); };
      if (may_lose_one) {
        written[recipe.sources[i].filename] = KILN_TRY(files_patched_by(dir, unpack_it));
      } else {
        KILN_TRY(unpack_it());
      }
      if (i == 0) first = top_folder(recipe, dir);
    } else {
      KILN_TRY(copy_tree(fs::canonical(file), dir / file.filename()));
      fs::permissions(dir / file.filename(), fs::perms::owner_all, fs::perm_options::add);
    }
  }
  for (const auto& [name, files] : written) {
    if (const auto start = start_dir_below(context, first); start && is_dir(*start))
      KILN_TRY(check_reaches_start_folder(recipe, name, files, dir, *start, runner));
  }
  warn_of_idle_patches(recipe, runner);
  return first;
}

Result<fs::path> start_dir_below(const recipes::Context& context, const fs::path& source_dir) {
  const recipes::Recipe& recipe = context.recipe;
  const std::string stated = KILN_TRY(context.expand(recipe.unpacking.start_dir));
  const fs::path dir = absolute_path(source_dir / stated);
  if (is_dir(dir)) return dir;
  if (recipe.unpacking.start_dir_may_be_top && source_dir.native().ends_with(stated)) return source_dir;
  if (!recipe.patches.empty()) return dir;
  return fail("start_dir: there is no folder {}", dir.string());
}

Result<> apply_patches(const recipes::Context& context, const SourceFiles& files, StepRunner& runner,
                       const fs::path& source_dir) {
  const recipes::Recipe& recipe = context.recipe;
  const PatchPlace place{source_dir, source_dir};
  if (recipe.patches.empty() || !recipes::easyblock_for(recipe).installs_archive)
    return apply_patches(recipe.patches, context, files, runner, place);

  // A patch may still be for another source, or bring a file that a command takes.
  const bool has_others = recipe.sources.size() > 1;
  const std::vector<fs::path> unpacked = list_dir(source_dir);
  const auto is_used = [&](const fs::path& file) {
    return (has_others && has(unpacked, source_dir / *file.begin())) ||
           std::any_of(file.begin(), file.end(),
                       [&](const fs::path& name) { return is_named_by(recipe, name); });
  };
  for (const recipes::Patch& patch : recipe.patches) {
    const auto patched = files_patched_by(source_dir, [&] {
      return apply_patches({&patch, 1}, context, files, runner, place);
    });
    if (!patched && has_others) return tl::unexpected(patched.error());
    if (patched && (std::any_of(patched->begin(), patched->end(), is_used) ||
                    (patch.copy && is_named_by(recipe, patch.file.filename))))
      continue;
    return runner.failed({Cause::patch,
                          fmt::format("{} cannot reach the install: pip takes {} as it is",
                                      patch.file.filename, recipe.sources[0].filename),
                          "list it under postinstallpatches, or build from the unpacked sources"});
  }
  return {};
}

std::vector<fs::path> patched_sources(const recipes::Context& context) {
  std::vector<fs::path> paths = context.sources;
  for (fs::path& path : paths) {
    const fs::path copy = context.build_dir / path.filename();
    if (!context.recipe.patches.empty() && is_file(copy)) path = copy;
  }
  return paths;
}

Result<> apply_patches(std::span<const recipes::Patch> patches, const recipes::Context& context,
                       const SourceFiles& files, StepRunner& runner, const PatchPlace& place) {
  std::vector<std::pair<std::string, OnlyIn>> left_out;
  for (const auto& patch : patches) {
    fs::path file = KILN_TRY(files.path_of(patch.file));
    const fs::path folder = KILN_TRY(context.expand(patch.folder));
    const fs::path dir =
        place.files / (is_within(folder, place.dir) ? folder.lexically_relative(place.dir) : folder);
    if (patch.copy) {
      const bool renames = is_file(dir) || (patch.may_rename && !is_dir(dir) && dir.has_filename());
      const fs::path target = renames ? dir : dir / file.filename();
      // A link among the sources may lead to the user's own file.
      const fs::path real = fs::weakly_canonical(target);
      if (runner.session().options.wants_sandbox() &&
          !is_within(real, fs::weakly_canonical(context.build_dir)) &&
          (place.dir != context.install_dir || !is_within(real, fs::weakly_canonical(place.files))))
        return runner.failed(
            {Cause::permission,
             real.string() + " is outside the build folder, where the sandbox takes no patch"});
      KILN_TRY(make_dirs(target.parent_path()));
      KILN_TRY(copy_tree(fs::canonical(file), target));
      continue;
    }
    if (has(Strings{".gz", ".bz2", ".xz", ".zst"}, file.extension().string())) {
      KILN_TRY(unpack(file, context.build_dir / ".kiln-patches", runner.session().options.max_unpacked));
      file = context.build_dir / ".kiln-patches" / file.stem();
    }
    const std::string text = KILN_TRY(read_file(file));
    if (trim(text).empty()) return runner.failed({Cause::patch, patch.file.filename + " is empty"});
    if (const auto line = first_dropped_line(text))
      return runner.failed(
          {Cause::patch,
           fmt::format("line {} of {} is outside what its hunks count, so patch would skip it", *line,
                       patch.file.filename),
           "correct the counts in the @@ line before it, or make the patch again with diff"});
    const ShellCommand where{"", place.dir / folder, context.environment};
    const int level = KILN_TRY(level_of(patch, file, dir, context.recipe.name, where, runner));
    if (const std::string line = first_binary_change(text, dir, level); !line.empty())
      return runner.failed({Cause::patch,
                            fmt::format("{} only says: {}", patch.file.filename, printable(line)),
                            "give that file as a source, or as a patch that is copied"});
    KILN_TRY(runner.shell(patch_command(patch, file, level, where), Cause::patch));
    for (const OnlyIn& named : files_only_named_in(text, level))
      left_out.emplace_back(patch.file.filename, OnlyIn{named.line, dir / named.path, named.is_added});
  }
  return check_none_is_left_out(left_out, context.recipe, runner);
}

}  // namespace kiln::build
