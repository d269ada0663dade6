#include "build/testing/origins.hpp"

#include "base/pattern.hpp"

namespace kiln::build {
namespace {

// Each of these takes names, and prints "origin NAME PATH" for the places that they load from.

// For Python 2 as well. An import may end its process or upset the next, so each name has its own.
const std::string kPythonOrigins = R"(import os, sys
def by_finder(name):
    from importlib.util import find_spec
    spec = find_spec(name)
    return [spec.origin] if spec.has_location else list(spec.submodule_search_locations)
def by_import(name):
    __import__(name)
    module = sys.modules[name]
    return [getattr(module, "__file__", None)] + list(getattr(module, "__path__", []))
for name in sys.argv[2:]:
    if os.fork() == 0:
        for find in by_finder, by_import:
            try:
                paths = [os.path.abspath(path) for path in find(name) if path]
            except BaseException:
                continue
            os.write(1, "".join("\norigin\t%s\t%s\n" % (name, path) for path in paths).encode())
            if any(path.startswith(sys.argv[1] + "/") for path in paths):
                break
        os._exit(0)
    os.wait()
)";

const std::string kPerlOrigins = R"(for my $name (@ARGV) {
  (my $file = $name) =~ s{::}{/}g;
  my ($path) = grep { -f } map({ "$_/$file.pm" } @INC), map({ "$_/$file.pod" } @INC);
  print "origin\t$name\t$path\n" if $path;
})";

const std::string kROrigins =
    R"(for (name in commandArgs(TRUE)) for (path in find.package(name, .libPaths(), quiet = TRUE)) )"
    R"(writeLines(paste("origin", name, path, sep = intToUtf8(9))))";

Result<std::string> program_for(Import::Language language, const recipes::Context& context) {
  if (language == Import::Language::perl) return "perl -e " + shell_quote(kPerlOrigins);
  if (language == Import::Language::r) return "Rscript -e " + shell_quote(kROrigins);
  return KILN_TRY(context.expand("%(python)s", recipes::Quoting::shell)) + " " +
         shell_join({"-c", kPythonOrigins, context.install_dir});
}

// Whether it is the install's file, or the one that a link of the install leads to.
bool is_own(const fs::path& path, const fs::path& dir, const store::Tree& files) {
  std::error_code ignored;
  const fs::path real = fs::weakly_canonical(path, ignored);
  return is_within(path, dir) || is_within(real, fs::weakly_canonical(dir, ignored)) ||
         std::any_of(files.links.begin(), files.links.end(), [&](const auto& link) {
           return fs::weakly_canonical(files.root / link.first, ignored) == real;
         });
}

// The distribution that has installed that file of Python's: "python" for its own, and empty if none tells.
std::string python_owner_of(const fs::path& file) {
  for (fs::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    const fs::path name = file.lexically_relative(folder);
    for (const auto& record : glob_paths(folder, "*-info")) {
      if (contains("\n" + read_value(record / "RECORD"), "\n" + name.native()) ||
          has(split(read_value(record / "top_level.txt")), name.begin()->stem().native()))
        return split(record.stem().native(), "-")[0];
    }
    if (folder.native().ends_with("-packages")) break;
    if (is_file(folder / "os.py")) return "python";
  }
  return "";
}

// A plugin or a metapackage has no module of its own, and is checked by that of another distribution.
bool borrows_its_module(const Import& import, const fs::path& origin, const store::Tree& files,
                        const store::PackagesByName& held) {
  if (import.language != Import::Language::python || held[import.package].empty()) return false;
  const std::string owner = python_owner_of(origin);
  const Pattern own_copy("-packages/" + replace_all(import.name, ".", "/") + R"((\.py|\.([\w-]+\.)?so)?$)");
  return owner == "python" ||
         (!owner.empty() && held[owner].empty() &&
          std::none_of(files.names.begin(), files.names.end(),
                       [&](const std::string& name) { return own_copy.found_in(name); }));
}

}  // namespace

Result<> check_origins(StepRunner& runner, const recipes::Context& context,
                       const std::vector<Import>& imports, const store::Tree& files,
                       const store::Packages& packages, const TestPlace& place) {
  std::map<Import::Language, Strings> names;
  for (const Import& import : imports) add_once(names[import.language], import.name);
  std::map<std::pair<Import::Language, std::string>, Strings> origins;
  for (const auto& [language, wanted] : names) {
    const std::string script = KILN_TRY(program_for(language, context)) + " " + shell_join(wanted);
    const Answer answer = KILN_TRY(ask(runner, script, place));
    if (!answer.watched.outcome.ok()) return runner.command_failed(answer.command, answer.watched);
    for (const auto& line : answer.lines) {
      if (const Strings words = split(line, "\t"); words.size() == 3 && words[0] == "origin")
        origins[{language, words[1]}].push_back(words[2]);
    }
  }
  const store::PackagesByName held(packages);
  Strings foreign;
  for (const Import& import : imports) {
    const Strings& paths = origins[{import.language, import.name}];
    const auto is_in_install = [&](const std::string& path) {
      return is_own(path, context.install_dir, files);
    };
    if (!paths.empty() && std::none_of(paths.begin(), paths.end(), is_in_install) &&
        !borrows_its_module(import, paths[0], files, held))
      add_once(foreign, printable(import.name + " loads from " + paths[0]));
  }
  if (foreign.empty()) return {};
  return runner.failed({Cause::missing_dependency, first_few(foreign, 5) + ", and not from the install",
                        "see that it is installed where its module's search path leads; or give it the right "
                        "`modulename`; or add it to the recipe's `excused`"});
}

}  // namespace kiln::build
