#include <sys/statvfs.h>
#include <unistd.h>

#include <cstring>

#include "build/preflight/preflight.hpp"
#include "build/preflight/work.hpp"
#include "build/source/fetch.hpp"
#include "build/source/git_archive.hpp"
#include "build/step/disk.hpp"

namespace kiln::build {
namespace {

probes::Finding judge_folder(const std::string& name, const fs::path& dir, const std::string& flag) {
  const fs::path existing = nearest_existing(dir);
  std::string fault;
  // Root passes access() on /proc and /sys too; filesystems like those have no blocks.
  struct statvfs space {};
  if (!is_dir(existing)) {
    fault = existing.string() + " is not a folder";
  } else if (access(existing.c_str(), W_OK | X_OK) != 0) {
    fault = fmt::format("{}: {}", existing.string(), std::strerror(errno));
  } else if (statvfs(existing.c_str(), &space) == 0 && space.f_blocks == 0 &&
             !ScratchDir::create(existing, ".kiln-")) {
    fault = existing.string() + " takes no new folders";
  } else if (dir.string().find_first_of(":\n") != std::string::npos) {
    fault = "its path holds ':' or a newline, which search paths cannot";
  }
  return probes::because(
      Cause::permission,
      probes::verdict(name, fault.empty(), "a writable " + dir.string(),
                      fault.empty() ? "it is writable" : fault,
                      fmt::format("sudo install -d -o \"$USER\" {}  # or choose another with {}",
                                  shell_quote(dir), flag)));
}

probes::Finding judge_source(const Fetcher& fetcher, const recipes::Source& source,
                             const std::vector<fs::path>& copies) {
  const Strings urls = fetcher.urls(source);
  if (!copies.empty() && (!source.checksums.empty() || source.git)) {
    // With a URL, the build downloads it again.
    if (const auto copy = fetcher.verified_copy(source); !copy)
      return probes::because(
          source.checksums.empty() ? Cause::download : Cause::checksum,
          {"source " + source.filename, urls.empty() ? probes::Status::failed : probes::Status::warning,
           "the file that the recipe means", join(copy.error(), "; "),
           source.checksums.empty() ? fetcher.advice(source) : kMismatchAdvice});
  }
  probes::Finding finding = probes::verdict("source " + source.filename, !copies.empty() || !urls.empty(),
                                            "a local copy or a URL to download it from",
                                            !copies.empty() ? copies[0].string()
                                            : !urls.empty() ? "a URL"
                                            : source.urls.empty() && !source.git
                                                ? "neither"
                                                : "no local copy, and --offline forbids a download",
                                            fetcher.advice(source));
  if (finding.status == probes::Status::passed && copies.empty() && source.checksums.empty() &&
      (!source.git || source.git->commit.size() < 40 || !names_a_commit(*source.git))) {
    finding = {finding.name, probes::Status::warning, "a checksum for a download", "none",
               "add its SHA-256 under 'checksums'"};
  } else if (!copies.empty() && fetcher.is_only_named(source, copies[0])) {
    finding = {finding.name, probes::Status::warning, "a checksum, since any version may have that name",
               copies[0].string(), "add its SHA-256 under 'checksums'"};
  } else if (!copies.empty() && source.checksums.empty() && source.git && source.git->tag.empty() &&
             !names_a_commit(*source.git)) {
    finding = {
        finding.name, probes::Status::warning, "a commit's id, since a name may move",
        fmt::format("'{}', as it was when {} was made", printable(source.git->commit), copies[0].string()),
        "give the id, or delete that file"};
  }
  return probes::because(Cause::download, finding);
}

}  // namespace

void Preflight::judge_files(const fs::path& report_dir) {
  if (!report_dir.empty()) add(judge_folder("report folder", report_dir, "--report-dir"), "");
  if (!writes_) return;
  const probes::Finding prefix = judge_folder("prefix", store_.state(), "--prefix");
  add(prefix, "");
  // Parts that lie in a prefix that does not exist yet share its verdict.
  const auto judge_part = [&](const char* name, const fs::path& dir, const char* flag) {
    probes::Finding finding = judge_folder(name, dir, flag);
    const bool in_prefix = is_within(dir, store_.prefix);
    if (!in_prefix || (finding.status != probes::Status::passed && prefix.found != finding.found))
      add(std::move(finding), "");
  };
  if (!to_build_.empty()) judge_part("software folder", store_.software, "--installpath-software");
  judge_part("module folder", store_.module_path(), "--installpath-modules");
  judge_part("build folder", store_.builds, "--buildpath");
  Bytes largest = 0;  // a build folder needs at least the packed size of its sources
  for (const recipes::PlannedModule* planned : to_build_) {
    for (const auto& name : planned->recipe->sanity.programs) {
      const fs::path program = planned->recipe->file.parent_path() / name;
      if (!is_program(program) && reasons_for_handover(*planned, store_).empty())
        add({"test script " + name, probes::Status::failed, "a program at " + program.string(), "none",
             "put it beside the recipe, with its execute bit"},
            planned->module);
    }
    if (planned->cached) continue;
    const Fetcher fetcher(*planned->recipe, store_, options_);
    for (const recipes::Source* source :
         fetcher.needs_before_building(!reasons_for_handover(*planned, store_).empty())) {
      const auto copies = fetcher.local_copies(*source);
      for (const auto& copy : copies) {
        if (is_file(copy)) largest = std::max(largest, static_cast<Bytes>(fs::file_size(copy)));
      }
      add(judge_source(fetcher, *source, copies), planned->module);
      if (copies.empty() && !fetcher.urls(*source).empty() && !is_within(store_.sources[0], store_.prefix)) {
        add(judge_folder("source folder", store_.sources[0], "--sourcepath"), "");
      }
    }
  }
  Strings said;  // one filesystem may hold them all
  for (const auto& folder : to_build_.empty() ? std::vector<WorkFolder>{} : work_folders(store_, options_)) {
    probes::Finding finding =
        judge_filesystem(folder, 256 * kKiB + (folder.dir == store_.builds ? largest : 0));
    if (finding.status != probes::Status::failed || has(said, finding.found)) continue;
    said.push_back(finding.found);
    add(std::move(finding), "");
  }
}

}  // namespace kiln::build
