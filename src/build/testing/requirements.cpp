#include "build/testing/requirements.hpp"

#include "recipes/recipe/parts.hpp"
#include "store/verify/entry_points.hpp"
#include "store/verify/requirements.hpp"

namespace kiln::build {
namespace {

enum class Silence { warns, fails };

Result<> ask_all(StepRunner& runner, const store::Questions& questions, const TestPlace& place,
                 const std::string& heading, Silence silence = Silence::warns) {
  for (const store::Question& question : questions) {
    const Answer answer = KILN_TRY(ask(runner, question.script, place));
    const governor::Watched& watched = answer.watched;
    const probes::Finding finding = question.judge(answer.lines, watched.outcome.ok());
    // What it says of the system's own packages would be blamed for a later failure of this step.
    if (finding.status != probes::Status::passed) runner.log(join(answer.lines, "\n"));
    if (finding.status == probes::Status::failed)
      return runner.failed({Cause::missing_dependency, heading + finding.found, finding.advice});
    if (finding.status == probes::Status::unknown &&
        (silence == Silence::fails || watched.incident || watched.outcome.signal != 0 ||
         watched.outcome.timed_out))
      return runner.command_failed(answer.command, watched);
    if (finding.status != probes::Status::passed) runner.warn(finding);
  }
  return {};
}

const std::string kUnmet = "unmet requirement: ";

}  // namespace

store::PackageChecks package_checks_for(const recipes::Recipe& recipe, recipes::PipCheck whose,
                                        const std::string& python, const std::string& users_python) {
  const bool is_stray = whose == recipes::PipCheck::none;
  store::PackageChecks checks{is_stray ? users_python : python, !is_stray || !users_python.empty(),
                              whose == recipes::PipCheck::all_packages};
  for (const recipes::Recipe* one : recipes::with_its_parts(recipe)) {
    if (is_stray && one->document["sanity_pip_check"].as_bool() == false) checks.pip_checks_own = false;
    if (const std::string extras = one->document["use_pip_extras"].text; !extras.empty())
      checks.extras.push_back(fmt::format("{}[{}]", one->name, extras));
  }
  return checks;
}

Result<> check_python_requirements(StepRunner& runner, const store::InstallView& install,
                                   const store::PackageChecks& checks, const store::Packages& packages,
                                   const TestPlace& place) {
  return ask_all(runner, store::python_requirements(install, checks, packages, place.environment), place,
                 kUnmet, checks.pip_checks_all ? Silence::fails : Silence::warns);
}

Result<> check_other_requirements(StepRunner& runner, const store::InstallView& install,
                                  const store::Packages& packages, const TestPlace& place) {
  KILN_TRY(ask_all(runner, store::r_and_perl_requirements(install, packages), place, kUnmet));
  return ask_all(runner, store::entry_points(install), place, "");
}

}  // namespace kiln::build
