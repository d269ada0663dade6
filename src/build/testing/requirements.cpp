#include "build/testing/requirements.hpp"

#include "base/pattern.hpp"
#include "build/testing/claims.hpp"
#include "recipes/recipe/parts.hpp"
#include "store/verify/checks.hpp"

namespace kiln::build {
namespace {

// Whether a loaded module has it, and not the system's Python.
bool is_on_python_path(const std::string& name, const Environment& loaded) {
  for (const auto& dir : split(value_of(loaded, "PYTHONPATH"), ":")) {
    for (const auto& record : glob_paths(dir, "*-info")) {
      if (store::folded_name(store::name_in_archive(record)) == store::folded_name(name)) return true;
    }
  }
  return false;
}

// These three print their faults in the words of pip check.

// It passes over extras: those that the recipe asks for, and those that one package asks of another.
const std::string kCheckExtras = R"py(import sys
from importlib.metadata import distributions
from pip._vendor.packaging.requirements import Requirement
from pip._vendor.packaging.utils import canonicalize_name as fold
held = {}
for one in distributions():
    held.setdefault(fold(one.metadata["Name"] or ""), one)
def needs(package, extra):
    for text in package.requires or []:
        try:
            need = Requirement(text)
            holds = lambda extra: not need.marker or need.marker.evaluate({"extra": extra})
            if (holds(extra) or holds(fold(extra))) and not (extra and holds("")):
                yield need
        except ValueError:
            pass
def follow(asker, wanted, seen):
    name = fold(wanted.name)
    for extra in wanted.extras if name in held else ():
        if (name, extra) in seen:
            continue
        seen.add((name, extra))
        for need in needs(held[name], extra):
            found = held.get(fold(need.name))
            if not found or need.specifier and not need.specifier.contains(found.version, prereleases=True):
                print(asker.metadata["Name"], asker.version, "requires", need.name + str(need.specifier),
                      "for an extra, %s[%s]" % (wanted.name, extra))
            follow(asker, need, seen)
for wanted in map(Requirement, sys.argv[1:]):
    follow(held.get(fold(wanted.name)), wanted, set())
for one in held.values():
    for wanted in needs(one, ""):
        follow(one, wanted, set())
)py";

// Takes the install. library() passes over what a package calls only as other::name.
const std::string kCheckR = R"r(root <- paste0(normalizePath(commandArgs(TRUE)), "/")
own <- .libPaths()[startsWith(paste0(normalizePath(.libPaths()), "/"), root)]
for (file in Sys.glob(file.path(own, "*", "DESCRIPTION"))) {
  about <- read.dcf(file, c("Package", "Version", "Depends", "Imports"))[1, ]
  for (need in unlist(strsplit(gsub("[[:space:]]", "", na.omit(about[3:4])), ","))) {
    words <- regmatches(need, regexec("^([[:alnum:].]+)([(]([<>=!]+)([0-9.-]+)[)])?", need))[[1]]
    if (length(words) == 0) next
    found <- if (words[2] == "R") getRversion() else tryCatch(packageVersion(words[2]), error = function(e) NULL)
    if (is.null(found) || (nzchar(words[4]) && !do.call(words[4], list(found, numeric_version(words[5])))))
      writeLines(paste0(about[1], " ", about[2], " requires ", words[2], words[4], words[5],
                        if (is.null(found)) ", which is not installed" else paste(", but you have", found)))
  }
})r";

// Takes the install. A module that computes its version tells it only when it is loaded.
const std::string kCheckPerl = R"perl(use CPAN::Meta; use Module::Metadata;
opendir my $folder, "$ARGV[0]/.meta" or exit;
for my $file (grep { -f } map { "$ARGV[0]/.meta/$_/MYMETA.json" } sort readdir $folder) {
  my $meta = eval { CPAN::Meta->load_file($file) } or next;
  my $needs = $meta->effective_prereqs->requirements_for("runtime", "requires");
  for my $name (sort grep { /^[\w:]+$/ } $needs->required_modules) {
    my $meets = sub { eval { $needs->accepts_module($name, $_[0] || 0) } };
    my $path = $name eq "perl" || Module::Metadata->find_module_by_name($name);
    my $found = $name eq "perl" ? $] : $path && eval { Module::Metadata->new_from_file($path)->version($name) };
    next if $path && $meets->($found);
    if ($path && $name ne "perl") {
      open my $child, "-|", $^X, "-e", "require $name; print qq(\\n), $name->VERSION";
      $found = (<$child>)[-1];
      next if close($child) && $meets->($found);
    }
    my $range = $needs->requirements_for_module($name);
    $found =~ s/\s//g;
    printf "%s %s requires %s%s, %s\n", $meta->name, $meta->version || 0, $name, $range ? " $range" : "",
      $path ? "but you have " . ($found || "one without a version") : "which is not installed";
  }
})perl";

// Like "tool[fast]".
Strings extras_asked_for(const recipes::Recipe& recipe) {
  Strings wanted;
  for (const recipes::Recipe* one : recipes::with_its_parts(recipe)) {
    if (const std::string extras = one->document["use_pip_extras"].text; !extras.empty())
      wanted.push_back(fmt::format("{}[{}]", one->name, extras));
  }
  return wanted;
}

