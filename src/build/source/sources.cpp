#include "build/source/sources.hpp"

#include "build/source/crates.hpp"
#include "build/source/unpack.hpp"

namespace kiln::build {
namespace {

Result<> unpack_source(const recipes::Context& context, StepRunner& runner, const recipes::Source& source,
                       const fs::path& file, const fs::path& dir) {
  runner.log("unpacking " + file.string());
  if (is_dir(file)) {
    if (is_within(context.build_dir, file))
      return fail("the build folder {} is inside the source folder; choose another with --buildpath",
                  context.build_dir.string());
    return copy_tree(fs::canonical(file), dir / source.filename);
  }
  const std::string options = trim(context.recipe.unpacking.options);
  if (source.extract_cmd.empty() && options.empty())
    return unpack(file, dir, runner.session().options.max_unpacked);
  const std::string command = !source.extract_cmd.empty()  ? source.extract_cmd
                              : file.extension() == ".zip" ? "unzip -qq %s"
                                                           : "tar xf %s";
  const std::string script = KILN_TRY(context.expand(
      trim(replace_all(command, "%s", shell_quote(file)) + " " + options), recipes::Quoting::shell));
  return runner.shell({script, dir, context.environment});
}

// The one folder that an archive has put in `dir`.
fs::path top_folder(const recipes::Recipe& recipe, const fs::path& dir) {
  auto entries = recipes::unpacked_entries(dir);
  std::erase_if(entries, [](const fs::path& entry) { return entry.filename().string().starts_with("."); });
  if (entries.size() != 1 || !is_dir(entries[0])) return dir;
  return recipe.unpacking.descends && !fs::is_symlink(entries[0]) ? top_folder(recipe, entries[0])
                                                                  : entries[0];
}

// The level at which most of the files that the patch names exist.
int guess_patch_level(const std::string& patch, const fs::path& dir) {
  std::map<int, int> hits;
  for (const auto& line : split(patch, "\r\n")) {
    if (!line.starts_with("+++ ") && !line.starts_with("--- ") && !line.starts_with("*** ")) continue;
    std::string name = line.substr(4, line.find('\t') - 4);
    for (int level = 0; !name.empty(); ++level) {
      if (!name.starts_with("/") && is_file(dir / name)) {
        ++hits[level];
        break;
      }
      name.erase(0, contains(name, "/") ? name.find('/') + 1 : name.size());
    }
  }
  const auto best = std::max_element(hits.begin(), hits.end(),
                                     [](const auto& a, const auto& b) { return a.second < b.second; });
  return best == hits.end() ? 1 : best->first;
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
  for (std::size_t i = 0; i < recipe.sources.size(); ++i) {
    const fs::path& file = context.sources[i];
    if (!recipe.sources[i].crate.empty()) {
      KILN_TRY(
          unpack_crate(recipe.sources[i], file, context.build_dir, runner.session().options.max_unpacked));
    } else if (extract == Extract::yes || is_dir(file)) {
      KILN_TRY(unpack_source(context, runner, recipe.sources[i], file, dir));
      if (i == 0) first = top_folder(recipe, dir);
    } else {
      KILN_TRY(copy_tree(fs::canonical(file), dir / file.filename()));
      fs::permissions(dir / file.filename(), fs::perms::owner_all, fs::perm_options::add);
    }
  }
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
  return apply_patches(context.recipe.patches, context, files, runner, {source_dir, source_dir});
}

Result<> apply_patches(const std::vector<recipes::Patch>& patches, const recipes::Context& context,
                       const SourceFiles& files, StepRunner& runner, const PatchPlace& place) {
  for (const auto& patch : patches) {
    fs::path file = KILN_TRY(files.path_of(patch.file));
    const fs::path folder = KILN_TRY(context.expand(patch.folder));
    const fs::path dir =
        place.files / (is_within(folder, place.dir) ? folder.lexically_relative(place.dir) : folder);
    if (patch.copy) {
      if (runner.session().options.sandbox &&
          !is_within(fs::weakly_canonical(dir), fs::weakly_canonical(context.build_dir)) &&
          (place.dir != context.install_dir ||
           !is_within(fs::weakly_canonical(dir), fs::weakly_canonical(place.files))))
        return runner.failed(
            {Cause::permission,
             dir.string() + " is outside the build folder, where the sandbox takes no patch"});
      const bool renames = is_file(dir) || (patch.may_rename && !is_dir(dir) && dir.has_filename());
      KILN_TRY(make_dirs(renames ? dir.parent_path() : dir));
      KILN_TRY(copy_tree(fs::canonical(file), renames ? dir : dir / file.filename()));
      continue;
    }
    if (has(Strings{".gz", ".bz2", ".xz", ".zst"}, file.extension().string())) {
      KILN_TRY(unpack(file, context.build_dir / ".kiln-patches", runner.session().options.max_unpacked));
      file = context.build_dir / ".kiln-patches" / file.stem();
    }
    const int level = patch.level.value_or(guess_patch_level(KILN_TRY(read_file(file)), dir));
    KILN_TRY(runner.shell(
        {trim(fmt::format("patch --batch --forward -p{} -i {} {}", level, shell_quote(file), patch.options)),
         place.dir / folder, context.environment},
        Cause::patch));
  }
  return {};
}

}  // namespace kiln::build
