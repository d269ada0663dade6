#include "diagnose/advice.hpp"

#include "diagnose/providers.hpp"
#include "diagnose/summary.hpp"

namespace kiln::diagnose {
namespace {

// The first group that is not empty, from the decisive line or else from another; the whole match if there is
// no group.
std::string named_in(const Lead& lead, const char* expression) {
  const Pattern pattern(expression);
  Strings parts = pattern.groups(lead.decisive.text);
  for (const LogLine& line : lead.evidence) {
    if (parts.empty()) parts = pattern.groups(line.text);
  }
  const auto group = std::find_if(parts.begin() + (parts.size() > 1 ? 1 : 0), parts.end(),
                                  [](const std::string& part) { return !part.empty(); });
  return group == parts.end() ? "" : printable(*group, 80);
}

std::string where_from(const Provider& provider) {
  const std::string packages =
      fmt::format(", or install {} (Debian) or {} (RHEL)", provider.debian, provider.rhel);
  return fmt::format("comes with {}: load its module{}.", provider.name,
                     *provider.debian == 0 ? "" : packages);
}

std::string for_missing(const Lead& lead) {
  const std::string header = named_in(
      lead,
      R"(([\w/+-]+\.(?:h|hh|hpp|hxx|cuh|inc|mod)\b|\bEigen/\w+)\W*(?:No such|file not found|for reading)|open (?:source|module) file \W*([\w/.+-]+))");
  const std::string linked = named_in(lead, R"((?:cannot find|find library|not found for) -l([\w+-]+))");
  const std::string loaded = named_in(lead, R"((lib[\w+-]+\.so[.\d]*): cannot open shared)");
  if (const std::string file = header + (linked.empty() || !header.empty() ? "" : "lib" + linked);
      !file.empty()) {
    const Provider* provider = provider_of_file(file);
    return provider != nullptr
               ? file + " " + where_from(*provider)
               : fmt::format("Find what provides {0}: `apt-file search {0}` or `dnf provides '*/{0}*'`.",
                             file);
  }
  if (!loaded.empty()) {
    const Provider* provider = provider_of_file(loaded.substr(0, loaded.find(".so")));
    return fmt::format(
        "Load the modules that the program was built with, so that {} is on LD_LIBRARY_PATH.{}", loaded,
        provider == nullptr ? "" : fmt::format(" It comes with {}.", provider->name));
  }
  if (const std::string module = named_in(lead, R"(No module named '?(\w+))"); !module.empty())
    return fmt::format(
        "The Python that runs this lacks {}. Activate the right environment on every node, or install it "
        "there with `python -m pip install`.",
        module);
  if (const std::string program = named_in(
          lead, R"(([\w.+-]+): (?:command )?not found|(?:make(?:\[\d+\])?|env): \W*([\w.+-]+)\W*: No such)");
      !program.empty())
    return fmt::format("{0} is not on PATH. Find its module with `module spider {0}`, or install it.",
                       program);
  return "";
}

std::string for_symbol(const Lead& lead) {
  const std::string symbol =
      named_in(lead, R"(undefined (?:reference to (?:symbol )?\W*|symbol: )([\w:]+(?: new| delete)?))");
  const Provider* provider = symbol.empty() ? nullptr : provider_of_symbol(symbol);
  if (provider == nullptr) return "";
  if (lead.cause == Cause::version_mismatch)
    return fmt::format(
        "The symbol is probably from {0}. Rebuild the file that needs it against the {0} that is loaded, or "
        "load the one that it was built with.",
        provider->name);
  return fmt::format("{} is probably from {}. Link with {}; a library goes after the files that use it.",
                     symbol, provider->name, provider->link);
}

std::string for_memory(const Lead& lead) {
  const std::string sizes = sizes_in(lead.evidence);
  std::string advice = sizes.empty() ? "" : "The message gives " + sizes + ". ";
  const bool builds =
      !named_in(lead, R"(cc1|\bld\b|lto1|f951|rustc|cicc|LLVM|virtual memory exhausted|compiler|javac)")
           .empty();
  if (lead.cause == Cause::oom_gpu || builds) return advice + std::string(about(lead.cause).advice);
  if (lead.sign == Sign::ruling)
    return advice + "Ask for more memory (Slurm: --mem), or run fewer ranks or workers on each node.";
  return advice +
         "Ask for more memory (Slurm: --mem), or run less at once. Check `ulimit -v` too, and that the size "
         "is one that you meant.";
}

std::string for_stall(const Lead& lead, const Culprit& culprit) {
  if (lead.sign != Sign::echo && !culprit.rank) return "";
  if (culprit.rank)
    return fmt::format(
        "The others waited for rank {}, which printed no error. Look at what it did last; `py-spy dump` or "
        "`gdb -p` shows where it stands.",
        *culprit.rank);
  return "These ranks only waited for another or lost it, and the logs do not show which or why. Give kiln "
         "the logs of all ranks, and Slurm's own.";
}

std::string fitted_advice(const Lead& lead, const Culprit& culprit) {
  const auto when = [&](const char* expression, const char* advice) {
    return named_in(lead, expression).empty() ? "" : advice;
  };
  switch (lead.cause) {
    case Cause::missing_dependency:
      return for_missing(lead);
    case Cause::link_error:
      return for_symbol(lead) +
             when("recompile with -fPIC",
                  "Build the library that is named with -fPIC, or link its shared form.") +
             when("relocation truncated",
                  "The static data passes 2 GiB. Compile with -mcmodel=medium, or allocate the large "
                  "arrays.") +
             when("multiple definition of", "Declare it extern in the header. Old C code may need -fcommon.");
    case Cause::version_mismatch:
      return for_symbol(lead) +
             when("GLIBCXX|CXXABI",
                  "An older libstdc++ is loaded than the program was built with. Load that compiler's "
                  "module.") +
             when("GLIBC_",
                  "It was built on a newer system than this one. Build it here, or run it in a container.") +
             when("(?i)module file",
                  "Another compiler wrote that .mod file. Remove the old ones, and build everything with one "
                  "compiler.");
    case Cause::compile_error:
      return when("mismatch (between actual|in) argument",
                  "gfortran 10 made this an error. Add -fallow-argument-mismatch, or mend the calls.");
    case Cause::oom_host:
    case Cause::oom_gpu:
      return for_memory(lead);
    case Cause::timeout:
      return for_stall(lead, culprit);
    case Cause::network:
      return for_stall(lead, lead.sign == Sign::echo ? culprit : Culprit{}) +
             when("(?i)already in use", "Another process has that port. Give each job its own MASTER_PORT.");
    case Cause::crash:
      return when("CUDA|cuda|HIP|by GPU",
                  "A GPU kernel went wrong. Run it with CUDA_LAUNCH_BLOCKING=1 or under compute-sanitizer to "
                  "find which.");
    case Cause::cancelled:
      return when("(?i)preempt|requeue",
                  "A job of higher priority took the nodes. Write checkpoints, and submit with --requeue.");
    default:
      return "";
  }
}

}  // namespace

std::string advise(const Lead& lead, const Culprit& culprit, Audience audience) {
  std::string advice = fitted_advice(lead, culprit);
  if (advice.empty()) advice = about(lead.cause).advice;
  if (lead.cause == Cause::missing_dependency && audience == Audience::recipe_writer)
    advice += " Then add it to the recipe's dependencies or osdependencies.";
  if (lead.cause == Cause::download && audience == Audience::recipe_writer)
    advice += " `kiln fetch` does that.";
  const bool host_is_suspect = has(std::array{Cause::gpu_fault, Cause::node_failure, Cause::network,
                                              Cause::filesystem, Cause::cuda_driver},
                                   lead.cause);
  if (host_is_suspect && culprit.host)
    advice += fmt::format(" Submit with --exclude={0}, and run `kiln validate PROFILE --deep` on {0}.",
                          *culprit.host);
  return advice;
}

}  // namespace kiln::diagnose
