#include "governor/memory/incident.hpp"

#include "base/json.hpp"

namespace kiln::governor {

KILN_JSON(MemoryIncident, process, file, size, total, limit, witness, one_job, in_build_folder,
          in_temporary_folder, obstacle)

std::string MemoryIncident::describe() const {
  std::string text =
      fmt::format("out of memory: {} reached {} of {}", process, format_size(size), limit.describe());
  if (!file.empty()) text += " on " + file;
  if (total > size + size / 4) text += fmt::format(", with {} in use in all", format_size(total));
  if (!obstacle.empty()) text += "; " + obstacle;
  return text + (witness == Witness::kernel ? "; the kernel killed it" : "");
}

std::string MemoryIncident::advice() const {
  // It was stopped on the way up, so its real need is unknown: twice is a guess that usually holds.
  const Bytes gib = gib_to_ask_for(2 * std::max(total, limit.bytes));
  std::string text = one_job ? "this one job does not fit, so fewer jobs cannot help; " : "";
  if (in_build_folder > limit.bytes / 16) {
    text += fmt::format("the build folder takes {} of RAM, so move it to a disk (--buildpath), or ",
                        format_size(in_build_folder));
  }
  if (in_temporary_folder > limit.bytes / 16)
    text += fmt::format("temporary files take {} of RAM, so set TMPDIR to a disk, or ",
                        format_size(in_temporary_folder));
  return text + fmt::format("give it more memory: {}--mem={}G from Slurm",
                            limit.source == "--memory" ? fmt::format("--memory {}G, and ", gib) : "", gib);
}

Bytes gib_to_ask_for(Bytes bytes) { return (bytes + kGiB - 1) / kGiB; }

std::string subject_of(const Strings& argv) {
  static const Strings sources{".c",   ".cc",  ".cpp", ".cxx", ".c++", ".cu",  ".hip",
                               ".f",   ".f77", ".f90", ".f95", ".f03", ".f08", ".for",
                               ".cuf", ".rs",  ".s",   ".ii",  ".m",   ".mm",  ".go"};
  static const Strings take_a_file{"-o",       "-MF",       "-MT",           "-MQ",
                                   "-include", "-dumpbase", "-dumpbase-ext", "-main-file-name"};
  std::string output;
  for (std::size_t i = 1; i < argv.size(); ++i) {
    if (argv[i - 1] == "-o") output = argv[i];
    if (argv[i].starts_with("-") || has(take_a_file, argv[i - 1])) continue;
    if (has(sources, lower(fs::path(argv[i]).extension()))) return argv[i];
  }
  return output;
}

}  // namespace kiln::governor
