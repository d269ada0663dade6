#include "diagnose/line_shape.hpp"

#include <cassert>

#include "base/pattern.hpp"
#include "diagnose/rules.hpp"

namespace kiln::diagnose {
namespace {

// Something gave up, with or without a reason.
constexpr const char* kExitStatement =
    R"(\b(exit\w*|return\w*|rc|finished with|ended with|failed with)[ _-]?(with |a |non-?zero )"
    R"(|exit |error )*(code|status|value)?( was| of| is)?[\s:=(\x22']+-?[1-9]\d{0,2}\b($|[^ .]|\.( )"
    R"(|$)| +[(a-z]*[^a-z ]| (from|in|after|exit))|\b(exited|ended) with [1-9]|non-?zero (exit)"
    R"(|status|return|code)|\b(job|build|task|step|stage|pipeline|command|process|run|workflow)"
    R"(|installation)\b.{0,40}\b(failed|aborted|errored|died|crashed)\b|(state|status|result)"
    R"(|finished)\W+(failed|failure|error)\b|exit(ed|ing) (abnormally|on signal|due to|because))"
    R"(|(terminated|killed) (by|with) signal|abnormal\w* (termin|exit)|(error|bad) termination)"
    R"(|\baborting\b|\bgiving up|\*\*\* .*(stop\.|error \d)|^\s*(error )?stop [1-9])";
constexpr const char* kErrorLabel =
    R"((^|[\s\[(:#=*!<-])(error|fatal|severe|critical|panic|abort(ed)?|err!)"
    R"(|failure)( ?[\[(#]?[\w-]*\d[\])]?)?\s*[:\]!]|^\W*\[[EF]\]|[a-z](error|exception)(\(.*\))?(:)"
    R"(|$)|(?-i:\b(ERROR|FATAL|FAIL|FAILED|FAILURE|CRITICAL|ABORT)\b|^[EeF]: |^[EF]\d{4} |^E {2,})"
    R"(|^! |^Error\b|^Fatal\b)|what\(\):|^\W*caused by|(uncaught|unhandled) exception|level=(error)"
    R"(|fatal))";
constexpr const char* kFailureWord =
    R"(\b(fail(s|ed|ures?)?|error|unsuccessful\w*|differs?|corrupt\w*|overflowed|reset by|will not)"
    R"(|timing out|reached .*limit|cannot|can't|could ?n[o']t|unable to|denied|refused|rejected)"
    R"(|exceed(s|ed)|exhausted|expired|insufficient|unsupported|incompatible|mismatch|missing)"
    R"(|unresolved|undefined|unavailable|unreachable|illegal|killed|crashed|timed out|too (many|old)"
    R"(|low|large)|out of \w+|not (be )?(found|enough|installed|permitted|supported|available)"
    R"(|allowed|writable)|(does|did|do) ?n[o']t|no (such|space|more|usable|suitable)|is full)"
    R"(|limit reached|nothing provides|must be|(is|are) required|sig(ill|kill|segv))\b)";
// Failure words that report none.
constexpr const char* kNoFailure =
    R"(version: undefined|)"
    R"(\b(0|no|zero|without( any)?) (\w+ )?(errors?|fail\w*)\b|\bFAIL 0|(errors?|fail\w*|missing)"
    R"(|killed|timed out)\s*[:=]\s*(0|none|false|no)\s*($|[,;)|]| \w+ ?[:=])|\b(rms|l2|abs\w*)"
    R"(|rel\w*|max|mean|std|standard|squared?|train\w*|val\w*|test) error\b)"
    R"(|error\s*[:=]\s*[-+]?\d+\.\d|^\s*(checking|--) .*(\.\.\.| - )|not a git repo)"
    R"(|^\s*(\w+ )?(warn|note|notice|info|debug)\w*\s*[:\]])";
constexpr const char* kSuccess =
    R"(\b(build|job|run|pipeline|install\w*|workflow|simulation|training|tests?|checks?)"
    R"(|calculation)\b.{0,30}\b(succe(eded|ss|ssful|ssfully)|passed)\b|^\W*succe(ss|eded)\w*\W*$)"
    R"(|(finished|status|result|state)\W+(success|succeeded|passed|ok|completed)\b|\b(exit\w*)"
    R"(|return\w*|rc)[ _]?(with )?(exit )?(code|status)?[\s:=]+0\b($|[^:.]|:0|\.$))"
    R"(|normal termination|terminated normally|\ball .{0,20}(passed|succeeded|ok)\b)";
// The work goes on.
constexpr const char* kProgress =
    R"(^\W*(epoch|step|iter\w*|batch)\W{1,3}\d[^a-z]*(loss|lr|done|acc|time|energy|res|$)|^\W*(best)"
    R"(|chose|selected|resum\w+)\b)";
// Steps that succeed after a failure too.
constexpr const char* kHousekeeping =
    R"(clean(ing)?.?up|\bpost\b|upload|artifact|\bcache|epilog|notif|submit)";
// Scripts print these whether or not their commands worked.
constexpr const char* kClosing =
    R"(^\W*(all )?(done|finished|completed?|ok)\b|[^.] (done|completed?|finished|converged)"
    R"(|succeeded|successfully|ok)\W*( in .*)?$|^\W*(wrote|saved)\b)";
// Comments, advice, commit subjects and lists.
constexpr const char* kTalk =
    R"(^\s*(# |//|/\*|\* |• )[^:]*$|^\s*(#|//) [a-z]|^[^\w=]*(tip|hint|note|advice|usage|help|faq)"
    R"(|todo|fixme|known issues?|see|example|changelog|subject|commit|title|description)\b)"
    R"(|^\s*(\* )?[0-9a-f]{7,40} \D|^\s*(fix|feat|docs?|chore|perf|test)(\(.*\))?: |^\W*(fix|add)"
    R"(|avoid|handle|prevent|improve|reduce|merge|revert|document)(e?[sd])? |^\W*(if|when|should)"
    R"(|to avoid|in case|please|you (may|can|might)|this (may|can|might))\b)"
    R"(|^\s*--?[a-z][\w-]*.*  \w|^\W*(grep|export|echo) )";
// '@' stands for kMemoryWords.
constexpr const char* kMemoryTalk =
    R"(^\s*(-|\d+[.)]) [^:]*@[^:]*$|\b(if|whether|unless|in case|may|might|should|would|avoids?)"
    R"(|prevents?|handles?|handling|detects?|checks?|checking|watch\w*|search\w*|scann\w+|looking)"
    R"(|testing|verif\w+|simulat\w+|mock\w*|fake|expect(s|ed|ing)?|raises|throws|reports|returns)"
    R"(|fix(es|ed)?|previous(ly)?|earlier|last (run|time|week)|never|without|likely|possibl[ey])"
    R"(|probably|perhaps)\b[^:.;]{0,60}@|@[\x22'`)]* (errors|events|messages?|handl\w+|tests?)"
    R"(|cases?|paths?|recovery|conditions|means|(is|are) (expected|handled|reported|retried|normal)"
    R"(|harmless))\b|^[^:]*\w [\x22'`“][^:]*@[^:]*$|@\w*\W*(:|=|\.\.\.) *(0|no|none|false|ok)"
    R"(|passed)\W*$|^\W*(FAIL|FAILED|PASS|RUN)\W+\w+[._:/][\w.:/]*@|^\W*(running |starting )?(test)"
    R"(|it|case|scenario)\b[^:]*@|^[^:]*\b(pattern|regex|retry.?on|keywords?)\w*\W*[:=].*@)";
constexpr const char* kMemoryWords =
    R"((out.of.(\w+.)?memory|\boom\b|memory.?error|bad_alloc|memory exhausted|(cannot|failed to)"
    R"(|unable to) allocate( memory)?|allocation fail\w+|(insufficient|not enough) memory))";
constexpr const char* kStackFrame =
    R"(^\s*(at |from |File |#\d+ |\[ ?\d+\] |\d+: +(0x|\w+::)|0x[0-9a-f]+|\.\.\. \d+ more))";

template <const char* const& Expression>
bool reads_as(std::string_view line) {
  static const Pattern pattern("(?i)" + replace_all(Expression, "@", kMemoryWords));
  assert(pattern.error().empty());
  return pattern.found_in(line);
}

}  // namespace

std::string_view without_prefix(std::string_view line) {
  static const Pattern prefix(kLinePrefix);
  // Most lines start with a word, and the only prefix that does is a host's name before a colon.
  const bool may_have_one = line.empty() || std::islower(static_cast<unsigned char>(line[0])) == 0 ||
                            line.substr(0, line.find(' ')).ends_with(':');
  if (may_have_one) line.remove_prefix(prefix.length_at_start(line));
  return line;
}

bool is_quoted(std::string_view line) {
  static const Pattern quoted(std::string("(?i)") + kQuotedLine);
  return quoted.found_in(line);
}

std::string step_in(std::string_view line) {
  static const Pattern form(
      R"((?i)^[^:]{0,80}?\b(?:step|epoch|iter(?:ation)?)\W{1,3}(\d+(?:\D{1,20}\d+)?).*\b(?:loss|lr|energy|residual|time|acc\w*)\b)");
  const Strings parts = form.groups(without_prefix(line));
  return parts.empty() ? "" : parts[1];
}

bool is_survived(std::string_view line) { return reads_as<kSurvivedLine>(line); }

// Advice that follows a message in a sentence of its own does not count.
bool only_mentions_memory(std::string_view line) {
  static const Pattern first_mention(std::string("(?i)^.*?") + kMemoryWords + R"(.*?([.;] |$))");
  const Strings sentence = first_mention.groups(line);
  return reads_as<kTalk>(line) || (!sentence.empty() && reads_as<kMemoryTalk>(sentence[0]));
}

LineShape shape_of(std::string_view line) {
  if (is_quoted(line) || reads_as<kStackFrame>(line)) return LineShape::quoted;
  if (is_survived(line) || reads_as<kTalk>(line)) return LineShape::remark;
  const bool harmless = reads_as<kNoFailure>(line);
  if (!harmless && reads_as<kExitStatement>(line)) return LineShape::exit;
  if (!harmless && reads_as<kErrorLabel>(line)) return LineShape::error;
  if (!harmless && reads_as<kFailureWord>(line))
    return only_mentions_memory(line) ? LineShape::remark : LineShape::complaint;
  if (reads_as<kSuccess>(line) && !reads_as<kHousekeeping>(line)) return LineShape::success;
  if (reads_as<kProgress>(line)) return LineShape::progress;
  if (reads_as<kClosing>(line)) return LineShape::closing;
  return harmless ? LineShape::remark : LineShape::plain;
}

}  // namespace kiln::diagnose
