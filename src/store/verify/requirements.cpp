#include "store/verify/requirements.hpp"

#include "base/pattern.hpp"
#include "store/install_record.hpp"

namespace kiln::store {
namespace {

// Whether a loaded module has it, and not the system's Python.
bool is_on_python_path(const std::string& name, const Environment& loaded) {
  for (const auto& dir : split(value_of(loaded, "PYTHONPATH"), ":")) {
    for (const auto& record : glob_paths(dir, "*-info")) {
      if (folded_name(name_in_archive(record)) == folded_name(name)) return true;
    }
  }
  return false;
}

// Whether two modules have the same package, so that one hides the other.
bool has_hidden_package(const Environment& loaded) {
  StringMap folders;
  for (const auto& dir : split(value_of(loaded, "PYTHONPATH"), ":")) {
    for (const auto& record : glob_paths(dir, "*-info")) {
      if (folders.emplace(folded_name(name_in_archive(record)), dir).first->second != dir) return true;
    }
  }
  return false;
}

// These three print their faults in the words of pip check. They also print "reached NAME PATH", with tabs,
// for all that the install's packages require, however indirectly.

// Takes the install's packages, and then the extras that its recipe asks for. pip check passes over extras.
// It also reaches any module's package that would have what it requires, if another module did not hide that.
const std::string kCheckPython = R"py(import os, sys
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
for wanted in map(Requirement, sys.argv[2:]):
    follow(held.get(fold(wanted.name)), wanted, set())
for one in held.values():
    for wanted in needs(one, ""):
        follow(one, wanted, set())
copies = {}
for one in distributions(path=[dir for dir in os.environ.get("PYTHONPATH", "").split(":") if dir]):
    copies.setdefault(fold(one.metadata["Name"] or ""), []).append(one)
for name in copies:
    for need in needs(copies[name][0], ""):
        try:
            fits = [need.specifier.contains(it.version, True) for it in copies.get(fold(need.name), ())]
        except ValueError:
            continue
        for each in (name, fold(need.name)) if any(fits) and not fits[0] else ():
            print("reached", each, copies[each][0].locate_file(""), sep="\t")
left = [(fold(name), "") for name in sys.argv[1].split()]
left += [(fold(one.name), extra) for one in map(Requirement, sys.argv[2:]) for extra in one.extras]
for name, extra in left:
    if name in held:
        print("reached", name, held[name].locate_file(""), sep="\t")
        for need in needs(held[name], extra):
            left += sorted({(fold(need.name), more) for more in ["", *need.extras]}.difference(left))
)py";

// Takes the install. library() passes over what a package calls only as other::name.
const std::string kCheckR = R"r(root <- paste0(normalizePath(commandArgs(TRUE)), "/")
own <- .libPaths()[startsWith(paste0(normalizePath(.libPaths()), "/"), root)]
files <- Sys.glob(file.path(own, "*", "DESCRIPTION"))
seen <- basename(dirname(files))
while (length(files) > 0) {
  file <- files[1]
  files <- files[-1]
  about <- read.dcf(file, c("Package", "Version", "Depends", "Imports"))[1, ]
  for (need in unlist(strsplit(gsub("[[:space:]]", "", na.omit(about[3:4])), ","))) {
    words <- regmatches(need, regexec("^([[:alnum:].]+)([(]([<>=!]+)([0-9.-]+)[)])?", need))[[1]]
    if (length(words) == 0) next
    found <- if (words[2] == "R") getRversion() else tryCatch(packageVersion(words[2]), error = function(e) NULL)
    for (path in if (!words[2] %in% seen) find.package(words[2], .libPaths(), quiet = TRUE)) {
      writeLines(paste("reached", words[2], path, sep = "\t"))
      files <- c(files, Sys.glob(file.path(path, "DESCRIPTION")))
    }
    seen <- union(seen, words[2])
    if (is.null(found) || (nzchar(words[4]) && !do.call(words[4], list(found, numeric_version(words[5])))))
      writeLines(paste0(about[1], " ", about[2], " requires ", words[2], words[4], words[5],
                        if (is.null(found)) ", which is not installed" else paste(", but you have", found)))
  }
})r";

