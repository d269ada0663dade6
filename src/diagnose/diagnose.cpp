#include "diagnose/diagnose.hpp"

#include "base/json.hpp"
#include "diagnose/advice.hpp"
#include "diagnose/inquiry.hpp"
#include "diagnose/roster.hpp"
#include "diagnose/summary.hpp"

namespace kiln::diagnose {
namespace {

// Between logs there is no order of lines. So of two that weigh the same, the deeper cause goes first, and
// then the earlier.
auto standing_of(const Lead& lead) {
  static constexpr std::array kDeepest{Cause::node_failure, Cause::gpu_fault, Cause::oom_host,
                                       Cause::disk_full, Cause::filesystem};
  const bool is_time_limit = lead.cause == Cause::timeout && lead.sign >= Sign::certain;
  const int weight = is_time_limit ? Lead{Cause::cancelled, Sign::symptom}.weight() : lead.weight();
  const int depth =
      lead.cause == Cause::cancelled && lead.sign == Sign::ruling
          ? 1
          : static_cast<int>(std::find(kDeepest.begin(), kDeepest.end(), lead.cause) - kDeepest.begin());
  const std::string time = time_in(lead.decisive.text);
  return std::tuple(-weight, !is_time_limit, depth, time.empty() ? "~" : time);
}

// Follows each log, and keeps only the few that are worth a close look.
class JobInquiry {
 public:
  JobInquiry(const std::vector<LogSource>& logs, const DiagnosisOptions& options)
      : logs_(logs), options_(options) {}

  void read(std::size_t log, const std::vector<ClassifiedLine>& lines) {
    if (!open_ || open_log_ != log) start(log);
    for (const ClassifiedLine& line : lines) {
      if (line.match.rule != nullptr && line.match.sign <= Sign::failure &&
          line.match.sign != Sign::error_like)
        roster_.read(logs_[log].name, line);
      if (line.match.rule != nullptr || line.near_end || open_->attentive()) open_->read(line);
    }
  }

  Diagnosis conclude(LineClassifier& classifier) {
    start(logs_.size());
    std::vector<Lead> leads;
    for (auto& entry : kept_) {
      Lead& lead = leads.emplace_back(entry.second.second->conclude(classifier));
      lead.decisive.file = logs_[entry.second.first].name;
      for (LogLine& line : lead.evidence) line.file = lead.decisive.file;
    }
    std::stable_sort(leads.begin(), leads.end(),
                     [](const Lead& a, const Lead& b) { return standing_of(a) < standing_of(b); });
    Lead lead = leads.at(0);
    // Users cancel a job that hangs, and Slurm's word for it stands apart from the ranks' logs.
    const auto hung =
        std::find_if(leads.begin(), leads.end(), [](const Lead& one) { return one.cause == Cause::timeout; });
    if (lead.cause == Cause::cancelled && lead.sign == Sign::symptom && hung != leads.end()) lead = *hung;
    if (lead.cause == Cause::none && options_.verdict == Verdict::failed) lead.cause = Cause::unknown;
    if (const auto abort =
            lead.sign == Sign::echo && lead.cause != Cause::crash ? roster_.lone_abort() : std::nullopt;
        abort && lead.cause == Cause::network)
      lead = {Cause::crash, Sign::likely, {*abort}, *abort};
    add_other_logs(lead, leads);
    return diagnosis_from(lead);
  }

 private:
  static constexpr std::size_t kMostKept = 24;
  static constexpr std::size_t kMostEchoesKept = 4;

  void start(std::size_t log) {
    if (open_) put_away();
    open_log_ = log;
    open_ = std::make_unique<Inquiry>(logs_.size() == 1 ? options_.verdict : Verdict::open);
  }

  // Echoes must not crowd out the one log whose error no rule knows.
  void put_away() {
    Lead guess = open_->first_guess();
    if (guess.cause == Cause::none && open_->has_errors()) guess.cause = Cause::unknown;
    kept_.emplace(standing_of(guess), std::pair(open_log_, std::move(open_)));
    const int weight = -guess.weight();
    const auto is_alike = [&](const auto& entry) { return std::get<0>(entry.first) == weight; };
    if (guess.sign == Sign::echo &&
        static_cast<std::size_t>(std::count_if(kept_.begin(), kept_.end(), is_alike)) > kMostEchoesKept)
      kept_.erase(std::next(std::find_if(kept_.rbegin(), kept_.rend(), is_alike)).base());
    if (kept_.size() > kMostKept) kept_.erase(std::prev(kept_.end()));
  }

  // Slurm's line and the rank's own are often in different files.
  static void add_other_logs(Lead& lead, const std::vector<Lead>& leads) {
    for (const Lead& other : leads) {
      const bool supports =
          other.cause == lead.cause || (other.cause == Cause::killed && lead.cause == Cause::oom_host);
      if (!supports || other.decisive.file == lead.decisive.file || other.sign <= Sign::echo) continue;
      for (const LogLine& line : other.evidence) {
        if (lead.evidence.size() < 10) lead.evidence.push_back(line);
      }
    }
  }

  Diagnosis diagnosis_from(Lead lead) const {
    Diagnosis found{.cause = lead.cause};
    const bool only_echoes = lead.sign == Sign::echo && lead.cause != Cause::crash;
    if (only_echoes || lead.cause == Cause::timeout) {
      if (roster_.has_victims()) found.culprit = roster_.silent_one();
    } else if (lead.cause != Cause::none && lead.cause != Cause::cancelled) {
      found.culprit = roster_.culprit_of(lead.cause, lead.evidence, lead.decisive);
    }
    found.summary = summarise(lead.cause, lead.evidence, lead.decisive, found.culprit);
    found.advice =
        lead.advice.empty() ? advise(lead, found.culprit, options_.audience) : std::string(lead.advice);
    for (LogLine& line : lead.evidence) line.text = printable(line.text);
    found.evidence = std::move(lead.evidence);
    return found;
  }

  const std::vector<LogSource>& logs_;
  const DiagnosisOptions& options_;
  Roster roster_;
  std::unique_ptr<Inquiry> open_;
  std::size_t open_log_ = 0;
  std::multimap<decltype(standing_of({})), std::pair<std::size_t, std::unique_ptr<Inquiry>>> kept_;
};

}  // namespace

KILN_JSON(LogLine, line, text, file)

Result<Diagnosis> diagnose_job(const std::vector<LogSource>& logs, const DiagnosisOptions& options) {
  JobInquiry job(logs, options);
  LogReader reader(options.site, options.folder,
                   [&](std::size_t log, const std::vector<ClassifiedLine>& lines) { job.read(log, lines); });
  for (std::size_t i = 0; i < logs.size(); ++i) {
    if (logs[i].text) reader.add_text(i, *logs[i].text);
    if (!logs[i].text) KILN_TRY(reader.add_file(i, logs[i].name));
  }
  reader.finish();
  return job.conclude(reader.classifier());
}

}  // namespace kiln::diagnose
