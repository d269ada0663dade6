#include "diagnose/diagnose.hpp"

#include "build/slurm/job_account.hpp"
#include "cli/commands.hpp"

namespace kiln::cli {
namespace {

std::string job_line(const build::JobAccount& job) {
  std::string line =
      fmt::format("Job {} is {} after {} of {}", job.id, job.state, job.elapsed, job.time_limit);
  if (job.memory_limit) line += fmt::format(", with {} a node", format_size(*job.memory_limit));
  return line + (job.peak_memory ? fmt::format("; its largest task used {}.\n", format_size(*job.peak_memory))
                                 : ".\n");
}

std::string diagnosis_text(const diagnose::Diagnosis& found, bool name_files) {
  std::string text = fmt::format("{}: {}\n", name_of(found.cause), found.summary);
  std::string file;
  for (const auto& line : found.evidence) {
    if (name_files && std::exchange(file, line.file) != line.file) text += printable(file) + "\n";
    text += fmt::format("{:>7} | {}\n", line.line, line.text);
  }
  return text + (found.advice.empty() ? "" : found.advice + "\n");
}

Result<Reply> run_diagnose(const build::Settings& settings, build::World& world) {
  diagnose::DiagnosisOptions options{.site = KILN_TRY(diagnose::SiteRules::load(settings.patterns))};
  std::vector<diagnose::LogSource> logs = KILN_TRY(diagnose::logs_in(settings.operands));
  std::optional<build::JobAccount> job;
  if (!settings.job.empty()) {
    job = KILN_TRY(build::ask_about_job(settings.job, settings.environment));
    for (const auto& file : job->output) {
      const auto is_it = [&](const diagnose::LogSource& log) { return absolute_path(log.name) == file; };
      if (!is_file(file)) world.warn("the job's output is not at " + file + "; name its files too");
      if (is_file(file) && std::none_of(logs.begin(), logs.end(), is_it)) logs.push_back({file});
    }
    logs.push_back({"Slurm", job->as_log()});
    if (job->has_failed()) options.verdict = diagnose::Verdict::failed;
  }
  if (logs.empty()) logs.push_back({"-"});
  const diagnose::Diagnosis found = KILN_TRY(diagnose::diagnose_job(logs, options));
  Json object{{"cause", found.cause},       {"summary", found.summary},       {"host", found.culprit.host},
              {"rank", found.culprit.rank}, {"device", found.culprit.device}, {"evidence", found.evidence},
              {"advice", found.advice}};
  if (job) object["job"] = *job;
  return Reply{object, (job ? job_line(*job) : "") + diagnosis_text(found, logs.size() > 1)};
}

}  // namespace

CommandSpec diagnose_command() {
  return {
      "diagnose",
      "[PATH...]",
      "Name the first cause of failure in a build's or a job's logs: files, folders, gzip or standard input",
      "kiln diagnose slurm-1234.out logs/",
      "job patterns",
      run_diagnose};
}

}  // namespace kiln::cli
