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

// pip check passes over extras. This prints their faults in the same words.
const std::string kCheckExtras = R"(import sys
from importlib.metadata import distributions
from pip._vendor.packaging.requirements import Requirement
for wanted in map(Requirement, sys.argv[1:]):
    for own in list(distributions(name=wanted.name))[:1]:
        for need in map(Requirement, own.requires or []):
            if need.marker and any(need.marker.evaluate({"extra": extra}) for extra in wanted.extras):
                found = [other.version for other in distributions(name=need.name)][:1]
                if not any(need.specifier.contains(version, prereleases=True) for version in found):
                    print(wanted.name, own.version, "requires", need.name + str(need.specifier), "for an extra")
)";

// Like "tool[fast]".
Strings extras_asked_for(const recipes::Recipe& recipe) {
  std::vector<const recipes::Recipe*> all = recipes::parts_of(recipe).in_order();
  all.push_back(&recipe);
  Strings wanted;
  for (const recipes::Recipe* one : all) {
    if (const std::string extras = one->document["use_pip_extras"].text; !extras.empty())
      wanted.push_back(fmt::format("{}[{}]", one->name, extras));
  }
  return wanted;
}

}  // namespace

Result<> check_requirements(StepRunner& runner, const recipes::Context& context, recipes::PipCheck whose,
                            const store::Packages& packages, const TestPlace& place) {
  const auto is_loadable = [](const store::Package& package) {
    return package.kind == store::Package::Kind::pypi && !package.carried;
  };
  const bool of_all = whose == recipes::PipCheck::all_packages;
  if (whose == recipes::PipCheck::none ||
      (!of_all && std::none_of(packages.begin(), packages.end(), is_loadable)))
    return {};
  const store::PackagesByName by_name(packages);
  const auto is_own = [&](const std::string& name) {
    const std::vector<const store::Package*> found = by_name[name];
    return std::any_of(found.begin(), found.end(),
                       [&](const store::Package* one) { return is_loadable(*one); });
  };

  std::string script = KILN_TRY(context.expand(kPipCheckScript, recipes::Quoting::shell));
  if (const Strings extras = extras_asked_for(context.recipe); !extras.empty())
    script = fmt::format("{} -c {} {}\n{}", KILN_TRY(context.expand("%(python)s", recipes::Quoting::shell)),
                         shell_quote(kCheckExtras), shell_join(extras), script);
  const ScratchDir scratch = KILN_TRY(place.prepare(script));
  const ShellCommand command{script,
                             scratch.path(),
                             place.environment,
                             std::chrono::minutes(30),
                             governor::Supervision::Jobs::measured,
                             scratch.path() / "complaints"};
  const governor::Watched watched = KILN_TRY(runner.run(command));
  const std::string output = read_value(command.stdout_file);
  runner.log(output);

  static const Pattern complaint(R"(^(\S+) \S+ (?:(?:requires|has requirement) ([\w.-]+)|is not supported))");
  const Strings excused = excused_in(context.recipe);
  bool has_answered = false;
  Strings unmet;
  for (const auto& line : split(output, "\n")) {
    const Strings found = complaint.groups(line);
    if (found.empty()) continue;
    has_answered = true;
    const std::string& package = found[1];
    const std::string& required = found[2];
    // The system's Python has faults of its own, which are no reason to fail this install.
    const bool counts = of_all || (!required.empty() && is_own(package)) ||
                        (is_own(required) && is_on_python_path(package, place.environment));
    if (counts && !store::is_excused(excused, package) && !store::is_excused(excused, required))
      unmet.push_back(printable(line.substr(0, line.find_last_not_of('.') + 1)));
  }
  if (!unmet.empty())
    return runner.failed(
        {Cause::missing_dependency, "unmet requirement: " + first_few(unmet, 5),
         "install the versions that are required; or add the package to the recipe's `excused`"});
  if (has_answered || watched.outcome.ok()) return {};
  if (of_all || watched.incident || watched.outcome.signal != 0 || watched.outcome.timed_out)
    return runner.command_failed(command, watched);
  runner.warn({"requirements", probes::Status::unknown, "all met", "no answer from `pip check`",
               "give that Python a pip that works, or set sanity_pip_check to false"});
  return {};
}

}  // namespace kiln::build