// Takes the install. A module that computes its version tells it only when it is loaded.
const std::string kCheckPerl = R"perl(use CPAN::Meta; use Module::Metadata;
sub record_of {
  my ($name, $root) = @_;
  1 while $root =~ s{/[^/]*$}{} && !-d "$root/.meta";
  for (my @words = split /::/, $name; @words && $root; pop @words) {
    my $file = "$root/.meta/" . join("-", @words) . "/MYMETA.json";
    return $file if -f $file;
  }
  return;
}
opendir my $folder, "$ARGV[0]/.meta" or exit;
my @files = grep { -f } map { "$ARGV[0]/.meta/$_/MYMETA.json" } sort readdir $folder;
my %seen = map { $_ => 1 } @files;
while (my $file = shift @files) {
  my $meta = eval { CPAN::Meta->load_file($file) } or next;
  print "reached\t", $meta->name, "\t$file\n";
  my $needs = $meta->effective_prereqs->requirements_for("runtime", "requires");
  for my $name (sort grep { /^[\w:]+$/ } $needs->required_modules) {
    my $meets = sub { eval { $needs->accepts_module($name, $_[0] || 0) } };
    my $path = $name eq "perl" || Module::Metadata->find_module_by_name($name);
    if ($path && $name ne "perl") {
      print "reached\t$name\t$path\n";
      push @files, grep { !$seen{$_}++ } record_of($name, $path);
    }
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

struct Complaint {
  std::string package;
  std::string required;  // empty if the package is not for this platform
  bool is_for_an_extra = false;
  bool is_of_python = false;
};
// Whether it is the fault of the install itself.
using IsOwn = std::function<bool(const Complaint&)>;

// The install, of kiln or of EasyBuild, that has this file. Empty for one of the system.
fs::path install_holding(fs::path path) {
  while (path.has_relative_path() && !is_file(record_file(path)) &&
         glob_paths(path, "easybuild/*.eb").empty())
    path = path.parent_path();
  return path.has_relative_path() ? path : "";
}

// For a package that the install only requires. What its own recipe has accepted stays accepted. The system's
// packages, and those whose requirements no build has checked, have faults that are no reason to fail this
// install, unless another module's version hides the one that they need.
probes::Status weigh_indirect(const Complaint& one, const StringMap& reached, const fs::path& dir) {
  using enum probes::Status;
  if (one.required.empty() || !reached.contains(folded_name(one.package))) return passed;
  const fs::path holder = install_holding(reached.at(folded_name(one.package)));
  if (!holder.empty()) {
    const Strings excused = load_record(holder).value_or(InstallRecord{}).excused;
    if (is_excused(excused, one.package) || is_excused(excused, one.required) ||
        (one.is_of_python && !package_checks_of(holder).pip_checks_own))
      return passed;
    if (is_file(record_file(holder).replace_filename(kPackageChecksFile))) return failed;
  }
  const fs::path found = value_of(reached, folded_name(one.required));
  const fs::path giver = is_within(found, dir) ? dir : install_holding(found);
  if (!giver.empty() && giver != holder) return failed;
  return holder.empty() || one.is_for_an_extra ? passed : warning;
}

Question question(const std::string& script, const InstallView& install, const std::string& language,
                  const IsOwn& is_own, const probes::Finding& silence) {
  return {script, [=, &install](const Strings& lines, bool ended_well) {
            static const Pattern complaint(
                R"(^(\S+) \S+ (?:(?:requires|has requirement) ([\w.:-]+)|is not supported))");
            StringMap reached;
            for (const auto& line : lines) {
              if (const Strings words = split(line, "\t"); words.size() == 3 && words[0] == "reached")
                reached.emplace(folded_name(words[1]), words[2]);
            }
            Strings unmet;
            Strings doubts;
            for (const auto& line : lines) {
              const Strings found = complaint.groups(line);
              if (found.empty()) continue;
              ended_well = true;
              if (is_excused(install.excused, found[1]) || is_excused(install.excused, found[2])) continue;
              const Complaint one{found[1], found[2], contains(line, " for an extra"), language == "Python"};
              const probes::Status weight =
                  is_own(one) ? probes::Status::failed : weigh_indirect(one, reached, install.dir);
              if (weight != probes::Status::passed)
                add_once(weight == probes::Status::failed ? unmet : doubts,
                         printable(line.substr(0, line.find_last_not_of('.') + 1)));
            }
            if (!ended_well) return silence;
            return finding_of(
                "requirements", "all met", unmet, doubts, "all met, for " + language,
                "install the versions that are required; or add the package to the recipe's `excused`");
          }};
}

std::set<std::string> names_of(const Packages& packages, std::initializer_list<Package::Kind> kinds) {
  std::set<std::string> names;
  for (const Package& package : packages) {
    if (has(kinds, package.kind) && !package.carried && package.in_index)
      names.insert(folded_name(package.name));
  }
  return names;
}

}  // namespace

Questions python_requirements(const InstallView& install, const PackageChecks& checks,
                              const Packages& packages, const Environment& loaded) {
  const std::set<std::string> own = names_of(packages, {Package::Kind::pypi});
  if (checks.python.empty() ||
      (!checks.pip_checks_all && (!checks.pip_checks_own || (own.empty() && !has_hidden_package(loaded)))))
    return {};
  // EasyBuild never checks an extra, so those of a dependency may be unmet.
  const IsOwn is_own = [own, &checks, &loaded](const Complaint& one) {
    return (checks.pip_checks_all && !one.is_for_an_extra) ||
           (!one.required.empty() && own.contains(folded_name(one.package))) ||
           (own.contains(folded_name(one.required)) && is_on_python_path(one.package, loaded));
  };
  Strings words{checks.python, "-c", kCheckPython, join({own.begin(), own.end()}, " ")};
  append(words, checks.extras);
  return {question(fmt::format("{}\n{} -m pip check", shell_join(words), shell_quote(checks.python)), install,
                   "Python", is_own,
                   {"requirements", probes::Status::unknown, "all met", "no answer from `pip check`",
                    "give that Python a pip that works, or set sanity_pip_check to false"})};
}

Questions r_and_perl_requirements(const InstallView& install, const Packages& packages) {
  Questions questions;
  // A recipe may offer packages without depending on any interpreter for them.
  const auto add = [&](const std::set<std::string>& own, const std::string& language,
                       const std::string& program, const std::string& words) {
    if (own.empty()) return;
    questions.push_back(
        question(fmt::format("command -v {0} >/dev/null || exit 0\n{0} {1}", program, words), install,
                 language, [own](const Complaint& one) { return own.contains(folded_name(one.package)); },
                 {"requirements", probes::Status::unknown, "all met", "no answer from " + program,
                  "see that it runs with the module loaded"}));
  };
  using enum Package::Kind;
  const std::string dir = shell_quote(install.dir);
  add(names_of(packages, {cran, bioconductor}), "R", "Rscript",
      fmt::format("- {} <<<{}", dir, shell_quote(kCheckR)));
  add(names_of(packages, {cpan}), "Perl", "perl", fmt::format("-e {} {}", shell_quote(kCheckPerl), dir));
  return questions;
}

}  // namespace kiln::store