struct Complaint {
  std::string package;
  std::string required;  // empty if the package is not for this platform
  bool is_for_an_extra = false;
};
// Whether it is the install's fault.
using Counts = std::function<bool(const Complaint&)>;

enum class Silence { warns, fails };

Result<> hear_complaints(StepRunner& runner, const recipes::Recipe& recipe, const Answer& answer,
                         const Counts& counts, Silence silence, const probes::Finding& warning) {
  static const Pattern complaint(
      R"(^(\S+) \S+ (?:(?:requires|has requirement) ([\w.:-]+)|is not supported))");
  const Strings excused = excused_in(recipe);
  bool has_answered = false;
  Strings unmet;
  for (const auto& line : answer.lines) {
    const Strings found = complaint.groups(line);
    if (found.empty()) continue;
    has_answered = true;
    if (counts({found[1], found[2], contains(line, " for an extra")}) &&
        !store::is_excused(excused, found[1]) && !store::is_excused(excused, found[2]))
      add_once(unmet, printable(line.substr(0, line.find_last_not_of('.') + 1)));
  }
  if (!unmet.empty())
    return runner.failed(
        {Cause::missing_dependency, "unmet requirement: " + first_few(unmet, 5),
         "install the versions that are required; or add the package to the recipe's `excused`"});
  const governor::Watched& watched = answer.watched;
  if (has_answered || watched.outcome.ok()) return {};
  if (silence == Silence::fails || watched.incident || watched.outcome.signal != 0 ||
      watched.outcome.timed_out)
    return runner.command_failed(answer.command, watched);
  runner.warn(warning);
  return {};
}

bool holds(const store::Packages& packages, std::initializer_list<store::Package::Kind> kinds) {
  return std::any_of(packages.begin(), packages.end(), [&](const store::Package& package) {
    return has(kinds, package.kind) && !package.carried && package.in_index;
  });
}

// A recipe may offer packages without depending on any interpreter for them.
Result<> check_with(const std::string& program, const std::string& words, StepRunner& runner,
                    const recipes::Context& context, const TestPlace& place) {
  const std::string script = fmt::format("command -v {0} >/dev/null || exit 0\n{0} {1}", program, words);
  return hear_complaints(runner, context.recipe, KILN_TRY(ask(runner, script, place)),
                         [](const Complaint& /*complaint*/) { return true; }, Silence::warns,
                         {"requirements", probes::Status::unknown, "all met", "no answer from " + program,
                          "see the log of the sanity step"});
}

}  // namespace

Result<> check_python_requirements(StepRunner& runner, const recipes::Context& context,
                                   recipes::PipCheck whose, const store::Packages& packages,
                                   const TestPlace& place) {
  const bool of_all = whose == recipes::PipCheck::all_packages;
  if (whose == recipes::PipCheck::none || (!of_all && !holds(packages, {store::Package::Kind::pypi})))
    return {};
  const store::PackagesByName by_name(packages);
  const auto is_own = [&](const std::string& name) {
    const std::vector<const store::Package*> found = by_name[name];
    return std::any_of(found.begin(), found.end(), [&](const store::Package* one) {
      return one->kind == store::Package::Kind::pypi && !one->carried;
    });
  };
  // The system's Python has faults of its own, which are no reason to fail this install. Nor is the extra of
  // a dependency that EasyBuild has installed, since that never checks one.
  const Counts counts = [&](const Complaint& one) {
    return (of_all && !one.is_for_an_extra) || (!one.required.empty() && is_own(one.package)) ||
           (is_own(one.required) && is_on_python_path(one.package, place.environment));
  };
  const std::string script =
      fmt::format("{} -c {} {}\n{}", KILN_TRY(context.expand("%(python)s", recipes::Quoting::shell)),
                  shell_quote(kCheckExtras), shell_join(extras_asked_for(context.recipe)),
                  KILN_TRY(context.expand(kPipCheckScript, recipes::Quoting::shell)));
  return hear_complaints(runner, context.recipe, KILN_TRY(ask(runner, script, place)), counts,
                         of_all ? Silence::fails : Silence::warns,
                         {"requirements", probes::Status::unknown, "all met", "no answer from `pip check`",
                          "give that Python a pip that works, or set sanity_pip_check to false"});
}

Result<> check_r_and_perl_requirements(StepRunner& runner, const recipes::Context& context,
                                       const store::Packages& packages, const TestPlace& place) {
  using enum store::Package::Kind;
  const std::string install = shell_quote(context.install_dir);
  if (holds(packages, {cran, bioconductor}))
    KILN_TRY(check_with("Rscript", fmt::format("- {} <<<{}", install, shell_quote(kCheckR)), runner, context,
                        place));
  if (holds(packages, {cpan}))
    KILN_TRY(check_with("perl", fmt::format("-e {} {}", shell_quote(kCheckPerl), install), runner, context,
                        place));
  return {};
}

}  // namespace kiln::build
