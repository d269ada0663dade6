#pragma once

#include <string_view>
#include <vector>

#include "base/cause.hpp"

namespace kiln::diagnose {

// What a line means for the diagnosis.
enum class Sign {
  // Evidence for a cause, weakest first.
  hint,     // counts only in a log that is known to have failed
  echo,     // what a rank prints when another has failed
  symptom,  // a failure that a deeper cause may explain
  likely,   // an error that programs often survive
  certain,
  ruling,  // the word of the kernel, a scheduler or a verifier, even if it reads like a warning
  // The course of the run.
  noted,        // no evidence, but it tells who runs where, or belongs to a later message
  error_like,   // shown when no cause is found
  failure,      // something gave up: confirms the evidence before it
  retry,        // the lack of memory just before it was survived
  test_passed,  // what it printed was no cause
  step_passed,  // likewise, and the log may end here
  finished,     // likewise, and earlier failures were overcome
};

struct Rule {
  Cause cause;
  Sign sign;
  // Separated by '|', in lower case, five bytes or longer. The line must hold one of them.
  std::string_view phrases;
  // Expressions that the line must and must not match as well. They ignore case, and ^ comes after any
  // timestamp or rank.
  std::string_view also = {};
  std::string_view unless = {};
  int context = 0;               // how many of the next lines belong to the message
  std::string_view advice = {};  // a site's, in place of kiln's
};

// The first rule that fits a line decides.
const std::vector<Rule>& diagnosis_rules();
// Three parts of them, about running jobs. Each has its place among the others.
std::vector<Rule> rules_of_schedulers_and_hardware();
std::vector<Rule> rules_of_echoes();
std::vector<Rule> rules_of_programs();

// Timestamps, ranks and wrappers' tags at the start of a line.
extern const char* const kLinePrefix;
// Commands, source code, optional checks and skipped tests: they report nothing.
extern const char* const kQuotedLine;
// Warnings, and errors that the program says it survives.
extern const char* const kSurvivedLine;

}  // namespace kiln::diagnose
