#pragma once

#include "base/json_fwd.hpp"
#include "diagnose/causes.hpp"
#include "diagnose/site_rules.hpp"

namespace kiln::diagnose {

struct LogLine {
  std::int64_t line = 0;  // from 1
  std::string text;
  std::string file;
};
KILN_DECLARE_JSON(LogLine)

// Where a job first failed, as far as its logs tell.
struct Culprit {
  std::optional<std::string> host;
  std::optional<std::int64_t> rank;
  std::optional<std::string> device;

  // Like "rank 2 on gpu366"; empty if nothing is known.
  std::string describe() const;
};

struct Diagnosis {
  Cause cause = Cause::unknown;
  std::string summary;  // one line, with the sizes that the message gives, host or GPU
  std::vector<LogLine> evidence;
  std::string advice;
  Culprit culprit;
};

// With `failed` the caller knows that the command failed: the cause is never "none", and the commands that
// kiln echoes after "$ " are never evidence.
enum class Verdict { open, failed };
// Whether advice may speak of a recipe.
enum class Audience { anyone, recipe_writer };

struct DiagnosisOptions {
  Verdict verdict = Verdict::open;
  Audience audience = Audience::anyone;
  SiteRules site;
  fs::path folder;  // paths in it lose that part, which would crowd out the message
};

// One of a job's logs: a file, or with `text`, something that only has a name.
struct LogSource {
  std::string name;
  std::optional<std::string> text;
};

// The logs are one job. "-" is standard input. A file may be gzipped, and of any size.
Result<Diagnosis> diagnose_job(const std::vector<LogSource>& logs, const DiagnosisOptions& options);
// The files among `paths`, and those in its folders that may be logs.
Result<std::vector<LogSource>> logs_in(const Strings& paths);

}  // namespace kiln::diagnose
