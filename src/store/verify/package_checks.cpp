#include "store/verify/package_checks.hpp"

#include "base/json.hpp"
#include "base/pattern.hpp"
#include "base/temporary_folder.hpp"
#include "base/yaml.hpp"
#include "store/install_record.hpp"
#include "store/verify/entry_points.hpp"
#include "store/verify/requirements.hpp"

namespace kiln::store {

KILN_JSON(PackageChecks, python, pip_checks_own, pip_checks_all, extras, loads)

namespace {

bool declines_pip_check(const Value& keys) {
  return keys["sanity_pip_check"].as_bool() == false ||
         std::any_of(keys.items.begin(), keys.items.end(), declines_pip_check);
}

// A login node lacks what a package may have found where it was built.
bool tells_of_a_gpu(const std::string& message) {
  static const Pattern gpu(
      R"((?i)libcuda\.so|libnvidia|\b(cuda|nvidia|nvml|gpu)\b.*\b(driver|device)|\bno gpu)");
  return gpu.found_in(message);
}

using Run = std::function<Result<Captured>(const std::string& script)>;

probes::Finding judge_loads(const Strings& scripts, const Run& run, const std::string& module) {
  Strings faults;
  Strings doubts;
  for (const auto& script : scripts) {
    const Result<Captured> answer = run(script);
    if (answer && answer->outcome.ok()) continue;
    const std::string why = answer ? answer->complaint() : answer.error().message;
    (!answer || answer->outcome.timed_out || tells_of_a_gpu(answer->err) ? doubts : faults)
        .push_back(printable(fmt::format("`{}` {}", join(split(script), " "), why)));
  }
  return finding_of("imports", "packages that load", faults, doubts,
                    "all, for " + counted(scripts.size(), "package"),
                    "mend the dependency that has changed; or kiln build --rebuild " + module);
}

}  // namespace

std::string text_of(const PackageChecks& checks) { return document_text(checks); }

PackageChecks package_checks_of(const fs::path& tree) {
  if (auto kept = load_document<PackageChecks>(record_file(tree).replace_filename(kPackageChecksFile)))
    return *kept;
  const Value keys = read_yaml(record_file(tree).replace_filename("resolved.yaml")).value_or(Value());
  return {.pip_checks_own = !declines_pip_check(keys)};
}

std::string python_of_users(const Environment& loaded, const fs::path& software) {
  const fs::path plain = find_program("python", value_of(loaded, "PATH"));
  const fs::path third = find_program("python3", value_of(loaded, "PATH"));
  return third.empty() || is_within(plain, software) ? plain : third;
}

probes::Findings judge_packages(const InstallView& install, const PackageChecks& checks,
                                const Packages& packages, Environment loaded) {
  Questions questions = python_requirements(install, checks, packages, loaded);
  append(questions, r_and_perl_requirements(install, packages));
  append(questions, entry_points(install));
  if (questions.empty() && checks.loads.empty()) return {};
  const std::string temporary = value_of(loaded, "TMPDIR");
  const auto home = TemporaryFolder::create(is_dir(temporary) ? temporary : "/tmp", "kiln-");
  if (!home) return {{"requirements", probes::Status::unknown, "all met", home.error().message}};
  loaded["HOME"] = home->path();
  loaded["PYTHONDONTWRITEBYTECODE"] = "1";
  const Run run = [&](const std::string& script) {
    return capture({.argv = {"bash", "-c", script},
                    .environment = loaded,
                    .working_dir = home->path(),
                    .timeout = std::chrono::minutes(30)});
  };
  probes::Findings findings;
  for (const Question& question : questions) {
    const Result<Captured> answer = run(question.script);
    findings.push_back(
        question.judge(split(answer ? answer->out : "", "\n"), answer && answer->outcome.ok()));
  }
  if (!checks.loads.empty()) findings.push_back(judge_loads(checks.loads, run, install.module));
  return findings;
}

}  // namespace kiln::store
